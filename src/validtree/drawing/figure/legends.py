"""Legends, in rows under the figure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, ScaledTranslation

from validtree.drawing.figure.branches import line_style, wedge_style
from validtree.drawing.figure.text import FONT, SMALL_FONT, display_text, literal_style
from validtree.drawing.scene.colors import NO_GROUP
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import Strip

_GAP = 7.0
# In units of the font's size.
_SPACING = {"handlelength": 1.5, "handletextpad": 0.5, "columnspacing": 1.4, "labelspacing": 0.35}
_NO_MARKS = {"handlelength": 0, "handletextpad": 0}
_LETTER_WIDTH = 0.58


class LegendSpec(NamedTuple):
    """A legend's title, and a handle and a text for each entry."""

    title: str
    entries: list[tuple[Artist, str]]


def tree_legend(scene: Scene, notes: Sequence[str]) -> LegendSpec:
    """Return what the tree's own styles mean, followed by the `notes`."""
    collapsed = scene.collapsed
    entries: list[tuple[Artist, str]] = []
    if tested := scene.tested:
        in_view = tested.passed[np.unique(collapsed.full_node)].sum()
        aside = f" ({in_view:,} in view)" if in_view < tested.passed.sum() else ""
        entries += [
            (_line_handle(scene.passed_color, faded=False), tested.pass_name + aside),
            (_line_handle(NO_GROUP, faded=True), tested.fail_name),
        ]
    if (collapsed.is_remainder[: collapsed.topology.n_items] & (collapsed.leaf_sizes > 1)).any():
        style = wedge_style(NO_GROUP, faded=False, remainder=True)
        entries.append((Patch(**style), "Loose items and small clusters"))
    return LegendSpec("", entries + [(Patch(visible=False), note) for note in notes])


def _line_handle(color: int, faded: bool) -> Line2D:
    style = line_style(color, faded, tested=True)
    return Line2D([], [], color=style["edgecolor"], linewidth=style["linewidth"])


def strip_legend(strip: Strip) -> LegendSpec:
    """Return what a strip's colours mean."""
    patches = [Patch(facecolor=color, linewidth=0) for color in strip.colors]
    return LegendSpec(strip.name, list(zip(patches, strip.classes, strict=True)))


def draw_legends(ax: Axes, legends: Sequence[LegendSpec], drawn: Bbox) -> Bbox:
    """Stack the legends under what is `drawn`, a box in pixels, and return the box of it all."""
    figure, point = ax.figure, ax.figure.dpi / 72
    for title, entries in (spec for spec in legends if spec.entries):
        texts = [display_text(text) for _, text in entries]
        drop = (drawn.y0 - ax.bbox.y0 - _GAP * point) / figure.dpi
        legend = Legend(
            ax,
            [handle for handle, _ in entries],
            texts,
            title=display_text(title),
            ncols=_n_columns(texts, (drawn.x1 - ax.bbox.x0) / point),
            loc="upper left",
            bbox_to_anchor=(0, 0),
            bbox_transform=ax.transAxes + ScaledTranslation(0, drop, figure.dpi_scale_trans),
            alignment="left",
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            fontsize=SMALL_FONT,
            title_fontsize=FONT,
            **(_SPACING if entries[0][0].get_visible() else _SPACING | _NO_MARKS),
        )
        style = literal_style([title, *texts])
        for text in (legend.get_title(), *legend.get_texts()):
            text.update(style)
        ax.add_artist(legend).set_clip_on(False)
        drawn = Bbox.union([drawn, legend.get_window_extent()])
    return drawn


def _n_columns(texts: Sequence[str], width: float) -> int:
    """Return as many columns as fit in `width` points."""
    around = _SPACING["handlelength"] + _SPACING["handletextpad"] + _SPACING["columnspacing"]
    widths = [SMALL_FONT * (_LETTER_WIDTH * len(text) + around) for text in texts]
    return len(texts) if sum(widths) <= width else max(1, int(width / max(widths)))
