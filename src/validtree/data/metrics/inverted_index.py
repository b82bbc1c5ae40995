"""Tiles of distances between sparse rows, through an inverted index of the tile's columns.

The index is the CSC form of those items' rows, built by counting sort in O(entries + d). An exact
tile then takes, for each row, its entries times the columns, plus the index's entries. The quick
sums visit only the features that a pair shares, as a sparse matrix product does (Gustavson, 1978).
"""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.data.metrics.rows import SparseRows, shift_and_scale
from validtree.runtime.arrays import Floats, Ints, as_items
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans

_TILE_COLUMNS = 1024  # columns, whose sums should stay in the nearest cache


class InvertedIndex(NamedTuple):
    """Feature f is held by the items at `holder[indptr[f]:indptr[f + 1]]` of some list.

    Attributes:
        value: Their standardised values.
        absent: For each holder, the standardised value of a feature that its item lacks.
    """

    indptr: Ints
    holder: Ints
    value: Floats
    absent: Floats


def _invert(rows: SparseRows, items: Ints) -> InvertedIndex:
    count = (rows.indptr[items + 1] - rows.indptr[items]).sum()
    indptr = np.zeros(rows.n_features + 2, np.int64)
    index = InvertedIndex(indptr, np.empty(count, np.uint32), np.empty(count), np.empty(len(items)))
    _fill_index(rows, items, index)
    return index


def sparse_tile(fold: Fold, table: SparseRows, rows: Ints, columns: Ints) -> Floats:
    """Return the distance of every row item to every column item."""
    if len(rows) < min(len(columns), 64):  # too few to repay indexing the columns
        return np.ascontiguousarray(sparse_tile(fold, table, columns, rows).T)
    tile = np.empty((len(rows), len(columns)))
    for start, stop in spans(len(columns), _TILE_COLUMNS):
        index = _invert(table, columns[start:stop])
        _fold_rows((fold, table), rows, index, np.empty((3, stop - start)), tile, start)
    return tile


def sums_alone(fold: Fold, table: SparseRows) -> Floats:
    """Return each row's sum against a row of zeros."""
    sums = np.empty(len(table.indptr) - 1)
    _sum_alone(fold, table, sums)
    return sums


def quick_sums(fold: Fold, table: SparseRows, alone: Floats, rows: Ints, columns: Ints) -> Floats:
    """Return a tile of sums: the two rows' `alone`, corrected on the few features that they share.

    They round differently from the fold's own, unless all values are small whole numbers.
    """
    tile, index = np.empty((len(rows), len(columns))), _invert(table, as_items(columns))
    _sum_shared(fold, table, as_items(rows), index, (alone[rows], alone[columns]), tile)
    return tile


@kernel
def _fill_index(rows: SparseRows, items: Ints, index: InvertedIndex) -> None:
    """Counting-sort the entries. Counts stand two places on, so that filling leaves `indptr`."""
    indptr = index.indptr
    for item in items:
        for at in range(rows.indptr[item], rows.indptr[item + 1]):
            indptr[rows.indices[at] + 2] += 1
    total = 0
    for f in range(len(indptr)):
        total += indptr[f]
        indptr[f] = total
    for holder in range(len(items)):
        item = items[holder]
        shift, scale = shift_and_scale(rows, item)
        index.absent[holder] = (0.0 - shift) * scale
        for at in range(rows.indptr[item], rows.indptr[item + 1]):
            to = indptr[rows.indices[at] + 1]
            indptr[rows.indices[at] + 1] = to + 1
            index.holder[to], index.value[to] = holder, (rows.values[at] - shift) * scale


@helper
def _add(fold: Fold, first: Floats, second: Floats, at: int, a: float, b: float) -> None:
    """Add a feature to a pair's sums. Storing the second first lets LLVM drop it if unused."""
    sums = step(fold, (first[at], second[at]), a, b)
    second[at], first[at] = sums[1], sums[0]


@kernel
def _fold_rows(
    points: tuple[Fold, SparseRows],
    rows: Ints,
    index: InvertedIndex,
    scratch: Floats,
    tile: Floats,
    left: int,
) -> None:
    """Fill a tile. A feature that the row lacks changes only the sums of its holders."""
    (fold, table), (indptr, holder, value, absent) = points, index
    first, second, column = scratch[0], scratch[1], scratch[2]
    for r in range(len(rows)):
        shift, scale = shift_and_scale(table, rows[r])
        at, end = table.indptr[rows[r]], table.indptr[rows[r] + 1]
        for c in range(len(absent)):
            first[c], second[c], column[c] = 0.0, 0.0, absent[c]
        done = 0
        while True:
            stored = table.indices[at] if at < end else table.n_features
            f = done if table.shifted else stored
            for k in range(np.uint64(indptr[done]), np.uint64(indptr[f])):
                _add(fold, first, second, holder[k], 0.0, value[k])
            if f == table.n_features:
                break
            own = ((table.values[at] if f == stored else 0.0) - shift) * scale
            for k in range(indptr[f], indptr[f + 1]):
                column[holder[k]] = value[k]
            for c in range(len(column)):
                _add(fold, first, second, c, own, column[c])
            for k in range(indptr[f], indptr[f + 1]):
                column[holder[k]] = absent[holder[k]]
            at, done = at + (f == stored), f + 1
        distances = tile[r, left:]
        for c in range(len(absent)):
            distances[c] = finish(fold, first[c], second[c])


@helper
def _term(fold: Fold, a: float, b: float) -> float:
    return float(step(fold, (0.0, 0.0), a, b)[0])


@kernel
def _sum_alone(fold: Fold, table: SparseRows, sums: Floats) -> None:
    for item in range(len(sums)):
        scale, sums[item] = shift_and_scale(table, item)[1], 0.0
        for at in range(table.indptr[item], table.indptr[item + 1]):
            sums[item] += _term(fold, table.values[at] * scale, 0.0)


@kernel
def _sum_shared(
    fold: Fold,
    table: SparseRows,
    rows: Ints,
    index: InvertedIndex,
    alone: tuple[Floats, Floats],
    tile: Floats,
) -> None:
    (indptr, holder, value, _), (row_sums, column_sums) = index, alone
    for r in range(len(rows)):
        sums, own, scale = tile[r], row_sums[r], shift_and_scale(table, rows[r])[1]
        for c in range(len(sums)):
            sums[c] = own + column_sums[c]
        for at in range(table.indptr[rows[r]], table.indptr[rows[r] + 1]):
            f, a = table.indices[at], table.values[at] * scale
            for k in range(np.uint64(indptr[f]), np.uint64(indptr[f + 1])):
                b = value[k]
                sums[holder[k]] += _term(fold, a, b) - _term(fold, a, 0.0) - _term(fold, b, 0.0)
