"""Drawing a tanglegram. Its axes is in points across, and in items from the top down."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from validtree.data.labels import are_matched_by_label
from validtree.drawing.figure.axis import draw_axis, draw_cuts
from validtree.drawing.figure.branches import draw_to_scale, line_style
from validtree.drawing.figure.canvas import Canvas, draw_path
from validtree.drawing.figure.sheet import draw_title, fill_figure
from validtree.drawing.figure.size import LEGIBLE_PITCH, length_for
from validtree.drawing.figure.text.fonts import FONT, display_text, text_widths
from validtree.drawing.figure.text.leaf_labels import draw_labels
from validtree.drawing.figure.text.legends import LegendSpec, draw_legends, outcome_entries
from validtree.drawing.scene.colors import PassFail, palette_indices, prominent_groups
from validtree.drawing.scene.height_axis import Scale, height_axis
from validtree.drawing.scene.leaf_order import Order, fixed_order
from validtree.drawing.scene.scene import Scene, compose
from validtree.drawing.tanglegram.untangle import untangle
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted
from validtree.tree.marks import NO_GROUP
from validtree.tree.traversal import inverse, numbered
from validtree.tree.tree import Tree

_TREE_DEPTH, _LINK_SPAN, _GAP = 150.0, 90.0, 3.0
_MAX_LINKS = 400


class Tanglegram(NamedTuple):
    """Two scenes whose items are numbered alike. A cluster has one colour in both."""

    left: Scene
    right: Scene
    n_crossings: int


def tanglegram_of(left: Tree, right: Tree, order: Order) -> Tanglegram:
    """Match two trees' items, untangle them, and colour the main clusters that they share."""
    if are_matched_by_label(left, right):
        right = right.reorder(left.labels, "the first tree")
    elif left.n_items != right.n_items:
        raise InputError(f"The trees have {left.n_items:,} and {right.n_items:,} items.")
    elif right.has_labels:
        left = left.replace(labels=right.labels)
    found = untangle(left, right, fixed_order(left, order))
    shared = _shared_clusters(left, right), _shared_clusters(right, left)
    groups = _numbered_along(prominent_groups(left, shared[0]), found.left.order())
    tally = f"In both trees: {counted(int(shared[0].sum()), 'cluster')}"
    scenes = []
    for tree, intervals, passed in zip((left, right), found[:2], shared, strict=True):
        scene = compose(tree, None, groups, max_leaves=2, fill=False)
        color = palette_indices(tree, scene.group)
        tested = PassFail(passed, tally, "In one only")
        scenes.append(scene._replace(intervals=intervals, color=color, tested=tested))
    return Tanglegram(scenes[0], scenes[1], found.n_crossings)


def _shared_clusters(tree: Tree, other: Tree) -> Bools:
    shared = tree.shared_with(other).copy()
    shared[: tree.n_items] = shared[-1] = False
    return shared


def _numbered_along(groups: Ints, items: Ints) -> Ints:
    """Renumber the groups in the order of these items, so that neighbours differ in colour."""
    along = groups[items]
    along[along != NO_GROUP] = numbered(along[along != NO_GROUP])
    return along[inverse(items)]


def draw_tanglegram(
    ax: Axes, pair: Tanglegram, scale: Scale, title: str | None, can_grow: bool
) -> Bbox:
    """Draw the trees, their labels if all fit, and the links. Return their box, in pixels."""
    tree, n = pair.left.tree, pair.left.tree.n_items
    width, height = np.multiply(ax.bbox.size, 72 / ax.figure.dpi)
    if can_grow:
        height = length_for(n)
    texts = list(map(display_text, tree.labels)) if height / n >= LEGIBLE_PITCH else []
    margin = FONT * text_widths(texts).max(initial=0) + 2 * _GAP
    if can_grow:
        fill_figure(ax, width := 2 * (_TREE_DEPTH + margin) + _LINK_SPAN, height)
    margin = min(margin, width / 3)
    depth = (width - 2 * margin) * _TREE_DEPTH / (2 * _TREE_DEPTH + _LINK_SPAN)
    ax.set(xlim=(0, width), ylim=(n, 0))
    ax.set_axis_off()

    edges = np.arange(n + 1.0)
    for scene, is_right in (pair.left, False), (pair.right, True):
        inset = ax.inset_axes((is_right * (1 - depth / width), 0, depth / width, 1))
        heights = height_axis(scene.tree, np.arange(scene.tree.n_nodes), scale)
        canvas = Canvas(inset, heights, False, n, height / n, depth, is_right)
        canvas.set_limits(0, 0)
        draw_to_scale(scene, canvas, edges[:-1], edges[1:], bool(texts))
        draw_axis(canvas)
        draw_cuts(canvas)
        if texts:
            ordered = [texts[item] for item in scene.intervals.order()]
            draw_labels(canvas, ordered, edges[:-1] + 0.5, -_GAP, max_font=FONT)
    step = -(-n // _MAX_LINKS)
    _draw_links(
        ax, pair, pair.left.intervals.order()[::step], depth + margin, width - depth - margin
    )

    notes = [counted(pair.n_crossings, "crossing")]
    notes += [f"One line in {step:,} is drawn"] * (step > 1)
    entries = outcome_entries(pair.left) + [(Patch(visible=False), note) for note in notes]
    return draw_legends(ax, [LegendSpec("", entries)], draw_title(ax, title))


def _draw_links(ax: Axes, pair: Tanglegram, items: Ints, left: float, right: float) -> None:
    """Join each item's two places with a line that leaves and arrives level."""
    t = np.linspace(0, 1, 17)
    start, stop = (scene.intervals.start[items, None] + 0.5 for scene in (pair.left, pair.right))
    y = start + (stop - start) * t**2 * (3 - 2 * t)
    links = np.stack(np.broadcast_arrays(left + (right - left) * t, y), axis=-1)
    colors, thickness = pair.left.color[items], 0.9 if len(items) <= 100 else 0.4
    for color in np.unique(colors).tolist():
        style = line_style(color, faded=color == NO_GROUP) | {"linewidth": thickness}
        draw_path(ax, list(links[colors == color]), "links", **style)
