"""The minimum spanning tree, and the single-linkage tree that it gives (Gower and Ross, 1969).

Joining the ends of the n − 1 edges in order of length, with union-find, takes nearly linear time.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import prefetch
from validtree.structures.union_find import find

_SET_PARENT, _SET_NODE, _SET_SIZE = range(3)  # the columns of `sets`
_PREFETCH_EDGES = 8


class Merges(NamedTuple):
    """A binary tree in which edge e makes node n + e. Each array is (2n − 1,).

    Attributes:
        endpoint: The node's item at the edge that merges it into its parent.
        offset: The number of its parent's items that stand to its left.
    """

    parent: Ints
    size: Ints
    endpoint: Ints
    offset: Ints


def minimum_spanning_tree(data: Data) -> SpanningTree:
    """Return a minimum spanning tree of the data, in its own numbering."""
    index = index_for(data)
    edges = index.minimum_spanning_tree()
    if index.items is None:
        return edges
    return SpanningTree(index.items[edges.first], index.items[edges.second], edges.length)


def single_linkage_tree(edges: SpanningTree) -> Merges:
    """Join the clusters at the two ends of each edge in turn."""
    n = len(edges.length) + 1
    merges = Merges._make(np.empty(2 * n - 1, kind) for kind in ("i8", "i8", "i4", "i8"))
    merges.parent[-1], merges.size[:n], merges.endpoint[-1], merges.offset[-1] = 2 * n - 2, 1, 0, 0
    first, second = (column.astype(np.int32, copy=False) for column in edges[:2])
    sets = np.ones((n, 3), np.int32)
    sets[:, _SET_PARENT] = sets[:, _SET_NODE] = np.arange(n)
    _merge_along(first, second, sets, merges)
    return merges


@kernel
def _merge_along(first: Ints, second: Ints, sets: Ints, merges: Merges) -> None:
    """Fill `merges`, with union by size. Edges land all over memory, so sets are prefetched."""
    parent, size, endpoint, offset = merges
    set_parent, last = sets[:, _SET_PARENT], len(first) - 1
    for edge in range(len(first)):
        far, near = min(edge + 2 * _PREFETCH_EDGES, last), min(edge + _PREFETCH_EDGES, last)
        for item in first[far], second[far], set_parent[first[near]], set_parent[second[near]]:
            prefetch(sets, 3 * item)
        a, b = find(set_parent, first[edge]), find(set_parent, second[edge])
        left, right, node = sets[a, _SET_NODE], sets[b, _SET_NODE], len(sets) + edge
        parent[left] = parent[right] = node
        endpoint[left], endpoint[right] = first[edge], second[edge]
        offset[left], offset[right] = 0, sets[a, _SET_SIZE]
        size[node] = sets[a, _SET_SIZE] + sets[b, _SET_SIZE]
        larger = a if sets[a, _SET_SIZE] >= sets[b, _SET_SIZE] else b
        set_parent[a + b - larger] = larger
        sets[larger, _SET_NODE], sets[larger, _SET_SIZE] = node, size[node]
