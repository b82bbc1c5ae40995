"""Updating each item's k nearest neighbours from a tile, in one read of its entries.

Ties go to the items below a list's owner, downwards, and then upwards to those above it. The
outcome therefore does not depend on when tiles arrive. Tiles are mostly read in that same order, so
a flood of ties displaces little.
"""

from math import gcd
from typing import Any, NamedTuple, Self

import numpy as np

from validtree.neighbors.brute.tiles import DistanceTile, clip_entry, entry_limit, exact_distance
from validtree.neighbors.lists import Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import WIDTH, load, lowest_bit, maximum, prefetch
from validtree.structures.top_k import insert

_PREFETCH_ENTRIES = 128  # the processor's own guesses stop at each row and each page


class KnnLists(NamedTuple):
    """Some items and their components, (m,), and their nearest so far in others, (m, k)."""

    items: Ints
    component: Ints
    index: Ints  # type: ignore[assignment]
    distance: Floats

    @classmethod
    def empty(cls, items: Ints, component: Ints, k: int) -> Self:
        """Return unfilled lists. `component` has an entry for every item of the data."""
        return cls(items, component[items], *Neighbors.empty(len(items), k))

    @classmethod
    def closed(cls, items: Ints, component: Ints) -> Self:
        """Return lists that take nothing: no distance precedes NaN."""
        lists = cls.empty(items, component, 1)
        lists.distance[:] = np.nan
        return lists

    def part(self, rows: slice) -> "KnnLists":
        """Return a view of some of the lists."""
        return KnnLists._make(column[rows] for column in self)


@helper
def _tie_winners(lists: KnnLists, row: int, place: int) -> tuple[Any, Any]:
    """Return two numbers, strictly between which an item wins a tie with the one in that place."""
    owner, holder = lists.items[row], np.int64(lists.index[row, place])
    return (holder, owner) if 0 <= holder < owner else (-1, holder & 0xFFFFFFFF)  # all beat −1


@helper
def _precedes(lists: KnnLists, row: int, item: int, value: float, held: float, place: int) -> bool:
    """Return whether an item at `value` goes before the one in that place, which is at `held`."""
    if value != held:
        return value < held
    low, high = _tie_winners(lists, row, place)
    return bool(low < item < high)


@helper
def offer(lists: KnnLists, row: int, item: int, length: float) -> float:
    """Offer an item to a list, and return the list's last distance."""
    index, distance = lists.index[row], lists.distance[row]
    last = len(index) - 1
    if _precedes(lists, row, item, length, distance[last], last):
        at = insert(index, distance, item, length)
        while at and _precedes(lists, row, item, length, distance[at - 1], at - 1):  # among ties
            index[at], index[at - 1] = index[at - 1], item
            at -= 1
    return float(distance[last])


@kernel
def offer_all(lists: KnnLists, rows: Ints, items: Ints, lengths: Floats) -> None:
    """Offer each of `items` to the list in the same place of `rows`."""
    for k in range(len(rows)):
        offer(lists, rows[k], items[k], lengths[k])


@helper
def _scattering_stride(count: int) -> int:
    """Return a step that visits every row, evenly spread.

    Taken in turn, each row of sorted data could be nearer than the last, and enter every list.
    """
    stride = int(0.618 * count) + 1
    while gcd(stride, count) != 1:
        stride += 1
    return stride


@kernel
def scan_for_neighbors(
    tile: DistanceTile, rows: KnnLists, columns: KnnLists, scratch: Floats
) -> None:
    """Offer each pair to its row's list and to its column's.

    No entry above a list's limit can enter it, and nearly every eight entries fail that at once.
    `scratch` is (4, columns), for each column's item, its limit and its two `_tie_winners`.
    """
    values, scale, vectors, width = tile.values, tile.scale, tile.vectors, len(tile.columns)
    seconds, limits, lows, highs = scratch[0], scratch[1], scratch[2], scratch[3]
    for column in range(width):
        seconds[column] = tile.columns[column]
        limits[column] = entry_limit(vectors, columns.distance[column, -1])
        lows[column], highs[column] = _tie_winners(columns, column, -1)
    stride = _scattering_stride(len(tile.rows))
    for step in range(len(tile.rows)):
        r = step * stride % len(tile.rows)
        following = (r + stride) % len(tile.rows)
        for ahead in range(0, _PREFETCH_ENTRIES, WIDTH):
            prefetch(values, tile.offsets[following] + tile.first_column[following] + ahead)
        first, offset, own = tile.rows[r], tile.offsets[r], rows.component[r]
        c, limit = tile.first_column[r], entry_limit(vectors, rows.distance[r, -1])
        while c < width:
            hits, (low, high) = 0, _tie_winners(rows, r, -1)
            while hits == 0 and c + WIDTH <= width:
                prefetch(values, offset + c + _PREFETCH_ENTRIES)
                entries, theirs = load(values, offset + c) * scale, load(limits, c)
                if entries <= maximum(theirs, limit):
                    entries, items = clip_entry(vectors, entries), load(seconds, c)
                    hits = (entries < limit) | (entries <= limit) & (items > low) & (items < high)
                    wins = (load(lows, c) < first) & (load(highs, c) > first)
                    hits |= (entries < theirs) | (entries <= theirs) & wins
                    hits &= load(columns.component, c) != own
                c += WIDTH
            base = c - WIDTH
            if hits == 0:  # the ragged end of the row
                base, hits, c = c, (1 << (width - c)) - 1, width
            while hits:
                column = base + lowest_bit(hits)
                hits &= hits - 1
                entry = clip_entry(vectors, values[offset + column] * scale)
                second = tile.columns[column]
                for_row = _precedes(rows, r, second, entry, limit, -1)
                for_column = _precedes(columns, column, first, entry, limits[column], -1)
                if (for_row or for_column) and columns.component[column] != own:
                    length = exact_distance(vectors, entry, first, second)
                    if for_row:
                        limit = entry_limit(vectors, offer(rows, r, second, length))
                    if for_column:
                        last = offer(columns, column, first, length)
                        limits[column] = entry_limit(vectors, last)
                        lows[column], highs[column] = _tie_winners(columns, column, -1)
