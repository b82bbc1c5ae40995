"""The plan of the routes that look at all pairs: for stored matrices, and many dimensions.

One pass finds neighbour lists, which usually decide most of the spanning tree. A second finds the
shortest bridge between every two of the remaining components, which decides the rest. It reads only
the pairs that the first pass could not rule out (see `floors`).
"""

from abc import abstractmethod

import numpy as np

from validtree.data.metrics.kernels import Squares
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.boruvka import Forest
from validtree.neighbors.brute.cell_bounds import HOPES, MOST_CUTS, Area, Floors, Sieve
from validtree.neighbors.brute.component_edges import Bridges
from validtree.neighbors.brute.top_k import Shortlists
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Bools, Ints

_MOST_BRIDGED = 2048  # components; their table is quadratic


class ScanRoute(NeighborIndex):
    """Subclasses say where and how each pass runs."""

    list_length = 8
    few_rows = 1 / 8
    """Up to this share of the items, searching from them alone beats a pass over all pairs."""
    floors_from = 2000.0
    """The number of items from which the first pass keeps `Floors`."""
    _floors: Floors | None = None

    @abstractmethod
    def offer_pairs(
        self,
        left: Shortlists,
        right: Shortlists | None,
        title: str = "",
        floors: Floors | None = None,
    ) -> None:
        """Offer the pairs between two sides, or within one, to the lists of both their items."""

    @abstractmethod
    def find_bridges(self, table: Bridges, component: Ints, areas: list[Area]) -> None:
        """Offer these pairs to the table of the shortest between each two components."""

    @abstractmethod
    def cells(self, most_cuts: int) -> tuple[Ints, Bools]:
        """An order in which near items mostly stand together, and where its cells begin."""

    def neighbors(self, k: int) -> Neighbors:
        n = self.source.n_items
        order = np.arange(n)
        if n >= self.floors_from:
            order, starts = self.cells(MOST_CUTS)
            self._floors = Floors((np.cumsum(starts) - 1)[np.argsort(order)])
        return self._nearest_foreigners(order, np.arange(n, dtype=np.int32), k, self._floors)

    def span(self, lists: Lists) -> SpanningTree:
        return self.resume(Forest(lists), lists)

    def resume(self, forest: Forest, lists: Lists) -> SpanningTree:
        """Complete a forest that began with these lists."""
        n = self.source.n_items
        component, distinct = forest.frontier.component, self._distinct(lists)
        while len(doubtful := forest.outside_largest(forest.grow())):
            if len(doubtful) <= self.few_rows * n:
                items = doubtful.astype(np.intp)
                found = Shortlists.empty(items, component, self.list_length)
                self.offer_pairs(found, Shortlists.closed(distinct, component), "Spanning tree")
                forest.consult(Neighbors(found.index, found.distance).as_lists(), items)
            elif forest.n_components <= min(_MOST_BRIDGED, max(n // 16, 16)):
                return forest.complete(self._bridge_all(component, distinct))
            else:
                nearest = self._nearest_foreigners(
                    self._arrange(component), component, self.list_length
                )
                forest.consult(nearest.as_lists(), np.arange(n))
        return forest.complete()

    def _distinct(self, lists: Lists) -> Ints:
        """The items, less those that repeat an earlier point: a screen cannot tell these apart."""
        items, nearest = np.arange(self.source.n_items), lists.bounds[:-1]
        if (
            len(lists.index)
            and isinstance(self.source, MetricRows)
            and isinstance(self.source.fold, Squares)
        ):
            return np.flatnonzero((lists.distance[nearest] > 0) | (lists.index[nearest] > items))
        return items

    def _arrange(self, component: Ints) -> Ints:
        """The order in which to cut items into blocks: panels inside a component are skipped."""
        return np.argsort(component, kind="stable")

    def _bridge_all(self, component: Ints, items: Ints) -> SpanningTree:
        table = Bridges.empty(int(component.max()) + 1)
        items = items[np.argsort(component[items], kind="stable")]
        if self._floors is None:
            self.find_bridges(table, component, [(items, None)])
        else:
            sieve = Sieve(self._floors, component, items)
            for hope in HOPES:
                areas = sieve.areas(table.spanning_edges(component), hope)
                self.find_bridges(table, component, areas)
        return table.spanning_edges(component)

    def _nearest_foreigners(
        self, order: Ints, component: Ints, k: int, floors: Floors | None = None
    ) -> Neighbors:
        lists = Shortlists.empty(order, component, k)
        self.offer_pairs(lists, None, "Nearest neighbours", floors)
        place = np.argsort(lists.items)
        return Neighbors(lists.index[place], lists.distance[place])
