"""From merges that name one item of each side to a linkage matrix."""

import numpy as np

from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.spanning import merge_along
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel


def linkage_along(edges: SpanningTree) -> Floats:
    """Join the clusters at the two ends of each edge in turn, at the edge's length."""
    merges, Z = merge_along(edges), np.empty((len(edges.length), 4))
    Z[:, 0], Z[:, 2], Z[:, 3] = -1, edges.length, merges.size[len(Z) + 1 :]
    _list_children(merges.parent, Z)
    return Z


@kernel
def _list_children(parent: Ints, Z: Floats) -> None:
    for node in range(len(parent) - 1):
        row = parent[node] - len(Z) - 1
        Z[row, int(Z[row, 0] >= 0)] = node
