"""Which part of a large tree a picture shows.

A picture keeps some nodes and leaves the rest out, so every cluster that it draws is a real one.
A kept cluster with nothing kept inside is a *wedge*. The items of an open cluster that lie in none
of its kept children are its *remainder*, which is no cluster and is drawn differently.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.tree.traversal import inverse, max_up, nearest_marked
from validtree.tree.tree import Tree

# A cluster is tiny if it has under 1 / _SLIVER of an even share of the items.
_SLIVER = 4


class Sketch(NamedTuple):
    """A small tree whose leaves are the items, wedges and remainders of a large one."""

    shape: Tree
    leaf_of: Ints
    """For each item of the large tree, the leaf that holds it."""

    @property
    def node(self) -> Ints:
        """Each node's number in the large tree. A remainder has that of its cluster."""
        return self.shape.values["node"]

    @property
    def is_remainder(self) -> Bools:
        return self.shape.values["remainder"]

    @property
    def n_hidden(self) -> Ints:
        """The number of clusters that are folded into each leaf."""
        return self.shape.values["hidden"]

    @property
    def counts(self) -> Ints:
        """The number of items in each leaf."""
        return np.bincount(self.leaf_of)

    def ordered(self, leaves: Ints) -> Sketch:
        """The same sketch with its leaves numbered, and so drawn, in this order."""
        shape = self.shape.reorder([self.shape.labels[leaf] for leaf in leaves])
        return Sketch(shape, inverse(leaves)[self.leaf_of])


class Ranking(NamedTuple):
    """The clusters, in the order in which a picture takes them in."""

    nodes: Ints
    interest: Ints

    def worth_showing(self, n_items: int, max_leaves: int) -> Ints:
        """All but a few of the tiny ones, which would fill a picture with a sliver of the data."""
        major = int(np.count_nonzero(self.interest * _SLIVER * max_leaves >= n_items))
        return self.nodes[: max(major, max_leaves // _SLIVER)]


def by_interest(tree: Tree, favoured: Bools) -> Ranking:
    """Rank the clusters.

    A cluster counts for the smaller of itself and its siblings together, so an even split deep in
    the tree comes before a long chain that sheds one item a step. A favoured one counts in full.
    """
    nodes = tree.cluster_nodes[::-1]
    size, beside = tree.size[nodes], tree.size[tree.parent[nodes]] - tree.size[nodes]
    interest = np.where(favoured[nodes], size, np.minimum(size, beside))
    order = np.argsort(-interest, kind="stable")
    return Ranking(nodes[order], interest[order])


def kept_nodes(tree: Tree, candidates: Ints, max_leaves: int) -> Bools:
    """As many of the first candidates as fit in a sketch of `max_leaves`; all nodes, if they do."""
    if tree.n_items <= max_leaves:
        return np.ones(tree.n_nodes, dtype=bool)

    candidates = candidates[: 2 * max_leaves]

    def first(count: int) -> Ints:
        # With its parent, a cluster meets its siblings at the true height.
        return np.concatenate([candidates[:count], tree.parent[candidates[:count]], [tree.root]])

    # The search needs only the small tree of the nodes that it could keep.
    kept = np.zeros(tree.n_nodes, dtype=bool)
    kept[first(len(candidates))] = True
    nodes = np.flatnonzero(kept)
    parent = nodes.searchsorted(nearest_marked(tree.parent, kept)[tree.parent[nodes]])
    loose = tree.size[nodes] - np.bincount(parent[:-1], tree.size[nodes[:-1]], len(nodes))

    def n_leaves(count: int) -> int:
        holders = nearest_marked(parent, np.isin(nodes, first(count)))
        return int(np.count_nonzero(np.bincount(holders, loose)))

    count = bisect_right(range(len(candidates) + 1), max_leaves, key=n_leaves) - 1
    kept[nodes] = np.isin(nodes, first(count))
    return _name_remainders(tree, kept)


def sketch(tree: Tree, kept: Bools) -> Sketch:
    """The small tree that stands for the kept nodes."""
    owner = nearest_marked(tree.parent, kept)
    holders, leaf_of = np.unique(owner[: tree.n_items], return_inverse=True)
    is_open = np.zeros(tree.n_nodes, dtype=bool)
    is_open[owner[tree.parent[:-1][kept[:-1]]]] = True
    node = np.concatenate([holders, np.flatnonzero(is_open)])
    remainder = is_open[node] & (np.arange(len(node)) < len(holders))
    above = np.where(remainder, node, owner[tree.parent[node]])
    parent = len(holders) + np.cumsum(is_open)[above] - 1
    hidden = np.bincount(owner[tree.n_items :], minlength=tree.n_nodes)[node] - 1
    values = {"node": node, "remainder": remainder, "hidden": hidden}
    return Sketch(Tree(parent, values=values), leaf_of)


def _name_remainders(tree: Tree, kept: Bools) -> Bools:
    """Keep too each node that is a whole remainder, which takes no further leaf."""
    owner = nearest_marked(tree.parent, kept)
    left_over = np.bincount(owner[: tree.n_items], minlength=tree.n_nodes)[owner]
    whole = (tree.size == left_over) & (max_up(tree.parent, kept.astype(np.int64)) == 0)
    named: Bools = kept | whole
    named[tree.parent[whole]] = True
    return named
