"""Sparse rows turned on their side, so that one row can meet many at once."""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.data.metrics.rows import SparseRows, standard
from validtree.runtime.arrays import Floats, Ints, as_items
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans

_WIDEST = 1024  # columns, whose sums should stay in the nearest cache


class Postings(NamedTuple):
    """Feature f is held by the items at `place[bounds[f]:bounds[f + 1]]` of some list.

    Attributes:
        value: Their standardised values.
        absent: For each place, the standardised value of a feature that its item lacks.
    """

    bounds: Ints
    place: Ints
    value: Floats
    absent: Floats


def _postings_of(rows: SparseRows, items: Ints) -> Postings:
    count = (rows.indptr[items + 1] - rows.indptr[items]).sum()
    bounds = np.zeros(rows.n_features + 2, np.int64)
    postings = Postings(bounds, np.empty(count, np.uint32), np.empty(count), np.empty(len(items)))
    _post(rows, items, postings)
    return postings


def sparse_tile(fold: Fold, table: SparseRows, rows: Ints, columns: Ints) -> Floats:
    """The distance of every row item to every column item."""
    if len(rows) < min(len(columns), 64):  # too few to repay turning the columns
        return np.ascontiguousarray(sparse_tile(fold, table, columns, rows).T)
    tile = np.empty((len(rows), len(columns)))
    for start, stop in spans(len(columns), _WIDEST):
        postings = _postings_of(table, columns[start:stop])
        _fold_rows(fold, table, rows, postings, np.empty((3, stop - start)), tile, start)
    return tile


def sums_alone(fold: Fold, table: SparseRows) -> Floats:
    """Each row's sum against a row of zeros."""
    sums = np.empty(len(table.indptr) - 1)
    _sum_alone(fold, table, sums)
    return sums


def quick_sums(fold: Fold, table: SparseRows, alone: Floats, rows: Ints, columns: Ints) -> Floats:
    """A tile of sums: the two rows' `alone`, corrected on the few features that they share.

    They round differently from the fold's own, unless all values are small whole numbers.
    """
    tile, postings = np.empty((len(rows), len(columns))), _postings_of(table, as_items(columns))
    _sum_shared(fold, table, as_items(rows), postings, alone[rows], alone[columns], tile)
    return tile


@kernel
def _post(rows: SparseRows, items: Ints, postings: Postings) -> None:
    """A counting sort. The counts stand two places on, so that filling leaves the bounds behind."""
    bounds = postings.bounds
    for item in items:
        for at in range(rows.indptr[item], rows.indptr[item + 1]):
            bounds[rows.indices[at] + 2] += 1
    total = 0
    for f in range(len(bounds)):
        total += bounds[f]
        bounds[f] = total
    for place in range(len(items)):
        item = items[place]
        shift, scale = standard(rows, item)
        postings.absent[place] = (0.0 - shift) * scale
        for at in range(rows.indptr[item], rows.indptr[item + 1]):
            to = bounds[rows.indices[at] + 1]
            bounds[rows.indices[at] + 1] = to + 1
            postings.place[to], postings.value[to] = place, (rows.values[at] - shift) * scale


@helper
def _add(fold: Fold, first: Floats, second: Floats, at: int, a: float, b: float) -> None:
    """The second sum is stored first, so that the compiler drops it where it has not changed."""
    sums = step(fold, (first[at], second[at]), a, b)
    second[at], first[at] = sums[1], sums[0]


@kernel
def _fold_rows(
    fold: Fold,
    table: SparseRows,
    rows: Ints,
    postings: Postings,
    scratch: Floats,
    tile: Floats,
    left: int,
) -> None:
    """A feature that the row lacks changes only its holders' sums; any other changes all."""
    bounds, place, value, absent = postings
    first, second, column = scratch[0], scratch[1], scratch[2]
    for r in range(len(rows)):
        shift, scale = standard(table, rows[r])
        at, end = table.indptr[rows[r]], table.indptr[rows[r] + 1]
        for c in range(len(absent)):
            first[c], second[c], column[c] = 0.0, 0.0, absent[c]
        done = 0
        while True:
            stored = table.indices[at] if at < end else table.n_features
            f = done if table.shifted else stored
            for k in range(np.uint64(bounds[done]), np.uint64(bounds[f])):
                _add(fold, first, second, place[k], 0.0, value[k])
            if f == table.n_features:
                break
            own = ((table.values[at] if f == stored else 0.0) - shift) * scale
            for k in range(bounds[f], bounds[f + 1]):
                column[place[k]] = value[k]
            for c in range(len(column)):
                _add(fold, first, second, c, own, column[c])
            for k in range(bounds[f], bounds[f + 1]):
                column[place[k]] = absent[place[k]]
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
        scale, sums[item] = standard(table, item)[1], 0.0
        for at in range(table.indptr[item], table.indptr[item + 1]):
            sums[item] += _term(fold, table.values[at] * scale, 0.0)


@kernel
def _sum_shared(
    fold: Fold,
    table: SparseRows,
    rows: Ints,
    postings: Postings,
    row_sums: Floats,
    column_sums: Floats,
    tile: Floats,
) -> None:
    bounds, place, value, _ = postings
    for r in range(len(rows)):
        sums, own, scale = tile[r], row_sums[r], standard(table, rows[r])[1]
        for c in range(len(sums)):
            sums[c] = own + column_sums[c]
        for at in range(table.indptr[rows[r]], table.indptr[rows[r] + 1]):
            f, a = table.indices[at], table.values[at] * scale
            for k in range(np.uint64(bounds[f]), np.uint64(bounds[f + 1])):
                b = value[k]
                sums[place[k]] += _term(fold, a, b) - _term(fold, a, 0.0) - _term(fold, b, 0.0)
