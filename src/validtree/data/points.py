"""`Points`: data given as a row of features for each item."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np

from validtree.data.arrow import from_arrow, named_columns
from validtree.data.base import Data, Rounding
from validtree.data.features.columns import Columns, naming_cells, refuse_cells, stacked
from validtree.data.features.missing import USE_PAIRWISE, check_finite, check_overlap
from validtree.data.features.preparation import Preparation
from validtree.data.features.transforms import resolve_transform
from validtree.data.float16 import enable_float16
from validtree.data.labels import Items
from validtree.data.lazy import LazyRows, check_chunks, with_dense_chunks
from validtree.data.metrics.pair_by_pair import CustomMetric
from validtree.data.metrics.registry import (
    CODED,
    POOLED,
    STRETCH,
    Coded,
    Metric,
    SourceBuilder,
    resolve_metric,
)
from validtree.data.metrics.rounding import MINKOWSKI_FAMILY, rounded_values
from validtree.data.numbers import (
    as_numbers,
    computed_rtol,
    for_kernels,
    is_frame,
    is_lazy,
    is_sparse,
)
from validtree.data.sparse import canonical_csr, csr_arrays, with_values
from validtree.runtime.arrays import Array, Bools, Floats, Ints, frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.memory import require_memory

_EMBEDDING_METRICS = ("correlation", "cosine", "euclidean", "sqeuclidean")
_METRICS_OF_SHAPE = ("abscorrelation", "correlation", "cosine", "spearman")


class Points(Data):
    """Items described by features, with a metric. The distances are never stored as a matrix.

    The table is read in place. If it changes, the verbs refuse these points: make them again.

    Args:
        X: A 2-D array, a table of pandas, Polars or Arrow, a sparse matrix, a Dask array or an
            `AnnData`, with one row per item. For a metric function, also a list of any objects.
        metric: One of SciPy's names, `"spearman"`, `"abscorrelation"` (`1 − |r|`), `"haversine"`
            (latitude and longitude in radians), `"gower"` (numbers, categories, booleans and gaps),
            `"mismatches"` (the count of differing values, which may be text), or a symmetric
            function of two float64 rows or two objects.
        labels: A name for each item. By default, a frame's index.
        missing: `"error"`; `"mean"` to fill in each feature's mean; or `"pairwise"` to compare two
            items on the features that both have. Sums over features, other than mismatches, are
            then scaled up to the full number. Of d features, an item needs at least √d and, for
            mismatches, half as many as the median item.
        p: The exponent of the `"minkowski"` metric; 2 by default.
        annotations: Named columns of text about the items, for tables and plots. A Series or a
            mapping is matched to the items by label.
        transform: `"log1p"`, `"lognormalize"` (that, of rows scaled to the median total), `"sqrt"`,
            `"hellinger"`, `"clr"` (centred log-ratios) or `"clr1p"` (those of the values plus 1);
            `"standardize"`; or one of the first and then that, in a list.
        most_variable: Keep this many features: those of greatest variance before standardising.
        components: Last of all, measure the items on this many principal components. A sparse
            table is not made dense for that. `describe` and `heatmap` still show the features.
        weights: For `"gower"`, a weight for each column, or a mapping of some by name.
        use_rep: An `AnnData`'s matrix: `"X"`, `"raw"`, a layer or a key of `obsm`. By default, the
            principal components (`"X_pca"` or `"pca"`) if they are there and nothing is to be
            transformed or reduced, and otherwise `"X"`.

    Attributes:
        values: The table that the metric reads, as a read-only C-ordered array or a CSR matrix.
            It is transformed and projected or, for `"gower"` and `"mismatches"`, coded.
        features: The names of its columns, if it had any.
        incomplete: Whether any value is missing.

    Raises:
        InputError: For text, a NaN, an infinity, or a row that the metric is not defined on.
    """

    kind = "points"
    _find_rounding: Callable[..., Rounding]

    def __init__(
        self,
        X: Any,
        metric: Metric | Coded = "euclidean",
        labels: Iterable[object] | None = None,
        missing: str = "error",
        *,
        p: float | None = None,
        annotations: Mapping[str, Iterable[object]] | None = None,
        transform: str | Sequence[str] | None = None,
        most_variable: int | None = None,
        components: int | None = None,
        weights: Any = None,
        use_rep: str | None = None,
    ) -> None:
        check_choice("missing", missing, ("error", "pairwise", "mean"))
        metric, coded = (metric.name, metric) if isinstance(metric, Coded) else (metric, None)
        self.metric, self.p = resolve_metric(metric, p)
        self.missing = "error" if missing == "mean" else missing
        steps = resolve_transform(transform), most_variable, missing == "mean"
        self._preparation = how = Preparation(
            self.metric, coded, *steps, weights, use_rep, components
        )
        how.take(from_arrow(X))
        if how.annotations:
            own = {} if annotations is None else named_columns(annotations)
            annotations = {**how.annotations, **own}
        labels = how.labels if labels is None else labels
        super().__init__(how.given.table.shape[0], labels, annotations, is_frame(X))

        table, self.features = how.fit(self.name_item)
        self.values, self._dtype = self._as_table(table), table.dtype
        self.n_features: int = self.values.shape[1] if table.ndim == 2 else 1
        if settings := how.to_json():
            name = getattr(self.metric, "__name__", str(self.metric))
            self.read_settings = {"metric": name, **settings}
        is_copy = isinstance(table, np.ndarray) and not np.may_share_memory(table, self.values)
        is_given = table is how.given.table and table.ndim == 2
        self._is_shared = is_given and not (is_copy or is_lazy(table))
        if is_given:  # so that a converted table is not held twice
            how.given = Columns(self.values, self.features)
        self._prepare()

    @property
    def original(self) -> Columns:
        """The `table` before any transform or coding, and its columns' `names`.

        For an `AnnData` it is `X` and the genes, which are read now if a file backs them.
        """
        return self._preparation.original()

    @property
    def given(self) -> Columns:
        """The columns that were made into `values`, which new rows must have."""
        return self._preparation.given

    @property
    def unprojected(self) -> Columns:
        """`values` and `features` or, with `components`, what those are of, not standardised."""
        return self._preparation.unprojected or Columns(self.values, self.features)

    @property
    def components(self) -> int | None:
        """The number of principal components that were taken here, if any were."""
        return self._preparation.components

    @property
    def kept_features(self) -> Ints | None:
        """The numbers of the `given` columns that `most_variable` kept, or `None` without it."""
        return self._preparation.kept

    @property
    def maps(self) -> dict[str, Floats]:
        """An `AnnData`'s two-column entries of `obsm`, such as `X_umap`. A pickle drops them."""
        return self._preparation.maps

    @property
    def use_rep(self) -> str | None:
        """The matrix that was taken from an `AnnData`."""
        return self._preparation.use_rep

    @cached_property
    def rounding(self) -> Rounding:  # type: ignore[override]
        return self._find_rounding()

    def validate(self) -> None:
        """Refuse points whose table has changed, or that have a row of nearly all gaps."""
        super().validate()
        if self.incomplete and not is_lazy(self.values):
            coded = self._preparation.coded
            gaps = coded.gaps(self.values) if coded else np.isnan(self.values)
            check_overlap(gaps, self.metric, self.name_item)

    def loaded(self) -> "Points":
        """Return these points in this process's memory, where they are unless in a Dask array."""
        if not is_lazy(self.values):
            return self
        require_memory(
            self.values.nbytes, "Loading this Dask array", "Leave it on a cluster, with client=."
        )
        labels = self.labels if self.has_labels else None
        table = Columns(self.values.compute(), self.features)
        loaded = Points(table, labels=labels, annotations=self.annotations, **self.portable()[1])
        how = copy(self._preparation)  # it knows an AnnData's genes, and how to take new cells
        how.given, loaded._preparation = loaded.given, how
        return loaded

    def portable(self) -> tuple[Any, dict[str, Any]]:
        """Return a table and arguments that make points of any of its rows, equally far apart."""
        return self._portable(self.values)

    def with_new(self, new: Any) -> "Points":
        """Return these items and then new ones, which are prepared and measured as these were.

        Means, deviations, ranges, levels and the choice of features stay those of these points.
        The result's labels end with the new items' own, or else with their numbers from 0.

        Args:
            new: Whatever `Points` takes, untransformed; or `Points`, whose untransformed table is
                taken. Columns are matched by name if both have names, and others are ignored.
        """
        if is_lazy(self.values):
            return self.loaded().with_new(new)
        if isinstance(new, Points):
            labels: Any = new.labels
            table = self._preparation.take_new(self._preparation.columns_of(new._preparation))[0]
        else:
            table, labels = self._preparation.take_new(from_arrow(new))
        added = Items(table.shape[0], labels, None)
        rows = self._preparation.apply(table, lambda item: f"new {added.name_item(item)}")
        if self._dtype.kind == "b" and rows.dtype.kind == "b":
            rows = rows.astype(np.uint8)
        table, options = self._portable(stacked(self.values, rows))
        both = Columns(table, self.features) if table.ndim == 2 else table
        return Points(both, labels=self.labels + added.labels, **options)

    def transposed(self, metric: Metric | None = None) -> "Points":
        """Return the features as items, such as the genes of some samples.

        The values are taken after any transform and choice of features. The items' labels become
        the features' names, and the other way round.

        Args:
            metric: By default, these points' own if it is the cosine or a correlation, and
                otherwise `"euclidean"`.
        """
        if self.values.ndim == 1 or self.metric in CODED:
            raise InputError("Only a table of numbers can be transposed.")
        if self.components:
            raise InputError("To cluster the features, make the points without components.")
        if metric is None:
            metric = self.metric if self.metric in _METRICS_OF_SHAPE else "euclidean"
        table = Columns(self.loaded().values.T, list(self.labels) if self.has_labels else None)
        return Points(table, metric, self.features, self.missing)

    def with_features(self, features: Ints) -> "Points":
        """Return these items on some columns of `values`, which may repeat, as in a resample."""
        if self.values.ndim == 1:
            raise InputError("These items are objects, which have no features.")
        table, options = self.portable()
        if (coded := self._preparation.coded) is not None:
            options["metric"] = coded.on(features)
        labels = self.labels if self.has_labels else None
        return Points(table[:, features], labels=labels, **options)

    def unselected(self) -> Columns:
        """Return all features, whatever `most_variable` kept: transformed, but not standardised."""
        return self._preparation.unselected()

    def name_feature(self, feature: int) -> str:
        """Return a column as a message names it."""
        return Columns(self.values, self.features).name(feature)

    def _as_table(self, given: Any) -> Any:
        """Return a dense, sparse or Dask array of features in the form that kernels read."""
        if is_lazy(given):
            return with_dense_chunks(given)
        if is_sparse(given):
            rows = canonical_csr(given)
            return with_values(rows, for_kernels(as_numbers(rows.data)))
        is_embedding = self.metric in _EMBEDDING_METRICS and self.missing == "error"
        if is_embedding and given.dtype == np.float16 and enable_float16():
            return frozen(np.ascontiguousarray(given))
        return frozen(for_kernels(given))

    def _portable(self, table: Any) -> tuple[Any, dict[str, Any]]:
        coded = self._preparation.coded
        options = {"metric": coded or self.metric, "missing": self.missing, "p": self.p}
        if self.metric in POOLED:
            table = self._builder().transform(table, self.values)
            options["metric"] = "euclidean"
        elif isinstance(table, np.ndarray) and self._dtype.kind == "b" and table.dtype == np.uint8:
            table = table.view(bool)
        return table, options

    def _prepare(self) -> None:
        if is_lazy(self.values):
            self._prepare_lazily()
        else:
            self._prepare_in_memory()
        if not self.incomplete and isinstance(self.metric, str):
            self.stretch = STRETCH.get(self.metric, self.stretch)
        self._record_checksum()

    def _prepare_in_memory(self) -> None:
        coded = self._preparation.coded
        with naming_cells(self.name_item, Columns(self.values, self.features)):
            self.incomplete = self._check_values()
        if coded is not None:
            self.source = coded.source(self.values, self.name_item)
            self._find_rounding = lambda *_: coded.rounding
        elif isinstance(self.metric, str):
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

    def _check_values(self) -> bool:
        """Refuse infinities, and gaps unless they are allowed; return whether there are gaps."""
        if self.values.ndim == 1:  # objects
            return False
        if (coded := self._preparation.coded) is None:
            return check_finite(self.values, self.missing == "pairwise")
        gaps = coded.gaps(self.values)
        if self.missing == "error" and self.metric != "gower":
            refuse_cells(self.values, gaps, f"is missing. Set {USE_PAIRWISE}")
        return bool(gaps.any())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"values": None, "_preparation": self._preparation.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _preparation=Preparation.from_state(state["_preparation"]))
        self.values = self._as_table(self._preparation.fit(self.name_item).table)
        self._prepare()

    def __repr__(self) -> str:
        metric = getattr(self.metric, "__name__", self.metric)
        part = f" of {self.use_rep}" if self.use_rep else ""
        features = f"{self.n_features:,} features{part}" if self.values.ndim == 2 else "objects"
        return f"Points({self.n_items:,} items, {features}, {metric})"


def _labelled_points(options: dict[str, Any], rows: Array, labels: Any) -> Points:
    return Points(rows, labels=labels, **options)


def _check_chunk(
    options: dict[str, Any], rounded: Bools | None, rows: Array, labels: Any
) -> Rounding:
    """Check some rows of a Dask array, and return their rounding as a part of the whole."""
    points = _labelled_points(options, rows, labels)
    points.validate()
    return points._find_rounding(rounded)
