"""How many of an item's nearest neighbours share each of its clusters."""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import spans
from validtree.validity.criterion import Criterion, passes
from validtree.validity.rings import Nest, ring_runs

_SORTED_ENTRIES = 2**16  # at once, so that the copy stays in the cache


def count_fellows(
    nest: Nest, criterion: Criterion, rows: Ints, tile: Floats, largest: Floats, powers: Ints
) -> None:
    """Count, for each row and each cluster C around it, the members among its |C| − 1 nearest.

    Each count's powers 0, 1 and 2 are added to the cluster's row of `powers`. The root is left out,
    and so is a cluster of more than the row's `largest` items; `largest` must rise.
    The tile's columns are in tree order, and each row's own entry is −∞.
    """
    n = tile.shape[1]
    scratch = np.empty((2, n)), np.empty((2, n), int), np.empty((2, n), int), powers
    for start, stop in spans(len(rows), 1 + _SORTED_ENTRIES // n):
        # Only the start of each sorted row is needed, unless ties run on beyond it.
        if (needed := 2 * largest[stop - 1]) < n // 2:
            near = np.sort(np.partition(tile[start:stop], int(needed))[:, : int(needed)])
            start = _count(nest, criterion, rows, tile, largest, start, near, *scratch)
        _count(nest, criterion, rows, tile, largest, start, np.sort(tile[start:stop]), *scratch)


@kernel
def _count(
    nest: Nest,
    criterion: Criterion,
    rows: Ints,
    tile: Floats,
    largest: Floats,
    top: int,
    near: Floats,
    bars: Floats,
    totals: Ints,
    tally: Ints,
    powers: Ints,
) -> int:
    """Around the cut at |C| − 1 lies a zone of ties, in which outsiders go first.

    For each end of each zone, `bars` has the last distance before it and `totals` the number of
    items. `tally` counts items by the first cluster in which they are members within that bar.
    `near` has the rows from `top` on, sorted. Returns the first row that it lacks, or cuts short.
    """
    for r in range(top, top + len(near)):
        item, row = rows[r], tile[r]
        depth = _find_zones(nest, criterion, item, near[r - top, 1:], largest[r], bars, totals)
        if depth and totals[1, depth - 1] + 1 == near.shape[1] < len(row):
            return r
        for ring in range(depth + 1):
            tally[0, ring] = tally[1, ring] = 0
        node, first, clear_members, tied_members = item, 0, 0, 0
        for ring in range(depth):
            runs, node = ring_runs(nest, node), nest.parent[node]
            for side in 0, 2:
                for at in range(np.uint64(runs[side]), np.uint64(runs[side + 1])):
                    value = row[at]
                    if value <= bars[0, ring]:
                        clear_members, tied_members = clear_members + 1, tied_members + 1
                        continue
                    low, high = max(first - 8, ring), min(first + 8, depth)  # near the last
                    if not (low < high < depth and bars[0, low] < value <= bars[0, high]):
                        low, high = ring, depth
                    first = _first_within(value, bars[0], low, high)
                    tally[0, first] += 1
                    if value <= bars[1, first - 1]:
                        first = _first_within(value, bars[1], ring - 1, first - 1)
                    tally[1, first] += 1
            clear_members, tied_members = (
                clear_members + tally[0, ring],
                tied_members + tally[1, ring],
            )
            tied_outsiders = totals[1, ring] - totals[0, ring] - (tied_members - clear_members)
            count = clear_members + max(0, nest.size[node] - 1 - totals[0, ring] - tied_outsiders)
            powers[node, 0] += 1
            powers[node, 1] += count
            powers[node, 2] += count * count
    return top + len(near)


@helper
def _find_zones(
    nest: Nest,
    criterion: Criterion,
    item: int,
    near: Floats,
    largest: float,
    bars: Floats,
    totals: Ints,
) -> int:
    """Both ends only move outwards with the clusters. Returns the number of clusters."""
    node, ring, clear, tied = nest.parent[item], 0, 0, 0
    while node != len(nest.parent) - 1 and nest.size[node] <= largest:
        cut = nest.size[node] - 1
        if passes(criterion, item, near[cut - 1], near[cut]):
            clear = tied = cut
        else:
            while passes(criterion, item, near[clear], near[cut]):
                clear += 1
            tied = max(tied, cut)
            while tied < len(near) and not passes(criterion, item, near[cut - 1], near[tied]):
                tied += 1
        bars[0, ring], bars[1, ring] = near[clear - 1] if clear else np.nan, near[tied - 1]
        totals[0, ring], totals[1, ring] = clear, tied
        node, ring = nest.parent[node], ring + 1
    return ring


@helper
def _first_within(value: float, bars: Floats, after: int, last: int) -> int:
    """The first rising bar past `after` that holds a value, or else `last`. NaN holds none."""
    count = last - after
    while count > 1:
        half = count >> 1
        after += half * (not value <= bars[np.uint64(after + half)])
        count -= half
    return after + 1
