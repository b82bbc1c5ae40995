"""Users' tables with their columns' names, and the matching of new rows' columns to old ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from validtree.data.labels import repeated
from validtree.data.numbers import as_numbers, axis_labels, is_frame, is_lazy, is_sparse
from validtree.data.sparse import entry_position
from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed


class Columns(NamedTuple):
    """A table with a row for each item, and the names of its columns if they have any."""

    table: Any
    names: list[str] | None = None

    def name(self, column: int) -> str:
        """Return a column as a message names it."""
        return f"column {self.names[column]!r}" if self.names else f"column {column}"


class NewRows(NamedTuple):
    """Items from a file, which are not yet prepared, and their labels if they have any."""

    columns: Any
    labels: list[str] | None


class CellError(Exception):
    """A value or a row that cannot be used. `naming_cells` turns the numbers into names."""

    def __init__(self, item: int, column: int | None, fault: str) -> None:
        self.item, self.column, self.fault = item, column, fault


@contextmanager
def naming_cells(name_item: Callable[[int], str], columns: Columns) -> Iterator[None]:
    """Turn a `CellError` into an `InputError` that names the item and the column."""
    try:
        yield
    except CellError as error:
        item = name_item(error.item)
        if error.column is None:
            raise InputError(f"The row of {item} {error.fault}.") from None
        column = columns.name(error.column)
        raise InputError(f"The value of {item} in {column} {error.fault}.") from None


def stored_values(table: Any) -> Array:
    """Return a dense table as it is, and the entries of a CSR matrix."""
    values: Array = table.data if is_sparse(table) else table
    return values


def refuse_cells(table: Any, wrong: Bools, fault: str) -> None:
    """Raise a `CellError` for the first of the `stored_values` that is wrong, if any is."""
    if wrong.any():
        at = int(wrong.argmax())
        item, column = entry_position(table, at) if is_sparse(table) else divmod(at, table.shape[1])
        raise CellError(item, column, fault)


def numeric_columns(X: Any) -> Columns:
    """Return a dense, sparse or Dask array of numbers."""
    table, names = X if isinstance(X, Columns) else (X, _column_names(X))
    if is_lazy(table) and np.isnan(table.shape).any():
        table = table.compute_chunk_sizes()
    table = table if is_sparse(table) or is_lazy(table) else as_numbers(table)
    return Columns(_two_dimensional(table), names)


def mixed_columns(X: Any) -> Columns:
    """Return a frame or an array whose values may be text. A list of texts is split by letter."""
    table, names = X if isinstance(X, Columns) else (X, _column_names(X))
    if is_frame(table):
        return Columns(_two_dimensional(table.copy()), names)
    if is_sparse(table) or is_lazy(table):
        raise InputError("This metric needs a dense table in memory.")
    if isinstance(table, np.ma.MaskedArray):
        table = np.where(np.ma.getmaskarray(table), None, table.astype(object))  # type: ignore[call-overload]
    if not isinstance(table, np.ndarray):
        table = np.array(table, dtype=object)  # or a NaN beside text would become "nan"
    if table.ndim == 1 and len(table) and all(isinstance(text, str) for text in table):
        table = _letters(table.tolist())
    return Columns(_two_dimensional(table), names)


def _letters(texts: list[str]) -> Array:
    for item, text in enumerate(texts):
        if len(text) != len(texts[0]):
            raise InputError(
                f"Texts are compared letter by letter, and item {item} has {len(text):,} where "
                f"item 0 has {len(texts[0]):,}. Align them, or give a function as the metric."
            )
    return np.array(texts).view("U1").reshape(len(texts), -1)


def are_objects(X: Any) -> bool:
    """Return whether the items are something other than the rows of a table of numbers."""
    if hasattr(X, "ndim"):
        return bool(X.ndim == 1)
    if not isinstance(X, list | tuple) or isinstance(X, Columns):
        return False
    try:
        return as_numbers(X).ndim != 2
    except InputError:
        return True


def object_column(X: Iterable[object]) -> Columns:
    """Return a one-dimensional array of any objects, which NumPy does not look into."""
    if isinstance(X, str):
        raise InputError(f"Expected a list of items, and got the one text {X[:40]!r}.")
    return Columns(np.fromiter(X, dtype=object))


def row_labels(X: Any) -> list[str] | None:
    """Return the index of a frame or a Series, unless it only counts from 0."""
    return axis_labels(X.index) if hasattr(X, "iloc") else None


def _column_names(X: Any) -> list[str] | None:
    return axis_labels(X.columns) if is_frame(X) else None


def _two_dimensional(table: Any) -> Any:
    if table.ndim != 2:
        raise InputError(
            f"Points need one row per item, and this array has shape {table.shape}. "
            "For a single feature, use reshape(-1, 1)."
        )
    if table.shape[0] and not table.shape[1]:
        raise InputError("The points have no features.")
    return table


def matching_columns(new: Any, names: list[str] | None, width: int) -> Any:
    """Return a new table's columns in the old order: by name if both have names, else as given."""
    table, own = new if isinstance(new, Columns) else (new, _column_names(new))
    if names is None or own is None or own == names:
        if len(shape := np.shape(table)) == 2 and shape[1] != width:
            raise InputError(
                f"The new rows have {counted(shape[1], 'column')}, and the data has {width:,}."
            )
        return table
    position = {name: at for at, name in enumerate(own)}
    if absent := [name for name in names if name not in position]:
        raise InputError(f"The new rows lack {counted(len(absent), 'column')}: {listed(absent)}.")
    wanted = set(names)
    if twice := repeated(tuple(names)) or repeated(tuple(x for x in own if x in wanted)):
        raise InputError(f"Two columns are named {twice!r}, so they cannot be matched by name.")
    order = [position[name] for name in names]
    if is_frame(table):
        return table.iloc[:, order]
    return (table.tocsr() if is_sparse(table) else table)[:, order]


def stacked(old: Any, new: Any) -> Any:
    """Return the new rows below the old ones, and as sparse or dense as those."""
    if not is_sparse(old):
        return np.concatenate([old, new.toarray() if is_sparse(new) else np.asarray(new)])
    from scipy import sparse

    return sparse.vstack([old, sparse.csr_array(new)], format="csr")


def format_weights(weights: Any, columns: Columns) -> list[str]:
    """Return weights as a saved setting: `name=weight`, or each in turn if there are no names."""
    values = column_weights(weights, columns).tolist()
    if columns.names is None:
        return list(map(repr, values))
    return [f"{name}={x!r}" for name, x in zip(columns.names, values, strict=True) if x != 1]


def parse_weights(texts: Sequence[str]) -> dict[str, float] | list[float] | None:
    """Undo `format_weights`. One text may hold several, as `a=2,b=0.5` does."""
    parts = [x for text in texts for x in (text.split(",") if text.count("=") != 1 else [text])]
    pairs = [part.rpartition("=") for part in parts]
    try:
        values = [float(value) for _, _, value in pairs]
    except ValueError:
        raise InputError(f"Give weights as age=2,colour=0.5; got {listed(texts)}.") from None
    names = [name.strip() for name, _, _ in pairs]
    return dict(zip(names, values, strict=True)) if any(names) else values or None


def column_weights(weights: Any, columns: Columns) -> Array:
    """Return a weight for each column, from a list of them or from a mapping of some by name."""
    width = columns.table.shape[1]
    if weights is None:
        return np.ones(width)
    if isinstance(weights, Mapping) or hasattr(weights, "iloc"):
        names = columns.names or list(map(str, range(width)))
        given = {str(name): weight for name, weight in weights.items()}
        if unknown := sorted(given.keys() - names):
            raise InputError(f"There is a weight for {listed(unknown)}, which is no feature.")
        weights = [given.get(name, 1.0) for name in names]
    values = as_numbers(weights).astype(np.float64)
    if values.shape != (width,):
        raise InputError(f"There are {counted(values.size, 'weight')} for {width:,} features.")
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise InputError("Weights must be finite and not negative, and one must be above 0.")
    return values
