"""What stands beside the tree: the height axis, annotation strips and the colour bar."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox

from validtree.drawing.figure.branches import band, draw_lines
from validtree.drawing.figure.canvas import OPENING, Canvas, Disc
from validtree.drawing.figure.lettering import FONT, SMALL_FONT, literal, shown, widths
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import Strip

STRIP = 8.0
_POINTS_PER_TICK = 30
_MARGIN = 5.0
_BAR = 6.0
_LONGEST_BAR = 150.0
_LONGEST_NAME = 24


def draw_axis(canvas: Canvas) -> None:
    """The scale of heights, along the tree's part of the axes."""
    ax, ink = canvas.ax, rcParams["text.color"]
    rising, texts = canvas.scale.ticks(max(3, round(canvas.depth / _POINTS_PER_TICK)))
    if isinstance(canvas, Disc):
        ax.set_axis_off()
        for up, text in zip(canvas.up(rising).tolist(), texts, strict=True):
            _draw_ring(canvas, up, text)
        return
    if not canvas.upright and (room := SMALL_FONT * (widths(texts).max() + 1)) > _POINTS_PER_TICK:
        rising, texts = canvas.scale.ticks(max(1, int(canvas.depth / room)))
    side, across = ("left", 1) if canvas.upright else ("bottom", 0)
    axis, other = (ax.yaxis, ax.xaxis) if canvas.upright else (ax.xaxis, ax.yaxis)
    other.set_visible(False)
    ax.patch.set_visible(False)
    ax.spines[:].set_visible(False)
    ends = canvas.scale.height_at([0, 1])
    ax.spines[side].set(visible=True, bounds=tuple(ends), edgecolor=ink, linewidth=0.6)
    ax.spines[side].set_position(("outward", _MARGIN))
    axis.set_tick_params(labelsize=SMALL_FONT, length=2.5, width=0.6, pad=2, gridOn=False)
    axis.set_tick_params("major", False, **{side: True})
    axis.set_ticks(canvas.place(0, canvas.up(rising))[:, across], texts)
    middle = ax.transLimits.transform(canvas.place(0, canvas.depth / 2))[across]
    name = shown(canvas.scale.name)
    axis.set_label_text(name, fontsize=FONT, **{"xy"[across]: middle}, **literal([name]))


def _draw_ring(disc: Disc, up: float, text: str) -> None:
    """A faint circle, with its height in the opening. Near the middle there is no room for one."""
    if (disc.radius - up) * OPENING > 0.6 * SMALL_FONT * len(text):
        ring, ink = disc.trace([0, disc.length], up), rcParams["text.color"]
        draw_lines(disc, [ring], "ring", edgecolor=(ink, 0.12), fill=False, linewidth=0.5)
        disc.ax.text(0, disc.radius - up, text, fontsize=SMALL_FONT, ha="center", va="center")


def draw_strip(strip: Strip, scene: Scene, layout: Layout, canvas: Canvas, top: float) -> None:
    """Beside a wedge, each class takes its share of the room."""
    sketch, k = scene.sketch, len(strip.classes)
    cells, counts = np.unique(sketch.leaf_of * k + strip.class_of, return_counts=True)
    items_before, leaves_begin = (np.cumsum([0, *sizes]) for sizes in (counts, sketch.counts))
    bounds = np.interp(items_before, leaves_begin, layout.edges)
    # Neighbours of one class become one band, or a seam would show between them.
    turns = np.flatnonzero(np.diff(cells % k, prepend=-1))
    bands = defaultdict(list)
    for turn, end in pairwise([*turns, len(cells)]):
        bands[cells[turn] % k].append(band(canvas, bounds[turn], bounds[end], top, top - STRIP))
    for place, outlines in bands.items():
        draw_lines(canvas, outlines, "strip", facecolor=strip.colors[place], linewidth=0)
    if not isinstance(canvas, Disc):
        _name_strip(shown(strip.name, _LONGEST_NAME), canvas, top - STRIP / 2)


def _name_strip(name: str, canvas: Canvas, up: float) -> None:
    """At the end of the strip on the side of the height axis."""
    if canvas.upright:
        along, rotation, transform = 0.0, 0, canvas.shifted(-_MARGIN, 0)
    else:
        along, rotation, transform = canvas.length, 90, canvas.shifted(0, -_MARGIN)
    style = {"rotation": rotation, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    canvas.write(
        along, up, name, fontsize=SMALL_FONT, transform=transform, **style, **literal([name])
    )


def draw_color_bar(image: AxesImage, name: str, canvas: Canvas, top: float, side: float) -> None:
    """Past the last leaf, level with the middle of the heatmap."""
    ax, half = canvas.ax, min(0.4 * side, _LONGEST_BAR / 2)
    along = canvas.length + np.array([_MARGIN, _MARGIN + _BAR]) / canvas.pitch
    corners = ax.transLimits.transform(
        canvas.place(along, top - side / 2 + np.array([-half, half]))
    )
    bar = ax.figure.colorbar(
        image,
        cax=ax.inset_axes(Bbox(np.sort(corners, axis=0)).bounds),
        orientation="vertical" if canvas.upright else "horizontal",
        extend="max" if isinstance(image.norm, LogNorm) else "neither",
    )
    bar.outline.set_linewidth(0.4)
    bar.minorticks_off()
    bar.ax.tick_params(labelsize=SMALL_FONT, length=2.5, width=0.6, pad=2)
    bar.set_label(shown(name), fontsize=FONT, **literal([name]))
