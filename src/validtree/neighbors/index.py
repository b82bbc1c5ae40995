"""What every way of searching the data provides."""

from abc import ABC, abstractmethod

import numpy as np

from validtree.data.base import Source, pairs_per_task
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import run_spans


class NeighborIndex(ABC):
    """Exact neighbours and the spanning tree of one data set. No result depends on the threads.

    A route may renumber the items so that near ones are near in memory. Its methods and `source`
    then speak of the new numbers, and `items` maps them back.

    Attributes:
        list_length: The number of neighbours that makes the spanning tree cheapest.
        stretch: As the data's, where the route can gain from it.
    """

    source: Source
    items: Ints | None = None
    list_length: int
    stretch = np.inf

    @abstractmethod
    def neighbors(self, k: int) -> Neighbors:
        """Each item's k nearest others, for k < n. Ties at the last place are cut arbitrarily."""

    @abstractmethod
    def span(self, lists: Lists) -> SpanningTree:
        """A minimum spanning tree, starting from `lists()` or from `neighbors(k).as_lists()`."""

    def pairs(self, first: Ints, second: Ints) -> Floats:
        """`source.pairs`, for many pairs, on all the workers."""
        step = min(2**14, pairs_per_task(self.source) // 16)
        parts = run_spans(lambda a, b: self.source.pairs(first[a:b], second[a:b]), len(first), step)
        return np.concatenate([np.empty(0), *parts])

    def lists(self) -> Lists:
        """The neighbour lists that suit `span` best."""
        return self.neighbors(min(self.list_length, self.source.n_items - 1)).as_lists()
