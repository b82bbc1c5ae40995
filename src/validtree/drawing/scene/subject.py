"""The tree that a picture is asked for, with the data, colours and strips that go with it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.labels import are_matched_by_label, in_order_of
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import Scale
from validtree.drawing.scene.strips import Strip, StripChoice, strips_for
from validtree.runtime.errors import InputError
from validtree.tree.matching import as_tree, matched
from validtree.tree.tree import Tree


class Subject(NamedTuple):
    """A tree in the order of its data, and with the data's annotations."""

    tree: Tree
    data: Data | None
    color: Color
    strips: list[Strip]


def subject_of(
    tree: Tree | ArrayLike,
    data: Any,
    color: Color,
    annotations: StripChoice,
    level: int | None,
    scale: Scale,
) -> Subject:
    """Check and match these arguments of `plot`."""
    given = as_tree(tree)
    tree, data = (given, None) if data is None else matched(given, data)
    was_reordered = are_matched_by_label(given, tree) and given.labels != tree.labels
    annotations = aligned(tree.labels, annotations, was_reordered, color)
    tree = annotated(tree, data)
    if level is not None:
        tree.level(level)  # refuses one that the tree lacks
        tree = tree.replace(default_level=level)
    if scale.cuts and isinstance(color, str) and color == "auto" and not tree.marked_levels:
        groups = tree.cut(height=tree.sign * max(tree.sign * cut for cut in scale.cuts))
        is_shared = np.bincount(groups) > 1
        color = np.where(is_shared, np.cumsum(is_shared) - 1, -1)[groups]
    return Subject(tree, data, color, strips_for(annotations, tree.annotations, tree.n_items))


def annotated(tree: Tree, data: Data | None) -> Tree:
    """Return the tree with the annotations of its data too."""
    known = {**({} if data is None else data.annotations), **tree.annotations}
    return tree if len(known) == len(tree.annotations) else tree.replace(annotations=known)


def aligned(labels: tuple[str, ...], annotations: Any, was_reordered: bool, color: Color) -> Any:
    """Return the annotations in the order of these labels.

    Columns that are indexed by label follow the items. Plain ones, and a colour for each item, are
    refused if the tree `was_reordered` to match the data.
    """
    columns = dict(annotations) if hasattr(annotations, "items") else {}
    by_position = np.ndim(color) > 0 or not all(
        hasattr(column, "iloc") and set(map(str, column.index)) == set(labels)
        for column in columns.values()
    )
    if by_position and was_reordered:
        raise InputError(
            "The tree and the data list the items in different orders, so a value for each item "
            "is ambiguous. Use tree.reorder(data.labels) first."
        )
    return {name: in_order_of(labels, column) for name, column in columns.items()} or annotations
