"""Nearest neighbours in other components, by branch and bound on a k-d tree.

The search (Friedman, Bentley and Finkel, 1977) takes about O(log n) in few dimensions. Up to eight
points of one leaf travel together as a *packet* (Wald et al., 2001), one in each vector lane, and
so share every step and branch.

Searches compare a norm's unfinished sums. A box is measured by the same arithmetic as a point,
applied to its nearest corner, and rounding is monotone, so pruning is exact with no margin.
"""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.metrics.kernels import ROUND_TRIP, Fold, finish, step, unfinish
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree
from validtree.neighbors.lists import NO_NEIGHBOR, Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_add, select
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
from validtree.structures.top_k import offer_to_lanes

_MAX_STACK_HEIGHT = 12 * WIDTH


class Stack(NamedTuple):
    """Cells waiting to be visited, the most promising on top, and room for one vector."""

    cell: Ints
    bound: Floats
    lanes: Floats


class Components(NamedTuple):
    """A search skips the points, and whole cells, of its query's own component.

    Attributes:
        of_point: Each point's component, padded to whole leaves.
        of_cell: Each cell's one component, or −1 if it has several.
        singletons: Whether each point is a component of its own.
    """

    of_point: Ints
    of_cell: Ints
    singletons: bool


class _Packet(NamedTuple):
    """Eight queries, one in each lane of the last axis.

    Attributes:
        point: (d, 8) Their coordinates.
        query: (2, 8) Their components, and their numbers.
        sums, found: (k, 8) Their lists so far.
        bounds: (slots, 8, 8) In each slot, their sums to the eight points or boxes of one group.
    """

    point: Floats
    query: Floats
    sums: Floats
    found: Floats
    bounds: Floats


def new_stack() -> Stack:
    """Return a stack that is deep enough for any tree."""
    return Stack(
        np.empty(_MAX_STACK_HEIGHT, np.int64), np.empty(_MAX_STACK_HEIGHT), np.empty(WIDTH)
    )


@helper
def push(stack: Stack, height: int, first_cell: int, bounds: Vector, mask: int) -> int:
    """Push the masked cells of a group so that the least bound is on top; return the new height."""
    store(stack.lanes, 0, bounds)
    bottom = height
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        bound, at = stack.lanes[lane], height
        while at > bottom and stack.bound[at - 1] < bound:
            stack.cell[at], stack.bound[at] = stack.cell[at - 1], stack.bound[at - 1]
            at -= 1
        stack.cell[at], stack.bound[at] = first_cell + lane, bound
        height += 1
    return height


def find_nearest(
    tree: KDTree, fold: Fold, components: Components, queries: Ints, found: Neighbors
) -> int:
    """Fill the lists of these rising queries, and return the number of vectors measured.

    Only points within a list's last distance, as it is given, can enter it. A place that none takes
    keeps that distance, and is `NO_NEIGHBOR`'s.
    """
    d, k = tree.points.shape[1], found.index.shape[1]
    lists, bounds = np.empty((2, k, WIDTH)), np.empty((_MAX_STACK_HEIGHT, WIDTH, WIDTH))
    packet = _Packet(np.zeros((d, WIDTH)), np.zeros((2, WIDTH)), lists[0], lists[1], bounds)
    return _find_nearest(tree, fold, components, queries, found, (new_stack(), packet))


@kernel
def _find_nearest(
    tree: KDTree,
    fold: Fold,
    components: Components,
    queries: Ints,
    found: Neighbors,
    scratch: tuple[Stack, _Packet],
) -> int:
    """Gather the queries into packets, search for each, and copy out the lists.

    Queries at one point share a lane, and swap places in its list. Spare lanes take nothing.
    """
    stack, packet = scratch
    first, work, size = 0, 0, tree.cells.leaf_size
    while first < len(queries):
        leaf, stop, count = queries[first] // size, first, 0
        store(stack.lanes, 0, broadcast(0.0))
        while stop < len(queries) and queries[stop] < (leaf + 1) * size:
            query = queries[stop]
            same = (
                -1 if components.singletons else load(packet.query, 0) == components.of_point[query]
            )
            for f in range(len(packet.point)):
                same &= load(packet.point, f * WIDTH) == tree.points[query, f]
            lane = min(lowest_bit(same | 1 << WIDTH), count)
            if lane == WIDTH:
                break
            if lane == count:
                for f in range(len(packet.point)):
                    packet.point[f, lane] = tree.points[query, f]
                packet.query[0, lane], packet.query[1, lane] = components.of_point[query], query
                stack.lanes[lane] = unfinish(fold, found.distance[stop, -1]) * (1 + ROUND_TRIP)
                count += 1
            found.index[stop, 0], stop = lane, stop + 1
        for place in range(len(packet.sums)):
            store(packet.sums, place * WIDTH, load(stack.lanes, 0))
            store(packet.found, place * WIDTH, broadcast(NO_NEIGHBOR))
        work += _search(tree, fold, components, stack, packet, leaf)
        for row in range(first, stop):
            index, distance, lane = found.index[row], found.distance[row], found.index[row, 0]
            for place in range(len(index)):
                other = packet.found[place, lane]
                index[place] = packet.query[1, lane] if other == queries[row] else other
                length = finish(fold, packet.sums[place, lane], 0.0)
                distance[place] = distance[-1] if other == NO_NEIGHBOR else length
        first = stop
    return work


@helper
def _search(
    tree: KDTree, fold: Fold, components: Components, stack: Stack, packet: _Packet, own: int
) -> int:
    """Fill a packet's lists, from its `own` leaf outwards; return the number of vectors measured.

    A group's bounds go to the slot of the stack's height, which its cells keep in their high bits.
    """
    cells, blocks, work = tree.cells, tree.cells.leaf_size >> 3, 0
    stack.cell[0], height = own, 1
    store(packet.bounds, (own & 7) * WIDTH, broadcast(0.0))
    while height or own != NO_CELL:
        limits = load(packet.sums, packet.sums.size - WIDTH)
        if height:
            height -= 1
            slot, cell = stack.cell[height] >> 32, stack.cell[height] & (2**32 - 1)
            if not _bounds(packet, slot, cell & 7) < limits:
                continue
            first, mask = cells.first_child[cell], -1
            if first == NO_CELL:
                for block in range(cell * blocks, (cell + 1) * blocks):
                    owner = components.of_point
                    hits = _measure_group(fold, packet, (tree.blocks,), owner, block, height)
                    while hits:
                        lane, hits = lowest_bit(hits), hits & (hits - 1)
                        sums = _bounds(packet, height, lane)
                        offer_to_lanes(packet.found, packet.sums, block * WIDTH + lane, sums)
                work += cells.leaf_size
                continue
        else:
            first, mask = own & -WIDTH, ~(1 << (own & 7))
            own = cells.parent[own >> 3]
        mask &= _measure_group(
            fold, packet, (tree.low, tree.high), components.of_cell, first >> 3, height
        )
        work += 2 * WIDTH
        if mask:
            for lane in range(WIDTH):
                stack.lanes[lane] = reduce_add(minimum(_bounds(packet, height, lane), limits))
            height = push(stack, height, first + (height << 32), load(stack.lanes, 0), mask)
    return work


@helper
def _bounds(packet: _Packet, slot: int, lane: int) -> Vector:
    """Return the packet's sums to one point or box of the group in a slot."""
    return load(packet.bounds, (slot * WIDTH + lane) * WIDTH)


@helper
def _measure_group(
    fold: Fold, packet: _Packet, sides: tuple[Floats, ...], owner: Ints, group: int, slot: int
) -> int:
    """Fill a slot for a group of eight points or boxes; return the mask of those that matter.

    `sides` is the points, or the boxes' lows and highs. Four sums at once hide their latency.
    """
    limits, own, hits = load(packet.sums, packet.sums.size - WIDTH), load(packet.query, 0), 0
    for half in range(0, WIDTH, 4):
        s0 = s1 = s2 = s3 = broadcast(0.0), broadcast(0.0)
        for f in range(len(packet.point)):
            here, at = load(packet.point, f * WIDTH), (np.uint64(group), np.uint64(f))
            s0 = step(fold, s0, here, _nearest_coordinate(here, sides, at, half))
            s1 = step(fold, s1, here, _nearest_coordinate(here, sides, at, half + 1))
            s2 = step(fold, s2, here, _nearest_coordinate(here, sides, at, half + 2))
            s3 = step(fold, s3, here, _nearest_coordinate(here, sides, at, half + 3))
        lane = half
        for sums in s0[0], s1[0], s2[0], s3[0]:
            bounds = select(own != owner[np.uint64(group * WIDTH + lane)], sums, broadcast(np.inf))
            store(packet.bounds, (slot * WIDTH + lane) * WIDTH, bounds)
            hits, lane = hits | ((bounds < limits) != 0) << lane, lane + 1
    return hits


@helper
def _nearest_coordinate(
    here: Vector, sides: tuple[Floats, ...], at: tuple[Any, Any], lane: int
) -> Vector:
    """Return one coordinate of a point, or of a box's nearest point to each query."""
    place = at[0], at[1], np.uint64(lane)
    if len(sides) == 1:
        return broadcast(sides[0][place])
    return minimum(maximum(here, sides[0][place]), sides[-1][place])
