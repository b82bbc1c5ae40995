"""Users' arrays and frames as numbers that kernels can read, copied only where they must be."""

import sys
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np

from validtree.data.arrow import from_arrow
from validtree.data.labels import Items, as_text
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError

FLOAT64_RTOL = 1e-9
_RTOL_BY_FLOAT_BYTES = {2: 2e-3, 4: 1e-6, 8: FLOAT64_RTOL}


def is_instance_of(value: object, module: str, name: str) -> bool:
    """Return whether this is of a library's class, without importing the library to find out."""
    # Unlike `sys.modules`, `import_module` waits for an import that another thread has begun.
    return sys.modules.get(module) is not None and isinstance(
        value, getattr(import_module(module), name)
    )


def is_frame(value: object) -> bool:
    """Return whether this is a pandas data frame, without importing pandas to find out."""
    return is_instance_of(value, "pandas", "DataFrame")


def is_sparse(value: object) -> bool:
    """Return whether this is a SciPy sparse matrix or array, without importing SciPy."""
    return "scipy.sparse" in sys.modules and bool(import_module("scipy.sparse").issparse(value))


def is_lazy(value: object) -> bool:
    """Return whether this is a Dask array, without importing Dask to find out."""
    return is_instance_of(value, "dask.array", "Array")


def axis_labels(axis: Any) -> list[str] | None:
    """Return a frame's index or columns as text; `None` if they only count from 0."""
    if axis.dtype.kind in "iu" and np.array_equal(axis.values, np.arange(len(axis))):
        return None
    return list(map(as_text, axis.tolist()))


def as_numbers(value: Any) -> Array:
    """Return an array of booleans, integers or floats, with NaN for what is masked or missing."""
    if is_frame(value := from_arrow(value)):
        return _from_frame(value)
    if isinstance(value, str | PathLike):
        raise InputError(f"Expected data, not a path; use read({str(value)!r}).")
    if isinstance(value, Items):
        raise InputError(
            f"Expected numbers, not {value!r}. In a call, the tree comes before the data."
        )
    if hasattr(value, "adjacency"):
        raise InputError("Wrap a graph in Similarities(...), which reads its edges' weights.")
    if is_instance_of(value, "anndata", "AnnData"):
        raise InputError("An AnnData holds points. For a matrix, give one from its obsp.")
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.result_type(value.dtype, np.float32)), np.nan)
    try:
        array = np.asarray(value)
        if (text := _first_text(array)) is not None:
            raise ValueError(f"it holds text, such as {text!r}.")
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, not {array.dtype}.")
    if array.dtype.itemsize > 8:
        raise InputError(f"Distances are computed in float64; convert this {array.dtype} first.")
    return array


def _from_frame(frame: Any) -> Array:
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        array: Array = frame.to_numpy()
        if array.dtype.kind != "O":  # as it is for booleans beside numbers
            return array
    for name, column in frame.items():
        if column.dtype.kind not in "biuf" and (fault := _column_fault(column)):
            raise InputError(
                f"Column {str(name)!r} is not numeric: {fault}. Drop it, make it the index to use "
                "it as labels or, if it does hold measurements, convert it with astype(float). "
                'The "gower" metric takes categories.'
            )
    # Nullable and Arrow columns come out as objects, and must keep the rounding of their type.
    types = [getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes]
    narrow = all(isinstance(t, np.dtype) for t in types) and np.result_type(*types) == np.float32
    return np.asarray(frame.to_numpy(dtype=np.float32 if narrow else np.float64, na_value=np.nan))


def _column_fault(column: Any) -> str | None:
    """Return why a column of objects is not one of numbers, or `None` if it is."""
    if column.dtype.name.startswith(("category", "dictionary")):
        return "it is categorical"
    values = column.to_numpy(dtype=object, na_value=np.nan)
    if (text := _first_text(values)) is not None:
        return f"it holds text, such as {text!r}"
    try:
        values.astype(np.float64)
    except (TypeError, ValueError) as error:
        return str(error)
    return None


def _first_text(array: Array) -> str | bytes | None:
    """Return the first text in an array. Even "001" is more likely a code than a measurement."""
    if array.dtype.kind not in "OSUT":
        return None
    values = array.astype(object, copy=False).flat
    return next((value for value in values if isinstance(value, str | bytes)), None)


def for_kernels(array: Array) -> Array:
    """Return the same values, C-ordered, in a type that kernels read and float64 holds."""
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
    """Return the relative difference below which two values of this type count as tied."""
    return _RTOL_BY_FLOAT_BYTES[dtype.itemsize] if dtype.kind == "f" else 0.0


def computed_rtol(dtype: np.dtype[Any]) -> float:
    """Return the same for distances between rows of this type, which round even for integers."""
    return default_rtol(dtype) or FLOAT64_RTOL


def epsilon(dtype: np.dtype[Any]) -> float:
    """Return the relative spacing of this type's values, once they are floats."""
    return float(np.finfo(dtype.type if dtype.kind == "f" else np.float64).eps)
