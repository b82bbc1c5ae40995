"""The rules for a matrix's entries, the same for dense and sparse input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from validtree.data.numbers import default_rtol, epsilon
from validtree.runtime.arrays import Bools, Floats
from validtree.runtime.errors import InputError

PairAt = Callable[[int], tuple[int, int]]

SYMMETRIZERS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "mean": lambda a, b: 0.5 * a + 0.5 * b,
    "min": np.minimum,
    "max": np.maximum,
}


class EntryRules(NamedTuple):
    """Checks the two entries of each pair, and reduces them to one."""

    noun: str
    signed: bool
    symmetrize: str | None
    dtype: np.dtype[Any]
    name_item: Callable[[int], str]

    def reconcile(self, upper: Floats, lower: Floats, largest: float, pair_at: PairAt) -> Floats:
        """Return one value for each pair (i, j) = `pair_at(k)`, or raise what is wrong with it.

        `upper[k]` is M[i, j], and `lower[k]` is M[j, i].
        `largest` is the matrix's largest finite magnitude, which sets the size of rounding noise.
        """
        rtol = default_rtol(self.dtype)
        noise = min(rtol * (largest or 1.0), 16 * epsilon(self.dtype) * max(largest, 1.0))
        for values, way in (upper, 1), (lower, -1):
            lowest = values.min(initial=0.0)
            if np.isnan(lowest):
                entry = self._first_entry(np.isnan(values), pair_at, way)
                raise InputError(f"The {entry} is missing (NaN).")
            if not self.signed and lowest < -noise:
                entry = self._first_entry(values == lowest, pair_at, way)
                hint = _NEGATIVE_DISTANCE if self.noun == "distance" else _NEGATIVE_SIMILARITY
                raise InputError(f"The {entry} is negative: {lowest:g}. {hint}")
        with np.errstate(invalid="ignore"):
            merged = SYMMETRIZERS[self.symmetrize or "mean"](upper, lower)
            wrong = np.isnan(merged)  # the mean of opposite infinities
            if self.symmetrize is None and ((difference := abs(upper - lower)) > noise).any():
                wrong |= difference > noise + rtol * np.minimum(abs(upper), abs(lower))
        if wrong.any():
            raise InputError(
                f"The matrix is not symmetric: the {self._first_entry(wrong, pair_at, 1)} is "
                f"{upper[wrong][0]:.12g} one way and {lower[wrong][0]:.12g} the other. "
                + (_ONE_TRIANGLE if upper.any() != lower.any() else _ASYMMETRIC)
            )
        return merged if self.signed else np.maximum(merged, 0.0)

    def _first_entry(self, wrong: Bools, pair_at: PairAt, way: int) -> str:
        return self.name_entry(*pair_at(int(wrong.argmax()))[::way])

    def name_entry(self, first: int, second: int) -> str:
        """Return an entry as a message names it."""
        return f"{self.noun} between {self.name_item(first)} and {self.name_item(second)}"


_ASYMMETRIC = 'Set symmetrize to "mean", "min" or "max".'
_ONE_TRIANGLE = 'If only one triangle is filled in, set symmetrize to "max".'
_NEGATIVE_DISTANCE = "If larger values mean closer items, these are similarities."
_NEGATIVE_SIMILARITY = "In a sparse matrix, an absent pair is 0 and must be the least similar."


def largest_finite(values: Floats) -> float:
    """Return the largest magnitude, NaN and infinities aside."""
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if np.isfinite(largest):
        return largest
    return float(np.max(abs(values), where=np.isfinite(values), initial=0.0))
