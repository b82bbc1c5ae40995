"""The rules for a matrix's entries, the same for dense and sparse input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from validtree.data.numbers import default_rtol, epsilon
from validtree.runtime.arrays import Array, Bools, Floats
from validtree.runtime.errors import InputError

SYMMETRIZERS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "mean": lambda a, b: np.where(a == b, a, a / 2 + b / 2),
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass(frozen=True)
class EntryRules:
    """Checks the two entries of each pair, and reduces them to one."""

    noun: str
    signed: bool
    symmetrize: str | None
    dtype: np.dtype[Any]
    name_item: Callable[[int], str]

    def reconcile(
        self, rows: Array, columns: Array, forth: Floats, back: Floats, largest: float
    ) -> Floats:
        """One value per pair from `forth` = M[rows, columns] and `back` = M[columns, rows].

        `largest` is the matrix's largest finite magnitude, which sets the size of rounding noise.
        """
        rtol = default_rtol(self.dtype)
        noise = min(rtol * (largest or 1.0), 16 * epsilon(self.dtype) * max(largest, 1.0))
        for values, first, second in (forth, rows, columns), (back, columns, rows):
            if (wrong := np.isnan(values)).any():
                raise InputError(f"The {self._entry(wrong, first, second)} is missing (NaN).")
            if not self.signed and (wrong := values < -noise).any():
                raise InputError(
                    f"The {self._entry(wrong, first, second)} is negative: {values[wrong][0]:g}. "
                    + (_NEGATIVE_DISTANCE if self.noun == "distance" else _NEGATIVE_SIMILARITY)
                )
        with np.errstate(invalid="ignore"):
            merged = SYMMETRIZERS[self.symmetrize or "mean"](forth, back)
            wrong = np.isnan(merged)  # the mean of opposite infinities
            if self.symmetrize is None:
                wrong |= abs(forth - back) > noise + rtol * np.minimum(abs(forth), abs(back))
        if wrong.any():
            raise InputError(
                f"The matrix is not symmetric: the {self._entry(wrong, rows, columns)} is "
                f"{forth[wrong][0]:.12g} one way and {back[wrong][0]:.12g} the other. "
                'Set symmetrize to "mean", "min" or "max".'
            )
        return merged if self.signed else np.maximum(merged, 0.0)

    def _entry(self, wrong: Bools, rows: Array, columns: Array) -> str:
        first, second = (np.broadcast_to(ids, wrong.shape)[wrong][0] for ids in (rows, columns))
        return f"{self.noun} between {self.name_item(first)} and {self.name_item(second)}"


_NEGATIVE_DISTANCE = "If larger values mean closer items, these are similarities."
_NEGATIVE_SIMILARITY = "In a sparse matrix, an absent pair is 0 and must be the least similar."


def largest_finite(values: Floats) -> float:
    """The largest magnitude, NaN and infinities aside."""
    return float(np.max(abs(values), where=np.isfinite(values), initial=0.0))
