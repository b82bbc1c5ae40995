"""`Tree`: an immutable hierarchy over numbered items, with its cuts, comparisons and formats."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.labels import Items, are_matched_by_label
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree import cuts, heights
from validtree.tree.dendrogram import Dendrogram
from validtree.tree.io import notebook, text
from validtree.tree.io.newick_parser import parse_newick
from validtree.tree.io.newick_writer import format_newick
from validtree.tree.io.outline import outline
from validtree.tree.marks import NO_GROUP
from validtree.tree.parent_arrays import from_linkage_matrix, from_member_lists
from validtree.tree.sureness import sureness
from validtree.tree.topology import Topology

if TYPE_CHECKING:
    import pandas as pd


class Tree(Dendrogram):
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
        info: How the tree was made, as values that JSON can hold. Pictures, titles and the
            default method of `choose` follow it.
        roles: `"item"` for each of the values that holds item numbers, which `reorder` renumbers;
            `"split"` for each that depends on a node's children, which `restrict` drops.
        tolerance: `(rtol, atol)`, the rounding of the heights; by default `(1e-9, 0)`.
        data_settings: How the data was read and measured.
        match_by: How items are matched to those of data or of another tree. `"auto"` is by label
            if both have labels, and otherwise by position. `"label"` is never by position.
            `"index"` takes the items' numbers for a data frame's default index.
        marks: Which nodes are the tree's groups: a boolean array with a row for each level, coarse
            to fine, and a column for each node. The nodes of one level are disjoint.
        default_level: The row of `marks` that `groups()` gives.
    """

    # Flat views

    def cut(
        self,
        n_clusters: int | Iterable[int] | None = None,
        *,
        height: float | Iterable[float] | None = None,
        depth: int | Iterable[int] | None = None,
        max_size: int | Iterable[int] | None = None,
    ) -> Ints:
        """Return a flat label for each item, from 0. An item left alone is a cluster of one.

        A list of values gives a column for each.
        A cut gives only clusters that this tree has. To join all items that are linked within a
        threshold, cut single linkage: `Tree.from_linkage(linkage(data, "single")).cut(height=t)`.

        Args:
            n_clusters: From the root, split the highest current cluster, tied ones together, until
                there are this many. If that count is skipped, the error says which are not.
                A cluster counts as high as any inside it, so merges are undone in their order.
            height: Keep whole the clusters at this height or tighter, up to rounding.
            depth: Split this many levels from the root.
            max_size: Keep whole the clusters of at most this many items.
        """
        given = {"n_clusters": n_clusters, "height": height, "depth": depth, "max_size": max_size}
        chosen = [(name, value) for name, value in given.items() if value is not None]
        if len(chosen) != 1:
            raise InputError("Give exactly one of n_clusters, height, depth and max_size.")
        return cuts.flat_labels(self, *chosen[0])

    def named_groups(self, level: int | None = None) -> pd.Series[str]:
        """Return each item's group by its name, as a categorical Series with a gap for none.

        It is indexed by the labels, and so joins to the data's frame or to an `AnnData`'s `obs`.
        """
        import pandas as pd

        own = self.level(level)
        names = pd.Categorical.from_codes(own.groups(self), pd.Index(own.names()))
        return pd.Series(names, list(self.labels) if self.has_labels else None, name="group")

    def cophenetic(self) -> Floats:
        """Return the height at which each pair meets, condensed as by SciPy's `pdist`."""
        return heights.cophenetic(self, self.height)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each of `cluster_nodes`: its parent, size, height and `values`.

        A marked tree adds each cluster's `group`, or −1 if it is none. One from `cluster` adds its
        `sureness`: `"distinct"`, `"stable"` or `"convenient"`.
        """
        import pandas as pd

        nodes = self.cluster_nodes
        columns: dict[str, Array] = {
            "parent": self.parent,
            "size": self.size,
            "height": self.height,
        }
        if self.marked_levels:
            level = self.level()
            group = np.full(self.n_nodes, NO_GROUP)
            group[level.nodes] = np.arange(len(level.nodes))
            names = level.group_names
            columns["group"] = np.array([*names, str(NO_GROUP)])[group] if names else group
        if (words := sureness(self.values)) is not None:
            columns["sureness"] = words
        rows = {name: column[nodes] for name, column in {**columns, **self.values}.items()}
        return pd.DataFrame(rows, index=pd.Index(nodes, name="node"))

    # Comparisons

    def shared_with(self, other: Topology) -> Bools:
        """Return, for each node, whether its members are a node of the other tree too.

        Items are matched by label if both trees have labels, and otherwise as `match_by` says.
        """
        if not isinstance(other, Tree):
            raise InputError(f"Expected a Tree; got {type(other).__name__}. See from_linkage.")
        if self.n_items == other.n_items and are_matched_by_label(self, other):
            other = other.reorder(self.labels, "the other tree")
        return super().shared_with(other)

    def __eq__(self, other: object) -> bool:
        """Return whether both have the same labels and, by those labels, the same clusters.

        An item without a label has its number for one. Falling back on positions, as `<=` does,
        would let one unlabelled tree equal two labelled ones that differ.
        """
        if not isinstance(other, Tree):
            return NotImplemented
        if (self.has_labels or other.has_labels) and self.labels != other.labels:
            try:
                other = other.reorder(self.labels)
            except InputError:
                return False
        return np.array_equal(self.parent, other.parent)

    def __hash__(self) -> int:
        return hash(self.size.tobytes())  # sorted, so the same in any order of the items

    def __le__(self, other: Tree) -> bool:
        """Return whether every cluster of this tree is in the other, matched by `shared_with`."""
        if not isinstance(other, Tree):
            return NotImplemented
        return bool(self.shared_with(other).all())

    def __lt__(self, other: Tree) -> bool:
        return self <= other and self.n_nodes < other.n_nodes

    # Conversions

    @classmethod
    def from_clusters(
        cls,
        clusters: Iterable[Iterable[int | str]],
        n_items: int | None = None,
        labels: Iterable[object] | None = None,
    ) -> Tree:
        """Build the tree with these nested clusters, whose members are item numbers or labels."""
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
        """Build the tree of a SciPy linkage matrix.

        With `merge_ties`, nested merges at one height become one node, which undoes `to_linkage`.
        """
        tree = cls(*from_linkage_matrix(Z), labels, info={"verb": "from_linkage"})
        return tree.restrict(tree.height != tree.height[tree.parent]) if merge_ties else tree

    def to_linkage(self) -> Floats:
        """Return a SciPy linkage matrix at `rising_height`. A k-way node is k − 1 tied merges."""
        return heights.linkage_matrix(self, self.rising_height)

    @classmethod
    def from_newick(cls, newick: str) -> Tree:
        """Read the tree in a Newick string, with any NHX values.

        A cluster's height is the longest path between two of its tips, unless NHX gives it.
        Items are numbered from left to right, or by their labels if those are 0 to n − 1.
        """
        tree = cls(**parse_newick(newick), match_by="label")
        numerals = list(map(str, range(tree.n_items)))
        return tree.reorder(numerals) if set(tree.labels) == set(numerals) else tree

    def to_newick(self, *, nhx: bool = False) -> str:
        """Return plain Newick, in which two tips are as far apart as the height where they meet.

        With `nhx`, comments add the exact heights, `values` and `marks`, which few viewers read.
        """
        return format_newick(self, nhx)

    def to_text(self, max_clusters: int | None = 60) -> str:
        """Return what `print` shows. A tree with more clusters shows its largest; `None` shows all.

        A marked tree shows its groups, and with `None` every cluster too.
        A long bootstrapped tree shows its firm clusters.
        A long binary tree skips the middle of each chain of clusters that differ by a few items.
        """
        return outline(self, max_clusters)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"Tree({text.headline(self)})"

    def _repr_html_(self) -> str | None:
        return None if notebook.render_html is None else notebook.render_html(self)
