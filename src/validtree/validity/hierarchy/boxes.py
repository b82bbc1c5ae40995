"""Deciding the open clusters with a k-d tree, a whole box of members at a time.

If a box passes with its farthest possible member and its nearest possible outsider, so does every
point in it. If not, it is halved; a box of one point is the exact test. A large cluster that is
well apart thus costs a few searches, not one for each member.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import Fold, finish, step
from validtree.neighbors.kdtree.index import KDRoute
from validtree.neighbors.kdtree.search import Stack, new_stack, push
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree, extents
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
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
from validtree.validity.criterion import Criterion, passes
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates


class Space(NamedTuple):
    """The tree, with each point's rank among the candidates and each cell's range of ranks."""

    tree: KDTree
    fold: Fold
    rank: Ints
    lowest_rank: Floats
    highest_rank: Floats


class Cluster(NamedTuple):
    """The ranks `start` to `stop`, and their bounding box as a row of lows and a row of highs."""

    start: int
    stop: int
    box: Floats


def settle_by_boxes(candidates: Candidates, route: KDRoute, criterion: Criterion) -> None:
    """Decide every open cluster."""
    tree, status, (n, d) = route.tree, candidates.status, route.tree.points.shape
    nodes = np.flatnonzero(status == OPEN)
    if not len(nodes):
        return
    rank = np.full(len(tree.blocks) * WIDTH, -1, np.int32)
    rank[:n] = candidates.start[:n]
    ranges = (side.reshape(-1) for side in extents(tree.cells, rank[:n, None].astype(np.float64)))
    space = Space(tree, route.source.fold, rank, *ranges)
    boxes = np.empty((len(nodes), 2, d))
    run_spans(_bound_clusters, len(nodes), 64, tree.points, candidates, nodes, boxes)

    ends = np.cumsum(candidates.size[nodes])

    def check(start: int, stop: int) -> None:
        """A run of the open clusters' members, laid end to end."""
        places = np.arange(start, stop)
        owner = np.searchsorted(ends, places, side="right")
        ranks = candidates.start[nodes[owner]] + ends[owner] - places - 1
        members = np.sort(owner * n + candidates.order[ranks]) % n  # neighbours come together
        scratch = new_stack(), np.empty((2, d)), np.empty(64, np.int64)
        _check_members(space, candidates, criterion, nodes, boxes, owner, members, *scratch)

    run_spans(check, int(ends[-1]), route.queries_per_task, title="Validity")
    status[status == OPEN] = VALID


@helper
def _bound(points: Floats, members: Ints, box: Floats) -> None:
    for f in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for member in members:
            low, high = minimum(points[member, f], low), maximum(points[member, f], high)
        box[0, f], box[1, f] = low, high


@kernel
def _bound_clusters(
    points: Floats, candidates: Candidates, nodes: Ints, boxes: Floats, first: int, stop: int
) -> None:
    for k in range(first, stop):
        start = candidates.start[nodes[k]]
        _bound(points, candidates.order[start : start + candidates.size[nodes[k]]], boxes[k])


@kernel
def _check_members(
    space: Space,
    candidates: Candidates,
    criterion: Criterion,
    nodes: Ints,
    boxes: Floats,
    owner: Ints,
    members: Ints,
    stack: Stack,
    box: Floats,
    stops: Ints,
) -> None:
    """`stops` holds the ends of the runs that are still to pass; the next begins at `first`."""
    first = depth = 0
    while first < len(members):
        if depth == 0:
            stops[0], depth = first + 1, 1
            while stops[0] < len(members) and owner[stops[0]] == owner[first]:
                stops[0] += 1
        node, run = nodes[owner[first]], members[first : stops[depth - 1]]
        start = candidates.start[node]
        cluster = Cluster(start, start + candidates.size[node], boxes[owner[first]])
        way_out = candidates.height[candidates.parent[node]]
        if candidates.status[node] == INVALID:
            first, depth = stops[0], 0
        elif _run_passes(space, criterion, cluster, way_out, run, stack, box):
            first, depth = stops[depth - 1], depth - 1
        elif len(run) == 1:
            candidates.status[node] = INVALID
        else:
            stops[depth], depth = first + len(run) // 2, depth + 1


@helper
def _run_passes(
    space: Space,
    criterion: Criterion,
    cluster: Cluster,
    way_out: float,
    run: Ints,
    stack: Stack,
    box: Floats,
) -> bool:
    _bound(space.tree.points, run, box)
    hardest = run[0]
    for member in run[: len(run) if len(criterion.slack) else 0]:
        if criterion.slack[member] > criterion.slack[hardest]:
            hardest = member
    inner, outer = -np.inf, way_out
    for side in range(1 if criterion.is_global else 2):  # the way out is a floor, and often enough
        found = _extreme(space, cluster, box, stack, side == 0)
        inner, outer = (inner, found) if side else (found, outer)
        if passes(criterion, hardest, inner, outer):
            return True
    return False


@helper
def _extreme(space: Space, cluster: Cluster, box: Floats, stack: Stack, inside: bool) -> float:
    """The box's greatest distance to a member if `inside`, else its least to an outsider.

    Sums are negated on the inside, so that both searches look for the least.
    """
    tree, best, size = space.tree, np.inf, space.tree.cells.leaf_size
    stack.cell[0], stack.bound[0], height = NO_CELL, -np.inf, 1
    while height:
        height -= 1
        cell = stack.cell[height]
        if stack.bound[height] >= best:
            continue
        below = (len(tree.low) - 1) * WIDTH if cell == NO_CELL else tree.cells.first_child[cell]
        if below != NO_CELL:
            height = _push_group(space, cluster, box, stack, inside, height, below, best)
            continue
        for first in range(cell * size, (cell + 1) * size, WIDTH):
            sums = _sums(space.fold, box, tree.blocks, tree.blocks, first, inside)
            rank = load(space.rank, first)
            members = (rank >= cluster.start) & (rank < cluster.stop)
            hits = (sums < best) & (members if inside else ~members)
            store(stack.lanes, 0, sums)
            while hits:
                best = minimum(stack.lanes[lowest_bit(hits)], best)
                hits &= hits - 1
    return finish(space.fold, abs(best), 0.0)


@helper
def _push_group(
    space: Space,
    cluster: Cluster,
    box: Floats,
    stack: Stack,
    inside: bool,
    height: int,
    first: int,
    best: float,
) -> int:
    tree = space.tree
    lowest, highest = load(space.lowest_rank, first), load(space.highest_rank, first)
    if inside:
        mask = (lowest < cluster.stop) & (highest >= cluster.start)
        for f in range(box.shape[1]):
            at = first * box.shape[1] + f * WIDTH
            mask &= load(tree.low, at) <= cluster.box[1, f]
            mask &= load(tree.high, at) >= cluster.box[0, f]
    else:
        mask = (lowest < cluster.start) | (highest >= cluster.stop)
    sums = _sums(space.fold, box, tree.low, tree.high, first, inside)
    return push(stack, height, first, sums, mask & (sums < best))


@helper
def _sums(fold: Fold, box: Floats, low: Floats, high: Floats, first: int, inside: bool) -> Vector:
    """From the box to eight others: the widest gap, negated, if `inside`, else the narrowest."""
    total, zero = (broadcast(0.0), broadcast(0.0)), broadcast(0.0)
    for f in range(box.shape[1]):
        at = first * box.shape[1] + f * WIDTH
        before, after = load(low, at) - box[1, f], box[0, f] - load(high, at)
        gap = 0.0 - minimum(before, after) if inside else maximum(zero, maximum(before, after))
        total = step(fold, total, gap, zero)
    return 0.0 - total[0] if inside else total[0]
