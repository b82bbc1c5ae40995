"""A square or condensed matrix, read in place."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data, is_brief, row_offset
from validtree.data.matrix.entries import EntryRules, largest_finite
from validtree.data.numbers import for_kernels
from validtree.runtime.arrays import Array, Floats, Ints, as_items, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import WIDTH, prefetch

_STREAM_ENTRIES = 2**22
_BAND_ENTRIES = 2**17
_SYMMETRY_TILE = 128
_WHOLLY_WATCHED_BYTES, _SAMPLED_ENTRIES = 2**25, 2**14


class DenseMatrix(NamedTuple):
    """A `Source` over a matrix's upper triangle: pair i < j is `values[offsets[i] + j]`."""

    values: Array
    offsets: Ints
    sign: float

    @property
    def n_items(self) -> int:
        return len(self.offsets)

    @property
    def cost(self) -> float:
        return 2.0

    def pairs(self, first: Ints, second: Ints) -> Floats:
        low, high = np.minimum(first, second), np.maximum(first, second)
        apart = low != high
        found = np.zeros(len(low))
        found[apart] = self.values[self.offsets[low[apart]] + high[apart]]
        return self.sign * found

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile = np.empty((len(rows), len(columns)))
        _fill_tile(self, as_items(rows), as_items(columns), tile)
        return tile

    def array(self) -> Array:
        """Return the values in the shape that they came in: square or condensed."""
        n = self.n_items
        return self.values.reshape(n, n) if len(self.values) == n * n else self.values

    def sample(self) -> Array:
        """Return the entries to watch for changes: all, or some for each item of a large matrix.

        Reading all of a large one twice more would slow the quickest verbs by more than half.
        Nothing is derived from the entries, so a verb still reads a matrix in which a few changed.
        """
        if self.values.nbytes <= _WHOLLY_WATCHED_BYTES:
            return self.values
        successive = self.offsets[:-1] + np.arange(1, self.n_items)
        spaced = np.linspace(0, len(self.values) - 1, _SAMPLED_ENTRIES).astype(np.intp)
        return np.take(self.values, np.concatenate([successive, spaced]))


def dense_matrix(array: Array, n: int, sign: float, rules: EntryRules) -> DenseMatrix:
    """Check a square or condensed array. It is copied only if some entry has to change."""
    transposed = array.ndim == 2 and array.flags.f_contiguous
    values = frozen(for_kernels(array.T if transposed else array))
    if not _is_clean(values, -np.inf if rules.signed else 0.0):
        values = frozen(_symmetrized(values.T if transposed else values, n, rules))
    return DenseMatrix(values.reshape(-1), _offsets(n, values.ndim), sign)


def square_of(data: Data) -> Floats:
    """Return all of the data's dissimilarities as a new square matrix, each computed once."""
    source, n = data.source, data.n_items
    if not isinstance(source, DenseMatrix):
        if is_brief(source):
            return source.tile(items := np.arange(n), items)
        source = DenseMatrix(frozen(data.condensed()), _offsets(n, 1), data.sign)
    _fill_square(*source, square := np.empty((n, n)))
    return square


def _offsets(n: int, ndim: int) -> Ints:
    return frozen(n * np.arange(n) if ndim == 2 else condensed_offsets(n))


def condensed_offsets(n: int) -> Ints:
    """Return offsets such that pair i < j of a condensed matrix stands at `offsets[i] + j`."""
    offsets: Ints = row_offset(n, np.arange(n, dtype=np.int64))
    return offsets


def _is_clean(array: Array, lowest: float) -> bool:
    """Return whether the matrix is exactly symmetric, with no NaN and nothing under `lowest`."""
    if array.ndim == 1:
        return all(run_spans(lambda a, b: array[a:b].min() >= lowest, len(array), _STREAM_ENTRIES))

    def check(start: int, stop: int) -> bool:
        # Rows whose length is a power of two would compete for the same lines of the cache.
        transposed = np.empty((_SYMMETRY_TILE, _SYMMETRY_TILE + WIDTH), array.dtype)
        return _rows_are_clean(array, lowest, transposed, start, stop)

    return all(run_spans(check, len(array), _SYMMETRY_TILE))


def _symmetrized(array: Array, n: int, rules: EntryRules) -> Array:
    """Return a symmetric condensed copy, or raise the error that says why there can be none."""
    dtype = np.dtype(np.float32 if array.dtype == np.float32 else np.float64)
    require_memory(
        n * n // 2 * dtype.itemsize,
        "A symmetric copy of this matrix",
        "Make the matrix exactly symmetric and not negative, and it is read in place.",
    )
    offsets, condensed = condensed_offsets(n), np.empty(n * (n - 1) // 2, dtype)

    def first(item: int) -> int:
        return int(row_offset(n, item)) + item + 1

    def upper(matrix: Array, start: int, stop: int) -> Floats:
        """Return the pairs of a band of rows with later items, end to end."""
        if matrix.ndim == 1:
            return matrix[first(start) : first(stop)].astype(np.float64)
        later = np.arange(n - start) > np.arange(stop - start)[:, None]
        # A band of columns lies scattered, and is quicker to transpose once it has been copied.
        return matrix[start:stop, start:].astype(np.float64)[later]

    def fill(start: int, stop: int) -> None:
        both_ways = upper(array, start, stop), upper(array.T, start, stop)
        condensed[first(start) : first(stop)] = rules.reconcile(
            *both_ways, largest, lambda at: _pair_at(first(start) + at, offsets)
        )

    step = max(8, _BAND_ENTRIES // n)
    largest = max(run_spans(lambda *band: largest_finite(upper(array, *band)), n, step))
    run_spans(fill, n, step, title="Checking the matrix")
    return condensed


def _pair_at(position: int, offsets: Ints) -> tuple[int, int]:
    """Return the two items of an entry of a condensed matrix."""
    row = int(np.searchsorted(offsets + np.arange(len(offsets)), position)) - 1
    return row, int(position - offsets[row])


@kernel
def _rows_are_clean(square: Array, lowest: float, transposed: Array, start: int, stop: int) -> bool:
    """Check a band of rows, a tile at a time. Its mirror image is `transposed`, to compare rows."""
    n, faults = len(square), 0
    for left in range(start, n, _SYMMETRY_TILE):
        right = min(left + _SYMMETRY_TILE, n)
        for j in range(left, right):
            _prefetch_tile_row(square, (j + 4) * n + start)
            below = square[j, start:stop]
            for i in range(len(below)):
                transposed[i, np.uint64(j - left)] = below[i]
        for i in range(start, stop):
            _prefetch_tile_row(square, (i + 2) * n + left)
            first = max(left, i + 1)
            row, image = square[i, first:right], transposed[i - start, first - left :]
            for k in range(len(row)):
                faults += (row[k] != image[k]) | (row[k] < lowest)
        if faults:
            return False
    return True


@helper
def _prefetch_tile_row(square: Array, at: int) -> None:
    for step in range(0, _SYMMETRY_TILE, WIDTH):
        prefetch(square, at + step)


@helper
def entry(matrix: DenseMatrix, low: int, high: int) -> float:
    """Return the dissimilarity of items `low < high`; in a square matrix, in either order."""
    value: float = matrix.values[np.uint64(matrix.offsets[low] + high)]
    return matrix.sign * value


@kernel
def _fill_square(values: Array, offsets: Ints, sign: float, square: Floats) -> None:
    for item in range(len(square)):
        stored, row = values[offsets[item] + item + 1 :], square[item, item + 1 :]
        for other in range(len(row)):
            row[other] = sign * stored[other]
        for other in range(item):
            square[item, other] = square[other, item]
        square[item, item] = 0.0


@kernel
def _fill_tile(matrix: DenseMatrix, rows: Ints, columns: Ints, tile: Floats) -> None:
    """Gather a tile. Each entry is read along the row that stores it, for the cache's sake."""
    square = len(matrix.values) == len(matrix.offsets) ** 2
    for r in range(len(rows)):
        item, row = rows[r], tile[r]
        for c in range(len(columns)):
            along = item != columns[c] if square else item < columns[c]
            row[c] = entry(matrix, item, columns[c]) if along else 0.0
    if square:
        return
    for c in range(len(columns)):
        item = columns[c]
        for r in range(len(rows)):
            if item < rows[r]:
                tile[r, c] = entry(matrix, item, rows[r])
