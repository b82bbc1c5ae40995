"""Bare arrays as data: points, unless they could be a matrix."""

from typing import Any

import numpy as np

from validtree.data.arrow import is_arrow_table
from validtree.data.base import Data
from validtree.data.features.anndata import is_anndata
from validtree.data.features.columns import are_objects
from validtree.data.metrics.registry import CODED
from validtree.data.numbers import as_numbers, axis_labels, is_frame, is_lazy, is_sparse
from validtree.data.points import Points
from validtree.data.sparse import canonical_csr
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError

_WRAPPERS = "wrap it in Distances(...), Similarities(...) or Points(...)"
_ROWS_COMPARED = 64


def as_data(data: Any, **options: Any) -> Data:
    """Return data as it is, or a bare table as `Points(table, **options)`. Verbs start here."""
    if isinstance(data, Data):
        data.validate()
        return data
    if is_anndata(data) or options.get("metric") in CODED:
        return as_data(Points(data, **options))
    if callable(options.get("metric")) and are_objects(data):
        return Points(data, **options)
    values = data if is_sparse(data) or is_lazy(data) else as_numbers(data)
    if values.ndim == 1:
        raise InputError(
            "A one-dimensional array could be a condensed matrix or a single feature. "
            f"Say which: {_WRAPPERS}, the last with reshape(-1, 1)."
        )
    if looks_like_matrix(data if is_frame(data) else values):
        raise InputError(
            "This square table looks like distances or similarities, and would be clustered as "
            f"points. Say which it is: {_WRAPPERS}."
        )
    return Points(data if is_frame(data) or is_arrow_table(data) else values, **options)


def looks_like_matrix(table: Any) -> bool:
    """Return whether a table is square, and symmetric, triangular or labelled alike."""
    if table.ndim != 2 or table.shape[0] != table.shape[1] or table.shape[0] < 2:
        return False
    if is_frame(table):
        rows, columns = map(axis_labels, table.axes)
        if rows and columns and set(rows) == set(columns):
            return True
        table = as_numbers(table)
    if is_sparse(table):
        table = canonical_csr(table).astype(np.float64)
        return bool(abs(table - table.T).max() <= 1e-5 * abs(table).max())
    if isinstance(table, np.ndarray) and is_padded_with_zeros(table):
        return bool((table.diagonal() == table[0, 0]).all())
    top, side = (np.asarray(part[:_ROWS_COMPARED], dtype=float) for part in (table, table.T))
    noise = 1e-6 * np.max(abs(top), where=np.isfinite(top), initial=0.0)
    return np.allclose(top, side, atol=noise, equal_nan=True)


def is_padded_with_zeros(square: Array) -> bool:
    """Return whether one triangle of a square holds only zeros, and the other does not."""

    def is_zero_above(values: Array) -> bool:
        return not any(row[at:].any() for at, row in enumerate(values, 1))

    return len(square) > 2 and is_zero_above(square) != is_zero_above(square.T)
