"""Reading every pair of a panel, and keeping each item's few nearest.

Ties follow a fixed order of the items, so the outcome does not depend on when panels arrive.
"""

from math import gcd
from typing import Any, NamedTuple, Self

import numpy as np

from validtree.neighbors.brute.tiles import Panel, entry_limit, floor_entry, settle
from validtree.neighbors.lists import Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import WIDTH, load, lowest_bit, maximum, prefetch

_PREFETCHED = 128  # entries ahead; the processor's own guesses stop at each row and each page


class Shortlists(NamedTuple):
    """For each of some items: its component, and its nearest foreigners so far, nearest first."""

    items: Ints
    component: Ints
    index: Ints  # type: ignore[assignment]
    distance: Floats

    @classmethod
    def empty(cls, items: Ints, component: Ints, k: int) -> Self:
        return cls(items, component[items], *Neighbors.empty(len(items), k))

    @classmethod
    def closed(cls, items: Ints, component: Ints) -> Self:
        """Lists that take nothing: no distance precedes NaN."""
        lists = cls.empty(items, component, 1)
        lists.distance[:] = np.nan
        return lists

    def part(self, rows: slice) -> "Shortlists":
        return Shortlists._make(column[rows] for column in self)


@helper
def _tie_winners(lists: Shortlists, row: int, place: int) -> tuple[Any, Any]:
    """The items that win a tie with the one in that place lie strictly between these two.

    Ties go to the items below the owner, downwards, and then upwards to those above it. Panels are
    read in that order, so a flood of ties displaces little. `NOBODY` comes last.
    """
    owner, holder = lists.items[row], np.int64(lists.index[row, place])
    return (holder, owner) if 0 <= holder < owner else (-1, holder & 0xFFFFFFFF)


@helper
def _admits(lists: Shortlists, row: int, item: int, value: float, bar: float, place: int) -> bool:
    """Whether an item at `value` goes before the one in that place, which is at `bar`."""
    if value != bar:
        return value < bar
    low, high = _tie_winners(lists, row, place)
    return bool(low < item < high)


@helper
def _enlist(lists: Shortlists, row: int, item: int, length: float) -> float:
    """Offer an item to a list, and return the list's last distance."""
    index, distance = lists.index[row], lists.distance[row]
    at = last = len(index) - 1
    if _admits(lists, row, item, length, distance[at], at):
        while at and _admits(lists, row, item, length, distance[at - 1], at - 1):
            index[at], distance[at] = index[at - 1], distance[at - 1]
            at -= 1
        index[at], distance[at] = item, length
    return float(distance[last])


@kernel
def enlist_all(lists: Shortlists, rows: Ints, items: Ints, lengths: Floats) -> None:
    """Offer each of `items` to the list in the same place of `rows`."""
    for k in range(len(rows)):
        _enlist(lists, rows[k], items[k], lengths[k])


@helper
def _scattering_stride(count: int) -> int:
    """A step that visits every row, evenly spread.

    Taken in turn, each row of sorted data could be nearer than the last, and enter every list.
    """
    stride = int(0.618 * count) + 1
    while gcd(stride, count) != 1:
        stride += 1
    return stride


@kernel
def shortlist(panel: Panel, across: Shortlists, down: Shortlists, scratch: Floats) -> None:
    """Offer each pair to its row's list in `across` and to its column's list in `down`.

    No entry above a list's limit can enter it, and nearly every eight entries fail that at once.
    `scratch` has four rows, for each column's item, limit and winners of a tie.
    """
    values, scale, width = panel.values, panel.scale, len(panel.columns)
    seconds, limits, lows, highs = scratch[0], scratch[1], scratch[2], scratch[3]
    for column in range(width):
        seconds[column] = panel.columns[column]
        limits[column] = entry_limit(panel.vectors, down.distance[column, -1])
        lows[column], highs[column] = _tie_winners(down, column, -1)
    stride = _scattering_stride(len(panel.rows))
    for step in range(len(panel.rows)):
        r = step * stride % len(panel.rows)
        following = (r + stride) % len(panel.rows)
        for ahead in range(0, _PREFETCHED, WIDTH):
            prefetch(values, panel.offsets[following] + panel.firsts[following] + ahead)
        first, offset, own, c = (
            panel.rows[r],
            panel.offsets[r],
            across.component[r],
            panel.firsts[r],
        )
        limit = entry_limit(panel.vectors, across.distance[r, -1])
        while c < width:
            hits, (low, high) = 0, _tie_winners(across, r, -1)
            while hits == 0 and c + WIDTH <= width:
                prefetch(values, offset + c + _PREFETCHED)
                entries, bars = load(values, offset + c) * scale, load(limits, c)
                if entries <= maximum(bars, limit):
                    entries, items = floor_entry(panel.vectors, entries), load(seconds, c)
                    hits = (entries < limit) | (entries <= limit) & (items > low) & (items < high)
                    wins = (load(lows, c) < first) & (load(highs, c) > first)
                    hits |= (entries < bars) | (entries <= bars) & wins
                    hits &= load(down.component, c) != own
                c += WIDTH
            base = c - WIDTH
            if hits == 0:  # the ragged end of the row
                base, hits, c = c, (1 << (width - c)) - 1, width
            while hits:
                column = base + lowest_bit(hits)
                hits &= hits - 1
                entry = floor_entry(panel.vectors, values[offset + column] * scale)
                second = panel.columns[column]
                for_row = _admits(across, r, second, entry, limit, -1)
                for_column = _admits(down, column, first, entry, limits[column], -1)
                if (for_row or for_column) and down.component[column] != own:
                    length = settle(panel.vectors, entry, first, second)
                    if for_row:
                        limit = entry_limit(panel.vectors, _enlist(across, r, second, length))
                    if for_column:
                        last = _enlist(down, column, first, length)
                        limits[column] = entry_limit(panel.vectors, last)
                        lows[column], highs[column] = _tie_winners(down, column, -1)
