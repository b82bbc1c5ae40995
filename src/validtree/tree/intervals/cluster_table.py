"""The clusters that two trees share, in linear time (Day, 1985).

A cluster of the reference tree is an interval of ranks. It is filed under its last rank if it is a
first child, and otherwise under its first, so that no two share a slot. A cluster of another tree
matches if its items' ranks fill an interval that is filed at one of its two ends.
"""

from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.tree.intervals.leaf_intervals import LeafIntervals

NO_MATCH = -1


class ClusterTable(NamedTuple):
    """A tree, and its cluster filed under each first rank and each last, (2, n), or its root."""

    tree: LeafIntervals
    filed: Ints


def cluster_table(tree: LeafIntervals) -> ClusterTable:
    """File the clusters of a reference tree."""
    (parent, size, start), n, root = tree, tree.n_items, len(tree.parent) - 1
    filed, clusters = np.full((2, n), root), slice(n, root)
    is_first = (start[clusters] == start[parent[clusters]]).astype(np.intp)
    filed[is_first, start[clusters] + is_first * (size[clusters] - 1)] = np.arange(n, root)
    return ClusterTable(tree, filed)


@helper
def find_cluster(table: ClusterTable, first: int, last: int) -> int:
    """Return the cluster that covers exactly the ranks `first` to `last`, or `NO_MATCH`."""
    for node in table.filed[0, first], table.filed[1, last]:
        if table.tree.start[node] == first and table.tree.size[node] == last + 1 - first:
            return int(node)
    return NO_MATCH


def matching_nodes(
    table: ClusterTable, parent: Ints, size: Ints, items: Ints | None = None
) -> Ints:
    """Return, for each node of another tree, the reference's node of the same items, or `NO_MATCH`.

    `items` has the reference's number for each of the other tree's items, if they differ.
    """
    n = table.tree.n_items
    match, extent = np.empty(len(parent), np.int64), np.empty((2, len(parent)), np.int32)
    match[:n] = np.arange(n) if items is None else items
    extent[:, :n], extent[0, n:], extent[1, n:] = table.tree.start[match[:n]], n, -1
    _match_clusters(table, frozen(parent), frozen(size), extent, match)
    return match


@kernel
def _match_clusters(
    table: ClusterTable, parent: Ints, size: Ints, extent: Ints, match: Ints
) -> None:
    """`extent` gathers the least and the greatest rank under each node."""
    for node in range(len(parent)):
        first, last, above = extent[0, node], extent[1, node], parent[node]
        if size[node] > 1:
            is_interval = last + 1 - first == size[node]
            match[node] = find_cluster(table, first, last) if is_interval else NO_MATCH
        extent[0, above] = first if first < extent[0, above] else extent[0, above]
        extent[1, above] = last if last > extent[1, above] else extent[1, above]
