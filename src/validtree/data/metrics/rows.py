"""A table of features as kernels read it, and the distance between two of its rows."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.runtime.arrays import Array, Floats, frozen
from validtree.runtime.jit import by_type, helper, variant

_WIDEST_SPARSE = 2**17  # features; beyond this, those that no item has are dropped
_ABSENT_OR_PRESENT = np.array([0.0, 1.0])  # a conversion would be compiled to a branch
_UNCHANGED = np.float64(0.0), np.float64(1.0)  # these widen float32 even when the JIT is off


class DenseRows(NamedTuple):
    """Item i is at `(values[i] - shift[i]) * scale[i]`, or at `values[i]` if both are empty.

    Standardising on the fly spares a float64 copy of the input.
    """

    values: Array
    shift: Floats
    scale: Floats


class SparseRows(NamedTuple):
    """The same over a CSR matrix with sorted indices.

    Attributes:
        shifted: Whether any shift is not 0. If none is, a feature that both rows lack adds nothing.
    """

    values: Array
    shift: Floats
    scale: Floats
    indptr: Array
    indices: Array
    n_features: int
    shifted: bool


def rows_of(matrix: Any, shift: Floats, scale: Floats) -> DenseRows | SparseRows:
    """Return the rows of a C-ordered array or a CSR matrix."""
    if isinstance(matrix, np.ndarray):
        return DenseRows(frozen(matrix), shift, scale)
    indices, n_features, shifted = matrix.indices, matrix.shape[1], bool(shift.any())
    if not shifted and n_features > _WIDEST_SPARSE:
        used, renumbered = np.unique(indices, return_inverse=True)
        indices, n_features = renumbered.astype(indices.dtype), len(used)
    structure = frozen(matrix.indptr), frozen(indices), n_features, shifted
    return SparseRows(frozen(matrix.data), shift, scale, *structure)


@helper
def shift_and_scale(rows: DenseRows | SparseRows, item: int) -> tuple[float, float]:
    """Return an item's shift and scale."""
    return (rows.shift[item], rows.scale[item]) if len(rows.scale) else _UNCHANGED


@by_type
def distance(rows: DenseRows | SparseRows, fold: Fold, i: int, j: int) -> float:
    """Return the distance between items i and j."""
    (shift_i, scale_i), (shift_j, scale_j) = shift_and_scale(rows, i), shift_and_scale(rows, j)
    row_i, row_j = rows.values[i], rows.values[j]
    sums = 0.0, 0.0
    for f in range(len(row_i)):
        sums = step(fold, sums, (row_i[f] - shift_i) * scale_i, (row_j[f] - shift_j) * scale_j)
    return finish(fold, sums[0], sums[1])


@variant(distance, SparseRows)
def _sparse_distance(rows: SparseRows, fold: Fold, i: int, j: int) -> float:
    """Merge the two rows. Which has the next feature cannot be predicted, so nothing branches."""
    (shift_i, scale_i), (shift_j, scale_j) = shift_and_scale(rows, i), shift_and_scale(rows, j)
    at_i, end_i = np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1])
    at_j, end_j = np.uint64(rows.indptr[j]), np.uint64(rows.indptr[j + 1])
    sums, f = (0.0, 0.0), -1
    while True:
        next_i, a = (
            (rows.indices[at_i], rows.values[at_i]) if at_i < end_i else (rows.n_features, 0)
        )
        next_j, b = (
            (rows.indices[at_j], rows.values[at_j]) if at_j < end_j else (rows.n_features, 0)
        )
        f = f + 1 if rows.shifted else min(next_i, next_j)
        if f == rows.n_features:
            return finish(fold, sums[0], sums[1])
        has_i, has_j = np.uint64(next_i == f), np.uint64(next_j == f)
        a, b = a * _ABSENT_OR_PRESENT[has_i], b * _ABSENT_OR_PRESENT[has_j]
        sums = step(fold, sums, (a - shift_i) * scale_i, (b - shift_j) * scale_j)
        at_i, at_j = at_i + has_i, at_j + has_j
