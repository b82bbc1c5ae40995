"""`Points`: data given as a row of features for each item."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from validtree.data.base import Data, Rounding, Source
from validtree.data.lazy import LazyRows
from validtree.data.metrics.moments import all_finite
from validtree.data.metrics.pairwise import CustomMetric
from validtree.data.metrics.registry import (
    ALIASES,
    MINKOWSKI_NAMES,
    NAMES,
    POOLED,
    STRETCH,
    Measurer,
)
from validtree.data.numbers import (
    as_numbers,
    axis_labels,
    canonical_rows,
    computed_rtol,
    for_kernels,
    is_frame,
    is_lazy,
    is_sparse,
)
from validtree.runtime.arrays import frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.memory import require_memory


class Points(Data):
    """Items described by features, with a metric. The distances are never stored as a matrix.

    The table is checked once, and then read in place: do not change it while it is in use.

    Args:
        X: A 2-D array, data frame, sparse matrix or Dask array, with one row per item.
        metric: One of SciPy's names, `"spearman"`, `"abscorrelation"` (1 − |r|), `"haversine"`
            (latitude and longitude in radians), or a symmetric function of two rows.
        labels: A name for each item. By default, a frame's index.
        missing: `"error"`, or `"pairwise"` to compare two items on the features that both have.
            Sums over features are then scaled up to the full number, as in R's `dist`.
        p: The exponent of the `"minkowski"` metric; 2 by default.
        annotations: Named columns of text about the items, for tables and plots.

    Attributes:
        values: The table, as a read-only C-ordered array or a CSR matrix.
        features: The names of its columns, if it had any.
        incomplete: Whether any value is missing.

    Raises:
        InputError: For a NaN, an infinity, or a row that the metric is not defined on.
    """

    kind = "points"

    def __init__(
        self,
        X: Any,
        metric: str | Callable[..., float] = "euclidean",
        labels: Iterable[object] | None = None,
        missing: str = "error",
        *,
        p: float | None = None,
        annotations: Mapping[str, Iterable[object]] | None = None,
    ) -> None:
        check_choice("missing", missing, ("error", "pairwise"))
        self.metric, self.p = _settle(metric, p)
        self.missing = missing
        self.features: list[str] | None
        own_labels, self.features = map(axis_labels, X.axes) if is_frame(X) else (None, None)
        self.values, self._dtype = _table(X)
        self.n_features: int = self.values.shape[1]
        super().__init__(
            self.values.shape[0], own_labels if labels is None else labels, annotations
        )
        self.source: Source
        if is_lazy(X):
            self._take_lazily()
        else:
            self._take()
        if not self.incomplete and isinstance(self.metric, str):
            self.stretch = STRETCH.get(self.metric, self.stretch)

    def loaded(self) -> "Points":
        """These points in this process's memory, which they are unless they are a Dask array."""
        if not is_lazy(self.values):
            return self
        require_memory(
            self.values.nbytes, "Loading this Dask array", "Leave it on a cluster, with client=."
        )
        labels = self.labels if self.has_labels else None
        return Points(
            self.values.compute(), labels=labels, annotations=self.annotations, **self.portable()[1]
        )

    def portable(self) -> tuple[Any, dict[str, Any]]:
        """A table and arguments that make points of any of its rows, at the same distances."""
        table, options = self.values, {"metric": self.metric, "missing": self.missing, "p": self.p}
        if self.metric in POOLED:
            table = self._measurer().transform(table, self.incomplete)
            options["metric"] = "euclidean"
        elif isinstance(table, np.ndarray) and self._dtype.kind == "b":
            table = table.view(bool)
        return table, options

    def _measurer(self) -> Measurer:
        return Measurer(
            str(self.metric), self.p or 2.0, self._dtype, self.name_item, self.name_feature
        )

    def _take(self) -> None:
        self.incomplete = self._check_values()
        if isinstance(self.metric, str):
            self.source, self.rounding = self._measurer().measure(self.values, self.incomplete)
        else:
            self.source = CustomMetric(self.portable()[0], self.name_item, self.metric)
            self.rounding = Rounding(computed_rtol(self._dtype))

    def _take_lazily(self) -> None:
        if self.metric in POOLED:
            raise InputError(
                f"The {self.metric} metric needs all rows at once. "
                "Scale the Dask array's columns yourself, and use the euclidean metric."
            )
        self.source = LazyRows(self.values, partial(_labelled_points, self.portable()[1]))
        self.rounding = self.source.checked_rounding(self.labels if self.has_labels else None)
        self.incomplete = self.missing == "pairwise"

    def name_feature(self, feature: int) -> str:
        """A column as a message names it."""
        return f"column {self.features[feature]!r}" if self.features else f"column {feature}"

    def _check_values(self) -> bool:
        """Refuse infinities, and NaN unless it is allowed; return whether there is NaN."""
        sparse = is_sparse(self.values)
        stored = self.values.data if sparse else self.values.reshape(-1)
        if all_finite(frozen(stored)):
            return False
        allowed = self.missing == "pairwise" and not sparse
        for at in np.flatnonzero(np.isinf(stored) if allowed else ~np.isfinite(stored))[:1]:
            if sparse:
                item, feature = (
                    self.values.indptr.searchsorted(at, "right") - 1,
                    self.values.indices[at],
                )
            else:
                item, feature = divmod(at, self.n_features)
            place = f"The value of {self.name_item(item)} in {self.name_feature(feature)}"
            if np.isinf(stored[at]):
                raise InputError(f"{place} is infinite.")
            raise InputError(
                f"{place} is missing (NaN). Fill it or, for dense points, "
                'set missing to "pairwise" to use the features that both items have.'
            )
        return True

    def __repr__(self) -> str:
        metric = getattr(self.metric, "__name__", self.metric)
        return f"Points({self.n_items:,} items, {self.n_features:,} features, {metric})"


def _labelled_points(options: dict[str, Any], rows: Any, labels: Any) -> Points:
    return Points(rows, labels=labels, **options)


def _settle(
    metric: str | Callable[..., float], p: float | None
) -> tuple[str | Callable[..., float], float | None]:
    """The metric under its own name, and its exponent if it still needs one."""
    if not callable(metric):
        metric = ALIASES.get(str(metric).lower(), str(metric).lower())
        check_choice("metric", metric, NAMES)
    if metric != "minkowski":
        if p is not None:
            raise InputError('p belongs to the "minkowski" metric only.')
        return metric, None
    p = 2.0 if p is None else p
    if not (isinstance(p, Real) and p > 0):
        raise InputError(f"p must be a positive number; got {p!r}.")
    return (MINKOWSKI_NAMES[p], None) if p in MINKOWSKI_NAMES else (metric, float(p))


def _table(X: Any) -> tuple[Any, np.dtype[Any]]:
    """The features in the form that kernels read, and the type that they came in."""
    table: Any = X if is_sparse(X) or is_lazy(X) else as_numbers(X)
    if table.ndim != 2:
        raise InputError(
            f"Points need one row per item, and this array has shape {table.shape}. "
            "For a single feature, use reshape(-1, 1)."
        )
    if table.shape[0] and not table.shape[1]:
        raise InputError("The points have no features.")
    if is_lazy(table):
        return table.compute_chunk_sizes() if np.isnan(table.shape).any() else table, table.dtype
    if not is_sparse(table):
        return frozen(for_kernels(table)), table.dtype
    rows = canonical_rows(table)
    if (stored := for_kernels(as_numbers(rows.data))) is not rows.data:
        rows = type(rows)((stored, rows.indices, rows.indptr), shape=rows.shape)
    return rows, table.dtype
