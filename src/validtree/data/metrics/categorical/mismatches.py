"""The number of features that two items both have and in which they differ, by bit slicing.

The table is n × d whole-number codes, with 0 for a gap. Each bit of the codes is packed into a
*plane* of 64 features to a word, and a last plane says which features are there. Two words differ
where any plane does, so a pair takes about b × d / 64 operations for codes of b bits. Features in
which no two items differ, as most of an alignment's sites, are left out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from validtree.data.base import Rounding
from validtree.data.metrics.categorical.binary import bit_count, packed_bits
from validtree.data.metrics.pair_by_pair import PairByPair
from validtree.runtime.arrays import Array, Bools, Floats, Ints, as_items
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import spans

_COLUMNS_AT_ONCE = 256
_BLOCK_VALUES = 2**20


class Mismatches(NamedTuple):
    """The metric for a table that is already coded."""

    name: str = "mismatches"

    @property
    def rounding(self) -> Rounding:
        return Rounding(0.0)

    def gaps(self, table: Array) -> Bools:
        """Return which values are missing."""
        return np.asarray(table == 0)

    def on(self, features: Ints) -> "Mismatches":
        """Return the metric for these columns of the table."""
        return self

    def source(self, table: Array, name_item: Callable[[int], str]) -> "MismatchRows":
        return MismatchRows(table, name_item)


class MismatchRows(PairByPair):
    """A `Source` of counts of mismatches."""

    def __init__(self, table: Array, name_item: Callable[[int], str]) -> None:
        super().__init__(table, name_item)
        self._planes = _bit_planes(table)
        self.cost: float = 2 + 0.15 * self._planes[0].size
        # Two items must share a feature unless they have at most d between them.
        self._count = np.count_nonzero(table, axis=1)
        self._may_share_none = 2 * self._count.min() <= table.shape[1]

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile, items = np.zeros((len(rows), len(columns))), (as_items(rows), as_items(columns))
        scratch = np.empty((self._planes.shape[2] + 2, _COLUMNS_AT_ONCE), np.uint64)
        _count_tile(self._planes, *items, scratch, tile)
        if self._may_share_none:
            r, c = np.nonzero(tile == 0)
            self.pairs(rows[r], columns[c])  # may raise
        return tile

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        counts, table = np.empty(len(low)), self._matrix
        _count_pairs(self._planes, as_items(low), as_items(high), counts)
        if self._may_share_none:
            in_doubt = (counts == 0) & (self._count[low] + self._count[high] <= table.shape[1])
            for k in np.flatnonzero(in_doubt):
                if not np.logical_and(table[low[k]], table[high[k]]).any():
                    counts[k] = np.nan
                    break
        return counts

    def _cause(self, value: float) -> str:
        return "they share no feature"


def _bit_planes(table: Array) -> Array:
    """Return items × words × planes, for the features that vary."""
    n, d = table.shape
    blocks = spans(n, 1 + _BLOCK_VALUES // d)
    highest, varies = table.max(axis=0), np.zeros(d, bool)
    for start, stop in blocks:
        varies |= ((table[start:stop] != highest) & (table[start:stop] != 0)).any(axis=0)
    n_bits = max(1, int(highest.max()).bit_length())
    planes = np.empty((n, -(-int(varies.sum()) // 64), n_bits + 1), np.uint64)
    for start, stop in blocks:
        codes = table[start:stop].compress(varies, axis=1)
        for bit in range(n_bits):
            planes[start:stop, :, bit] = packed_bits(codes & (1 << bit) != 0)
        planes[start:stop, :, n_bits] = packed_bits(codes != 0)
    return planes


@kernel
def _count_tile(planes: Array, rows: Ints, columns: Ints, scratch: Array, tile: Floats) -> None:
    """Add the counts to a tile, a word at a time, with a run of columns along `scratch`'s rows."""
    last = planes.shape[2] - 2
    present, differing = scratch[last + 1], scratch[last + 2]
    for left in range(0, len(columns), _COLUMNS_AT_ONCE):
        count = min(_COLUMNS_AT_ONCE, len(columns) - left)
        for word in range(planes.shape[1]):
            for c in range(count):
                for plane in range(last + 2):
                    scratch[plane, c] = planes[columns[left + c], word, plane]
            for r in range(len(rows)):
                own, counts = planes[rows[r], word], tile[r, left : left + count]
                for c in range(count):
                    differing[c] = 0
                for p in range(0, last + 1, 4):  # four planes to a pass; the last may repeat
                    q, s, t = min(p + 1, last), min(p + 2, last), min(p + 3, last)
                    a0, a1, a2, a3 = own[p], own[q], own[s], own[t]
                    b0, b1, b2, b3 = scratch[p], scratch[q], scratch[s], scratch[t]
                    for c in range(count):
                        differing[c] |= (a0 ^ b0[c]) | (a1 ^ b1[c]) | (a2 ^ b2[c]) | (a3 ^ b3[c])
                has = own[last + 1]
                for c in range(count):
                    counts[c] += np.int32(bit_count(differing[c] & has & present[c]))


@kernel
def _count_pairs(planes: Array, low: Ints, high: Ints, counts: Floats) -> None:
    for k in range(len(counts)):
        counts[k] = 0.0
        for word in range(planes.shape[1]):
            a, b, differing = planes[low[k], word], planes[high[k], word], np.uint64(0)
            for plane in range(len(a) - 1):
                differing |= a[plane] ^ b[plane]
            counts[k] += bit_count(differing & a[-1] & b[-1])
