"""The dendrogram itself: a bracket for each open cluster, and a wedge for what is collapsed."""

from collections import defaultdict
from itertools import chain
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba

from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.palette import FADED_COLOR_OPACITY, FADED_OPACITY, PALETTE
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats
from validtree.tree.marks import NO_GROUP

_REMAINDER_DASHES = (0, (2.5, 1.5))
_THIN, _THICK = 0.8, 1.3
_WEDGE_OPACITY, _PLAIN_WEDGE_OPACITY = 0.3, 0.2
_WEDGE_INSET = 0.14
_RESOLUTION = 2.0  # points between the closest lines that can be told apart


def line_style(color: int, faded: bool, tested: bool = False) -> dict[str, Any]:
    """Return a cluster's style. It is thick if it has a colour, or was tested and passed."""
    thick = not faded and (tested or color != NO_GROUP)
    opaque = rcParams["text.color"] if color == NO_GROUP else PALETTE[color]
    opacity = FADED_OPACITY if color == NO_GROUP else FADED_COLOR_OPACITY
    return {
        "edgecolor": to_rgba(opaque, opacity if faded else 1),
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
    is_faded = scene.faded
    faded = is_faded[collapsed.full_node].tolist()
    owners = scene.stem_owners(collapsed.full_node, collapsed.full_node[collapsed.topology.parent])
    brackets: dict[tuple[int, bool], list[Floats]] = defaultdict(list)
    wedges: dict[tuple[int, bool, bool], list[Floats]] = defaultdict(list)
    for node in range(collapsed.topology.n_items, collapsed.topology.n_nodes):
        children = collapsed.topology.children(node)
        first, *stems, last = children.tolist()
        corners, ups = [first, first, last, last], [first, node, node, last]
        if (owners[children] != collapsed.full_node[node]).any():  # the bar goes alone
            stems, corners, ups = children.tolist(), corners[1:3], ups[1:3]
        brackets[colors[node], faded[node]].append(canvas.polyline(along[corners], up[ups]))
        for child in stems:
            style = int(scene.color[owners[child]]), bool(is_faded[owners[child]])
            brackets[style].append(canvas.polyline(along[[child, child]], up[[node, child]]))
    for leaf in np.flatnonzero(collapsed.is_wedge).tolist():
        low, high = layout.low[leaf] + _WEDGE_INSET, layout.high[leaf] - _WEDGE_INSET
        outline = canvas.polyline([along[leaf], low, high, along[leaf]], [up[leaf], 0, 0, up[leaf]])
        wedges[colors[leaf], faded[leaf], bool(collapsed.is_remainder[leaf])].append(outline)

    for line_key, lines in brackets.items():
        canvas.draw_lines(lines, "branches", **line_style(*line_key, scene.tested is not None))
    for wedge_key, outlines in wedges.items():
        canvas.draw_lines(outlines, "wedges", **wedge_style(*wedge_key))
    return [line for lines in (*brackets.values(), *wedges.values()) for line in lines]


def draw_to_scale(
    scene: Scene, canvas: Canvas, low: Floats, high: Floats, shows_items: bool
) -> None:
    """Draw the full tree over items that lie between `low` and `high`, which are given by rank.

    No item is magnified. A cluster whose children are all too narrow to see is a wedge.
    """
    tree, (parent, size, start) = scene.tree, scene.intervals
    first, last, least = low[start], high[start + size - 1], _RESOLUTION / canvas.pitch
    along, up = (first + last) / 2, canvas.up(canvas.heights.rising)
    up[: tree.n_items] = 0
    is_wide = last - first >= least
    is_open = np.zeros(tree.n_nodes, dtype=bool)
    is_open[parent[:-1][is_wide[:-1]]] = True
    if not shows_items:  # a star would be a dense comb
        is_open &= (size == 2) | np.isin(np.arange(tree.n_nodes), parent[tree.n_items : -1])
        if scene.numbered is not None and not tree.is_binary:  # and finer levels a thicket
            is_open &= scene.group == NO_GROUP
            is_wide &= (scene.group == NO_GROUP) | scene.is_group
    children = np.flatnonzero(is_open[parent[:-1]])
    # Of narrow siblings that would fall on one line, one stands for all.
    place = np.where(is_wide[children], -1 - children, along[children] // least)
    children = children[np.unique([parent[children], place], axis=1, return_index=True)[1]]
    above, ends = parent[children], np.where(is_wide[children], up[children], 0)
    elbows = canvas.polyline(
        along[np.c_[children, children, above]], np.c_[ends, up[above], up[above]]
    )
    closed = np.flatnonzero(is_wide & ~is_open & (size > 1))
    corners = np.c_[along[closed], first[closed], last[closed], along[closed]]
    wedges = canvas.polyline(corners, np.outer(up[closed], [1, 0, 0, 1]))

    style_of = 2 * scene.color + scene.faded
    owners = scene.stem_owners(children, above)
    is_parted = owners != above  # into a stem, and its part of the bar
    for style in np.unique(style_of[np.r_[above, owners]]).tolist():
        line = line_style(style // 2, bool(style % 2), scene.tested is not None)
        line["linewidth"] *= 0.7
        has_bar, has_stem = style_of[above] == style, style_of[owners] == style
        parts = elbows[has_bar & is_parted, 1:], elbows[has_stem & is_parted, :2]
        canvas.draw_lines([*elbows[has_bar & ~is_parted], *chain(*parts)], "branches", **line)
    for style in np.unique(style_of[closed]).tolist():
        wedge = wedge_style(style // 2, bool(style % 2), remainder=False) | {"linewidth": 0.4}
        canvas.draw_lines(list(wedges[style_of[closed] == style]), "wedges", **wedge)
