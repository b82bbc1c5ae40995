"""Measuring recall against an exact search from a random sample of the items."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.neighbors.brute.index import BruteForceIndex
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.lists import NO_NEIGHBOR, Neighbors
from validtree.runtime.arrays import Bools, Ints


class Recall(NamedTuple):
    """The share of the sample's true neighbours that was found, and its standard error."""

    mean: float
    error: float

    @classmethod
    def of(cls, found: Bools) -> "Recall":
        """Summarise a table with a row for each sampled item, and a column for each neighbour."""
        shares = found.mean(axis=1)
        return cls(float(found.mean()), float(shares.std()) / sqrt(len(shares)))

    def reaches(self, target: float) -> bool:
        """Return whether the recall of all items is at least the target, by two standard errors."""
        return self.mean - 2 * self.error >= target


class RecallSample:
    """Some items, sorted, and their true neighbours."""

    def __init__(self, exact: BruteForceIndex, items: Ints, k: int) -> None:
        self._exact, self.items, self.truth = exact, items, exact_neighbors(exact, items, k)

    def recall(self, index: Ints) -> Recall:
        """Judge a list for each of the items. Whatever ties with the last true neighbour counts."""
        rows, places = np.nonzero(index != NO_NEIGHBOR)
        distance = self._exact.pairs(self.items[rows], index[rows, places])
        found = np.zeros(index.shape, bool)
        found[rows, places] = distance <= self.truth.distance[rows, -1]
        return Recall.of(found)


def exact_neighbors(exact: BruteForceIndex, items: Ints, k: int) -> Neighbors:
    """Return the true k nearest others of a few items."""
    everyone = np.arange(exact.source.n_items)
    component = everyone.astype(np.int32)
    lists = KnnLists.empty(items, component, k)
    exact.fill_lists(lists, KnnLists.closed(everyone, component), "Exact neighbours of a sample")
    return Neighbors(lists.index, lists.distance)
