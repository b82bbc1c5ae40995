"""The default tolerance for points: how far the rounding of their coordinates can move a gap.

Storing a value changes it by at most ε / 2 of itself, and so moves a point x by ε‖x‖ / 2. The gap
out(x) − in(x) involves x twice and two other points once, so it moves by 2ε‖x‖, which is the item's
*slack*, and by ε times the distances, which `rtol` covers. Distances are then computed in float64,
whose own error is far under its `rtol`.

That is the worst case, in which all features err in one direction. It costs nothing in float32 and
float64, but in float16 it would hide most clusters of a wide table. There the errors count as
independent, as in Higham and Mary's probabilistic analysis (SIAM J. Sci. Comput. 41, 2019), which
shrinks the bound by a row's `_concentration`.

Cost: a few passes over the table.
"""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from validtree.data.base import Rounding
from validtree.data.metrics.moments import Moments, row_moments
from validtree.data.numbers import FLOAT64_RTOL, computed_rtol, epsilon, is_lazy, is_sparse
from validtree.data.sparse import with_values
from validtree.runtime.arrays import Array, Bools, Floats
from validtree.runtime.parallel import spans

MINKOWSKI_FAMILY = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski")
"""The metrics that depend only on the differences between the values as given."""

_BLOCK_ENTRIES = 2**15
_FIRST_ROWS = 8  # are enough to show that most tables have no whole or constant column


def point_rounding(
    metric: str, p: float, dtype: np.dtype[Any], table: Any, rounded: Bools | None = None
) -> Rounding:
    """Return the rounding of the distances that a compiled metric finds in a table.

    Args:
        dtype: The type that the user gave.
        table: The coordinates that the metric's fold reads, with NaN for missing values.
        rounded: For a chunk of a table, the `rounded_values` of the whole.
    """
    if metric == "hamming":  # a count
        return Rounding(FLOAT64_RTOL)
    if rounded is None and metric in MINKOWSKI_FAMILY:
        rounded = rounded_values(table, dtype)
    if not is_sparse(table) and np.isnan(table.min()):
        table = np.where(np.isnan(table), 0, table)
    match metric:
        case "cosine" | "correlation" | "abscorrelation":
            return _angle_rounding(table, dtype, centre=metric != "cosine")
        case "spearman":  # ranks are exact
            return _angle_rounding(table, table.dtype, centre=True)
        case "canberra" | "braycurtis" | "jensenshannon":
            return _ratio_rounding(table, dtype)
        case "haversine":  # it was angles of up to π that were rounded
            slack = 2 * epsilon(dtype) * np.pi * row_moments(table).length
            return Rounding(computed_rtol(dtype), slack=slack)
    rounding = _norm_rounding(table, dtype, 1.0 if metric == "cityblock" else p, rounded)
    return rounding._replace(squared=metric == "sqeuclidean")


def _norm_rounding(table: Any, dtype: np.dtype[Any], p: float, rounded: Bools | None) -> Rounding:
    """Return the rounding of ‖x − y‖ₚ, which comes from the `rounded` values, or else from all."""
    if rounded is not None and not rounded.any():
        return Rounding(FLOAT64_RTOL if _is_half(dtype) else computed_rtol(dtype))
    moments = row_moments(table) if rounded is None or rounded.all() else _moments(table, rounded)
    slack = 2 * epsilon(dtype) * (moments.total if p < 2 else moments.length)
    if not _is_half(dtype):
        return Rounding(computed_rtol(dtype), slack=slack)
    concentration = _concentration(table, rounded)
    return Rounding(_half_rtol(dtype, concentration), slack=slack * concentration)


def _angle_rounding(table: Any, dtype: np.dtype[Any], centre: bool) -> Rounding:
    """Return the rounding of 1 − r, which is half the squared distance between two unit vectors.

    So the input's rounding counts for less as r nears 1. Only float64 arithmetic rounds relative
    to 1. Centring a row magnifies its rounding by the ratio of its lengths before and after.
    """
    moments = row_moments(table, centre)
    length = np.where(moments.length > 0, moments.length, np.inf)
    slack = 2 * epsilon(dtype) * np.hypot(1.0, sqrt(table.shape[1]) * moments.mean / length)
    if _is_half(dtype):
        slack *= _concentration(table) / sqrt(2)
    elif computed_rtol(dtype) > FLOAT64_RTOL:  # values computed in float32 are off by several ε
        slack += computed_rtol(dtype) / 2
    return Rounding(FLOAT64_RTOL, 1.0, slack, squared=True)


def _ratio_rounding(table: Any, dtype: np.dtype[Any]) -> Rounding:
    """Return the rounding of a distance made of ratios, which is relative to 1."""
    if _is_half(dtype):
        return Rounding(_half_rtol(dtype, _concentration(table)), 1.0)
    return Rounding(computed_rtol(dtype), 1.0)


def rounded_values(table: Any, dtype: np.dtype[Any]) -> Bools:
    """Return a mask of the values whose rounding can show in a difference.

    It leaves out the columns that are constant, or whole numbers small enough for `dtype` to hold
    each. For a dense or Dask array it masks the columns, and for a CSR array the stored entries.
    """
    if is_sparse(table):
        return _rounded_entries(table, dtype)
    if dtype.kind != "f":
        return np.zeros(table.shape[1], bool)
    return _varying_columns(table, _fractional_columns(table, dtype))


def _fractional_columns(table: Any, dtype: np.dtype[Any]) -> Bools:
    """Return a mask of the columns in which some value `_may_be_rounded`."""
    found = np.zeros(table.shape[1], bool)
    for block in _row_blocks(table):
        if found.all():
            break
        values = _may_be_rounded(block[:, ~found] if found.any() else block, dtype)
        if is_lazy(table) or values.any():  # far quicker than by column, in a narrow table
            found[~found] = np.asarray(values.any(axis=0))
    return found


def _varying_columns(table: Any, among: Bools) -> Bools:
    """Return a mask of the columns `among` these that have two values, NaN aside."""
    low, high = np.full(len(among), np.inf), np.full(len(among), -np.inf)
    for block in _row_blocks(table):
        columns = among & ~(low < high)
        if not columns.any():
            break
        values = block[:, columns]
        least = np.where(np.isnan(values), np.inf, values).min(axis=0)
        greatest = np.where(np.isnan(values), -np.inf, values).max(axis=0)
        low[columns] = np.minimum(low[columns], np.asarray(least))
        high[columns] = np.maximum(high[columns], np.asarray(greatest))
    return low < high


def _row_blocks(table: Any) -> Iterator[Any]:
    """Yield a few rows, and then all in blocks that fit the cache, which Dask sees to itself."""
    n, d = table.shape
    yield table[:_FIRST_ROWS]
    for start, stop in spans(n, n if is_lazy(table) else 1 + _BLOCK_ENTRIES // d):
        yield table[start:stop]


def _rounded_entries(table: Any, dtype: np.dtype[Any]) -> Bools:
    if dtype.kind != "f":
        return np.zeros(table.nnz, bool)
    rounded = _may_be_rounded(table.data, dtype)
    if not rounded.all():
        rounded = np.isin(table.indices, table.indices[rounded])
    # A constant column that is not 0 is stored in every row, and so in the first and the last.
    ends = table.indices[: table.indptr[1]], table.indices[table.indptr[-2] :]
    if rounded.any() and len(common := np.intersect1d(*ends)):
        columns = table[:, common]
        constant = columns.min(axis=0).toarray() == columns.max(axis=0).toarray()
        rounded &= ~np.isin(table.indices, common[constant])
    return rounded


def _may_be_rounded(values: Array, dtype: np.dtype[Any]) -> Bools:
    """Return which values are fractions, or too large for `dtype` to hold each whole number."""
    rounded: Bools = (abs(values - np.rint(values)) > 0) | (abs(values) > 2 / epsilon(dtype))
    return rounded


def _moments(table: Any, rounded: Bools | None, power: int = 1) -> Moments:
    """Return the moments of the rows' `rounded` values, or all values, raised to a power."""
    if is_sparse(table):
        values = table.data if rounded is None else table.data * rounded
        return row_moments(with_values(table, values**power))
    columns = slice(None) if rounded is None else rounded
    dtype = np.float32 if _is_half(table.dtype) else table.dtype  # for the power not to overflow
    parts = [
        row_moments(np.ascontiguousarray(table[start:stop, columns], dtype) ** power)
        for start, stop in spans(len(table), 1 + _BLOCK_ENTRIES // table.shape[1])
    ]
    return Moments._make(map(np.concatenate, zip(*parts, strict=True)))


def _concentration(table: Any, rounded: Bools | None = None) -> Floats:
    """Return √(Σx⁴) / Σx² for each row: 1 for a single feature, and 1 / √d for d equal ones."""
    squares = _moments(table, rounded, power=2)
    return squares.length / np.where(squares.total > 0, squares.total, 1.0)


def _half_rtol(dtype: np.dtype[Any], concentration: Floats) -> float:
    """Return the `rtol` that covers the rounding of any item's neighbours, in float16."""
    return max(FLOAT64_RTOL, computed_rtol(dtype) * float(concentration.max()))


def _is_half(dtype: np.dtype[Any]) -> bool:
    return dtype.char == "e"
