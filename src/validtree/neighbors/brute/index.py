"""The plan that all brute-force back ends share, in O(n²) time and O(n) memory.

One pass over all pairs finds neighbour lists, from which Borůvka's algorithm usually grows most of
the spanning tree. A second finds the shortest edge between every two of the remaining components,
which decides the rest. It reads only the pairs that the first could not rule out (`cell_bounds`).
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from validtree.data.base import Source
from validtree.data.metrics.kernels import Squares
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.boruvka import BoruvkaForest
from validtree.neighbors.brute.cell_bounds import (
    PRUNING_ROUNDS,
    CellBounds,
    CellPairPruner,
    PairSet,
    Pruning,
)
from validtree.neighbors.brute.component_edges import ComponentEdges
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.index import NeighborIndex, Verifier
from validtree.neighbors.level_extremes import ExtremesBounds, ExtremesQuery, Result
from validtree.neighbors.lists import NeighborLists, Neighbors, SpanningTree
from validtree.runtime.arrays import Bools, Ints
from validtree.tree.traversal import inverse

_MAX_TABULATED_COMPONENTS = 2048  # their table is quadratic


class BruteForceIndex(NeighborIndex):
    """Subclasses say where and how each pass runs.

    Attributes:
        max_searched_share: Up to this share of the items, searching from them alone beats a pass
            over all pairs.
    """

    list_length = 8
    max_searched_share = 1 / 8

    def __init__(self, source: Source, pruning: Pruning) -> None:
        self.source, self._pruning = source, pruning
        self._cell_bounds: CellBounds | None = None

    @abstractmethod
    def fill_lists(
        self,
        left: KnnLists,
        right: KnnLists | None,
        title: str = "",
        cell_bounds: CellBounds | None = None,
    ) -> None:
        """Offer the pairs between two sides, or within one, to the lists of both their items."""

    @abstractmethod
    def fill_edges(self, table: ComponentEdges, component: Ints, pairs: list[PairSet]) -> None:
        """Offer these pairs to the table of the shortest edge between each two components."""

    @abstractmethod
    def cut_into_cells(self, pruning: Pruning) -> tuple[Ints, Bools]:
        """Return an order in which near items mostly stand together, and where its cells begin."""

    @abstractmethod
    def read_extremes(
        self, query: ExtremesQuery, consume: Callable[[ExtremesBounds], Result]
    ) -> list[Result]:
        """Answer a query as an `ExtremesReader`."""

    def neighbors(self, k: int) -> Neighbors:
        n = self.source.n_items
        order = np.arange(n)
        if n >= self._pruning.min_items:
            order, starts = self.cut_into_cells(self._pruning)
            self._cell_bounds = CellBounds((np.cumsum(starts) - 1)[inverse(order)])
        return self._nearest_in_others(order, np.arange(n, dtype=np.int32), k, self._cell_bounds)

    def minimum_spanning_tree(self, lists: NeighborLists | None = None) -> SpanningTree:
        lists = self.lists() if lists is None else lists
        return self.complete(BoruvkaForest(lists), lists)

    def verify(self, verifier: Verifier) -> None:
        verifier.by_rows(self)

    def complete(self, forest: BoruvkaForest, lists: NeighborLists) -> SpanningTree:
        """Return the spanning tree that extends a forest which began with these lists."""
        n, k, component = self.source.n_items, self.list_length, forest.component
        distinct = self._distinct_items(lists)
        while len(unresolved := forest.outside_largest(forest.grow())):
            if len(unresolved) <= self.max_searched_share * n:
                items = unresolved.astype(np.intp)
                found = KnnLists.empty(items, component, k)
                self.fill_lists(found, KnnLists.closed(distinct, component), "Spanning tree")
                forest.use_lists(Neighbors(found.index, found.distance).as_lists(), items)
            elif forest.n_components <= min(_MAX_TABULATED_COMPONENTS, max(n // 16, 16)):
                return forest.spanning_tree(self._join_components(component, distinct))
            else:
                nearest = self._nearest_in_others(self._scan_order(component), component, k)
                forest.use_lists(nearest.as_lists())
        return forest.spanning_tree()

    def _distinct_items(self, lists: NeighborLists) -> Ints:
        """Return the items less repeats of an earlier point, which bounds cannot tell apart."""
        items, nearest, source = np.arange(self.source.n_items), lists.indptr[:-1], self.source
        if len(lists.index) and isinstance(source, MetricRows) and isinstance(source.fold, Squares):
            return np.flatnonzero((lists.distance[nearest] > 0) | (lists.index[nearest] > items))
        return items

    def _scan_order(self, component: Ints) -> Ints:
        """Return the order in which to cut items into blocks. Tiles in a component are skipped."""
        return np.argsort(component, kind="stable")

    def _join_components(self, component: Ints, items: Ints) -> SpanningTree:
        """Return the edges among these items that join all components, by the second pass."""
        table = ComponentEdges.empty(int(component.max()) + 1)
        items = items[np.argsort(component[items], kind="stable")]
        if self._cell_bounds is None:
            self.fill_edges(table, component, [PairSet(items, None)])
        else:
            pruner = CellPairPruner(self._cell_bounds, component, items)
            for max_components in PRUNING_ROUNDS:
                pairs = pruner.next_pairs(table.spanning_forest(component), max_components)
                self.fill_edges(table, component, pairs)
        return table.spanning_forest(component)

    def _nearest_in_others(
        self, order: Ints, component: Ints, k: int, cell_bounds: CellBounds | None = None
    ) -> Neighbors:
        """Return each item's k nearest in other components, by a pass over the items in `order`."""
        lists = KnnLists.empty(order, component, k)
        self.fill_lists(lists, None, "Nearest neighbours", cell_bounds)
        row = inverse(order)
        return Neighbors(lists.index[row], lists.distance[row])
