"""An item's least and greatest distance to the items that it meets at each of its ancestors.

Level 0 of an item holds the other items of its parent, level 1 those that its grandparent adds,
and so on to the root. With a row of distances in the tree's order, a level is two ranges of the
row. Running extremes over the levels give the item's farthest fellow member and nearest outsider
in all its clusters at once, so a row takes O(n) however deep the tree is.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_max, reduce_min
from validtree.runtime.simd.vector import WIDTH, broadcast, load, maximum, minimum
from validtree.tree.intervals.leaf_intervals import LeafIntervals, Ranges, sibling_ranges

Result = TypeVar("Result")

NO_POSITION = -1


class LevelExtremes(NamedTuple):
    """Two (items, levels) arrays. A level of which nothing was read has +∞ and −∞."""

    nearest: Floats
    farthest: Floats

    @classmethod
    def empty(cls, n_items: int, n_levels: int) -> Self:
        """Return the extremes before any distance is read."""
        return cls(np.full((n_items, n_levels), np.inf), np.full((n_items, n_levels), -np.inf))


class ExtremesQuery(NamedTuple):
    """A request for the extremes of some items.

    Attributes:
        tree: Its outermost clusters stand by falling number, and the items in no cluster last.
        order: The item at each rank.
        items: Those whose rows are wanted, in rising order.
        whole_rows: Whether the last level, outside an item's outermost cluster, must be read.
        exact: Whether the distances themselves are wanted, and bounds will not do.
    """

    tree: LeafIntervals
    order: Ints
    items: Ints
    whole_rows: bool
    exact: bool


class ExtremesBounds(NamedTuple):
    """The answer for a batch of items: each extreme lies between its `low` and its `high`."""

    items: Ints
    low: LevelExtremes
    high: LevelExtremes


class ExtremesReader(Protocol):
    """An index that reads rows of distances."""

    def read_extremes(
        self, query: ExtremesQuery, consume: Callable[[ExtremesBounds], Result]
    ) -> list[Result]:
        """Call `consume` on the answer in batches, on any threads, and return what it returns."""


@kernel
def update_extremes(
    tree: LeafIntervals, items: Ints, tile: Array, scale: float, left: int, extremes: LevelExtremes
) -> None:
    """Take in `scale * tile`: the distances of some items to the ranks from `left` on."""
    nearest, farthest = extremes
    for r in range(len(items)):
        node, level, row = items[r], 0, tile[r]
        while tree.parent[node] != node:
            ranges = sibling_ranges(tree, node)
            for side in 0, 2:
                start, stop = max(ranges[side] - left, 0), min(ranges[side + 1] - left, len(row))
                if start < stop:
                    low, high = range_extremes(row, start, stop)
                    nearest[r, level] = minimum(scale * low, nearest[r, level])
                    farthest[r, level] = maximum(scale * high, farthest[r, level])
            node, level = tree.parent[node], level + 1


@helper
def range_extremes(row: Array, start: int, stop: int) -> tuple[float, float]:
    """Return the least and the greatest of `row[start:stop]`."""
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
def argmax_in_ranges(row: Floats, ranges: Ranges, sign: float, best: int) -> int:
    """Return where `sign * row` is first greatest in two ranges, or `best` if that is as great.

    `best` may be `NO_POSITION`. Finding an extreme and then its position is quicker than tracking
    the position.
    """
    for side in 0, 2:
        if ranges[side] < ranges[side + 1]:
            low, high = range_extremes(row, ranges[side], ranges[side + 1])
            extreme = high if sign > 0 else low
            if best == NO_POSITION or sign * extreme > sign * row[best]:
                best = ranges[side]
                while row[np.uint64(best)] != extreme:
                    best += 1
    return best
