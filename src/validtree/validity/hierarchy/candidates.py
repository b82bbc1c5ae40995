"""The clusters that may be valid: the nodes of the single-linkage tree.

A valid cluster is connected by steps shorter than any that leave it, so it is such a node. Only
comparisons build that tree, so rounding cannot lose one. Each node starts `OPEN`, and the steps of
`finest`, cheapest first, decide it.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.spanning import single_linkage_tree
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import sum_down

INVALID, OPEN, VALID = 0, 1, 2


class Candidates(NamedTuple):
    """The single-linkage tree of n items. The arrays but `order` are (2n − 1,).

    Attributes:
        order: The item at each rank.
        height: The longest edge that the node needs to be connected.
        endpoint: The member at which the node's shortest edge out begins.
        status: `INVALID`, `OPEN` or `VALID`. Threads that share a node only ever write `INVALID`.
    """

    tree: LeafIntervals
    order: Ints
    height: Floats
    endpoint: Ints
    status: Ints

    def separation(self, nodes: Ints) -> Floats:
        """Return these nodes' least distances from a member to an outsider."""
        return self.height[self.tree.parent[nodes]]

    def open_nodes(self) -> Ints:
        """Return the nodes that are still to be decided."""
        return np.flatnonzero(self.status == OPEN)


def candidates_from(edges: SpanningTree) -> Candidates:
    """Return the single-linkage tree of a minimum spanning tree, with every cluster open."""
    n, (parent, size, endpoint, offset) = len(edges.length) + 1, single_linkage_tree(edges)
    tree = LeafIntervals(frozen(parent), frozen(size), frozen(sum_down(parent, offset)))
    del offset  # the memory of `finest` peaks here
    height = np.concatenate([np.full(n, -np.inf), edges.length])
    status = np.full(len(height), OPEN, np.int8)
    status[:n] = status[-1] = INVALID  # always in the tree, so never in question
    return Candidates(tree, tree.order(), height, endpoint, status)
