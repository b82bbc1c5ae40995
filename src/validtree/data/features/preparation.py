"""The way from what a user gives to the table that a metric reads, kept for new rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from validtree.data.features import anndata, coding, counts
from validtree.data.features.columns import (
    Columns,
    NewRows,
    are_objects,
    format_weights,
    matching_columns,
    mixed_columns,
    naming_cells,
    numeric_columns,
    object_column,
    row_labels,
)
from validtree.data.features.transforms import Step, Transformed, transformed
from validtree.data.metrics.categorical.gower import Gower
from validtree.data.metrics.categorical.mismatches import Mismatches
from validtree.data.metrics.registry import CODED, Coded, Metric
from validtree.data.numbers import is_lazy
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError


@dataclass
class Preparation:
    """The settings of `Points` that change its table and, after `take` and `fit`, what they did.

    Attributes:
        coded: The metric for the codes, under Gower's distance or mismatches.
        is_coded: Whether the given table already holds those codes.
        given: The columns before any step.
        genes: An `AnnData`'s expression matrix, which may still be in its file.
        kept: The given columns that `most_variable` chose.
        unprojected: With `components`, the features that they are of.
    """

    metric: Metric
    coded: Coded | None
    transform: Sequence[str]
    most_variable: int | None
    fills_means: bool
    weights: Any
    use_rep: str | None
    components: int | None = None
    is_coded: bool = field(init=False)
    given: Columns = field(init=False)
    genes: Columns | None = None
    kept: Ints | None = None
    unprojected: Columns | None = None
    labels: Sequence[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)
    maps: dict[str, Floats] = field(default_factory=dict)
    _representation: anndata.Representation | None = None
    _steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.is_coded = self.coded is not None

    @property
    def _changes_values(self) -> bool:
        return bool(self.transform) or (self.most_variable, self.components) != (None, None)

    def take(self, X: Any) -> None:
        """Take the columns, labels and annotations out of a table, an `AnnData` or a list."""
        self.labels = row_labels(X)
        if anndata.is_anndata(X):
            X = self._take_cells(X)
        elif self.use_rep is not None:
            raise InputError("use_rep belongs to an AnnData only.")
        if callable(self.metric) and are_objects(X):
            self.given = object_column(X)
            if self.labels is None and all(isinstance(item, str) for item in self.given.table):
                self.labels = self.given.table.tolist()
        elif self.metric in CODED and not self.is_coded:
            table, names = mixed_columns(X)
            self.given = Columns(coding.as_frame(table) if self.metric == "gower" else table, names)
        else:
            self.given = numeric_columns(X)

    def _take_cells(self, cells: Any) -> Columns:
        is_default = self.use_rep is None and not self.transform and self.metric == "euclidean"
        self._representation = anndata.Representation.chosen(
            cells, self.use_rep, self._changes_values
        )
        self.use_rep, self.labels = self._representation.key, list(cells.obs_names)
        self.annotations, self.maps = anndata.cell_annotations(cells), anndata.cell_maps(cells)
        self.genes = None if self.use_rep in ("X", "raw") else anndata.expression(cells)
        matrix = self._representation.of(cells)
        if is_default and self.use_rep == "X":
            counts.refuse_raw_counts(matrix.table)
        return matrix

    def original(self) -> Columns:
        """Return an `AnnData`'s expression matrix, and otherwise the given columns."""
        if self.genes is None:
            return self.given
        self.genes = anndata.in_memory(self.genes)
        return self.genes

    def fit(self, name_item: Callable[[int], str]) -> Columns:
        """Fit the steps to the given columns, and return the columns that they make of them."""
        with naming_cells(name_item, self.given):
            table, self._steps, self.kept, unprojected = self._fitted()
        names = self.given.names
        if self.kept is not None:
            names = [names[at] if names else str(at) for at in self.kept.tolist()]
        if unprojected is None:
            return Columns(table, names)
        self.unprojected = Columns(unprojected, names)
        return Columns(table, [f"PC{at + 1}" for at in range(table.shape[1])])

    def _fitted(self) -> Transformed:
        table = self.given.table
        if self.weights is not None and self.metric != "gower":
            raise InputError('weights belong to the "gower" metric only.')
        if self._changes_values or self.fills_means:
            if self.metric in CODED or table.ndim == 1 or is_lazy(table):
                what = f"the {self.metric} metric" if self.metric in CODED else "these items"
                raise InputError(
                    "Transforms, most_variable, components and filling in means are for a table "
                    f"of measurements in memory, and do not apply to {what}."
                )
            return transformed(
                table,
                self.metric,
                self.transform,
                self.most_variable,
                self.fills_means,
                self.components,
            )
        if self.is_coded or self.metric not in CODED:
            return Transformed(table, [])
        if self.metric == "mismatches":
            self.coded = Mismatches()
            return coding.coded_calls(self.given)
        result, self.coded = coding.coded_for_gower(self.given, self.weights)
        return result

    def unselected(self) -> Columns:
        """Return all the given columns, after only the steps that come before `most_variable`."""
        names = [name for name in self.transform if name != "standardize"]
        table = transformed(self.given.table, self.metric, names, None, self.fills_means, None)[0]
        return Columns(table, self.given.names)

    def columns_of(self, other: "Preparation") -> Columns:
        """Return the columns to take from other points: cells are projected, if they can be."""
        own, has_genes = self._representation, other.genes or other.use_rep == "X"
        if own is not None and own.offset is not None and has_genes:
            return own.projected(other.original())
        return other.given

    def _new_cells(self, cells: Any) -> Columns:
        """Return a new `AnnData`'s counterpart of the given columns."""
        own = self._representation or anndata.Representation("X")
        if own.offset is not None and (matrix := anndata.expression(cells)) is not None:
            return own.projected(matrix)
        own.check_same_space(cells)
        matrix = own.of(cells)
        if not own.has_genes or self.metric in CODED:
            return matrix
        matrix, genes = anndata.computed(matrix), self.given.names or []
        counts.check_normalized_alike(counts.are_counts(self.given.table), matrix.table)
        used = genes if self.kept is None else [genes[at] for at in self.kept.tolist()]
        return counts.with_undetected_genes(matrix, genes, used)

    def take_new(self, new: Any) -> tuple[Any, Sequence[str] | None]:
        """Return new items' columns as the given ones were, and the items' labels."""
        old = self.given
        new, labels = new if isinstance(new, NewRows) else (new, row_labels(new))
        if anndata.is_anndata(new):
            labels = labels or list(new.obs_names)
            new = self._new_cells(new)
        if old.table.ndim == 1:
            table = object_column(new.table if isinstance(new, Columns) else new).table
            are_texts = all(isinstance(item, str) for item in table)
            return table, labels or (table.tolist() if are_texts else None)
        if not hasattr(new, "columns"):
            new = mixed_columns(new) if self.coded is not None else numeric_columns(new)
        table = matching_columns(new, old.names, old.table.shape[1])
        return (numeric_columns if self.coded is None else mixed_columns)(table).table, labels

    def apply(self, table: Any, name_item: Callable[[int], str]) -> Any:
        """Return the result of `take_new` after the steps."""
        with naming_cells(name_item, self.given):
            for step in self._steps:
                table = step(table)
        return table

    def to_json(self) -> dict[str, Any]:
        """Return the settings that were given, as `read` names them."""
        settings: dict[str, Any] = {
            "transform": ",".join(self.transform),
            "most_variable": self.most_variable and int(self.most_variable),
            "components": self.components and int(self.components),
            "missing": self.fills_means and "mean",
            "sheet": self.use_rep,
        }
        if self.weights is not None:
            settings["weights"] = format_weights(self.weights, self.given)
        return {name: value for name, value in settings.items() if value}

    def state(self) -> tuple[Any, ...]:
        """Return what `fit` starts from, in plain tuples, so that a pickle names no inner class."""
        coded = tuple(self.coded) if self.coded and self.is_coded else None
        settings = (
            self.transform,
            self.most_variable,
            self.fills_means,
            self.weights,
            self.use_rep,
            self.components,
        )
        parts = self.given, self.genes and self.original(), self._representation
        return self.metric, coded, settings, *(part and tuple(part) for part in parts)

    @classmethod
    def from_state(cls, state: tuple[Any, ...]) -> "Preparation":
        """Undo `state`. The result is still to be fitted."""
        metric, coded, settings, given, genes, representation = state
        made = cls(
            metric, coded and (Gower if metric == "gower" else Mismatches)(*coded), *settings
        )
        made.given, made.genes = Columns(*given), genes and Columns(*genes)
        made._representation = representation and anndata.Representation(*representation)
        return made
