"""Legends, in rows under a figure or in a column beside it."""

from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, ScaledTranslation, Transform

from validtree.drawing.figure.branches import line_style, wedge_style
from validtree.drawing.figure.text.fonts import (
    FONT,
    SMALL_FONT,
    display_text,
    literal_style,
    text_widths,
)
from validtree.drawing.items.strips import Strip
from validtree.drawing.palette import FILL_OPACITY, MISSING, OTHER, PALETTE
from validtree.drawing.scene.node_values import value_texts
from validtree.drawing.scene.scene import Scene, fill_opacities
from validtree.runtime.wording import counted
from validtree.tree.marks import NO_GROUP
from validtree.tree.sureness import DISTINCT, MEANINGS

_GAP = 7.0
# In units of the font's size.
_SPACING = {"handlelength": 1.5, "handletextpad": 0.5, "columnspacing": 1.4, "labelspacing": 0.35}
_NO_MARKS = {"handlelength": 0, "handletextpad": 0}
_LETTER_WIDTH = 0.58
_MAX_ROWS, _WRAP = 20, 44
_MAX_LISTED_GROUPS = 12
_MAX_TITLE_LENGTH, _MAX_ENTRY_LENGTH = 30, 90


class LegendSpec(NamedTuple):
    """A legend's title, and a handle and a text for each entry."""

    title: str
    entries: list[tuple[Artist, str]]
    is_one_column: bool = False


def tree_legend(scene: Scene, notes: Sequence[str]) -> LegendSpec:
    """Return what the styles of a collapsed tree mean, followed by the `notes`."""
    collapsed, outcomes = scene.collapsed, outcome_entries(scene)
    if scene.tested and not scene.tested.tells_sureness:
        passed = scene.tested.passed
        if (in_view := passed[np.unique(collapsed.full_node)].sum()) < passed.sum():
            outcomes[0] = outcomes[0][0], f"{outcomes[0][1]} ({in_view:,} in view)"
    entries: list[tuple[Artist, str]] = []
    if collapsed.is_remainder.any():
        style = wedge_style(NO_GROUP, faded=False, remainder=True)
        entries.append((Patch(**style), "Loose items and small clusters"))
    entries += [(Patch(visible=False), note) for note in notes]
    return LegendSpec(
        "", outcomes + entries, is_one_column=len(outcomes) > 2 or bool(scene.sureness)
    )


def outcome_entries(scene: Scene) -> list[tuple[Artist, str]]:
    """Return entries for how sure the groups are, or else for what passed and failed a test."""
    if (tested := scene.tested) is None:
        return []
    if not (words := scene.sureness):
        passed, failed = _line_handle(scene.passed_color, False), _line_handle(NO_GROUP, True)
        return [(passed, tested.pass_name), (failed, tested.fail_name), *_support_entries(scene)]
    ink = rcParams["text.color"]
    entries: list[tuple[Artist, str]] = [
        (
            Patch(edgecolor=ink, facecolor=to_rgba(ink, FILL_OPACITY[word]), linewidth=0.6),
            f"{word} ({counted(words.count(word), 'group')}): {meaning}",
        )
        for word, meaning in MEANINGS.items()
        if word in words
    ]
    if (tested.passed & (scene.group == NO_GROUP)).any():
        entries.append((_line_handle(NO_GROUP, False), f"a {DISTINCT} cluster of groups"))
    return entries


def _support_entries(scene: Scene) -> list[tuple[Artist, str]]:
    """Return the box, the bootstrap probability and the stability of each of a few groups."""
    tree, level = scene.tree, scene.numbered
    if level is None or not {"bp", "stability"} <= tree.values.keys():
        return []
    groups = np.flatnonzero(level.nodes >= tree.n_items)
    if len(groups) > _MAX_LISTED_GROUPS:
        return []
    names, opacities = level.names(), fill_opacities(scene, level)
    entries: list[tuple[Artist, str]] = []
    texts = (value_texts(tree, [name], level.nodes[groups]) for name in ("bp", "stability"))
    for group, bp, stability in zip(groups, *texts, strict=True):
        color = PALETTE[scene.color[level.nodes[group]]]
        box = Patch(edgecolor=color, facecolor=to_rgba(color, opacities[group]), linewidth=0.6)
        entries.append((box, f"group {names[group]}: bp {bp}%, stability {stability}%"))
    return entries


def _line_handle(color: int, faded: bool) -> Line2D:
    style = line_style(color, faded, tested=True)
    return Line2D([], [], color=style["edgecolor"], linewidth=style["linewidth"])


def strip_legend(strip: Strip) -> LegendSpec:
    """Return what a strip's colours mean."""
    patches = [
        Patch(facecolor=color, edgecolor=OTHER, linewidth=0.4 if color == MISSING else 0)
        for color in strip.colors
    ]
    return LegendSpec(strip.name, list(zip(patches, strip.classes, strict=True)))


def draw_legends(ax: Axes, legends: Sequence[LegendSpec], drawn: Bbox) -> Bbox:
    """Stack the legends under what is `drawn`, a box in pixels, and return the box of it all."""
    point, specs = ax.figure.dpi / 72, [spec for spec in legends if spec.entries]
    titles = [display_text(spec.title, _MAX_TITLE_LENGTH) for spec in specs]
    indent = SMALL_FONT * text_widths(titles).max(initial=0) + _GAP  # titles stand on the left
    for spec, title in zip(specs, titles, strict=True):
        left, top = ax.bbox.x0 + bool(title) * indent * point, drawn.y0 - _GAP * point
        texts = [display_text(text, _MAX_ENTRY_LENGTH) for _, text in spec.entries]
        n_columns = _n_columns(texts, 0 if spec.is_one_column else (drawn.x1 - left) / point)
        # matplotlib fills column by column, and these are read along the rows.
        entries = [entry for at in range(n_columns) for entry in spec.entries[at::n_columns]]
        drawn = Bbox.union([drawn, _draw_legend(ax, LegendSpec("", entries), left, top, n_columns)])
        if title:
            place = _anchored(ax, ax.bbox.x0, top)
            ax.text(
                0, 0, title, transform=place, size=SMALL_FONT, va="top", **literal_style([title])
            )
    return drawn


def draw_legends_beside(ax: Axes, legends: Sequence[LegendSpec], head: Bbox) -> Bbox:
    """Stack the legends under `head`, a box in pixels, and go on in new columns from its top."""
    gap, drawn, left, top = 1.5 * _GAP * ax.figure.dpi / 72, head, head.x0, head.y0
    for spec in (spec for spec in legends if spec.entries):
        if top < ax.bbox.y0 + 3 * gap:
            left, top = drawn.x1 + gap, head.y1 + gap
        box = _draw_legend(ax, spec, left, top - gap, -(-len(spec.entries) // _MAX_ROWS), _WRAP)
        # Hinting makes text a little wider at some resolutions.
        drawn, top = Bbox.union([drawn, box.expanded(1.08, 1)]), box.y0
    return drawn


def _draw_legend(
    ax: Axes, spec: LegendSpec, left: float, top: float, n_columns: int, wrap: int = 0
) -> Bbox:
    """Draw a legend from this corner, and return its box. Both are in pixels.

    Entries of over `wrap` letters take several lines.
    """
    title, entries, _ = spec
    texts = [display_text(text, _MAX_ENTRY_LENGTH) for _, text in entries]
    texts = [fill(text, wrap) if 0 < wrap < len(text) else text for text in texts]
    legend = Legend(
        ax,
        [handle for handle, _ in entries],
        texts,
        title=display_text(title),
        ncols=n_columns,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=_anchored(ax, left, top),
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
    return legend.get_window_extent()


def _anchored(ax: Axes, x: float, y: float) -> Transform:
    """Return the transform that puts (0, 0) at this pixel, and moves with the axes' corner."""
    right, above = (x - ax.bbox.x0) / ax.figure.dpi, (y - ax.bbox.y0) / ax.figure.dpi
    return ax.transAxes + ScaledTranslation(right, above, ax.figure.dpi_scale_trans)


def _n_columns(texts: Sequence[str], width: float) -> int:
    """Return as many columns as fit in `width` points."""
    around = _SPACING["handlelength"] + _SPACING["handletextpad"] + _SPACING["columnspacing"]
    widths = [SMALL_FONT * (_LETTER_WIDTH * len(text) + around) for text in texts]
    return len(texts) if sum(widths) <= width else max(1, int(width / max(widths)))
