"""A table of numbers, categories, booleans and dates, as a frame for Gower's distance."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from validtree.data.features.spelling import ANY_SPELLING, plain_spelling
from validtree.formats.grids.cells import TRUTHS, is_date, missing_answers
from validtree.formats.layouts.columns import find_columns, is_text
from validtree.formats.layouts.points.features import FeatureTable, labelled, without_summary_rows
from validtree.formats.layouts.points.roles import choose_roles
from validtree.formats.tables.table import Table
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed

_FEWEST_QUESTIONS, _FEWEST_LEVELS = 3, 4  # that suggest a scale
_FEWEST_QUANTITIES = 13  # fewer numbers with a unit may be bands, such as "5 years"
_QUANTITY = re.compile(r"[-+]?\d[\d.,]*\s+(\D+)")


def read_mixed(table: Table) -> FeatureTable:
    """Return the items, with a frame whose columns' types say what each holds."""
    import pandas as pd

    given, scales = _given_orders(table)
    levels = {**table.grid.declared_orders, **given}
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
    answers = {
        at: _answers(table, texts[at], levels.get(at, ()))
        for at in sorted(words.intersection(roles.features))
    }
    levels |= _fitted_scales(table, scales, {at: answers[at] for at in answers if at not in named})
    named.update(levels)
    for at, counts in answers.items():
        if at in levels:
            columns[at] = _ordered(table, at, texts[at], counts, levels[at])
        else:
            columns[at] = _typed(table, at, texts[at], counts, at in named)
    _note_shared_answers(table, {at: answers[at] for at in answers if at not in named})
    frame = pd.DataFrame({at: columns[at] for at in roles.features})
    frame.columns = names = list(map(table.name, roles.features))
    frame.attrs[ANY_SPELLING] = [table.name(at) for at in roles.features if at in words - named]
    return labelled(FeatureTable(frame, None, names), table, roles, texts)


def _given_orders(table: Table) -> tuple[dict[int, list[str]], list[list[str]]]:
    """Return the levels of the columns that `ordered` names, and the scales that name none."""
    orders: dict[int, list[str]] = {}
    scales = []
    for text in table.settings.ordered:
        name, _, rest = text.partition("=")
        is_named = bool(rest) and ('"' not in name or name in (table.header or ()))
        levels = next(csv.reader([rest if is_named else text], skipinitialspace=True), [])
        if is_named:
            orders |= dict.fromkeys(find_columns(table, [name]), levels)
        elif len(levels) > 1:
            scales.append(levels)
        else:
            example = table.settings.spell("ordered", "rating=low,fair,good", "low,fair,good")
            raise InputError(f"List the levels of {name!r} in order, as in {example}.")
    return orders, scales


def _answers(table: Table, cells: list[str], levels: Collection[str]) -> Counter[str]:
    """Return how often each answer is given. Missing values and their codes are no answers."""
    codes = set(map(plain_spelling, table.missing_codes))
    counts = Counter(cells)
    missing = missing_answers(counts)
    for cell in counts.keys() - levels:
        if cell in missing or plain_spelling(cell) in codes:
            del counts[cell]
    return counts


def _fitted_scales(
    table: Table, scales: list[list[str]], answers: dict[int, Counter[str]]
) -> dict[int, list[str]]:
    """Return a scale for each column: the one with the most of its answers, if over half."""

    def n_within(scale: list[str], counts: Counter[str]) -> int:
        levels = set(map(plain_spelling, scale))
        within = {x: n for x, n in counts.items() if plain_spelling(x) in levels}
        # One common word, such as "No", does not put other answers on a scale.
        return sum(within.values()) if len(within) > 1 or len(counts) == 1 else 0

    fitted = {}
    for at, counts in answers.items():
        best = max(scales, key=partial(n_within, counts=counts), default=[])
        if 2 * n_within(best, counts) > counts.total():
            fitted[at] = best
    for scale in scales:
        if scale not in fitted.values() and not table.settings.as_new_rows:
            raise InputError(f"No feature has its answers on the scale {listed(scale)}.")
    return fitted


def _note_shared_answers(table: Table, answers: dict[int, Counter[str]]) -> None:
    """Point out columns of categories that have the same answers, as Likert items do."""
    columns_of = defaultdict(list)
    for at, counts in answers.items():
        columns_of[frozenset(counts)].append(at)
    for shared, columns in columns_of.items():
        if len(columns) >= _FEWEST_QUESTIONS and len(shared) >= _FEWEST_LEVELS:
            table.notes.append(
                f"{listed(map(table.name, columns))} have the same answers, which are taken as "
                f"unordered: {listed(sorted(shared))}. If they are a scale, list it in order with "
                f"{table.settings.spell('ordered')}."
            )


def _ordered(
    table: Table, at: int, cells: list[str], counts: Counter[str], levels: list[str]
) -> Any:
    """Return a column of text as ordered categories."""
    import pandas as pd

    level_of = {plain_spelling(level): level for level in levels}
    meaning = {x: x if x in levels else level_of.get(plain_spelling(x)) for x in counts}
    if unknown := sorted(answer for answer, level in meaning.items() if level is None):
        raise InputError(
            f"{table.name(at)!r} has answers outside its order: {listed(unknown)}. Add them to it "
            f"or, if they stand for no answer, name them with {table.settings.spell('na')}."
        )
    return pd.Categorical(list(map(meaning.get, cells)), list(dict.fromkeys(levels)), ordered=True)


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


def _refuse_quantities(table: Table, at: int, answers: set[str]) -> None:
    """Ask about many numbers with one unit, such as `5.2 km`: as categories, none would be near."""
    units = {found and found[1] for found in map(_QUANTITY.fullmatch, answers)}
    if len(answers) >= _FEWEST_QUANTITIES and len(units) == 1 and (unit := units.pop()):
        raise InputError(
            f"{table.name(at)!r} holds numbers with the unit {unit!r}. Remove it from the cells "
            f"or, if they are categories, use {table.settings.spell('categorical')}."
        )


def _typed(table: Table, at: int, cells: list[str], counts: Counter[str], is_named: bool) -> Any:
    """Return a column of text as booleans, dates or categories."""
    import pandas as pd

    meaning = {cell: cell for cell in counts} if is_named else _usual_spellings(table, at, counts)
    answers, column = set(meaning.values()), np.array(list(map(meaning.get, cells)), dtype=object)
    if answers and not is_named:
        _refuse_quantities(table, at, answers)
        if all(answer.lower() in TRUTHS for answer in answers):
            return pd.array([cell and cell.lower() == "true" for cell in column], dtype="boolean")
        if all(map(is_date, answers)):
            try:
                return pd.to_datetime(column, format="ISO8601", utc=True)
            except ValueError as error:
                cause = str(error).splitlines()[0]
                raise InputError(f"{table.name(at)!r} holds a wrong date: {cause}") from None
    return pd.Categorical(column)
