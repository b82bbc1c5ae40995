"""Points in long form, with a row for each item and feature: `plot,species,count`."""

from dataclasses import replace
from typing import Any

import numpy as np

from validtree.formats.grids.cells import as_seen
from validtree.formats.grids.texts import factorize, look_alikes
from validtree.formats.layouts.columns import find_column, find_columns, is_text
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.tables.patterns import is_distinct
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.wording import counted, listed

_FEWEST_ROWS = 6


def refuse_long_form(table: Table) -> None:
    """Ask about a column of numbers beside two that repeat, but never together."""
    if table.width != 3 or len(table.sample) < _FEWEST_ROWS or table.settings.features:
        return
    items, features = table.column(0), table.column(1)
    if not is_text(table, 1) or is_text(table, 2) or is_distinct(items) or is_distinct(features):
        return
    is_named = is_text(table, 0)
    if not is_named and 2 * len(set(items)) > len(items):  # a measurement repeats now and then
        return
    if len(set(zip(items, features, strict=True))) == len(items):
        spell = table.settings.spell
        raise InputError(
            f"This seems to have a row for each {table.name(0)!r} and {table.name(1)!r}. If so, "
            f"use {spell('layout', 'long')}; if each row is an item, "
            f"{spell('features', '3' if is_named else '1,3')}."
        )


def read_long(table: Table) -> FeatureTable:
    """Return the table with a row for each item. What is not listed is missing."""
    item, feature, value = _columns(table)
    numbers, texts = table.body([value], [item, feature])
    (labels, rows), (names, columns) = (_names(table, at, texts[at]) for at in (item, feature))
    places = rows * np.int64(len(names)) + columns
    distinct, counts = np.unique(places, return_counts=True)
    if len(distinct) < len(places):
        row, column = divmod(int(distinct[counts.argmax()]), len(names))
        raise InputError(
            f"{listed([labels[row], names[column]])} is listed {counts.max():,} times."
        )
    require_memory(8 * len(labels) * len(names), "This table", "Save it as a sparse matrix.")
    values = np.full((len(labels), len(names)), np.nan)
    values[rows, columns] = numbers[:, 0]
    if table.settings.missing in (None, "error") and (n_absent := int(np.isnan(values).sum())):
        choices = table.settings.spell("missing", "zero", "pairwise", "drop", "mean")
        raise InputError(f"{counted(n_absent, 'value')} would be missing: choose {choices}.")
    return FeatureTable(values, labels, names, label_column=listed([table.name(item)]))


def on_features(found: FeatureTable, names: list[str]) -> FeatureTable:
    """Return a table from the long form with just these features, missing where it lists none."""
    position = {name: at for at, name in enumerate(found.features or ())}
    if position.keys().isdisjoint(names):
        raise InputError(f"It lists none of the features, such as {listed(names[:3])}.")
    padded = np.column_stack([found.values, np.full(found.n_items, np.nan)])
    return replace(found, values=padded[:, [position.get(x, -1) for x in names]], features=names)


def _names(table: Table, index: int, cells: Any) -> tuple[list[str], Ints]:
    """Return a column's distinct names, and each row's code."""
    spellings, codes = factorize(cells)
    names, merged = factorize(list(map(as_seen, spellings)))
    if "" in spellings:
        raise InputError(f"{table.describe(int((codes == spellings.index('')).argmax()), index)}.")
    if both := look_alikes(names)[0]:
        table.notes.append(f"In {table.name(index)!r}, took these for different: {listed(both)}.")
    return names, merged[codes]


def _columns(table: Table) -> tuple[int, int, int]:
    """Return the columns of the items, the features and the values."""
    settings = table.settings
    start = int(table.header is not None and table.header[0] == "" and table.width > 3)
    item = start if settings.label is None else find_column(table, settings.label)
    values = find_columns(table, settings.features) or [table.width - 1]
    taken = {item, *values, *find_columns(table, settings.annotate)}
    others = [at for at in range(start, table.width) if at not in taken]
    if len(others) != 1 or len(values) != 1 or item in values:
        raise InputError(
            f"The long form has three columns: the item ({settings.spell('label')}), the feature "
            f"and its value ({settings.spell('features')}). Set any others aside with "
            f"{settings.spell('annotate')}."
        )
    return item, others[0], values[0]
