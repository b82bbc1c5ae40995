"""A list of pairs, such as Mash, fastANI and `snp-dists -m` write, as a matrix."""

import re
from math import comb
from typing import Any
from unicodedata import normalize

import numpy as np

from validtree.data.labels import repeated
from validtree.formats.grids.cells import all_whole, as_seen, is_word, word_share
from validtree.formats.grids.header_inference import diagonal, is_level, names_pairs
from validtree.formats.grids.sheet import Sheet
from validtree.formats.grids.texts import numbered
from validtree.formats.layouts.columns import find_columns, is_text
from validtree.formats.layouts.squares import Matrix, exact, names_its_rows
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

LOOKS_LIKE_PAIRS = "This looks like a list of pairs and their values"
_BETWEEN = "\uffff"  # no character


def _start(sheet: Sheet) -> int:
    """The column of each pair's first item: after row names from R or pandas, or after a value."""
    if sheet.width == 3:
        return int(not is_text(sheet, 0) and is_text(sheet, 1) and is_text(sheet, 2))
    return int(sheet.header is not None and sheet.header[0] == "" and sheet.width > 3)


def _ends(sheet: Sheet) -> tuple[list[str], list[str]]:
    return sheet.column(_start(sheet)), sheet.column(_start(sheet) + 1)


def looks_like_pairs(sheet: Sheet) -> bool:
    """Whether a table that may hold points is more likely a list of pairs."""
    first, second = _ends(sheet)
    columns = sheet.width - _start(sheet)
    if columns < 2 or not all(first + second) or names_its_rows(sheet):
        return False
    if sheet.header and names_pairs(sheet.header[_start(sheet) :]) and _are_names(first, second):
        return columns < 4 or not all_whole(first)
    if re.fullmatch(r"\d+/\d+", sheet.sample[0][-1]) and columns == 5:  # Mash's shared hashes
        return True
    distinct = len(set(zip(first, second, strict=True))) / len(first)
    if distinct < 0.5 or all_whole(first + second) or not _are_names(first, second):
        return False
    names, others = set(first), set(second)
    if len(names | others) > 2 and 2 * len(names & others) >= min(len(names), len(others)):
        return True
    # With no name in common, two signs of three will do.
    return (sheet.header is None) + (columns == 3) + (len(names) == 1 < len(others)) >= 2


def could_be_pairs(values: Array) -> bool:
    """Whether three columns could be pairs of numbered items, and their values."""
    if values.shape[1] != 3 or not (values[:100, :2] == np.floor(values[:100, :2])).all():
        return False
    items, ends = np.unique(values[:, :2], return_inverse=True)
    (first, second), n, rows = ends.reshape(-1, 2).T, len(items), len(values)
    is_complete = rows in (n * (n - 1) // 2, n * (n + 1) // 2, n * (n - 1), n * n)
    has_no_gap = items[0] in (0, 1) and items[-1] == items[0] + n - 1
    is_graph = (first != second).all() and (has_no_gap or rows > 2 * n)
    return n > 2 and (is_complete or is_graph) and len(np.unique(first * n + second)) == rows


def _are_names(first: list[str], second: list[str]) -> bool:
    """Whether two columns are alike: both whole numbers, both words, or with a word in common."""
    are_words = min(word_share(first), word_share(second)) > 0.5
    return are_words or all_whole(first + second) or any(map(is_word, set(first) & set(second)))


def holds_pairs(sheet: Sheet) -> bool:
    """Whether a table of distances or similarities is a list of pairs, and not a matrix."""
    if sheet.settings.layout:
        return sheet.settings.layout == "pairs"
    first, second = _ends(sheet)
    columns = sheet.width - _start(sheet)
    if columns < 2 or names_its_rows(sheet):
        return False
    rows = len(first)
    if sheet.header and names_pairs(sheet.header[_start(sheet) :]) and _are_names(first, second):
        return rows != columns or not _is_square(sheet)
    if not all_whole(first + second):
        # A table of points may begin with a name and a class.
        is_table = sheet.header and len(set(first).difference(second)) == rows and columns > 3
        return _are_names(first, second) and not is_table
    if columns == 5 and rows != 5 and len(set(first)) < rows:  # Mash or fastANI, on numbers
        return len(set(zip(first, second, strict=True))) == rows and not _is_square(sheet)
    if columns > 3 or (rows <= columns and _is_square(sheet)):
        return False
    if rows in (1, columns):
        raise InputError(
            "These numbers could be a matrix or a list of pairs. "
            f"Say which with {sheet.settings.spell('layout', 'matrix', 'pairs')}."
        )
    return True


def _is_square(sheet: Sheet) -> bool:
    """Whether a small table has the level diagonal, or the symmetry, of a matrix."""
    rows = sheet.sample
    mirrored = [sheet.column(index) for index in range(sheet.width)] == rows
    return mirrored or is_level(diagonal(rows)) or is_level(diagonal(rows, 1))


def read_pairs(sheet: Sheet) -> Matrix:
    """The matrix of a list of pairs: dense if the list is complete, and otherwise sparse."""
    start, value_column = _start(sheet), _value_column(sheet)
    columns = find_columns(sheet, sheet.settings.items) or [start, start + 1]
    if len(columns) != 2:
        raise InputError(f"{sheet.settings.spell('items')} takes two columns.")
    numbers, texts = sheet.body([] if value_column is None else [value_column], columns)
    values = np.ones(len(numbers)) if value_column is None else numbers[:, 0].astype(np.float64)
    labels, first, second = _items(*texts.values())
    if "" in labels:
        blank = labels.index("")
        row = int(((first == blank) | (second == blank)).argmax())
        raise InputError(f"{sheet.describe(row, columns[int(first[row] != blank)])}: no item.")
    rows = np.flatnonzero(first != second)
    for row in rows[np.isnan(values[rows])][:1]:
        raise InputError(f"{sheet.describe(row, value_column or 0)}, where a value is needed.")

    # In the order of these keys, a pair's lines stand together, and its two directions apart.
    low, high = np.minimum(first, second), np.maximum(first, second)
    keys = (2 * (low * np.int64(len(labels)) + high) + (first > second))[rows]
    rows, keys = rows[order := np.argsort(keys)], keys[order]
    again = 1 + np.flatnonzero(keys[1:] == keys[:-1])
    for at in again[values[rows[again]] != values[rows[again - 1]]][:1]:
        here, there = (
            sheet.describe(row, value_column or 0) for row in sorted(rows[at - 1 : at + 1])
        )
        pair = listed([labels[first[rows[at]]], labels[second[rows[at]]]])
        raise InputError(f"The pair {pair} is listed twice, and differently. {here}. {there}.")
    bounds = np.flatnonzero(np.diff(keys >> 1, prepend=-1, append=-2))
    forth, back = rows[bounds[:-1]], rows[bounds[1:] - 1]  # one line, if a pair is listed once
    ends = low[forth], high[forth]
    # Laid out so, the entries of each row are in order already.
    places = np.concatenate(ends[::-1]), np.concatenate(ends)
    return _matrix(values[np.concatenate([back, forth])], places, labels, sheet)


def _value_column(sheet: Sheet) -> int | None:
    settings, start = sheet.settings, _start(sheet)
    settings.refuse(["label"], "a list of pairs")
    if sheet.width < 2 or len(chosen := find_columns(sheet, settings.features)) > 1:
        raise InputError("A list of pairs has two columns of items, and one of values.")
    if not chosen and sheet.width == 2:
        if settings.kind == "distances":
            raise InputError(
                "These pairs have no distances. If they are links, they are similarities."
            )
        return None
    index = chosen[0] if chosen else (start + 2) % sheet.width
    if sheet.column(index)[0].startswith("{"):
        raise InputError(
            "These pairs end in NetworkX's dictionaries. Write them with write_weighted_edgelist."
        )
    if sheet.width > start + 3:
        sheet.notes.append(f"Took the values from {listed([sheet.name(index)])}.")
    return index


def _items(first: Any, second: Any) -> tuple[list[str], Ints, Ints]:
    """The items in the order in which they appear, and each pair as their numbers."""
    labels, numbers = numbered(first, second)
    if not "".join(labels).isascii():
        labels, merged = numbered(list(map(as_seen, labels)))
        numbers = merged[numbers]
    return labels, numbers[::2], numbers[1::2]


def _check_look_alikes(labels: list[str], n_pairs: int, sheet: Sheet) -> None:
    """A slip of the pen makes a new item, which no header is there to contradict."""
    text = _BETWEEN.join(labels)
    folded = normalize("NFKC", text).casefold().replace("_", " ")
    if folded == text and "." not in text:
        return
    keys = [key.strip(".") for key in folded.split(_BETWEEN)]
    if len(keys) > len(labels) or (key := repeated(tuple(keys))) is None:
        return
    both = listed([label for label, own in zip(labels, keys, strict=True) if own == key][:2])
    if n_pairs == comb(len(set(keys)), 2):
        raise InputError(f"Every pair would be listed if {both} were one item. Spell them alike.")
    sheet.notes.append(f"Took these for two different items: {both}.")


def _matrix(values: Floats, places: tuple[Ints, Ints], labels: list[str], sheet: Sheet) -> Matrix:
    """The matrix with these entries, which hold each pair both ways."""
    n, n_pairs = len(labels), len(values) // 2
    absent = comb(n, 2) - n_pairs
    _check_look_alikes(labels, n_pairs, sheet)
    form = f"a list of {counted(n_pairs, 'pair')}"
    if not absent:
        square = np.zeros((n, n))
        square[places] = values
        return Matrix(exact(square), form, labels)
    from scipy.sparse import coo_array

    meaning = "farther than any listed" if sheet.settings.kind == "distances" else "similarity 0"
    sheet.notes.append(f"Not listed, and so taken as {meaning}: {counted(absent, 'pair')}.")
    return Matrix(coo_array((values, places), shape=(n, n)), form, labels)
