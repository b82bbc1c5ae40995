"""The dendrogram itself: a bracket for each open cluster, and a wedge for what is collapsed."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba

from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.palette import FADED_OPACITY, PALETTE
from validtree.drawing.scene.colors import NO_GROUP
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats

_REMAINDER_DASHES = (0, (2.5, 1.5))
_THIN, _THICK = 0.8, 1.3
_WEDGE_OPACITY, _PLAIN_WEDGE_OPACITY = 0.45, 0.2
_WEDGE_INSET = 0.14


def line_style(color: int, faded: bool, tested: bool = False) -> dict[str, Any]:
    """Return a cluster's style. It is thick if it has a colour, or was tested and passed."""
    thick = not faded and (tested or color != NO_GROUP)
    opaque = rcParams["text.color"] if color == NO_GROUP else PALETTE[color]
    return {
        "edgecolor": to_rgba(opaque, FADED_OPACITY if faded else 1),
        "facecolor": "none",
        "linewidth": _THICK if thick else _THIN,
        "zorder": 2 + thick,
    }


def wedge_style(color: int, faded: bool, remainder: bool) -> dict[str, Any]:
    """Return a wedge's style: filled for a cluster, and empty and dashed for a remainder."""
    style: dict[str, Any] = {**line_style(color, faded), "linewidth": _THIN}
    if remainder:
        return style | {"linestyle": _REMAINDER_DASHES}
    *rgb, opacity = style["edgecolor"]
    opacity *= _PLAIN_WEDGE_OPACITY if color == NO_GROUP else _WEDGE_OPACITY
    return style | {"facecolor": (*rgb, opacity)}


def node_ups(scene: Scene, canvas: Canvas) -> Floats:
    """Return how far up each drawn node is: an item at its tip, and a wedge at its apex."""
    node = scene.collapsed.full_node
    return np.where(node < scene.tree.n_items, 0, canvas.up(canvas.heights.rising[node]))


def draw_branches(scene: Scene, layout: Layout, canvas: Canvas) -> list[Floats]:
    """Draw the tree, and return its lines for texts to keep clear of."""
    collapsed, along, up = scene.collapsed, layout.along, node_ups(scene, canvas)
    colors = scene.color[collapsed.full_node].tolist()
    faded = scene.faded[collapsed.full_node].tolist()
    brackets: dict[tuple[int, bool], list[Floats]] = defaultdict(list)
    wedges: dict[tuple[int, bool, bool], list[Floats]] = defaultdict(list)
    for node in range(collapsed.topology.n_items, collapsed.topology.n_nodes):
        first, *between, last = collapsed.topology.children(node).tolist()
        lines = [canvas.polyline(along[[first, first, last, last]], up[[first, node, node, last]])]
        lines += [canvas.polyline(along[[child, child]], up[[node, child]]) for child in between]
        brackets[colors[node], faded[node]] += lines
    for leaf in np.flatnonzero(collapsed.leaf_sizes > 1).tolist():
        low, high = layout.low[leaf] + _WEDGE_INSET, layout.high[leaf] - _WEDGE_INSET
        outline = canvas.polyline([along[leaf], low, high, along[leaf]], [up[leaf], 0, 0, up[leaf]])
        wedges[colors[leaf], faded[leaf], bool(collapsed.is_remainder[leaf])].append(outline)

    for line_key, lines in brackets.items():
        canvas.draw_lines(lines, "branches", **line_style(*line_key, scene.tested is not None))
    for wedge_key, outlines in wedges.items():
        canvas.draw_lines(outlines, "wedges", **wedge_style(*wedge_key))
    return [line for lines in (*brackets.values(), *wedges.values()) for line in lines]
