"""The role of each column in a table of points: label, annotation or feature."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from validtree.formats.grids.cells import TRUTHS, all_whole, word_share
from validtree.formats.grids.header_inference import counts_up, names_items
from validtree.formats.grids.sheet import Sheet
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_CLASS_NAMES = re.compile(r"label|class|cluster|group|target|species|category|type", re.IGNORECASE)
# Below these shares of words, a column holds numbers and its words are reported as bad cells.
_WORDS_IN_FIRST, _WORDS_IN_OTHERS = 0.5, 0.75
_FEWEST_ROW_NUMBERS, _FEWEST_RISING = 4, 20


class Roles(NamedTuple):
    """Columns, by their numbers from 0."""

    label: int | None
    annotations: list[int]
    features: list[int]


def choose_roles(sheet: Sheet) -> Roles:
    """What the settings say, and for the other columns what their names and first cells do."""
    settings = sheet.settings
    label = None if settings.label is None else find_column(sheet, settings.label)
    annotated = find_columns(sheet, settings.annotate)
    chosen = find_columns(sheet, settings.features or sheet.grid.features)
    taken = {label, *annotated}
    free = sorted(set(range(sheet.width)).difference(taken, chosen))
    texts = [index for index in free if is_text(sheet, index) or _is_code(sheet, index)]

    features = [index for index in chosen or sorted({*free} - {*texts}) if index not in taken]
    if not features and not chosen:  # then TRUE and FALSE are the data, and no notes on it
        features = [index for index in texts if _is_logical(sheet.column(index))]
        texts = sorted({*texts} - {*features})
    if not features:
        first = listed(sheet.sample[0])
        raise InputError(f"No column holds numbers to cluster on. The first row reads {first}.")
    if not chosen:
        _refuse_row_numbers(sheet, features)
    elif unused := len(free) - len(texts):
        sheet.notes.append(f"Left out {counted(unused, 'other column')} of numbers.")
    label = _best_label(sheet, texts) if label is None else label
    return Roles(label, sorted({*texts, *annotated} - {label}), features)


def is_text(sheet: Sheet, index: int) -> bool:
    """Whether a column holds words, rather than numbers with perhaps some bad cells."""
    return word_share(sheet.column(index)) > (_WORDS_IN_OTHERS if index else _WORDS_IN_FIRST)


def _is_code(sheet: Sheet, index: int) -> bool:
    """Whether a column's numbers name or class the items, and measure nothing."""
    cells, name = sheet.column(index), sheet.header[index] if sheet.header else None
    if sheet.width == 1 or not any(cells):
        return False
    if index == 0 and (name == "" or any(re.fullmatch(r"0\d+", cell) for cell in cells)):
        return True
    is_named = name and (names_items(name) or _CLASS_NAMES.fullmatch(name))
    return bool(is_named) and (all_whole(filter(None, cells)) or word_share(cells) > 0)


def _is_logical(cells: list[str]) -> bool:
    return any(cell.lower() in TRUTHS for cell in cells)


def _refuse_row_numbers(sheet: Sheet, features: list[int]) -> None:
    if len(features) == 1 or len(sheet.sample) < _FEWEST_ROW_NUMBERS:
        return
    for index in features:
        if counts_up(cells := sheet.column(index)) or (index == 0 and _keeps_rising(cells)):
            name = (sheet.header and sheet.header[index]) or str(index + 1)
            label = sheet.settings.spell("label", name)
            keep = sheet.settings.spell("features", f"{features[0] + 1}:{features[-1] + 1}")
            raise InputError(
                f"Column {name!r} reads {', '.join(cells[:3])}, … like a row number. If it is one, "
                f"use {label}; if it is a feature, {keep}."
            )


def _keeps_rising(cells: list[str]) -> bool:
    """Whether these are whole numbers in order, as row numbers are once some rows have gone."""
    if len(cells) < _FEWEST_RISING or not all_whole(cells):
        return False
    return all(before < after for before, after in pairwise(map(float, cells)))


def _best_label(sheet: Sheet, texts: list[int]) -> int | None:
    """The column that tells the items apart best: words before numbers, and then the first."""

    def merit(index: int) -> tuple[bool, bool, bool]:
        cells, name = sheet.column(index), sheet.header[index] if sheet.header else None
        is_distinct = len(set(cells)) == len(cells) and not _is_logical(cells)
        is_named = (name == "" and index == 0) or names_items(name or "")
        return is_distinct and word_share(cells) > 0, is_distinct, is_named

    # A class may happen to have no repeats in a small table; it then yields to any identifier.
    named = [index for index in texts if merit(index)[2]]
    texts = [i for i in texts if not (named and _CLASS_NAMES.fullmatch(sheet.name(i)))]
    best = max(texts, key=merit, default=None)
    return best if best is not None and (merit(best)[1] or (best == 0 and merit(0)[2])) else None


def find_column(sheet: Sheet, name: str) -> int:
    """A column by its name, in any case, or by its number from 1."""
    header = sheet.header or []
    for fold in str, str.casefold:
        if found := [at for at, cell in enumerate(header) if fold(cell) == fold(name)]:
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are named {name!r}. Give its number.")
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= sheet.width:
        return int(name) - 1
    known = f"are {listed(header[: sheet.width])}" if header else f"go from 1 to {sheet.width:,}"
    raise InputError(f"There is no column {name!r}. The columns {known}.")


def find_columns(sheet: Sheet, lists: Sequence[str]) -> list[int]:
    """The columns in lists such as `a,b,c` and `first:last`, in the table's order."""
    header = set(sheet.header or ())

    def expand(part: str) -> Iterable[int]:
        first, colon, last = part.partition(":")
        if part in header or not colon:
            return [find_column(sheet, part)]
        low = find_column(sheet, first) if first else 0
        high = find_column(sheet, last) if last else sheet.width - 1
        return range(min(low, high), max(low, high) + 1)

    parts = (part for text in lists for part in ([text] if text in header else text.split(",")))
    return sorted({index for part in parts for index in expand(part.strip())})
