"""Drawing an annotation as a strip of colours beside the leaves."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from validtree.drawing.figure.axis import MARGIN
from validtree.drawing.figure.canvas import Canvas, CircularCanvas
from validtree.drawing.figure.text import SMALL_FONT, display_text, literal_style
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import Strip

STRIP_DEPTH = 8.0
_MAX_NAME_LENGTH = 24


def draw_strip(scene: Scene, layout: Layout, canvas: Canvas, strip: Strip, top: float) -> None:
    """Draw a strip from `top` down. Beside a wedge, each class takes its share of the width."""
    collapsed, k = scene.collapsed, len(strip.classes)
    cells, counts = np.unique(collapsed.leaf_of * k + strip.class_of, return_counts=True)
    cell_edges = np.interp(
        np.cumsum([0, *counts]), np.cumsum([0, *collapsed.leaf_sizes]), layout.edges
    )
    # Neighbours of one class become one rectangle, or a seam would show between them.
    run_starts = np.flatnonzero(np.diff(cells % k, prepend=-1))
    by_class = defaultdict(list)
    for start, stop in pairwise([*run_starts, len(cells)]):
        outline = canvas.rectangle(cell_edges[start], cell_edges[stop], top, top - STRIP_DEPTH)
        by_class[cells[start] % k].append(outline)
    for index, outlines in by_class.items():
        canvas.draw_lines(outlines, "strip", facecolor=strip.colors[index], linewidth=0)
    if not isinstance(canvas, CircularCanvas):
        _draw_name(canvas, display_text(strip.name, _MAX_NAME_LENGTH), top - STRIP_DEPTH / 2)


def _draw_name(canvas: Canvas, name: str, up: float) -> None:
    """Draw a strip's name at its end on the side of the height axis."""
    if canvas.upright:
        along, rotation, transform = 0.0, 0, canvas.shifted(-MARGIN, 0)
    else:
        along, rotation, transform = canvas.length, 90, canvas.shifted(0, -MARGIN)
    style = literal_style([name]) | {"fontsize": SMALL_FONT, "transform": transform}
    style |= {"rotation": rotation, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    canvas.draw_text(along, up, name, **style)
