"""Floods of equal points, which no centre can split, and which would make a cell quadratic.

k + 1 copies of a point fill any list that they can enter, so the rest are *surplus*: no query is
compared with them.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.index import NeighborIndex
from validtree.runtime.arrays import Ints


class Surplus(NamedTuple):
    """Item `ordered[p]` is a copy of the k before it in `ordered`, for each p of `places`."""

    ordered: Ints
    places: Ints

    @property
    def items(self) -> Ints:
        return self.ordered[self.places]

    def link(self, index: Ints) -> None:
        """List the k copies before each as its neighbours, so that no copy is in every list."""
        for place in range(index.shape[1]):
            index[self.items, place] = self.ordered[self.places - 1 - place]


def surplus_copies(exact: NeighborIndex, cell: Ints, k: int, min_size: int) -> Surplus:
    """Find them in the cells of at least `min_size` items, by sorting on the distance from one."""
    _, first, inverse, size = np.unique(cell, True, True, True)
    items = np.flatnonzero(size[inverse] >= min_size)
    if not len(items):
        return Surplus(items, items)
    ordered = items[np.lexsort((exact.pairs(items, first[inverse[items]]), cell[items]))]
    is_new, places = np.r_[True, exact.pairs(ordered[:-1], ordered[1:]) > 0], np.arange(len(items))
    run_start = np.maximum.accumulate(np.where(is_new, places, 0))
    return Surplus(ordered, np.flatnonzero(places - run_start > k))
