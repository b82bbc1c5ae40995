"""The routes that look at all pairs, a panel at a time: stored matrices, and many dimensions.

One pass finds neighbour lists, which usually decide most of the spanning tree. A second finds the
shortest bridge between every two of the remaining components, which decides the rest.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from threading import Lock

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.neighbors.forest import Forest
from validtree.neighbors.lists import NOBODY, Lists, Neighbors, SpanningTree
from validtree.neighbors.panels import Panel, Panels, stored_panel
from validtree.neighbors.route import Route
from validtree.neighbors.sieve import Bridges, Shortlists, bridge, shortlist
from validtree.runtime.arrays import Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.workers import run_all, spans, thread_count

Span = tuple[int, int]

_MOST_BRIDGED = 2048  # components; their table is quadratic
_SMALLEST_SIDE = 128


class BlockRoute(Route):
    """Scans panels that are computed on demand."""

    list_length = 8
    few_rows = 1 / 8
    """Up to this share of the items, searching from them alone beats a pass over all pairs."""

    def __init__(self, panels: Panels) -> None:
        self.panels, self.source = panels, panels.source

    def neighbors(self, k: int) -> Neighbors:
        return self._nearest_foreigners(np.arange(self.source.n_items, dtype=np.int32), k)

    def span(self, lists: Lists) -> SpanningTree:
        n, forest = self.source.n_items, Forest(lists)
        component = forest.frontier.component
        while len(doubtful := forest.outside_largest(forest.grow())):
            if len(doubtful) <= self.few_rows * n:
                items = doubtful.astype(np.intp)
                forest.consult(self._search_from(items, component).as_lists(), items)
            elif forest.n_components <= min(_MOST_BRIDGED, max(n // 32, 16)):
                return forest.complete(self._join(component, forest.n_components))
            else:
                found = self._nearest_foreigners(component, self.list_length)
                forest.consult(found.as_lists(), np.arange(n))
        return forest.complete()

    def blas(self) -> AbstractContextManager[None]:
        """The context in which to compute panels on several threads."""
        return single_threaded_blas() if self.source.n_items > _SMALLEST_SIDE else nullcontext()

    def _blocks(self, count: int) -> list[Span]:
        """Even blocks, small enough that threads rarely wait for the same one."""
        side = min(self.panels.side, max(_SMALLEST_SIDE, count // (4 * thread_count())))
        return spans(count, -(-count // -(-count // side)))

    def _arrange(self, component: Ints) -> Ints:
        """The order in which to cut items into blocks: panels inside a component are skipped."""
        return np.argsort(component, kind="stable")

    def _panel(self, order: Ints, rows: Span, columns: Span) -> Panel:
        return self.panels.panel(order[slice(*rows)], order[slice(*columns)], rows == columns)

    def _nearest_foreigners(self, component: Ints, k: int) -> Neighbors:
        order = self._arrange(component)
        lists = _shortlists(component[order], k)
        locks = {block: Lock() for block in self._blocks(len(order))}

        def scan(pair: tuple[Span, Span]) -> None:
            panel = self._panel(order, *pair)
            with locks[pair[0]], locks[pair[1]] if pair[0] != pair[1] else nullcontext():
                shortlist(panel, *(_part(lists, block) for block in pair))

        with self.blas():
            run_all(scan, list(_mixed_pairs(list(locks), lists.component)), "Nearest neighbours")
        found = Neighbors.empty(len(order), k)
        found.index[order], found.distance[order] = lists.index, lists.distance
        return found

    def _search_from(self, items: Ints, component: Ints) -> Neighbors:
        lists = _shortlists(component[items], self.list_length)
        closed = _shortlists(component, 0)
        closed.limit[:] = np.nan  # which no entry is under, not even −inf
        locks = {block: Lock() for block in self._blocks(len(items))}

        def scan(pair: tuple[Span, Span]) -> None:
            rows, columns = pair
            panel = self.panels.panel(items[slice(*rows)], np.arange(*columns), upper=False)
            with locks[rows]:
                shortlist(panel, _part(lists, rows), _part(closed, columns))

        pairs = [(rows, columns) for columns in self._blocks(len(component)) for rows in locks]
        with self.blas():
            run_all(scan, pairs, "Spanning tree")
        return Neighbors(lists.index, lists.distance)

    def _bridging_plan(self, component: Ints, order: Ints) -> list[tuple[Span, Span]]:
        return list(_mixed_pairs(self._blocks(len(order)), component[order]))

    def _join(self, component: Ints, count: int) -> SpanningTree:
        """The spanning tree of the components, from the table of their shortest bridges."""
        order, lock = np.argsort(component, kind="stable"), Lock()
        table = Bridges(np.full((count, count), np.inf), np.full((count, count), NOBODY, np.int32))

        def scan(pair: tuple[Span, Span]) -> None:
            panel = self._panel(order, *pair)
            own, other = component[panel.rows], component[panel.columns]
            shared = Bridges._make(column[own[0] : own[-1] + 1] for column in table)
            with lock:
                best = Bridges._make(column.copy() for column in shared)
            bridge(panel, own - own[0], own, other, np.empty(len(other)), best)
            with lock:
                _keep_shorter(shared, best)

        with self.blas():
            run_all(scan, self._bridging_plan(component, order), "Spanning tree")

        members = np.split(order, np.bincount(component).cumsum()[:-1])
        first, second, length = _span_table(table)
        ends = table.end[first, second]
        starts = [self._nearest_among(members[a], end) for a, end in zip(first, ends, strict=True)]
        return SpanningTree(np.array(starts), ends, length)

    def _nearest_among(self, items: Ints, target: int) -> int:
        return int(items[self.source.pairs(items, np.full(len(items), target)).argmin()])


class MatrixRoute(BlockRoute):
    """Scans a stored matrix in place, and only along its rows: a column misses the cache."""

    source: DenseMatrix
    few_rows = 1 / 64

    def __init__(self, matrix: DenseMatrix) -> None:
        super().__init__(Panels(matrix))
        self.panels.side = 4096

    def blas(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _arrange(self, component: Ints) -> Ints:
        return np.arange(len(component))

    def _panel(self, order: Ints, rows: Span, columns: Span) -> Panel:
        return stored_panel(self.source, order[slice(*rows)], *columns)

    def _bridging_plan(self, component: Ints, order: Ints) -> list[tuple[Span, Span]]:
        return [(rows, (0, len(order))) for rows in spans(len(order), 256)]


def _shortlists(component: Ints, k: int) -> Shortlists:
    n = len(component)
    return Shortlists(component, *Neighbors.empty(n, k), np.full(n, np.inf))


def _part(lists: Shortlists, block: Span) -> Shortlists:
    return Shortlists._make(column[slice(*block)] for column in lists)


def _mixed_pairs(blocks: list[Span], component: Ints) -> Iterator[tuple[Span, Span]]:
    """The pairs of blocks that hold more than one component, earlier block first.

    The diagonal leads, since in sorted data it holds the nearest items and so sets tight limits.
    Along each later diagonal, pairs that follow each other share no block.
    """
    parts = [component[slice(*block)] for block in blocks]
    only = [int(part[0]) if (part == part[0]).all() else None for part in parts]
    for gap in range(len(blocks)):
        rows = range(len(blocks) - gap)
        for row in sorted(rows, key=lambda row: gap and row // gap % 2):
            if only[row] is None or only[row] != only[row + gap]:
                yield blocks[row], blocks[row + gap]


def _keep_shorter(table: Bridges, found: Bridges) -> None:
    earlier = found.end.view(np.uint32) < table.end.view(np.uint32)
    better = (found.length < table.length) | ((found.length == table.length) & earlier)
    table.length[better], table.end[better] = found.length[better], found.end[better]


def _span_table(table: Bridges) -> SpanningTree:
    """The spanning tree of a table, with each edge pointing the way that its bridge was found."""
    lengths = np.minimum(table.length, table.length.T)
    index = np.argsort(lengths, axis=1)
    distance = np.take_along_axis(lengths, index, axis=1)
    forest = Forest(Neighbors(index.astype(np.int32), distance).as_lists())
    forest.grow()
    a, b, length = forest.complete()
    found = (table.length[a, b] == length) & (table.end[a, b] != NOBODY)
    return SpanningTree(np.where(found, a, b), np.where(found, b, a), length)
