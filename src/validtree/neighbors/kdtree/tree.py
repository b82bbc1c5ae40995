"""A k-d tree (Bentley, 1975), laid out in eights for vector instructions.

Splits near the median put the points in an order in which every aligned run of 8, 16, 32...
is compact. Runs of `leaf_size * 8**level` are the *cells*. They are numbered level by level from
the leaves, each level padded to a multiple of eight, so that siblings are `8 * g` to `8 * g + 7`
and one vector operation measures all their boxes.

Building it for n points in d dimensions takes O(nd log n), by quickselect.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_all, run_spans, thread_count
from validtree.runtime.simd.vector import WIDTH, maximum, minimum

NO_CELL = -1
_POINTS_PER_TASK = 2**17
_RANGE_SAMPLE_SIZE = 64
_LONG_RUN = 8  # a run of ties is long from this fraction of its part
_MAX_DEPTH = 64


class Cells(NamedTuple):
    """The shape of the tree. The top level is one group of siblings, the last, with no parent."""

    leaf_size: int
    first_child: Ints
    parent: Ints
    """For each group of eight siblings."""


class KDTree(NamedTuple):
    """The padding is NaN among points and an inside-out box among cells, so it matches no query.

    Attributes:
        points: (n, d), in the tree's order.
        blocks: (blocks, d, 8). `blocks[b, f]` is feature f of points 8b to 8b + 7.
        low, high: (groups, d, 8). The corners of the boxes of each group of siblings.
    """

    points: Floats
    blocks: Floats
    low: Floats
    high: Floats
    cells: Cells


def build_kd_tree(points: Floats, leaf_size: int) -> tuple[KDTree, Ints]:
    """Reorder `points` in place; return their tree, and where each one stood before."""
    n, d = points.shape
    items = np.arange(n)
    parts = [(0, n)]
    largest_task = min(_POINTS_PER_TASK, max(4096, n // (4 * thread_count())))

    def divide(part: tuple[int, int]) -> list[tuple[int, int]]:
        start, stop = part
        if stop - start <= largest_task:
            _split_down(points, items, start, stop, np.empty((_MAX_DEPTH, 2), np.int64))
            return []
        middle = _split_down(points, items, start, stop, np.empty((1, 2), np.int64))
        return [(start, middle), (middle, stop)]

    while parts:
        parts = [half for halves in run_all(divide, parts) for half in halves]

    cells = _cells(n, leaf_size)
    low, high = (
        np.ascontiguousarray(side.reshape(-1, WIDTH, d).transpose(0, 2, 1))
        for side in extents(cells, points)
    )
    return KDTree(points, _blocks(points, leaf_size), low, high, cells), items


def extents(cells: Cells, values: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest over each cell, for each column of the points' values."""
    shape = len(cells.first_child), values.shape[1]
    low, high = np.full(shape, np.inf), np.full(shape, -np.inf)
    n_leaves = -(-len(values) // cells.leaf_size)
    step = _POINTS_PER_TASK // cells.leaf_size
    run_spans(_leaf_extents, n_leaves, step, cells.leaf_size, values, low, high)
    _raise_extents(cells.parent, low, high)
    return low, high


def _blocks(points: Floats, leaf_size: int) -> Floats:
    """Return the points as `KDTree.blocks`, padded to whole leaves."""
    (n, d), n_full = points.shape, len(points) // WIDTH
    blocks = np.empty((-(-n // leaf_size) * leaf_size // WIDTH, d, WIDTH))
    blocks[:n_full] = points[: n_full * WIDTH].reshape(n_full, WIDTH, d).transpose(0, 2, 1)
    blocks[n_full:] = np.nan
    blocks[n_full : n_full + 1, :, : n % WIDTH] = points[n_full * WIDTH :].T
    return blocks


def _cells(n: int, leaf_size: int) -> Cells:
    """Return the shape of a tree of n points."""
    counts = [-(-n // (leaf_size * WIDTH))]  # groups in each level
    while counts[-1] > 1:
        counts.append(-(-counts[-1] // WIDTH))
    level_starts = WIDTH * np.cumsum(counts)
    above = [start + np.arange(count) for start, count in zip(level_starts, counts, strict=True)]
    parent = np.concatenate(above)
    parent[-1] = NO_CELL
    first_child = np.full(level_starts[-1], NO_CELL)
    first_child[parent[:-1]] = WIDTH * np.arange(len(parent) - 1)
    return Cells(leaf_size, first_child, parent)


@kernel
def _split_down(points: Floats, items: Ints, start: int, stop: int, parts: Ints) -> int:
    """Split until each part lies within a block, or only once if the stack `parts` has one place.

    Returns the place of the last split.
    """
    parts[0, 0], parts[0, 1], height, middle = start, stop, 1, start
    while height:
        height -= 1
        start, stop = parts[height, 0], parts[height, 1]
        size = WIDTH
        while (start ^ (stop - 1)) >= 2 * size:
            size *= 2
        middle = (stop - 1) & -size  # the end of the largest cell that the part spans
        if middle > start:
            middle = _split(points, items, start, middle, stop)
            if len(parts) > 1:  # the smaller part goes on top, which keeps the stack low
                left = height + (middle - start < stop - middle)
                right = 2 * height + 1 - left
                parts[left, 0], parts[left, 1] = start, middle
                parts[right, 0], parts[right, 1] = middle, stop
                height += 2
    return middle


@helper
def _split(points: Floats, items: Ints, first: int, middle: int, end: int) -> int:
    """Split along the widest feature, at `middle` or next to a long run of equal values there.

    Cutting through the run would leave both sides with boxes that cover it.
    """
    start, stop, feature = first, end, _widest_feature(points, first, end)
    state = np.uint64(start + stop)
    while stop - start > 1:
        # A median of three scattered points: no order of the input makes it bad every time.
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        count = np.uint64(stop - start)
        a = points[start + _draw(state, 0, count), feature]
        b = points[start + _draw(state, 1, count), feature]
        c = points[start + _draw(state, 2, count), feature]
        pivot = maximum(minimum(a, b), minimum(maximum(a, b), c))
        below = _partition(points, items, start, stop, feature, pivot)
        if below == start:  # the pivot is the least value: set aside all that equal it
            below = _partition(points, items, start, stop, feature, np.nextafter(pivot, np.inf))
            if below > middle:
                if (below - start) * _LONG_RUN < end - first or (start == first and below == end):
                    break
                nearer = below == end or (start > first and middle - start < below - middle)
                return start if nearer else below
        if below == middle:
            break
        start, stop = (below, stop) if below < middle else (start, below)
    return middle


@helper
def _draw(state: np.uint64, which: int, count: np.uint64) -> int:
    """Return a number under `count`, from one of the three highest 16-bit parts of `state`."""
    bits = (state >> np.uint64(48 - 16 * which)) & np.uint64(0xFFFF)
    return int(np.int64(bits * count >> np.uint64(16)))


@helper
def _widest_feature(points: Floats, start: int, stop: int) -> int:
    """Return the feature with the widest range in a sample of these points."""
    widest, width = 0, -1.0
    for feature in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for row in range(start, stop, 1 + (stop - start) // _RANGE_SAMPLE_SIZE):
            value = points[np.uint64(row), feature]
            low, high = minimum(value, low), maximum(value, high)
        if high - low > width:
            widest, width = feature, high - low
    return widest


@helper
def _partition(
    points: Floats, items: Ints, start: int, stop: int, feature: int, pivot: float
) -> int:
    """Move the points under `pivot` to the front, and return where they end.

    Every step swaps, so that no branch can be mispredicted.
    """
    below, column = np.uint64(start), np.uint64(feature)
    for row in range(np.uint64(start), np.uint64(stop)):
        under = points[row, column] < pivot
        for f in range(np.uint64(points.shape[1])):
            points[row, f], points[below, f] = points[below, f], points[row, f]
        items[row], items[below] = items[below], items[row]
        below += np.uint64(under)
    return int(np.int64(below))


@kernel
def _leaf_extents(
    leaf_size: int, values: Floats, low: Floats, high: Floats, start: int, stop: int
) -> None:
    for leaf in range(start, stop):
        rows = values[leaf * leaf_size : (leaf + 1) * leaf_size]
        for f in range(values.shape[1]):
            smallest = largest = rows[0, f]
            for row in range(len(rows)):
                smallest, largest = minimum(rows[row, f], smallest), maximum(rows[row, f], largest)
            low[leaf, f], high[leaf, f] = smallest, largest


@kernel
def _raise_extents(parent: Ints, low: Floats, high: Floats) -> None:
    """Widen each parent's extents to cover its children's."""
    for cell in range(len(low) - WIDTH):
        above = parent[cell // WIDTH]
        for f in range(low.shape[1]):
            low[above, f] = minimum(low[cell, f], low[above, f])
            high[above, f] = maximum(high[cell, f], high[above, f])
