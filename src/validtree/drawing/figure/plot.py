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
from validtree.data.coerce import as_data
from validtree.data.labels import in_order_of
from validtree.drawing.figure.branches import draw_branches
from validtree.drawing.figure.canvas import Disc
from validtree.drawing.figure.captions import draw_labels, draw_values, value_room
from validtree.drawing.figure.heatmap import draw_heatmap
from validtree.drawing.figure.legends import draw_keys, strip_key, tree_key
from validtree.drawing.figure.lettering import literal, shown
from validtree.drawing.figure.margins import STRIP, draw_axis, draw_color_bar, draw_strip
from validtree.drawing.figure.size import Room
from validtree.drawing.options import ORIENTATIONS
from validtree.drawing.scene.columns import chosen_values, values_title
from validtree.drawing.scene.emphasis import Color
from validtree.drawing.scene.layout import Layout, lay_out
from validtree.drawing.scene.scale import scale_of
from validtree.drawing.scene.scene import Scene, compose
from validtree.drawing.scene.strips import Strip, Wanted, known_notes, strips_for
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.matching import as_tree
from validtree.tree.tree import Tree

_GAP = 3.0
_BORDER = 6.0
_LONGEST_TITLE = 120


def plot(
    tree: Tree | ArrayLike,
    data: Any = None,
    ax: Axes | Figure | None = None,
    *,
    orientation: str = "sideways",
    color: Color = "auto",
    annotations: Wanted = None,
    values: str | Iterable[str] | None = None,
    heatmap: bool = True,
    max_leaves: int | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a tree as a dendrogram, with as many branches at each node as it has children.

    The clusters that passed an audit, or have a `bp` of 95% or more, are solid and the rest faded.
    In a large tree, small clusters and loose items fold into wedges with counts.

    Args:
        tree: A tree, or a SciPy linkage matrix.
        data: What the tree was made from. Similar siblings then stand side by side, and the
            reordered matrix is drawn beside the tree with the clusters boxed.
        ax: The axes to draw in, which the tree is folded to fit. An empty `Figure`, or by default a
            new one of pyplot's, is given the size that the tree needs.
        orientation: `"sideways"`, `"upright"` or `"circular"`, which has no heatmap.
        color: `"groups"` for `tree.groups()`, a number k for `tree.cut(k)`, a whole number for each
            item (negative for no colour), or `"none"`. Group g has `PALETTE[g]` if there are at
            most eight. `"auto"` colours the groups, unless the tree is binary by construction.
        annotations: Strips beside the leaves: names of the tree's or the data's annotations, or a
            mapping from a name to a value for each item. By default, the tree's own.
        values: The names of results to write at the clusters, such as `["au", "bp"]`, or of
            `"size"`, `"height"` or `"node"`. By default `bp`, if there is one.
        heatmap: With `False`, the data only orders the siblings.
        max_leaves: Fold the tree to this many labels, at most 1,000, or 300 beside a heatmap. By
            default, to what is legible.
        title: A line of text above the figure.

    Returns:
        The axes. Unless it is circular, its height axis is in the units that it names.
    """
    check_choice("orientation", orientation, ORIENTATIONS)
    if not isinstance(ax, Axes | Figure | None):
        raise InputError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    data = None if data is None else as_data(data)
    given = as_tree(tree)
    tree = as_tree(given, data)
    annotations = _aligned(given, tree, color, annotations)
    extras = _Extras(
        strips_for(annotations, known_notes(tree, data), tree.n_items),
        chosen_values(tree, values),
        data if heatmap and orientation != "circular" and tree.n_items > 1 else None,
        None if title is None else str(title),
    )
    room = Room.of(ax if isinstance(ax, Axes) else None, orientation)
    leaves = room.leaves_for(tree.n_items, max_leaves, extras.matrix is not None)
    scene = compose(tree, data, color, leaves, fill=max_leaves is not None)

    axes = ax if isinstance(ax, Axes) else _new_axes(ax)
    drawn = _draw(axes, scene, lay_out(scene.sketch, leaves), extras, room)
    if axes is not ax:
        _enclose(axes, drawn)
    if ax is None:
        # Keeps in view what the caller adds, and follows a window that is resized.
        axes.figure.set_layout_engine("tight", pad=0.6)  # type: ignore[union-attr]
    return axes


def _aligned(given: Tree, tree: Tree, color: Color, annotations: Any) -> Any:
    """Columns indexed by label follow the items. Plain ones need the tree and data to agree."""
    columns = dict(annotations) if hasattr(annotations, "items") else {}
    by_position = np.ndim(color) > 0 or not all(
        hasattr(column, "iloc") and set(map(str, column.index)) == set(tree.labels)
        for column in columns.values()
    )
    if by_position and given.has_labels and given.labels != tree.labels:
        raise InputError(
            "The tree and the data list the items in different orders, so a value for each item "
            "is ambiguous. Use tree.reorder(data.labels) first."
        )
    return {name: in_order_of(tree.labels, notes) for name, notes in columns.items()} or annotations


class _Extras(NamedTuple):
    strips: list[Strip]
    values: list[str]
    matrix: Data | None
    title: str | None


def _new_axes(figure: Figure | None) -> Axes:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_layout_engine("none")
    return figure.add_subplot()


def _draw(ax: Axes, scene: Scene, layout: Layout, extras: _Extras, room: Room) -> Bbox:
    """From the root outward: tree, strips, heatmap, labels. Returns their box, in pixels."""
    has_heatmap = extras.matrix is not None
    reach = len(extras.strips) * (STRIP + _GAP)
    scale, n_values = scale_of(scene.tree, scene.sketch.node), len(extras.values)
    headroom = _GAP + value_room(n_values, upright=room.orientation == "upright")
    canvas, side = room.canvas(ax, scale, layout.edges[-1], reach + headroom, has_heatmap, n_values)
    lines = draw_branches(scene, layout, canvas)
    if extras.values and lines:
        draw_values(scene, layout, canvas, extras.values, lines)
    for row, strip in enumerate(extras.strips):
        draw_strip(strip, scene, layout, canvas, top=-_GAP - row * (STRIP + _GAP))
    heatmap_top = -reach - _GAP
    if extras.matrix is not None:
        shading = draw_heatmap(scene, layout, canvas, extras.matrix, heatmap_top, side)
        reach += _GAP + side
    label_ends = draw_labels(scene, layout, canvas, up=-reach - _GAP)

    notes = [values_title(scene.tree, extras.values)] if extras.values else []
    if isinstance(canvas, Disc):
        reach = max(reach, abs(label_ends).max() - canvas.radius)
        notes.append(f"Rings: {canvas.scale.name}")
    size = canvas.frame(reach, headroom)
    if room.size is None:
        _resize(ax, Bbox([(0, 0), size]), Bbox([(0, 0), size]))
    draw_axis(canvas)
    if has_heatmap:
        draw_color_bar(*shading, canvas, heatmap_top, side)
    if extras.title is not None:
        title = shown(extras.title, _LONGEST_TITLE)
        ax.set_title(title, loc="left", y=1, fontsize=10, **literal([title]))
    keys = [tree_key(scene, notes), *map(strip_key, extras.strips)]
    return draw_keys(ax, keys, ax.get_tightbbox() or ax.bbox)


def _enclose(ax: Axes, drawn: Bbox) -> None:
    """Make the figure just large enough for what is drawn."""
    to_points = Affine2D().scale(72 / ax.figure.dpi)
    _resize(ax, drawn.transformed(to_points).padded(_BORDER), ax.bbox.transformed(to_points))


def _resize(ax: Axes, page: Bbox, inner: Bbox) -> None:
    """Give the figure the size of `page`, and the axes the place of `inner` in it, in points."""
    figure = cast(Figure, ax.figure)
    figure.set_size_inches(page.width / 72, page.height / 72)
    (left, bottom), (right, top) = (inner.get_points() - page.p0) / page.size
    figure.subplots_adjust(left, bottom, right, top)
