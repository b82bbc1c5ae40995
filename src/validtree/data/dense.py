"""A square or condensed matrix, read where it lies."""

from typing import NamedTuple

import numpy as np

from validtree.data.entries import EntryRules, largest_finite
from validtree.data.numbers import for_kernels
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, prefetch
from validtree.runtime.memory import require_memory
from validtree.runtime.workers import run_spans

_STREAM_ENTRIES = 2**22
_MENDED_ENTRIES = 2**17
_SYMMETRY_TILE = 128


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
        return 5.0

    def pairs(self, first: Ints, second: Ints) -> Floats:
        low, high = np.minimum(first, second), np.maximum(first, second)
        apart = low != high
        found = np.zeros(len(low))
        found[apart] = self.values[self.offsets[low[apart]] + high[apart]]
        return self.sign * found

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile = np.empty((len(rows), len(columns)))
        _gather(self, frozen(rows), frozen(columns), tile)
        return tile


def dense_matrix(array: Array, n: int, sign: float, rules: EntryRules) -> DenseMatrix:
    """Check a square or condensed array. It is copied only if some entry has to be mended."""
    transposed = array.ndim == 2 and array.flags.f_contiguous
    stored = frozen(for_kernels(array.T if transposed else array))
    if not _is_clean(stored, -np.inf if rules.signed else 0.0):
        stored = frozen(_mend(stored.T if transposed else stored, n, rules))
    offsets = n * np.arange(n) if stored.ndim == 2 else condensed_offsets(n)
    return DenseMatrix(stored.reshape(-1), frozen(offsets), sign)


def condensed_offsets(n: int) -> Ints:
    """Offsets such that pair i < j of a condensed matrix stands at `offsets[i] + j`."""
    items = np.arange(n, dtype=np.int64)
    return items * (2 * n - items - 3) // 2 - 1


def _is_clean(array: Array, lowest: float) -> bool:
    """Whether the matrix is exactly symmetric, with no NaN and nothing under `lowest`."""
    if array.ndim == 1:
        lows = run_spans(lambda a, b: array[a:b].min(), len(array), _STREAM_ENTRIES)
        return all(low >= lowest for low in lows)

    def check(start: int, stop: int) -> bool:
        mirror = np.empty((_SYMMETRY_TILE, _SYMMETRY_TILE + WIDTH), array.dtype)  # no power of two
        return _rows_are_clean(array, lowest, mirror, start, stop)

    return all(run_spans(check, len(array), _SYMMETRY_TILE))


def _mend(array: Array, n: int, rules: EntryRules) -> Array:
    """A symmetric condensed copy, or the error that says why there can be none."""
    dtype = np.dtype(np.float32 if array.dtype == np.float32 else np.float64)
    require_memory(
        n * n // 2 * dtype.itemsize,
        "A symmetric copy of this matrix",
        "Make the matrix exactly symmetric and not negative, and it is read in place.",
    )
    offsets, mended = condensed_offsets(n), np.empty(n * (n - 1) // 2, dtype)

    def places(item: int) -> slice:
        return slice(offsets[item] + item + 1, offsets[item] + n)

    def upper(item: int) -> Array:
        return array[places(item)] if array.ndim == 1 else array[item, item + 1 :]

    def measure(start: int, stop: int) -> float:
        return max(largest_finite(upper(item)) for item in range(start, stop))

    def fill(start: int, stop: int) -> None:
        """The band's rows, end to end. Its columns are first copied, since they lie scattered."""
        band = range(start, stop)
        forth = back = np.concatenate([upper(item) for item in band], dtype=np.float64)
        if array.ndim == 2:
            lower = array[start:, start:stop].copy().T
            back = np.concatenate([lower[k, k + 1 :] for k in range(len(band))], dtype=np.float64)
        mended[places(start).start : places(stop - 1).stop] = rules.reconcile(
            forth, back, largest, lambda at: _pair_at(places(start).start + at, offsets)
        )

    step = max(8, _MENDED_ENTRIES // n)
    largest = max(run_spans(measure, n, step))
    run_spans(fill, n, step, title="Checking the matrix")
    return mended


def _pair_at(place: int, offsets: Ints) -> tuple[int, int]:
    row = int(np.searchsorted(offsets + np.arange(len(offsets)), place)) - 1
    return row, int(place - offsets[row])


@kernel
def _rows_are_clean(square: Array, lowest: float, mirror: Array, start: int, stop: int) -> bool:
    """A tile at a time: its mirror image is turned into `mirror`, to compare whole rows."""
    n, faults = len(square), 0
    for left in range(start, n, _SYMMETRY_TILE):
        right = min(left + _SYMMETRY_TILE, n)
        for j in range(left, right):
            _prefetch_tile_row(square, (j + 4) * n + start)
            below = square[j, start:stop]
            for i in range(len(below)):
                mirror[i, np.uint64(j - left)] = below[i]
        for i in range(start, stop):
            _prefetch_tile_row(square, (i + 2) * n + left)
            first = max(left, i + 1)
            row, image = square[i, first:right], mirror[i - start, first - left :]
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
    """The dissimilarity of items `low < high`; in a square matrix, in either order."""
    value: float = matrix.values[np.uint64(matrix.offsets[low] + high)]
    return matrix.sign * value


@kernel
def _gather(matrix: DenseMatrix, rows: Ints, columns: Ints, tile: Floats) -> None:
    """Everything is read along the rows that store it, which is what the cache rewards."""
    square = len(matrix.values) == len(matrix.offsets) ** 2
    for r in range(len(rows)):
        for c in range(len(columns)):
            stored = rows[r] != columns[c] if square else rows[r] < columns[c]
            tile[r, c] = entry(matrix, rows[r], columns[c]) if stored else 0.0
    for c in range(0 if square else len(columns)):
        for r in range(len(rows)):
            if columns[c] < rows[r]:
                tile[r, c] = entry(matrix, columns[c], rows[r])
