"""A sparse matrix of distances or similarities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from validtree.data.entries import EntryRules, largest_finite
from validtree.data.numbers import as_numbers, canonical_rows, for_kernels
from validtree.runtime.arrays import Floats, Ints, as_items, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

if TYPE_CHECKING:
    from scipy import sparse

_MENDED_ENTRIES = 2**16


class Graph:
    """A `Source` over the stored pairs; all the others share one value, the worst.

    Attributes:
        matrix: Symmetric CSR in the data's own units, with sorted indices, no diagonal, and no
            entry that equals the absent value.
        absent: The dissimilarity of a pair that is not stored.
    """

    cost = 2.0

    def __init__(self, matrix: sparse.csr_array[np.float64], sign: float) -> None:
        self.matrix, self.sign = matrix, sign
        self.n_items: int = matrix.shape[0]
        self.absent = np.inf if sign > 0 else -0.0

    def pairs(self, first: Ints, second: Ints) -> Floats:
        values = np.full(len(first), self.sign * self.absent)
        _look_up(*_arrays(self.matrix), as_items(first), as_items(second), values)
        values *= self.sign
        return values

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile, row = np.empty((len(rows), len(columns))), np.full(self.n_items, self.absent)
        _spread(*_arrays(self.matrix), self.sign, as_items(rows), as_items(columns), row, tile)
        return tile


def graph(given: Any, sign: float, rules: EntryRules) -> Graph:
    """Check a square sparse matrix. It is copied only if its form or some entry has to change."""
    matrix, unstored = canonical_rows(given), np.inf if sign > 0 else 0.0
    if matrix.dtype != np.float64:
        matrix = _with_values(matrix, for_kernels(as_numbers(matrix.data)).astype(np.float64))
    if not _is_clean(*_arrays(matrix), unstored, matrix.indptr.copy()):
        matrix = _mend(matrix, unstored, rules)
    return Graph(matrix, sign)


def _arrays(matrix: Any) -> tuple[Ints, Ints, Floats]:
    return frozen(matrix.indptr), frozen(matrix.indices), frozen(matrix.data)


def _with_values(matrix: Any, values: Any) -> Any:
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def _mend(matrix: Any, unstored: float, rules: EntryRules) -> Any:
    """A copy that stores each pair both ways, or the error that says why there can be none."""
    places = _with_values(matrix, np.arange(1, matrix.nnz + 1, dtype=np.int64))
    given = np.concatenate([[unstored], matrix.data])
    given[places.diagonal()] = unstored
    # One sum merges the two patterns, and leaves each way's place in `given` in half of the bits.
    merged = places + places.T * 2**32
    values, largest = np.empty(merged.nnz), largest_finite(given)

    def fill(start: int, stop: int) -> None:
        def pair_at(k: int) -> tuple[int, int]:
            return merged.indptr.searchsorted(start + k, "right") - 1, merged.indices[start + k]

        back, forth = merged.data[start:stop] >> 32, merged.data[start:stop] & (2**32 - 1)
        if rules.symmetrize is not None:  # a pair stored one way only keeps its value
            forth, back = forth + back * (forth == 0), back + forth * (back == 0)
        values[start:stop] = rules.reconcile(given[forth], given[back], largest, pair_at)

    run_spans(fill, merged.nnz, _MENDED_ENTRIES)
    kept = values != unstored
    indptr = merged.indptr - np.flatnonzero(~kept).searchsorted(merged.indptr)
    arrays = values[kept], merged.indices[kept], indptr.astype(merged.indptr.dtype)
    return type(matrix)(arrays, matrix.shape)


@kernel
def _is_clean(indptr: Ints, indices: Ints, data: Floats, unstored: float, cursor: Ints) -> bool:
    """Whether the matrix is as `Graph` keeps it.

    Rows are taken in order, so each entry's mirror image is the next unmatched one in its own row.
    """
    for item in range(len(indptr) - 1):
        for at in range(cursor[item], indptr[item + 1]):
            other, value = indices[at], data[at]
            image = cursor[other]
            if other <= item or image == indptr[other + 1] or value < 0 or value == unstored:
                return False
            if indices[image] != item or data[image] != value:
                return False
            cursor[other] = image + 1
    return True


@kernel
def _look_up(
    indptr: Ints, indices: Ints, data: Floats, first: Ints, second: Ints, values: Floats
) -> None:
    for k in range(len(values)):
        low, high = np.int64(indptr[first[k]]), np.int64(indptr[first[k] + 1])
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if indices[middle] <= second[k] else (low, middle)
        if low < high and indices[low] == second[k]:
            values[k] = data[low]


@kernel
def _spread(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    sign: float,
    rows: Ints,
    columns: Ints,
    row: Floats,
    tile: Floats,
) -> None:
    """Each row in turn is written out in full in `row`, which holds the absent value between."""
    absent = row[0]
    for r in range(len(rows)):
        for at in range(indptr[rows[r]], indptr[rows[r] + 1]):
            row[indices[at]] = sign * data[at]
        for c in range(len(columns)):
            tile[r, c] = row[np.uint64(columns[c])]
        for at in range(indptr[rows[r]], indptr[rows[r] + 1]):
            row[indices[at]] = absent
