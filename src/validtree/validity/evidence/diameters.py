"""The widest pair in every cluster of a tree, from one read of a stored matrix along its rows."""

from threading import Lock

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import maximum, minimum
from validtree.tree.traversal import inverse, max_up
from validtree.validity.rings import run_extremes

_WALKED_SHARE = 1 / 8  # of the items, up to which following a row beats reading all of it


def joins(parent: Ints, start: Ints, n_items: int) -> Ints:
    """For each place in a tree's order, the node where its item meets the one before.

    Any two items meet at the highest of the joins between them. The root stands at both ends.
    """
    join, later = np.full(n_items + 1, len(parent) - 1), start != start[parent]
    join[start[later]] = parent[later]
    return join


def diameters(matrix: DenseMatrix, parent: Ints, start: Ints, floor: Floats) -> Floats:
    """Each node's largest dissimilarity, or its `floor` if that is more. Floors rise to the root.

    Following a row through the tree is slow, so a task takes items that stand together, and first
    compares their rows as stored with the floors. Under an infinite floor the root is not read.
    """
    n, lock, widest = matrix.n_items, Lock(), floor.copy()
    order, join = inverse(start[:n]), joins(parent, start, n)
    too_high, join_floor = len(parent) - (floor[-1] == np.inf), floor[join]

    def read(first: int, stop: int) -> None:
        rows, found, bars = order[first:stop], floor.copy(), np.full((2, n), np.inf)
        before = np.maximum.accumulate(join_floor[first:0:-1])
        after = np.maximum.accumulate(join_floor[stop:n])
        wide = np.ones(len(rows), dtype=bool)
        if _WALKED_SHARE * n < before.searchsorted(np.inf) + after.searchsorted(np.inf):
            bars[0, order[:first][::-1]], bars[1, order[stop:]] = before, after
            _mark_wide(matrix, rows, join_floor[first + 1 : stop], bars, wide)
        _widen(matrix, order, join, too_high, wide, found, first, stop)
        with lock:
            np.maximum(widest, found, out=widest)

    run_spans(read, n, 256, title="Validity")
    return max_up(parent, widest)


@kernel
def _mark_wide(matrix: DenseMatrix, rows: Ints, floors: Floats, bars: Floats, wide: Bools) -> None:
    """Whether a row has a pair above its floor, with an item before or after this run of `rows`.

    That floor is the higher of the row's to the run's end, and the column's `bars` from there.
    """
    for r, item in enumerate(rows):
        left, right = run_extremes(floors, 0, r)[1], run_extremes(floors, r, len(floors))[1]
        row, before, after = (
            matrix.values[matrix.offsets[item] + item + 1 :],
            bars[0, item + 1 :],
            bars[1, item + 1 :],
        )
        faults = 0
        for c in range(len(before)):
            bar = minimum(maximum(before[c], left), maximum(after[c], right))
            faults += matrix.sign * row[c] > bar
        wide[r] = faults > 0


@kernel
def _widen(
    matrix: DenseMatrix,
    order: Ints,
    join: Ints,
    too_high: int,
    wide: Bools,
    widest: Floats,
    first: int,
    stop: int,
) -> None:
    """An earlier item's pair is not in this row. The next item's stands in, with no effect."""
    for own in range(first, stop):
        item, offset = order[own], matrix.offsets[order[own]]
        low, high = (0, len(order)) if wide[own - first] else (first, stop)
        for way in -1, 1:
            node, place = 0, own + way
            while low <= place < high and item < len(order) - 1:
                node = max(node, join[np.uint64(place + (way < 0))])
                if node >= too_high:
                    break
                other = order[np.uint64(place)]
                value = matrix.sign * matrix.values[np.uint64(offset + max(other, item + 1))]
                if (value > widest[np.uint64(node)]) & (other > item):
                    widest[node] = value
                place += way
