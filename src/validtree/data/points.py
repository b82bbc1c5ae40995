"""`Points`: data given as a row of features for each item."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from math import isfinite, isqrt
from typing import Any

import numpy as np

from validtree.data.base import Data, Rounding
from validtree.data.lazy import LazyRows, check_chunks
from validtree.data.metrics.pairwise import CustomMetric
from validtree.data.metrics.registry import (
    POOLED,
    STRETCH,
    Metric,
    SourceBuilder,
    resolve_metric,
)
from validtree.data.metrics.rounding import MINKOWSKI_FAMILY, rounded_values
from validtree.data.numbers import (
    as_numbers,
    axis_labels,
    computed_rtol,
    for_kernels,
    is_frame,
    is_lazy,
    is_sparse,
)
from validtree.data.sparse import canonical_csr, csr_arrays, entry_position, with_values
from validtree.runtime.arrays import Array, Bools, frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.memory import require_memory
from validtree.runtime.wording import counted

_MOST_ROWS_NAMED = 6


class Points(Data):
    """Items described by features, with a metric. The distances are never stored as a matrix.

    The table is read in place. If it changes, the verbs refuse these points: make them again.

    Args:
        X: A 2-D array, data frame, sparse matrix or Dask array, with one row per item.
        metric: One of SciPy's names, `"spearman"`, `"abscorrelation"` (1 − |r|), `"haversine"`
            (latitude and longitude in radians), or a symmetric function of two float64 rows.
        labels: A name for each item. By default, a frame's index.
        missing: `"error"`, or `"pairwise"` to compare two items on the features that both have.
            Sums over features are then scaled up to the full number. Of d features, an item needs
            at least √d.
        p: The exponent of the `"minkowski"` metric; 2 by default.
        annotations: Named columns of text about the items, for tables and plots.

    Attributes:
        values: The table, as a read-only C-ordered array or a CSR matrix.
        features: The names of its columns, if it had any.
        incomplete: Whether any value is missing.

    Raises:
        InputError: For text, a NaN, an infinity, or a row that the metric is not defined on.
    """

    kind = "points"

    def __init__(
        self,
        X: Any,
        metric: Metric = "euclidean",
        labels: Iterable[object] | None = None,
        missing: str = "error",
        *,
        p: float | None = None,
        annotations: Mapping[str, Iterable[object]] | None = None,
    ) -> None:
        check_choice("missing", missing, ("error", "pairwise"))
        self.metric, self.p = resolve_metric(metric, p)
        self.missing = missing
        self.features: list[str] | None
        own_labels, self.features = map(axis_labels, X.axes) if is_frame(X) else (None, None)
        given = X if is_sparse(X) or is_lazy(X) else as_numbers(X)
        self.values, self._dtype = _as_table(given), given.dtype
        self.n_features: int = self.values.shape[1]
        super().__init__(
            self.values.shape[0], own_labels if labels is None else labels, annotations, is_frame(X)
        )
        is_copy = isinstance(given, np.ndarray) and not np.may_share_memory(given, self.values)
        self._is_shared = not (is_copy or is_lazy(given))
        self._prepare()

    @cached_property
    def rounding(self) -> Rounding:  # type: ignore[override]
        return self._find_rounding()

    def validate(self) -> None:
        super().validate()
        if self.incomplete and not is_lazy(self.values):
            self._check_overlap()

    def loaded(self) -> "Points":
        """Return these points in this process's memory, where they are unless in a Dask array."""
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
        """Return a table and arguments that make points of any of its rows, equally far apart."""
        table, options = self.values, {"metric": self.metric, "missing": self.missing, "p": self.p}
        if self.metric in POOLED:
            table = self._builder().transform(table)
            options["metric"] = "euclidean"
        elif isinstance(table, np.ndarray) and self._dtype.kind == "b":
            table = table.view(bool)
        return table, options

    def name_feature(self, feature: int) -> str:
        """Return a column as a message names it."""
        return f"column {self.features[feature]!r}" if self.features else f"column {feature}"

    def _prepare(self) -> None:
        if is_lazy(self.values):
            self._prepare_lazily()
        else:
            self._prepare_in_memory()
        if not self.incomplete and isinstance(self.metric, str):
            self.stretch = STRETCH.get(self.metric, self.stretch)
        self._record_checksum()

    def _prepare_in_memory(self) -> None:
        self.incomplete = self._check_finite()
        if isinstance(self.metric, str):
            self.source, self._find_rounding = self._builder().build(self.values)
        else:
            rounding = Rounding(computed_rtol(self._dtype))
            self.source = CustomMetric(self.values, self.name_item, self.metric)
            self._find_rounding = lambda *_: rounding

    def _prepare_lazily(self) -> None:
        if self.metric in POOLED:
            raise InputError(
                f"The {self.metric} metric needs all rows at once. "
                "Scale the Dask array's columns yourself, and use the euclidean metric."
            )
        table, options = self.portable()
        rounded = rounded_values(table, self._dtype) if self.metric in MINKOWSKI_FAMILY else None
        labels = self.labels if self.has_labels else None
        self.rounding = check_chunks(table, labels, partial(_check_chunk, options, rounded))
        self.source = LazyRows(table, partial(_labelled_points, options))
        self.incomplete = self.missing == "pairwise"

    def _builder(self) -> SourceBuilder:
        names = self.name_item, self.name_feature
        return SourceBuilder(str(self.metric), self.p or 2.0, self._dtype, self.incomplete, *names)

    def _watched_arrays(self) -> tuple[Array, ...]:
        if not self._is_shared:
            return ()
        return csr_arrays(self.values) if is_sparse(self.values) else (self.values,)

    def _check_finite(self) -> bool:
        """Refuse infinities, and NaN unless it is allowed; return whether there is NaN."""
        sparse = is_sparse(self.values)
        stored = self.values.data if sparse else self.values.reshape(-1)
        if isfinite(stored.min(initial=0)) and isfinite(stored.max(initial=0)):
            return False
        allowed = self.missing == "pairwise" and not sparse
        wrong = np.isinf(stored) if allowed else ~np.isfinite(stored)
        if not wrong[at := int(wrong.argmax())]:
            return True
        item, feature = entry_position(self.values, at) if sparse else divmod(at, self.n_features)
        value = f"The value of {self.name_item(item)} in {self.name_feature(feature)}"
        if np.isinf(stored[at]):
            raise InputError(f"{value} is infinite.")
        raise InputError(
            f"{value} is missing (NaN). Fill it or, for dense points, "
            'set missing to "pairwise" to use the features that both items have.'
        )

    def _check_overlap(self) -> None:
        """Refuse rows with so few values that they would lie near items of every group.

        Two rows with under √d of the d features are expected to share less than one.
        """
        d = self.n_features
        needed = min(isqrt(d - 1) + 1, max(d - 1, 1))
        rows = np.flatnonzero(d - np.isnan(self.values).sum(axis=1) < needed)
        if len(rows):
            names = ", ".join(map(self.name_item, rows[:_MOST_ROWS_NAMED].tolist()))
            raise InputError(
                f"Comparing items pairwise needs at least {needed:,} of the {d:,} features, and "
                f"{counted(len(rows), 'row')} {'has' if len(rows) == 1 else 'have'} fewer: "
                f"{names}{', ...' if len(rows) > _MOST_ROWS_NAMED else ''}. "
                "Such a row lies near items of every group. Drop it, or fill its gaps."
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, values=_as_table(state["values"]))
        self._prepare()

    def __repr__(self) -> str:
        metric = getattr(self.metric, "__name__", self.metric)
        return f"Points({self.n_items:,} items, {self.n_features:,} features, {metric})"


def _labelled_points(options: dict[str, Any], rows: Array, labels: Any) -> Points:
    return Points(rows, labels=labels, **options)


def _check_chunk(
    options: dict[str, Any], rounded: Bools | None, rows: Array, labels: Any
) -> Rounding:
    """Check some rows of a Dask array, and return their rounding as a part of the whole."""
    points = _labelled_points(options, rows, labels)
    points.validate()
    return points._find_rounding(rounded)


def _as_table(given: Any) -> Any:
    """Return a dense, sparse or Dask array of features in the form that kernels read."""
    if given.ndim != 2:
        raise InputError(
            f"Points need one row per item, and this array has shape {given.shape}. "
            "For a single feature, use reshape(-1, 1)."
        )
    if given.shape[0] and not given.shape[1]:
        raise InputError("The points have no features.")
    if is_lazy(given):
        return given.compute_chunk_sizes() if np.isnan(given.shape).any() else given
    if is_sparse(given):
        rows = canonical_csr(given)
        return with_values(rows, for_kernels(as_numbers(rows.data)))
    return frozen(for_kernels(given))
