"""`heatmap`: items by features, with a tree on either side."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from validtree.data.base import Data
from validtree.drawing.figure.global_state import exclusive_matplotlib
from validtree.drawing.figure.sheet import draw_title, fill_figure, fit_figure, new_axes
from validtree.drawing.figure.text.legends import (
    LegendSpec,
    draw_legends_beside,
    outcome_entries,
    strip_legend,
)
from validtree.drawing.heatmap.cells import (
    GAP_COLOR,
    ColorScale,
    color_scale,
    draw_cells,
    draw_color_bar,
)
from validtree.drawing.heatmap.side import Side
from validtree.drawing.heatmap.table import Table, table_of
from validtree.drawing.heatmap.trees import TreeChoice, scene_for
from validtree.drawing.scene.scene import Scene
from validtree.drawing.scene.strips import Strip, StripChoice, strips_for
from validtree.drawing.scene.subject import aligned
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job

_LEGEND_GAP = 14.0
_SIZES = (0.5, 50)  # inches


def heatmap(
    data: Any,
    rows: TreeChoice = None,
    columns: TreeChoice = None,
    *,
    scale: str = "auto",
    row_groups: int | None = None,
    column_groups: int | None = None,
    annotations: StripChoice = None,
    column_annotations: StripChoice = None,
    cmap: str | Colormap | None = None,
    limits: tuple[float, float] | None = None,
    size: tuple[float, float] | None = None,
    title: str | None = None,
    figure: Figure | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Figure:
    """Draw items by features as a clustered heatmap, whose trees show the supported clusters.

    A tree's marked groups stand apart, under their numbers. Missing values are grey.

    Args:
        data: A table or `Points`, which may have gaps. Or a matrix of correlations, `Similarities`
            or `Distances`, whose columns follow its rows.
        rows: The items' tree or linkage matrix, or `False` to keep their order. By default, over
            100 items get the groups of `cluster`, and fewer a linkage tree with its valid clusters.
        columns: The same for the features, whose default is always such a linkage tree.
        scale: `"rows"` or `"columns"` for z-scores, or `"none"`. `"auto"` scales the columns if
            their means differ by more than their values do.
        row_groups: Divide the rows into this many groups.
        column_groups: The same for the columns.
        annotations: Strips beside the rows, as in `plot`.
        column_annotations: Strips above the columns: a mapping or frame with a value for each.
        cmap: A matplotlib colour map. By default, it diverges from 0 if values have both signs.
        limits: The values at the ends of the colour scale. By default, 99% of them lie within it.
        size: The width and height of the cells, in inches. Labels are shown if all of them fit.
        title: A line of text above the figure.
        figure: An empty figure to draw in and size. By default, a new one of pyplot's.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.
    """
    if not isinstance(figure, Figure | None):
        raise InputError(f"figure must be a matplotlib Figure; got {type(figure).__name__}.")
    width, height = _size_in_points(size)
    with job(n_jobs, progress):
        table = table_of(data, scale)
        colors = color_scale(table, cmap, limits)
        row_scene = column_scene = scene_for("rows", rows, row_groups, table.rows, table.values)
        if table.rows is not table.columns or columns is not None or column_groups is not None:
            by_column = table.columns, table.values.T
            column_scene = scene_for("columns", columns, column_groups, *by_column)
    row_strips = _strips(annotations, table.rows, row_scene, [])
    if table.rows is table.columns and column_annotations is None:
        column_strips = row_strips
    else:
        column_strips = _strips(column_annotations, table.columns, column_scene, row_strips)
    row_side = Side.of(table.rows, row_scene, row_strips, height)
    column_side = Side.of(table.columns, column_scene, column_strips, width)

    with exclusive_matplotlib():
        ax = new_axes(figure)
        fit_figure(ax, _draw(ax, table, row_side, column_side, colors, title))
    return ax.figure.figure


def _size_in_points(size: Any) -> tuple[float | None, float | None]:
    if size is None:
        return None, None
    inches, (least, most) = np.asarray(size), _SIZES
    is_pair = inches.shape == (2,) and inches.dtype.kind in "iuf"
    if not (is_pair and ((least <= inches) & (inches <= most)).all()):
        raise InputError(
            f"size needs a width and a height of {least} to {most} inches; got {size}."
        )
    return 72.0 * inches[0], 72.0 * inches[1]


def _strips(
    wanted: StripChoice, data: Data, scene: Scene | None, beside: list[Strip]
) -> list[Strip]:
    """Return a side's strips. Values without labels are in the order of the data."""
    known = (data if scene is None else scene.tree).annotations
    return strips_for(aligned(data.labels, wanted, False, "auto"), known, data.n_items, beside)


def _draw(
    ax: Axes, table: Table, rows: Side, columns: Side, colors: ColorScale, title: str | None
) -> Bbox:
    """Draw everything in points from the cells' upper left corner. Return its box, in pixels."""
    image, has_gaps = draw_cells(ax, table.values, rows, columns, colors)
    ax.set(xlim=(-rows.depth, columns.length), ylim=(rows.length, -columns.depth))
    ax.set_axis_off()
    fill_figure(ax, rows.depth + columns.length, columns.depth + rows.length)
    rows.draw(ax, upright=False, across=columns.length)
    columns.draw(ax, upright=True, across=rows.length)

    right = ax.transData.inverted().transform((ax.get_tightbbox() or ax.bbox).p1)[0]
    bar = draw_color_bar(ax, image, table.name, colors.extend, right + _LEGEND_GAP)
    beside = draw_legends_beside(ax, _legends(rows, columns, has_gaps), bar)
    return Bbox.union([beside, draw_title(ax, None if title is None else str(title))])


def _legends(rows: Side, columns: Side, has_gaps: bool) -> list[LegendSpec]:
    notes: list[tuple[Artist, str]] = [(Patch(color=GAP_COLOR), "missing")] if has_gaps else []
    for side, name in (rows, "rows"), (columns, "columns"):
        if side.width < 1:
            notes.append((Patch(visible=False), f"Means of {round(1 / side.width):,} {name}"))
    strips = rows.strips if rows.strips is columns.strips else rows.strips + columns.strips
    scenes = {"Rows": rows.scene, "Columns": columns.scene}
    if rows.scene is columns.scene:
        scenes = {"": rows.scene}
    trees = [LegendSpec(name, outcome_entries(scene)) for name, scene in scenes.items() if scene]
    return [LegendSpec("", notes), *map(strip_legend, strips), *trees]
