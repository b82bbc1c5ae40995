"""The kernels that read every pair of a panel and keep the few that matter.

Ties go to the lower item, so the outcome does not depend on the order in which panels arrive.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.panels import Panel, entry_limit, is_exact, settle
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, greatest, least, load, lowest_bit, store


class Shortlists(NamedTuple):
    """For the items along one side of a panel: the nearest foreigners so far, nearest first.

    Attributes:
        limit: No entry above this can enter the list.
    """

    component: Ints
    index: Ints  # type: ignore[assignment]
    distance: Floats
    limit: Floats


class Bridges(NamedTuple):
    """From each of some components to every other: the least distance, and the item it ends at."""

    length: Floats
    end: Ints


@helper
def _precedes(length: float, item: int, other_length: float, other_item: int) -> bool:
    """As an unsigned number, `NOBODY` comes after every item."""
    return length < other_length or (
        length == other_length and bool(np.uint32(item) < np.uint32(other_item))
    )


@helper
def _enlist(panel: Panel, lists: Shortlists, row: int, item: int, length: float) -> None:
    index, distance = lists.index[row], lists.distance[row]
    at = len(index) - 1
    if _precedes(length, item, distance[at], index[at]):
        while at and _precedes(length, item, distance[at - 1], index[at - 1]):
            index[at], distance[at] = index[at - 1], distance[at - 1]
            at -= 1
        index[at], distance[at] = item, length
        lists.limit[row] = entry_limit(panel.vectors, distance[len(index) - 1])


@kernel
def shortlist(panel: Panel, across: Shortlists, down: Shortlists) -> None:
    """Offer each pair to its row's list in `across` and to its column's list in `down`."""
    values, scale, width = panel.values, panel.scale, len(panel.columns)
    for r in range(len(panel.rows) - 1, -1, -1):  # in sorted data, the nearest then come first
        offset, own, c = panel.offsets[r], across.component[r], panel.firsts[r]
        while c < width:
            limit, hits = across.limit[r], 0
            while hits == 0 and c + WIDTH <= width:
                hits = load(values, offset + c) * scale <= greatest(load(down.limit, c), limit)
                if hits:
                    hits &= load(down.component, c) != own
                c += WIDTH
            base = c - WIDTH
            if hits == 0:  # the ragged end of the row
                base, hits, c = c, (1 << (width - c)) - 1, width
            while hits:
                column = base + lowest_bit(hits)
                hits &= hits - 1
                entry = values[offset + column] * scale
                wanted = entry <= across.limit[r] or entry <= down.limit[column]
                if wanted and down.component[column] != own:
                    first, second = panel.rows[r], panel.columns[column]
                    length = settle(panel.vectors, entry, first, second)
                    _enlist(panel, across, r, second, length)
                    if entry <= down.limit[column]:
                        _enlist(panel, down, column, first, length)


@kernel
def bridge(panel: Panel, slot: Ints, own: Ints, other: Ints, lowest: Floats, best: Bridges) -> None:
    """Shorten `best[slot[r], other[c]]` by each pair. Rows of one component, `own`, are adjacent.

    Such a run of rows is first reduced to its column minima, which is pure vector work.
    """
    top = 0
    while top < len(slot):
        bottom, first = top, len(other)
        lowest[:] = np.inf
        while bottom < len(slot) and slot[bottom] == slot[top]:
            _lower(panel, bottom, lowest)
            first = min(first, panel.firsts[bottom])
            bottom += 1
        lengths, ends = best.length[slot[top]], best.end[slot[top]]
        for c in range(first, len(other)):
            to = other[c]
            if lowest[c] <= entry_limit(panel.vectors, lengths[to]) and to != own[top]:
                length = _settle_column(panel, top, bottom, c, lowest[c], lengths[to])
                if _precedes(length, panel.columns[c], lengths[to], ends[to]):
                    lengths[to], ends[to] = length, panel.columns[c]
        top = bottom


@helper
def _lower(panel: Panel, r: int, lowest: Floats) -> None:
    offset, c = panel.offsets[r], panel.firsts[r]
    while c + WIDTH <= len(lowest):
        store(lowest, c, least(load(panel.values, offset + c) * panel.scale, load(lowest, c)))
        c += WIDTH
    for rest in range(c, len(lowest)):
        lowest[rest] = least(panel.values[offset + rest] * panel.scale, lowest[rest])


@helper
def _settle_column(panel: Panel, top: int, bottom: int, c: int, low: float, bar: float) -> float:
    """The least dissimilarity in a column of a run, if it is within `bar`."""
    if is_exact(panel.vectors):
        return low
    shortest = np.inf
    for r in range(top, bottom):
        if c >= panel.firsts[r]:
            entry = panel.values[panel.offsets[r] + c] * panel.scale
            if entry <= entry_limit(panel.vectors, min(bar, shortest)):
                length = settle(panel.vectors, entry, panel.rows[r], panel.columns[c])
                shortest = min(shortest, length)
    return shortest
