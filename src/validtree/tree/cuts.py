"""Flat clusterings of a tree: each function marks the nodes that are split."""

from __future__ import annotations

import heapq
from typing import TYPE_CHECKING

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError
from validtree.tree.traversal import nearest_marked, sum_down

if TYPE_CHECKING:
    from validtree.tree.tree import Tree

_DEFAULT_RTOL = 1e-9
_COUNTS_OFFERED = 6


def flat_labels(tree: Tree, split: Bools) -> Ints:
    """Each item's cluster after splitting these nodes, which include all their own ancestors."""
    whole = ~split & split[tree.parent]
    return numbered(nearest_marked(tree.parent, whole)[: tree.n_items])


def numbered(groups: Ints) -> Ints:
    """The same groups, numbered from 0 in the order of their first items."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group]


def split_to_depth(tree: Tree, depth: int) -> Bools:
    return sum_down(tree.parent, np.ones(tree.n_nodes, np.int64)) <= depth


def split_to_count(tree: Tree, n_clusters: int) -> Bools:
    """From the root, split the highest current cluster, and those tied with it, until enough."""
    n, level = tree.n_items, tree.sign * tree.height
    rtol = tree.info.get("rtol", _DEFAULT_RTOL)
    split = np.zeros(tree.n_nodes, dtype=bool)
    counts = [1]
    current = [(-float(level[-1]), tree.root)] if n > 1 else []
    while current and counts[-1] < n_clusters:
        count, highest = counts[-1], -current[0][0]
        tied = rtol * abs(highest) if np.isfinite(highest) else 0.0
        # A child that stands above its parent, as in centroid linkage, waits for the next turn.
        waiting = []
        while current and -current[0][0] >= highest - tied:
            node = heapq.heappop(current)[1]
            split[node] = True
            children = tree.children(node)
            count += len(children) - 1
            for child in children[children >= n].tolist():
                if level[child] > highest + tied:
                    waiting.append((-float(level[child]), child))
                else:
                    heapq.heappush(current, (-float(level[child]), child))
        for entry in waiting:
            heapq.heappush(current, entry)
        counts.append(count)
    if counts[-1] != n_clusters:
        *others, last = (f"{count:,}" for count in counts[-_COUNTS_OFFERED:])
        offered = f"{', '.join(others)} and {last}" if others else last
        raise InputError(
            f"This tree does not determine {n_clusters:,} clusters. "
            f"The nearest counts that it does determine are {offered}."
        )
    return split
