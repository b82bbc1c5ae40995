"""From a valley's strength to a false-alarm level, and back."""

from math import log
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats

# Fitted to structureless data by benchmarks/calibrate_robust.py.
OFFSET = 0.80
GROWTH = 1.25
NARROWNESS = 2.21
TAIL = 0.82


class Level(NamedTuple):
    """A false-alarm level, for data with this many distinct items.

    Chance gets more tries among more items, and fakes a gap most easily in few dimensions. As in
    Benjamini and Hochberg's procedure, the bar falls as more groups clear it. Structureless data
    must still clear the highest bar, or all of many lower ones at once.
    """

    alpha: float
    n_items: int
    dimension: float

    def bar(self, n_groups: int) -> float:
        """The strength that every valley between this many groups must exceed."""
        return self._chance(n_groups) - TAIL * log(self.alpha)

    def p_value(self, strength: Floats | float, n_groups: int) -> Floats:
        """The lowest level at which a valley of this strength clears the bar."""
        return np.asarray(np.exp(np.minimum(0.0, self._chance(n_groups) - strength) / TAIL))

    def _chance(self, n_groups: int) -> float:
        tries = GROWTH * log(self.n_items) + NARROWNESS / self.dimension
        return OFFSET + tries - log(n_groups - 1)
