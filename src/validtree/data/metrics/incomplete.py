"""Distances over the features that two items both have, eight pairs at a time.

This is pairwise deletion. Each pair is ranked, centred and scaled anew on its shared features, in
O(d) time. A block is features × 8 lanes, with one item of a pair in each lane.
"""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.data.metrics.pair_by_pair import PairByPair
from validtree.runtime.arrays import Array, Floats, Ints, as_items
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import (
    WIDTH,
    Vector,
    broadcast,
    differs,
    load,
    maximum,
    minimum,
    store,
)

AS_IS, EXTRAPOLATED, UNIT, CENTRED, RANKED = range(5)
"""A metric's *treatment* of the features that two items share.

`EXTRAPOLATED` scales the sums up to all features. `UNIT` scales each row to length 1, `CENTRED`
first subtracts its mean, and `RANKED` first ranks its values.
"""


class _Table(NamedTuple):
    """Rows with NaN for what is missing, and their metric. For `RANKED`, values are ranks from 0.

    Attributes:
        fewest: The number of shared features under which a pair has no distance.
    """

    matrix: Array
    fold: Fold
    treatment: int
    fewest: int


class IncompleteRows(PairByPair):
    """A `Source` over rows with NaN for what is missing."""

    def __init__(
        self, matrix: Array, name_item: Callable[[int], str], fold: Fold, treatment: int
    ) -> None:
        super().__init__(matrix, name_item)
        # On one feature every cosine is ±1, and on two every correlation is.
        fewest = 3 if treatment >= CENTRED else 2 if treatment == UNIT else 1
        self._table = _Table(matrix, fold, treatment, min(fewest, matrix.shape[1]))
        self.cost: float = (8.0 if treatment == RANKED else 1.0) * matrix.shape[1]

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if self._table.treatment == RANKED:
            return super().tile(rows, columns)
        tile = np.empty((len(rows), len(columns)))
        items = as_items(rows), as_items(columns)
        _fold_tile(self._table, *items, rows is columns, self._scratch(), tile)
        return self._checked(tile, rows, columns)

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        distances = np.empty(len(low))
        _fold_pairs(self._table, low, high, self._scratch(), distances)
        return distances

    def _scratch(self) -> tuple[Floats, Floats]:
        """Return room for three blocks of features × lanes, and for three vectors."""
        return np.empty((3, self._matrix.shape[1], WIDTH)), np.empty((3, WIDTH))

    def _cause(self, value: float) -> str:
        if self._table.treatment < UNIT:
            return "they share no feature"
        fewest = self._table.fewest
        return f"they share under {fewest} features, or one of them does not vary on those"


@kernel
def _fold_tile(
    table: _Table,
    rows: Ints,
    columns: Ints,
    symmetric: bool,
    scratch: tuple[Floats, Floats],
    tile: Floats,
) -> None:
    """Fill a tile, eight columns at a time. Adding 0 times a value copies only its NaN."""
    matrix, (blocks, lanes) = table.matrix, scratch
    a, b, packed = blocks[0], blocks[1], blocks[2]
    for left in range(0, len(columns), WIDTH):
        count = min(WIDTH, len(columns) - left)
        for lane in range(WIDTH):
            for f in range(matrix.shape[1]):
                packed[f, lane] = matrix[columns[left + lane % count], f]
        for r in range(left + count if symmetric else len(rows)):
            row = matrix[rows[r]]
            for f in range(len(row)):
                own, others = broadcast(row[f]), load(packed, f * WIDTH)
                store(a, f * WIDTH, own + 0.0 * others)
                store(b, f * WIDTH, others + 0.0 * own)
            _fold_shared(table, a, b, lanes)
            for c in range(left, left + count):
                tile[r, c] = 0.0 if rows[r] == columns[c] else lanes[0, c - left]
                if symmetric:
                    tile[c, r] = tile[r, c]


@kernel
def _fold_pairs(
    table: _Table, low: Ints, high: Ints, scratch: tuple[Floats, Floats], distances: Floats
) -> None:
    matrix, (blocks, lanes) = table.matrix, scratch
    for start in range(0, len(distances), WIDTH):
        count = min(WIDTH, len(distances) - start)
        for lane in range(WIDTH):
            a, b = matrix[low[start + lane % count]], matrix[high[start + lane % count]]
            for f in range(len(a)):
                blocks[0, f, lane], blocks[1, f, lane] = a[f] + 0 * b[f], b[f] + 0 * a[f]
            if table.treatment == RANKED:
                for side in range(2):
                    _rank_again(blocks[side, :, lane], blocks[2, :, 0])
        _fold_shared(table, blocks[0], blocks[1], lanes)
        for lane in range(count):
            distances[start + lane] = lanes[0, lane]


@helper
def _or_zero(values: Vector) -> Vector:
    """Return the values with 0 for NaN."""
    return maximum(values, 0.0) + minimum(values, 0.0)


@helper
def _fold_shared(table: _Table, a: Floats, b: Floats, lanes: Floats) -> None:
    """Put the distances between two blocks in `lanes[0]`. The blocks may be overwritten.

    A feature that either item lacks is NaN in both. It counts as 0, which adds nothing to any fold.
    """
    fold, treatment = table.fold, table.treatment
    d, shared = len(a), broadcast(len(a))
    for at in range(0, d * WIDTH, WIDTH):
        shared = shared - differs(load(a, at), load(a, at))
    if treatment >= UNIT:
        for side in range(2):
            _standardize(b if side else a, shared, treatment >= CENTRED, lanes[side])
    sums = broadcast(0.0), broadcast(0.0)
    for at in range(0, d * WIDTH, WIDTH):
        sums = step(fold, sums, _or_zero(load(a, at)), _or_zero(load(b, at)))
    if treatment >= UNIT:  # a row with no length has no distance
        shared = shared * (1.0 + 0.0 * load(lanes, 0) * load(lanes, WIDTH))
    factor = d / shared if treatment == EXTRAPOLATED else broadcast(1.0)
    store(lanes, 0, factor * sums[0])
    store(lanes, WIDTH, factor * sums[1])
    store(lanes, 2 * WIDTH, shared)
    for lane in range(WIDTH):
        defined = lanes[2, lane] >= table.fewest
        lanes[0, lane] = finish(fold, lanes[0, lane], lanes[1, lane]) if defined else np.nan


@helper
def _standardize(block: Floats, shared: Vector, centre: bool, scale: Floats) -> None:
    """Scale each lane to length 1. Its mean is kept within its values, so a constant has none."""
    mean, squares, low, high = broadcast(0.0), broadcast(0.0), broadcast(np.inf), broadcast(-np.inf)
    if centre:
        for at in range(0, block.size, WIDTH):
            values = load(block, at)
            mean, low, high = mean + _or_zero(values), minimum(values, low), maximum(values, high)
        mean = minimum(maximum(mean / shared, low), high)
    for at in range(0, block.size, WIDTH):
        centred = load(block, at) - mean
        squares = squares + maximum(centred * centred, 0.0)
    store(scale, 0, squares)
    for lane in range(WIDTH):
        scale[lane] = 1 / sqrt(scale[lane])
    factor = load(scale, 0)
    for at in range(0, block.size, WIDTH):
        store(block, at, (load(block, at) - mean) * factor)


@helper
def _rank_again(ranks: Floats, tally: Floats) -> None:
    """Close the holes that dropped features left in whole-number ranks; ties share their mean."""
    for rank in range(len(tally)):
        tally[rank] = 0.0
    for value in ranks:
        if value == value:
            tally[int(value)] += 1.0
    below = 0.0
    for rank in range(len(tally)):
        tally[rank], below = below + tally[rank] / 2, below + tally[rank]
    for f in range(len(ranks)):
        if ranks[f] == ranks[f]:
            ranks[f] = tally[int(ranks[f])]
