"""The similarity across each split of a tree, in one pass over the pairs."""

from typing import NamedTuple

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.objectives.affinity import Affinity, combine
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, greatest, load, repeat, store
from validtree.runtime.workers import run_spans
from validtree.tree.traversal import starts

_BLOCK_BITS = 3
_PAIRS_PER_TASK = 2**19
_EDGES_PER_TASK = 2**19
_MOST_TASKS = 32


class Layout(NamedTuple):
    """A tree with its items in a row: a node covers the ranks from `start` to `start + size`."""

    parent: Ints
    size: Ints
    start: Ints


class _Meetings(NamedTuple):
    """Finds where two ranks meet: at the highest node that parts two neighbours between them.

    Attributes:
        parting: The node at which ranks r and r + 1 meet.
        ahead: The highest of `parting` from r to the end of r's block.
        behind: The highest of `parting` from the start of r's block to r.
        blocks: `blocks[k, b]` is the highest in the 2^k blocks from b.
    """

    parting: Ints
    ahead: Ints
    behind: Ints
    blocks: Ints


def layout_of(parent: Ints, size: Ints) -> Layout:
    return Layout(frozen(parent), frozen(size), starts(parent, size, np.arange(len(parent))))


def _meetings_of(layout: Layout) -> _Meetings:
    count = (int(layout.size[-1]) >> _BLOCK_BITS) + 1
    parting, ahead, behind = np.zeros((3, count << _BLOCK_BITS), np.int32)
    meetings = _Meetings(parting, ahead, behind, np.empty((count.bit_length(), count), np.int32))
    _fill_meetings(layout, meetings)
    return meetings


def across(matrix: Affinity | DenseMatrix, layout: Layout, maximum: bool) -> Floats:
    """For each node, the sum or maximum over the pairs that meet there; NaN if one is negative."""
    n = matrix.n_items
    if isinstance(matrix, Affinity) and matrix.dense:
        matrix = DenseMatrix(matrix.values, matrix.bounds[:-1], -1.0)
    if isinstance(matrix, Affinity):
        meetings, tasks = _meetings_of(layout), min(4, len(matrix.values) // _EDGES_PER_TASK)
    else:
        tasks = min(_MOST_TASKS, n * n // 2 // _PAIRS_PER_TASK)

    def share(first: int, stop: int) -> Floats:
        totals = np.zeros(len(layout.parent))
        if isinstance(matrix, Affinity):
            _add_edges(matrix, layout.start, meetings, maximum, totals, first, stop)
        else:
            _add_rows(matrix, layout, maximum, np.zeros(n), np.empty(WIDTH), totals, first, stop)
        return totals

    # The shares depend on the input alone, so the sums round alike on any number of threads.
    totals, *others = run_spans(share, n, n // max(1, tasks) + 1)
    for other in others:
        (np.maximum if maximum else np.add)(totals, other, out=totals)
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
def _fill_meetings(layout: Layout, meetings: _Meetings) -> None:
    parting, ahead, behind, blocks = meetings
    for node in range(len(layout.parent) - 1):
        if layout.start[node] > layout.start[layout.parent[node]]:
            parting[layout.start[node] - 1] = layout.parent[node]
    for block in range(blocks.shape[1]):
        first, last = block << _BLOCK_BITS, ((block + 1) << _BLOCK_BITS) - 1
        rising = falling = 0
        for step in range(1 << _BLOCK_BITS):
            rising, falling = max(rising, parting[first + step]), max(falling, parting[last - step])
            behind[first + step], ahead[last - step] = rising, falling
        blocks[0, block] = rising
    for level in range(1, len(blocks)):
        lower, upper, half = blocks[level - 1], blocks[level], 1 << (level - 1)
        for block in range(len(upper) - 2 * half + 1):
            upper[block] = max(lower[block], lower[block + half])


@helper
def _meeting(meetings: _Meetings, first: int, second: int) -> int:
    """The lowest common node of two different ranks."""
    low, high = min(first, second), max(first, second) - 1
    left, right = (low >> _BLOCK_BITS) + 1, high >> _BLOCK_BITS
    node: int = meetings.parting[np.uint64(low)]
    if left > right:
        for rank in range(low + 1, high + 1):
            node = max(node, meetings.parting[np.uint64(rank)])
        return node
    node = max(meetings.ahead[np.uint64(low)], meetings.behind[np.uint64(high)])
    if left < right:
        level = (np.float64(right - left).view(np.int64) >> 52) - 1023  # the exponent: ⌊log₂⌋
        blocks = meetings.blocks[level]
        node = max(node, blocks[np.uint64(left)], blocks[np.uint64(right - (1 << level))])
    return node


@kernel
def _fill_nodes(meetings: _Meetings, first: Ints, second: Ints, nodes: Ints) -> None:
    for pair in range(len(nodes)):
        nodes[pair] = _meeting(meetings, first[pair], second[pair])


@kernel
def _add_edges(
    graph: Affinity,
    rank: Ints,
    meetings: _Meetings,
    maximum: bool,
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
            totals[node] = combine(maximum, totals[node], graph.values[np.uint64(at)])


@kernel
def _add_rows(
    matrix: DenseMatrix,
    layout: Layout,
    maximum: bool,
    by_rank: Floats,
    spill: Floats,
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
            before = _fold(by_rank, start[node], low, maximum, spill, totals[node])
            totals[node] = _fold(by_rank, high, start[node] + size[node], maximum, spill, before)
            low, high = start[node], start[node] + size[node]


@helper
def _fold(values: Floats, at: int, stop: int, maximum: bool, spill: Floats, total: float) -> float:
    if stop - at >= 2 * WIDTH:
        lanes = repeat(0.0)
        while at + WIDTH <= stop:
            lanes = greatest(lanes, load(values, at)) if maximum else lanes + load(values, at)
            at += WIDTH
        store(spill, 0, lanes)
        for lane in range(WIDTH):
            total = combine(maximum, total, spill[lane])
    while at < stop:
        total = combine(maximum, total, values[np.uint64(at)])
        at += 1
    return total
