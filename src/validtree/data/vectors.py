"""Points under a compiled metric, with dense or sparse rows."""

from typing import NamedTuple

import numpy as np

from validtree.data.folds import Fold, JensenShannon, Minkowski, finish, step
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import by_type, helper, kernel, variant
from validtree.runtime.lanes import WIDTH, load, repeat, store
from validtree.runtime.workers import run_spans

_ROWS_AT_ONCE = 4  # independent sums, enough to hide the latency of an addition


class DenseRows(NamedTuple):
    """Item i is at `(values[i] - shift[i]) * scale[i]`, or at `values[i]` if both are empty.

    Standardising on the fly spares a float64 copy of the input.
    """

    values: Array
    shift: Floats
    scale: Floats


class SparseRows(NamedTuple):
    """The same over a CSR matrix with sorted indices."""

    values: Array
    shift: Floats
    scale: Floats
    indptr: Array
    indices: Array
    n_features: int


class Vectors(NamedTuple):
    """A `Source` that folds two rows into their distance."""

    fold: Fold
    rows: DenseRows | SparseRows

    @property
    def n_items(self) -> int:
        rows = self.rows
        return len(rows.values) if isinstance(rows, DenseRows) else len(rows.indptr) - 1

    @property
    def cost(self) -> float:
        per_item = 1 + self.rows.values.size / self.n_items
        slow = isinstance(self.rows, SparseRows) or isinstance(self.fold, Minkowski | JensenShannon)
        return per_item * (10.0 if slow else 0.25)

    def pairs(self, first: Ints, second: Ints) -> Floats:
        distances = np.empty(len(first))
        _fold_pairs(self, frozen(first.astype(np.intp)), frozen(second.astype(np.intp)), distances)
        return distances

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if isinstance(self.rows, SparseRows):
            flat = self.pairs(np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
            return flat.reshape(len(rows), len(columns))
        tile = np.empty((len(rows), len(columns)))
        if tile.size:
            left = self.coordinates(np.resize(rows, len(rows) + -len(rows) % _ROWS_AT_ONCE))
            scratch = np.empty((left.shape[1], WIDTH)), np.empty((_ROWS_AT_ONCE, 2, WIDTH))
            _fold_tile(self, left, frozen(columns.astype(np.intp)), *scratch, tile)
        return tile

    def finished(self, sums: Floats) -> Floats:
        """Turn a C-ordered array of a `Norm`'s sums into distances, in place."""
        run_spans(_finish_all, sums.size, 2**20, self.fold, sums.reshape(-1))
        return sums

    def coordinates(self, items: Ints) -> Floats:
        """The float64 coordinates that the fold sees, for dense rows."""
        coordinates = np.take(self.rows.values, items, axis=0).astype(np.float64, copy=False)
        if len(self.rows.scale):
            coordinates -= self.rows.shift[items, None]
            coordinates *= self.rows.scale[items, None]
        return coordinates


@helper
def standard(rows: DenseRows | SparseRows, item: int) -> tuple[float, float]:
    """An item's shift and scale."""
    return (rows.shift[item], rows.scale[item]) if len(rows.scale) else (0.0, 1.0)


@by_type
def distance(rows: DenseRows | SparseRows, fold: Fold, i: int, j: int) -> float:
    """The distance between items i and j."""
    (shift_i, scale_i), (shift_j, scale_j) = standard(rows, i), standard(rows, j)
    row_i, row_j = rows.values[i], rows.values[j]
    sums = 0.0, 0.0
    for f in range(len(row_i)):
        sums = step(fold, sums, (row_i[f] - shift_i) * scale_i, (row_j[f] - shift_j) * scale_j)
    return finish(fold, sums[0], sums[1])


@variant(distance, SparseRows)
def _sparse_distance(rows: SparseRows, fold: Fold, i: int, j: int) -> float:
    """Merges the two rows. A feature that both lack adds nothing, unless the rows are shifted."""
    (shift_i, scale_i), (shift_j, scale_j) = standard(rows, i), standard(rows, j)
    at_i, at_j = np.intp(rows.indptr[i]), np.intp(rows.indptr[j])
    sums, f = (0.0, 0.0), -1
    while True:
        next_i = rows.indices[at_i] if at_i < rows.indptr[i + 1] else rows.n_features
        next_j = rows.indices[at_j] if at_j < rows.indptr[j + 1] else rows.n_features
        f = f + 1 if shift_i != 0 or shift_j != 0 else min(next_i, next_j)
        if f == rows.n_features:
            return finish(fold, sums[0], sums[1])
        a = rows.values[at_i] if next_i == f else 0.0
        b = rows.values[at_j] if next_j == f else 0.0
        sums = step(fold, sums, (a - shift_i) * scale_i, (b - shift_j) * scale_j)
        at_i += next_i == f
        at_j += next_j == f


@kernel
def _finish_all(fold: Fold, sums: Floats, start: int, stop: int) -> None:
    for k in range(start, stop):
        sums[k] = finish(fold, sums[k], 0.0)


@kernel
def _fold_pairs(vectors: Vectors, first: Ints, second: Ints, distances: Floats) -> None:
    for k in range(len(distances)):
        distances[k] = distance(vectors.rows, vectors.fold, first[k], second[k])


@kernel
def _fold_tile(
    vectors: Vectors, left: Floats, columns: Ints, right: Floats, sums: Floats, tile: Floats
) -> None:
    """Eight columns at a time are turned on their side into `right`, one to a lane."""
    fold, rows = vectors
    for start in range(0, len(columns), WIDTH):
        for lane in range(WIDTH):
            item = columns[min(start + lane, len(columns) - 1)]
            shift, scale = standard(rows, item)
            for f in range(len(right)):
                right[f, lane] = (rows.values[item, f] - shift) * scale
        for top in range(0, len(left), _ROWS_AT_ONCE):
            _fold_block(fold, left[top:], right, sums)
            for r in range(min(_ROWS_AT_ONCE, len(tile) - top)):
                for lane in range(min(WIDTH, len(columns) - start)):
                    tile[top + r, start + lane] = finish(fold, sums[r, 0, lane], sums[r, 1, lane])


@helper
def _fold_block(fold: Fold, left: Floats, right: Floats, sums: Floats) -> None:
    s0 = s1 = s2 = s3 = repeat(0.0), repeat(0.0)
    for f in range(len(right)):
        lanes = load(right, f * WIDTH)
        s0 = step(fold, s0, repeat(left[0, f]), lanes)
        s1 = step(fold, s1, repeat(left[1, f]), lanes)
        s2 = step(fold, s2, repeat(left[2, f]), lanes)
        s3 = step(fold, s3, repeat(left[3, f]), lanes)
    for k, lanes in enumerate(s0 + s1 + s2 + s3):
        store(sums, k * WIDTH, lanes)
