"""A k-d tree of weighted points that can be moved and removed, for agglomeration by centroids.

The dissimilarity of two points is their squared distance times the harmonic mean of their weights,
which is Ward's merge cost. The tree is never rebalanced: a moved point stays in its leaf, and the
boxes above it grow, in O(d log n). Searches stay exact but get slower, so rebuild it now and then.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.kdtree.search import Stack, push
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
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


class WeightedTree(NamedTuple):
    """A tree, and arrays in its order of points, which their owner may change between searches.

    Attributes:
        weight: (n,) Each point's weight.
        priority: (n,) Of equally near neighbours, the one with the least wins.
        min_weight: No point weighs less.
    """

    tree: KDTree
    weight: Floats
    priority: Ints
    min_weight: float


@helper
def harmonic_mean(weight: float, other: Vector) -> Vector:
    """Return the factor on the squared distance of two points with these weights."""
    return 2 * weight * other / (weight + other)


@helper
def is_nearer(priority: Ints, value: float, point: int, best: float, nearest: int) -> bool:
    """Return whether `point`, at `value`, beats `nearest`, at `best`."""
    return value < best or (value == best and priority[point] < priority[nearest])


@helper
def move_between(tree: KDTree, point: int, start: int, end: int, fraction: float) -> None:
    """Move a point to a fraction of the way from point `start` to point `end`."""
    points = tree.points
    for f in range(points.shape[1]):
        points[point, f] = points[start, f] + fraction * (points[end, f] - points[start, f])
        tree.blocks[point >> 3, f, point & 7] = points[point, f]
    cell = point // tree.cells.leaf_size
    while cell != NO_CELL:
        group, lane = divmod(cell, WIDTH)
        for f, value in enumerate(points[point]):
            tree.low[group, f, lane] = minimum(value, tree.low[group, f, lane])
            tree.high[group, f, lane] = maximum(value, tree.high[group, f, lane])
        cell = tree.cells.parent[group]


@helper
def remove(tree: KDTree, point: int) -> None:
    """Hide a point from all later searches."""
    tree.blocks[point >> 3, 0, point & 7] = np.nan


@kernel
def nearest_neighbor(index: WeightedTree, stack: Stack, query: int) -> tuple[int, float, int]:
    """Return a point's nearest other, their dissimilarity, and the number of points scanned.

    The search starts in the point's own leaf, and works outwards through its ancestors' siblings.
    """
    cells, least_factor = index.tree.cells, harmonic_mean(index.weight[query], index.min_weight)
    ancestor, nearest, best, n_scanned = query // cells.leaf_size, query, np.inf, 0
    stack.cell[0], stack.bound[0], height = ancestor, 0.0, 1
    while height or ancestor != NO_CELL:
        if height:
            height -= 1
            cell = stack.cell[height]
            first, mask = cells.first_child[cell], -1
            if stack.bound[height] > best:
                continue
            if first == NO_CELL:
                nearest, best = _scan_leaf(index, stack, query, least_factor, cell, (nearest, best))
                n_scanned += cells.leaf_size
                continue
        else:
            first, mask = ancestor & -WIDTH, ~(1 << (ancestor & (WIDTH - 1)))
            ancestor = cells.parent[ancestor >> 3]
        bounds = least_factor * _squared_distances_to_boxes(index.tree, query, first)
        height = push(stack, height, first, bounds, mask & (bounds <= best) & (bounds < np.inf))
    return nearest, best, n_scanned


@helper
def _squared_distances_to_boxes(tree: KDTree, query: int, first_cell: int) -> Vector:
    point, total = tree.points[query], broadcast(0.0)
    for f in range(len(point)):
        at, here = first_cell * len(point) + f * WIDTH, broadcast(point[f])
        gap = here - minimum(maximum(here, load(tree.low, at)), load(tree.high, at))
        total = total + gap * gap
    return total


@helper
def _scan_leaf(
    index: WeightedTree,
    stack: Stack,
    query: int,
    least_factor: float,
    leaf: int,
    so_far: tuple[int, float],
) -> tuple[int, float]:
    """Return the nearest neighbour so far and its dissimilarity, after one more leaf."""
    tree, weight, priority, _ = index
    point, own_weight, size = tree.points[query], weight[query], tree.cells.leaf_size
    nearest, best = so_far
    for first in range(leaf * size, (leaf + 1) * size, WIDTH):
        total = broadcast(0.0)
        for f in range(len(point)):
            gap = point[f] - load(tree.blocks, first * len(point) + f * WIDTH)
            total = total + gap * gap
        store(stack.lanes, 0, total)
        hits = least_factor * total <= best
        while hits:
            other = first + lowest_bit(hits)
            value = harmonic_mean(own_weight, weight[other]) * stack.lanes[other - first]
            if other != query and is_nearer(priority, value, other, best, nearest):
                nearest, best = other, value
            hits &= (hits - 1) & (least_factor * total <= best)
    return nearest, best
