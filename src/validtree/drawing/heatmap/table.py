"""The numbers that a heatmap shows, and its rows and columns as data to cluster."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.matrices import Similarities
from validtree.data.numbers import as_numbers, is_lazy, is_sparse
from validtree.data.points import Points
from validtree.drawing.options import SCALES
from validtree.runtime.arrays import Array, Floats
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.memory import require_memory

_ROUNDING = 1e-6
_BYTES_PER_CELL = 32  # for the values, their z-scores, and those transposed and reordered
_METRICS_OF_SHAPE = ("correlation", "spearman", "abscorrelation", "cosine")


class Table(NamedTuple):
    """What the cells show.

    Attributes:
        values: (rows, columns), with NaN for gaps.
        rows, columns: Each as data. A matrix of pairs has the same object for both.
    """

    values: Floats
    name: str
    rows: Data
    columns: Data


def table_of(given: Any, scale: str) -> Table:
    """Return the table of points, scaled if need be, or the square of a matrix."""
    check_choice("scale", scale, SCALES)
    is_correlations = _is_correlations(given)
    data = as_data(Similarities(given) if is_correlations else given, missing="pairwise")
    width = data.n_features if isinstance(data, Points) else data.n_items
    task = f"A heatmap of {data.n_items:,} by {width:,} values"
    require_memory(_BYTES_PER_CELL * data.n_items * width, task, "Choose fewer items or features.")
    if isinstance(data, Points):
        return _of_points(data.loaded(), scale)
    if scale in ("rows", "columns"):
        raise InputError(f"These {data.kind} are between pairs of items, and cannot be scaled.")
    table = _of_pairs(data)
    return table._replace(name="Correlation") if is_correlations else table


def _is_correlations(given: Any) -> bool:
    """Return whether a bare table is symmetric, with ones on its diagonal and nothing larger."""
    if isinstance(given, Data) or is_sparse(given) or is_lazy(given):
        return False
    values = as_numbers(given)
    if values.ndim != 2 or not 1 < len(values) == values.shape[1]:
        return False
    is_bounded = np.allclose(values.diagonal(), 1) and abs(values).max() <= 1 + _ROUNDING
    return bool(is_bounded and np.allclose(values, values.T))


def _of_pairs(data: Data) -> Table:
    from scipy.spatial.distance import squareform

    values = squareform(data.condensed())
    if data.sign > 0:
        return Table(np.where(np.isinf(values), np.nan, values), "Distance", data, data)
    # The data holds no diagonal. An item is at least as like itself as like any other.
    is_bounded = abs(values).max() <= 1 + _ROUNDING
    np.fill_diagonal(values, 1 if is_bounded else values.max())
    return Table(values, "Similarity", data, data)


def _of_points(points: Points, scale: str) -> Table:
    values = _numbers(points)
    values, name, rows = values.astype(np.float64), "Value", points
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a column of gaps
        if scale == "auto":
            is_striped = np.nanvar(np.nanmean(values, 0)) > np.nanmean(np.nanvar(values, 0)) > 0
            scale = "columns" if is_striped else "none"
        if scale != "none":
            values, name = _z_scores(values, int(scale == "rows")), f"z-score by {scale[:-1]}"
    if scale != "none" and points.metric == "euclidean":
        labels = points.labels if points.has_labels else None
        rows = Points(values, labels=labels, missing="pairwise", annotations=points.annotations)
        rows.match_by = points.match_by
    is_by_shape = points.metric in _METRICS_OF_SHAPE and _all_vary(values)
    metric = points.metric if is_by_shape else "euclidean"
    return Table(values, name, rows, Points(values.T, metric, points.features, "pairwise"))


def _numbers(points: Points) -> Array:
    """Return the table that the metric reads or, if that holds mere codes, the one it was given."""
    if points.values.ndim == 1:
        raise InputError("These items are objects, which have no features to show.")
    if points.metric not in ("gower", "mismatches"):
        return np.asarray(points.values.toarray() if is_sparse(points.values) else points.values)
    try:
        return as_numbers(points.given.table)
    except InputError:
        raise InputError(
            "A heatmap shows numbers, and some of these features are categories. "
            "Give it the numeric features, and the others as annotations."
        ) from None


def _z_scores(values: Floats, axis: int) -> Floats:
    """Return the values less their mean, in standard deviations; 0 where all are equal."""
    is_flat = np.fmax.reduce(values, axis, keepdims=True) == np.fmin.reduce(
        values, axis, keepdims=True
    )
    spread = np.where(is_flat, np.inf, np.nanstd(values, axis, ddof=1, keepdims=True))
    return np.asarray((values - np.nanmean(values, axis, keepdims=True)) / spread)


def _all_vary(values: Floats) -> bool:
    """Return whether no column is constant, which would leave its correlations undefined."""
    return bool((np.fmax.reduce(values) > np.fmin.reduce(values)).all())
