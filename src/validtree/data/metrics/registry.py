"""From a metric's name and a table of features to a `Source`, and how its distances round."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt
from typing import Any

import numpy as np

from validtree.data.base import Rounding, Source
from validtree.data.metrics import kernels as folds
from validtree.data.metrics.binary import FORMULAS, BinaryRows
from validtree.data.metrics.incomplete import (
    AS_IS,
    CENTRED,
    EXTRAPOLATED,
    RANKED,
    UNIT,
    IncompleteRows,
)
from validtree.data.metrics.moments import Moments, row_moments
from validtree.data.metrics.rows import rows_of
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import computed_rtol, epsilon, is_sparse
from validtree.runtime.arrays import Array, Bools, Floats, frozen
from validtree.runtime.errors import InputError

_FOLDS: dict[str, tuple[folds.Fold, int]] = {
    "euclidean": (folds.Squares(folds.ROOT), EXTRAPOLATED),
    "sqeuclidean": (folds.Squares(folds.PLAIN), EXTRAPOLATED),
    "seuclidean": (folds.Squares(folds.ROOT), EXTRAPOLATED),
    "mahalanobis": (folds.Squares(folds.ROOT), AS_IS),
    "haversine": (folds.Squares(folds.ARC), AS_IS),
    "cityblock": (folds.Cityblock(), EXTRAPOLATED),
    "chebyshev": (folds.Chebyshev(), AS_IS),
    "cosine": (folds.Squares(folds.HALF), UNIT),
    "correlation": (folds.Squares(folds.HALF), CENTRED),
    "abscorrelation": (folds.Unsigned(), CENTRED),
    "spearman": (folds.Squares(folds.HALF), RANKED),
    "canberra": (folds.Canberra(), EXTRAPOLATED),
    "braycurtis": (folds.BrayCurtis(), AS_IS),
    "jensenshannon": (folds.JensenShannon(), AS_IS),
}
NAMES = sorted({*_FOLDS, *FORMULAS, "minkowski"})
ALIASES = {
    "manhattan": "cityblock",
    "l1": "cityblock",
    "l2": "euclidean",
    "pearson": "correlation",
    "matching": "hamming",
}
MINKOWSKI_NAMES = {1.0: "cityblock", 2.0: "euclidean", inf: "chebyshev"}
POOLED = ("mahalanobis", "seuclidean")
"""The metrics under which a pair's distance depends on all the other items."""
STRETCH = {
    **dict.fromkeys(["euclidean", "cityblock", "chebyshev", "canberra", "hamming", "jaccard"], 2.0),
    **dict.fromkeys(POOLED, 2.0),
    **dict.fromkeys(["sqeuclidean", "cosine", "correlation", "spearman", "abscorrelation"], 4.0),
}
"""`Data.stretch` for true metrics, and for their squares."""
_DENSE_ONLY = {"haversine", "spearman", *POOLED}
_COMPLETE_ONLY = {"haversine", "jensenshannon", "mahalanobis", *FORMULAS} - {"hamming"}
_LARGEST_POWER_OF_TEN = 260  # a sum of p-th powers must stay well inside float64's range


@dataclass
class Measurer:
    """Builds the source for one table under one metric.

    Attributes:
        dtype: The type that the user gave, whose rounding the tolerances cover.
    """

    metric: str
    p: float
    dtype: np.dtype[Any]
    name_item: Callable[[int], str]
    name_feature: Callable[[int], str]

    def measure(self, matrix: Any, incomplete: bool) -> tuple[Source, Rounding]:
        metric = self.metric
        if is_sparse(matrix) and metric in _DENSE_ONLY:
            raise InputError(f"The {metric} metric needs dense points; call .toarray() on them.")
        if incomplete and metric in _COMPLETE_ONLY:
            raise InputError(f"The {metric} metric cannot skip missing values; fill or drop them.")
        if metric in FORMULAS and (metric != "hamming" or self.dtype.kind == "b"):
            return BinaryRows(matrix, metric), Rounding(0.0)

        fold, treatment = self._fold(matrix.shape[1])
        matrix = self.transform(matrix, incomplete)
        filled = np.where(np.isnan(matrix), 0, matrix) if incomplete else matrix
        limit = 10.0 ** (_LARGEST_POWER_OF_TEN / max(2.0, self.p))
        moments, item = row_moments(filled, treatment >= CENTRED, limit)
        if item < len(moments.total):
            sizes = f"its size must be 0, or {1 / limit:.0e} to {limit:.0e}"
            raise self._fault(item, f"is out of range ({sizes}; rescale the points)")
        rounding = self._rounding(fold, treatment, moments, matrix.shape[1])
        if incomplete:
            return IncompleteRows(frozen(matrix), self.name_item, fold, treatment), rounding
        return MetricRows(fold, rows_of(matrix, *self._standards(treatment, moments))), rounding

    def _fold(self, n_features: int) -> tuple[folds.Fold, int]:
        if self.metric == "hamming":
            return folds.Hamming(n_features), EXTRAPOLATED
        if self.metric == "minkowski":
            return folds.Minkowski(self.p), EXTRAPOLATED
        return _FOLDS[self.metric]

    def transform(self, matrix: Any, incomplete: bool) -> Any:
        """New coordinates, for the metrics that are a plain one in disguise."""
        match self.metric:
            case "spearman":
                from scipy.stats import rankdata

                ties: Any = "dense" if incomplete else "average"
                return np.ascontiguousarray(rankdata(matrix, ties, axis=1, nan_policy="omit") - 1.0)
            case "seuclidean":
                return matrix / self._deviations(matrix, incomplete)
            case "mahalanobis":
                return _whiten(matrix.astype(np.float64))
            case "haversine":
                return self._on_sphere(matrix.astype(np.float64))
            case "jensenshannon":
                self._refuse((matrix < 0).sum(axis=1) > 0, "has a negative share")
        return matrix

    def _deviations(self, matrix: Array, incomplete: bool) -> Floats:
        """Each column is sorted, so that not even the last bit depends on the order of the rows."""
        ordered = matrix.astype(np.float64, order="F")
        ordered.sort(axis=0)
        varies = (np.fmax.reduce(ordered) if incomplete else ordered[-1]) > ordered[0]
        if not varies[feature := int(varies.argmin())]:
            raise InputError(f"There is no scale for {self.name_feature(feature)}: it is constant.")
        if incomplete:
            return np.asarray(np.nanstd(ordered, axis=0, ddof=1))
        ordered -= ordered.sum(axis=0) / len(ordered)
        return np.asarray(np.sqrt(np.square(ordered).sum(axis=0) / (len(ordered) - 1)))

    def _on_sphere(self, matrix: Floats) -> Floats:
        if matrix.shape[1] != 2:
            raise InputError("The haversine metric needs two columns: latitude, then longitude.")
        outside = (abs(matrix) > np.array([np.pi / 2, 2 * np.pi]) + 1e-6).any(axis=1)
        self._refuse(outside, "is no latitude and longitude in radians (see numpy.radians)")
        (cos_lat, cos_lon), (sin_lat, sin_lon) = np.cos(matrix.T), np.sin(matrix.T)
        return np.column_stack([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])

    def _standards(self, treatment: int, moments: Moments) -> tuple[Floats, Floats]:
        """Each row's shift and scale."""
        if self.metric == "jensenshannon":
            self._refuse(moments.total == 0, "is all zeros")
            return moments.mean, 1 / moments.total
        if treatment < UNIT:
            return np.empty(0), np.empty(0)
        self._refuse(moments.length == 0, "is all zeros" if treatment == UNIT else "is constant")
        return moments.mean, 1 / moments.length

    def _rounding(self, fold: folds.Fold, treatment: int, moments: Moments, d: int) -> Rounding:
        """Rounding moves a point by up to eps / 2 of its norm, and out − in four times as far."""
        rtol, shift = computed_rtol(self.dtype), 2 * epsilon(self.dtype)
        if treatment == UNIT:
            return Rounding(rtol, 1.0, np.full(len(moments.total), shift), True)
        if treatment >= CENTRED:
            # Centring magnifies the rounding by the ratio of the lengths before and after.
            length = np.where(moments.length > 0, moments.length, np.inf)
            return Rounding(rtol, 1.0, shift * np.hypot(1.0, sqrt(d) * moments.mean / length), True)
        if self.metric == "haversine":
            return Rounding(rtol, 0.0, np.pi * shift * moments.length)
        if isinstance(fold, folds.Norm):
            norms = moments.total if getattr(fold, "p", 2.0) < 2 else moments.length
            return Rounding(rtol, 0.0, shift * norms, squared=self.metric == "sqeuclidean")
        return Rounding(rtol, 0.0 if self.metric == "hamming" else 1.0)

    def _refuse(self, wrong: Bools, fault: str) -> None:
        if wrong[item := int(wrong.argmax())]:
            raise self._fault(item, fault)

    def _fault(self, item: int, fault: str) -> InputError:
        return InputError(
            f"The row of {self.name_item(item)} {fault}, so it has no {self.metric} distance."
        )


def _whiten(matrix: Floats) -> Array:
    """Coordinates whose Euclidean distance is the Mahalanobis distance, for any order of rows."""
    n, d = matrix.shape
    order = matrix.view(f"V{8 * d}")[:, 0].argsort()
    ordered = matrix[order]
    centred = ordered - ordered.sum(axis=0) / n
    spread = np.sqrt(np.square(centred).sum(axis=0))
    triangle: Any = np.linalg.qr(centred / np.where(spread, spread, 1.0), mode="r")
    inverse = np.linalg.inv(triangle) if n > d and triangle.diagonal().all() else np.array(inf)
    if not abs(inverse).max() < 1 / (sqrt(d) * n * epsilon(matrix.dtype)):
        raise InputError(
            "The features' covariance is singular, so there is no mahalanobis distance. "
            "Drop constant or dependent features, or add items."
        )
    inverse *= (sqrt(n - 1) / spread)[:, None]
    matrix[order] = np.einsum("ij,jk->ik", ordered, inverse)
    return matrix
