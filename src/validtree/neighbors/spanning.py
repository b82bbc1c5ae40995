"""The minimum spanning tree, and the single-linkage tree that its edges build."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.neighbors.boruvka import find
from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import prefetch

_LEADER, _NODE, _SIZE = range(3)
_AHEAD = 8


class Merges(NamedTuple):
    """A binary tree in which edge e makes node n + e. Each array has an entry for every node.

    Attributes:
        gate: The node's item at the edge that merges it into its parent.
        offset: The number of its parent's items that stand to its left.
    """

    parent: Ints
    size: Ints
    gate: Ints
    offset: Ints


def minimum_spanning_tree(data: Data) -> SpanningTree:
    """A minimum spanning tree of the data, in its own numbering."""
    route = index_for(data)
    edges = route.span(route.lists())
    if route.items is None:
        return edges
    return SpanningTree(route.items[edges.first], route.items[edges.second], edges.length)


def single_linkage_tree(edges: SpanningTree) -> Merges:
    """Single linkage: join the two ends of each edge in turn."""
    n = len(edges.length) + 1
    merges = Merges._make(np.empty(2 * n - 1, kind) for kind in ("i8", "i8", "i4", "i8"))
    merges.parent[-1], merges.size[:n], merges.gate[-1], merges.offset[-1] = 2 * n - 2, 1, 0, 0
    first, second = (column.astype(np.int32, copy=False) for column in edges[:2])
    sets = np.ones((n, 3), np.int32)
    sets[:, _LEADER] = sets[:, _NODE] = np.arange(n)
    _merge_along(first, second, sets, merges)
    return merges


@kernel
def _merge_along(first: Ints, second: Ints, sets: Ints, merges: Merges) -> None:
    """Edges in order of length land all over memory, so their sets are fetched well ahead."""
    parent, size, gate, offset = merges
    leader, last = sets[:, _LEADER], len(first) - 1
    for edge in range(len(first)):
        far, near = min(edge + 2 * _AHEAD, last), min(edge + _AHEAD, last)
        for item in first[far], second[far], leader[first[near]], leader[second[near]]:
            prefetch(sets, 3 * item)
        a, b = find(leader, first[edge]), find(leader, second[edge])
        left, right, node = sets[a, _NODE], sets[b, _NODE], len(sets) + edge
        parent[left] = parent[right] = node
        gate[left], gate[right] = first[edge], second[edge]
        offset[left], offset[right] = 0, sets[a, _SIZE]
        size[node] = sets[a, _SIZE] + sets[b, _SIZE]
        larger = a if sets[a, _SIZE] >= sets[b, _SIZE] else b
        leader[a + b - larger], sets[larger, _NODE], sets[larger, _SIZE] = larger, node, size[node]
