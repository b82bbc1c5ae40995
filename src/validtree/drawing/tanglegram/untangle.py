"""Orders of two trees over the same items, in which few of the lines between them cross.

The fewest crossings are NP-hard to find (Fernau, Kaufmann and Poths, 2010). This is the barycentre
heuristic of Sugiyama et al. (1981): each tree in turn sorts its siblings by their items' mean ranks
in the other. A sweep takes O(n log n) time. Small trees get many random starts.
"""

from typing import NamedTuple

import numpy as np

from validtree.drawing.scene.leaf_order import sorted_by_rank
from validtree.runtime.arrays import Ints
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import inverse
from validtree.tree.tree import Tree

_MAX_STARTS, _ITEMS_IN_ALL_STARTS = 40, 100_000
_MAX_SWEEPS = 10


class Untangled(NamedTuple):
    """The two trees as they are drawn, and how many pairs of lines cross."""

    left: LeafIntervals
    right: LeafIntervals
    n_crossings: int


def untangle(left: Tree, right: Tree, left_order: Ints | None = None) -> Untangled:
    """Return the best orders that are found. `left_order` fixes that of the left tree's items."""
    if left_order is not None:
        return _facing(left, right, inverse(left_order))
    n, rng = left.n_items, np.random.default_rng(0)
    n_random = min(_MAX_STARTS, _ITEMS_IN_ALL_STARTS // n)
    ranks = [left.start[:n], right.start[:n], *(rng.permutation(n) for _ in range(n_random))]
    return min((_swept(left, right, rank) for rank in ranks), key=lambda found: found.n_crossings)


def _swept(left: Tree, right: Tree, rank: Ints) -> Untangled:
    best = _facing(left, right, rank)
    for _ in range(_MAX_SWEEPS):
        found = _facing(left, right, best.right.start[: left.n_items])
        if found.n_crossings >= best.n_crossings:
            break
        best = found
    return best


def _facing(left: Tree, right: Tree, rank: Ints) -> Untangled:
    """Sort the left tree by these ranks, and the right one by the left."""
    from scipy.stats import kendalltau

    n = left.n_items
    first = sorted_by_rank(left, rank)
    second = sorted_by_rank(right, first.start[:n])
    tau = kendalltau(first.start[:n], second.start[:n]).statistic if n > 1 else 1
    return Untangled(first, second, round(float(1 - tau) * n * (n - 1) / 4))
