"""Any dissimilarities as lengths, which is what a test of density needs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from validtree.data.base import Source
from validtree.groups.graph.profiles import Profiles
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import maximum, minimum

_LEAST_UNIT = 1e-308  # whose reciprocal is finite
_LONGEST = 1e30  # stands in for infinity; fits float32, and its square leaves room for sums


@dataclass(frozen=True)
class Geometry:
    """A source, and how to read its values as lengths.

    Attributes:
        squared: Whether the values are squares of lengths, as those of 1 − r are.
        zero: The value of two identical items.
        unit: A typical value above `zero`, divided out so that no square overflows.
    """

    source: Source | Profiles
    squared: bool = False
    zero: float = 0.0
    unit: float = 1.0

    def scaled_to(self, values: Floats) -> Self:
        """The same with the unit taken from some typical values."""
        sizes = values - self.zero
        sizes = sizes[(sizes > 0) & (sizes < np.inf)]
        return replace(self, unit=float(np.median(sizes)) if len(sizes) else 1.0)

    def lengths(self, values: Floats) -> Floats:
        sizes = values.copy()
        _rescale(sizes.reshape(-1), self.zero, self.unit, False)
        return np.sqrt(sizes, out=sizes) if self.squared else sizes

    def squares(self, rows: Ints, columns: Ints) -> Floats:
        """The squared length from every row item to every column item."""
        tile = self.source.tile(rows, columns)
        _rescale(tile.reshape(-1), self.zero, self.unit, not self.squared)
        return tile


@kernel
def _rescale(values: Floats, zero: float, unit: float, square: bool) -> None:
    scale = 1 / maximum(unit, _LEAST_UNIT)
    for at in range(len(values)):
        size = minimum(maximum((values[at] - zero) * scale, 0.0), _LONGEST)
        values[at] = size * size if square else size
