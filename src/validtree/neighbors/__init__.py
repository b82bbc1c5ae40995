"""Nearest neighbours, the minimum spanning tree and distance bounds, for every kind of data.

`index` has the interface, and `select` picks the back end: `kdtree`, `brute`, `matrix`, `sparse`,
`dask` or, for neighbours alone, `approximate`. Every distance here is a dissimilarity: a distance,
or a negated similarity.
"""
