"""Brute force on this machine: threads each take a block of rows against a block of columns."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from math import isqrt
from threading import Lock
from typing import NamedTuple

import numpy as np

from validtree.data.base import pairs_per_task, rows_per_tile
from validtree.neighbors.brute.cell_bounds import (
    DEFAULT_PRUNING,
    CellBounds,
    PairSet,
    Pruning,
    cell_starts,
)
from validtree.neighbors.brute.component_edges import ComponentEdges, scan_for_edges
from validtree.neighbors.brute.extremes_scan import scan_for_extremes
from validtree.neighbors.brute.index import BruteForceIndex
from validtree.neighbors.brute.knn_scan import KnnLists, scan_for_neighbors
from validtree.neighbors.brute.tiles import DistanceTile, Tiles
from validtree.neighbors.level_extremes import ExtremesBounds, ExtremesQuery, Result
from validtree.neighbors.prim import prim_order
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.parallel import run_all, spans, thread_count
from validtree.tree.traversal import inverse

Span = tuple[int, int]

_MIN_BLOCK_SIZE = 128
_ITEMS_PER_PIVOT = 64
_EXTREMES_TILE_ROWS, _EXTREMES_TILE_COLUMNS = 256, 4096


class EdgeTask(NamedTuple):
    """The items of one tile. On the `diagonal`, its rows and columns are the same."""

    rows: Ints
    columns: Ints
    diagonal: bool


class BlockIndex(BruteForceIndex):
    """Scans tiles that are computed on demand: exact ones, or bounds from matrix products."""

    def __init__(self, tiles: Tiles, pruning: Pruning = DEFAULT_PRUNING) -> None:
        super().__init__(tiles.source, pruning)
        self.tiles = tiles

    def fill_lists(
        self,
        left: KnnLists,
        right: KnnLists | None,
        title: str = "",
        cell_bounds: CellBounds | None = None,
    ) -> None:
        within, right = right is None, left if right is None else right
        pairs = self._block_pairs(left.component, None if within else right.component)
        row_locks = {block: Lock() for pair in pairs for block in pair}
        column_locks = row_locks if within else {block: Lock() for _, block in pairs}

        def scan(pair: tuple[Span, Span]) -> None:
            rows, columns = left.part(slice(*pair[0])), right.part(slice(*pair[1]))
            diagonal = within and pair[0] == pair[1]
            tile = self._tile(rows.items, columns.items, within, diagonal)
            if cell_bounds is not None:
                cell_bounds.add_tile(tile)
            with row_locks[pair[0]], nullcontext() if diagonal else column_locks[pair[1]]:
                scan_for_neighbors(tile, rows, columns, np.empty((4, len(columns.items))))

        with self._blas_limit():
            run_all(scan, pairs, title)

    def fill_edges(self, table: ComponentEdges, component: Ints, pairs: list[PairSet]) -> None:
        lock = Lock()

        def scan(task: EdgeTask) -> None:
            tile = self._tile(task.rows, task.columns, True, task.diagonal)
            own, other = component[task.rows], component[task.columns]
            present, slot = np.unique(own, return_inverse=True)
            with lock:
                best = ComponentEdges(table.length[present], table.pair[present])
            scan_for_edges(tile, slot, own, other, np.empty(len(other)), best)
            with lock:
                table.keep_shorter(present, best)

        tasks = [task for pair_set in pairs for task in self._edge_tasks(component, pair_set)]
        with self._blas_limit():
            run_all(scan, tasks, "Spanning tree")

    def cut_into_cells(self, pruning: Pruning) -> tuple[Ints, Bools]:
        """Sort the items by their nearest random pivot, and the pivots by Prim's algorithm."""
        n = self.source.n_items
        count = min(isqrt(pairs_per_task(self.source)), 1 + n // _ITEMS_PER_PIVOT)
        pivots = np.sort(np.random.default_rng(0).choice(n, count, replace=False))
        nearest = KnnLists.empty(np.arange(n), np.zeros(n, np.int32), 1)
        self.fill_lists(nearest, KnnLists.closed(pivots, np.ones(n, np.int32)))
        pivot_order, steps = prim_order(self.source.tile(pivots, pivots))
        visit = inverse(pivot_order)[pivots.searchsorted(nearest.index[:, 0])]
        order = np.lexsort((nearest.distance[:, 0], visit))
        return order, cell_starts(steps, visit[order], pruning)

    def read_extremes(
        self, query: ExtremesQuery, consume: Callable[[ExtremesBounds], Result]
    ) -> list[Result]:
        with self._blas_limit():
            return scan_for_extremes(self.tiles, self._extremes_tile_shape(query), query, consume)

    def _blas_limit(self) -> AbstractContextManager[None]:
        """Return the context in which to compute tiles on several threads."""
        return single_threaded_blas()

    def _tile(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> DistanceTile:
        """Return a tile of a pass `within` one list of items, or between two."""
        return self.tiles.tile(rows, rows if diagonal else columns, upper=diagonal)

    def _block_pairs(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        return block_pairs(left, right, self._cut_into_blocks)

    def _cut_into_blocks(self, count: int) -> list[Span]:
        """Return even blocks, small enough that threads rarely wait for the same one."""
        threads = thread_count()
        wanted = count if threads == 1 else max(_MIN_BLOCK_SIZE, count // (4 * threads))
        n_blocks = -(-count // min(self.tiles.side, wanted))
        return spans(count, -(-count // n_blocks))

    def _edge_tasks(self, component: Ints, pairs: PairSet) -> list[EdgeTask]:
        rows, columns = pairs
        plan = self._block_pairs(component[rows], None if columns is None else component[columns])
        others = rows if columns is None else columns
        return [
            EdgeTask(rows[slice(*a)], others[slice(*b)], columns is None and a == b)
            for a, b in plan
        ]

    def _extremes_tile_shape(self, query: ExtremesQuery) -> tuple[int, int]:
        if self.tiles.are_exact or query.exact:
            return rows_per_tile(self.source, _EXTREMES_TILE_COLUMNS), _EXTREMES_TILE_COLUMNS
        return _EXTREMES_TILE_ROWS, _EXTREMES_TILE_COLUMNS


def block_pairs(
    left: Ints, right: Ints | None, cut: Callable[[int], list[Span]]
) -> list[tuple[Span, Span]]:
    """Return the pairs of blocks that hold more than one component.

    `left` and `right` are the components of two lists of items; without `right`, the pairs are
    those within `left`. `cut` divides a count of items into blocks.
    """
    rows = cut(len(left))
    columns = rows if right is None else cut(len(right))
    if right is None:
        pairs: Iterable[tuple[int, int]] = _upper_triangle(len(rows))
    else:
        pairs = ((r, (r + c) % len(columns)) for c in range(len(columns)) for r in range(len(rows)))
    of_row = _sole_components(left, rows)
    of_column = _sole_components(left if right is None else right, columns)
    return [(rows[r], columns[c]) for r, c in pairs if not of_row[r] == of_column[c] >= 0]


def _sole_components(component: Ints, blocks: list[Span]) -> list[int]:
    """Return each block's one component, or −1 if it has several."""
    parts = (component[slice(*block)] for block in blocks)
    return [int(part[0]) if (part == part[0]).all() else -1 for part in parts]


def _upper_triangle(count: int) -> Iterator[tuple[int, int]]:
    """Yield all r ≤ c, in bands of a row for each thread, so that a file is read in stretches.

    Every block meets itself first: in sorted data that finds the nearest items, and so sets tight
    limits for the rest.
    """
    for start, stop in reversed(spans(count, thread_count())):
        for gap in range(count - start):
            yield from ((r, r + gap) for r in range(start, min(stop, count - gap)))
