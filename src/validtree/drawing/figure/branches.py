"""The dendrogram itself: a bracket for each open cluster, and wedges for what is folded."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.palette import FADED_OPACITY, PALETTE
from validtree.drawing.scene.emphasis import NO_GROUP
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats

REMAINDER_DASHES = (0, (2.5, 1.5))
_THIN, _THICK = 0.8, 1.3
_WEDGE_OPACITY, _INK_WEDGE_OPACITY = 0.45, 0.2
_WEDGE_INSET = 0.14


def line_style(color: int, faded: bool, stressed: bool = False) -> dict[str, Any]:
    """The pen for a cluster with this place in the palette."""
    ink = rcParams["text.color"] if color == NO_GROUP else PALETTE[color]
    thick = not faded and (stressed or color != NO_GROUP)
    return {
        "edgecolor": to_rgba(ink, FADED_OPACITY if faded else 1),
        "facecolor": "none",
        "linewidth": _THICK if thick else _THIN,
        "zorder": 2 + thick,
    }


def wedge_style(color: int, faded: bool, remainder: bool) -> dict[str, Any]:
    """A cluster is filled. A remainder is none, and so is an empty, dashed outline."""
    style: dict[str, Any] = {**line_style(color, faded), "linewidth": _THIN}
    if remainder:
        return style | {"linestyle": REMAINDER_DASHES}
    *ink, opacity = style["edgecolor"]
    opacity *= _INK_WEDGE_OPACITY if color == NO_GROUP else _WEDGE_OPACITY
    return style | {"facecolor": (*ink, opacity)}


def node_ups(scene: Scene, canvas: Canvas) -> Floats:
    """How far up each node of the sketch ends: an item at its tip, a wedge at its apex."""
    sketch = scene.sketch
    up = canvas.up(canvas.scale.rising[sketch.node])
    return np.where(sketch.node < scene.tree.n_items, 0, up)


def draw_branches(scene: Scene, layout: Layout, canvas: Canvas) -> list[Floats]:
    """Draw the tree, and return its lines for texts to keep clear of."""
    sketch, along, up = scene.sketch, layout.along, node_ups(scene, canvas)
    colors, faded = scene.color[sketch.node].tolist(), scene.faded[sketch.node].tolist()
    brackets: dict[tuple[int, bool], list[Floats]] = defaultdict(list)
    wedges: dict[tuple[int, bool, bool], list[Floats]] = defaultdict(list)
    for node in range(sketch.shape.n_items, sketch.shape.n_nodes):
        first, *between, last = sketch.shape.children(node).tolist()
        lines = [canvas.trace(along[[first, first, last, last]], up[[first, node, node, last]])]
        lines += [canvas.trace(along[[child, child]], up[[node, child]]) for child in between]
        brackets[colors[node], faded[node]] += lines
    for leaf in np.flatnonzero(sketch.counts > 1).tolist():
        low, high = layout.low[leaf] + _WEDGE_INSET, layout.high[leaf] - _WEDGE_INSET
        outline = canvas.trace([along[leaf], low, high, along[leaf]], [up[leaf], 0, 0, up[leaf]])
        wedges[colors[leaf], faded[leaf], bool(sketch.is_remainder[leaf])].append(outline)

    for pen, lines in brackets.items():
        draw_lines(canvas, lines, "branches", **line_style(*pen, scene.judgement is not None))
    for brush, outlines in wedges.items():
        draw_lines(canvas, outlines, "wedges", **wedge_style(*brush))
    return [line for lines in (*brackets.values(), *wedges.values()) for line in lines]


def draw_lines(canvas: Canvas, lines: Sequence[Floats], role: str, **style: Any) -> None:
    """Lines of one style as one shape, so that faded ones are no darker where they meet."""
    vertices = np.concatenate(lines)
    codes = np.full(len(vertices), Path.LINETO)
    codes[np.cumsum([0, *map(len, lines[:-1])])] = Path.MOVETO
    patch = PathPatch(Path(vertices, codes), label=f"_{role}", joinstyle="round", **style)
    patch.set_in_layout(False)
    canvas.ax.add_artist(patch).set_clip_on(False)


def band(canvas: Canvas, low: float, high: float, top: float, bottom: float) -> Floats:
    """The outline of a rectangle, or on a disc of a piece of a ring."""
    return canvas.trace([low, high, high, low, low], [top, top, bottom, bottom, top])
