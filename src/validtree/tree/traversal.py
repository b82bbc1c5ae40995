"""Sums and searches over a tree, each one O(n) loop over its parent array.

Items come first, parents follow their children, and the root is last and its own parent. Arrays
have an entry for each node, unless they are said to be for items.
"""

import numpy as np

from validtree.runtime.arrays import AnyArray, Array, Bools, Ints, frozen
from validtree.runtime.jit import kernel


def sum_up(parent: Ints, values: AnyArray) -> AnyArray:
    """Return, for each node, the sum over its subtree, itself included."""
    totals = values.copy()
    _sum_up(frozen(parent), totals)
    return totals


def sum_down(parent: Ints, values: AnyArray) -> AnyArray:
    """Return, for each node, the sum along its path from the root, both ends included."""
    totals = values.copy()
    _sum_down(frozen(parent), totals)
    return totals


def max_up(parent: Ints, values: AnyArray) -> AnyArray:
    """Return, for each node, the largest value in its subtree."""
    largest = values.copy()
    _max_up(frozen(parent), largest)
    return largest


def min_over_items(parent: Ints, per_item: Array) -> Array:
    """Return, for each node, the least of a whole number that each of its items has."""
    negated = np.full(len(parent), np.iinfo(np.int64).min)
    np.negative(per_item, out=negated[: len(per_item)])
    _max_up(frozen(parent), negated)
    return -negated


def sizes(parent: Ints, n_items: int) -> Ints:
    """Return the number of items under each node."""
    size = np.zeros(len(parent), np.int64)
    size[:n_items] = 1
    _sum_up(frozen(parent), size)
    return size


def depths(parent: Ints) -> Ints:
    """Return the number of each node's ancestors."""
    return sum_down(parent, np.ones(len(parent), np.int64)) - 1


def starts(parent: Ints, size: Ints, sequence: Ints) -> Ints:
    """Return the rank of each node's first item, if siblings stand as they do in `sequence`."""
    start, filled = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    _offset_siblings(frozen(parent), frozen(size), frozen(sequence), filled, start)
    _sum_down(frozen(parent), start)
    return start


def nearest_marked(parent: Ints, marked: Bools) -> Ints:
    """Return each node if it is marked, else its nearest marked ancestor, else the root."""
    nearest = np.empty(len(parent), np.int64)
    _nearest_marked(frozen(parent), frozen(marked), nearest)
    return nearest


def contract(parent: Ints, n_items: int, keep: Bools) -> tuple[Ints, Ints]:
    """Return the parent array of only the clusters to `keep`, and its nodes' old numbers."""
    keep = keep.copy()
    keep[:n_items] = keep[-1] = True
    kept = np.flatnonzero(keep)
    number = np.cumsum(keep) - 1
    return number[nearest_marked(parent, keep)[parent[kept]]], kept


def inverse(permutation: Ints) -> Ints:
    """Return each value's position."""
    position = np.empty(len(permutation), np.int64)
    position[permutation] = np.arange(len(permutation))
    return position


def numbered(groups: Ints) -> Ints:
    """Return the same groups, numbered from 0 in the order of their first items."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group]


@kernel
def _sum_up(parent: Ints, values: Array) -> None:
    for node in range(len(parent) - 1):
        values[parent[node]] += values[node]


@kernel
def _sum_down(parent: Ints, values: Array) -> None:
    for node in range(len(parent) - 2, -1, -1):
        values[node] += values[parent[node]]


@kernel
def _max_up(parent: Ints, values: Array) -> None:
    for node in range(len(parent) - 1):
        here, above = values[node], values[parent[node]]
        values[parent[node]] = here if here > above else above


@kernel
def _offset_siblings(parent: Ints, size: Ints, sequence: Ints, filled: Ints, offset: Ints) -> None:
    for node in sequence:
        if parent[node] != node:
            offset[node] = filled[parent[node]]
            filled[parent[node]] += size[node]


@kernel
def _nearest_marked(parent: Ints, marked: Bools, nearest: Ints) -> None:
    nearest[-1] = len(parent) - 1
    for node in range(len(parent) - 2, -1, -1):
        above = nearest[parent[node]]
        nearest[node] = node if marked[node] else above
