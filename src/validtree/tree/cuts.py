"""Flat clusterings of a tree. Each rule picks the nodes to split, ancestors included."""

import heapq
from collections.abc import Callable, Iterator
from math import isnan
from numbers import Real
from operator import index
from typing import Any

import numpy as np

from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError
from validtree.tree.dendrogram import Dendrogram
from validtree.tree.marks import item_groups, level_of
from validtree.tree.traversal import depths, max_up

_COUNTS_OFFERED = 6


def cut_marks(tree: Dendrogram, rule: str, value: Any) -> Bools:
    """Return which nodes are left whole under one of the arguments of `Tree.cut`."""
    return whole_nodes(tree, _RULES[rule](tree, value))


def whole_nodes(tree: Dendrogram, split: Bools) -> Bools:
    """Return which nodes are left whole when these clusters are split, ancestors included."""
    split[: tree.n_items] = False
    whole = ~split & split[tree.parent]
    whole[-1] = not split[-1]
    return np.asarray(whole)


def flat_labels(tree: Dendrogram, rule: str, value: Any) -> Ints:
    """Return each item's cluster or, for a list of values, a column of those for each."""
    columns = [
        item_groups(tree, level_of(tree, cut_marks(tree, rule, one)).nodes)
        for one in cut_values(rule, value)
    ]
    return np.column_stack(columns) if np.iterable(value) else columns[0]


def cut_values(rule: str, given: Any) -> list[Any]:
    """Return one value to cut at, or several, as a list."""
    values = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if not values:
        raise InputError(f"{rule} is an empty list: give at least one value.")
    return values


def _split_by_height(tree: Dendrogram, height: Any) -> Bools:
    if not isinstance(height, Real) or isnan(threshold := float(height)):
        raise InputError(f"height must be a number; got {height!r}.")
    rising = tree.sign * tree.height
    # A linkage matrix does not say that its data was float32, in which 0.3 is 0.30000001.
    with np.errstate(over="ignore"):
        single = np.float32(threshold)
    if float(str(single)) == threshold:
        rising[tree.height == float(single)] = tree.sign * threshold
    limit = tree.sign * threshold + tree.tolerance.around(threshold)
    return np.asarray(max_up(tree.parent, rising) > limit)


def _split_by_depth(tree: Dendrogram, depth: Any) -> Bools:
    return depths(tree.parent) < _whole_number("depth", depth, least=0)


def _split_by_size(tree: Dendrogram, max_size: Any) -> Bools:
    return tree.size > _whole_number("max_size", max_size, least=1)


def successive_splits(tree: Dendrogram, min_size: int = 2) -> Iterator[list[int]]:
    """From the root, yield the highest cluster not yet split, with all that are tied with it.

    Parents come before their children. Clusters of fewer than `min_size` items are never split.

    A merge that lies below an earlier one inside it (an inversion) was made right after that, so it
    counts as that high, and is undone in a turn of its own. So a linkage's merges go back in order.
    """
    own = tree.sign * tree.height
    own[: tree.n_items] = -np.inf  # a rule can give negative heights
    rising = max_up(tree.parent, own)
    current = [(-float(rising[-1]), tree.root)] if tree.n_items > 1 else []
    while current:
        highest = -current[0][0]
        tied = tree.tolerance.around(highest)
        split, waiting = [], []
        while current and -current[0][0] >= highest - tied:
            node = heapq.heappop(current)[1]
            split.append(node)
            children = tree.children(node)
            for child in children[tree.size[children] >= max(min_size, 2)].tolist():
                if own[node] < highest - tied:
                    waiting.append((-float(rising[child]), child))
                else:
                    heapq.heappush(current, (-float(rising[child]), child))
        for entry in waiting:
            heapq.heappush(current, entry)
        yield split


def _split_by_count(tree: Dendrogram, n_clusters: Any) -> Bools:
    n_clusters = _whole_number("n_clusters", n_clusters, least=1)
    split, degree = np.zeros(tree.n_nodes, dtype=bool), np.diff(tree.child_lists[0])
    counts, steps = [1], successive_splits(tree)
    while counts[-1] < n_clusters and (nodes := next(steps, None)):
        split[nodes] = True
        counts.append(counts[-1] + sum(int(degree[node]) - 1 for node in nodes))
    if counts[-1] != n_clusters:
        *others, last = (f"{count:,}" for count in counts[-_COUNTS_OFFERED:])
        offered = f"{', '.join(others)} and {last}" if others else last
        raise InputError(
            f"This tree does not determine {n_clusters:,} clusters. "
            f"The nearest counts that it does determine are {offered}."
        )
    return split


def _whole_number(name: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")
    return index(value)


_RULES: dict[str, Callable[[Dendrogram, Any], Bools]] = {
    "n_clusters": _split_by_count,
    "height": _split_by_height,
    "depth": _split_by_depth,
    "max_size": _split_by_size,
}
