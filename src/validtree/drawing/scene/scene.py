"""`Scene`: a tree as the figure and the page both show it, collapsed, ordered and coloured."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.drawing.scene.collapse import (
    CollapsedTree,
    Ranking,
    collapse,
    kept_nodes,
    rank_clusters,
)
from validtree.drawing.scene.colors import (
    NO_GROUP,
    Color,
    PassFail,
    group_roots,
    node_groups,
    palette_indices,
    pass_fail,
)
from validtree.drawing.scene.leaf_order import leaf_order
from validtree.runtime.arrays import Bools, Ints
from validtree.tree.leaf_intervals import LeafIntervals
from validtree.tree.traversal import min_over_items
from validtree.tree.tree import Tree


class Scene(NamedTuple):
    """A tree as it is shown. Arrays have an entry for each node of the full `tree`.

    Attributes:
        collapsed: Its leaves are numbered in the order of the picture.
        intervals: The full tree in the order of the picture.
        group: The group that all of a node's items are in, or `NO_GROUP`.
        color: An index into `PALETTE`, or `NO_GROUP` for the colour of text.
        tested: The outcome of an audit or a bootstrap, if the tree holds one.
    """

    tree: Tree
    collapsed: CollapsedTree
    ranking: Ranking
    intervals: LeafIntervals
    group: Ints
    color: Ints
    tested: PassFail | None

    @property
    def faded(self) -> Bools:
        """Whether each node is drawn faintly, for not having passed the tree's test."""
        if self.tested is None:
            return np.zeros(self.tree.n_nodes, dtype=bool)
        return ~self.tested.passed

    @property
    def passed_color(self) -> int:
        """The colour that stands for the clusters that passed: none, if colours tell groups."""
        return 0 if (self.group == NO_GROUP).all() else NO_GROUP

    @property
    def shows_cluster(self) -> Bools:
        """Whether each node of `collapsed` is a cluster: no item, no remainder and not the root."""
        node = self.collapsed.full_node
        is_inner: Bools = (node >= self.tree.n_items) & (node != self.tree.root)
        return is_inner & ~self.collapsed.is_remainder

    @property
    def items_by_leaf(self) -> Ints:
        """The items of the first leaf of `collapsed`, then those of its second, and so on."""
        items = self.intervals.order()
        return items[np.argsort(self.collapsed.leaf_of[items], kind="stable")]  # nearly in order


def compose(tree: Tree, data: Data | None, color: Color, max_leaves: int, fill: bool) -> Scene:
    """Collapse a tree to `max_leaves`, put similar siblings side by side, and colour it.

    With `fill`, the leaves that large clusters leave over go to tiny ones.
    """
    group, tested = node_groups(tree, color), pass_fail(tree)
    favored = group_roots(tree, group)
    if tested is not None:
        favored |= tested.passed
    ranking = rank_clusters(tree, favored)
    candidates = ranking.nodes if fill else ranking.without_tiny(tree.n_items, max_leaves)
    collapsed = collapse(tree, kept_nodes(tree, candidates, max_leaves))
    collapsed = collapsed.reordered(leaf_order(collapsed, data))
    intervals = _full_order(tree, collapsed)

    if tested is not None and (group == NO_GROUP).all():
        colors = np.where(tested.passed, 0, NO_GROUP)
    else:
        drawn = collapsed.full_node[np.argsort(collapsed.topology.start, kind="stable")]
        sequence = np.concatenate([drawn[drawn >= tree.n_items], intervals.order()])
        colors = palette_indices(group, sequence)
    return Scene(tree, collapsed, ranking, intervals, group, colors, tested)


def _full_order(tree: Tree, collapsed: CollapsedTree) -> LeafIntervals:
    """Return the full tree in the order of the leaves, and within a leaf largest first."""
    first_leaf = min_over_items(tree.parent, collapsed.leaf_of)
    offset = (first_leaf - first_leaf[tree.parent]).astype(np.uint16)  # mostly 0: quick to sort by
    return LeafIntervals.from_parents(tree.parent, tree.size, np.lexsort((-tree.size, offset)))
