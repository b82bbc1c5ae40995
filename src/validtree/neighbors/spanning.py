"""The minimum spanning tree, and the single-linkage tree that its edges build."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.neighbors.forest import find
from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.routes import route_for
from validtree.runtime.arrays import Ints
from validtree.runtime.jit import kernel


class Merges(NamedTuple):
    """A binary tree in which edge e makes node n + e. Each array has an entry for every node.

    Attributes:
        gate: The node's item at the edge that merges it into its parent.
    """

    parent: Ints
    size: Ints
    gate: Ints


def spanning_tree(data: Data) -> SpanningTree:
    """A minimum spanning tree of the data, in its own numbering."""
    route = route_for(data)
    edges = route.span(route.lists())
    if route.items is None:
        return edges
    return SpanningTree(route.items[edges.first], route.items[edges.second], edges.length)


def merge_along(edges: SpanningTree) -> Merges:
    """Single linkage: join the two ends of each edge in turn."""
    n = len(edges.length) + 1
    merges = Merges(
        np.empty(2 * n - 1, np.int64), np.ones(2 * n - 1, np.int64), np.empty(2 * n - 1, np.int32)
    )
    merges.parent[-1], merges.gate[-1] = 2 * n - 2, 0
    ends = (column.astype(np.int32, copy=False) for column in edges[:2])
    _merge_along(*ends, np.arange(n, dtype=np.int32), np.arange(n, dtype=np.int32), merges)
    return merges


@kernel
def _merge_along(first: Ints, second: Ints, leader: Ints, node_of: Ints, merges: Merges) -> None:
    parent, size, gate = merges
    for edge in range(len(first)):
        a, b = find(leader, first[edge]), find(leader, second[edge])
        left, right, node = node_of[a], node_of[b], len(leader) + edge
        parent[left] = parent[right] = node
        gate[left], gate[right] = first[edge], second[edge]
        size[node] = size[left] + size[right]
        larger, smaller = (a, b) if size[left] >= size[right] else (b, a)
        leader[smaller], node_of[larger] = larger, node
