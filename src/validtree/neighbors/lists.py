"""Neighbour lists and spanning trees, as plain arrays. Lengths are dissimilarities."""

from typing import NamedTuple, Self

import numpy as np

from validtree.runtime.arrays import Floats, Ints

NO_NEIGHBOR = -1


class Lists(NamedTuple):
    """Lists of any length, nearest first: item i's is `index[bounds[i]:bounds[i + 1]]`.

    Attributes:
        rest: The one dissimilarity of all unlisted pairs, or NaN if they are only known to be no
            nearer than the last listed one.
    """

    bounds: Ints
    index: Ints  # type: ignore[assignment]
    distance: Floats
    rest: float


class Neighbors(NamedTuple):
    """Each item's k nearest other items, nearest first, as two (n, k) arrays.

    Where a sparse row stores fewer than k, the index is `NO_NEIGHBOR`, at the absent pairs' value.
    """

    index: Ints  # type: ignore[assignment]
    distance: Floats

    @classmethod
    def empty(cls, n: int, k: int) -> Self:
        return cls(np.full((n, k), NO_NEIGHBOR, np.int32), np.full((n, k), np.inf))

    def as_lists(self) -> Lists:
        n, k = self.index.shape
        return Lists(
            k * np.arange(n + 1), self.index.reshape(-1), self.distance.reshape(-1), np.nan
        )


class SpanningTree(NamedTuple):
    """The n − 1 edges of a minimum spanning tree, shortest first."""

    first: Ints
    second: Ints
    length: Floats
