"""Distances over the features that two items both have, eight pairs at a time."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.data.metrics.pairwise import PairByPair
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
"""What is done with the features that two items share; from `UNIT` on, each includes the last."""


class IncompleteRows(PairByPair):
    """A `Source` over rows with NaN for what is missing. For `RANKED`, values are ranks from 0."""

    def __init__(
        self, matrix: Array, name_item: Callable[[int], str], fold: Fold, treatment: int
    ) -> None:
        super().__init__(matrix, name_item)
        self._fold, self._treatment = fold, treatment
        self.cost: float = (8.0 if treatment == RANKED else 1.0) * matrix.shape[1]

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if self._treatment == RANKED:
            return super().tile(rows, columns)
        tile = np.empty((len(rows), len(columns)))
        items = as_items(rows), as_items(columns), rows is columns
        _fold_tile(self._matrix, self._fold, self._treatment, *items, *self._scratch(), tile)
        if np.isnan(tile.min(initial=0.0)):
            undefined = np.nonzero(np.isnan(tile))
            self.pairs(rows[undefined[0][:1]], columns[undefined[1][:1]])  # raises
        return tile

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        distances = np.empty(len(low))
        _fold_pairs(
            self._matrix, self._fold, self._treatment, low, high, *self._scratch(), distances
        )
        return distances

    def _scratch(self) -> tuple[Floats, Floats]:
        """Three blocks of features by lanes, and three vectors."""
        return np.empty((3, self._matrix.shape[1], WIDTH)), np.empty((3, WIDTH))

    def _cause(self, value: float) -> str:
        if self._treatment < UNIT:
            return "they share no feature"
        return "they share too few features, or one of them does not vary on those"


@kernel
def _fold_tile(
    matrix: Array,
    fold: Fold,
    treatment: int,
    rows: Ints,
    columns: Ints,
    mirrored: bool,
    blocks: Floats,
    lanes: Floats,
    tile: Floats,
) -> None:
    a, b, turned = blocks[0], blocks[1], blocks[2]
    for left in range(0, len(columns), WIDTH):
        count = min(WIDTH, len(columns) - left)
        for lane in range(WIDTH):
            for f in range(matrix.shape[1]):
                turned[f, lane] = matrix[columns[left + lane % count], f]
        for r in range(left + count if mirrored else len(rows)):
            row = matrix[rows[r]]
            for f in range(len(row)):
                own, others = broadcast(row[f]), load(turned, f * WIDTH)
                store(a, f * WIDTH, own + 0.0 * others)
                store(b, f * WIDTH, others + 0.0 * own)
            _fold_shared(fold, treatment, a, b, lanes)
            for c in range(left, left + count):
                tile[r, c] = 0.0 if rows[r] == columns[c] else lanes[0, c - left]
                if mirrored:
                    tile[c, r] = tile[r, c]


@kernel
def _fold_pairs(
    matrix: Array,
    fold: Fold,
    treatment: int,
    low: Ints,
    high: Ints,
    blocks: Floats,
    lanes: Floats,
    distances: Floats,
) -> None:
    for start in range(0, len(distances), WIDTH):
        count = min(WIDTH, len(distances) - start)
        for lane in range(WIDTH):
            a, b = matrix[low[start + lane % count]], matrix[high[start + lane % count]]
            for f in range(len(a)):
                blocks[0, f, lane], blocks[1, f, lane] = a[f] + 0 * b[f], b[f] + 0 * a[f]
            for side in range(2 if treatment == RANKED else 0):
                _rank_again(blocks[side, :, lane], blocks[2, :, 0])
        _fold_shared(fold, treatment, blocks[0], blocks[1], lanes)
        for lane in range(count):
            distances[start + lane] = lanes[0, lane]


@helper
def _or_zero(values: Vector) -> Vector:
    return maximum(values, 0.0) + minimum(values, 0.0)


@helper
def _fold_shared(fold: Fold, treatment: int, a: Floats, b: Floats, lanes: Floats) -> None:
    """Leaves the distances in `lanes[0]`, and may overwrite both blocks.

    A feature that either item lacks is NaN in both. It counts as 0, which adds nothing to any fold.
    """
    d, shared = len(a), broadcast(len(a))
    for at in range(0, d * WIDTH, WIDTH):
        shared = shared - differs(load(a, at), load(a, at))
    for side in range(2 if treatment >= UNIT else 0):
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
        defined = lanes[2, lane] > 0
        lanes[0, lane] = finish(fold, lanes[0, lane], lanes[1, lane]) if defined else np.nan


@helper
def _standardize(block: Floats, shared: Vector, centre: bool, scale: Floats) -> None:
    """In place. The mean is kept within the values, so that a constant row has length 0."""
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
