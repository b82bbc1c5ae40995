"""`plot`: a tree as a matplotlib figure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.data.labels import are_matched_by_label, in_order_of
from validtree.drawing.figure.axis import draw_axis
from validtree.drawing.figure.branches import draw_branches
from validtree.drawing.figure.canvas import Band, CircularCanvas
from validtree.drawing.figure.global_state import exclusive_matplotlib
from validtree.drawing.figure.heatmap import draw_color_bar, draw_heatmap
from validtree.drawing.figure.leaf_labels import draw_leaf_labels
from validtree.drawing.figure.legends import draw_legends, strip_legend, tree_legend
from validtree.drawing.figure.node_labels import draw_node_labels, node_label_space
from validtree.drawing.figure.size import Contents, DrawingArea
from validtree.drawing.figure.strips import STRIP_DEPTH, draw_strip
from validtree.drawing.figure.text import display_text, literal_style
from validtree.drawing.options import ORIENTATIONS
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import height_axis
from validtree.drawing.scene.layout import Layout, lay_out
from validtree.drawing.scene.node_values import chosen_values, values_title
from validtree.drawing.scene.scene import Scene, compose
from validtree.drawing.scene.strips import Strip, StripChoice, known_annotations, strips_for
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.matching import as_tree, matched
from validtree.tree.tree import Tree

_GAP = 3.0
_BORDER = 6.0
_MAX_TITLE_LENGTH = 120


def plot(
    tree: Tree | ArrayLike,
    data: Any = None,
    ax: Axes | Figure | None = None,
    *,
    orientation: str = "sideways",
    color: Color = "auto",
    annotations: StripChoice = None,
    values: str | Iterable[str] | None = None,
    heatmap: bool = True,
    max_leaves: int | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a tree as a dendrogram, with as many branches at each node as it has children.

    The clusters that passed an audit, or have a `bp` of 95% or more, are solid and the rest faded.
    In a large tree, small clusters and loose items collapse into wedges with counts.

    Args:
        tree: A tree, or a SciPy linkage matrix.
        data: What the tree was made from. Similar siblings then stand side by side, and the
            reordered matrix is drawn beside the tree with the clusters boxed.
        ax: The axes to draw in; the tree is collapsed to fit. An empty `Figure`, or by default
            a new one of pyplot's, is given the size that the tree needs.
        orientation: `"sideways"`, `"upright"` or `"circular"`, which has no heatmap.
        color: `"groups"` for `tree.groups()`, a number k for `tree.cut(k)`, a whole number for each
            item (negative for no colour), or `"none"`. Group g has `PALETTE[g]` if there are at
            most eight. `"auto"` colours the groups, unless the tree is binary by construction.
        annotations: Strips beside the leaves: names of the tree's or the data's annotations, or a
            mapping from a name to a value for each item. By default, the tree's own.
        values: The names of results to write at the clusters, such as `["au", "bp"]`, or of
            `"size"`, `"height"` or `"node"`. By default `bp`, if there is one.
        heatmap: With `False`, the data only orders the siblings.
        max_leaves: Collapse the tree to this many labels, at most 1,000, or 300 beside a heatmap.
            By default, to what is legible.
        title: A line of text above the figure.

    Returns:
        The axes. Unless it is circular, its height axis is in the units that it names.
    """
    check_choice("orientation", orientation, ORIENTATIONS)
    if not isinstance(ax, Axes | Figure | None):
        raise InputError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    given = as_tree(tree)
    tree, data = (given, None) if data is None else matched(given, data)
    was_reordered = are_matched_by_label(given, tree) and given.labels != tree.labels
    annotations = _aligned(tree, was_reordered, color, annotations)
    extras = _Extras(
        strips_for(annotations, known_annotations(tree, data), tree.n_items),
        chosen_values(tree, values),
        data if heatmap and orientation != "circular" and tree.n_items > 1 else None,
        None if title is None else str(title),
    )
    area = DrawingArea.of(ax if isinstance(ax, Axes) else None, orientation)
    leaves = area.max_leaves(tree.n_items, max_leaves, extras.heatmap_data is not None)
    scene = compose(tree, data, color, leaves, fill=max_leaves is not None)

    with exclusive_matplotlib():
        axes = ax if isinstance(ax, Axes) else _new_axes(ax)
        drawn = _draw(axes, scene, lay_out(scene.collapsed, leaves), extras, area)
        if axes is not ax:
            _fit_figure(axes, drawn)
        if ax is None:
            # Keeps in view what the caller adds, and follows a window that is resized.
            axes.figure.set_layout_engine("tight", pad=0.6)  # type: ignore[union-attr]
    return axes


def _aligned(tree: Tree, was_reordered: bool, color: Color, annotations: Any) -> Any:
    """Return the annotations in the order of the tree's items.

    Columns that are indexed by label follow the items. Plain ones, and a colour for each item, are
    refused if the tree `was_reordered` to match the data.
    """
    columns = dict(annotations) if hasattr(annotations, "items") else {}
    by_position = np.ndim(color) > 0 or not all(
        hasattr(column, "iloc") and set(map(str, column.index)) == set(tree.labels)
        for column in columns.values()
    )
    if by_position and was_reordered:
        raise InputError(
            "The tree and the data list the items in different orders, so a value for each item "
            "is ambiguous. Use tree.reorder(data.labels) first."
        )
    return {
        name: in_order_of(tree.labels, column) for name, column in columns.items()
    } or annotations


class _Extras(NamedTuple):
    """What is drawn besides the tree."""

    strips: list[Strip]
    values: list[str]
    heatmap_data: Data | None
    title: str | None


def _new_axes(figure: Figure | None) -> Axes:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_layout_engine("none")
    return figure.add_subplot()


def _draw(ax: Axes, scene: Scene, layout: Layout, extras: _Extras, area: DrawingArea) -> Bbox:
    """Draw tree, strips, heatmap and labels, from the root outward. Return their box, in pixels."""
    n_values, has_heatmap = len(extras.values), extras.heatmap_data is not None
    below = len(extras.strips) * (STRIP_DEPTH + _GAP)  # points taken below the tips, so far
    above = _GAP + node_label_space(n_values, upright=area.orientation == "upright")
    heights = height_axis(scene.tree, scene.collapsed.full_node)
    contents = Contents(layout.edges[-1], below + above, has_heatmap, n_values)
    canvas, heatmap_depth = area.canvas(ax, heights, contents)

    lines, heatmap = draw_branches(scene, layout, canvas), None
    if extras.values and lines:
        draw_node_labels(scene, layout, canvas, extras.values, lines)
    for row, strip in enumerate(extras.strips):
        draw_strip(scene, layout, canvas, strip, top=-_GAP - row * (STRIP_DEPTH + _GAP))
    if extras.heatmap_data is not None:
        band = Band(-below - _GAP, heatmap_depth)
        heatmap = draw_heatmap(scene, layout, canvas, extras.heatmap_data, band)
        below += _GAP + heatmap_depth
    label_ends = draw_leaf_labels(scene, layout, canvas, up=-below - _GAP)

    notes = [values_title(scene.tree, extras.values)] if extras.values else []
    if isinstance(canvas, CircularCanvas):
        below = max(below, abs(label_ends).max() - canvas.radius)
        notes.append(f"Rings: {heights.name}")
    size = canvas.set_limits(below, above)
    if area.size is None:
        _resize(ax, Bbox([(0, 0), size]), Bbox([(0, 0), size]))
    draw_axis(canvas)
    if heatmap is not None:
        draw_color_bar(canvas, heatmap)
    if extras.title is not None:
        title = display_text(extras.title, _MAX_TITLE_LENGTH)
        ax.set_title(title, loc="left", y=1, fontsize=10, **literal_style([title]))
    legends = [tree_legend(scene, notes), *map(strip_legend, extras.strips)]
    return draw_legends(ax, legends, ax.get_tightbbox() or ax.bbox)


def _fit_figure(ax: Axes, drawn: Bbox) -> None:
    """Make the figure just large enough for what is drawn."""
    to_points = Affine2D().scale(72 / ax.figure.dpi)
    _resize(ax, drawn.transformed(to_points).padded(_BORDER), ax.bbox.transformed(to_points))


def _resize(ax: Axes, page: Bbox, inner: Bbox) -> None:
    """Give the figure the size of `page`, and the axes the place of `inner` in it, in points."""
    figure = cast(Figure, ax.figure)
    figure.set_size_inches(page.width / 72, page.height / 72)
    (left, bottom), (right, top) = (inner.get_points() - page.p0) / page.size
    figure.subplots_adjust(left, bottom, right, top)
