"""A table of numbers, categories, booleans and dates, as a frame for Gower's distance."""

import csv
from typing import Any

import numpy as np

from validtree.formats.grids.cells import MISSING_TEXTS, TRUTHS, is_date
from validtree.formats.grids.table import Table
from validtree.formats.layouts.columns import find_column, find_columns, is_text
from validtree.formats.layouts.features import FeatureTable, item_rows, labelled
from validtree.formats.layouts.roles import choose_roles
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed

_NO_ANSWER = MISSING_TEXTS - {"None"}  # which is an answer to many questions


def read_mixed(table: Table) -> FeatureTable:
    """Return the items, with a frame whose columns' types say what each holds."""
    import pandas as pd

    levels = {**table.grid.declared_orders, **_given_orders(table)}
    named = {*find_columns(table, table.settings.categorical), *levels}
    roles = choose_roles(table, categories=named)
    words = named.union(table.grid.declared_texts, (x for x in roles.features if is_text(table, x)))
    numeric = [at for at in roles.features if at not in words]
    values, texts = table.read(
        numeric, [*roles.beside, *sorted(words.intersection(roles.features))]
    )
    rows = item_rows(values, list(texts.values()), table) if numeric else range(len(values))
    texts = {at: cells[rows.start : rows.stop] for at, cells in texts.items()}
    columns: dict[int, Any] = dict(zip(numeric, values[rows.start : rows.stop].T, strict=True))
    for at in words.intersection(roles.features):
        columns[at] = _typed(table, at, texts[at], levels.get(at), at in named)
    frame = pd.DataFrame({at: columns[at] for at in roles.features})
    frame.columns = names = list(map(table.name, roles.features))
    return labelled(FeatureTable(frame, None, names), table, roles, texts)


def _given_orders(table: Table) -> dict[int, list[str]]:
    """Return the levels of each column that a setting such as `rating=low,high` orders."""
    orders = {}
    for text in table.settings.ordered:
        name, _, levels = text.partition("=")
        if not levels:
            example = table.settings.spell("ordered", "rating=low,fair,good")
            raise InputError(f"List the levels of {name!r} in order, as in {example}.")
        orders[find_column(table, name)] = next(csv.reader([levels], skipinitialspace=True))
    return orders


def _typed(
    table: Table, at: int, cells: list[str], levels: list[str] | None, is_named: bool
) -> Any:
    """Return a column of text as ordered categories, booleans, dates or categories."""
    import pandas as pd

    answers = set(cells) - (_NO_ANSWER | table.missing_codes).difference(levels or ())
    column = np.array([cell if cell in answers else None for cell in cells], dtype=object)
    if levels is not None:
        if unknown := sorted(answers.difference(levels)):
            raise InputError(f"{table.name(at)!r} has levels outside its order: {listed(unknown)}.")
        return pd.Categorical(column, list(dict.fromkeys(levels)), ordered=True)
    if answers and not is_named:
        if all(answer.lower() in TRUTHS for answer in answers):
            return pd.array([cell and cell.lower() == "true" for cell in column], dtype="boolean")
        if all(map(is_date, answers)):
            try:
                return pd.to_datetime(column, format="ISO8601", utc=True)
            except ValueError as error:
                cause = str(error).splitlines()[0]
                raise InputError(f"{table.name(at)!r} holds a wrong date: {cause}") from None
    return pd.Categorical(column)
