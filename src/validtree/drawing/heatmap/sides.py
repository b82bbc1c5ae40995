"""From the arguments of `heatmap` to its table and its two sides, of items and of features."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.data.points import Points
from validtree.drawing.heatmap.markers import chosen_genes, has_other_genes
from validtree.drawing.heatmap.means import MAX_PITCH, GroupSide
from validtree.drawing.heatmap.side import Side
from validtree.drawing.heatmap.table import (
    Table,
    heatmap_data,
    scaled_table,
    table_of_pairs,
    table_of_points,
)
from validtree.drawing.heatmap.trees import scene_for
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import ClassColors, Strip, StripChoice, strips_for
from validtree.drawing.scene.subject import aligned, dense
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.tree.tree import Tree

_MOST_WRITTEN_FEATURES = 25


class Request(NamedTuple):
    """What the user asks of the rows or of the columns.

    Attributes:
        tree: Or `None` to make one, or `False` to keep the order.
        length: In points.
    """

    name: str
    tree: Tree | bool | None
    n_groups: int | None
    strips: StripChoice
    length: float | None

    @property
    def is_default(self) -> bool:
        """Whether the order along this side is left to the heatmap."""
        return self.tree is None and self.n_groups is None

    def scene(self, data: Data, values: Any) -> Scene | None:
        """Return the scene of this side, whose `values` have a row for each of its items."""
        return scene_for(self.name, self.tree, self.n_groups, data, values)


class Sides(NamedTuple):
    """A table and the layout of its items and features, either of which may be the rows."""

    table: Table
    items: Side
    features: Side
    items_are_rows: bool


def is_of_items(tree: Tree | bool | None, data: Data) -> bool:
    """Return whether a tree fits the items of some points, and not their features."""
    if not (isinstance(tree, Tree) and isinstance(data, Points) and tree.n_items == data.n_items):
        return False
    if tree.has_labels and data.has_labels:
        return set(tree.labels) == set(data.labels) != set(data.features or ())
    return data.n_items != data.n_features


def sides_of(
    given: Any, rows: Request, columns: Request, scale: str, means: bool, colors: ClassColors
) -> Sides:
    """Make the table and any trees that are not given, and lay out both sides."""
    data, is_correlations = heatmap_data(given)
    items_are_rows = not is_of_items(columns.tree, data)
    items, features = (rows, columns) if items_are_rows else (columns, rows)
    if not items_are_rows and items.strips is None and not hasattr(features.strips, "items"):
        # Names can only be those of the items' annotations.
        items, features = items._replace(strips=features.strips), features._replace(strips=None)
    scale = {items.name: "items", features.name: "features"}.get(scale, scale)

    feature_order = None
    if not isinstance(data, Points):
        if means or scale in ("items", "features"):
            raise InputError(f"Only points can be scaled or averaged, and these are {data.kind}.")
        table = table_of_pairs(data, is_correlations)
        item_scene = items.scene(data, table.values)
    elif has_other_genes(data):
        item_scene = items.scene(data, dense(data.values))
        wanted = features.tree.labels if isinstance(features.tree, Tree) else ()
        genes = chosen_genes(data, item_scene, wanted)
        table = scaled_table(data, genes, "Expression", "features" if scale == "auto" else scale)
        if item_scene and item_scene.numbered and data.original.table.shape[1] > LABELLED_ITEMS:
            feature_order = np.arange(table.features.n_items)  # the markers, group by group
    else:
        scale = "features" if means and scale == "auto" else scale
        table = table_of_points(data, scale, may_scale_items=items.tree in (None, False))
        item_scene = items.scene(table.items, table.values)
        if item_scene and table.holds_abundances and table.features.n_items <= LABELLED_ITEMS:
            feature_order = _by_mean_place(table, item_scene.intervals.order())
        elif means and table.features.n_items <= LABELLED_ITEMS:
            feature_order = np.arange(table.features.n_items)

    if features.is_default and (table.is_of_pairs or feature_order is not None):
        feature_scene = item_scene if table.is_of_pairs else None
    else:
        feature_scene, feature_order = features.scene(table.features, table.values.T), None

    item_strips = feature_strips = _strips(items.strips, table.items, item_scene, colors, [])
    if not table.is_of_pairs or features.strips is not None:
        known = table.features, feature_scene
        feature_strips = _strips(features.strips, *known, colors, item_strips)
    lay_out_items = GroupSide.of_groups if means else Side.of
    length = features.length
    if length is None and means and table.features.n_items <= _MOST_WRITTEN_FEATURES:
        length = MAX_PITCH * table.features.n_items
    noun = "item" if table.is_of_pairs else "feature"
    return Sides(
        table,
        lay_out_items(table.items, item_scene, item_strips, items.length),
        Side.of(table.features, feature_scene, feature_strips, length, feature_order, noun),
        items_are_rows,
    )


def _by_mean_place(table: Table, items: Ints) -> Ints:
    """Return the features by the weighted mean rank of their items, which shows a diagonal.

    A tree of abundances would only part the common features from the rare.
    """
    amounts = np.nan_to_num(table.values[items])
    totals = amounts.sum(axis=0)
    places = np.arange(len(items)) @ amounts / np.where(totals > 0, totals, np.nan)
    return np.argsort(places.round(9), kind="stable")


def _strips(
    wanted: StripChoice, data: Data, scene: Scene | None, colors: ClassColors, beside: list[Strip]
) -> list[Strip]:
    """Return a side's strips. Values without labels are in the order of the data."""
    known = (data if scene is None else scene.tree).annotations
    wanted = aligned(data.labels, wanted, False, "auto")
    return strips_for(wanted, known, data.n_items, colors, beside)
