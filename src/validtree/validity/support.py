"""How many of an item's nearest neighbours share each of its clusters."""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.validity.criterion import Criterion, passes
from validtree.validity.rings import Nest, ring_side


def count_fellows(
    nest: Nest, criterion: Criterion, item: int, row: Floats, largest: float, counts: Ints
) -> None:
    """For each cluster C around the item, count the members among its |C| − 1 nearest items.

    `row` is in tree order, and is overwritten. `counts` has a place for each ring; those of
    clusters with more than `largest` items are left alone.
    """
    n, own = len(row), nest.start[item]
    row[own] = -np.inf
    if largest < n // 4:
        near = np.flatnonzero(row <= np.partition(row, int(largest))[int(largest)])
        near = near[np.argsort(row[near])]
    else:
        near = np.argsort(row)
    near = near[near != own]
    scratch = np.empty(n, np.int32), np.zeros((2, len(counts) + 1), np.int32)
    _count(nest, criterion, item, near, row[near], float(largest), *scratch, counts)


@kernel
def _count(
    nest: Nest,
    criterion: Criterion,
    item: int,
    near: Ints,
    distance: Floats,
    largest: float,
    ring_at: Ints,
    tally: Ints,
    counts: Ints,
) -> None:
    """Around the cut at |C| − 1 lies a zone of ties, `clear` to `tied`, where outsiders go first.

    Both ends only move outwards with the clusters, so the whole chain takes one sweep. For each
    end, `tally` counts the items before it by ring, and a running sum counts the members.
    """
    _label_rings(nest, item, ring_at)
    node, ring = nest.parent[item], 0
    clear = tied = clear_members = tied_members = 0
    while nest.parent[node] != node and nest.size[node] <= largest:
        cut = nest.size[node] - 1
        clear_members += tally[0, ring]
        tied_members += tally[1, ring]
        while clear < cut and passes(criterion, item, distance[clear], distance[cut]):
            tally[0, ring_at[near[clear]]] += 1
            clear_members += ring_at[near[clear]] <= ring
            clear += 1
        while tied < len(near) and (
            tied < cut or not passes(criterion, item, distance[cut - 1], distance[tied])
        ):
            tally[1, ring_at[near[tied]]] += 1
            tied_members += ring_at[near[tied]] <= ring
            tied += 1
        tied_outsiders = (tied - clear) - (tied_members - clear_members)
        counts[ring] = clear_members + max(0, cut - clear - tied_outsiders)
        node, ring = nest.parent[node], ring + 1


@helper
def _label_rings(nest: Nest, item: int, ring_at: Ints) -> None:
    node, ring = item, 0
    while nest.parent[node] != node:
        for side in range(2):
            start, stop = ring_side(nest, node, side)
            ring_at[start:stop] = ring
        node, ring = nest.parent[node], ring + 1
