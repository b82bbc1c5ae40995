"""The named metrics: what each is, and how a table of features becomes a `Source` under it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from validtree.data.base import Rounding, Source
from validtree.data.metrics import coordinates, kernels
from validtree.data.metrics.categorical.binary import FORMULAS, BinaryRows
from validtree.data.metrics.categorical.gower import Gower
from validtree.data.metrics.categorical.mismatches import Mismatches
from validtree.data.metrics.incomplete import (
    AS_IS,
    CENTRED,
    EXTRAPOLATED,
    RANKED,
    UNIT,
    IncompleteRows,
)
from validtree.data.metrics.moments import Moments, row_moments
from validtree.data.metrics.rounding import point_rounding
from validtree.data.metrics.rows import rows_of
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Bools, Floats, frozen
from validtree.runtime.errors import InputError, check_choice

Metric: TypeAlias = str | Callable[..., float]
Coded: TypeAlias = Gower | Mismatches

CODED = ("gower", "mismatches")
"""The metrics that take categories, and so read a table of codes."""
_FOLDS: dict[str, tuple[kernels.Fold, int]] = {
    "euclidean": (kernels.Squares(kernels.ROOT), EXTRAPOLATED),
    "sqeuclidean": (kernels.Squares(kernels.PLAIN), EXTRAPOLATED),
    "seuclidean": (kernels.Squares(kernels.ROOT), EXTRAPOLATED),
    "mahalanobis": (kernels.Squares(kernels.ROOT), AS_IS),
    "haversine": (kernels.Squares(kernels.ARC), AS_IS),
    "cityblock": (kernels.Cityblock(), EXTRAPOLATED),
    "chebyshev": (kernels.Chebyshev(), AS_IS),
    "cosine": (kernels.Squares(kernels.HALF), UNIT),
    "correlation": (kernels.Squares(kernels.HALF), CENTRED),
    "abscorrelation": (kernels.Unsigned(), CENTRED),
    "spearman": (kernels.Squares(kernels.HALF), RANKED),
    "canberra": (kernels.Canberra(), EXTRAPOLATED),
    "braycurtis": (kernels.BrayCurtis(), AS_IS),
    "jensenshannon": (kernels.JensenShannon(), AS_IS),
}
NAMES = sorted({*_FOLDS, *FORMULAS, *CODED, "minkowski"})
_OTHER_NAMES = {
    "chebyshev": "ch cheb cheby chebychev",
    "cityblock": "c cb cblock l1 manhattan",
    "correlation": "co pearson",
    "cosine": "cos",
    "euclidean": "e eu euclid l2",
    "hamming": "h ha hamm matching",
    "jaccard": "j ja jacc tanimoto",
    "jensenshannon": "js",
    "mahalanobis": "mah mahal",
    "minkowski": "m mi pnorm",
    "seuclidean": "s se",
    "sqeuclidean": "sqe sqeuclid",
}
ALIASES = {alias: name for name, aliases in _OTHER_NAMES.items() for alias in aliases.split()}
"""All of SciPy's abbreviations, and the names that other fields use."""
POOLED = ("mahalanobis", "seuclidean")
"""The metrics under which a pair's distance depends on all the other items."""
STRETCH = {
    **dict.fromkeys(["euclidean", "cityblock", "chebyshev", "canberra", "hamming", "jaccard"], 2.0),
    **dict.fromkeys([*POOLED, "mismatches"], 2.0),
    **dict.fromkeys(["sqeuclidean", "cosine", "correlation", "spearman", "abscorrelation"], 4.0),
}
"""`Data.stretch` for true metrics, and for their squares."""
_EUCLIDEAN_AFTER = {"hellinger": "hellinger", "aitchison": "clr"}
_NAMED_EXPONENTS = {1.0: "cityblock", 2.0: "euclidean", inf: "chebyshev"}
_DENSE_ONLY = {"haversine", "spearman", *POOLED}
_COMPLETE_ONLY = {"haversine", "jensenshannon", "mahalanobis", *FORMULAS} - {"hamming"}
_LARGEST_POWER_OF_TEN = 260  # a sum of p-th powers must stay well inside float64's range


def resolve_metric(metric: Metric, p: float | None) -> tuple[Metric, float | None]:
    """Return a metric under its own name, and its exponent if it still needs one."""
    if not callable(metric):
        metric = ALIASES.get(str(metric).lower(), str(metric).lower())
        if transform := _EUCLIDEAN_AFTER.get(metric):
            raise InputError(
                f"The {metric} distance is the euclidean one after the {transform} transform. "
                f"Set transform to {transform!r}, and leave the metric."
            )
        check_choice("metric", metric, NAMES)
    if metric != "minkowski":
        if p is not None:
            raise InputError('p belongs to the "minkowski" metric only.')
        return metric, None
    p = 2.0 if p is None else p
    if not (isinstance(p, Real) and p > 0):
        raise InputError(f"p must be a positive number; got {p!r}.")
    return (_NAMED_EXPONENTS[p], None) if p in _NAMED_EXPONENTS else (metric, float(p))


@dataclass
class SourceBuilder:
    """Checks a table against a named metric, and builds the source of its distances.

    Attributes:
        dtype: The type that the user gave, whose rounding the tolerance covers.
        incomplete: Whether the table has NaN for missing values.
    """

    metric: str
    p: float
    dtype: np.dtype[Any]
    incomplete: bool
    name_item: Callable[[int], str]
    name_feature: Callable[[int], str]

    def build(self, table: Any) -> tuple[Source, Callable[..., Rounding]]:
        """Return the source, and its `point_rounding` as a call to make if a verb needs it."""
        metric = self.metric
        if is_sparse(table) and metric in _DENSE_ONLY:
            raise InputError(f"The {metric} metric needs dense points; call .toarray() on them.")
        if self.incomplete and metric in _COMPLETE_ONLY:
            raise InputError(f"The {metric} metric cannot skip missing values; fill or drop them.")
        if metric in FORMULAS and (metric != "hamming" or self.dtype.kind == "b"):
            return BinaryRows(table, metric), lambda *_: Rounding(0.0)

        fold, treatment = self._fold(table.shape[1])
        table = self.transform(table)
        filled = np.where(np.isnan(table), 0, table) if self.incomplete else table
        moments = row_moments(filled, centre=treatment >= CENTRED)
        self._check_range(moments)
        rounding = partial(point_rounding, metric, self.p, self.dtype, table)
        if self.incomplete:
            return IncompleteRows(frozen(table), self.name_item, fold, treatment), rounding
        return MetricRows(
            fold, rows_of(table, *self._shift_and_scale(treatment, moments))
        ), rounding

    def transform(self, table: Any, fitted: Any = None) -> Any:
        """Return the coordinates that the fold reads. A `POOLED` metric's scale is `fitted`'s."""
        fitted = table if fitted is None else fitted
        match self.metric:
            case "spearman":
                return coordinates.row_ranks(table, self.incomplete)
            case "seuclidean":
                return coordinates.unit_variance(table, fitted, self.incomplete, self.name_feature)
            case "mahalanobis":
                return coordinates.whitened(table, fitted)
            case "haversine":
                self._check_angles(table)
                return coordinates.on_unit_sphere(table)
            case "jensenshannon":
                self._refuse((table < 0).sum(axis=1) > 0, "has a negative share")
        return table

    def _fold(self, n_features: int) -> tuple[kernels.Fold, int]:
        if self.metric == "hamming":
            return kernels.Hamming(n_features), EXTRAPOLATED
        if self.metric == "minkowski":
            return kernels.Minkowski(self.p), EXTRAPOLATED
        return _FOLDS[self.metric]

    def _shift_and_scale(self, treatment: int, moments: Moments) -> tuple[Floats, Floats]:
        if self.metric == "jensenshannon":
            self._refuse(moments.total == 0, "is all zeros")
            return moments.mean, 1 / moments.total
        if treatment < UNIT:
            return np.empty(0), np.empty(0)
        self._refuse(moments.length == 0, "is all zeros" if treatment == UNIT else "is constant")
        return moments.mean, 1 / moments.length

    def _check_range(self, moments: Moments) -> None:
        limit, size = 10.0 ** (_LARGEST_POWER_OF_TEN / max(2.0, self.p)), moments.total
        if size.max() > limit or size.min() < 1 / limit:
            sizes = f"its size must be 0, or {1 / limit:.0e} to {limit:.0e}"
            outside = (size > limit) | ((size > 0) & (size < 1 / limit))
            self._refuse(outside, f"is out of range ({sizes}; rescale the points)")

    def _check_angles(self, table: Any) -> None:
        if table.shape[1] != 2:
            raise InputError("The haversine metric needs two columns: latitude, then longitude.")
        outside = (abs(table) > np.array([np.pi / 2, 2 * np.pi]) + 1e-6).any(axis=1)
        self._refuse(outside, "is no latitude and longitude in radians (see numpy.radians)")

    def _refuse(self, wrong: Bools, fault: str) -> None:
        """Raise an error that names the first wrong row, if there is one."""
        if wrong[item := int(wrong.argmax())]:
            raise InputError(
                f"The row of {self.name_item(item)} {fault}, so it has no {self.metric} distance."
            )
