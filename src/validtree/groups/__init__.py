"""Groups in noisy data: `cluster` and `robust`.

Both verbs build one neighbour graph (`graph`), take their candidates from one tree of it
(`candidates`), and judge a boundary by one test (`boundary`). They share these words:

- A *vertex* is a distinct item. A group's vertices are listed in a random order that does not
  depend on the order of the data, so the first of them are a random sample.
- An *atom* is a cluster of the finest candidate level. Every group is a union of atoms.
- A *level* is a partition, given as each atom's group.
- A group's *volume* is the total weight of its vertices' links.
"""
