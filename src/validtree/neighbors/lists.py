"""Neighbour lists and spanning trees, as plain arrays."""

from typing import NamedTuple, Self

import numpy as np

from validtree.runtime.arrays import Floats, Ints

NO_NEIGHBOR = -1


class NeighborLists(NamedTuple):
    """Lists of any length, nearest first, in CSR form: item i's is `index[indptr[i]:indptr[i+1]]`.

    Attributes:
        unlisted: The one distance of all unlisted pairs, which makes the lists *complete*; or NaN
            if they are only known to be no nearer than the last listed one.
    """

    indptr: Ints
    index: Ints  # type: ignore[assignment]
    distance: Floats
    unlisted: float


class Neighbors(NamedTuple):
    """Each item's k nearest other items, nearest first, as two (n, k) arrays.

    Where a sparse row stores fewer than k, the index is `NO_NEIGHBOR`, at the absent pairs' value.
    """

    index: Ints  # type: ignore[assignment]
    distance: Floats

    @classmethod
    def empty(cls, n: int, k: int) -> Self:
        """Return n lists of k unfilled places."""
        return cls(np.full((n, k), NO_NEIGHBOR, np.int32), np.full((n, k), np.inf))

    def as_lists(self) -> NeighborLists:
        """Return the same arrays in CSR form."""
        n, k = self.index.shape
        return NeighborLists(
            k * np.arange(n + 1), self.index.reshape(-1), self.distance.reshape(-1), np.nan
        )


class SpanningTree(NamedTuple):
    """The n − 1 edges of a minimum spanning tree, shortest first."""

    first: Ints
    second: Ints
    length: Floats
