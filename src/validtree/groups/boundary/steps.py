"""How the position on a line changes from an item to its neighbours."""

from math import nan, sqrt

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel

_NEAREST = 4
_OUTLYING = 25.0  # times the upper quartile of the squares


class Steps:
    """Only neighbours that are on the line count, and only its items cost time."""

    def __init__(self, neighbors: Ints) -> None:
        self._neighbors, self._known = neighbors, np.full(len(neighbors), nan)

    def drift(self, items: Ints, position: Floats) -> Floats:
        """For each item, the mean step to its neighbours and itself."""
        count, total, _ = self._sums(items, position, self._neighbors.shape[1])
        drift: Floats = total / (1 + count)
        return drift

    def size(self, items: Ints, position: Floats) -> float:
        """The root mean square of the steps to the nearest few, but for those of outliers."""
        count, _, squares = self._sums(items, position, _NEAREST)
        moving = np.sort(squares[squares > 0])  # in a sample, most items have no neighbour
        if not len(moving):
            return 0.0
        usual = squares <= _OUTLYING * moving[-len(moving) // 4]
        return sqrt(squares @ usual / (count @ usual))

    def _sums(self, items: Ints, position: Floats, nearest: int) -> Floats:
        sums = np.zeros((3, len(items)))
        _add_steps(self._neighbors, nearest, items, position, self._known, sums)
        return sums


@kernel
def _add_steps(
    neighbors: Ints, nearest: int, items: Ints, position: Floats, known: Floats, sums: Floats
) -> None:
    for at in range(len(items)):
        known[items[at]] = position[at]
    for at in range(len(items)):
        for place in range(nearest):
            step = known[neighbors[items[at], place]] - position[at]
            if step == step:
                sums[0, at] += 1
                sums[1, at] += step
                sums[2, at] += step * step
    for at in range(len(items)):
        known[items[at]] = nan
