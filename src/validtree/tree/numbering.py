"""A tree's canonical numbering and left-to-right order, each by a counting sort in O(n).

Two parent arrays with the same clusters get the same numbering, so equal trees have equal arrays.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel


class Numbering(NamedTuple):
    """Items first, and then the clusters by size and by first item."""

    n_items: int
    parent: Ints
    size: Ints
    as_given: Ints
    """Each node's number in the array that this was made from."""


def canonical(given: ArrayLike) -> Numbering:
    """Check a parent array, and renumber it."""
    old = np.asarray(given)
    if old.ndim != 1 or old.dtype.kind not in "iu" or not len(old):
        raise InputError("A tree's parent array must be a list of whole numbers.")
    old = frozen(np.ascontiguousarray(old, np.int64))
    kept = np.zeros((3, len(old)), np.int64)
    n_items, unary = _renumber(old, np.zeros((2, len(old)), np.int64), kept)
    if not n_items:
        raise InputError("Each parent must follow its children, and the root be its own, and last.")
    if unary:
        raise InputError(f"Node {unary} is no item, yet has fewer than two children.")
    kept = frozen(kept)
    return Numbering(n_items, kept[0], kept[1], kept[2])


@helper
def _measure(parent: Ints, size: Ints, degree: Ints) -> tuple[int, int]:
    """Fill in each node's size and degree.

    Returns the number of items, or 0 if the order is wrong; and a cluster that has fewer than two
    children, or 0 if none does.
    """
    root, n_items = len(parent) - 1, len(parent)
    if parent[root] != root:
        return 0, 0
    for node in range(root):
        if not node < parent[node] <= root:
            return 0, 0
        if parent[node] < n_items:
            n_items = parent[node]
        degree[parent[node]] += 1
    for node in range(root + 1):
        if node < n_items:
            size[node] = 1
        elif degree[node] < 2:
            return n_items, node
        if node < root:
            size[parent[node]] += size[node]
    return n_items, 0


@kernel
def _renumber(old: Ints, scratch: Ints, kept: Ints) -> tuple[int, int]:
    """Fill the rows of `kept` as in a `Numbering`, and return what `_measure` does.

    It is a counting sort by size. Climbing from each item in turn meets clusters by first item.
    """
    old_size, number, parent, size, as_given = scratch[0], scratch[1], kept[0], kept[1], kept[2]
    n_items, unary = _measure(old, old_size, number)
    if unary or not n_items:
        return n_items, unary
    next_of_size = as_given  # until the last loop
    for node in range(n_items, len(old)):
        next_of_size[old_size[node]] += 1
        number[node] = 0
    free = n_items
    for length in range(2, n_items + 1):
        next_of_size[length], free = free, free + next_of_size[length]
    for item in range(n_items):
        number[item], node = item, old[item]
        while node >= n_items and not number[node]:
            number[node] = next_of_size[old_size[node]]
            next_of_size[old_size[node]] += 1
            node = old[node]
    for node in range(len(old)):
        new = number[node]
        parent[new], size[new], as_given[new] = number[old[node]], old_size[node], node
    return n_items, 0


class Arrangement(NamedTuple):
    """Each node's children in CSR form, in the order of their first items, and its first rank."""

    indptr: Ints
    children: Ints
    start: Ints


def arranged(parent: Ints, size: Ints, n_items: int) -> Arrangement:
    """Return each node's children, and where its items begin."""
    count = len(parent)
    indptr, children = np.zeros(count + 1, np.int64), np.empty(count - 1, np.int64)
    start = np.zeros(count, np.int64)
    found = Arrangement(indptr, children, start)
    _arrange(parent, size, n_items, np.zeros(count, np.int64), found)
    return Arrangement._make(map(frozen, found))


@kernel
def _arrange(parent: Ints, size: Ints, n_items: int, n_met: Ints, found: Arrangement) -> None:
    (indptr, children, start), root = found, len(parent) - 1
    for node in range(root):
        indptr[parent[node] + 1] += 1
    for node in range(root + 1):
        indptr[node + 1] += indptr[node]
    for item in range(n_items):
        node = item
        while node != root:
            above = parent[node]
            children[indptr[above] + n_met[above]] = node
            n_met[above] += 1
            node = above if n_met[above] == 1 else root  # only its first item climbs past a cluster
    for node in range(root, n_items - 1, -1):
        position = start[node]
        for at in range(indptr[node], indptr[node + 1]):
            start[children[at]] = position
            position += size[children[at]]
