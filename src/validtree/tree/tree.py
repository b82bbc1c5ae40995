"""`Tree`: an immutable hierarchy over numbered items."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from math import isnan
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import Items, positions_of
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.version import __version__
from validtree.tree import cuts, heights, text
from validtree.tree.item_values import renamed_items
from validtree.tree.parent_arrays import from_linkage_matrix, from_member_lists
from validtree.tree.topology import Topology
from validtree.tree.traversal import contract, inverse

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = {str, int, float, bool, type(None)}


class Tree(Topology):
    """A hierarchy, binary or not.

    Items are nodes 0 to n − 1. The other nodes follow by size and then by first item, so parents
    follow their children, the root is last, and the same clusters give the same `parent` array.

    Args:
        parent: Each node's parent, in any numbering with the items first and parents after their
            children. The root is its own parent.
        height: A height for each node, of which the items' are ignored. By default, size − 1.
        labels: A name for each item.
        kind: Whether heights are `"distances"` or `"similarities"`.
        values: Named results, each with one entry per node.
        annotations: Named columns of text about the items.
        info: How the tree was made, as values that JSON can hold.
    """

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
    ) -> None:
        check_choice("kind", kind, ("distances", "similarities"))
        super().__init__(parent, labels, annotations)
        self._kind = kind
        levels = self.sign * (self._size - 1) if height is None else self._taken("height", height)
        levels = levels.astype(np.float64, copy=False)
        levels += 0.0  # −0.0 becomes 0.0
        levels[: self._n_items] = heights.item_height(levels[self._n_items :], kind)
        if isnan(levels[levels.argmin()]):
            raise InputError("A cluster's height is NaN.")
        self._height = frozen(levels)
        self._values = {name: frozen(self._taken(name, v)) for name, v in (values or {}).items()}
        self._info = _copied({"version": __version__, **(info or {})})

    def _taken(self, name: str, column: ArrayLike) -> Array:
        """A new array with an entry for each node, in this tree's numbering."""
        if (column := np.asarray(column)).shape != self._parent.shape:
            raise InputError(f"{name} needs one entry for each of the {self.n_nodes:,} nodes.")
        return column.take(self._as_given)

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

    @property
    def values(self) -> Mapping[str, Array]:
        """Named results such as `gap` or `bp`, each indexed by node."""
        return MappingProxyType(self._values)

    @property
    def info(self) -> dict[str, Any]:
        """How the tree was made: verb, settings, seed and version. A copy."""
        return _copied(self._info)

    # Flat views

    def cut(
        self,
        n_clusters: int | None = None,
        *,
        height: float | None = None,
        depth: int | None = None,
        max_size: int | None = None,
    ) -> Ints:
        """A flat label for each item, from 0. An item left alone is a cluster of one.

        Args:
            n_clusters: From the root, split the highest current cluster, tied ones together, until
                there are this many. If that count is skipped, the error says which are not.
            height: Keep whole the clusters at this height or tighter.
            depth: Split this many levels from the root.
            max_size: Keep whole the clusters of at most this many items.
        """
        given = {"n_clusters": n_clusters, "height": height, "depth": depth, "max_size": max_size}
        chosen = [(name, value) for name, value in given.items() if value is not None]
        if len(chosen) != 1:
            raise InputError("Give exactly one of n_clusters, height, depth and max_size.")
        return cuts.flat_labels(self, *chosen[0])

    def cophenetic(self) -> Floats:
        """The height at which each pair meets, condensed as by SciPy's `pdist`."""
        return heights.cophenetic(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each of `cluster_nodes`: its parent, size, height and `values`."""
        import pandas as pd

        nodes = self.cluster_nodes
        columns = {"parent": self._parent, "size": self._size, "height": self._height}
        rows = {name: column[nodes] for name, column in (columns | self._values).items()}
        return pd.DataFrame(rows, index=pd.Index(nodes, name="node"))

    # Other trees

    def replace(self, **changes: Any) -> Tree:
        """A tree made with these of the constructor's arguments, and the rest as in this one."""
        return Tree(**self._arguments() | changes)

    def restrict(self, keep: ArrayLike) -> Tree:
        """The tree with only the clusters that a mask over `cluster_nodes`, or all nodes, keeps."""
        mask = np.asarray(keep)
        if mask.dtype != bool or mask.shape not in (self.cluster_nodes.shape, (self.n_nodes,)):
            raise InputError("keep needs True or False for each cluster, or for each node.")
        if len(mask) != self.n_nodes:
            mask = np.pad(mask, (self.n_items, self.n_nodes - self.n_items - len(mask)))
        parent, kept = contract(self._parent, self.n_items, mask)
        values = {name: column[kept] for name, column in self._values.items()}
        if len(kept) < self.n_nodes:
            values.pop("cost", None)  # that of a split, which changes when a child goes
        return self.replace(parent=parent, height=self._height[kept], values=values)

    def reorder(self, labels: Sequence[str], owner: str = "the list") -> Tree:
        """The same tree with its items numbered as in `labels`, which must name each one once."""
        if tuple(labels) == self.labels:
            return self
        items = positions_of(tuple(labels), self.labels, owner, "the tree")
        nodes = np.concatenate([items, np.arange(self.n_items, self.n_nodes)])
        values = self._values | renamed_items(self._values, inverse(nodes[: self.n_items]), -1)
        return self.replace(
            parent=self._parent[nodes],
            labels=labels,
            values={name: column[nodes] for name, column in values.items()},
            annotations={
                name: [notes[i] for i in items] for name, notes in self.annotations.items()
            },
        )

    def _aligned(self, other: Tree) -> Tree:
        by_label = self.has_labels and other.has_labels and self.n_items == other.n_items
        return other.reorder(self.labels, "the other tree") if by_label else other

    def __eq__(self, other: object) -> bool:
        """Whether the clusters are the same. Two labelled trees are matched by label."""
        if not isinstance(other, Tree):
            return NotImplemented
        try:
            return np.array_equal(self._parent, self._aligned(other).parent)
        except InputError:
            return False

    def __le__(self, other: Tree) -> bool:
        """Whether every cluster of this tree is in the other, which is then at least as fine."""
        if not isinstance(other, Tree):
            return NotImplemented
        return bool(self.shared_with(self._aligned(other)).all())

    def __lt__(self, other: Tree) -> bool:
        return self <= other and self.n_nodes < other.n_nodes

    def __hash__(self) -> int:
        return hash(self._size.tobytes())

    # Conversions

    @cached_property
    def rising_height(self) -> Floats:
        """The heights that every export uses: finite, 0 for items, and never below a child's.

        A similarity s becomes t − s, where t is 1 or, if larger, the highest finite one. Infinity
        becomes twice the largest finite height, and a node below its child is raised to it.
        """
        return frozen(heights.rising_heights(self.parent, self._height, self.sign))

    @classmethod
    def from_clusters(
        cls,
        clusters: Iterable[Iterable[int | str]],
        n_items: int | None = None,
        labels: Iterable[object] | None = None,
    ) -> Tree:
        """The tree with these nested clusters, whose members are item numbers or labels."""
        labels = None if labels is None else list(labels)
        if n_items is None and labels is None:
            raise InputError("Give n_items or labels: an item may be in no cluster.")
        items = Items(len(labels or ()) if n_items is None else n_items, labels, None)
        parent = from_member_lists([items.index_of(cluster) for cluster in clusters], items.n_items)
        return cls(parent, labels=labels, info={"verb": "from_clusters"})

    @classmethod
    def from_linkage(
        cls, Z: ArrayLike, labels: Iterable[object] | None = None, *, merge_ties: bool = False
    ) -> Tree:
        """The tree of a SciPy linkage matrix.

        With `merge_ties`, nested merges at one height become one node, which undoes `to_linkage`.
        """
        tree = cls(*from_linkage_matrix(Z), labels, info={"verb": "from_linkage"})
        return tree.restrict(tree.height != tree.height[tree.parent]) if merge_ties else tree

    def to_linkage(self) -> Floats:
        """A SciPy linkage matrix at `rising_height`. A k-way node becomes k − 1 tied merges."""
        return heights.linkage_matrix(self)

    @classmethod
    def from_newick(cls, newick: str) -> Tree:
        """The tree in a Newick string.

        Items are numbered from left to right, or by their labels if those are 0 to n − 1.
        """
        from validtree.tree.newick.parser import parse_newick

        return parse_newick(newick)

    def to_newick(self) -> str:
        """Newick text, in which a node's distance down to its items is its `rising_height`."""
        from validtree.tree.newick.writer import format_newick

        return format_newick(self)

    def to_text(self, max_clusters: int | None = 60) -> str:
        """What `print` shows. A tree with more clusters shows its largest; `None` shows all.

        A long binary tree skips the middle of each chain of clusters that differ by a few items.
        """
        return text.outline(self, max_clusters)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from validtree.drawing.page import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"Tree({text.headline(self)})"

    def _arguments(self) -> dict[str, Any]:
        return {
            "parent": self._parent,
            "height": self._height,
            "labels": self.labels if self.has_labels else None,
            "kind": self._kind,
            "values": self._values,
            "annotations": self._annotations,
            "info": self._info,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Tree, **self._arguments()), ()


def _copied(info: dict[str, Any]) -> dict[str, Any]:
    """A deep copy. `deepcopy` alone would take as long as building a small tree."""
    return {
        key: v if type(v) in _PLAIN else _copied(v) if type(v) is dict else deepcopy(v)
        for key, v in info.items()
    }
