"""Which clusters of a fixed tree are valid under a resample's distances, in O(n²).

Every distance is read, with none of the bounds that `prune` sets up: for a resample, which has just
computed them all, that would take longer than the test.
"""

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import spans
from validtree.runtime.simd.vector import maximum, minimum
from validtree.tree.intervals.leaf_intervals import LeafIntervals, sibling_ranges
from validtree.tree.tree import Tree
from validtree.validity.criterion import Criterion, passes


def valid_clusters(tree: Tree, source: Source, criterion: Criterion) -> Bools:
    """Return a mask of the nodes whose members all pass the criterion, under local separation."""
    n, intervals, valid = tree.n_items, LeafIntervals.of(tree), np.ones(tree.n_nodes, bool)
    for start, stop in spans(n, rows_per_tile(source, n)):
        items = np.arange(start, stop)
        tile = source.tile(items, tree.order)
        _refute(intervals, criterion, items, tile, np.empty((n, 3)), valid)
    return valid


@kernel
def _refute(
    tree: LeafIntervals, criterion: Criterion, items: Ints, tile: Floats, path: Floats, valid: Bools
) -> None:
    """Clear `valid` for the clusters in which one of these items fails.

    The tile has their distances, by rank. `path` is scratch: for each node from an item up, its
    number, the farthest of its members, and the nearest of its siblings' members.
    """
    for r in range(len(items)):
        node, depth, inner = items[r], 0, -np.inf
        while tree.parent[node] != node:
            ranges, nearest, farthest = sibling_ranges(tree, node), np.inf, inner
            for side in 0, 2:
                for distance in tile[r, ranges[side] : ranges[side + 1]]:
                    nearest, farthest = minimum(distance, nearest), maximum(distance, farthest)
            path[depth, 0], path[depth, 1], path[depth, 2] = node, inner, nearest
            node, depth, inner = tree.parent[node], depth + 1, farthest
        outer = np.inf
        for level in range(depth - 1, 0, -1):
            outer = minimum(path[level, 2], outer)
            if not passes(criterion, items[r], path[level, 1], outer):
                valid[int(path[level, 0])] = False
