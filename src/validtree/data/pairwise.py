"""Distances worked out one pair at a time: around missing values, or by a user's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.data.folds import Fold, finish, step
from validtree.data.moments import mean_and_length
from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel

AS_IS, EXTRAPOLATED, UNIT, CENTRED, RANKED = range(5)
"""What is done with the features that two items share; from `UNIT` on, each includes the last."""


class _PairByPair(ABC):
    """A `Source` that always puts the earlier item first, and refuses what is no distance."""

    def __init__(self, matrix: Any, name_item: Callable[[int], str]) -> None:
        self._matrix, self._name_item = matrix, name_item
        self.n_items: int = matrix.shape[0]

    @abstractmethod
    def _evaluate(self, low: Ints, high: Ints) -> Floats: ...

    @abstractmethod
    def _cause(self, value: float) -> str: ...

    def pairs(self, first: Ints, second: Ints) -> Floats:
        apart = first != second
        low, high = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
        values = self._evaluate(low.astype(np.intp), high.astype(np.intp))
        for k in np.flatnonzero(~(values >= -1e-15))[:1]:
            pair = f"{self._name_item(low[k])} and {self._name_item(high[k])}"
            raise InputError(f"There is no distance between {pair}: {self._cause(values[k])}.")
        distances = np.zeros(len(first))
        distances[apart] = np.maximum(values, 0.0)
        return distances

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if rows is columns:
            tile = np.zeros((len(rows), len(rows)))
            above, below = np.triu_indices(len(rows), 1)
            tile[above, below] = tile[below, above] = self.pairs(rows[above], rows[below])
            return tile
        flat = self.pairs(np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
        return flat.reshape(len(rows), len(columns))


class CustomMetric(_PairByPair):
    """Distances from a Python function of two rows."""

    def __init__(
        self, matrix: Any, name_item: Callable[[int], str], function: Callable[..., float]
    ) -> None:
        super().__init__(matrix, name_item)
        self._function = function
        self.cost = 2e4

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        matrix = self._matrix
        row = (lambda i: matrix[[i]].toarray()[0]) if is_sparse(matrix) else matrix.__getitem__
        values = map(self._function, map(row, low.tolist()), map(row, high.tolist()))
        return np.fromiter(values, np.float64, len(low))

    def _cause(self, value: float) -> str:
        return f"the metric returned {value:g}"


class IncompleteRows(_PairByPair):
    """Distances over the features that both items have. For `RANKED`, values are ranks from 0."""

    def __init__(
        self, matrix: Array, name_item: Callable[[int], str], fold: Fold, treatment: int
    ) -> None:
        super().__init__(matrix, name_item)
        self._fold, self._treatment = fold, treatment
        self.cost: float = 6.0 * matrix.shape[1]

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        distances, scratch = np.empty(len(low)), np.empty((3, self._matrix.shape[1]))
        _fold_shared(self._matrix, self._fold, self._treatment, low, high, scratch, distances)
        return distances

    def _cause(self, value: float) -> str:
        if self._treatment < UNIT:
            return "they share no feature"
        return "they share too few features, or one of them does not vary on those"


@kernel
def _fold_shared(
    matrix: Array, fold: Fold, treatment: int, low: Ints, high: Ints, scratch: Floats, out: Floats
) -> None:
    for k in range(len(out)):
        shared = 0
        for f in range(matrix.shape[1]):
            a, b = matrix[low[k], f], matrix[high[k], f]
            scratch[0, shared], scratch[1, shared] = a, b
            shared += a == a and b == b
        for side in range(2 if treatment >= UNIT else 0):
            _standardize(scratch[side, :shared], treatment, scratch[2])
        sums = 0.0, 0.0
        for f in range(shared):
            sums = step(fold, sums, scratch[0, f], scratch[1, f])
        factor = matrix.shape[1] / shared if treatment == EXTRAPOLATED else 1.0
        out[k] = finish(fold, factor * sums[0], factor * sums[1]) if shared else np.nan


@helper
def _standardize(row: Floats, treatment: int, tally: Floats) -> None:
    """In place. A row with no length becomes NaN, and so does its distance."""
    if treatment == RANKED:
        _rank_again(row, tally)
    mean, length = mean_and_length(row, len(row), treatment >= CENTRED)
    for f in range(len(row)):
        row[f] = (row[f] - mean) * (1 / length)


@helper
def _rank_again(ranks: Floats, tally: Floats) -> None:
    """Close the holes that dropped features left in whole-number ranks; ties share their mean."""
    for rank in range(len(tally)):
        tally[rank] = 0.0
    for value in ranks:
        tally[int(value)] += 1.0
    below = 0.0
    for rank in range(len(tally)):
        tally[rank], below = below + tally[rank] / 2, below + tally[rank]
    for f in range(len(ranks)):
        ranks[f] = tally[int(ranks[f])]
