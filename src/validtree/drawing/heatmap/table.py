"""The numbers that a heatmap shows, and its items and features as data to cluster."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from validtree.analysis.description.features import features_of
from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.features.anndata import is_anndata
from validtree.data.features.columns import Columns
from validtree.data.matrices import Similarities
from validtree.data.numbers import as_numbers, is_lazy, is_sparse
from validtree.data.points import Points
from validtree.drawing.quantities import transforms, value_name
from validtree.drawing.scene.subject import dense
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory

_ROUNDING = 1e-6
_BYTES_PER_CELL = 40  # for the values, their z-scores, and those transposed and reordered
_CORRELATIONS = ("correlation", "spearman", "abscorrelation")
_METRICS_OF_SHAPE = (*_CORRELATIONS, "cosine")
_LEAST_ZEROS = 0.4  # as a share of a table of abundances


class Table(NamedTuple):
    """What the cells show.

    Attributes:
        values: (items, features), with NaN for gaps.
        unscaled: The same in the user's own units, before any transform.
        items, features: Each as data. A matrix of pairs has the same object for both.
        scaled: Whether the values are z-scores of the `"items"`, the `"features"`, or `"none"`.
    """

    values: Floats
    unscaled: Any
    name: str
    items: Data
    features: Data
    scaled: str = "none"

    @property
    def is_of_pairs(self) -> bool:
        return self.items is self.features

    @property
    def holds_abundances(self) -> bool:
        """Whether the values are amounts of which many are 0, as in a table of species."""
        if self.is_of_pairs or self.scaled != "none" or (self.values < 0).any():
            return False
        return bool(_LEAST_ZEROS <= np.mean(self.values == 0) < 1)


def heatmap_data(given: Any) -> tuple[Data, bool]:
    """Return the data, with its gaps, and whether it was given as a bare table of correlations."""
    is_correlations = _is_correlations(given)
    data = as_data(Similarities(given) if is_correlations else given, missing="pairwise")
    return data, is_correlations


def _is_correlations(given: Any) -> bool:
    """Return whether a bare table is symmetric, with ones on its diagonal and nothing larger."""
    if isinstance(given, Data) or is_anndata(given) or is_sparse(given) or is_lazy(given):
        return False
    values = as_numbers(given)
    if values.ndim != 2 or not 1 < len(values) == values.shape[1]:
        return False
    is_bounded = np.allclose(values.diagonal(), 1) and abs(values).max() <= 1 + _ROUNDING
    return bool(is_bounded and np.allclose(values, values.T))


def require_cells(n_items: int, n_features: int) -> None:
    """Refuse a heatmap that does not fit in memory."""
    task = f"A heatmap of {n_items:,} by {n_features:,} values"
    require_memory(_BYTES_PER_CELL * n_items * n_features, task, "Choose fewer items or features.")


def table_of_pairs(data: Data, is_correlations: bool) -> Table:
    """Return the square of a matrix."""
    from scipy.spatial.distance import squareform

    require_cells(data.n_items, data.n_items)
    values = squareform(data.condensed())
    if data.sign > 0:
        values[np.isinf(values)] = np.nan
        return Table(values, values, "Distance", data, data)
    # The data holds no diagonal. An item is at least as like itself as like any other.
    is_bounded = abs(values).max() <= 1 + _ROUNDING
    np.fill_diagonal(values, 1 if is_bounded else values.max())
    return Table(values, values, "Correlation" if is_correlations else "Similarity", data, data)


def table_of_points(points: Points, scale: str) -> Table:
    """Return the prepared features, as z-scores of the `"items"` or the `"features"`.

    `scale` may also be `"none"` or `"auto"`.
    """
    if points.values.ndim == 1:
        raise InputError("These items are objects, which have no features to show.")
    require_cells(*points.unprojected.table.shape)
    points = points.loaded()
    if points.metric in ("gower", "mismatches"):
        shown, is_mixed = _decoded(points)
        scale, unscaled = "features" if scale == "auto" and is_mixed else scale, shown.table
    else:
        shown, unscaled = points.unprojected, untransformed(points)
        shown = standardized_like(points, shown) if points.components else shown
    name = value_name(points.read_settings or {})
    table = scaled_table(points, shown, unscaled, name, scale)
    if table.scaled == "none" or points.metric != "euclidean" or points.components:
        return table
    labels = points.labels if points.has_labels else None
    items = Points(table.values, labels=labels, missing="pairwise", annotations=points.annotations)
    items.match_by = points.match_by
    return table._replace(items=items)


def scaled_table(points: Points, shown: Columns, unscaled: Any, name: str, scale: str) -> Table:
    """Return the table of these columns of some points, whose items stay as they are."""
    values = dense(shown.table)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a column of gaps
        if scale == "auto":
            scale = _needed_scale(values, points.metric in _CORRELATIONS)
        values = values if scale == "none" else _z_scores(values, int(scale == "items"))
    is_by_shape = points.metric in _METRICS_OF_SHAPE and _all_vary(values)
    features = Points(
        values.T, points.metric if is_by_shape else "euclidean", shown.names, "pairwise"
    )
    return Table(values, unscaled, name, points, features, scale)


def standardized_like(points: Points, columns: Columns) -> Columns:
    """Return some columns as z-scores if the points are standardised, and else as they are."""
    if "standardize" not in transforms(points.read_settings or {}):
        return columns
    return Columns(_z_scores(dense(columns.table), 0), columns.names)


def _needed_scale(values: Floats, ignores_level: bool) -> str:
    """Return the side whose means differ by more than its values do, which would show stripes.

    Items are scaled only if the metric ignores their levels. No figure tells genes, whose levels
    are a nuisance, from pupils' marks or countries' incomes, whose levels are the finding.
    """

    def is_striped(axis: int) -> bool:
        return bool(np.nanvar(np.nanmean(values, axis)) > np.nanmean(np.nanvar(values, axis)) > 0)

    if is_striped(0):
        return "features"
    return "items" if ignores_level and is_striped(1) else "none"


def untransformed(points: Points) -> Any:
    """Return the columns that became `points.unprojected`."""
    table = points.given.table
    table = table.tocsr() if is_sparse(table) else table
    return table if points.kept_features is None else table[:, points.kept_features]


def _decoded(points: Points) -> tuple[Columns, bool]:
    """Return coded points' features as `describe` has them, and whether any was no number."""
    try:
        return Columns(as_numbers(points.given.table), points.features), False
    except InputError:
        features = features_of(points) if points.metric == "gower" else None
    if features is None:
        raise InputError("A heatmap shows amounts, and these features are letters or alleles.")
    require_cells(*features.values.shape)
    values = dense(features.values) + features.origin
    if features.present is not None:
        values[~features.present[:, features.column]] = np.nan
    return Columns(values, features.names), True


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
