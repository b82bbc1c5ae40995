"""From a valley's strength to a false-alarm level, and back."""

from math import exp, log
from typing import NamedTuple

# Fitted to structureless data by benchmarks/calibrate_robust.py.
OFFSET = 3.1
PEAK_EXPONENT = 1.69


class Level(NamedTuple):
    """A false-alarm level, for data with this many peaks of density at which chance could strike.

    As in Benjamini and Hochberg's procedure, the bar falls as more groups clear it. Structureless
    data must still clear the highest bar, or all of many lower ones at once.
    """

    alpha: float
    n_peaks: int

    def bar(self, n_groups: int) -> float:
        """The strength that every valley between this many groups must exceed."""
        return self._chance(n_groups) - log(self.alpha)

    def p_value(self, strength: float, n_groups: int) -> float:
        """The lowest level at which a valley of this strength clears the bar."""
        return exp(min(0.0, self._chance(n_groups) - strength))

    def _chance(self, n_groups: int) -> float:
        return OFFSET + PEAK_EXPONENT * log(self.n_peaks) - log(n_groups - 1)
