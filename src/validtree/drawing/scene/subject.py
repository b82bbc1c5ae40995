"""The tree that a picture is asked for, with the data, colours and strips that go with it."""

from math import isfinite
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.analysis.cutting.default import with_default_groups
from validtree.data.arrow import named_columns
from validtree.data.base import Data
from validtree.data.labels import are_matched_by_label, in_order_of
from validtree.data.numbers import is_sparse
from validtree.drawing.items.strips import ClassColors, Strip, StripChoice, strips_for
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import Scale
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.cuts import cut_marks
from validtree.tree.marks import level_at, level_of
from validtree.tree.matching import as_tree, item_ranks, matched
from validtree.tree.sureness import is_bootstrapped
from validtree.tree.tree import Tree

_LOW_CUT_RATIO = 5
_AMBIGUOUS = (
    "The tree and the data list the items in different orders, so a value for each item is "
    "ambiguous. Use tree.reorder(data.labels) first."
)


class Subject(NamedTuple):
    """A tree in the order of its data, and with the data's annotations."""

    tree: Tree
    data: Data | None
    color: Color
    strips: list[Strip]
    scale: Scale
    rank: Ints | None
    """The `item_ranks` of the tree as it was given."""


def subject_of(
    tree: Tree | ArrayLike,
    data: Any,
    color: Color,
    annotations: StripChoice,
    class_colors: ClassColors,
    level: int | None,
    scale: Scale,
    coordinates: Any,
) -> Subject:
    """Check and match these arguments of `plot`."""
    given = as_tree(tree)
    tree, data = (given, None) if data is None else matched(given, data)
    was_reordered = are_matched_by_label(given, tree) and given.labels != tree.labels
    annotations = aligned(tree.labels, annotations, was_reordered, color)
    if was_reordered and np.ndim(coordinates) == 2 and not hasattr(coordinates, "iloc"):
        raise InputError(_AMBIGUOUS)
    rank = item_ranks(given, data)
    if isinstance(color, str) and color == "auto" and level is None and not scale.cuts:
        tree = with_table_groups(tree, data, rank)
    if level is not None:
        tree.level(level)  # refuses one that the tree lacks
        tree = tree.replace(default_level=level)
    color = ranked_color(tree, color, rank, scale.cuts)
    marked = tree.groups() if tree.marked_levels else None
    strips = strips_for(annotations, tree.annotations, tree.n_items, class_colors, groups=marked)
    return Subject(tree, data, color, strips, _with_own_cuts(tree, scale), rank)


def with_table_groups(tree: Tree, data: Data | None, rank: Ints | None = None) -> Tree:
    """Give an unmarked tree of `bootstrap` or `robust` the groups that its tables number."""
    verb = tree.info.get("verb")
    is_ours = verb == "bootstrap" or (verb == "from_newick" and "stability" in tree.values)
    if is_ours and is_bootstrapped(tree):
        return with_default_groups(tree, data, rank=rank)
    if verb == "robust" and not tree.marked_levels:  # as version 0.3 saved it
        return tree.replace(marks=[level_at(tree, tree.group_nodes(), rank)])
    return tree


def ranked_color(
    tree: Tree, color: Color, rank: Ints | None, cuts: tuple[float, ...] | None = None
) -> Color:
    """Return the groups that `color` asks for. `rank` numbers any that the tree does not mark."""
    if isinstance(color, Integral):
        cut = level_of(tree, cut_marks(tree, "n_clusters", color), rank=rank)
        return next((own for own in tree.marked_levels if set(own.nodes) == set(cut.nodes)), cut)
    if tree.marked_levels or not isinstance(color, str):
        return color
    if color == "groups":
        return level_at(tree, tree.group_nodes(), rank).groups(tree)
    if color == "auto" and cuts:
        whole = cut_marks(tree, "height", tree.sign * max(tree.sign * cut for cut in cuts))
        return level_of(tree, whole & (tree.size > 1), rank=rank).groups(tree)
    return color


def _with_own_cuts(tree: Tree, scale: Scale) -> Scale:
    """Default to lines at the heights that a tree was cut at, and to an axis that shows them."""
    heights = (level.height for level in tree.marked_levels)
    cuts = tuple(sorted(height for height in heights if height is not None and isfinite(height)))
    if scale.cuts is not None or not cuts:
        return scale
    scale, are_low = scale._replace(cuts=cuts), 0 < _LOW_CUT_RATIO * max(cuts) < tree.height[-1]
    if are_low and tree.sign > 0 and scale.clip is None and not scale.log:
        return scale._replace(clip=2 * max(cuts))
    return scale


def dense(table: Any) -> Floats:
    """Return a dense or sparse table as an array."""
    return np.asarray(table.toarray() if is_sparse(table) else table, dtype=np.float64)


def aligned(labels: tuple[str, ...], annotations: Any, was_reordered: bool, color: Any) -> Any:
    """Return the annotations in the order of these labels.

    Columns that are indexed by label follow the items. Plain ones, and a colour for each item, are
    refused if the tree `was_reordered` to match the data.
    """
    annotations = named_columns(annotations)
    columns = dict(annotations) if hasattr(annotations, "items") else {}
    by_position = np.ndim(color) > 0 or not all(
        hasattr(column, "iloc") and set(map(str, column.index)) == set(labels)
        for column in columns.values()
    )
    if by_position and was_reordered:
        raise InputError(_AMBIGUOUS)
    return {name: in_order_of(labels, column) for name, column in columns.items()} or annotations
