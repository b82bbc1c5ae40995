"""`Dendrogram`: all that a `Tree` stores, and how that follows the tree through a change.

`Tree` adds the cuts, comparisons and conversions, whose modules take this class.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from math import inf
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import MATCH_BY, positions_of
from validtree.runtime.arrays import Array, Bools, Floats, Ints, frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.version import __version__
from validtree.tree.heights import item_height, rising_heights
from validtree.tree.item_values import checked_roles, renamed_items
from validtree.tree.marks import (
    Level,
    Marks,
    checked_levels,
    innermost_level,
    outermost_level,
)
from validtree.tree.topology import Topology
from validtree.tree.traversal import contract, inverse


class Tolerance(NamedTuple):
    """How far rounding may have moved a height. The default is that of float64."""

    rtol: float = 1e-9
    atol: float = 0.0

    def around(self, height: float) -> float:
        """Return the largest difference from this height that still counts as a tie."""
        return self.atol + self.rtol * abs(height) if abs(height) < inf else 0.0


class Dendrogram(Topology):
    """A topology with heights, values and a record of its making. `Tree` lists the arguments."""

    def __init__(
        self,
        parent: ArrayLike,
        height: ArrayLike | None = None,
        labels: Iterable[object] | None = None,
        kind: str = "distances",
        *,
        values: Mapping[str, ArrayLike] | None = None,
        annotations: Mapping[str, Iterable[object]] | None = None,
        info: Mapping[str, Any] | None = None,
        roles: Mapping[str, str] | None = None,
        tolerance: Sequence[float] | None = None,
        data_settings: Mapping[str, Any] | None = None,
        match_by: str = "auto",
        marks: Marks | None = None,
        default_level: int = 0,
    ) -> None:
        check_choice("kind", kind, ("distances", "similarities"))
        check_choice("match_by", match_by, MATCH_BY)
        super().__init__(parent, labels, annotations)
        self._kind, self.match_by = kind, match_by
        self._height = frozen(self._checked_height(height))
        self._values = {name: frozen(self._by_node(name, v)) for name, v in (values or {}).items()}
        self._roles = checked_roles(roles or {}, self._values, self.n_items)
        self._tolerance = Tolerance() if tolerance is None else _checked_tolerance(tolerance)
        self._data_settings = deepcopy({**(data_settings or {})})
        self._info = deepcopy({"version": __version__, **(info or {})})
        self._levels = checked_levels(self, marks, self._as_given)
        self._default_level = self._level_index(default_level) if self._levels else 0

    def _arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, by which `replace` and pickling keep every field."""
        return {
            "parent": self._parent,
            "height": self._height,
            "labels": self.labels if self.has_labels else None,
            "kind": self._kind,
            "values": self._values,
            "annotations": self._annotations,
            "info": self._info,
            "roles": self._roles,
            "tolerance": tuple(self._tolerance),
            "data_settings": self._data_settings,
            "match_by": self.match_by,
            "marks": self._levels,
            "default_level": self._default_level,
        }

    def _by_node(self, name: str, column: ArrayLike) -> Array:
        """Return a copy of a column with an entry for each node, in this tree's numbering."""
        if (column := np.asarray(column)).shape != self._parent.shape:
            raise InputError(f"{name} needs one entry for each of the {self.n_nodes:,} nodes.")
        return column.take(self._as_given)

    def _checked_height(self, given: ArrayLike | None) -> Floats:
        height = self.sign * (self._size - 1) if given is None else self._by_node("height", given)
        height = height.astype(np.float64, copy=False)
        height += 0.0  # −0.0 becomes 0.0
        height[: self.n_items] = item_height(height[self.n_items :], self._kind)
        if np.isnan(height).any():
            raise InputError("A cluster's height is NaN.")
        return height

    @property
    def height(self) -> Floats:
        """Each node's height, in the data's units.

        In a valid tree, it is the longest step that is needed to connect the cluster.
        """
        return self._height

    @property
    def kind(self) -> str:
        """Whether heights are `"distances"`, which rise to the root, or `"similarities"`."""
        return self._kind

    @property
    def sign(self) -> float:
        """1 for distances and −1 for similarities, so that `sign * height` rises to the root."""
        return 1.0 if self._kind == "distances" else -1.0

    @cached_property
    def rising_height(self) -> Floats:
        """The heights of every export, which are finite, 0 for items, and never below a child's.

        A similarity s becomes t − s, where t is 1 or, if larger, the highest finite one. Infinity
        becomes twice the largest finite height, and a node below its child is raised to it.
        """
        return frozen(rising_heights(self.parent, self._height, self.sign))

    @property
    def tolerance(self) -> Tolerance:
        """`(rtol, atol)`. For `cut`, heights within `atol + rtol * |height|` are tied."""
        return self._tolerance

    @property
    def values(self) -> Mapping[str, Array]:
        """Named results such as `gap` or `bp`, each indexed by node."""
        return MappingProxyType(self._values)

    @property
    def roles(self) -> Mapping[str, str]:
        """Which `values` hold an `"item"`'s number, and which describe a node's `"split"`."""
        return MappingProxyType(self._roles)

    @property
    def data_settings(self) -> dict[str, Any]:
        """How the data was read and measured, as keywords of `read` and `similarities`. A copy."""
        return deepcopy(self._data_settings)

    @property
    def info(self) -> dict[str, Any]:
        """The verb, settings, seed and version that made the tree. A copy."""
        return deepcopy(self._info)

    # Groups

    @property
    def marks(self) -> Bools:
        """Which nodes are groups, in a row for each level, coarse to fine; none if unmarked."""
        marks = np.zeros((len(self._levels), self.n_nodes), dtype=bool)
        for row, level in zip(marks, self._levels, strict=True):
            row[level.nodes] = True
        return frozen(marks)

    @property
    def marked_levels(self) -> tuple[Level, ...]:
        """Each row of `marks` as its groups' `nodes`, its `name`, any `group_names` or `height`."""
        return self._levels

    @property
    def default_level(self) -> int:
        """Which of `levels()` is `groups()`."""
        return self._default_level

    def _level_index(self, index: int) -> int:
        count = len(self._levels) or 1
        if not isinstance(index, Integral) or not 0 <= index < count:
            raise InputError(f"The tree's levels are numbered 0 to {count - 1}; got {index!r}.")
        return int(index)

    def level(self, index: int | None = None) -> Level:
        """Return a level, by default that of `groups()`. An unmarked tree has one."""
        index = self._default_level if index is None else self._level_index(index)
        return self._levels[index] if self._levels else innermost_level(self)

    def level_name(self, index: int) -> str:
        """Return a level's column in a table, such as `height_5`, `level_0` or `group`."""
        name = self._levels[self._level_index(index)].name if self._levels else ""
        return name or ("group" if index == self._default_level else f"level_{index}")

    def group_nodes(self, level: int | None = None) -> Ints:
        """Return each group's node, by its number in `groups()` or else in `levels()[level]`."""
        return self.level(level).nodes

    def groups(self, *, outermost: bool = False) -> Ints:
        """Return each item's group, from 0, or −1 if it is in none.

        The groups are the marked nodes or, in an unmarked tree, the clusters without sub-clusters.
        With `outermost`, they are the largest clusters below the root, as R's `pvpick` gives.
        """
        return (outermost_level(self) if outermost else self.level()).groups(self)

    def levels(self) -> list[Ints]:
        """Return each item's group at each level, coarse to fine. `groups()` is one of them."""
        return [level.groups(self) for level in self._levels or [self.level()]]

    # Changes

    def replace(self, **changes: Any) -> Self:
        """Return a tree with these of the constructor's arguments, and the rest as in this one."""
        if "marks" in changes or np.shape(changes.get("parent", self.parent)) != (self.n_nodes,):
            changes = {"marks": None, "default_level": 0} | changes
        elif "height" in changes:  # the marks stay, but are no longer a cut at their height
            changes["marks"] = [level._replace(height=None) for level in self._levels] or None
        return type(self)(**self._arguments() | changes)

    def restrict(self, keep: ArrayLike) -> Self:
        """Return the tree with the clusters kept by a mask over `cluster_nodes`, or all nodes.

        A marked group goes with its cluster, and the later groups' numbers close the gap.
        """
        mask = np.asarray(keep)
        if mask.dtype != bool or mask.shape not in (self.cluster_nodes.shape, (self.n_nodes,)):
            raise InputError("keep needs True or False for each cluster, or for each node.")
        if len(mask) != self.n_nodes:
            mask = np.pad(mask, (self.n_items, self.n_nodes - self.n_items - len(mask)))
        parent, kept = contract(self._parent, self.n_items, mask)
        values = {
            name: column[kept]
            for name, column in self._values.items()
            if len(kept) == self.n_nodes or self._roles.get(name) != "split"
        }
        marks = self._moved_marks(kept)
        if self._levels and not np.isin(self.group_nodes(), kept).all():  # the summary is untrue
            marks["info"] = {key: x for key, x in self._info.items() if key != "summary"}
        return self.replace(parent=parent, height=self._height[kept], values=values, **marks)

    def reorder(self, labels: Sequence[str], owner: str = "the list") -> Self:
        """Return the same tree with its items numbered as in `labels`, which names each once.

        `owner` is what an error calls those labels.
        """
        if tuple(labels) == self.labels and self.match_by != "label":
            return self
        items = positions_of(tuple(labels), self.labels, owner, "the tree")
        nodes = np.concatenate([items, np.arange(self.n_items, self.n_nodes)])
        values = renamed_items(self._values, self._roles, inverse(nodes[: self.n_items]))
        return self.replace(
            parent=self._parent[nodes],
            labels=labels,
            values={name: column[nodes] for name, column in values.items()},
            annotations={
                name: [notes[item] for item in items] for name, notes in self.annotations.items()
            },
            match_by="auto",
            **self._moved_marks(nodes),
        )

    def rename_groups(self, names: Mapping[Any, object]) -> Self:
        """Return the tree with names for some of its groups, such as `{0: "Games"}`.

        Each key is a group's present name or number, which a blank or a gap leaves as it is.
        Tables, pictures, `describe` and `assign` then use the names, as does `named_groups()`.
        `groups()` still gives the numbers.
        """
        if not self._levels and (self.is_binary or "bp" in self._values):  # tables show others
            raise InputError("This tree marks no groups to name. First cut it with choose.")
        levels = list(self._levels or [self.level()])
        levels[self._default_level] = self.level().renamed(names)
        return self.replace(marks=levels, default_level=self._default_level)

    def _moved_marks(self, nodes: Ints) -> dict[str, Any]:
        """Return the arguments that mark a tree made of these nodes, in this order."""
        number = np.full(self.n_nodes, -1)
        number[nodes] = np.arange(len(nodes))
        levels = [level.renumbered(number) for level in self._levels]
        return {"marks": levels, "default_level": self._default_level}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._arguments()), ()


def _checked_tolerance(given: Sequence[float]) -> Tolerance:
    is_pair = isinstance(given, Sequence) and len(given) == 2
    if not (is_pair and all(isinstance(part, Real) and 0 <= float(part) < inf for part in given)):
        raise InputError(f"tolerance must be two finite numbers, 0 or more; got {given!r}.")
    return Tolerance(*map(float, given))
