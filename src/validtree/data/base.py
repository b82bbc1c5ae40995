"""What every kind of data offers to the verbs."""

from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.labels import Items
from validtree.runtime.memory import require_memory
from validtree.runtime.workers import run_spans

TILE_ENTRIES = 2**20
_TASK_NANOSECONDS = 2e8


class Source(Protocol):
    """Dissimilarities on demand, in float64: distances as they are, similarities negated.

    A pair has one value, to the bit, whichever way it is asked for. An item's value against
    itself is arbitrary, but never NaN.
    """

    @property
    def n_items(self) -> int: ...

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds for one entry of a tile, by which tasks are kept short."""

    def pairs(self, first: Ints, second: Ints) -> Floats:
        """The value of each pair (first[k], second[k])."""

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        """A new C-ordered matrix of every row item against every column item."""


def pairs_per_task(source: Source) -> int:
    """A tile of this many pairs fits the cache, and takes a fraction of a second at most."""
    return max(1024, min(TILE_ENTRIES, int(_TASK_NANOSECONDS / source.cost)))


def rows_per_tile(source: Source, width: int) -> int:
    """The rows of such a tile. There are a few at least, to repay preparing the columns."""
    return max(4, pairs_per_task(source) // width)


class Rounding(NamedTuple):
    """How far the data's own rounding can move a distance."""

    rtol: float
    """The default relative tolerance."""
    unit: float = 0.0
    """Distances below this round as this does: 1 for those computed as `1 - r`."""
    slack: Floats = np.zeros(0)
    """For points, what the rounding of each item's coordinates adds; otherwise empty."""
    squared: bool = False
    """Whether distances are squares of the lengths that `slack` is measured in."""


class Data(Items):
    """The base of `Points`, `Distances` and `Similarities`."""

    kind: ClassVar[str]
    sign: ClassVar[float] = 1.0
    """Turns a value of `source` into the data's own units, and back."""
    source: Source
    rounding: Rounding

    def condensed(self) -> Floats:
        """Every pair's distance or similarity, as a new array in the order of SciPy's `pdist`."""
        n = self.n_items
        require_memory(4 * n * n, f"A matrix of {n:,} items", "Work on a sample of the items.")
        values = np.empty(n * (n - 1) // 2)

        def fill(start: int, stop: int) -> None:
            tile = self.source.tile(np.arange(start, stop), np.arange(start, n))
            later = np.arange(n - start) > np.arange(stop - start)[:, None]
            first, last = (item * (2 * n - item - 1) // 2 for item in (start, stop))
            np.multiply(tile[later], self.sign, out=values[first:last])

        run_spans(fill, n, rows_per_tile(self.source, n), title="Distances")
        return values
