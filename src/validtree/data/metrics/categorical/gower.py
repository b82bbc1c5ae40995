"""Gower's distance (Biometrics 27, 1971), with weights and ranks as Kaufman and Rousseeuw have it.

It is the weighted mean of min(|a − b|, 1) over the features that count for a pair: those that both
items have, but no boolean that is false in both. The table is n × d, with numbers divided by their
range, categories as whole numbers, and NaN for a gap. A pair takes O(d) time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from validtree.data.base import Rounding
from validtree.data.metrics.pair_by_pair import PairByPair
from validtree.runtime.arrays import Array, Bools, Floats, Ints, as_items
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans

_COLUMNS_AT_ONCE = 512
_JOINT_ABSENCE = 1e-300  # too little to change a sum, and enough to make 0 / 0 a distance of 0


class Gower(NamedTuple):
    """The metric for a table that is already coded.

    Attributes:
        asymmetric: Which features are booleans.
        rtol: The rounding of the narrowest type that a column had.
    """

    weights: Floats
    asymmetric: Bools
    rtol: float

    @property
    def name(self) -> str:
        return "gower"

    @property
    def rounding(self) -> Rounding:
        return Rounding(self.rtol, 1.0)

    def gaps(self, table: Array) -> Bools:
        """Return which values are missing."""
        return np.isnan(table)

    def on(self, features: Ints) -> "Gower":
        """Return the metric for these columns of the table."""
        return Gower(self.weights[features], self.asymmetric[features], self.rtol)

    def source(self, table: Array, name_item: Callable[[int], str]) -> "GowerRows":
        return GowerRows(table, name_item, self)


class GowerRows(PairByPair):
    """A `Source` of Gower's distances."""

    def __init__(self, table: Array, name_item: Callable[[int], str], metric: Gower) -> None:
        super().__init__(table, name_item)
        self._metric = metric._replace(weights=metric.weights / (metric.weights.max() or 1.0))
        self.cost: float = 2 + 0.4 * table.shape[1]

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile, own = np.empty((len(rows), len(columns))), self._matrix[rows]
        for start, stop in spans(len(columns), _COLUMNS_AT_ONCE):
            others = self._matrix[columns[start:stop]].T.copy()
            _fill_tile(self._metric, own, others, np.empty(stop - start), tile, start)
        return self._checked(tile, rows, columns)

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        distances = np.empty(len(low))
        _fill_pairs(self._metric, self._matrix, as_items(low), as_items(high), distances)
        return distances

    def _cause(self, value: float) -> str:
        return "they share no feature"


@helper
def _term(a: float, b: float, weight: float, asymmetric: bool) -> tuple[float, float]:
    """Return what one feature adds to the weighted differences, and to the weights."""
    difference = abs(a - b)
    counted = weight * _JOINT_ABSENCE if asymmetric & (a + b == 0) else weight
    is_shared = difference == difference
    capped = difference if difference < 1.0 else 1.0
    return (weight * capped if is_shared else 0.0), (counted if is_shared else 0.0)


@kernel
def _fill_tile(
    metric: Gower, rows: Floats, columns: Floats, counted: Floats, tile: Floats, start: int
) -> None:
    """Fill a tile's columns from `start` on. `rows` is items × d, and `columns` d × items."""
    for r in range(len(rows)):
        sums = tile[r, start : start + len(counted)]
        for c in range(len(sums)):
            sums[c] = counted[c] = 0.0
        for f in range(len(columns)):
            own, others = rows[r, f], columns[f]
            weight, asymmetric = metric.weights[f], metric.asymmetric[f]
            for c in range(len(sums)):
                difference, share = _term(own, others[c], weight, asymmetric)
                sums[c] += difference
                counted[c] += share
        for c in range(len(sums)):
            sums[c] /= counted[c]


@kernel
def _fill_pairs(metric: Gower, table: Floats, low: Ints, high: Ints, distances: Floats) -> None:
    for k in range(len(distances)):
        a, b = table[low[k]], table[high[k]]
        total = counted = np.float64(0.0)
        for f in range(len(a)):
            difference, share = _term(a[f], b[f], metric.weights[f], metric.asymmetric[f])
            total += difference
            counted += share
        distances[k] = total / counted
