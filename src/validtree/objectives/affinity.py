"""The affinity matrix: similarities as the solvers read them, row by row, dense or sparse."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from validtree.data.matrix.dense import DenseMatrix
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import prefetch

if TYPE_CHECKING:
    from scipy import sparse

_PREFETCH_ROWS = 4


class Affinity(NamedTuple):
    """A symmetric n × n matrix with a zero diagonal, in compressed sparse row (CSR) form.

    Dense matrices take the same form, so that each kernel is compiled once for both.

    Attributes:
        indptr: (n + 1,) Row x holds `data[indptr[x]:indptr[x + 1]]`.
        indices: Each entry's column, as int32. If `dense`, all rows share one list, 0 to n − 1.
        data: The entries; n² of them if `dense`.
    """

    indptr: Ints
    indices: Ints
    data: Floats
    dense: bool

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def to_matrix(self) -> Floats | sparse.csr_array[np.float64]:
        """Return a square array if dense, and else a sparse one, without copying the entries."""
        if self.dense:
            return self.to_square()
        from scipy.sparse import csr_array

        # SciPy would widen the indices to the type of `indptr`.
        indptr = self.indptr.astype(np.int32) if len(self.data) < 2**31 else self.indptr
        return csr_array((self.data, self.indices, indptr), (self.n_rows, self.n_rows))

    def to_square(self) -> Floats:
        """Return a square array, which is a view if the matrix is dense."""
        n = self.n_rows
        if self.dense:
            return self.data.reshape(n, n)
        square = np.zeros((n, n))
        square[self.entry_rows(), self.indices] = self.data
        return square

    def to_source(self) -> DenseMatrix:
        """Return a dense matrix as a `Source` of similarities, without a copy."""
        return DenseMatrix(self.data, self.indptr[:-1], -1.0)

    def row_entries(self, row: int) -> tuple[Ints, Floats]:
        """Return the columns and the values that one row stores."""
        entries = slice(*self.indptr[row : row + 2])
        return self.indices if self.dense else self.indices[entries], self.data[entries]

    def full_row(self, row: int) -> Floats:
        """Return one row with its zeros."""
        full, (columns, values) = np.zeros(self.n_rows), self.row_entries(row)
        full[columns] = values
        return full

    def entry_rows(self) -> Ints:
        """Return the row of each entry of a sparse matrix."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.indptr))

    def degrees(self) -> Floats:
        """Return each row's sum, the weighted degree of its vertex."""
        if self.dense:
            sums: Floats = self.to_square().sum(axis=1)
            return sums
        return np.bincount(self.entry_rows(), self.data, self.n_rows).astype(np.float64)

    def submatrix(self, rows: Ints) -> Affinity:
        """Return these rows and the same columns. A row's indices stay sorted if `rows` is."""
        if self.dense:
            return from_square(self.to_square()[np.ix_(rows, rows)])
        new_index = np.full(self.n_rows, -1)
        new_index[rows] = np.arange(len(rows))
        capacity = (self.indptr[rows + 1] - self.indptr[rows]).sum()
        indptr = np.zeros(len(rows) + 1, np.int64)
        copy = Affinity(indptr, np.empty(capacity, np.int32), np.empty(capacity), False)
        _copy_rows(self, rows, new_index, copy)
        return from_csr(indptr, copy.indices[: indptr[-1]], copy.data[: indptr[-1]])


def from_square(square: Floats) -> Affinity:
    """Wrap a symmetric array with a zero diagonal."""
    n = len(square)
    indptr, indices = frozen(n * np.arange(n + 1)), frozen(np.arange(n, dtype=np.int32))
    return Affinity(indptr, indices, frozen(square.ravel()), True)


def from_csr(indptr: Array, indices: Array, data: Floats) -> Affinity:
    """Wrap the arrays of a CSR matrix, with the index types that kernels are compiled for."""
    indptr, indices = indptr.astype(np.int64, copy=False), indices.astype(np.int32, copy=False)
    return Affinity(frozen(indptr), frozen(indices), frozen(data), False)


@helper
def index_shift(affinity: Affinity, row: int) -> int:
    """Return the shift for which this row's `data[k]` stands in column `indices[k - shift]`."""
    return affinity.indptr[row] if affinity.dense else 0


@helper
def prefetch_row(affinity: Affinity, rows: Ints, rank: int) -> None:
    """Start to load a row that a loop over `rows`, now at `rank`, will soon read."""
    start = affinity.indptr[rows[min(rank + _PREFETCH_ROWS, len(rows) - 1)]]
    for entry in range(start, start + 24, 8):
        prefetch(affinity.data, entry)
        prefetch(affinity.indices, entry)


@helper
def combine(is_max: bool, first: float, second: float) -> float:
    """Return the weight of two sets of pairs together, for a max-type or a sum-type objective."""
    return max(first, second) if is_max else first + second


@kernel
def _copy_rows(affinity: Affinity, rows: Ints, new_index: Ints, copy: Affinity) -> None:
    """Fill `copy` with these rows, without the columns whose `new_index` is −1."""
    count = 0
    for new_row, row in enumerate(rows):
        for k in range(affinity.indptr[row], affinity.indptr[row + 1]):
            copy.indices[count] = new_index[affinity.indices[k]]
            copy.data[count] = affinity.data[k]
            count += copy.indices[count] >= 0
        copy.indptr[new_row + 1] = count
