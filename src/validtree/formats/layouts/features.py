"""A table as `Points`: which columns are labels, notes and features, and preparing the features."""

from dataclasses import dataclass, field, replace
from math import isqrt
from typing import Any

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.formats.grids.sheet import Sheet
from validtree.formats.layouts.columns import choose_roles
from validtree.formats.layouts.pairs import LOOKS_LIKE_PAIRS, could_be_pairs
from validtree.formats.layouts.squares import LOOKS_LIKE_MATRIX, could_be_matrix
from validtree.formats.read.settings import Settings
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans
from validtree.runtime.wording import counted, listed

_BLOCK_VALUES = 2**19
_TOTALS = ("total", "totals", "sum", "grand total")


@dataclass(frozen=True)
class Table:
    """Numbers with a row for each item, and the text that came with them."""

    values: Any
    labels: list[str] | None = None
    features: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)

    def rows(self, kept: Array) -> "Table":
        """The table with only these rows, which keep their numbers as labels if they had none."""
        labels = self.labels or list(map(str, range(len(self.values))))
        notes = {name: [notes[row] for row in kept] for name, notes in self.annotations.items()}
        return Table(self.values[kept], [labels[row] for row in kept], self.features, notes)


def read_table(sheet: Sheet) -> Table:
    """The items of a sheet, checked for missing values."""
    settings, notes = sheet.settings, sheet.notes
    roles = choose_roles(sheet)
    texts = roles.annotations if roles.label is None else [roles.label, *roles.annotations]
    values, found = sheet.read(roles.features, texts)
    if settings.kind is None:
        _refuse_matrices(values, sheet)

    columns = np.array(roles.features)
    if np.isnan(values[0]).any() and (empty := np.isnan(values).all(axis=0)).any():
        if empty.all():
            raise InputError("Every value is missing.")
        notes.append(f"Left out, having no values: {listed(map(sheet.name, columns[empty]))}.")
        values, columns = values[:, ~empty], columns[~empty]
    _check_finite(values, sheet, columns)

    annotations: dict[str, list[str]] = {}
    for index in roles.annotations:
        name = sheet.name(index)
        annotations[f"{name} (column {index + 1})" if name in annotations else name] = found[index]
    labels = None if roles.label is None else found[roles.label]
    names = [sheet.header[index] for index in columns] if sheet.header else None
    if roles.label is not None and not settings.transpose:
        name, is_named = sheet.name(roles.label), sheet.header and sheet.header[roles.label]
        notes.append(f"Labels: {listed([name]) if is_named else name}.")
    table = Table(values, labels, names, annotations)
    if labels and labels[-1].lower() in _TOTALS and _ends_in_sums(values):
        notes.append(f"Left out the last row, {labels[-1]!r}, which sums the others.")
        return table.rows(np.arange(len(values) - 1))
    return table


def _refuse_matrices(values: Array, sheet: Sheet) -> None:
    """Ask for the kind where only the numbers themselves show that these may be no points."""
    ask = sheet.settings.ask_kind
    if could_be_matrix(values):
        raise ask(LOOKS_LIKE_MATRIX)
    if sheet.width == 3 and could_be_pairs(values):
        raise ask(LOOKS_LIKE_PAIRS)
    odd = 8 * len(values) + 1  # a square, where the length is n (n − 1) / 2
    if sheet.width == 1 and sheet.header is None and len(values) > 1 and isqrt(odd) ** 2 == odd:
        raise ask("This column could be a condensed matrix")


def _ends_in_sums(values: Array) -> bool:
    sums = np.nansum(values[:-1], axis=0)
    return len(values) > 2 and bool(np.isclose(values[-1], sums, rtol=1e-2).any())


def _check_finite(values: Array, sheet: Sheet, columns: Array) -> None:
    step = 1 + _BLOCK_VALUES // len(columns)
    if all(run_spans(lambda a, b: np.isfinite(values[a:b]).all(), len(values), step)):
        return
    settings = sheet.settings
    wrong = ~np.isfinite(values) if settings.missing in (None, "error") else np.isinf(values)
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), len(columns))
        cell = sheet.describe(row, columns[column])
        if np.isinf(values[row, column]):
            raise InputError(f"{cell}, and a feature must be finite.")
        choices = settings.spell("missing", "pairwise", "drop", "mean")
        total = counted(int(np.isnan(values).sum()), "missing value")
        raise InputError(f"{cell}. The table has {total}: choose {choices}.")


def as_points(table: Table, settings: Settings, notes: list[str]) -> Points:
    """The table, transposed, completed and scaled as the settings say."""
    settings.refuse(["symmetrize", "layout"], "points")
    if settings.transpose:
        if table.annotations:
            notes.append(f"Left out: {listed(table.annotations)}.")
        table = Table(table.values.T, table.features, table.labels)
    if is_sparse(table.values):
        settings.refuse(["standardize", "missing"], "sparse points")
    elif settings.missing in ("drop", "mean"):
        table = _completed(table, settings.missing, notes)
    if settings.standardize:
        table = replace(table, values=_standardized(table.values))
        notes.append("Scaled each feature to mean 0 and standard deviation 1.")
    points = Points(
        table.values,
        settings.metric or "euclidean",
        table.labels,
        "pairwise" if settings.missing == "pairwise" else "error",
        p=settings.p,
        annotations=table.annotations,
    )
    points.features = table.features
    return points


def _completed(table: Table, missing: str, notes: list[str]) -> Table:
    absent = np.isnan(table.values)
    if not absent.any():
        return table
    if missing == "mean":
        if absent.all(axis=0).any():
            raise InputError("A feature has no values, and so no mean to fill in.")
        notes.append(f"Filled {counted(int(absent.sum()), 'missing value')} with features' means.")
        means = np.nanmean(table.values, axis=0)
        return replace(table, values=np.where(absent, means, table.values))
    if (incomplete := absent.any(axis=1)).all():
        raise InputError("Every item has a missing value, so dropping those would leave none.")
    dropped = table.rows(np.flatnonzero(incomplete)).labels or []
    notes.append(f"Dropped {counted(len(dropped), 'item')} with missing values: {listed(dropped)}.")
    return table.rows(np.flatnonzero(~incomplete))


def _standardized(values: Array) -> Array:
    """As R's `scale`, but a constant feature becomes 0."""
    present = np.isfinite(values)
    count = present.sum(axis=0)
    # Measured from one of its own values, a constant feature is 0 to the bit.
    values = values.astype(np.float64) - values[present.argmax(axis=0), np.arange(len(count))]
    values -= values.sum(axis=0, where=present) / np.maximum(count, 1)
    values /= np.max(abs(values), axis=0, where=present, initial=np.finfo(float).tiny)
    spread = np.sqrt(np.sum(values**2, axis=0, where=present) / np.maximum(count - 1, 1))
    scaled: Array = values / np.where(spread > 0, spread, 1.0)
    return scaled
