"""`Scene`: a tree as the figure and the page both show it, collapsed, ordered and coloured."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.palette import FILL_OPACITY
from validtree.drawing.scene.collapse import (
    CollapsedTree,
    Ranking,
    collapse,
    kept_nodes,
    rank_clusters,
)
from validtree.drawing.scene.colors import (
    Color,
    PassFail,
    are_boxed,
    cut_levels,
    group_roots,
    node_groups,
    node_sureness,
    numbered_groups,
    palette_indices,
    pass_fail,
)
from validtree.drawing.scene.leaf_order import Order, fixed_order, leaf_order, sorted_by_rank
from validtree.runtime.arrays import Bools, Ints
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.marks import NO_GROUP, Level
from validtree.tree.sureness import sureness
from validtree.tree.traversal import inverse, min_over_items, nearest_marked
from validtree.tree.tree import Tree

_ORDERED_LEAVES = 200
_LEAST_PART = 0.1  # of a coloured group, for a cluster inside it to be worth opening the group


class Scene(NamedTuple):
    """A tree as it is shown. Arrays have an entry for each node of the full `tree`.

    Attributes:
        collapsed: Its leaves are numbered in the order of the picture.
        intervals: The full tree in the order of the picture.
        group: The group that all of a node's items are in, or `NO_GROUP`.
        color: An index into `PALETTE`, or `NO_GROUP` for the colour of text.
        tested: The outcome of a test of the clusters, if the tree holds one.
        numbered: The coloured groups, if tables have numbers for them.
        keeps_order: Whether the items' order is fixed, so that a remainder may be in parts.
    """

    tree: Tree
    collapsed: CollapsedTree
    ranking: Ranking
    intervals: LeafIntervals
    group: Ints
    color: Ints
    tested: PassFail | None
    numbered: Level | None
    keeps_order: bool

    @property
    def faded(self) -> Bools:
        """Whether each node is drawn faintly, for not having passed the tree's test."""
        if self.tested is None:
            return np.zeros(self.tree.n_nodes, dtype=bool)
        return ~self.tested.passed

    def stem_owners(self, nodes: Ints, parents: Ints) -> Ints:
        """Return the node whose style the stem from each of these to its parent has.

        That is the parent, but where groups are tested: a bold stem would seem to vouch for one.
        """
        if self.tested is None or not self.tested.tells_sureness:
            return parents
        return np.where(nodes >= self.tree.n_items, nodes, parents)

    @property
    def is_group(self) -> Bools:
        """Whether each node is one of the `numbered` groups, and has a box."""
        nodes = np.empty(0) if self.numbered is None else self.numbered.nodes
        return np.asarray(np.isin(np.arange(self.tree.n_nodes), nodes) & (self.group != NO_GROUP))

    @property
    def has_group_wedges(self) -> bool:
        """Whether any numbered group is collapsed into one leaf."""
        leaves = self.collapsed.full_node[: self.collapsed.topology.n_items]
        return bool((self.is_group[leaves] & self.collapsed.is_wedge).any())

    @property
    def boxed_levels(self) -> list[Level]:
        """The `numbered` groups, among the other cuts that the user has asked for."""
        if self.numbered is None or not len(self.numbered.nodes):
            return []
        return cut_levels(self.tree, self.numbered)

    @property
    def sureness(self) -> list[str] | None:
        """The word for how sure each of the `numbered` groups is, if the tree says."""
        return None if self.numbered is None else node_sureness(self.tree, self.numbered.nodes)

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

    def main_clusters(self, max_leaves: int) -> Ints:
        """Return the clusters that are worth a place among so many leaves, by falling priority."""
        return _main_clusters(self.tree, self.ranking, self.group, self.numbered, max_leaves)


def fill_opacities(scene: Scene, level: Level) -> list[float]:
    """Return how fully each group's box is filled: solid if it passed a test, tinted if stable."""
    values = {name: column[level.nodes] for name, column in scene.tree.values.items()}
    words = sureness({"distinct": ~scene.faded[level.nodes]} | values)
    opacities = np.ones(len(level.nodes)) if words is None else [FILL_OPACITY[x] for x in words]
    return list(map(float, np.where(are_boxed(scene.tree, level), opacities, 0.0)))


def compose(
    tree: Tree, data: Data | None, color: Color, max_leaves: int, fill: bool, order: Order = "auto"
) -> Scene:
    """Collapse a tree to `max_leaves`, put similar siblings side by side, and colour it.

    With `fill`, the leaves that groups and large clusters leave over go to what is inside them.
    """
    group, tested = node_groups(tree, color), pass_fail(tree)
    numbered, items = numbered_groups(tree, color), fixed_order(tree, order)
    roots = group_roots(tree, group)
    favored = roots if tested is None else roots | tested.passed
    precedence = np.zeros(tree.n_nodes, np.int64)
    if numbered is not None:
        for level in cut_levels(tree, numbered):
            precedence[level.nodes] = 1
        precedence[numbered.nodes] = 2
    ranking = rank_clusters(tree, favored | (precedence > 0), precedence)
    candidates = (
        ranking.nodes if fill else _main_clusters(tree, ranking, group, numbered, max_leaves)
    )
    if items is None:
        collapsed = collapse(tree, kept_nodes(tree, candidates, max_leaves))
        collapsed = collapsed.reordered(leaf_order(collapsed, data))
        intervals = _full_order(tree, collapsed)
    else:
        collapsed = _collapse_in_order(tree, candidates, max_leaves, items)
        intervals = sorted_by_rank(tree, inverse(items))

    if tested is not None and (group == NO_GROUP).all():
        colors = np.where(tested.passed, 0, NO_GROUP)
    else:
        colors = palette_indices(tree, group, numbered)
    keeps_order = items is not None
    return Scene(tree, collapsed, ranking, intervals, group, colors, tested, numbered, keeps_order)


def compose_in_full(
    tree: Tree, data: Data | None, color: Color, fill: bool, order: Order = "auto"
) -> Scene:
    """Return a scene for a picture that draws all the items, and so uses only its order.

    Groups that a figure shows as wedges stand in the same order as there.
    """
    if tree.n_items > LABELLED_ITEMS and tree.marked_levels and not tree.is_binary:
        return compose(tree, data, color, min(_ORDERED_LEAVES, tree.n_items - 1), False, order)
    return compose(tree, data, color, _ORDERED_LEAVES, fill, order)


def _main_clusters(
    tree: Tree, ranking: Ranking, group: Ints, numbered: Level | None, max_leaves: int
) -> Ints:
    """Leave out the tiny clusters, and those that are not worth breaking a group's wedge for.

    A binary tree has only the first kind: its large splits leave no remainder.
    """
    if not tree.is_binary:
        roots = group_roots(tree, group)
        is_small = tree.size < _LEAST_PART * tree.size[nearest_marked(tree.parent, roots)]
        is_detail = (group != NO_GROUP) & ~roots & (is_small | (numbered is not None))
        is_detail[ranking.nodes[ranking.priority > tree.n_items]] = False  # those with a box
        ranking = ranking.among(~is_detail)
    return ranking.without_tiny(tree.n_items, max_leaves)


def _collapse_in_order(tree: Tree, candidates: Ints, max_leaves: int, items: Ints) -> CollapsedTree:
    """Keep fewer clusters until the remainders fit too, in all their parts."""
    budget = max_leaves
    while True:
        collapsed = collapse(tree, kept_nodes(tree, candidates, budget), items)
        if (excess := collapsed.topology.n_items - max_leaves) <= 0:
            return collapsed
        budget = max(1, budget - (excess + 1) // 2)


def _full_order(tree: Tree, collapsed: CollapsedTree) -> LeafIntervals:
    """Return the full tree in the order of the leaves, and within a leaf largest first."""
    first_leaf = min_over_items(tree.parent, collapsed.leaf_of)
    offset = (first_leaf - first_leaf[tree.parent]).astype(np.uint16)  # mostly 0: quick to sort by
    return LeafIntervals.from_parents(tree.parent, tree.size, np.lexsort((-tree.size, offset)))
