"""Single loops over a parent array in which parents follow their children and the root is last."""

import numpy as np

from validtree.runtime.arrays import AnyArray, Array, Bools, Ints, frozen
from validtree.runtime.jit import kernel


def sum_up(parent: Ints, values: AnyArray) -> AnyArray:
    """For each node, the sum over its subtree, itself included."""
    totals = values.copy()
    _sum_up(frozen(parent), totals)
    return totals


def sum_down(parent: Ints, values: AnyArray) -> AnyArray:
    """For each node, the sum along its path from the root, both ends included."""
    totals = values.copy()
    _sum_down(frozen(parent), totals)
    return totals


def max_up(parent: Ints, values: AnyArray) -> AnyArray:
    """For each node, the largest value in its subtree."""
    largest = values.copy()
    _max_up(frozen(parent), largest)
    return largest


def first_item(parent: Ints, per_item: Array) -> Array:
    """For each node, the least of a whole number that each of its items has."""
    negated = np.full(len(parent), np.iinfo(np.int64).min)
    np.negative(per_item, out=negated[: len(per_item)])
    _max_up(frozen(parent), negated)
    return -negated


def sizes(parent: Ints, n_items: int) -> Ints:
    """The number of items under each node."""
    size = np.zeros(len(parent), np.int64)
    size[:n_items] = 1
    _sum_up(frozen(parent), size)
    return size


def starts(parent: Ints, size: Ints, sequence: Ints) -> Ints:
    """Where each node's items begin, left to right, if siblings stand as they do in `sequence`."""
    start, filled = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    _queue_siblings(frozen(parent), frozen(size), frozen(sequence), filled, start)
    _sum_down(frozen(parent), start)
    return start


def nearest_marked(parent: Ints, marked: Bools) -> Ints:
    """For each node, itself if it is marked, else its nearest marked ancestor, else the root."""
    nearest = np.empty(len(parent), np.int64)
    _nearest_marked(frozen(parent), frozen(marked), nearest)
    return nearest


def contract(parent: Ints, n_items: int, keep: Bools) -> tuple[Ints, Ints]:
    """The parent array without the clusters that `keep` rejects, and its nodes' old numbers."""
    keep = keep.copy()
    keep[:n_items] = keep[-1] = True
    kept = np.flatnonzero(keep)
    number = np.cumsum(keep) - 1
    return number[nearest_marked(parent, keep)[parent[kept]]], kept


def inverse(permutation: Ints) -> Ints:
    """Each value's position."""
    position = np.empty(len(permutation), np.int64)
    position[permutation] = np.arange(len(permutation))
    return position


def numbered(groups: Ints) -> Ints:
    """The same groups, numbered from 0 in the order of their first items."""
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
def _queue_siblings(parent: Ints, size: Ints, sequence: Ints, filled: Ints, offset: Ints) -> None:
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
