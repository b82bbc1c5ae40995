"""Passes over all pairs on this machine, a block of rows against a block of columns."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from math import isqrt
from threading import Lock

import numpy as np

from validtree.data.base import pairs_per_task
from validtree.data.dense import DenseMatrix
from validtree.neighbors.brute.cell_bounds import Area, Floors, cell_starts
from validtree.neighbors.brute.component_edges import Bridges, shorten
from validtree.neighbors.brute.prim import prim_walk
from validtree.neighbors.brute.scan import ScanRoute
from validtree.neighbors.brute.tiles import Panel, Panels, stored_panel
from validtree.neighbors.brute.top_k import Shortlists, shortlist
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.parallel import run_all, spans, thread_count

Span = tuple[int, int]

_SMALLEST_SIDE = 128
_ITEMS_PER_PIVOT = 64


class BlockRoute(ScanRoute):
    """Scans panels that threads compute on demand."""

    def __init__(self, panels: Panels) -> None:
        self.panels, self.source = panels, panels.source

    def offer_pairs(
        self,
        left: Shortlists,
        right: Shortlists | None,
        title: str = "",
        floors: Floors | None = None,
    ) -> None:
        within, right = right is None, left if right is None else right
        pairs = self._plan(left.component, None if within else right.component)
        row_locks = {block: Lock() for pair in pairs for block in pair}
        column_locks = row_locks if within else {block: Lock() for _, block in pairs}

        def scan(pair: tuple[Span, Span]) -> None:
            across, down = left.part(slice(*pair[0])), right.part(slice(*pair[1]))
            diagonal = within and pair[0] == pair[1]
            panel = self._panel(across.items, down.items, within, diagonal)
            if floors is not None:
                floors.note(panel)
            with row_locks[pair[0]], nullcontext() if diagonal else column_locks[pair[1]]:
                shortlist(panel, across, down, np.empty((4, len(down.items))))

        with self.blas():
            run_all(scan, pairs, title)

    def find_bridges(self, table: Bridges, component: Ints, areas: list[Area]) -> None:
        lock = Lock()

        def scan(task: tuple[Ints, Ints, bool]) -> None:
            rows, columns, diagonal = task
            panel = self._panel(rows, columns, True, diagonal)
            own, other = component[rows], component[columns]
            present, slot = np.unique(own, return_inverse=True)
            with lock:
                best = Bridges(table.length[present], table.pair[present])
            shorten(panel, slot, own, other, np.empty(len(other)), best)
            with lock:
                table.keep_shorter(present, best)

        tasks = [task for area in areas for task in self._bridging_tasks(component, *area)]
        with self.blas():
            run_all(scan, tasks, "Spanning tree")

    def cells(self, most_cuts: int) -> tuple[Ints, Bools]:
        """The items by their nearest pivot, and the pivots so that near ones follow each other."""
        n = self.source.n_items
        count = min(isqrt(pairs_per_task(self.source)), 1 + n // _ITEMS_PER_PIVOT)
        pivots = np.sort(np.random.default_rng(0).choice(n, count, replace=False))
        nearest = Shortlists.empty(np.arange(n), np.zeros(n, np.int32), 1)
        self.offer_pairs(nearest, Shortlists.closed(pivots, np.ones(n, np.int32)))
        walk, steps = prim_walk(self.source.tile(pivots, pivots))
        visit = np.argsort(walk)[pivots.searchsorted(nearest.index[:, 0])]
        order = np.lexsort((nearest.distance[:, 0], visit))
        return order, cell_starts(steps, visit[order], most_cuts)

    def blas(self) -> AbstractContextManager[None]:
        """The context in which to compute panels on several threads."""
        return single_threaded_blas()

    def _panel(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> Panel:
        return self.panels.panel(rows, rows if diagonal else columns, upper=diagonal)

    def _plan(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        return _block_pairs(left, right, self._blocks)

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
    floors_from = np.inf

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
        return _block_pairs(left, right, lambda count: spans(count, 1024))  # these are copies

    def _bridging_tasks(
        self, component: Ints, left: Ints, right: Ints | None
    ) -> list[tuple[Ints, Ints, bool]]:
        everyone = np.arange(len(left))
        return [(left[start:stop], everyone, False) for start, stop in spans(len(left), 256)]


def _block_pairs(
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
