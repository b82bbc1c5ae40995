"""A box's greatest distance to a cluster's members, and its least to the other points.

Both are found by branch and bound on the k-d tree, in about O(log n) in few dimensions. A cluster
is an interval of ranks, and each cell knows the least and greatest rank of its points, so cells
with no member, or no outsider, are skipped. A box is (2, d): a row of lows and a row of highs.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.neighbors.kdtree.search import Stack, new_stack, push
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree, extents
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper
from validtree.runtime.simd.vector import (
    WIDTH,
    Vector,
    broadcast,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
)


class RankedPoints(NamedTuple):
    """A k-d tree with each point's rank, padded with −1, and each cell's range of ranks."""

    tree: KDTree
    fold: Fold
    rank: Ints
    lowest_rank: Floats
    highest_rank: Floats


class BoxQuery(NamedTuple):
    """Room for one thread's searches: the `box` to measure from, and the stack."""

    box: Floats
    stack: Stack


class Cluster(NamedTuple):
    """The ranks from `start` up to `stop`, and their bounding box."""

    start: int
    stop: int
    box: Floats


class BoxBounds(NamedTuple):
    """What `extreme_distance` needs of an index, and how many searches make a short task."""

    tree: KDTree
    fold: Fold
    queries_per_task: int

    def ranked(self, rank: Ints) -> RankedPoints:
        """Return the points with these ranks."""
        padded = np.full(len(self.tree.blocks) * WIDTH, -1, np.int32)
        padded[: len(rank)] = rank
        lowest, highest = extents(self.tree.cells, rank[:, None].astype(np.float64))
        return RankedPoints(self.tree, self.fold, padded, lowest.ravel(), highest.ravel())

    def new_query(self) -> BoxQuery:
        """Return room for one thread's searches."""
        return BoxQuery(np.empty((2, self.tree.points.shape[1])), new_stack())


@helper
def bounding_box(points: Floats, items: Ints, box: Floats) -> None:
    """Fill `box` with the bounding box of some points."""
    for f in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for item in items:
            low, high = minimum(points[item, f], low), maximum(points[item, f], high)
        box[0, f], box[1, f] = low, high


@helper
def extreme_distance(
    ranked: RankedPoints, cluster: Cluster, query: BoxQuery, inside: bool
) -> float:
    """Return the box's greatest distance to a member if `inside`, else its least to an outsider.

    Sums are negated on the inside, so that both searches look for the least.
    """
    tree, (box, stack) = ranked.tree, query
    best, size = np.inf, tree.cells.leaf_size
    stack.cell[0], stack.bound[0], height = NO_CELL, -np.inf, 1
    while height:
        height -= 1
        cell = stack.cell[height]
        if stack.bound[height] >= best:
            continue
        below = (len(tree.low) - 1) * WIDTH if cell == NO_CELL else tree.cells.first_child[cell]
        if below != NO_CELL:
            sums = _box_sums(ranked.fold, box, tree.low, tree.high, below, inside)
            mask = _cells_to_visit(ranked, cluster, below, inside) & (sums < best)
            height = push(stack, height, below, sums, mask)
            continue
        for first in range(cell * size, (cell + 1) * size, WIDTH):
            sums = _box_sums(ranked.fold, box, tree.blocks, tree.blocks, first, inside)
            rank = load(ranked.rank, first)
            members = (rank >= cluster.start) & (rank < cluster.stop)
            hits = (sums < best) & (members if inside else ~members)
            store(stack.lanes, 0, sums)
            while hits:
                best = minimum(stack.lanes[lowest_bit(hits)], best)
                hits &= hits - 1
    return finish(ranked.fold, abs(best), 0.0)


@helper
def _cells_to_visit(ranked: RankedPoints, cluster: Cluster, first: int, inside: bool) -> int:
    """Return the mask of eight sibling cells that may hold a member, or else an outsider."""
    lowest, highest = load(ranked.lowest_rank, first), load(ranked.highest_rank, first)
    if not inside:
        return int((lowest < cluster.start) | (highest >= cluster.stop))
    mask, d = int((lowest < cluster.stop) & (highest >= cluster.start)), cluster.box.shape[1]
    for f in range(d):
        mask &= load(ranked.tree.low, first * d + f * WIDTH) <= cluster.box[1, f]
        mask &= load(ranked.tree.high, first * d + f * WIDTH) >= cluster.box[0, f]
    return mask


@helper
def _box_sums(
    fold: Fold, box: Floats, low: Floats, high: Floats, first: int, inside: bool
) -> Vector:
    """Return the sums to eight boxes: over the widest gaps, negated, or else the narrowest."""
    total, zero = (broadcast(0.0), broadcast(0.0)), broadcast(0.0)
    for f in range(box.shape[1]):
        at = first * box.shape[1] + f * WIDTH
        before, after = load(low, at) - box[1, f], box[0, f] - load(high, at)
        gap = 0.0 - minimum(before, after) if inside else maximum(zero, maximum(before, after))
        total = step(fold, total, gap, zero)
    return 0.0 - total[0] if inside else total[0]
