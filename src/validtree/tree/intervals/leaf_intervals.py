"""A tree's items in a row, so that every node is an interval of them.

An item's position in the row is its *rank*. The arrays have an entry for each node: items first,
parents after their children, the root last. Building them takes linear time.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np

from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.jit import helper
from validtree.tree.traversal import inverse, starts

Ranges = tuple[int, int, int, int]
"""The start and stop of one range of ranks, and of a later one."""


class _Ordered(Protocol):
    @property
    def parent(self) -> Ints: ...
    @property
    def size(self) -> Ints: ...
    @property
    def start(self) -> Ints: ...


class LeafIntervals(NamedTuple):
    """A node covers the ranks from `start[node]` up to `start[node] + size[node]`.

    Both constructors give read-only arrays, so that each kernel is compiled once.
    """

    parent: Ints
    size: Ints
    start: Ints

    @classmethod
    def of(cls, tree: _Ordered) -> Self:
        """Return the intervals of a `Tree`, in its own left-to-right order."""
        return cls(frozen(tree.parent), frozen(tree.size), frozen(tree.start))

    @classmethod
    def from_parents(cls, parent: Ints, size: Ints, sequence: Ints | None = None) -> Self:
        """Lay out a parent array, with siblings as they stand in `sequence`, or else by number."""
        sequence = np.arange(len(parent)) if sequence is None else sequence
        return cls(frozen(parent), frozen(size), frozen(starts(parent, size, sequence)))

    @property
    def n_items(self) -> int:
        return int(self.size[-1])

    def order(self) -> Ints:
        """Return the item at each rank."""
        return inverse(self.start[: self.n_items])


@helper
def sibling_ranges(tree: LeafIntervals, node: int) -> Ranges:
    """Return the ranks that a node's siblings cover, on its left and on its right."""
    own, above = np.uint64(node), np.uint64(tree.parent[np.uint64(node)])
    start, outer_start = tree.start[own], tree.start[above]
    return outer_start, start, start + tree.size[own], outer_start + tree.size[above]
