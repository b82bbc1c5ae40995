"""The tree along one side of a heatmap: made if none is given, and ordered down to its items."""

import numpy as np

from validtree.agglomerate.linkage import linkage_tree
from validtree.data.base import Data
from validtree.data.points import Points
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.scene.leaf_order import sorted_by_rank
from validtree.drawing.scene.scene import Scene, compose_in_full
from validtree.drawing.scene.subject import ranked_color, with_table_groups
from validtree.groups.cluster import cluster
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.matching import as_tree, item_ranks
from validtree.tree.traversal import inverse
from validtree.tree.tree import Tree
from validtree.validity.hierarchy.finest import finest

_MAX_ORDERED_ITEMS = 5_000  # of one wedge; Ward's method takes quadratic time


def scene_for(
    side: str, choice: Tree | bool | None, n_groups: int | None, data: Data
) -> Scene | None:
    """Return the scene of the `"rows"` or the `"columns"`."""
    if choice is False or data.n_items == 1:
        if n_groups is not None:
            raise InputError(f"The {side} have no tree to cut into groups.")
        return None
    try:
        tree = as_tree(choice, data) if isinstance(choice, Tree) else _made_tree(data, n_groups)
        rank = item_ranks(choice, data) if isinstance(choice, Tree) else None
        tree = with_table_groups(tree, data, rank)
        has_its_groups = not isinstance(choice, Tree) and tree.marked_levels
        color = "auto" if n_groups is None or has_its_groups else n_groups
        return compose_in_full(tree, data, ranked_color(tree, color, rank), fill=False)
    except InputError as error:
        raise InputError(f"The tree of the {side}: {error}") from None


def finely_ordered(scene: Scene | None, values: Floats) -> Scene | None:
    """Return the scene in an order that suits its `values`, which have a row for each item."""
    if scene is None or scene.keeps_order or scene.tree.is_binary:
        return scene
    return scene._replace(intervals=sorted_by_rank(scene.tree, inverse(_fine_order(scene, values))))


def _made_tree(data: Data, n_groups: int | None) -> Tree:
    """Return a tree that says which of its clusters are supported.

    Among many items, hardly any cluster but pairs is valid, and the reader looks for groups. A few
    show their patterns better in the fine order of a linkage tree.
    """
    if data.n_items > LABELLED_ITEMS:
        return cluster(data, n_groups)
    is_euclidean = isinstance(data, Points) and data.metric == "euclidean"
    tree = linkage_tree(data, "ward" if is_euclidean else "average")
    return tree.replace(values={"valid": tree.shared_with(finest(data))})


def _fine_order(scene: Scene, values: Floats) -> Ints:
    """Return the items leaf by leaf, with similar ones side by side within each wedge.

    The tree leaves their order open, and at random they would look like noise.
    """
    leaves = np.split(scene.items_by_leaf, np.cumsum(scene.collapsed.leaf_sizes)[:-1])
    parts = [
        part
        for items in leaves
        for part in np.array_split(items, -(-len(items) // _MAX_ORDERED_ITEMS))
    ]
    return np.concatenate([items[_ward_order(values[items])] for items in parts])


def _ward_order(values: Floats) -> Ints:
    if len(values) < 3:
        return np.arange(len(values))
    is_gap = np.isnan(values)
    means = np.nansum(values, axis=0) / np.maximum(1, (~is_gap).sum(axis=0))
    return linkage_tree(Points(np.where(is_gap, means, values)), "ward").order
