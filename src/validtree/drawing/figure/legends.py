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
from validtree.drawing.figure.lettering import FONT, SMALL_FONT, literal, shown
from validtree.drawing.scene.emphasis import NO_GROUP
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import Strip

_GAP = 7.0
# In units of the font's size.
_SPACING = {"handlelength": 1.5, "handletextpad": 0.5, "columnspacing": 1.4, "labelspacing": 0.35}
_NO_MARKS = {"handlelength": 0, "handletextpad": 0}
_LETTER = 0.58


class Key(NamedTuple):
    title: str
    entries: list[tuple[Artist, str]]


def tree_key(scene: Scene, notes: Sequence[str]) -> Key:
    """What the tree's own marks mean, followed by the `notes`."""
    entries: list[tuple[Artist, str]] = []
    if judged := scene.judgement:
        in_view = judged.passed[np.unique(scene.sketch.node)].sum()
        aside = f" ({in_view:,} in view)" if in_view < judged.passed.sum() else ""
        entries += [
            (_line(scene.passed_color, faded=False), judged.pass_name + aside),
            (_line(NO_GROUP, faded=True), judged.fail_name),
        ]
    if (scene.sketch.is_remainder[: scene.sketch.shape.n_items] & (scene.sketch.counts > 1)).any():
        style = wedge_style(NO_GROUP, faded=False, remainder=True)
        entries.append((Patch(**style), "Loose items and small clusters"))
    return Key("", entries + [(Patch(visible=False), note) for note in notes])


def _line(color: int, faded: bool) -> Line2D:
    style = line_style(color, faded, stressed=True)
    return Line2D([], [], color=style["edgecolor"], linewidth=style["linewidth"])


def strip_key(strip: Strip) -> Key:
    patches = [Patch(facecolor=color, linewidth=0) for color in strip.colors]
    return Key(strip.name, list(zip(patches, strip.classes, strict=True)))


def draw_keys(ax: Axes, keys: Sequence[Key], drawn: Bbox) -> Bbox:
    """Stack the keys under what is `drawn`, a box in pixels, and return the box of it all."""
    figure, point = ax.figure, ax.figure.dpi / 72
    for title, entries in (key for key in keys if key.entries):
        texts = [shown(text) for _, text in entries]
        drop = (drawn.y0 - ax.bbox.y0 - _GAP * point) / figure.dpi
        legend = Legend(
            ax,
            [handle for handle, _ in entries],
            texts,
            title=shown(title),
            ncols=_columns(texts, (drawn.x1 - ax.bbox.x0) / point),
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
        style = literal([title, *texts])
        for text in (legend.get_title(), *legend.get_texts()):
            text.update(style)
        ax.add_artist(legend).set_clip_on(False)
        drawn = Bbox.union([drawn, legend.get_window_extent()])
    return drawn


def _columns(texts: Sequence[str], room: float) -> int:
    """As many columns as fit in `room` points."""
    around = _SPACING["handlelength"] + _SPACING["handletextpad"] + _SPACING["columnspacing"]
    widths = [SMALL_FONT * (_LETTER * len(text) + around) for text in texts]
    return len(texts) if sum(widths) <= room else max(1, int(room / max(widths)))
