"""What every way of searching the data provides."""

from abc import ABC, abstractmethod

from validtree.data.base import Source
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Ints


class Route(ABC):
    """Exact neighbours and the spanning tree of one data set. No result depends on the threads.

    A route may renumber the items so that near ones are near in memory. Its methods and `source`
    then speak of the new numbers, and `items` maps them back.

    Attributes:
        list_length: The number of neighbours that makes the spanning tree cheapest.
    """

    source: Source
    items: Ints | None = None
    list_length: int

    @abstractmethod
    def neighbors(self, k: int) -> Neighbors:
        """Each item's k nearest others, for k < n. Ties at the last place are cut arbitrarily."""

    @abstractmethod
    def span(self, lists: Lists) -> SpanningTree:
        """A minimum spanning tree, starting from `lists()` or from `neighbors(k).as_lists()`."""

    def lists(self) -> Lists:
        """The neighbour lists that suit `span` best."""
        return self.neighbors(min(self.list_length, self.source.n_items - 1)).as_lists()
