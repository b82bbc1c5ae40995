"""The routes that look at all pairs, a panel at a time: stored matrices, and many dimensions.

One pass finds neighbour lists, which usually decide most of the spanning tree. A second finds the
shortest bridge between every two of the remaining components, which decides the rest.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from threading import Lock

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.data.folds import Squares
from validtree.data.vectors import Vectors
from validtree.neighbors.bridges import Bridges, shorten
from validtree.neighbors.forest import Forest
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.neighbors.panels import Panel, Panels, stored_panel
from validtree.neighbors.route import Route
from validtree.neighbors.shortlists import Shortlists, shortlist
from validtree.runtime.arrays import Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.workers import run_all, spans, thread_count

Span = tuple[int, int]

_MOST_BRIDGED = 2048  # components; their table is quadratic
_SMALLEST_SIDE = 128


class ScanRoute(Route):
    """The plan of passes. Subclasses say where and how each pass runs."""

    list_length = 8
    few_rows = 1 / 8
    """Up to this share of the items, searching from them alone beats a pass over all pairs."""

    @abstractmethod
    def offer_pairs(self, left: Shortlists, right: Shortlists | None, title: str = "") -> None:
        """Offer the pairs between two sides, or within one, to the lists of both their items."""

    @abstractmethod
    def find_bridges(self, component: Ints, left: Ints, right: Ints | None) -> Bridges:
        """The shortest of those pairs between each two components. Sides are sorted by these."""

    def neighbors(self, k: int) -> Neighbors:
        return self._nearest_foreigners(np.arange(self.source.n_items, dtype=np.int32), k)

    def span(self, lists: Lists) -> SpanningTree:
        n, forest = self.source.n_items, Forest(lists)
        component, distinct = forest.frontier.component, self._distinct(lists)
        while len(doubtful := forest.outside_largest(forest.grow())):
            if len(doubtful) <= self.few_rows * n:
                items = doubtful.astype(np.intp)
                found = Shortlists.empty(items, component, self.list_length)
                self.offer_pairs(found, Shortlists.closed(distinct, component), "Spanning tree")
                forest.consult(Neighbors(found.index, found.distance).as_lists(), items)
            elif forest.n_components <= min(_MOST_BRIDGED, max(n // 32, 16)):
                by_component = distinct[np.argsort(component[distinct], kind="stable")]
                bridges = self.find_bridges(component, by_component, None)
                return forest.complete(bridges.spanning_edges(component))
            else:
                nearest = self._nearest_foreigners(component, self.list_length)
                forest.consult(nearest.as_lists(), np.arange(n))
        return forest.complete()

    def _distinct(self, lists: Lists) -> Ints:
        """The items, less those that repeat an earlier point: a screen cannot tell these apart."""
        items, nearest = np.arange(self.source.n_items), lists.bounds[:-1]
        if (
            len(lists.index)
            and isinstance(self.source, Vectors)
            and isinstance(self.source.fold, Squares)
        ):
            return np.flatnonzero((lists.distance[nearest] > 0) | (lists.index[nearest] > items))
        return items

    def _arrange(self, component: Ints) -> Ints:
        """The order in which to cut items into blocks: panels inside a component are skipped."""
        return np.argsort(component, kind="stable")

    def _nearest_foreigners(self, component: Ints, k: int) -> Neighbors:
        lists = Shortlists.empty(self._arrange(component), component, k)
        self.offer_pairs(lists, None, "Nearest neighbours")
        place = np.argsort(lists.items)
        return Neighbors(lists.index[place], lists.distance[place])


class BlockRoute(ScanRoute):
    """Scans panels that threads compute on demand."""

    def __init__(self, panels: Panels) -> None:
        self.panels, self.source = panels, panels.source

    def offer_pairs(self, left: Shortlists, right: Shortlists | None, title: str = "") -> None:
        within, right = right is None, left if right is None else right
        pairs = self._plan(left.component, None if within else right.component)
        row_locks = {block: Lock() for pair in pairs for block in pair}
        column_locks = row_locks if within else {block: Lock() for _, block in pairs}

        def scan(pair: tuple[Span, Span]) -> None:
            across, down = left.part(slice(*pair[0])), right.part(slice(*pair[1]))
            diagonal = within and pair[0] == pair[1]
            panel = self._panel(across.items, down.items, within, diagonal)
            with row_locks[pair[0]], nullcontext() if diagonal else column_locks[pair[1]]:
                shortlist(panel, across, down, np.empty(len(down.items)))

        with self.blas():
            run_all(scan, pairs, title)

    def find_bridges(self, component: Ints, left: Ints, right: Ints | None) -> Bridges:
        table = Bridges.empty(int(component.max()) + 1)
        tasks = self._bridging_tasks(component, left, right)
        self._bridge(table, component, tasks, right is None, "Spanning tree")
        return table

    def _bridge(
        self,
        table: Bridges,
        component: Ints,
        tasks: list[tuple[Ints, Ints, bool]],
        within: bool,
        title: str = "",
    ) -> None:
        """Shorten the table by each task: rows by component, columns, and if they are the same."""
        lock = Lock()

        def scan(task: tuple[Ints, Ints, bool]) -> None:
            rows, columns, diagonal = task
            panel = self._panel(rows, columns, within, diagonal)
            own, other = component[rows], component[columns]
            present, slot = np.unique(own, return_inverse=True)
            with lock:
                best = Bridges(table.length[present], table.pair[present])
            shorten(panel, slot, own, other, np.empty(len(other)), best)
            with lock:
                table.keep_shorter(present, best)

        with self.blas():
            run_all(scan, tasks, title)

    def blas(self) -> AbstractContextManager[None]:
        """The context in which to compute panels on several threads."""
        return single_threaded_blas() if self.source.n_items > _SMALLEST_SIDE else nullcontext()

    def _panel(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> Panel:
        return self.panels.panel(rows, columns, upper=diagonal)

    def _plan(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        return block_pairs(left, right, self._blocks)

    def _blocks(self, count: int) -> list[Span]:
        """Even blocks, small enough that threads rarely wait for the same one."""
        wanted = (
            count if thread_count() == 1 else max(_SMALLEST_SIDE, count // (4 * thread_count()))
        )
        n_blocks = -(-count // min(self.panels.side, wanted))
        return spans(count, -(-count // n_blocks))

    def _bridging_tasks(
        self, component: Ints, left: Ints, right: Ints | None
    ) -> list[tuple[Ints, Ints, bool]]:
        plan = self._plan(component[left], None if right is None else component[right])
        others = left if right is None else right
        return [(left[slice(*a)], others[slice(*b)], right is None and a == b) for a, b in plan]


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

    def _panel(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> Panel:
        if within:
            return stored_panel(self.source, rows, columns)
        return super()._panel(rows, columns, within, diagonal)

    def _plan(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        if right is None:
            return super()._plan(left, right)
        return block_pairs(left, right, lambda count: spans(count, 1024))  # these are copies

    def _bridging_tasks(
        self, component: Ints, left: Ints, right: Ints | None
    ) -> list[tuple[Ints, Ints, bool]]:
        everyone = np.arange(len(left))
        return [(left[start:stop], everyone, False) for start, stop in spans(len(left), 256)]


def block_pairs(
    left: Ints, right: Ints | None, cut: Callable[[int], list[Span]]
) -> list[tuple[Span, Span]]:
    """The pairs of blocks, between two sides or within one, that hold more than one component."""
    rows = cut(len(left))
    columns = rows if right is None else cut(len(right))
    if right is None:
        pairs: Iterable[tuple[int, int]] = _triangle(len(rows))
    else:
        pairs = ((r, (r + c) % len(columns)) for c in range(len(columns)) for r in range(len(rows)))
    row_only, column_only = _only(left, rows), _only(left if right is None else right, columns)
    return [(rows[r], columns[c]) for r, c in pairs if not row_only[r] == column_only[c] >= 0]


def _only(component: Ints, blocks: list[Span]) -> list[int]:
    """Each block's one component, or else −1."""
    parts = (component[slice(*block)] for block in blocks)
    return [int(part[0]) if (part == part[0]).all() else -1 for part in parts]


def _triangle(count: int) -> Iterator[tuple[int, int]]:
    """All r ≤ c, in a band of rows for each thread, so that a file is read one stretch at a time.

    Every block meets itself first: in sorted data that finds the nearest items, and so sets tight
    limits for the rest.
    """
    for start, stop in reversed(spans(count, thread_count())):
        for gap in range(count - start):
            yield from ((r, r + gap) for r in range(start, min(stop, count - gap)))
