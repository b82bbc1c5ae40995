"""A list of pairs, such as Mash, fastANI and `snp-dists -m` write, as a matrix."""

import re
from math import comb
from typing import NamedTuple

import numpy as np

from validtree.formats.grids.cells import all_whole, as_integer, as_seen, is_word
from validtree.formats.grids.texts import factorize, look_alikes
from validtree.formats.layouts.matrices.matrix import Matrix, with_exact_integers
from validtree.formats.layouts.matrices.pair_columns import item_columns, value_column
from validtree.formats.tables.column_names import names_pair_member
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_LABELS_COMPARED = 100


class _Pairs(NamedTuple):
    """The items' labels, and for each line its two items, by number, and its value."""

    labels: list[str]
    first: Ints
    second: Ints
    values: Floats


def read_pairs(table: Table) -> Matrix:
    """Return the matrix of a list of pairs: dense if the list is complete, and otherwise sparse."""
    items = item_columns(table)
    value = value_column(table, items)
    pairs = _read_lines(table, items, value)
    if value is None and _begins_with_header(pairs, table):
        pairs = _Pairs(
            pairs.labels[2:], pairs.first[1:] - 2, pairs.second[1:] - 2, pairs.values[1:]
        )
    pairs = _in_numeric_order(pairs)
    low, high, forth, back = _distinct_pairs(pairs, table, value or 0)
    # Laid out so, the entries of each row are in order already.
    places = np.concatenate([high, low]), np.concatenate([low, high])
    return _matrix(pairs.values[np.concatenate([back, forth])], places, pairs.labels, table)


def _read_lines(table: Table, items: list[int], value: int | None) -> _Pairs:
    """Read every line, and number the items in the order in which they appear."""
    numbers, texts = table.body([] if value is None else [value], items)
    values = np.ones(len(numbers)) if value is None else numbers[:, 0].astype(np.float64)
    labels, codes = factorize(*texts.values())
    are_floats = as_integer(labels[0]) != labels[0] and all_whole(map(as_integer, labels))
    if are_floats or not "".join(labels).isascii():  # `numpy.savetxt` writes 1 as 1.0e+00
        labels, merged = factorize(list(map(as_integer if are_floats else as_seen, labels)))
        codes = merged[codes]
    if "" in labels:
        row, side = divmod(int((codes == labels.index("")).argmax()), 2)
        raise InputError(f"{table.describe(row, items[side])}: no item.")
    return _Pairs(labels, codes[::2], codes[1::2], values)


def _begins_with_header(pairs: _Pairs, table: Table) -> bool:
    """Return whether the first of some bare links, such as `person,friend`, is their header.

    A header's names are in no other link. Nor are those of two items that are linked only to each
    other, so the names must also be usual in a header, or be written unlike all of the items.
    """
    names, others = pairs.labels[:2], pairs.labels[2 : 2 + _LABELS_COMPARED]
    if table.header or table.settings.header is not None or pairs.second[0] != 1 or not others:
        return False
    if min(pairs.first[1:].min(), pairs.second[1:].min()) < 2 or not all(map(is_word, names)):
        return False
    settings, patterns = table.settings, set(map(_spelling_pattern, others))
    is_unlike = patterns.isdisjoint(map(_spelling_pattern, names))
    is_connected = len(pairs.labels) < 2 * len(pairs.first)
    if any(map(names_pair_member, names)) or (is_unlike and len(patterns) == 1 and is_connected):
        table.notes.append(
            f"Took {listed(names)} for a header. If they are items, use "
            f"{settings.spell('header', False)}."
        )
        return True
    if is_connected and (is_unlike or all(re.fullmatch(r"\D{3,}", name) for name in names)):
        raise InputError(
            f"The first line, {listed(names)}, could be a link or the names of the columns. "
            f"Say which with {settings.spell('header', True, False)}."
        )
    return False


def _spelling_pattern(label: str) -> tuple[bool, bool]:
    return label[0].isupper(), any(map(str.isdigit, label))


def _in_numeric_order(pairs: _Pairs) -> _Pairs:
    """Sort items whose labels are whole numbers, so that item i is row i of the matrix."""
    labels = pairs.labels
    if not "".join(labels).isdecimal():
        return pairs
    order = np.argsort(np.fromiter(map(float, labels), np.float64), kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    labels = list(map(labels.__getitem__, order.tolist()))
    return _Pairs(labels, rank.take(pairs.first), rank.take(pairs.second), pairs.values)


def _distinct_pairs(pairs: _Pairs, table: Table, value: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Return each pair's lower and higher item, and its line in either direction.

    A pair that is listed one way only has that line twice.
    """
    labels, first, second, values = pairs
    rows = np.flatnonzero(first != second)
    if len(blank := rows[np.isnan(values[rows])]):
        raise InputError(f"{table.describe(blank[0], value)}, where a value is needed.")
    # In the order of these keys, a pair's lines stand together, and its two directions apart.
    # Lines with equal keys must have equal values, so their order does not matter.
    low, high = np.minimum(first, second), np.maximum(first, second)
    keys = (2 * (low * np.int64(len(labels)) + high) + (first > second))[rows]
    rows, keys = rows[order := np.argsort(keys)], keys[order]
    again = 1 + np.flatnonzero(keys[1:] == keys[:-1])
    if len(differing := again[values[rows[again]] != values[rows[again - 1]]]):
        lines = np.sort(rows[keys == keys[differing[0]]])
        one, other = lines[0], lines[np.argmax(values[lines] != values[lines[0]])]
        raise InputError(
            f"The pair {listed([labels[first[one]], labels[second[one]]])} is listed twice, and "
            f"differently. {table.describe(one, value)}. {table.describe(other, value)}."
        )
    starts = np.flatnonzero(np.diff(keys >> 1, prepend=-1, append=-2))
    forth, back = rows[starts[:-1]], rows[starts[1:] - 1]
    return low[forth], high[forth], forth, back


def _check_look_alikes(labels: list[str], n_pairs: int, table: Table) -> None:
    """Report labels that differ only by a slip of the pen, which makes a new item."""
    both, n_distinct = look_alikes(labels)
    if not both:
        return
    if n_pairs == comb(n_distinct, 2):
        raise InputError(
            f"Every pair would be listed if {listed(both)} were one item. Spell them alike."
        )
    table.notes.append(f"Took these for two different items: {listed(both)}.")


def _matrix(values: Floats, places: tuple[Ints, Ints], labels: list[str], table: Table) -> Matrix:
    """Return the matrix with these entries, which hold each pair both ways."""
    n, n_pairs = len(labels), len(values) // 2
    absent = comb(n, 2) - n_pairs
    _check_look_alikes(labels, n_pairs, table)
    form = f"a list of {counted(n_pairs, 'pair')}"
    if not absent:
        square = np.zeros((n, n))
        square[places] = values
        return Matrix(with_exact_integers(square), form, labels, is_pair_list=True)
    from scipy.sparse import coo_array

    meaning = "farther than any listed" if table.settings.kind == "distances" else "similarity 0"
    table.notes.append(f"Not listed, and so taken as {meaning}: {counted(absent, 'pair')}.")
    return Matrix(coo_array((values, places), shape=(n, n)), form, labels, is_pair_list=True)
