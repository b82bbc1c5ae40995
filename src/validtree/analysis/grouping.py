"""Which groups a verb speaks of, and what it calls them."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.cutting.default import needs_a_cut, with_default_groups
from validtree.data.base import Data
from validtree.data.labels import positions_of
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Ints
from validtree.runtime.errors import InputError
from validtree.structures.sorting import stable_argsort
from validtree.tree.annotations import MISSING_TEXTS, named_annotation
from validtree.tree.marks import NO_GROUP
from validtree.tree.matching import as_tree, given_numbers, item_ranks, matched
from validtree.tree.traversal import inverse, min_over_items
from validtree.tree.tree import Tree


class Grouping(NamedTuple):
    """Groups of items, indexed from 0 to k − 1 whatever the user calls them.

    Attributes:
        code: Each item's group as such an index, or `NO_GROUP`, (n,).
        names: The number or the text that the user knows each group by, (k,).
        size: The number of each group's members, (k,).
    """

    code: Ints
    names: Array
    size: Ints

    @classmethod
    def of(cls, labels: Array) -> "Grouping":
        """Index whole numbers or texts. A negative number, "-1" or a blank is no group."""
        is_in = (
            labels >= 0 if labels.dtype.kind == "i" else ~np.isin(labels, [*MISSING_TEXTS, "-1"])
        )
        code = np.full(len(labels), NO_GROUP)
        names, code[is_in], size = np.unique(labels[is_in], return_inverse=True, return_counts=True)
        return cls(code, names, size).in_natural_order()

    def in_natural_order(self) -> "Grouping":
        """Return the groups in the order of their names, in which C2 comes before C10."""
        if self.names.dtype.kind == "i":
            return self
        keys = [
            re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), x) for x in self.names.tolist()
        ]
        order = np.argsort(keys, kind="stable")
        code = np.append(inverse(order), NO_GROUP)[self.code]
        return Grouping(code, self.names[order], self.size[order])

    def named(self, code: Ints) -> Array:
        """Return what these groups are called. No group is the number −1, also among texts."""
        names = self.names if self.names.dtype.kind == "i" else self.names.astype(object)
        return np.append(names, NO_GROUP)[code]

    def members(self) -> list[Ints]:
        """Return each group's items, in ascending order."""
        order = stable_argsort(self.code.astype(np.float64))[len(self.code) - self.size.sum() :]
        return np.split(order, self.size.cumsum())[:-1]

    def nodes_in(self, tree: Tree) -> Ints:
        """Return the tree's node that has just each group's members, or −1 if there is none."""
        least, greatest = (x * min_over_items(tree.parent, x * self.code) for x in (1, -1))
        nodes = np.flatnonzero((least == greatest) & (least >= 0))
        nodes = nodes[tree.size[nodes] == self.size[least[nodes]]]
        found = np.full(len(self.size), -1)
        found[least[nodes]] = nodes
        return found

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

    A binary or bootstrapped tree that marks none has those that its table would show.
    Groups keep the numbers that they have in the tree as it was given, in any order of the data.
    """
    given = as_tree(tree)
    tree, data = matched(given, data)
    data = data.loaded() if isinstance(data, Points) else data
    if groups is None:
        cut = with_default_groups(tree, data, rank=item_ranks(given, data))
        notes = [cut.info["summary"]] if needs_a_cut(tree) else []
        return Grouped(cut, data, level_grouping(cut), notes)
    if isinstance(groups, str):  # an annotation, which the data may have lent
        return Grouped(tree, data, grouping_of(tree, groups), [])
    own = grouping_of(given, groups)
    return Grouped(tree, data, own._replace(code=own.code[given_numbers(given, data)]), [])


def level_grouping(tree: Tree, index: int | None = None) -> Grouping:
    """Return the groups of one of a tree's levels, by default that of `groups()`."""
    level = tree.level(index)
    own = Grouping.of(level.groups(tree))
    names = own.names if level.group_names is None else np.array(level.group_names)
    return own._replace(names=names).in_natural_order()


def grouping_of(tree: Tree, groups: ArrayLike | None = None) -> Grouping:
    """Return a tree's own groups, or a user's for its items. A Series is matched by its index."""
    if groups is None:
        return level_grouping(tree)
    if isinstance(groups, str):
        groups = named_annotation(tree, groups)
    labels = np.asarray(_in_order(tree, groups))
    if labels.shape != (tree.n_items,) or labels.dtype.kind not in "iuOU":
        raise InputError(
            f"groups needs a whole number or a name for each of the tree's {tree.n_items:,} items, "
            f"as from tree.cut(5); got {labels.dtype} of shape {labels.shape}."
        )
    if labels.dtype == object:
        labels = np.array(["" if label is None else str(label) for label in labels])
    return Grouping.of(labels.astype(np.int64 if labels.dtype.kind in "iu" else str))


def _in_order(tree: Tree, groups: Any) -> Any:
    """Return a Series in the tree's order. One that has only some of its labels is refused."""
    if hasattr(groups, "iloc") and tree.has_labels:
        index = tuple(map(str, groups.index))
        is_default = index == tuple(map(str, range(len(index))))
        if not is_default and index != tree.labels and not set(index).isdisjoint(tree.labels):
            return groups.iloc[positions_of(tree.labels, index, "the tree", "the groups")]
    return tree.aligned(groups)
