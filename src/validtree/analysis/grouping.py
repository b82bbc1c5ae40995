"""Which groups a verb speaks of, and under which numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.labels import are_matched_by_label, positions_of
from validtree.data.points import Points
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.structures.sorting import stable_argsort
from validtree.tree.matching import as_tree, matched
from validtree.tree.tree import Tree

NO_GROUP = -1


class Grouping(NamedTuple):
    """Groups of items, indexed from 0 to k − 1 whatever the user calls them.

    Attributes:
        code: Each item's group as such an index, or `NO_GROUP`, (n,).
        numbers: The number that the user knows each group by, (k,).
        size: The number of each group's members, (k,).
    """

    code: Ints
    numbers: Ints
    size: Ints

    @classmethod
    def of(cls, groups: Ints) -> "Grouping":
        """Index some labels, of which the negative ones stand for no group."""
        code, is_in = np.full(len(groups), NO_GROUP), groups >= 0
        numbers, code[is_in], size = np.unique(
            groups[is_in], return_inverse=True, return_counts=True
        )
        return cls(code, numbers, size)

    def members(self) -> list[Ints]:
        """Return each group's items, in ascending order."""
        order = stable_argsort(self.code.astype(np.float64))[len(self.code) - self.size.sum() :]
        return np.split(order, self.size.cumsum())[:-1]

    def indicator(self) -> Any:
        """Return the sparse (k, n) matrix whose product with a table sums each group's rows."""
        from scipy.sparse import csr_array

        items = np.flatnonzero(self.code >= 0)
        entries = np.ones(len(items)), (self.code[items], items)
        return csr_array(entries, shape=(len(self.size), len(self.code)))


class Grouped(NamedTuple):
    """A tree, its data and its groups, all in the data's order, and what to tell of the groups."""

    tree: Tree
    data: Data
    grouping: Grouping
    notes: list[str]


def grouped(tree: Tree | ArrayLike, data: Any, groups: ArrayLike | None) -> Grouped:
    """Match a tree to its data, and return them with the `groups` given or else the tree's own.

    Groups keep the numbers that they have in the tree as it was given, in any order of the data.
    """
    given = as_tree(tree)
    tree, data = matched(given, data)
    data = data.loaded() if isinstance(data, Points) else data
    labels = given.groups() if groups is None else checked_groups(given, groups)
    if are_matched_by_label(given, data) and given.labels != data.labels:
        labels = labels[positions_of(data.labels, given.labels, "the data", "the tree")]
    return Grouped(tree, data, Grouping.of(labels), [])


def checked_groups(tree: Tree, groups: ArrayLike) -> Ints:
    """Return a user's group numbers for a tree's items. A Series is matched by its index."""
    labels = np.asarray(tree.aligned(groups))
    if labels.shape != (tree.n_items,) or labels.dtype.kind not in "iu":
        raise InputError(
            f"groups needs a whole number for each of the tree's {tree.n_items:,} items, as from "
            f"tree.cut(5); got {labels.dtype} of shape {labels.shape}."
        )
    return labels.astype(np.int64)
