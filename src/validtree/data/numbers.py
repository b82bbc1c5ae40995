"""Users' arrays and frames as numbers that kernels can read, copied only where they must be."""

import sys
from os import PathLike
from typing import Any

import numpy as np

from validtree.data.labels import Items
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError

_RTOL_BY_FLOAT_BYTES = {2: 2e-3, 4: 1e-6, 8: 1e-9}
_EPSILON_BY_FLOAT_BYTES = {size: float(np.finfo(f"f{size}").eps) for size in (2, 4, 8)}


def is_frame(value: object) -> bool:
    """Whether this is a pandas data frame, without importing pandas to find out."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_sparse(value: object) -> bool:
    """Whether this is a SciPy sparse matrix or array, without importing them to find out."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_lazy(value: object) -> bool:
    """Whether this is a Dask array, without importing Dask to find out."""
    return "dask.array" in sys.modules and isinstance(value, sys.modules["dask.array"].Array)


def axis_labels(axis: Any) -> list[str] | None:
    """A frame's index or columns as text; `None` if they only count from 0."""
    if axis.dtype.kind in "iu" and np.array_equal(axis.values, np.arange(len(axis))):
        return None
    return list(map(str, axis.tolist()))


def as_numbers(value: Any) -> Array:
    """An array of booleans, integers or floats, with NaN for what is masked or missing."""
    if type(value) is np.ndarray and value.dtype.char in "df":
        return value
    if is_frame(value):
        return _from_frame(value)
    if isinstance(value, str | PathLike):
        raise InputError(f"Expected data, not a path; use read({str(value)!r}).")
    if isinstance(value, Items):
        raise InputError(
            f"Expected numbers, not {value!r}. In a call, the tree comes before the data."
        )
    if hasattr(value, "adjacency"):
        raise InputError("Wrap a graph in Similarities(...), which reads its edges' weights.")
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.result_type(value.dtype, np.float32)), np.nan)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "OSU":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, not {array.dtype}.")
    if array.dtype.itemsize > 8:
        raise InputError(f"Distances are computed in float64; convert this {array.dtype} first.")
    return array


def _from_frame(frame: Any) -> Array:
    array: Array = frame.to_numpy()
    if array.dtype.kind in "biuf":
        return array
    for name, column in frame.items():
        if column.dtype.kind not in "biuf":
            try:
                column.to_numpy(dtype=object, na_value=np.nan).astype(np.float64)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"Column {str(name)!r} is not numeric ({error}). "
                    "Drop it, or make it the index to use it as labels."
                ) from None
    # Nullable and Arrow columns come out as objects, and must keep the rounding of their type.
    types = [getattr(dtype, "numpy_dtype", dtype) for dtype in frame.dtypes]
    narrow = (
        all(isinstance(t, np.dtype) for t in types) and np.result_type(*set(types)) == np.float32
    )
    return np.asarray(frame.to_numpy(dtype=np.float32 if narrow else np.float64, na_value=np.nan))


def canonical_rows(matrix: Any) -> Any:
    """A sparse matrix as a CSR array with sorted indices and no repeats, sharing what it can."""
    from scipy.sparse import csr_array

    rows = matrix if type(matrix) is csr_array else csr_array(matrix)
    if matrix.format == "bsr":  # its zeros only pad the blocks
        rows = rows.copy()
        rows.eliminate_zeros()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def for_kernels(array: Array) -> Array:
    """The same values, C-ordered and in a type that kernels read and float64 holds exactly."""
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8 and array.size:
        largest = max(int(array.max()), -int(array.min()))
        if largest > 2**53:
            raise InputError(
                f"The integer {largest} is out of range: float64 cannot tell it from its "
                "neighbours. Subtract an offset, or convert to float to accept the rounding."
            )
    dtype = np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder("=")
    array = np.ascontiguousarray(array, dtype=dtype)
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def default_rtol(dtype: np.dtype[Any]) -> float:
    """The relative difference below which two values of this type count as tied."""
    return _RTOL_BY_FLOAT_BYTES[dtype.itemsize] if dtype.kind == "f" else 0.0


def computed_rtol(dtype: np.dtype[Any]) -> float:
    """The same for distances between rows of this type, which round even if the rows are whole."""
    return default_rtol(dtype) or _RTOL_BY_FLOAT_BYTES[8]


def epsilon(dtype: np.dtype[Any]) -> float:
    """The relative spacing of this type's values, once they are floats."""
    return _EPSILON_BY_FLOAT_BYTES[dtype.itemsize if dtype.kind == "f" else 8]
