"""How the position on a line changes from an item to its neighbours."""

from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel

_NEAREST = 4


class Steps(NamedTuple):
    """Only neighbours that are on the line count.

    Attributes:
        drift: For each item, the mean step to its neighbours and itself.
        size: The root mean square of the steps to the nearest few.
    """

    drift: Floats
    size: float


class Stepper:
    """Measures steps at the cost of the items on the line."""

    def __init__(self, neighbors: Ints) -> None:
        self._neighbors, self._known = neighbors, np.full(len(neighbors), nan)

    def measure(self, items: Ints, position: Floats) -> Steps:
        drift = np.empty(len(items))
        return Steps(drift, _measure(self._neighbors, items, position, self._known, drift))


@kernel
def _measure(neighbors: Ints, items: Ints, position: Floats, known: Floats, drift: Floats) -> float:
    for at in range(len(items)):
        known[items[at]] = position[at]
    squares, n_squares = 0.0, 0
    for at in range(len(items)):
        total, count = 0.0, 1
        for place in range(neighbors.shape[1]):
            step = known[neighbors[items[at], place]] - position[at]
            if step == step:
                total, count = total + step, count + 1
                if place < _NEAREST:
                    squares, n_squares = squares + step * step, n_squares + 1
        drift[at] = total / count
    for item in items:
        known[item] = nan
    return sqrt(squares / n_squares) if n_squares else 0.0
