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
    def counts(self) -> Ints:
        """The number of items in each leaf."""
        return np.bincount(self.leaf_of)

    def ordered(self, leaves: Ints) -> Sketch:
        """The same sketch with its leaves numbered, and so drawn, in this order."""
        shape = self.shape.reorder([self.shape.labels[leaf] for leaf in leaves])
        return Sketch(shape, inverse(leaves)[self.leaf_of])


def by_interest(tree: Tree, favoured: Bools) -> Ints:
    """The clusters, in the order in which a picture takes them in.

    A cluster counts for the smaller of itself and its siblings together, so an even split deep in
    the tree comes before a long chain that sheds one item a step. A favoured one counts in full.
    """
    nodes = tree.cluster_nodes[::-1]
    size, beside = tree.size[nodes], tree.size[tree.parent[nodes]] - tree.size[nodes]
    interest = np.where(favoured[nodes], size, np.minimum(size, beside))
    return nodes[np.argsort(-interest, kind="stable")]


def kept_nodes(tree: Tree, candidates: Ints, max_leaves: int) -> Bools:
    """As many of the first candidates as fit in a sketch of `max_leaves`; all nodes, if they do."""
    if tree.n_items <= max_leaves:
        return np.ones(tree.n_nodes, dtype=bool)

    def first(count: int) -> Bools:
        # With its parent, a cluster meets its siblings at the true height.
        kept = np.zeros(tree.n_nodes, dtype=bool)
        kept[candidates[:count]] = kept[tree.parent[candidates[:count]]] = kept[-1] = True
        return kept

    def n_leaves(count: int) -> int:
        holders = nearest_marked(tree.parent, first(count))[: tree.n_items]
        return int(np.count_nonzero(np.bincount(holders)))

    counts = range(min(len(candidates), 2 * max_leaves) + 1)
    return _name_remainders(tree, first(bisect_right(counts, max_leaves, key=n_leaves) - 1))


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
    return Sketch(Tree(parent, values={"node": node, "remainder": remainder}), leaf_of)


def _name_remainders(tree: Tree, kept: Bools) -> Bools:
    """Keep too each node that is a whole remainder, which takes no further leaf."""
    owner = nearest_marked(tree.parent, kept)
    left_over = np.bincount(owner[: tree.n_items], minlength=tree.n_nodes)[owner]
    whole = (tree.size == left_over) & (max_up(tree.parent, kept.astype(np.int64)) == 0)
    named = kept | whole
    named[tree.parent[whole]] = True
    return named
