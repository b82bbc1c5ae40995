"""`Tree`: an immutable hierarchy over numbered items."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from numbers import Integral, Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from validtree.runtime.arrays import Array, Bools, Floats, Ints, frozen
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.labels import Items, positions_of
from validtree.runtime.version import __version__
from validtree.tree import cuts, heights, text
from validtree.tree.shapes import checked_parent, from_linkage_matrix, from_member_lists
from validtree.tree.traversal import contract, inverse, least_item, max_up, sizes, starts

if TYPE_CHECKING:
    import pandas as pd

ITEM_VALUES = ("member", "fellow", "outsider")
"""The `values` that hold item numbers, or −1, and so follow the items when those are reordered."""


class Tree(Items):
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
        given, n = checked_parent(parent)
        super().__init__(n, labels, annotations)
        size, first = sizes(given, n), least_item(given, np.arange(n))
        old = np.concatenate([np.arange(n), n + np.argsort(size[n:] * n + first[n:])])

        def renumbered(name: str, column: ArrayLike) -> Array:
            if np.shape(column) != given.shape:
                raise InputError(f"{name} needs one entry for each of the {len(given):,} nodes.")
            return np.asarray(column).take(old)

        self._kind = kind
        self._parent: Ints = frozen(inverse(old)[given[old]])
        self._size: Ints = frozen(size[old])
        self._first = first[old]
        levels = renumbered("height", self.sign * (size - 1) if height is None else height)
        levels = levels.astype(np.float64, copy=False) + 0.0  # and −0.0 becomes 0.0
        levels[:n] = heights.item_height(levels[n:], kind)
        if np.isnan(levels).any():
            raise InputError("A cluster's height is NaN.")
        self._height = frozen(levels)
        self._values = {name: frozen(renumbered(name, v)) for name, v in (values or {}).items()}
        self._info = {"version": __version__, **deepcopy(dict(info or {}))}

    # Structure

    @property
    def parent(self) -> Ints:
        """Each node's parent; the root is its own."""
        return self._parent

    @property
    def height(self) -> Floats:
        """Each node's height, in the data's units.

        In a valid tree, it is the longest step that is needed to connect the cluster.
        """
        return self._height

    @property
    def size(self) -> Ints:
        """The number of items under each node."""
        return self._size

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
        return deepcopy(self._info)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, items and root included."""
        return len(self._parent)

    @property
    def root(self) -> int:
        """The last node."""
        return self.n_nodes - 1

    @property
    def cluster_nodes(self) -> Ints:
        """All nodes but the items and the root."""
        return frozen(np.arange(self.n_items, self.root))

    @property
    def is_binary(self) -> bool:
        """Whether every split has two sides."""
        return self.n_nodes == 2 * self.n_items - 1

    # Navigation

    @cached_property
    def child_lists(self) -> tuple[Ints, Ints]:
        """`(bounds, nodes)`, where a node's children are `nodes[bounds[node]:bounds[node + 1]]`."""
        above = self._parent[:-1]
        bounds = np.concatenate([[0], np.bincount(above, minlength=self.n_nodes).cumsum()])
        return frozen(bounds), frozen(np.argsort(above * self.n_items + self._first[:-1]))

    @cached_property
    def start(self) -> Ints:
        """Where each node begins in `order`: it covers `order[start[node]:][:size[node]]`."""
        return frozen(starts(self._parent, self._size, self.child_lists[1]))

    @cached_property
    def order(self) -> Ints:
        """The items from left to right. Siblings stand in the order of their first items."""
        return frozen(inverse(self.start[: self.n_items]))

    def children(self, node: int | str) -> Ints:
        """A node's children, from left to right."""
        node, (bounds, nodes) = self._node(node), self.child_lists
        return nodes[bounds[node] : bounds[node + 1]]

    def members(self, node: int | str) -> Ints:
        """The items under a node, sorted."""
        node = self._node(node)
        return np.sort(self.order[self.start[node] :][: self._size[node]])

    def clusters(self) -> Sequence[Ints]:
        """The members of each of `cluster_nodes`, worked out as they are asked for."""
        return _Clusters(self, range(self.n_items, self.root))

    def lca(self, a: int | str, b: int | str) -> int:
        """The lowest node that holds two nodes, given by number or, for items, by label."""
        a, b = self._node(a), self._node(b)
        while a != b:
            a, b = int(self._parent[min(a, b)]), max(a, b)
        return a

    def _node(self, node: int | str) -> int:
        if isinstance(node, str):
            return self.index_of([node])[0]
        if not isinstance(node, Integral) or not 0 <= node < self.n_nodes:
            raise InputError(f"Nodes are numbered 0 to {self.root}; got {node!r}.")
        return int(node)

    # Flat views

    def groups(self) -> Ints:
        """For each item, the cluster without sub-clusters that holds it, from 0, or else −1."""
        innermost = np.ones(self.n_nodes, dtype=bool)
        innermost[self._parent[self.n_items :]] = innermost[-1] = False
        holder = self._parent[: self.n_items]
        groups = np.full(self.n_items, -1)
        groups[innermost[holder]] = cuts.numbered(holder[innermost[holder]])
        return groups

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
        [(name, value)] = chosen
        if name == "height":
            if not isinstance(value, Real) or value != value:
                raise InputError(f"height must be a number; got {value!r}.")
            split = max_up(self._parent, self.sign * self._height) > self.sign * value
        elif not isinstance(value, Integral) or value < (name != "depth"):
            least = int(name != "depth")
            raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")
        elif name == "max_size":
            split = self._size > value
        else:
            split = (cuts.split_to_depth if name == "depth" else cuts.split_to_count)(self, value)
        split[: self.n_items] = False
        return cuts.flat_labels(self, split)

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
        values = {name: column[nodes] for name, column in self._values.items()}
        for name in ITEM_VALUES:
            if name in values and values[name].dtype.kind == "i":
                values[name] = np.append(inverse(nodes[: self.n_items]), -1)[values[name]]
        return self.replace(
            parent=self._parent[nodes],
            labels=labels,
            values=values,
            annotations={
                name: [notes[i] for i in items] for name, notes in self.annotations.items()
            },
        )

    def shared_with(self, other: Tree) -> Bools:
        """For each node, whether its members are a node of a tree over the same numbered items."""
        n, rank = self.n_items, other.start[: other.n_items]
        first, last = least_item(self._parent, rank), -least_item(self._parent, -rank)
        shared: Bools = last - first + 1 == self._size  # only a run of the other's order can be
        runs = n + np.flatnonzero(shared[n:])
        keys, wanted = (
            np.sort(other.size[n:] * n + other.start[n:]),
            self._size[runs] * n + first[runs],
        )
        shared[runs] = keys[keys.searchsorted(wanted)] == wanted  # the root's key is the largest
        return shared

    def _aligned(self, other: Tree) -> Tree:
        if self.n_items != other.n_items:
            raise InputError(f"The trees have {self.n_items:,} and {other.n_items:,} items.")
        by_label = self.has_labels and other.has_labels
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
        return frozen(heights.rising_heights(self))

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
        from validtree.tree.newick import parse_newick

        return parse_newick(newick)

    def to_newick(self) -> str:
        """Newick text, in which a node's distance down to its items is its `rising_height`."""
        from validtree.tree.newick import format_newick

        return format_newick(self)

    def to_text(self, max_clusters: int | None = 60) -> str:
        """What `print` shows. A tree with more clusters shows its largest; `None` shows all."""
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


class _Clusters(Sequence[Ints]):
    """Lazy, because the clusters of a deep tree hold quadratically many members in all."""

    def __init__(self, tree: Tree, nodes: range) -> None:
        self._tree, self._nodes = tree, nodes

    def __len__(self) -> int:
        return len(self._nodes)

    @overload
    def __getitem__(self, index: int) -> Ints: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Ints]: ...
    def __getitem__(self, index: int | slice) -> Ints | Sequence[Ints]:
        if isinstance(index, slice):
            return _Clusters(self._tree, self._nodes[index])
        return self._tree.members(self._nodes[index])

    def __repr__(self) -> str:
        first = ", ".join(np.array2string(c, separator=", ", threshold=12) for c in self[:10])
        return f"[{first}{f', … {len(self):,} in all' if len(self) > 10 else ''}]"
