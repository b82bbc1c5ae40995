"""Finding binary trees of low cost.

The solvers share these words:

- A *part* is a leaf of the tree that is sought: an item, or a cluster that has to be kept.
- The *mass* of a part or a node is its number of items; its *size* is its number of parts.
- The *cut weight* of a node is the similarity across its split: the sum over the pairs that it
  separates or, for a max-type objective, the largest.
- The *density* of a cut is its weight over the product of its sides' masses.
- A *coarse part* is a set of parts that a smaller problem treats as one.
- *Work* is effort counted in steps of a few nanoseconds, so that no result depends on a clock.
"""
