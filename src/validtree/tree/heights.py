"""A tree's heights as other tools need them: rising, as a linkage matrix, or pair by pair."""

import numpy as np

from validtree.data.base import row_offset
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans
from validtree.tree.topology import Topology
from validtree.tree.traversal import max_up


def item_height(cluster_heights: Floats, kind: str) -> float:
    """Return the items' height: distance 0, or similarity 1 unless some cluster is higher."""
    if kind == "distances":
        return 0.0
    return float(np.max(cluster_heights, where=np.isfinite(cluster_heights), initial=1.0))


def rising_heights(parent: Ints, height: Floats, sign: float) -> Floats:
    """Return `Tree.rising_height`, given heights with the items at their `item_height`."""
    rising: Floats = np.maximum(sign * (height - height[0]), 0.0)
    finite = np.isfinite(rising)
    rising[~finite] = 2 * rising[finite].max() or 1.0
    return max_up(parent, rising)


def linkage_matrix(tree: Topology, rising: Floats) -> Floats:
    """Return SciPy's linkage matrix, in which k children make k − 1 merges, from left to right."""
    n = tree.n_items
    inner = n + np.argsort(rising[n:], kind="stable")
    Z = np.empty((n - 1, 4))
    _fill_linkage(inner, *tree.child_lists, tree.size, rising, np.arange(tree.n_nodes), Z)
    return Z


@kernel
def _fill_linkage(
    inner: Ints, indptr: Ints, children: Ints, size: Ints, height: Floats, number: Ints, Z: Floats
) -> None:
    """Write each cluster's merges in turn, and record in `number` what SciPy calls it."""
    row = 0
    for node in inner:
        first = children[indptr[node]]
        merged, count = number[first], size[first]
        for child in children[indptr[node] + 1 : indptr[node + 1]]:
            count += size[child]
            Z[row, 0], Z[row, 1] = min(merged, number[child]), max(merged, number[child])
            Z[row, 2], Z[row, 3] = height[node], count
            merged = len(Z) + 1 + row
            row += 1
        number[node] = merged


def cophenetic(tree: Topology, height: Floats) -> Floats:
    """Return the height of each pair's lowest common ancestor, in condensed order. O(n²)."""
    n = tree.n_items
    require_memory(4 * n * n, f"The cophenetic matrix of {n:,} items", "Use lca() on single pairs.")
    condensed = np.empty(n * (n - 1) // 2)

    def fill(start: int, stop: int) -> None:
        shape = tree.parent, tree.start, tree.size
        _fill_cophenetic(*shape, height, np.empty(n), condensed, start, stop)

    run_spans(fill, n, 64)
    return condensed


@kernel
def _fill_cophenetic(
    parent: Ints,
    start: Ints,
    size: Ints,
    height: Floats,
    by_rank: Floats,
    condensed: Floats,
    first: int,
    stop: int,
) -> None:
    """Fill these items' rows. Each climbs to the root, and meets the other items on its way."""
    n = len(by_rank)
    for item in range(first, stop):
        node = item
        while parent[node] != node:
            above = parent[node]
            by_rank[start[above] : start[node]] = height[above]
            by_rank[start[node] + size[node] : start[above] + size[above]] = height[above]
            node = above
        offset = row_offset(n, item)
        for other in range(item + 1, n):
            condensed[offset + other] = by_rank[start[other]]
