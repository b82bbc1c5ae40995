"""Flat clusterings of a tree."""

from __future__ import annotations

import heapq
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError
from validtree.tree.traversal import max_up, nearest_marked, numbered, sum_down

if TYPE_CHECKING:
    from validtree.tree.tree import Tree

_DEFAULT_RTOL = 1e-9
_COUNTS_OFFERED = 6


def flat_labels(tree: Tree, rule: str, value: float) -> Ints:
    """Each item's cluster under one of the arguments of `Tree.cut`."""
    split = _split(tree, rule, value)
    split[: tree.n_items] = False
    whole = ~split & split[tree.parent]
    return numbered(nearest_marked(tree.parent, whole)[: tree.n_items])


def _split(tree: Tree, rule: str, value: float) -> Bools:
    """The nodes that are split, which include all their own ancestors."""
    if rule == "height":
        if not isinstance(value, Real) or value != value:
            raise InputError(f"height must be a number; got {value!r}.")
        return np.asarray(max_up(tree.parent, tree.sign * tree.height) > tree.sign * value)
    least = int(rule != "depth")
    if not hasattr(value, "__index__") or value < least:
        raise InputError(f"{rule} must be a whole number from {least}; got {value!r}.")
    if rule == "max_size":
        return tree.size > value
    if rule == "depth":
        return sum_down(tree.parent, np.ones(tree.n_nodes, np.int64)) <= value
    return _split_to_count(tree, int(value))


def _split_to_count(tree: Tree, n_clusters: int) -> Bools:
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
