"""Nested clusters as seen from one item's row of distances.

The clusters around an item cut the other items into *rings*: its innermost cluster, the rest of the
next, and so on. With the items in tree order each ring is two runs of the row, and the rings'
extremes give in(x) and out(x) for all of those clusters at once.
"""

from typing import NamedTuple, Self

import numpy as np

from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_max, reduce_min
from validtree.runtime.simd.vector import WIDTH, broadcast, load, maximum, minimum
from validtree.tree.traversal import sum_down
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, passes
from validtree.validity.hierarchy.candidates import INVALID

NO_PLACE = -1
Runs = tuple[int, int, int, int]
"""The start and stop of one run of places, and of a later one."""


class Nest(NamedTuple):
    """A tree whose clusters are in question.

    Attributes:
        node: Where each node's status is kept.
        way_out: A floor under each node's distance to any outsider.
    """

    parent: Ints
    start: Ints
    size: Ints
    node: Ints
    way_out: Floats

    @classmethod
    def of(cls, tree: Tree) -> Self:
        """All of a tree, with nothing known about the outsiders."""
        shape = tree.parent.copy(), tree.start.copy(), tree.size.copy()
        return cls(*shape, np.arange(tree.n_nodes), np.full(tree.n_nodes, -np.inf))

    def ring_counts(self) -> Ints:
        """For each node, the number of its ancestors."""
        return sum_down(self.parent, np.ones(len(self.parent), np.int64)) - 1


class Rings(NamedTuple):
    """For each row, the extremes of each ring, from the innermost cluster outwards."""

    nearest: Floats
    farthest: Floats

    @classmethod
    def empty(cls, n_rows: int, n_rings: int) -> Self:
        return cls(np.full((n_rows, n_rings), np.inf), np.full((n_rows, n_rings), -np.inf))


@helper
def ring_runs(nest: Nest, node: int) -> Runs:
    """The ranks that a node's parent adds on the node's left and right."""
    own, above = np.uint64(node), np.uint64(nest.parent[np.uint64(node)])
    start, outer_start = nest.start[own], nest.start[above]
    return outer_start, start, start + nest.size[own], outer_start + nest.size[above]


@kernel
def widen_rings(nest: Nest, rows: Ints, tile: Array, scale: float, left: int, rings: Rings) -> None:
    """Take in a tile whose columns are the items from rank `left` on."""
    for r in range(len(rows)):
        node, ring, row = rows[r], 0, tile[r]
        while nest.parent[node] != node:
            runs = ring_runs(nest, node)
            for side in 0, 2:
                start, stop = max(runs[side] - left, 0), min(runs[side + 1] - left, len(row))
                if start < stop:
                    low, high = run_extremes(row, start, stop)
                    rings.nearest[r, ring] = minimum(scale * low, rings.nearest[r, ring])
                    rings.farthest[r, ring] = maximum(scale * high, rings.farthest[r, ring])
            node, ring = nest.parent[node], ring + 1


@helper
def run_extremes(row: Array, start: int, stop: int) -> tuple[float, float]:
    """The least and the greatest of `row[start:stop]`."""
    low, high = np.inf, -np.inf
    if stop - start >= 2 * WIDTH:
        lows, highs = broadcast(low), broadcast(high)
        while start + WIDTH <= stop:
            lows, highs = minimum(load(row, start), lows), maximum(load(row, start), highs)
            start += WIDTH
        low, high = reduce_min(lows), reduce_max(highs)
    for at in range(start, stop):
        low, high = minimum(row[at], low), maximum(row[at], high)
    return low, high


@helper
def extreme_place(row: Floats, runs: Runs, sign: float, place: int) -> int:
    """The first place in the runs where `sign * row` is greatest, if it beats that at `place`.

    Finding an extreme and then its place is quicker than tracking the place.
    """
    for side in 0, 2:
        if runs[side] < runs[side + 1]:
            low, high = run_extremes(row, runs[side], runs[side + 1])
            extreme = high if sign > 0 else low
            if place == NO_PLACE or sign * extreme > sign * row[place]:
                place = runs[side]
                while row[np.uint64(place)] != extreme:
                    place += 1
    return place


@kernel
def judge(
    nest: Nest,
    criterion: Criterion,
    rows: Ints,
    low: Rings,
    high: Rings,
    whole: bool,
    status: Ints,
    doubtful: Bools,
) -> None:
    """Refute a cluster that fails at best; doubt an item that passes only at best."""
    root = len(nest.parent) - 1
    for r in range(len(rows)):
        item, top, last = rows[r], np.uint64(rows[r]), 0
        while nest.parent[top] != root:
            top, last = np.uint64(nest.parent[top]), last + 1
        nearest_low, nearest_high = low.nearest[r, 1 : last + 1], high.nearest[r, 1 : last + 1]
        if last and not whole:  # the last ring was read in part at most
            nearest_low[-1] = nest.way_out[top]
        outer_low = outer_high = np.inf
        for ring in range(last - 1, -1, -1):
            nearest_low[ring] = outer_low = minimum(nearest_low[ring], outer_low)
            nearest_high[ring] = outer_high = minimum(nearest_high[ring], outer_high)
        node, inner_low, inner_high = np.uint64(item), -np.inf, -np.inf
        for ring in range(last):
            node = np.uint64(nest.parent[node])
            inner_low = maximum(low.farthest[r, ring], inner_low)
            inner_high = maximum(high.farthest[r, ring], inner_high)
            outer_low = outer_high = nest.way_out[node]
            if not criterion.is_global:
                outer_low, outer_high = maximum(nearest_low[ring], outer_low), nearest_high[ring]
            if not passes(criterion, item, inner_high, outer_low):
                if passes(criterion, item, inner_low, outer_high):
                    doubtful[r] = True
                else:
                    status[nest.node[node]] = INVALID
