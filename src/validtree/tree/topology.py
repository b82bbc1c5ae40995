"""`Topology`: which clusters a tree has, and how to move among them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import Items
from validtree.runtime.arrays import Bools, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.tree.intervals.cluster_table import NO_MATCH, cluster_table, matching_nodes
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.numbering import Arrangement, arranged, canonical
from validtree.tree.traversal import inverse


class Topology(Items):
    """The nodes of a `Tree`, in their canonical numbering, without heights or results."""

    def __init__(
        self,
        parent: ArrayLike,
        labels: Iterable[object] | None,
        annotations: Mapping[str, Iterable[object]] | None,
    ) -> None:
        n_items, self._parent, self._size, self._as_given = canonical(parent)
        super().__init__(n_items, labels, annotations)

    @property
    def parent(self) -> Ints:
        """Each node's parent; the root is its own."""
        return self._parent

    @property
    def size(self) -> Ints:
        """The number of items under each node."""
        return self._size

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

    @cached_property
    def _arrangement(self) -> Arrangement:
        return arranged(self._parent, self._size, self.n_items)

    @property
    def child_lists(self) -> tuple[Ints, Ints]:
        """`(indptr, nodes)`, each node's children in CSR form."""
        return self._arrangement[:2]

    @property
    def start(self) -> Ints:
        """Where each node begins in `order`: it covers `order[start[node]:][:size[node]]`."""
        return self._arrangement.start

    @cached_property
    def order(self) -> Ints:
        """The items from left to right. Siblings stand in the order of their first items."""
        return frozen(inverse(self.start[: self.n_items]))

    def children(self, node: int | str) -> Ints:
        """Return a node's children, from left to right."""
        node, (indptr, nodes) = self._node(node), self.child_lists
        return nodes[indptr[node] : indptr[node + 1]]

    def members(self, node: int | str) -> Ints:
        """Return the items under a node, sorted."""
        node = self._node(node)
        return np.sort(self.order[self.start[node] :][: self._size[node]])

    def clusters(self) -> Sequence[Ints]:
        """Return the members of each of `cluster_nodes`, worked out as they are asked for."""
        return _Clusters(self, range(self.n_items, self.root))

    def lca(self, a: int | str, b: int | str) -> int:
        """Return the lowest node that holds two nodes, given by number or, for items, by label."""
        a, b = self._node(a), self._node(b)
        while a != b:
            a, b = int(self._parent[min(a, b)]), max(a, b)
        return a

    def _node(self, node: int | str) -> int:
        """Check a node's number or an item's label, and return the number."""
        if isinstance(node, str):
            return self.index_of([node])[0]
        if not isinstance(node, Integral) or not 0 <= node < self.n_nodes:
            raise InputError(f"Nodes are numbered 0 to {self.root}; got {node!r}.")
        return int(node)

    def shared_with(self, other: Topology) -> Bools:
        """Return whether each node is also one of another tree over the same numbered items."""
        if self.n_items != other.n_items:
            raise InputError(f"The trees have {self.n_items:,} and {other.n_items:,} items.")
        table = cluster_table(LeafIntervals.of(other))
        return np.not_equal(matching_nodes(table, self._parent, self._size), NO_MATCH)


class _Clusters(Sequence[Ints]):
    """A lazy list of clusters' members: those of a deep tree are quadratically many in all."""

    def __init__(self, tree: Topology, nodes: range) -> None:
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
