"""From the arguments of `heatmap` to its table and its two sides, of items and of features."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Data
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.drawing.heatmap.markers import Markers, has_other_genes, marker_table
from validtree.drawing.heatmap.means import MAX_PITCH, GroupSide
from validtree.drawing.heatmap.side import Side
from validtree.drawing.heatmap.table import (
    Table,
    heatmap_data,
    table_of_pairs,
    table_of_points,
)
from validtree.drawing.heatmap.trees import finely_ordered, scene_for
from validtree.drawing.items.strips import ClassColors, Strip, StripChoice, strips_for
from validtree.drawing.options import LABELLED_ITEMS
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.subject import aligned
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

    def scene(self, data: Data) -> Scene | None:
        """Return the scene of this side's items."""
        return scene_for(self.name, self.tree, self.n_groups, data)


class Showing(NamedTuple):
    """What the user asks of the cells and the strips, as `heatmap` names it."""

    scale: str
    means: bool
    markers: Markers
    class_colors: ClassColors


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


def sides_of(given: Any, rows: Request, columns: Request, showing: Showing) -> Sides:
    """Make the table and any trees that are not given, and lay out both sides."""
    data, is_correlations = heatmap_data(given)
    items_are_rows = not is_of_items(columns.tree, data)
    items, features = (rows, columns) if items_are_rows else (columns, rows)
    if not items_are_rows and items.strips is None and not hasattr(features.strips, "items"):
        # Names can only be those of the items' annotations.
        items, features = items._replace(strips=features.strips), features._replace(strips=None)
    scale = {items.name: "items", features.name: "features"}.get(showing.scale, showing.scale)

    if isinstance(data, Points):
        table, item_scene, order = _of_points(data, items, features, showing._replace(scale=scale))
    elif showing.means or showing.markers is not None or scale in ("items", "features"):
        raise InputError(f"These {data.kind} have no features to scale, average or choose from.")
    else:
        table, order = table_of_pairs(data, is_correlations), None
        item_scene = finely_ordered(items.scene(data), table.values)
    if features.is_default and (table.is_of_pairs or order is not None):
        feature_scene = item_scene if table.is_of_pairs else None
    else:
        feature_scene, order = finely_ordered(features.scene(table.features), table.values.T), None

    colors = showing.class_colors
    item_strips = feature_strips = _strips(items.strips, table.items, item_scene, colors, [])
    if not table.is_of_pairs or features.strips is not None:
        feature_strips = _strips(
            features.strips, table.features, feature_scene, colors, item_strips
        )
    length, noun = features.length, "item" if table.is_of_pairs else "feature"
    if length is None and showing.means and table.features.n_items <= _MOST_WRITTEN_FEATURES:
        length = MAX_PITCH * table.features.n_items
    lay_out_items = GroupSide.of_groups if showing.means else Side.of
    return Sides(
        table,
        lay_out_items(table.items, item_scene, item_strips, items.length),
        Side.of(table.features, feature_scene, feature_strips, length, order, noun),
        items_are_rows,
    )


def _of_points(
    points: Points, items: Request, features: Request, showing: Showing
) -> tuple[Table, Scene | None, Ints | None]:
    """Return the table, the items' scene, and any order of the features that beats a tree's."""
    scale, means, markers, _ = showing
    if markers is None and has_other_genes(points) and isinstance(features.tree, Tree):
        markers = features.tree.labels
    has_many_genes = (
        points.use_rep is not None and points.unprojected.table.shape[1] > LABELLED_ITEMS
    )
    is_chosen = (
        markers is not None or has_other_genes(points) or (has_many_genes and features.is_default)
    )
    # Means and markers are views of the groups that the whole table has, and do not change them.
    if is_chosen:
        points = points.loaded()
        is_scaled = (
            items.tree is None
            and points.use_rep is None
            and not is_sparse(points.unprojected.table)
        )
        scene = items.scene(table_of_points(points, scale).items if is_scaled else points)
        table = marker_table(points, scene, markers, "features" if scale == "auto" else scale)
    else:
        table = table_of_points(points, scale)
        scene = items.scene(table.items)
        if means and scale == "auto" and table.scaled != "features":
            table = table_of_points(points, "features")
    scene = scene if means else finely_ordered(scene, table.values)
    n_features = table.values.shape[1]
    if is_chosen or (means and n_features <= LABELLED_ITEMS):
        return table, scene, np.arange(n_features)
    if scene is not None and n_features <= LABELLED_ITEMS and table.holds_abundances:
        return table, scene, _by_mean_place(table, scene.intervals.order())
    return table, scene, None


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
    groups = None if scene is None else scene.group[: data.n_items]
    return strips_for(wanted, known, data.n_items, colors, beside, groups)
