"""The similarity across each split of a tree, in one pass over the pairs."""

from typing import NamedTuple

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.objectives.affinity import Affinity, combine
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.strided import reduce_add, reduce_max
from validtree.runtime.simd.vector import WIDTH, broadcast, load, maximum
from validtree.tree.traversal import starts

_PAIRS_PER_TASK = 2**19
_EDGES_PER_TASK = 2**19
_MOST_TASKS = 32


class Layout(NamedTuple):
    """A tree with its items in a row: a node covers the ranks from `start` to `start + size`."""

    parent: Ints
    size: Ints
    start: Ints


def layout_of(parent: Ints, size: Ints) -> Layout:
    return Layout(frozen(parent), frozen(size), starts(parent, size, np.arange(len(parent))))


def _meetings_of(layout: Layout) -> Ints:
    """`meetings[k, r]` is the node at which the ranks r and r + 2^k meet."""
    n = int(layout.size[-1])
    meetings = np.empty((n.bit_length(), n), np.int32)
    _fill_meetings(layout, meetings)
    return meetings


def across(matrix: Affinity | DenseMatrix, layout: Layout, is_max: bool) -> Floats:
    """For each node, the sum or maximum over the pairs that meet there; NaN if one is negative."""
    n = matrix.n_items
    if isinstance(matrix, Affinity) and matrix.dense:
        matrix = matrix.source()
    if isinstance(matrix, Affinity):
        meetings, tasks = _meetings_of(layout), min(4, len(matrix.values) // _EDGES_PER_TASK)
    else:
        tasks = min(_MOST_TASKS, n * n // 2 // _PAIRS_PER_TASK)

    def share(first: int, stop: int) -> Floats:
        totals = np.zeros(len(layout.parent))
        if isinstance(matrix, Affinity):
            _add_edges(matrix, layout.start, meetings, is_max, totals, first, stop)
        else:
            _add_rows(matrix, layout, is_max, np.zeros(n), totals, first, stop)
        return totals

    # The shares depend on the input alone, so the sums round alike on any number of threads.
    totals, *others = run_spans(share, n, n // max(1, tasks) + 1)
    for other in others:
        (np.maximum if is_max else np.add)(totals, other, out=totals)
    return totals


def meeting_nodes(layout: Layout, first: Ints, second: Ints) -> Ints:
    """The lowest common node of each pair of different items."""
    nodes = np.empty(len(first), np.int64)
    _fill_nodes(_meetings_of(layout), layout.start[first], layout.start[second], nodes)
    return nodes


def side_sizes(parent: Ints, size: Ints) -> tuple[Ints, Ints]:
    """The sizes of the two sides of each split of a binary tree."""
    n, side = (len(parent) + 1) // 2, np.zeros(len(parent), np.int64)
    side[parent[:-1]] = size[:-1]
    return side[n:], size[n:] - side[n:]


@kernel
def _fill_meetings(layout: Layout, meetings: Ints) -> None:
    parent, _, start = layout
    for node in range(len(parent) - 1):  # a first child writes to the last place, which is spare
        follows = start[node] > start[parent[node]]
        meetings[0, start[node] * follows - 1] = parent[node]
    for level in range(1, len(meetings)):
        half = 1 << (level - 1)
        near, far, both = meetings[level - 1], meetings[level - 1, half:], meetings[level]
        for rank in range(len(far) - half):
            both[rank] = max(near[rank], far[rank])


@helper
def _meeting(meetings: Ints, first: int, second: int) -> int:
    """The lowest common node of two different ranks. Two spans of 2^k cover all between."""
    low, high = min(first, second), max(first, second)
    level = (np.float64(high - low).view(np.int64) >> 52) - 1023  # the exponent is ⌊log₂⌋
    row, last = np.uint64(level), np.uint64(high - (1 << level))
    node: int = max(meetings[row, np.uint64(low)], meetings[row, last])
    return node


@kernel
def _fill_nodes(meetings: Ints, first: Ints, second: Ints, nodes: Ints) -> None:
    for pair in range(len(nodes)):
        nodes[pair] = _meeting(meetings, first[pair], second[pair])


@kernel
def _add_edges(
    graph: Affinity,
    rank: Ints,
    meetings: Ints,
    is_max: bool,
    totals: Floats,
    first: int,
    stop: int,
) -> None:
    for item in range(first, stop):
        for at in range(graph.bounds[item], graph.bounds[item + 1]):
            other = graph.columns[np.uint64(at)]
            if other > item:  # columns are sorted, and each pair is stored both ways
                break
            node = np.uint64(_meeting(meetings, rank[item], rank[np.uint64(other)]))
            totals[node] = combine(is_max, totals[node], graph.values[np.uint64(at)])


@kernel
def _add_rows(
    matrix: DenseMatrix,
    layout: Layout,
    is_max: bool,
    by_rank: Floats,
    totals: Floats,
    first: int,
    stop: int,
) -> None:
    parent, size, start = layout
    # Rows get longer towards the first, so each overwrites all that the last left in `by_rank`.
    for item in range(stop - 1, first - 1, -1):
        ranks, negative = start[item + 1 : len(by_rank)], False
        row = matrix.values[matrix.offsets[item] + item + 1 :]
        for k in range(len(ranks)):
            by_rank[np.uint64(ranks[k])] = row[k]
            negative |= row[k] < 0
        if negative:
            totals[-1] = np.nan
            return
        node, low, high = np.uint64(item), start[item], start[item] + 1
        while high - low < len(by_rank):
            node = np.uint64(parent[node])
            before = _fold(by_rank, start[node], low, is_max, totals[node])
            totals[node] = _fold(by_rank, high, start[node] + size[node], is_max, before)
            low, high = start[node], start[node] + size[node]


@helper
def _fold(values: Floats, at: int, stop: int, is_max: bool, total: float) -> float:
    if stop - at >= 2 * WIDTH:
        lanes = broadcast(0.0)
        while at + WIDTH <= stop:
            lanes = maximum(lanes, load(values, at)) if is_max else lanes + load(values, at)
            at += WIDTH
        total = combine(is_max, total, reduce_max(lanes) if is_max else reduce_add(lanes))
    while at < stop:
        total = combine(is_max, total, values[np.uint64(at)])
        at += 1
    return total
