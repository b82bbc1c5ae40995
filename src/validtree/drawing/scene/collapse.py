"""Collapsing a large tree to the few leaves that a picture can show.

A picture keeps some nodes and leaves the rest out, so every cluster that it draws is a real one.
A kept cluster with nothing kept inside is a *wedge*. The items of an *open* cluster, one with kept
nodes inside, that lie in none of those are its *remainder*, which is no cluster.

Clusters are ranked by a sort, in O(n log n) time. A binary search then finds how many of the first
ones fit, on a tree of those candidates alone.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.tree.traversal import inverse, max_up, nearest_marked
from validtree.tree.tree import Tree

_TINY_RATIO = 4  # a cluster is tiny if an even share of the items is over so many times as large
_PAIR = 2


class CollapsedTree(NamedTuple):
    """A small tree whose leaves are the items, wedges and remainders of a full one.

    Attributes:
        topology: The small tree. The properties have an entry for each of its nodes.
        leaf_of: For each item of the full tree, the leaf that holds it.
    """

    topology: Tree
    leaf_of: Ints

    @property
    def full_node(self) -> Ints:
        """Each node's number in the full tree. A remainder has that of its cluster."""
        return self.topology.values["full_node"]

    @property
    def is_remainder(self) -> Bools:
        return self.topology.values["is_remainder"]

    @property
    def n_hidden(self) -> Ints:
        """The number of clusters that are collapsed into each leaf; 0 for a part of a remainder."""
        return self.topology.values["n_hidden"]

    @property
    def leaf_sizes(self) -> Ints:
        """The number of items in each leaf."""
        return np.bincount(self.leaf_of)

    @property
    def is_wedge(self) -> Bools:
        """Whether each leaf is a collapsed cluster or a remainder, and not an item as it hangs."""
        return np.asarray((self.leaf_sizes > 1) | self.is_remainder[: self.topology.n_items])

    def reordered(self, leaves: Ints) -> CollapsedTree:
        """Return the same tree with its leaves numbered, and so drawn, in this order."""
        topology = self.topology.reorder([self.topology.labels[leaf] for leaf in leaves])
        return CollapsedTree(topology, inverse(leaves)[self.leaf_of])


class Ranking(NamedTuple):
    """The clusters by falling priority, which is a number of items."""

    nodes: Ints
    priority: Ints

    def without_tiny(self, n_items: int, max_leaves: int) -> Ints:
        """Return all but the tiny clusters, which would fill a picture with little.

        If there are no others, return a few of those.
        """
        is_large = self.priority * _TINY_RATIO * max_leaves >= n_items
        n_large = int(np.count_nonzero(is_large & (self.priority > _PAIR)))
        return self.nodes[: n_large or max_leaves // _TINY_RATIO]

    def among(self, marked: Bools) -> Ranking:
        """Return the ranking of the marked nodes alone."""
        return Ranking(*(column[marked[self.nodes]] for column in self))


def rank_clusters(tree: Tree, favored: Bools, precedence: Ints) -> Ranking:
    """Return the clusters in the order in which a picture takes them in.

    A cluster counts for the smaller of itself and its siblings together, so an even split deep in
    the tree comes before a long chain that loses one item a step. A favoured one counts in full,
    and each step of `precedence` counts for all the items more.
    """
    nodes = tree.cluster_nodes[::-1]
    size, siblings_size = tree.size[nodes], tree.size[tree.parent[nodes]] - tree.size[nodes]
    priority = np.where(favored[nodes], size, np.minimum(size, siblings_size))
    priority += tree.n_items * precedence[nodes]
    order = np.argsort(-priority, kind="stable")
    return Ranking(nodes[order], priority[order])


def kept_nodes(tree: Tree, candidates: Ints, max_leaves: int) -> Bools:
    """Mark as many of the first candidates as fit in `max_leaves`; all nodes, if the items fit."""
    if tree.n_items <= max_leaves:
        return np.ones(tree.n_nodes, dtype=bool)

    candidates = candidates[: 2 * max_leaves]

    def first_nodes(count: int) -> Ints:
        # With its parent, a cluster meets its siblings at the true height.
        return np.concatenate([candidates[:count], tree.parent[candidates[:count]], [tree.root]])

    kept = np.zeros(tree.n_nodes, dtype=bool)
    kept[first_nodes(len(candidates))] = True
    nodes = np.flatnonzero(kept)
    parent = nodes.searchsorted(nearest_marked(tree.parent, kept)[tree.parent[nodes]])
    n_own_items = tree.size[nodes] - np.bincount(parent[:-1], tree.size[nodes[:-1]], len(nodes))

    def n_leaves(count: int) -> int:
        owner = nearest_marked(parent, np.isin(nodes, first_nodes(count)))
        return int(np.count_nonzero(np.bincount(owner, n_own_items)))

    count = bisect_right(range(len(candidates) + 1), max_leaves, key=n_leaves) - 1
    kept[nodes] = np.isin(nodes, first_nodes(count))
    return _with_whole_remainders(tree, kept)


def collapse(tree: Tree, kept: Bools, order: Ints | None = None) -> CollapsedTree:
    """Return the tree of the kept nodes and their remainders.

    With a fixed `order` of the items, the leaves follow it, and each run is a remainder of its own.
    """
    owner = nearest_marked(tree.parent, kept)
    if order is None:
        leaves, leaf_of = np.unique(owner[: tree.n_items], return_inverse=True)
    else:
        starts_run = np.diff(owner[order], prepend=-1) != 0
        leaves, leaf_of = owner[order][starts_run], (np.cumsum(starts_run) - 1)[inverse(order)]
    is_open = np.zeros(tree.n_nodes, dtype=bool)
    is_open[owner[tree.parent[:-1][kept[:-1]]]] = True
    node = np.concatenate([leaves, np.flatnonzero(is_open)])
    is_remainder = is_open[node] & (np.arange(len(node)) < len(leaves))
    above = np.where(is_remainder, node, owner[tree.parent[node]])
    parent = len(leaves) + np.cumsum(is_open)[above] - 1
    n_hidden = np.bincount(owner[tree.n_items :], minlength=tree.n_nodes)[node] - 1
    n_hidden[is_remainder & (np.bincount(leaves, minlength=tree.n_nodes)[node] > 1)] = 0
    values = {"full_node": node, "is_remainder": is_remainder, "n_hidden": n_hidden}
    return CollapsedTree(Tree(parent, values=values), leaf_of)


def _with_whole_remainders(tree: Tree, kept: Bools) -> Bools:
    """Mark too each node that is a whole remainder, which takes no further leaf."""
    owner = nearest_marked(tree.parent, kept)
    remainder_size = np.bincount(owner[: tree.n_items], minlength=tree.n_nodes)[owner]
    whole = (tree.size == remainder_size) & (max_up(tree.parent, kept.astype(np.int64)) == 0)
    marked: Bools = kept | whole
    marked[tree.parent[whole]] = True
    return marked
