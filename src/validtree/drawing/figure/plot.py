"""`plot`: a tree as a matplotlib figure."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.drawing.figure.axis import draw_axis, draw_cuts
from validtree.drawing.figure.branches import draw_branches
from validtree.drawing.figure.canvas import Band, CircularCanvas
from validtree.drawing.figure.global_state import exclusive_matplotlib
from validtree.drawing.figure.item_map import draw_map
from validtree.drawing.figure.matrix import draw_color_bar, draw_heatmap
from validtree.drawing.figure.sheet import draw_title, fill_figure, fit_figure, new_axes
from validtree.drawing.figure.size import Contents, DrawingArea
from validtree.drawing.figure.strips import (
    STRIP_GAP,
    class_spans,
    draw_group_strip,
    draw_strip,
    group_spans,
    group_strip_space,
    strip_tops,
)
from validtree.drawing.figure.text.leaf_labels import draw_labels, leaf_texts
from validtree.drawing.figure.text.legends import draw_legends, strip_legend, tree_legend
from validtree.drawing.figure.text.node_labels import draw_node_labels, node_label_space
from validtree.drawing.items.places import Coordinates, Places, places_of
from validtree.drawing.items.strips import ClassColors, Strip, StripChoice
from validtree.drawing.options import ORIENTATIONS
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import Scale, height_axis
from validtree.drawing.scene.layout import Layout, lay_out
from validtree.drawing.scene.leaf_order import Order
from validtree.drawing.scene.node_values import chosen_values, values_title
from validtree.drawing.scene.scene import Scene, compose
from validtree.drawing.scene.subject import subject_of
from validtree.drawing.tanglegram.draw import draw_tanglegram, tanglegram_of
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.matching import as_tree
from validtree.tree.tree import Tree


def plot(
    tree: Tree | ArrayLike,
    data: Any = None,
    ax: Axes | Figure | None = None,
    *,
    orientation: str = "sideways",
    color: Color = "auto",
    annotations: StripChoice = None,
    class_colors: ClassColors = None,
    values: str | Iterable[str] | None = None,
    heatmap: bool = True,
    max_leaves: int | None = None,
    title: str | None = None,
    level: int | None = None,
    order: Order = "auto",
    flip: bool = False,
    cuts: float | Iterable[float] | None = None,
    log: bool = False,
    clip: float | None = None,
    coordinates: Coordinates = None,
    against: Tree | ArrayLike | None = None,
) -> Axes:
    """Draw a tree as a dendrogram, with as many branches at each node as it has children.

    Marked groups have their numbers beside them and, if collapsed, their sizes, how sure they are
    and what sets them apart. The clusters that are distinct, passed an audit, or have a `bp` of 95%
    or more are solid, and the rest faded. In a large tree, small clusters and loose items collapse
    into wedges with counts.

    Args:
        tree: A tree, or a SciPy linkage matrix.
        data: What the tree was made from. Similar siblings then stand side by side, and the
            reordered matrix is drawn beside the tree with the clusters boxed.
        ax: The axes to draw in; the tree is collapsed to fit. An empty `Figure`, or by default
            a new one of pyplot's, is given the size that the tree needs.
        orientation: `"sideways"`, `"upright"` or `"circular"`, which has no heatmap.
        color: `"groups"` for `tree.groups()`, a number k for `tree.cut(k)`, a whole number for each
            item (negative for no colour), or `"none"`. Group g has `PALETTE[g % 20]`.
            `"auto"` colours the marked groups, or those at the highest of the `cuts`, or else the
            main clusters, unless the tree is binary by construction.
        annotations: Strips beside the leaves: names of the tree's or the data's annotations, or a
            mapping from a name to a value for each item. By default, up to four of the tree's own.
        class_colors: Colours for some of the strips' classes, such as `{"Normal": "green"}`.
        values: The names of results to write at the clusters, such as `["au", "bp"]`, or of
            `"size"`, `"height"` or `"node"`. By default `bp`, if there is one.
        heatmap: With `False`, the data only orders the siblings.
        max_leaves: Collapse the tree to this many labels, at most 1,000, or 300 beside a heatmap.
            By default, to what is legible.
        title: A line of text above the figure.
        level: Which of `tree.levels()` to show as the groups.
        order: `"items"` to keep the items as they are numbered, or a list of all their labels.
            `"auto"` chooses, but keeps the sequence of `connectivity="ordered"`.
        flip: Put the root on the right, or at the bottom.
        cuts: Heights at which to draw a line across the tree. By default, those at which its
            groups were cut.
        log: Make the height axis logarithmic.
        clip: End the axis at this height. The clusters beyond it are drawn at one level. By
            default, twice the highest of the tree's own cuts, if they are all low.
        coordinates: Draw the groups on a map of the items, in place of the matrix: an n × 2 table,
            the names of two features or annotations, a key of an `AnnData`'s `obsm`, or `"auto"`
            for its UMAP or else two principal components.
        against: A second tree over the same items, to draw a tanglegram. It takes only `ax`,
            `title`, `order` for the first tree, and `cuts`, `log` and `clip` for both.

    Returns:
        The axes. A straight, linear height axis of one tree is in the units that it names.
    """
    check_choice("orientation", orientation, ORIENTATIONS)
    if not isinstance(ax, Axes | Figure | None):
        raise InputError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    scale = Scale.checked(log, clip, cuts)
    title = None if title is None else str(title)
    area = DrawingArea.of(ax if isinstance(ax, Axes) else None, orientation, flip)
    if against is not None:
        _refuse_beside_against(
            data=data is not None,
            orientation=orientation != "sideways",
            color=not isinstance(color, str) or color != "auto",
            annotations=annotations is not None or bool(class_colors),
            values=values is not None,
            max_leaves=max_leaves is not None,
            level=level is not None,
            flip=flip,
            coordinates=coordinates is not None,
        )
        pair = tanglegram_of(as_tree(tree), as_tree(against), order)
        return _on_axes(ax, lambda on: draw_tanglegram(on, pair, scale, title, area.size is None))

    tree, data, color, strips, scale, _ = subject_of(
        tree, data, color, annotations, class_colors, level, scale, coordinates
    )
    places = None if coordinates is None else places_of(tree, data, coordinates)
    if places is None and isinstance(coordinates, str):
        raise InputError("These items have no map of their own. Give their points, or coordinates.")
    has_matrix = heatmap and places is None and orientation != "circular" and tree.n_items > 1
    matrix = data if has_matrix else None
    has_room_for_words = orientation == "sideways" and area.size is None
    described = data if has_room_for_words else None
    extras = _Extras(strips, chosen_values(tree, values), matrix, described, places, scale, title)
    leaves = area.max_leaves(tree, max_leaves, matrix is not None)
    scene = compose(tree, data, color, leaves, max_leaves is not None, order)
    layout = lay_out(scene.collapsed, leaves)
    return _on_axes(ax, lambda on: _draw(on, scene, layout, extras, area))


def _refuse_beside_against(**is_given: bool) -> None:
    if given := [name for name in is_given if is_given[name]]:
        raise InputError(f"A tanglegram has no use for {' or '.join(given)}.")


def _on_axes(ax: Axes | Figure | None, draw: Callable[[Axes], Bbox]) -> Axes:
    """Draw in the axes that is given, or in a new one whose figure is then cut to size."""
    with exclusive_matplotlib():
        axes = ax if isinstance(ax, Axes) else new_axes(ax)
        drawn = draw(axes)
        if axes is not ax:
            fit_figure(axes, drawn)
        if ax is None:
            # Keeps in view what the caller adds, and follows a window that is resized.
            axes.figure.set_layout_engine("tight", pad=0.6)  # type: ignore[union-attr]
    return axes


class _Extras(NamedTuple):
    """What is drawn besides the tree."""

    strips: list[Strip]
    values: list[str]
    heatmap_data: Data | None
    described_data: Data | None
    places: Places | None
    scale: Scale
    title: str | None


def _draw(ax: Axes, scene: Scene, layout: Layout, extras: _Extras, area: DrawingArea) -> Bbox:
    """Draw tree, strips, heatmap and labels, from the root outward. Return their box, in pixels."""
    n_values, has_heatmap = len(extras.values), extras.heatmap_data is not None
    tops, below = strip_tops(len(extras.strips), 0)  # points taken below the tips, so far
    levels = scene.boxed_levels
    group_space = sum(map(group_strip_space, levels))
    above = STRIP_GAP + node_label_space(n_values, upright=area.orientation == "upright")
    heights = height_axis(scene.tree, scene.collapsed.full_node, extras.scale)
    contents = Contents(
        layout.edges[-1],
        below + group_space + above,
        has_heatmap,
        n_values,
        scene.has_group_wedges,
    )
    canvas, heatmap_depth = area.canvas(ax, heights, contents)

    lines, heatmap = draw_branches(scene, layout, canvas), None
    if extras.values and lines:
        draw_node_labels(scene, layout, canvas, extras.values, lines)
    draw_cuts(canvas)
    for strip, top in zip(extras.strips, tops, strict=True):
        draw_strip(canvas, strip, class_spans(scene, layout, strip), top)
    if extras.heatmap_data is not None:
        band = Band(-below - STRIP_GAP, heatmap_depth)
        heatmap = draw_heatmap(scene, layout, canvas, extras.heatmap_data, band, extras.scale.clip)
        below += STRIP_GAP + heatmap_depth
    for level in levels:
        draw_group_strip(
            scene, level, canvas, group_spans(scene, level, layout), -below - STRIP_GAP
        )
        below += group_strip_space(level)
    texts = leaf_texts(scene, extras.described_data)
    label_ends = draw_labels(canvas, texts, layout.along[: len(texts)], -below - STRIP_GAP)

    notes = [values_title(scene.tree, extras.values)] if extras.values else []
    if isinstance(canvas, CircularCanvas):
        below = max(below, abs(label_ends).max() - canvas.radius)
        notes.append(f"Rings: {heights.name}")
    size = canvas.set_limits(below, above)
    if area.size is None:
        fill_figure(ax, *size)
    draw_axis(canvas)
    if heatmap is not None:
        draw_color_bar(canvas, heatmap)
    legends = [tree_legend(scene, notes), *map(strip_legend, extras.strips)]
    drawn = draw_legends(ax, legends, draw_title(ax, extras.title))
    return drawn if extras.places is None else draw_map(ax, scene, extras.places, drawn)
