"""Searching a k-d tree for a point's nearest others, or for its nearest in another component.

Searches compare a norm's unfinished sums. A box is measured by the same fold as a point, applied
to its nearest corner, and rounding is monotone, so pruning is exact with no margin.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.folds import ROUND_TRIP, Fold, finish, step, unfinish
from validtree.neighbors.forest import Frontier, Proposals
from validtree.neighbors.kdtree import NO_CELL, KDTree
from validtree.neighbors.lists import NOBODY, Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import by_type, helper, kernel, variant
from validtree.runtime.lanes import WIDTH, Lanes, greatest, least, load, lowest_bit, repeat, store

_DEEPEST_STACK = 12 * WIDTH


class Stack(NamedTuple):
    """Cells waiting to be visited, the most promising on top, and room for one vector."""

    cell: Ints
    bound: Floats
    lanes: Floats


class Anyone(NamedTuple):
    """A search that may find any point but the query."""

    unused: bool = True


class Foreigners(NamedTuple):
    """A search for points of another component. `only` is a cell's one component, or else −1."""

    component: Ints
    only: Floats


def new_stack() -> Stack:
    return Stack(np.empty(_DEEPEST_STACK, np.int64), np.empty(_DEEPEST_STACK), np.empty(WIDTH))


@helper
def push(stack: Stack, height: int, first_cell: int, bounds: Lanes, mask: int) -> int:
    """Push the masked cells of a group so that the least bound is on top; return the new height."""
    store(stack.lanes, 0, bounds)
    floor = height
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        bound, at = stack.lanes[lane], height
        while at > floor and stack.bound[at - 1] < bound:
            stack.cell[at], stack.bound[at] = stack.cell[at - 1], stack.bound[at - 1]
            at -= 1
        stack.cell[at], stack.bound[at] = first_cell + lane, bound
        height += 1
    return height


@by_type
def _open_points(scope: Anyone | Foreigners, query: int, first: int) -> int:
    """The mask of the eight points from `first` that the query may find."""
    return ~(1 << (query - first)) if 0 <= query - first < WIDTH else -1


@variant(_open_points, Foreigners)
def _foreign_points(scope: Foreigners, query: int, first: int) -> int:
    return int(load(scope.component, first) != scope.component[query])


@by_type
def _open_cells(scope: Anyone | Foreigners, query: int, first: int) -> int:
    """The mask of the eight cells from `first` that may hold such a point."""
    return -1


@variant(_open_cells, Foreigners)
def _foreign_cells(scope: Foreigners, query: int, first: int) -> int:
    return int(load(scope.only, first) != scope.component[query])


@helper
def _scan_leaf(
    tree: KDTree,
    fold: Fold,
    scope: Anyone | Foreigners,
    query: int,
    leaf: int,
    lanes: Floats,
    index: Ints,
    sums: Floats,
) -> None:
    point, last, size = tree.points[query], len(sums) - 1, tree.cells.leaf_size
    for first in range(leaf * size, (leaf + 1) * size, WIDTH):
        total = repeat(0.0), repeat(0.0)
        for f in range(len(point)):
            total = step(
                fold, total, repeat(point[f]), load(tree.blocks, first * len(point) + f * WIDTH)
            )
        hits = (total[0] < sums[last]) & _open_points(scope, query, first)
        store(lanes, 0, total[0])
        while hits:
            lane = lowest_bit(hits)
            _insert(index, sums, first + lane, lanes[lane])
            hits &= (hits - 1) & (total[0] < sums[last])


@helper
def _insert(index: Ints, sums: Floats, item: int, value: float) -> None:
    """Sorted insertion. In the first few places, moving every entry beats a missed branch."""
    at = np.uint64(len(sums) - 1)
    one = np.uint64(1)
    while at >= WIDTH:
        if sums[at - one] <= value:
            index[at], sums[at] = item, value
            return
        index[at], sums[at] = index[at - one], sums[at - one]
        at -= one
    sums[at] = np.inf
    held, held_sum = np.int64(item), value
    for place in range(at + one):
        other, other_sum = np.int64(index[place]), sums[place]
        swap = (held ^ other) & -np.int64(value < other_sum)
        index[place], sums[place] = other ^ swap, least(held_sum, other_sum)
        held, held_sum = held ^ swap, greatest(held_sum, other_sum)


@helper
def _box_sums(tree: KDTree, fold: Fold, query: int, first_cell: int) -> Lanes:
    point, total = tree.points[query], (repeat(0.0), repeat(0.0))
    for f in range(len(point)):
        at, here = first_cell * len(point) + f * WIDTH, repeat(point[f])
        corner = least(greatest(here, load(tree.low, at)), load(tree.high, at))
        total = step(fold, total, here, corner)
    return total[0]


@helper
def _search(
    tree: KDTree,
    fold: Fold,
    scope: Anyone | Foreigners,
    stack: Stack,
    query: int,
    index: Ints,
    sums: Floats,
) -> int:
    """Fill a sorted list with what beats its last entry, from the query's own leaf outwards.

    Returns the number of vectors measured.
    """
    cells, last = tree.cells, len(sums) - 1
    own, work = query // cells.leaf_size, 0
    stack.cell[0], stack.bound[0], height = own, 0.0, 1
    while height or own != NO_CELL:
        if height:
            height -= 1
            if stack.bound[height] >= sums[last]:
                continue
            cell = stack.cell[height]
            first, mask = cells.first_child[cell], -1
            if first == NO_CELL:
                _scan_leaf(tree, fold, scope, query, cell, stack.lanes, index, sums)
                work += cells.leaf_size // WIDTH
                continue
        else:
            first, mask = own & -WIDTH, ~(1 << (own & (WIDTH - 1)))
            own = cells.parent[own >> 3]
        bounds, work = _box_sums(tree, fold, query, first), work + 2
        mask &= (bounds < sums[last]) & _open_cells(scope, query, first)
        if mask:
            height = push(stack, height, first, bounds, mask)
    return work


@kernel
def find_neighbors(
    tree: KDTree, fold: Fold, stack: Stack, found: Neighbors, first: int, stride: int
) -> int:
    """Fill the lists of evenly spaced points, and return the number of vectors measured."""
    work = 0
    for row in range(len(found.index)):
        sums = found.distance[row]
        sums[:] = np.inf
        work += _search(
            tree, fold, Anyone(True), stack, first + row * stride, found.index[row], sums
        )
        for k in range(len(sums)):
            sums[k] = finish(fold, sums[k], 0.0)
    return work


@kernel
def find_foreigners(
    tree: KDTree,
    fold: Fold,
    scope: Foreigners,
    frontier: Frontier,
    proposals: Proposals,
    stack: Stack,
    found: Neighbors,
    queries: Ints,
) -> int:
    """Give each query its nearest foreigner, or else its component's proposal as a floor.

    Returns the number of vectors measured.
    """
    index, sums = found.index[0], found.distance[0]
    last, work = NOBODY, 0
    for query in queries:
        bar = proposals.length[frontier.component[query]]
        if frontier.target[query] == NOBODY and frontier.reach[query] < bar:
            repeats = last != NOBODY and frontier.component[last] == frontier.component[query]
            for f in range(tree.points.shape[1]):
                repeats = repeats and tree.points[last, f] == tree.points[query, f]
            if not repeats:
                index[0], sums[0], last = NOBODY, unfinish(fold, bar) * (1 + ROUND_TRIP), query
                work += _search(tree, fold, scope, stack, query, index, sums)
            frontier.target[query] = index[0]
            frontier.reach[query] = bar if index[0] == NOBODY else finish(fold, sums[0], 0.0)
    return work
