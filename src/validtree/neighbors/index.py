"""The interface of every back end.

`NeighborSearch` gives nearest neighbours, and is all that an approximate back end has to provide.
`NeighborIndex` is exact, and adds the minimum spanning tree and the bounds that validity needs.
"""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from validtree.data.base import Source, pairs_per_task
from validtree.neighbors.kdtree.box_bounds import BoxBounds
from validtree.neighbors.level_extremes import ExtremesReader
from validtree.neighbors.lists import NeighborLists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans
from validtree.tree.intervals.leaf_intervals import LeafIntervals


class NeighborSearch(ABC):
    """The nearest neighbours in one data set. No result depends on the number of threads.

    Attributes:
        source: The distances.
        items: If the back end renumbers the items, so that near ones are near in memory, the data's
            number for each. `source` and the methods then use the new numbers.
    """

    source: Source
    items: Ints | None = None

    @abstractmethod
    def neighbors(self, k: int) -> Neighbors:
        """Return each item's k nearest others, for k < n. The back end chooses among ties."""

    def neighbors_in_data_order(self, k: int) -> Neighbors:
        """Return `neighbors(k)` in the data's own numbering."""
        found = self.neighbors(k)
        if self.items is None:
            return found
        own = Neighbors(np.empty_like(found.index), np.empty_like(found.distance))
        own.index[self.items] = self.items.astype(np.int32)[found.index]
        own.distance[self.items] = found.distance
        return own


class Verifier(Protocol):
    """Decides which clusters are valid, from either of the two kinds of distance bounds."""

    def by_boxes(self, bounds: BoxBounds) -> None:
        """Use bounds that hold for all the points in a box."""

    def by_rows(self, reader: ExtremesReader) -> None:
        """Use bounds on each item's row of distances."""


class NeighborIndex(NeighborSearch):
    """An exact search, which also gives the minimum spanning tree and bounds on clusters.

    Attributes:
        list_length: The number of neighbours that makes the spanning tree cheapest.
    """

    list_length: int

    def lists(self) -> NeighborLists:
        """Return the neighbour lists that suit `minimum_spanning_tree` best."""
        return self.neighbors(min(self.list_length, self.source.n_items - 1)).as_lists()

    @abstractmethod
    def minimum_spanning_tree(self, lists: NeighborLists | None = None) -> SpanningTree:
        """Return a minimum spanning tree. Pass `lists()` or `neighbors(k).as_lists()` if known."""

    @abstractmethod
    def verify(self, verifier: Verifier) -> None:
        """Give a verifier the bounds that decide the clusters which `lists()` leave open."""

    def diameters(self, tree: LeafIntervals, at_least: Floats) -> Floats | None:
        """Return each node's diameter, or `None` if reading every row is as quick.

        A diameter under the node's `at_least` is raised to it. That must not fall towards the root.
        """
        return None

    def pairs(self, first: Ints, second: Ints) -> Floats:
        """Return `source.pairs`, for many pairs, computed on all the workers."""
        step = min(2**14, pairs_per_task(self.source) // 16)
        parts = run_spans(lambda a, b: self.source.pairs(first[a:b], second[a:b]), len(first), step)
        return np.concatenate([np.empty(0), *parts])
