"""The diameter of every cluster of a tree, from one read of a stored matrix along its rows.

Each pair counts towards its lowest common ancestor, and maxima then pass up the tree: O(n²) time
and O(n) memory. Following a row through the tree is slow, so a task takes items of adjacent ranks,
and first compares their rows as stored with the diameters that are known. Most rows raise none.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np

from validtree.data.matrix.dense import DenseMatrix
from validtree.neighbors.level_extremes import range_extremes
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import maximum, minimum
from validtree.tree.intervals.lca import adjacent_lcas
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import max_up

_ROWS_PER_TASK = 256
_MAX_FOLLOWED_SHARE = 1 / 8  # of the items, up to which following a row beats reading all of it


class _Ranks(NamedTuple):
    """The item at each rank, the `adjacent_lcas`, and the number of nodes that are measured."""

    order: Ints
    lca: Ints
    n_measured: int


def cluster_diameters(matrix: DenseMatrix, tree: LeafIntervals, at_least: Floats) -> Floats:
    """Return each node's diameter, or its `at_least` if that is more.

    `at_least` must not fall towards the root. If it is infinite there, the root is skipped.
    """
    n, lock, diameter = matrix.n_items, Lock(), at_least.copy()
    ranks = _Ranks(tree.order(), adjacent_lcas(tree), len(at_least) - int(at_least[-1] == np.inf))
    order, adjacent_limit = ranks.order, at_least[ranks.lca]

    def read(first: int, stop: int) -> None:
        rows, found, limits = order[first:stop], at_least.copy(), np.full((2, n), np.inf)
        before = np.maximum.accumulate(adjacent_limit[first:0:-1])
        after = np.maximum.accumulate(adjacent_limit[stop:n])
        exceeds = np.ones(len(rows), dtype=bool)
        if _MAX_FOLLOWED_SHARE * n < before.searchsorted(np.inf) + after.searchsorted(np.inf):
            limits[0, order[:first][::-1]], limits[1, order[stop:]] = before, after
            _mark_exceeding(matrix, rows, adjacent_limit[first + 1 : stop], limits, exceeds)
        _follow_rows(matrix, ranks, first, exceeds, found)
        with lock:
            np.maximum(diameter, found, out=diameter)

    run_spans(read, n, _ROWS_PER_TASK, title="Validity")
    return max_up(tree.parent, diameter)


@kernel
def _mark_exceeding(
    matrix: DenseMatrix, rows: Ints, adjacent_limit: Floats, limits: Floats, exceeds: Bools
) -> None:
    """Mark the rows that exceed a limit, with an item ranked before or after all these `rows`.

    A pair's limit is the greatest between its ranks: that of `adjacent_limit` from the row to the
    end of `rows`, or the column's own in `limits`, (2, n), from there on.
    """
    for r, item in enumerate(rows):
        left = range_extremes(adjacent_limit, 0, r)[1]
        right = range_extremes(adjacent_limit, r, len(adjacent_limit))[1]
        row = matrix.values[matrix.offsets[item] + item + 1 :]
        before, after, count = limits[0, item + 1 :], limits[1, item + 1 :], 0
        for c in range(len(before)):
            limit = minimum(maximum(before[c], left), maximum(after[c], right))
            count += matrix.sign * row[c] > limit
        exceeds[r] = count > 0


@kernel
def _follow_rows(
    matrix: DenseMatrix, ranks: _Ranks, first: int, exceeds: Bools, diameter: Floats
) -> None:
    """Raise `diameter` by the rows of the ranks from `first` on, outwards from each one's own.

    A row that `exceeds` no limit is followed only among these ranks. A row does not store its pairs
    with lower items; its first entry is read instead, and ignored.
    """
    order, stop = ranks.order, first + len(exceeds)
    for own in range(first, stop):
        item, offset = order[own], matrix.offsets[order[own]]
        low, high = (0, len(order)) if exceeds[own - first] else (first, stop)
        for way in -1, 1:
            node, rank = 0, own + way
            while low <= rank < high and item < len(order) - 1:
                node = max(node, ranks.lca[np.uint64(rank + (way < 0))])
                if node >= ranks.n_measured:
                    break
                other = order[np.uint64(rank)]
                value = matrix.sign * matrix.values[np.uint64(offset + max(other, item + 1))]
                if (value > diameter[np.uint64(node)]) & (other > item):
                    diameter[node] = value
                rank += way
