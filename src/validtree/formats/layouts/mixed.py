"""A table of numbers, categories, booleans and dates, as a frame for Gower's distance."""

import csv
from collections import Counter
from typing import Any

import numpy as np

from validtree.data.features.spelling import ANY_SPELLING, plain_spelling
from validtree.formats.grids.cells import MISSING_TEXTS, TRUTHS, is_date
from validtree.formats.layouts.columns import find_column, find_columns, is_text
from validtree.formats.layouts.features import FeatureTable, labelled, without_summary_rows
from validtree.formats.layouts.roles import choose_roles
from validtree.formats.tables.table import Table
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
    if numeric:
        values, texts, _ = without_summary_rows(values, texts, table)
    columns: dict[int, Any] = dict(zip(numeric, values.T, strict=True))
    for at in words.intersection(roles.features):
        columns[at] = _typed(table, at, texts[at], levels.get(at), at in named)
    frame = pd.DataFrame({at: columns[at] for at in roles.features})
    frame.columns = names = list(map(table.name, roles.features))
    frame.attrs[ANY_SPELLING] = [table.name(at) for at in roles.features if at in words - named]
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


def _usual_spellings(table: Table, at: int, counts: Counter[str]) -> dict[str, str]:
    """Return the commonest spelling of each answer, such as `red` for `Red` and `red.`."""
    usual: dict[str, str] = {}
    meaning = {x: usual.setdefault(plain_spelling(x), x) for x, _ in counts.most_common()}
    if rare := [cell for cell in meaning if meaning[cell] != cell]:
        table.notes.append(
            f"In {table.name(at)!r}, took {listed(rare)} for {listed(meaning[x] for x in rare)}. "
            f"{table.settings.spell('categorical')} keeps a column's spellings apart."
        )
    return meaning


def _typed(
    table: Table, at: int, cells: list[str], levels: list[str] | None, is_named: bool
) -> Any:
    """Return a column of text as ordered categories, booleans, dates or categories."""
    import pandas as pd

    blank = (_NO_ANSWER | table.missing_codes).difference(levels or ())
    counts = Counter(cell for cell in cells if cell not in blank)
    meaning = {cell: cell for cell in counts} if is_named else _usual_spellings(table, at, counts)
    answers, column = set(meaning.values()), np.array(list(map(meaning.get, cells)), dtype=object)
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
