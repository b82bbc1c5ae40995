"""A sparse matrix of distances or similarities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from validtree.data.matrix.entries import EntryRules, largest_finite
from validtree.data.numbers import as_numbers, for_kernels
from validtree.data.sparse import (
    CsrArrays,
    canonical_csr,
    csr_arrays,
    entry_position,
    repeated_entry,
    with_values,
)
from validtree.runtime.arrays import Floats, Ints, as_items
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

if TYPE_CHECKING:
    from scipy import sparse

_ENTRIES_PER_TASK = 2**16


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
        _look_up(csr_arrays(self.matrix), as_items(first), as_items(second), values)
        values *= self.sign
        return values

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile, row = np.empty((len(rows), len(columns))), np.full(self.n_items, self.absent)
        items = as_items(rows), as_items(columns)
        _fill_tile(csr_arrays(self.matrix), self.sign, *items, row, tile)
        return tile


def graph(given: Any, sign: float, rules: EntryRules) -> Graph:
    """Check a square sparse matrix. It is copied only if its form or some entry has to change."""
    matrix, absent = canonical_csr(given), np.inf if sign > 0 else 0.0
    if matrix.nnz < given.nnz and (pair := repeated_entry(given)) is not None:
        raise InputError(
            f"The {rules.name_entry(*pair)} is listed twice. Keep one of the two or, "
            "if they are meant to add up, call sum_duplicates() on the matrix."
        )
    if matrix.dtype != np.float64:
        matrix = with_values(matrix, for_kernels(as_numbers(matrix.data)).astype(np.float64))
    if not _is_clean(csr_arrays(matrix), absent, matrix.indptr.copy()):
        matrix = _symmetrized(matrix, absent, rules)
    return Graph(matrix, sign)


def _symmetrized(matrix: Any, absent: float, rules: EntryRules) -> Any:
    """Return a copy that stores each pair both ways, or raise why there can be none."""
    positions = with_values(matrix, np.arange(1, matrix.nnz + 1, dtype=np.int64))
    given = np.concatenate([[absent], matrix.data])
    given[positions.diagonal()] = absent
    # One sum merges the two patterns, and leaves each way's position in `given` in half the bits.
    merged = positions + positions.T * 2**32
    values, largest = np.empty(merged.nnz), largest_finite(given)

    def fill(start: int, stop: int) -> None:
        own, mirror = merged.data[start:stop] & (2**32 - 1), merged.data[start:stop] >> 32
        if rules.symmetrize is not None:  # a pair stored one way only keeps its value
            own, mirror = own + mirror * (own == 0), mirror + own * (mirror == 0)
        values[start:stop] = rules.reconcile(
            given[own], given[mirror], largest, lambda k: entry_position(merged, start + k)
        )

    run_spans(fill, merged.nnz, _ENTRIES_PER_TASK)
    kept = values != absent
    indptr = merged.indptr - np.flatnonzero(~kept).searchsorted(merged.indptr)
    arrays = values[kept], merged.indices[kept], indptr.astype(merged.indptr.dtype)
    return type(matrix)(arrays, matrix.shape)


@kernel
def _is_clean(matrix: CsrArrays, absent: float, cursor: Ints) -> bool:
    """Return whether the matrix is as `Graph` keeps it.

    Rows are taken in order, so each entry's mirror image is the next unmatched one in its own row.
    """
    indptr, indices, data = matrix
    for item in range(len(indptr) - 1):
        for at in range(cursor[item], indptr[item + 1]):
            other, value = indices[at], data[at]
            image = cursor[other]
            if other <= item or image == indptr[other + 1] or value < 0 or value == absent:
                return False
            if indices[image] != item or data[image] != value:
                return False
            cursor[other] = image + 1
    return True


@kernel
def _look_up(matrix: CsrArrays, first: Ints, second: Ints, values: Floats) -> None:
    """Overwrite the values of the pairs that are stored, each found by binary search."""
    indptr, indices, data = matrix
    for k in range(len(values)):
        low, high = np.int64(indptr[first[k]]), np.int64(indptr[first[k] + 1])
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if indices[middle] <= second[k] else (low, middle)
        if low < high and indices[low] == second[k]:
            values[k] = data[low]


@kernel
def _fill_tile(
    matrix: CsrArrays, sign: float, rows: Ints, columns: Ints, row: Floats, tile: Floats
) -> None:
    """Scatter each row into the dense `row`, which holds the absent value, and gather from that."""
    (indptr, indices, data), absent = matrix, row[0]
    for r in range(len(rows)):
        for at in range(indptr[rows[r]], indptr[rows[r] + 1]):
            row[indices[at]] = sign * data[at]
        for c in range(len(columns)):
            tile[r, c] = row[np.uint64(columns[c])]
        for at in range(indptr[rows[r]], indptr[rows[r] + 1]):
            row[indices[at]] = absent
