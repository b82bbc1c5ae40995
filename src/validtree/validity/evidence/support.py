"""How many of an item's |C| − 1 nearest neighbours are members, for each cluster C around it.

A sorted row gives the distance at each cluster's cut. One more read of the row then files each
member under the first cluster whose cut it lies within, by binary search, and running sums give the
counts: O(n log n) for a row, however deep the tree is.

Around a cut lies a *zone* of ties, in which outsiders go first. So there are two cuts to count by:
the start of the zone, before which items are clearly nearer, and its end.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans
from validtree.tree.intervals.leaf_intervals import LeafIntervals, sibling_ranges
from validtree.validity.criterion import Criterion, passes

_SORTED_ENTRIES = 2**16  # at once, so that the copy stays in the cache
_NEARBY_LEVELS = 8  # searched first, around the last member's


class Rows(NamedTuple):
    """Some items' distances to all ranks, (m, n), with each one's own entry at −∞.

    Attributes:
        max_size: The largest cluster that each item is counted for. It must rise.
    """

    items: Ints
    distances: Floats
    max_size: Floats


class _Zones(NamedTuple):
    """One item's zones. Each array is (2, levels): a row for their starts, and one for their ends.

    Attributes:
        radius: The last distance before that point of the sorted row.
        n_items: The number of items before it.
        n_new: The number of members for which this is the first level that has them before it.
    """

    radius: Floats
    n_items: Ints
    n_new: Ints


def count_fellows(tree: LeafIntervals, criterion: Criterion, rows: Rows, moments: Ints) -> None:
    """Add each count's powers 0, 1 and 2 to its cluster's row of `moments`, (nodes, 3).

    The root is left out.
    """
    n = tree.n_items
    zones = _Zones(np.empty((2, n)), np.empty((2, n), np.int64), np.empty((2, n), np.int64))
    for start, stop in spans(len(rows.items), 1 + _SORTED_ENTRIES // n):
        # Only the start of each sorted row is needed, unless ties run on beyond it.
        if (needed := 2 * rows.max_size[stop - 1]) < n // 2:
            nearest = np.partition(rows.distances[start:stop], int(needed))[:, : int(needed)]
            start = _count(tree, criterion, rows, (start, np.sort(nearest)), zones, moments)
        _count(tree, criterion, rows, (start, np.sort(rows.distances[start:stop])), zones, moments)


@kernel
def _count(
    tree: LeafIntervals,
    criterion: Criterion,
    rows: Rows,
    batch: tuple[int, Floats],
    zones: _Zones,
    moments: Ints,
) -> int:
    """Count for a batch: its first row's number, and its rows' least distances, sorted.

    Returns the first row that the batch lacks, or has too little of.
    """
    (top, nearest), (radius, n_items, n_new) = batch, zones
    for r in range(top, top + len(nearest)):
        item, row = rows.items[r], rows.distances[r]
        depth = _find_zones(tree, criterion, item, nearest[r - top, 1:], rows.max_size[r], zones)
        if depth and n_items[1, depth - 1] + 1 == nearest.shape[1] < len(row):
            return r
        for level in range(depth + 1):
            n_new[0, level] = n_new[1, level] = 0
        node, first, before_start, before_end = item, 0, 0, 0  # the last two count members
        for level in range(depth):
            ranges, node = sibling_ranges(tree, node), tree.parent[node]
            for side in 0, 2:
                for at in range(np.uint64(ranges[side]), np.uint64(ranges[side + 1])):
                    value = row[at]
                    if value <= radius[0, level]:
                        before_start, before_end = before_start + 1, before_end + 1
                        continue
                    low = max(first - _NEARBY_LEVELS, level)
                    high = min(first + _NEARBY_LEVELS, depth)
                    if not (low < high < depth and radius[0, low] < value <= radius[0, high]):
                        low, high = level, depth
                    first = _first_within(value, radius[0], low, high)
                    n_new[0, first] += 1
                    if value <= radius[1, first - 1]:
                        first = _first_within(value, radius[1], level - 1, first - 1)
                    n_new[1, first] += 1
            before_start, before_end = before_start + n_new[0, level], before_end + n_new[1, level]
            tied_outsiders = n_items[1, level] - n_items[0, level] - (before_end - before_start)
            count = before_start + max(0, tree.size[node] - 1 - n_items[0, level] - tied_outsiders)
            moments[node, 0] += 1
            moments[node, 1] += count
            moments[node, 2] += count * count
    return top + len(nearest)


@helper
def _find_zones(
    tree: LeafIntervals,
    criterion: Criterion,
    item: int,
    nearest: Floats,
    max_size: float,
    zones: _Zones,
) -> int:
    """Fill in an item's zones, and return their number. Both ends only ever move outwards."""
    node, level, start, end = tree.parent[item], 0, 0, 0
    while node != len(tree.parent) - 1 and tree.size[node] <= max_size:
        cut = tree.size[node] - 1
        if passes(criterion, item, nearest[cut - 1], nearest[cut]):
            start = end = cut
        else:
            while passes(criterion, item, nearest[start], nearest[cut]):
                start += 1
            end = max(end, cut)
            while end < len(nearest) and not passes(
                criterion, item, nearest[cut - 1], nearest[end]
            ):
                end += 1
        zones.radius[0, level] = nearest[start - 1] if start else np.nan
        zones.radius[1, level] = nearest[end - 1]
        zones.n_items[0, level], zones.n_items[1, level] = start, end
        node, level = tree.parent[node], level + 1
    return level


@helper
def _first_within(value: float, radii: Floats, after: int, last: int) -> int:
    """Return the first rising radius past `after` that holds a value, or `last`. NaN holds none."""
    count = last - after
    while count > 1:
        half = count >> 1
        after += half * (not value <= radii[np.uint64(after + half)])
        count -= half
    return after + 1
