"""A table of points: its features, labels and annotations, without totals and empty columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import isqrt
from typing import Any

import numpy as np

from validtree.formats.layouts.columns import is_text
from validtree.formats.layouts.matrices.pair_columns import LOOKS_LIKE_PAIRS, could_be_pairs
from validtree.formats.layouts.matrices.squares import LOOKS_LIKE_MATRIX, could_be_matrix
from validtree.formats.layouts.points.roles import Roles, choose_roles
from validtree.formats.layouts.points.summaries import (
    READ_COUNTERS,
    find_summaries,
    find_unnamed_sums,
    names_summary,
)
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Array, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans
from validtree.runtime.wording import counted, listed

_BLOCK_VALUES = 2**19
_SHARE_OF_ABSENCES = 0.1
_MOST_NAMESAKES = 2  # a summary may stand both above and below the items


@dataclass(frozen=True)
class FeatureTable:
    """Values with a row for each item, and the text that came with them."""

    values: Any
    labels: list[str] | None = None
    features: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)
    label_column: str | None = None
    """Where the labels came from, as a message names it."""
    metric: str | None = None
    """The metric that the file's content calls for."""
    has_words: bool = False
    """Whether some annotation was a column of words."""

    @property
    def n_items(self) -> int:
        """The number of items."""
        return int(self.values.shape[0])


def read_features(table: Table) -> FeatureTable:
    """Return the items of a table, checked for missing values."""
    roles = choose_roles(table)
    values, texts = table.read(roles.features, roles.beside)
    if table.settings.kind is None:
        _refuse_matrices(values, table)

    values, texts, rows = without_summary_rows(values, texts, table)
    columns = np.array(roles.features)
    if not table.settings.as_new_rows:
        values, columns = _without_empty_columns(values, columns, table)
    if table.header and not table.settings.features:
        values, columns = _without_summary_columns(values, columns, table)
    _check_finite(values, table, rows, columns)

    names = list(map(table.name, columns)) if table.header else None
    return labelled(FeatureTable(values, None, names), table, roles, texts)


def labelled(
    found: FeatureTable, table: Table, roles: Roles, texts: dict[int, list[str]]
) -> FeatureTable:
    """Return the features with their labels and annotations, which `texts` holds by column."""
    annotations: dict[str, list[str]] = {}
    for index in roles.annotations:
        annotations[table.unused_name(index, annotations)] = texts[index]
    has_words = any(is_text(table, at) for at in roles.annotations)
    found = replace(found, annotations=annotations, has_words=has_words)
    if roles.label is None:
        table.note_empty_rows()
        return found
    name, is_named = table.name(roles.label), table.header and table.header[roles.label]
    origin = listed([name]) if is_named else name
    return replace(found, labels=texts[roles.label], label_column=origin)


def _refuse_matrices(values: Array, table: Table) -> None:
    """Ask for the kind where only the numbers themselves show that these may be no points."""
    ask = table.settings.ask_kind
    if could_be_matrix(values):
        raise ask(LOOKS_LIKE_MATRIX)
    if table.width == 3 and could_be_pairs(values):
        raise ask(LOOKS_LIKE_PAIRS)
    odd = 8 * len(values) + 1  # a square, where the length is n (n − 1) / 2
    if table.width == 1 and table.header is None and len(values) > 1 and isqrt(odd) ** 2 == odd:
        raise ask("This column could be a condensed matrix")


def without_summary_rows(
    values: Array, texts: dict[int, list[str]], table: Table
) -> tuple[Array, dict[int, list[str]], range]:
    """Return the values and texts of the rows that are items, and those rows' numbers."""
    # Numbers beside the label may be totals themselves, and say nothing of what a row is.
    naming = [at for place, at in enumerate(texts) if not place or is_text(table, at)]
    rows = _item_rows(values, [texts[at] for at in naming], table)
    if len(rows) < len(values):
        values = values[rows.start : rows.stop]
        texts = {at: cells[rows.start : rows.stop] for at, cells in texts.items()}
    return values, texts, rows


def _item_rows(values: Array, texts: list[list[str]], table: Table) -> range:
    """Return the rows that are items: all but the summaries at the top and the bottom."""
    n = len(values)

    def text_of(row: int) -> str:
        return " ".join(cells[row] for cells in texts[:3]).strip()

    def label_of(row: int) -> str | None:
        """Return a row's name as a summary, unless items have it too, as the answer `Average`."""
        if not text_of(row):
            return "" if texts and texts[0].count("") <= min(_MOST_NAMESAKES, n - 2) else None
        named = (cells for cells in texts[:3] if names_summary(cells[row]))
        return next((x[row] for x in named if x.count(x[row]) <= _MOST_NAMESAKES), None)

    def describe(rows: Sequence[int]) -> str:
        return listed(text_of(row) or f"row {row + 1:,} of the data" for row in rows)

    def count_counters(rows: Iterable[int]) -> int:
        return len(list(takewhile(lambda row: texts and texts[0][row] in READ_COUNTERS, rows)))

    top, end = count_counters(range(n - 1)), n - count_counters(range(n - 1, 0, -1))
    if 0 < top + n - end < n:
        counters = describe([*range(top), *range(end, n)])
        table.notes.append(f"Left out, as counts of reads that belong to no gene: {counters}.")
        return range(top, end)
    below = find_summaries(values, label_of)
    if not below.n_rows:
        below = max(below, find_unnamed_sums(values))
    stop = n - below.n_rows
    start = find_summaries(values[:stop][::-1], lambda row: label_of(stop - 1 - row)).n_rows
    if left_out := [*range(start), *range(stop, n)]:
        table.notes.append(f"Left out, as a summary of the other rows: {describe(left_out)}.")
    if below.is_doubtful:
        table.notes.append(
            f"Kept as an item: {describe([n - 1])}. If it is a summary of the others, delete it."
        )
    return range(start, stop)


def _without_empty_columns(values: Array, columns: Ints, table: Table) -> tuple[Array, Ints]:
    if not (np.isnan(values[0]).any() and (empty := np.isnan(values).all(axis=0)).any()):
        return values, columns
    if empty.all():
        raise InputError("Every value is missing.")
    table.notes.append(f"Left out, having no values: {listed(map(table.name, columns[empty]))}.")
    return values[:, ~empty], columns[~empty]


def _without_summary_columns(values: Array, columns: Ints, table: Table) -> tuple[Array, Ints]:
    """Leave out totals of the rows at either side, which would count each feature twice."""

    def name_of(at: int) -> str:
        return table.name(columns[at])

    stop = len(columns) - find_summaries(values.T, name_of, are_columns=True).n_rows
    mirrored = values.T[:stop][::-1]
    start = find_summaries(mirrored, lambda at: name_of(stop - 1 - at), are_columns=True).n_rows
    if left_out := [*range(start), *range(stop, len(columns))]:
        table.notes.append(
            f"Left out, as a summary of the other columns: {listed(map(name_of, left_out))}. "
            f"{table.settings.spell('features')} can choose any column."
        )
    return values[:, start:stop], columns[start:stop]


def _check_finite(values: Array, table: Table, rows: range, columns: Ints) -> None:
    step = 1 + _BLOCK_VALUES // len(columns)
    if all(run_spans(lambda a, b: np.isfinite(values[a:b]).all(), len(values), step)):
        return
    settings = table.settings
    wrong = ~np.isfinite(values) if settings.missing in (None, "error") else np.isinf(values)
    if settings.as_new_rows:  # which may be distances to old items; points refuse it themselves
        wrong &= ~np.isinf(values)
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), len(columns))
        cell = table.describe(rows[row], columns[column])
        if np.isinf(values[row, column]):
            raise InputError(f"{cell}, and a feature must be finite.")
        choices = settings.spell("missing", "pairwise", "drop", "mean")
        if np.nanmin(values) > 0 and np.isnan(values).mean() > _SHARE_OF_ABSENCES:
            choices += f"; or, if a blank is a count of 0, {settings.spell('missing', 'zero')}"
        total = counted(int(np.isnan(values).sum()), "missing value")
        raise InputError(f"{cell}. The table has {total}: choose {choices}.")
