"""Points under a compiled metric, with dense or sparse rows.

A dense tile is computed as BLAS computes a matrix product (Goto and van de Geijn, 2008): items are
packed into features × 8 blocks, and a register block of 4 rows × 8 columns runs through the
features. That takes O(rows × columns × d) time, and scratch space that fits the cache.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.inverted_index import sparse_tile
from validtree.data.metrics.kernels import Canberra, Fold, JensenShannon, Minkowski, finish, step
from validtree.data.metrics.rows import DenseRows, SparseRows, distance, shift_and_scale
from validtree.runtime.arrays import Floats, Ints, as_items
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import WIDTH, broadcast, load, store

_ROWS_AT_ONCE = 4  # independent sums, enough to hide the latency of an addition
_PACKED_ENTRIES = 2**16  # of the columns' coordinates, which should stay in the L2 cache
_STEP_NANOSECONDS = {Canberra: 0.4, JensenShannon: 2.5, Minkowski: 12.0}


class MetricRows(NamedTuple):
    """A `Source` that folds two rows into their distance."""

    fold: Fold
    rows: DenseRows | SparseRows

    @property
    def n_items(self) -> int:
        rows = self.rows
        return len(rows.values) if isinstance(rows, DenseRows) else len(rows.indptr) - 1

    @property
    def cost(self) -> float:
        rows, each = self.rows, _STEP_NANOSECONDS.get(type(self.fold), 0.1)
        if isinstance(rows, DenseRows):
            return 1 + each * int(rows.values.shape[1])
        steps = rows.n_features if rows.shifted else 3 * len(rows.values) / self.n_items
        return 1 + 3 * each * steps

    def pairs(self, first: Ints, second: Ints) -> Floats:
        distances = np.empty(len(first))
        _fold_pairs(self, as_items(first), as_items(second), distances)
        return distances

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        fold, table = self
        if isinstance(table, SparseRows):
            return sparse_tile(fold, table, as_items(rows), as_items(columns))
        d, tile = table.values.shape[1], np.empty((len(rows), len(columns)))
        blocks = 1 + min(_PACKED_ENTRIES // d, len(columns), 512) // WIDTH
        scratch = np.empty((blocks + 1, d, WIDTH)), np.empty((2, _ROWS_AT_ONCE, blocks * WIDTH))
        _fold_tile(self, as_items(rows), as_items(columns), rows is columns, scratch, tile)
        return tile

    def finished(self, sums: Floats) -> Floats:
        """Turn a C-ordered array of a `Norm`'s sums into distances, in place."""
        run_spans(_finish_all, sums.size, 2**20, self.fold, sums.reshape(-1))
        return sums

    def coordinates(self, items: Ints) -> Floats:
        """Return the float64 coordinates that the fold sees, for dense rows."""
        coordinates = np.take(self.rows.values, items, axis=0).astype(np.float64, copy=False)
        if len(self.rows.scale):
            coordinates -= self.rows.shift[items, None]
            coordinates *= self.rows.scale[items, None]
        return coordinates


@kernel
def _finish_all(fold: Fold, sums: Floats, start: int, stop: int) -> None:
    for k in range(start, stop):
        sums[k] = finish(fold, sums[k], 0.0)


@kernel
def _fold_pairs(vectors: MetricRows, first: Ints, second: Ints, distances: Floats) -> None:
    for k in range(len(distances)):
        distances[k] = distance(vectors.rows, vectors.fold, first[k], second[k])


@kernel
def _fold_tile(
    vectors: MetricRows,
    rows: Ints,
    columns: Ints,
    symmetric: bool,
    scratch: tuple[Floats, Floats],
    tile: Floats,
) -> None:
    """Fill a tile: pack a run of columns, one to a lane, and fold every row against them.

    The last block of `packed` holds the rows at hand. If `symmetric`, the rows are the columns.
    """
    (fold, table), (packed, sums) = vectors, scratch
    width = sums.shape[2]
    for left in range(0, len(columns), width):
        count = min(width, len(columns) - left)
        for start in range(0, count, WIDTH):
            _pack(table, columns, left + start, WIDTH, packed[start // WIDTH])
        for top in range(0, left + count if symmetric else len(rows), _ROWS_AT_ONCE):
            _pack(table, rows, top, _ROWS_AT_ONCE, packed[-1])
            skipped = max(top - left, 0) // WIDTH * WIDTH if symmetric else 0
            for start in range(skipped, count, WIDTH):
                _fold_block(fold, packed[-1], packed[start // WIDTH], sums, start)
            for r in range(min(_ROWS_AT_ONCE, len(rows) - top)):
                first, second = sums[0, r, skipped:], sums[1, r, skipped:]
                distances = tile[top + r, left + skipped :]
                for c in range(count - skipped):
                    distances[c] = finish(fold, first[c], second[c])
    if symmetric:
        for r in range(len(rows)):
            for c in range(r):
                tile[r, c] = tile[c, r]


@helper
def _pack(
    table: DenseRows | SparseRows, items: Ints, start: int, count: int, block: Floats
) -> None:
    """Write some items' coordinates down the lanes of a block. Lanes past the last repeat it."""
    for lane in range(count):
        item = items[min(start + lane, len(items) - 1)]
        (shift, scale), row = shift_and_scale(table, item), table.values[item]
        for f in range(len(row)):
            block[f, lane] = (row[f] - shift) * scale


@helper
def _fold_block(fold: Fold, rows: Floats, columns: Floats, sums: Floats, start: int) -> None:
    """Fold 4 packed rows against 8 packed columns, into `sums[:, :, start : start + 8]`."""
    s0 = s1 = s2 = s3 = broadcast(0.0), broadcast(0.0)
    for f in range(len(columns)):
        lanes = load(columns, f * WIDTH)
        s0 = step(fold, s0, broadcast(rows[f, 0]), lanes)
        s1 = step(fold, s1, broadcast(rows[f, 1]), lanes)
        s2 = step(fold, s2, broadcast(rows[f, 2]), lanes)
        s3 = step(fold, s3, broadcast(rows[f, 3]), lanes)
    for k, lanes in enumerate((s0[0], s1[0], s2[0], s3[0], s0[1], s1[1], s2[1], s3[1])):
        store(sums, k * sums.shape[2] + start, lanes)
