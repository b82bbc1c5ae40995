"""Disjoint sets as a forest, with path halving (Tarjan and van Leeuwen, 1984).

`parent` is (n,), and starts as `arange(n)`; a root is its own parent. An operation takes O(log n)
amortised time. Each mix of integer types compiles again, so callers keep to an int32 `parent`
and int64 nodes.
"""

from typing import Any

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.jit import helper, kernel


@helper
def find(parent: Ints, node: Any) -> int:
    """Return the root of a node's set."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return int(node)


@helper
def union(parent: Ints, first: Any, second: Any) -> bool:
    """Merge two nodes' sets under the lower of their roots; return whether they were apart."""
    a, b = find(parent, first), find(parent, second)
    parent[max(a, b)] = min(a, b)
    return a != b


def forest_edges(first: Ints, second: Ints, n_nodes: int) -> Bools:
    """Return which edges, taken in order, close no cycle: Kruskal's algorithm, if they rise."""
    joins = np.empty(len(first), dtype=bool)
    _mark_forest_edges(first, second, np.arange(n_nodes, dtype=np.int32), joins)
    return joins


@kernel
def _mark_forest_edges(first: Ints, second: Ints, parent: Ints, joins: Bools) -> None:
    for edge in range(len(joins)):
        joins[edge] = union(parent, np.int64(first[edge]), np.int64(second[edge]))
