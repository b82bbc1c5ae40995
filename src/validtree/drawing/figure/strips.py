"""Drawing strips beside the leaves: the groups with their numbers, and annotations."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgb, to_rgba

from validtree.drawing.figure.axis import MARGIN
from validtree.drawing.figure.canvas import Canvas, CircularCanvas
from validtree.drawing.figure.text.fonts import SMALL_FONT, display_text, literal_style, text_widths
from validtree.drawing.items.strips import Strip
from validtree.drawing.palette import OTHER, PALETTE
from validtree.drawing.scene.colors import are_boxed
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene, fill_opacities
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.marks import NO_GROUP, Level

STRIP_DEPTH, STRIP_GAP = 8.0, 3.0
MAX_GROUP_NAME_LENGTH = 24
_MAX_NAME_LENGTH = 24
_GROUP_FONT, _GROUP_PADDING, _GROUP_INSET = 6.5, 3.0, 0.6
_LUMA, _LIGHT = (0.299, 0.587, 0.114), 0.56


class Spans(NamedTuple):
    """Stretches along the leaves, and the class or the group that each shows."""

    low: Floats
    high: Floats
    shown: Ints


def strip_tops(n_strips: int, taken: float) -> tuple[list[float], float]:
    """Return the up of each strip that follows so many points, and the points taken after them."""
    ends = taken + (STRIP_DEPTH + STRIP_GAP) * np.arange(n_strips + 1)
    return (-ends[:-1] - STRIP_GAP).tolist(), float(ends[-1])


def group_strip_space(level: Level) -> float:
    """Return the points that a level's boxes take, with the gap before them."""
    longest = display_text(max(level.names(), key=len), MAX_GROUP_NAME_LENGTH)
    return float(STRIP_GAP + _GROUP_FONT * text_widths([longest])[0] + 2 * _GROUP_PADDING)


def class_spans(scene: Scene, layout: Layout, strip: Strip) -> Spans:
    """Return a strip's cells. Beside a wedge, each class takes its share of the width."""
    return shared_spans(scene.collapsed.leaf_of, strip.class_of, layout.edges)


def shared_spans(block_of: Ints, class_of: Ints, edges: Floats) -> Spans:
    """Divide each block, which lies between two `edges`, among the classes of its items."""
    k = class_of.max() + 1
    cells, counts = np.unique(block_of * k + class_of, return_counts=True)
    ends = np.interp(np.cumsum([0, *counts]), np.cumsum([0, *np.bincount(block_of)]), edges)
    return Spans(ends[:-1], ends[1:], cells % k)


def ink_on(color: Any) -> str:
    """Return the colour of text that can be read on this one."""
    return "black" if np.dot(to_rgb(color), _LUMA) > _LIGHT else "white"


def group_spans(scene: Scene, level: Level, layout: Layout) -> Spans:
    """Return where a level's groups stand, of those that are not collapsed into others."""
    group = np.full(scene.tree.n_nodes, NO_GROUP)
    group[level.nodes] = np.arange(len(level.nodes))
    group = group[scene.collapsed.full_node]
    drawn = np.flatnonzero((group != NO_GROUP) & ~scene.collapsed.is_remainder)
    return Spans(layout.low[drawn], layout.high[drawn], group[drawn])


def draw_strip(canvas: Canvas, strip: Strip, cells: Spans, top: float) -> None:
    """Draw a strip from `top` down. Its cells are in order."""
    # Neighbours of one class become one rectangle, or a seam would show between them.
    is_parted = (np.diff(cells.shown) != 0) | ~np.isclose(cells.high[:-1], cells.low[1:])
    firsts, lasts = np.flatnonzero(np.r_[True, is_parted]), np.flatnonzero(np.r_[is_parted, True])
    by_class = defaultdict(list)
    for first, last in zip(firsts, lasts, strict=True):
        outline = canvas.rectangle(cells.low[first], cells.high[last], top, top - STRIP_DEPTH)
        by_class[cells.shown[first]].append(outline)
    for index, outlines in by_class.items():
        canvas.draw_lines(outlines, "strip", facecolor=strip.colors[index], linewidth=0)
    _draw_name(canvas, strip.name, top - STRIP_DEPTH / 2)


def draw_group_strip(
    scene: Scene, level: Level, canvas: Canvas, spans: Spans, top: float, noun: str = "group"
) -> None:
    """Draw a box with each group's number. The surer the group, the fuller its colour.

    The boxes of any other level than the coloured one are grey.
    """
    names, is_boxed = level.names(), are_boxed(scene.tree, level)
    opacities, depth = fill_opacities(scene, level), group_strip_space(level) - STRIP_GAP
    boxes, inset = defaultdict(list), _GROUP_INSET / canvas.pitch
    for low, high, group in zip(*(part[is_boxed[spans.shown]] for part in spans), strict=True):
        color = PALETTE[scene.color[level.nodes[group]]] if level is scene.numbered else OTHER
        opacity = opacities[group]
        if high - low > 2 * inset:
            outline = canvas.rectangle(low + inset, high - inset, top, top - depth)
            boxes[color, opacity].append(outline)
        if (high - low) * canvas.pitch > _GROUP_FONT:
            name, middle = display_text(names[group], MAX_GROUP_NAME_LENGTH), (low + high) / 2
            ink = rcParams["text.color"] if opacity < 1 else ink_on(color)
            style = literal_style([name]) | canvas.outward_style(middle)
            style |= {"ha": "center", "va": "center_baseline", "fontsize": _GROUP_FONT}
            style |= {"color": ink, "in_layout": False}
            if canvas.upright and (high - low) * canvas.pitch > depth:
                style["rotation"] = 0
            canvas.draw_text(middle, top - depth / 2, name, label="_group", **style)
    for (color, opacity), outlines in boxes.items():
        fill = to_rgba(color, opacity)
        canvas.draw_lines(outlines, "groups", edgecolor=color, facecolor=fill, linewidth=0.6)
    is_plain = len(scene.tree.marked_levels) < 2 and level.name.startswith("k_")
    _draw_name(canvas, noun if is_plain or not level.name else level.name, top - depth / 2)


def _draw_name(canvas: Canvas, name: str, up: float) -> None:
    """Draw a strip's name at its end on the side of the height axis. A circle has no room."""
    if isinstance(canvas, CircularCanvas):
        return
    if canvas.upright:
        along, rotation, transform = 0.0, 0, canvas.shifted(-MARGIN, 0)
    else:
        along, rotation, transform = canvas.length, 90, canvas.shifted(0, -MARGIN)
    name = display_text(name, _MAX_NAME_LENGTH)
    style = literal_style([name]) | {"fontsize": SMALL_FONT, "transform": transform}
    style |= {"rotation": rotation, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    canvas.draw_text(along, up, name, **style)
