"""What every kind of data offers to the verbs."""

from math import inf
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from validtree.data.checksum import checksum
from validtree.data.labels import Items
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans

TILE_ENTRIES = 2**20
_TASK_NANOSECONDS = 2e8
_BRIEF_NANOSECONDS = 1e6
_DERIVED = ("source", "rounding", "_find_rounding", "_checksum")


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
        """Return the value of each pair (first[k], second[k])."""

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        """Return a new C-ordered matrix of every row item against every column item.

        Passing the same array twice lets a source compute each pair once.
        """


def pairs_per_task(source: Source) -> int:
    """Return the size of a tile that fits the cache, and takes a fraction of a second at most."""
    return max(1024, min(TILE_ENTRIES, int(_TASK_NANOSECONDS / source.cost)))


def is_brief(source: Source) -> bool:
    """Return whether all pairs take too little time to be worth sharing between threads."""
    return source.n_items**2 / 2 * source.cost < _BRIEF_NANOSECONDS


def rows_per_tile(source: Source, width: int) -> int:
    """Return the height of such a tile: a few rows at least, to repay preparing the columns."""
    return max(4, pairs_per_task(source) // width)


@helper
def row_offset(n: int, item: Any) -> Any:
    """Return where pair `item < j` stands in a condensed matrix, less j. Takes arrays too."""
    return item * (2 * n - item - 3) // 2 - 1


class Rounding(NamedTuple):
    """How far the data's own rounding can move a gap; `criterion.passes` applies it."""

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
    stretch = inf
    """Two items within r of a third are known to be within this many times r of each other."""
    source: Source
    rounding: Rounding
    _checksum: int

    def validate(self) -> None:
        """Refuse data that is not fit to cluster, or no longer is. Every verb starts with this."""
        self._check_unchanged()

    def condensed(self) -> Floats:
        """Return every pair's distance or similarity, in a new array ordered as SciPy's `pdist`."""
        self._check_unchanged()
        n = self.n_items
        require_memory(4 * n * n, f"A matrix of {n:,} items", "Work on a sample of the items.")
        values = np.empty(n * (n - 1) // 2)

        def fill(start: int, stop: int) -> None:
            columns = np.arange(start, n)
            tile = self.source.tile(columns if stop == n else columns[: stop - start], columns)
            _copy_upper(tile, self.sign, values[row_offset(n, start) + start + 1 :])

        step = n if is_brief(self.source) else min(rows_per_tile(self.source, n), 8 + n // 16)
        run_spans(fill, n, step, title="Distances")
        return values

    def _watched_arrays(self) -> tuple[Array, ...]:
        """Return what must not change, of the arrays that the user may still hold."""
        return ()

    def _record_checksum(self) -> None:
        self._checksum = checksum(*self._watched_arrays())

    def _check_unchanged(self) -> None:
        if checksum(*self._watched_arrays()) != self._checksum:
            name = type(self).__name__
            raise InputError(
                f"The array was changed after these {name} were made from it. "
                f"Call {name}(...) again, or give it a copy."
            )

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what `__setstate__` derives again, so that a pickle names no inner class."""
        self._check_unchanged()
        return {key: value for key, value in vars(self).items() if key not in _DERIVED}


@kernel
def _copy_upper(tile: Floats, sign: float, values: Floats) -> None:
    """Write the entries right of the tile's diagonal, times `sign`, end to end."""
    for r in range(len(tile)):
        row = tile[r, r + 1 :]
        for c in range(len(row)):
            values[c] = sign * row[c]
        values = values[len(row) :]
