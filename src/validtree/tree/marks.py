"""Marks: which of a tree's nodes are its groups, at one or more levels.

A level is a list of disjoint nodes, and a node's place in that list is its group's number. Marks
given as a mask are numbered by first item, as a cut is. The numbers then stay when the items are
reordered, so that a group has one number in every table and picture.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from math import isnan
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import Labels, as_annotation, as_labels, repeated
from validtree.runtime.arrays import Bools, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed
from validtree.tree.topology import Topology
from validtree.tree.traversal import inverse, min_over_items, sum_down

NO_GROUP = -1
FORMERLY = "_formerly"
"""What a table adds to a level's name, for the column of its `former_names`."""
HEIGHT_COLUMN = re.compile(r"height_(-?(?:\d+(?:\.\d+)?(?:e[+-]\d+)?|inf))")


class Level(NamedTuple):
    """One set of a tree's groups."""

    nodes: Ints
    """Each group's node."""
    name: str = ""
    """The level's column in a table, such as `height_5`; blank for the usual one."""
    group_names: Labels | None = None
    """What tables and texts call each group, in place of its number."""
    former_names: Labels | None = None
    """For each group, the other names that its members had in earlier runs, as one text."""
    attached: Ints | None = None
    """A row (item, group) for each item that belongs to a group from outside its node."""
    height: float | None = None
    """Where the tree was cut, if the groups are those at one height."""

    def names(self) -> Labels:
        """Return what each group is called."""
        return self.group_names or tuple(map(str, range(len(self.nodes))))

    def groups(self, tree: Topology) -> Ints:
        """Return each item's group, or `NO_GROUP`."""
        groups = item_groups(tree, self.nodes)
        if self.attached is not None:
            groups[self.attached[:, 0]] = self.attached[:, 1]
        return groups

    def renamed(self, names: Mapping[Any, object]) -> "Level":
        """Return the level with some groups under new names, which are keyed by the present."""
        if not hasattr(names, "items"):
            raise InputError('Give each group with its new name, as in {0: "Games"}.')
        pairs = dict(names.items())
        texts = as_annotation(pairs.values(), len(pairs), "names")
        present, new = self.names(), dict(zip(map(str, pairs), texts, strict=True))
        if unknown := new.keys() - set(present):
            raise InputError(f"There is no group {min(unknown)!r}, only {listed(present)}.")
        result = tuple(new.get(name) or name for name in present)
        if (twice := repeated((*result, str(NO_GROUP)))) is not None:
            cause = "two groups" if result.count(twice) > 1 else "a group: it means none"
            raise InputError(f"{twice!r} cannot be the name of {cause}.")
        return self._replace(group_names=result)

    def renumbered(self, number: Ints) -> "Level":
        """Return the level with each node i as `number[i]`, and without it if that is −1."""
        stays = number[self.nodes] >= 0
        names, former = (
            texts and tuple(compress(texts, stays))
            for texts in (self.group_names, self.former_names)
        )
        if (attached := self.attached) is not None:
            items, groups = attached[stays[attached[:, 1]]].T
            attached = np.column_stack([number[items], stays.cumsum()[groups] - 1])
        nodes = number[self.nodes[stays]]
        return self._replace(nodes=nodes, group_names=names, former_names=former, attached=attached)


Marks: TypeAlias = ArrayLike | Sequence[Level]


def parse_level(saved: Mapping[str, Any]) -> Level:
    """Return the level that a file holds as its fields. Unknown ones are a later version's."""
    level = Level(saved["nodes"], **{key: saved[key] for key in Level._fields[1:] if key in saved})
    if "height" not in saved and (named := HEIGHT_COLUMN.fullmatch(str(level.name))):
        return level._replace(height=float(named[1]))  # version 0.4 had it only in the name
    return level


def level_of(tree: Topology, marked: Bools, name: str = "", rank: Ints | None = None) -> Level:
    """Return `level_at` the nodes in a mask."""
    return level_at(tree, np.flatnonzero(marked), rank)._replace(name=name)


def level_at(tree: Topology, nodes: Ints, rank: Ints | None = None) -> Level:
    """Return the level of these nodes, numbered by their first items, or by their lowest `rank`."""
    first_item = min_over_items(tree.parent, np.arange(tree.n_items) if rank is None else rank)
    return Level(frozen(nodes[np.argsort(first_item[nodes], kind="stable")]))


def innermost_level(tree: Topology) -> Level:
    """Return the clusters that have no sub-cluster."""
    marked = np.arange(tree.n_nodes) >= tree.n_items
    marked[tree.parent[tree.n_items :]] = marked[-1] = False
    return level_of(tree, marked)


def outermost_level(tree: Topology) -> Level:
    """Return the clusters directly below the root."""
    marked = np.zeros(tree.n_nodes, dtype=bool)
    marked[tree.cluster_nodes] = tree.parent[tree.cluster_nodes] == tree.root
    return level_of(tree, marked)


def item_groups(tree: Topology, nodes: Ints) -> Ints:
    """Return each item's place in a list of disjoint nodes, or `NO_GROUP` if it is in none."""
    own = np.zeros(tree.n_nodes, np.int64)
    own[nodes] = np.arange(1, len(nodes) + 1)
    return sum_down(tree.parent, own)[: tree.n_items] - 1


def checked_levels(tree: Topology, marks: Marks | None, as_given: Ints) -> tuple[Level, ...]:
    """Return the levels in the tree's own numbering. `as_given` has each node's number in marks."""
    if marks is None:
        return ()
    if isinstance(marks, Sequence) and all(isinstance(level, Level) for level in marks):
        number = inverse(as_given)
        levels = tuple(
            _checked_level(tree, level, number) for level in marks if isinstance(level, Level)
        )
    else:
        levels = tuple(level_of(tree, row[as_given]) for row in _checked_mask(marks, tree.n_nodes))
    for index, level in enumerate(levels):
        if sum_down(tree.parent, np.bincount(level.nodes, minlength=tree.n_nodes)).max() > 1:
            raise InputError(f"Level {index} of the marks has one group inside another.")
    return levels


def _checked_mask(marks: object, n_nodes: int) -> Bools:
    try:
        mask = np.asarray(marks)
    except ValueError:  # rows of unequal length
        mask = np.empty(0)
    if mask.dtype != bool or mask.shape[1:] != (n_nodes,):
        raise InputError(
            f"marks needs a row for each level, with True or False for each of {n_nodes:,} nodes."
        )
    return mask


def _checked_level(tree: Topology, level: Level, number: Ints) -> Level:
    nodes = number[_checked_numbers(level.nodes, (), len(number), "nodes")]
    names, former = (
        None if texts is None else as_labels(texts, len(nodes), "names", "groups")
        for texts in (level.group_names, level.former_names)
    )
    if (attached := level.attached) is not None:
        attached = _checked_numbers(attached, (2,), [tree.n_items, len(nodes)], "attached items")
        if (item_groups(tree, nodes)[attached[:, 0]] != NO_GROUP).any():
            raise InputError("An item that is attached to a group lies in a marked node.")
    if (height := level.height) is not None:
        if not isinstance(height, Real) or isnan(height):
            raise InputError(f"A level's height must be a number; got {height!r}.")
        height = float(height)
    return Level(frozen(nodes), str(level.name), names, former, attached, height)


def _checked_numbers(given: Ints, row: tuple[int, ...], stop: ArrayLike, what: str) -> Ints:
    numbers = np.array(given) if len(given) else np.empty((0, *row), np.int64)
    is_whole = numbers.shape[1:] == row and numbers.dtype.kind in "iu"
    if not (is_whole and (numbers >= 0).all() and np.less(numbers, stop).all()):
        raise InputError(f"A level's {what} must be whole numbers, 0 to {np.subtract(stop, 1)}.")
    return frozen(numbers)
