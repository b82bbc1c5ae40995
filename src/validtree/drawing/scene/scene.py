"""What the figure and the page have in common: a tree, folded, ordered and coloured."""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.drawing.scene.collapse import Ranking, Sketch, by_interest, kept_nodes, sketch
from validtree.drawing.scene.emphasis import (
    NO_GROUP,
    Color,
    Judgement,
    judgement,
    node_groups,
    palette_places,
)
from validtree.drawing.scene.ordering import leaf_order
from validtree.runtime.arrays import Bools, Ints
from validtree.tree.traversal import first_item, inverse, starts
from validtree.tree.tree import Tree


class Scene(NamedTuple):
    """A tree as it is shown. Arrays are indexed by the nodes of `tree`."""

    tree: Tree
    sketch: Sketch
    """With its leaves numbered in the order of the picture."""
    ranking: Ranking
    start: Ints
    """Where each node begins, with all items in a row in the order of the picture."""
    group: Ints
    color: Ints
    """A place in `PALETTE`, or `NO_GROUP` for plain ink."""
    judgement: Judgement | None

    @property
    def faded(self) -> Bools:
        if self.judgement is None:
            return np.zeros(self.tree.n_nodes, dtype=bool)
        return ~self.judgement.passed

    @property
    def passed_color(self) -> int:
        """The colour that stands for the clusters that passed: ink, if colours tell groups."""
        return 0 if (self.group == NO_GROUP).all() else NO_GROUP

    @property
    def items_by_leaf(self) -> Ints:
        """The items of the sketch's first leaf, then those of its second, and so on."""
        items = inverse(self.start[: self.tree.n_items])
        return items[np.argsort(self.sketch.leaf_of[items], kind="stable")]  # nearly in order


def compose(tree: Tree, data: Data | None, color: Color, max_leaves: int, fill: bool) -> Scene:
    """Fold a tree to `max_leaves`, put similar siblings side by side, and colour it.

    With `fill`, the leaves that large clusters leave over go to tiny ones.
    """
    group, judged = node_groups(tree, color), judgement(tree)
    favoured = (group != NO_GROUP) & (group != group[tree.parent])
    if judged is not None:
        favoured |= judged.passed
    ranking = by_interest(tree, favoured)
    candidates = ranking.nodes if fill else ranking.worth_showing(tree.n_items, max_leaves)
    folded = sketch(tree, kept_nodes(tree, candidates, max_leaves))
    folded = folded.ordered(leaf_order(folded, data))

    # Siblings that the sketch does not tell apart stand largest first.
    first_leaf = first_item(tree.parent, folded.leaf_of)
    offset = (first_leaf - first_leaf[tree.parent]).astype(np.uint16)  # mostly 0: quick to sort by
    start = starts(tree.parent, tree.size, np.lexsort((-tree.size, offset)))

    if judged is not None and (group == NO_GROUP).all():
        shade = np.where(judged.passed, 0, NO_GROUP)
    else:
        drawn = folded.node[np.argsort(folded.shape.start, kind="stable")]
        drawn_clusters = drawn[drawn >= tree.n_items]
        items = inverse(start[: tree.n_items])
        shade = palette_places(group, np.concatenate([drawn_clusters, items]))
    return Scene(tree, folded, ranking, start, group, shade, judged)
