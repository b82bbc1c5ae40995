"""The scene and the tree's results, as the page's scripts read them."""

from typing import Any

import numpy as np

from validtree.drawing.items.places import Places
from validtree.drawing.items.strips import Strip
from validtree.drawing.palette import FADED_COLOR_OPACITY, FADED_OPACITY, FILL_OPACITY, PALETTE
from validtree.drawing.scene.collapse import kept_nodes
from validtree.drawing.scene.colors import node_sureness
from validtree.drawing.scene.height_axis import TIP_MARGIN, Scale, height_axis
from validtree.drawing.scene.node_values import value_texts, values_title
from validtree.drawing.scene.scene import Scene
from validtree.tree.annotations import MISSING_TEXTS, annotation_kind
from validtree.tree.sureness import MEANINGS
from validtree.tree.tree import Tree

_MAX_EXPANDED_ITEMS, _COLLAPSED_LEAVES = 200, 26
_MAP_STEPS = 1000  # along its longer side
_NO_PLACE = -1


def structure(scene: Scene, scale: Scale) -> dict[str, Any]:
    """Return the tree's shape, heights and colours."""
    tree = scene.tree
    leaves = tree.n_items if tree.n_items <= _MAX_EXPANDED_ITEMS else _COLLAPSED_LEAVES
    return {
        "nItems": tree.n_items,
        "labels": tree.labels if tree.has_labels else None,
        "parent": tree.parent,
        "preorder": np.lexsort((-tree.size, scene.intervals.start)),
        "keepsOrder": scene.keeps_order,
        "byPriority": scene.ranking.nodes,
        "shownAtFirst": kept_nodes(tree, scene.main_clusters(leaves), leaves),
        "height": tree.height,
        "axis": height_axis(tree, scene.collapsed.full_node, scale)._asdict(),
        "tipMargin": TIP_MARGIN,
        "color": scene.color,
        "palette": PALETTE,
    }


def evidence(scene: Scene, written: list[str]) -> dict[str, Any]:
    """Return the tree's results, and the texts of those that are `written` at the nodes."""
    tree = scene.tree
    content = {
        "columns": [_column(tree, name) for name in tree.values],
        "faded": scene.faded,
        "fadedOpacity": {"ink": FADED_OPACITY, "color": FADED_COLOR_OPACITY},
    }
    if tested := scene.tested:
        names = {"pass": tested.pass_name, "fail": tested.fail_name}
        content["tested"] = names | {"color": scene.passed_color, "ofStems": tested.tells_sureness}
    if words := node_sureness(tree, np.arange(tree.n_items, tree.n_nodes)):
        content["sureness"] = {"meanings": MEANINGS, "fill": FILL_OPACITY, "ofClusters": words}
    if written:
        texts = value_texts(tree, written, tree.cluster_nodes)
        content["written"] = {"title": values_title(tree, written), "texts": texts}
    return content


def annotations_of(tree: Tree, strips: list[Strip]) -> dict[str, Any]:
    """Return all the annotations in full, and the strips."""
    return {
        "annotations": [
            {"name": name, "kind": annotation_kind(column, name), "values": column}
            for name, column in tree.annotations.items()
        ],
        "missingTexts": sorted(MISSING_TEXTS),
        "strips": [
            {"name": name, "classes": classes, "colors": colors, "classOf": class_of}
            for name, classes, colors, class_of in strips
        ],
    }


def item_map(places: Places | None) -> dict[str, Any] | None:
    """Return each item's place as whole numbers, or `None` if there is nothing to draw."""
    if places is None or not (is_known := np.isfinite(places.values).all(axis=1)).any():
        return None
    known = places.values[is_known]
    extent = np.ptp(known, axis=0)
    unit = extent.max() if places.share_unit else extent
    steps = np.full(places.values.shape, _NO_PLACE)
    steps[is_known] = _MAP_STEPS * ((known - known.min(axis=0)) / np.where(unit > 0, unit, 1))
    return {"x": steps[:, 0], "y": steps[:, 1], "names": places.names}


def _column(tree: Tree, name: str) -> dict[str, Any]:
    """Return one of the tree's values from its `first` node on, and how to show it.

    A value that is NaN at every cluster, such as `strength`, is one of the items.
    """
    of_items, values = np.split(tree.values[name], [tree.n_items])
    column = {"name": name, "first": tree.n_items}
    if values.dtype == bool:
        return column | {"kind": "flag", "values": values}
    if values.dtype.kind not in "iuf":
        return column | {"kind": "text", "values": list(map(str, values))}
    if tree.roles.get(name) == "item":
        return column | {"kind": "item", "values": values}
    if np.isnan(values).all() and not np.isnan(of_items).all():
        column["first"], values = 0, of_items
    return column | {"kind": "number", "values": values.astype(float)}
