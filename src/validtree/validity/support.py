"""How many of an item's nearest neighbours share each of its clusters."""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.validity.criterion import Criterion, passes
from validtree.validity.rings import Nest, ring_side


def count_fellows(
    nest: Nest, criterion: Criterion, rows: Ints, tile: Floats, largest: Floats, n_rings: int
) -> Ints:
    """For each row and each cluster C around it, the members among its |C| − 1 nearest items.

    The tile's columns are in tree order, and each row's own entry is overwritten. The count is −1
    for the root, and for a cluster of more than the row's `largest` items.
    """
    n = tile.shape[1]
    tile[np.arange(len(rows)), nest.start[rows]] = -np.inf
    counts = np.full((len(rows), n_rings), -1)
    scratch = np.empty((2, n_rings)), np.empty((2, n_rings), int), np.empty((2, n_rings + 1), int)
    # Only the start of each sorted row is needed, unless ties run on beyond it.
    if (needed := 2 * largest.max()) < n // 2:
        near = np.sort(np.partition(tile, int(needed))[:, : int(needed)])
        if _count(nest, criterion, rows, tile, near, largest, *scratch, counts):
            return counts
    _count(nest, criterion, rows, tile, np.sort(tile), largest, *scratch, counts)
    return counts


@kernel
def _count(
    nest: Nest,
    criterion: Criterion,
    rows: Ints,
    tile: Floats,
    near: Floats,
    largest: Floats,
    bars: Floats,
    totals: Ints,
    tally: Ints,
    counts: Ints,
) -> bool:
    """Around the cut at |C| − 1 lies a zone of ties, in which outsiders go first.

    For each end of each zone, `bars` has the last distance before it and `totals` the number of
    items. `tally` counts items by the first cluster in which they are members within that bar.
    Returns whether the sorted rows in `near` were long enough.
    """
    for r in range(len(rows)):
        item, row = rows[r], tile[r]
        depth = _find_zones(nest, criterion, item, near[r, 1:], largest[r], bars, totals)
        if depth and totals[1, depth - 1] + 1 == near.shape[1] < len(row):
            return False
        node, tally[:], has_ties = item, 0, False
        for ring in range(depth):
            has_ties |= totals[0, ring] != totals[1, ring]
        for ring in range(depth):
            for side in range(2):
                start, stop = ring_side(nest, node, side)
                for end in range(1 + has_ties):
                    _tally(row[start:stop], bars[end, ring:depth], tally[end, ring:])
            node = nest.parent[node]
        node, clear_members, tied_members = item, 0, 0
        for ring in range(depth):
            node = nest.parent[node]
            clear_members, tied_members = (
                clear_members + tally[0, ring],
                tied_members + tally[int(has_ties), ring],
            )
            tied_outsiders = totals[1, ring] - totals[0, ring] - (tied_members - clear_members)
            spare = nest.size[node] - 1 - totals[0, ring] - tied_outsiders
            counts[r, ring] = clear_members + max(0, spare)
    return True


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
    while nest.parent[node] != node and nest.size[node] <= largest:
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
def _tally(values: Floats, bars: Floats, tally: Ints) -> None:
    """Count each value at the first of the rising bars that it is within; NaN holds none."""
    within = 0
    for at in range(len(values)):
        within += values[at] <= bars[0]
    tally[0] += within
    for at in range(len(values) if within < len(values) and len(bars) > 1 else 0):
        value, first, count = values[at], np.uint64(0), np.uint64(len(bars))
        while count > 1:
            half = count >> np.uint64(1)
            first += half * np.uint64(not value <= bars[first + half])
            count -= half
        tally[first + np.uint64(1)] += not value <= bars[0]
