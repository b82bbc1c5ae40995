"""Merges as they are found, and their conversion to a linkage matrix.

A merge names its two clusters by their first items, so the merges form a spanning tree of the
items, and union-find numbers the nodes (the `label` step of Müllner, 2011) in O(n log n).
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.spanning import single_linkage_tree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel


class MergeLog(NamedTuple):
    """The merges of one linkage.

    Attributes:
        method: The method's code.
        low, high: (n − 1,) The first items of the two clusters, `low < high`.
        cost: (n − 1,) The dissimilarity at which they merged.
        done: (1,) The number of merges so far.
    """

    method: int
    low: Ints
    high: Ints
    cost: Floats
    done: Ints


def new_log(method: int, n_items: int) -> MergeLog:
    """Return an empty log."""
    low, high = np.empty((2, n_items - 1), np.int64)
    return MergeLog(method, low, high, np.zeros(n_items - 1), np.zeros(1, np.int64))


@helper
def record(log: MergeLog, one: int, other: int, cost: float) -> None:
    """Append the merge of the clusters with these first items."""
    row = log.done[0]
    log.low[row], log.high[row] = min(one, other), max(one, other)
    log.cost[row], log.done[0] = cost, row + 1


def cheapest_first(log: MergeLog) -> SpanningTree:
    """Sort a reducible method's merges as taking the closest pair each time would make them."""
    order = np.argsort(log.cost)  # quick, but unstable, so it is kept only if nothing ties
    if (log.cost[order[1:]] == log.cost[order[:-1]]).any():
        order = np.lexsort((log.high, log.low, log.cost))
    return SpanningTree(log.low[order], log.high[order], log.cost[order])


def linkage_along(edges: SpanningTree) -> Floats:
    """Return the linkage matrix that merges the two ends of each edge in turn, at its length."""
    merges, Z = single_linkage_tree(edges), np.empty((len(edges.length), 4))
    Z[:, 0], Z[:, 2], Z[:, 3] = -1, edges.length, merges.size[len(Z) + 1 :]
    _list_children(merges.parent, Z)
    return Z


@kernel
def _list_children(parent: Ints, Z: Floats) -> None:
    for node in range(len(parent) - 1):
        row = parent[node] - len(Z) - 1
        Z[row, int(Z[row, 0] >= 0)] = node
