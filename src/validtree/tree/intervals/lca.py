"""Lowest common ancestors (LCAs) as range maxima (Bender and Farach-Colton, 2000).

Parents are numbered after their children, so the LCA of two items is the greatest of the LCAs of
the adjacent ranks between them. A sparse table of those maxima, (⌊log₂ n⌋ + 1, n), takes
O(n log n) to build and answers in O(1). A scan along the ranks needs only `adjacent_lcas`.
"""

import numpy as np

from validtree.runtime.arrays import Ints
from validtree.runtime.jit import helper, kernel
from validtree.tree.intervals.leaf_intervals import LeafIntervals


def adjacent_lcas(tree: LeafIntervals) -> Ints:
    """Return the LCA of each rank and the one before it, (n + 1,), with the root at both ends."""
    parent, _, start = tree
    lcas = np.full(tree.n_items + 1, len(parent) - 1)
    lcas[start * (start != start[parent])] = parent  # first children write to place 0
    lcas[0] = len(parent) - 1
    return lcas


def lca_table(tree: LeafIntervals) -> Ints:
    """Return the sparse table, whose entry [k, r] is the LCA of the ranks r and r + 2^k."""
    n = tree.n_items
    table = np.empty((n.bit_length(), n), np.int32)
    table[0] = adjacent_lcas(tree)[1:]
    for level in range(1, len(table)):
        half, below = 1 << (level - 1), table[level - 1]
        count = n - 2 * half
        np.maximum(below[:count], below[half : half + count], out=table[level, :count])
    return table


@helper
def lca_of_ranks(table: Ints, first: int, second: int) -> int:
    """Return the LCA of two different ranks. Two ranges of 2^k cover all between them."""
    low, high = min(first, second), max(first, second)
    level = (np.float64(high - low).view(np.int64) >> 52) - 1023  # the exponent is ⌊log₂⌋
    row, last = np.uint64(level), np.uint64(high - (1 << level))
    node: int = max(table[row, np.uint64(low)], table[row, last])
    return node


def lowest_common_ancestors(tree: LeafIntervals, first: Ints, second: Ints) -> Ints:
    """Return the LCA of each pair of different items."""
    nodes = np.empty(len(first), np.int64)
    _look_up(lca_table(tree), tree.start[first], tree.start[second], nodes)
    return nodes


@kernel
def _look_up(table: Ints, first: Ints, second: Ints, nodes: Ints) -> None:
    for pair in range(len(nodes)):
        nodes[pair] = lca_of_ranks(table, first[pair], second[pair])
