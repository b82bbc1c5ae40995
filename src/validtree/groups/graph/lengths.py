"""Any dissimilarities as lengths, which is what a test of density needs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from validtree.data.base import Data, Source
from validtree.runtime.arrays import Floats, Ints

_LONGEST = 1e30  # stands in for infinity, and its square leaves room for sums


class Selection(NamedTuple):
    """A `Source` over some of another's items, numbered from 0."""

    source: Source
    items: Ints

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def cost(self) -> float:
        return self.source.cost

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.source.pairs(self.items[first], self.items[second])

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        chosen = self.items[rows]
        return self.source.tile(chosen, chosen if columns is rows else self.items[columns])


@dataclass(frozen=True)
class Lengths:
    """A source, and how to read its values as lengths.

    Attributes:
        squared: Whether the values are squares of lengths, as those of 1 − r are.
        zero: The value of two identical items.
        unit: A typical value above `zero`, divided out so that no square overflows.
    """

    source: Source
    squared: bool
    zero: float
    unit: float

    @classmethod
    def of(cls, data: Data, source: Source, listed: Floats) -> Self:
        """Return the lengths of some of the data's items, given their neighbours' dissimilarities.

        Similarities are read as inner products, whose top is 1 if they could be correlations.
        """
        nearest, farthest = listed[:, 0], listed[:, -1]
        top = -float(nearest.min(where=np.isfinite(nearest), initial=np.inf))
        zero = 0.0 if data.sign > 0 or not np.isfinite(top) else -1.0 if 0 < top < 1 else -top
        sizes = np.where(np.isfinite(farthest), farthest, nearest) - zero
        sizes = sizes[(sizes > np.finfo(float).tiny) & (sizes < np.inf)]
        unit = float(np.median(sizes)) if len(sizes) else 1.0
        return cls(source, data.sign < 0 or data.rounding.squared, zero, unit)

    def from_values(self, values: Floats) -> Floats:
        """Return the lengths that some of the source's values stand for."""
        sizes = self._rescale(values.astype(np.float64))
        return np.sqrt(sizes, out=sizes) if self.squared else sizes

    def squares(self, rows: Ints, columns: Ints) -> Floats:
        """Return the squared length from every row to every column. An item's own is arbitrary."""
        sizes = self._rescale(self.source.tile(rows, columns))
        return sizes if self.squared else np.square(sizes, out=sizes)

    def _rescale(self, values: Floats) -> Floats:
        if self.zero:
            values -= self.zero
        with np.errstate(over="ignore"):
            values *= 1 / self.unit
        return np.clip(values, 0.0, _LONGEST, out=values)
