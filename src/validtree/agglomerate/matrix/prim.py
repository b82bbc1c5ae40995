"""Single linkage of a small (n, n) matrix by Prim's algorithm (MST-linkage in Müllner, 2011).

In the order in which Prim's algorithm visits the items, every single-linkage cluster is an
interval, so merging joins adjacent intervals. It takes O(n²).

It compiles in a fraction of the time that the generic algorithm takes, and single linkage of a few
items is most users' first call.
"""

import numpy as np

from validtree.neighbors.prim import prim_order
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel


def untied_single_linkage(square: Floats) -> Floats | None:
    """Return the linkage matrix, or `None` if two merges tie: a spanning tree cannot order them."""
    n, (order, length) = len(square), prim_order(square)
    edges, Z = length[1:].argsort(kind="stable"), np.empty((n - 1, 4))
    return Z if _join_intervals(order, np.arange(n), length, edges, Z) else None


@kernel
def _join_intervals(node: Ints, other_end: Ints, length: Floats, edges: Ints, Z: Floats) -> bool:
    """Join the intervals at `edge` and `edge + 1`, for each in turn; return whether none tied.

    `node` and `other_end` describe each interval at both of its ends.
    """
    for row in range(len(Z)):
        left, right = edges[row], edges[row] + 1
        if row and length[right] == Z[row - 1, 2]:
            return False
        first, last = other_end[left], other_end[right]
        Z[row, 0], Z[row, 1] = min(node[left], node[right]), max(node[left], node[right])
        Z[row, 2], Z[row, 3] = length[right], last + 1 - first
        other_end[first], other_end[last] = last, first
        node[first] = node[last] = len(node) + row
    return True
