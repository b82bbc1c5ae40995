"""Users' sparse matrices as CSR arrays that are safe to read.

SciPy builds a matrix from any index arrays, and its own routines then follow them out of bounds. So
the structure is checked here, before anything else touches it.
"""

from typing import Any, TypeAlias

import numpy as np

from validtree.runtime.arrays import Array, Ints, frozen
from validtree.runtime.errors import InputError

CsrArrays: TypeAlias = tuple[Ints, Ints, Array]


def check_structure(matrix: Any) -> None:
    """Refuse a sparse matrix whose index arrays do not fit its shape and each other."""
    if matrix.ndim != 2:
        raise InputError(f"A sparse matrix must have two dimensions, not shape {matrix.shape}.")
    n_rows, n_columns = matrix.shape
    match matrix.format:
        case "csr":
            _check_compressed(matrix, n_rows, n_columns, "column")
        case "csc":
            _check_compressed(matrix, n_columns, n_rows, "row")
        case "bsr":
            height, width = matrix.blocksize
            _check_compressed(matrix, n_rows // height, n_columns // width, "block column")
        case "coo":
            if not matrix.row.shape == matrix.col.shape == matrix.data.shape:
                raise _malformed("its rows, columns and values differ in number")
            _check_indices(matrix.row, n_rows, "row")
            _check_indices(matrix.col, n_columns, "column")
        case _:
            check_structure(matrix.tocsr())


def canonical_csr(matrix: Any) -> Any:
    """Return a CSR array with sorted indices, sharing the matrix's arrays if it can.

    Entries that are listed twice are summed, as everywhere in SciPy.
    """
    from scipy.sparse import csr_array

    check_structure(matrix)
    given = matrix.tocsr()
    # A new object, because the given one may remember a canonical form that it has since lost.
    arrays: Any = tuple(map(np.ascontiguousarray, (given.data, given.indices, given.indptr)))
    rows = csr_array(arrays, given.shape)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    if matrix.format == "bsr":  # its zeros only pad the blocks
        rows = rows.copy()
        rows.eliminate_zeros()
    return rows


def repeated_entry(matrix: Any) -> tuple[int, int] | None:
    """Return the first position off the diagonal that a well-formed matrix lists more than once."""
    listed = matrix.tocoo(copy=True)
    listed.data = (listed.data != 0 if matrix.format == "bsr" else np.ones(listed.nnz)).astype(int)
    listed.sum_duplicates()
    repeats = np.flatnonzero((listed.data > 1) & (listed.row != listed.col))
    return (int(listed.row[repeats[0]]), int(listed.col[repeats[0]])) if len(repeats) else None


def csr_arrays(matrix: Any) -> CsrArrays:
    """Return a CSR matrix's `indptr`, `indices` and `data`, as kernels take them."""
    return frozen(matrix.indptr), frozen(matrix.indices), frozen(matrix.data)


def with_values(matrix: Any, values: Array) -> Any:
    """Return a CSR matrix that stores other values in the same positions."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def entry_position(matrix: Any, entry: int) -> tuple[int, int]:
    """Return the row and column of `matrix.data[entry]`, in a CSR matrix."""
    return int(matrix.indptr.searchsorted(entry, "right")) - 1, int(matrix.indices[entry])


def _check_compressed(matrix: Any, n_major: int, n_minor: int, minor: str) -> None:
    indptr = matrix.indptr
    if indptr.shape != (n_major + 1,) or indptr[0] != 0 or (indptr[1:] < indptr[:-1]).any():
        raise _malformed(f"its indptr must be {n_major + 1:,} numbers that rise from 0")
    if len(matrix.indices) != len(matrix.data) or indptr[-1] > len(matrix.indices):
        raise _malformed("its indptr, indices and data do not agree on the number of entries")
    _check_indices(matrix.indices[: indptr[-1]], n_minor, minor)


def _check_indices(indices: Ints, count: int, axis: str) -> None:
    for extreme in (indices.min(), indices.max()) if indices.size else ():
        if not 0 <= extreme < count:
            raise _malformed(
                f"it has the {axis} index {extreme}, outside 0 to {count - 1:,}. "
                "If that pads a short list of neighbours, leave such entries out"
            )


def _malformed(fault: str) -> InputError:
    return InputError(f"The sparse matrix is malformed: {fault}.")
