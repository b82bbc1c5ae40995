"""`heatmap`: items by features, with a tree on either side."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from validtree.data.arrow import named_columns
from validtree.drawing.figure.global_state import exclusive_matplotlib
from validtree.drawing.figure.sheet import draw_title, fill_figure, fit_figure, new_axes
from validtree.drawing.figure.text.legends import (
    LegendSpec,
    draw_legends,
    draw_legends_beside,
    outcome_entries,
    strip_legend,
)
from validtree.drawing.heatmap.cells import (
    GAP_COLOR,
    ColorScale,
    block_means,
    color_scale,
    draw_cells,
    draw_color_bar,
)
from validtree.drawing.heatmap.markers import Markers
from validtree.drawing.heatmap.means import write_means
from validtree.drawing.heatmap.side import Side
from validtree.drawing.heatmap.sides import Request, Showing, sides_of
from validtree.drawing.items.strips import ClassColors, StripChoice
from validtree.drawing.options import SCALES
from validtree.drawing.scene.subject import dense
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job
from validtree.tree.matching import as_tree
from validtree.tree.tree import Tree

_LEGEND_GAP = 14.0
_LEAST_HEIGHT_FOR_LEGENDS = 200.0  # beside the cells, and not under them
# Only a small group can have a larger mean z-score, and would leave the large groups pale.
_MEAN_REACH = 2.0
_SIZES = (0.5, 50)  # inches


def heatmap(
    data: Any,
    rows: Tree | ArrayLike | bool | None = None,
    columns: Tree | ArrayLike | bool | None = None,
    *,
    scale: str = "auto",
    means: bool = False,
    markers: Markers = None,
    row_groups: int | None = None,
    column_groups: int | None = None,
    annotations: StripChoice = None,
    column_annotations: StripChoice = None,
    class_colors: ClassColors = None,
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
        data: A table or `Points`, which may have gaps and, under Gower's distance, categories. An
            `AnnData` shows its genes, also if it is clustered on its components. A matrix
            of correlations, `Similarities` or `Distances` has columns that follow its rows.
        rows: The rows' tree or linkage matrix, or `False` to keep their order. By default, over
            100 rows get the groups of `cluster`, and fewer a linkage tree with its valid clusters.
        columns: The same for the columns. These are the features, unless this tree is of the items.
        scale: `"rows"` or `"columns"` for z-scores, or `"none"`. `"auto"` scales the features if
            their means differ by more than their values do; under a correlation, else the items.
        means: Show each group of items as one row of means, which are written in the features'
            own units if they fit.
        markers: Show only these features, or for each group so many of greatest effect size. An
            `AnnData` of over 100 genes shows up to five for each group by default.
        row_groups: Divide the rows into this many groups.
        column_groups: The same for the columns.
        annotations: Strips beside the rows, as in `plot`.
        column_annotations: Strips above the columns: a mapping or frame with a value for each.
        class_colors: Colours for some of the strips' classes, such as `{"Normal": "green"}`.
        cmap: A matplotlib colour map. By default, it diverges from 0 if values have both signs.
        limits: The values at the ends of the colour scale. By default, 99% of them lie within it,
            but that of mean z-scores ends at ±2 at most.
        size: The width and height of the cells, in inches. Labels are shown if all of them fit.
        title: A line of text above the figure.
        figure: An empty figure to draw in and size. By default, a new one of pyplot's.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        The figure. Its attributes `row_tree` and `column_tree` are the trees, marked with the
        groups that it numbers, or `None` for a side that has none.
    """
    if not isinstance(figure, Figure | None):
        raise InputError(f"figure must be a matplotlib Figure; got {type(figure).__name__}.")
    check_choice("scale", scale, SCALES)
    width, height = _size_in_points(size)
    annotations = named_columns(annotations)
    column_annotations = named_columns(column_annotations)
    requests = (
        Request("rows", _tree_or_flag(rows), row_groups, annotations, height),
        Request("columns", _tree_or_flag(columns), column_groups, column_annotations, width),
    )
    with job(n_jobs, progress):
        table, items, features, items_are_rows = sides_of(
            data, *requests, Showing(scale, means, markers, class_colors)
        )
    shown = block_means(table.values, items, features)
    if means and limits is None and table.scaled == "features" and (abs(shown) > _MEAN_REACH).any():
        limits = -_MEAN_REACH, _MEAN_REACH
    colors = color_scale(table, shown if means else table.values, cmap, limits)
    written = block_means(dense(table.unscaled), items, features) if means else None
    name = table.name
    if table.scaled != "none":
        name = f"z-score by {'row' if (table.scaled == 'items') == items_are_rows else 'column'}"
    if means:
        name = "Mean z-score" if table.scaled == "features" else f"{name}, mean"
    cells = _Cells(items, features, shown, written, name, colors)
    cells = cells if items_are_rows else cells.transposed()

    with exclusive_matplotlib():
        ax = new_axes(figure)
        fit_figure(ax, _draw(ax, cells, None if title is None else str(title)))
    figure = ax.figure.figure
    vars(figure).update(row_tree=_marked_tree(cells.rows), column_tree=_marked_tree(cells.columns))
    return figure


class _Cells(NamedTuple):
    """The two sides, and for each pair of their blocks the mean to colour and any to write."""

    rows: Side
    columns: Side
    shown: Floats
    written: Floats | None
    name: str
    colors: ColorScale

    def transposed(self) -> "_Cells":
        written = None if self.written is None else self.written.T
        return _Cells(self.columns, self.rows, self.shown.T, written, self.name, self.colors)


def _tree_or_flag(choice: Any) -> Tree | bool | None:
    return (
        False if choice is False else None if choice is None or choice is True else as_tree(choice)
    )


def _marked_tree(side: Side) -> Tree | None:
    """Return a side's tree, with the groups that are drawn as its own."""
    if side.scene is None:
        return None
    tree, level = side.scene.tree, side.scene.numbered
    if level is None or any(level is own for own in tree.marked_levels):
        return tree
    info = {name: value for name, value in tree.info.items() if name not in ("summary", "cut")}
    return tree.replace(marks=[level], default_level=0, info=info)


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


def _draw(ax: Axes, cells: _Cells, title: str | None) -> Bbox:
    """Draw everything in points from the cells' upper left corner. Return its box, in pixels."""
    rows, columns, colors = cells.rows, cells.columns, cells.colors
    image, has_gaps = draw_cells(ax, cells.shown, rows, columns, colors)
    notes: list[tuple[Artist, str]] = [(Patch(color=GAP_COLOR), "missing")] if has_gaps else []
    if cells.written is not None and write_means(ax, image, cells.written, rows, columns):
        notes.append((Patch(visible=False), "Numbers: means before scaling"))
    ax.set(xlim=(-rows.depth, columns.length), ylim=(rows.length, -columns.depth))
    ax.set_axis_off()
    fill_figure(ax, rows.depth + columns.length, columns.depth + rows.length)
    rows.draw(ax, upright=False, across=columns.length)
    columns.draw(ax, upright=True, across=rows.length)

    right = ax.transData.inverted().transform((ax.get_tightbbox() or ax.bbox).p1)[0]
    bar = draw_color_bar(ax, image, cells.name, colors.extend, right + _LEGEND_GAP)
    legends, drawn = _legends(rows, columns, notes), Bbox.union([bar, draw_title(ax, title)])
    if rows.length < _LEAST_HEIGHT_FOR_LEGENDS:
        return draw_legends(ax, legends, drawn)
    return Bbox.union([drawn, draw_legends_beside(ax, legends, bar)])


def _legends(rows: Side, columns: Side, notes: list[tuple[Artist, str]]) -> list[LegendSpec]:
    for side, name in (rows, "rows"), (columns, "columns"):
        if side.width < 1:
            notes.append((Patch(visible=False), f"Means of {round(1 / side.width):,} {name}"))
        if n_left := side.items.n_items - len(side.order):
            notes.append((Patch(visible=False), f"In no group, and not shown: {n_left:,}"))
    strips = rows.strips if rows.strips is columns.strips else rows.strips + columns.strips
    scenes = {"Rows": rows.scene, "Columns": columns.scene}
    if rows.scene is columns.scene:
        scenes = {"": rows.scene}
    trees = [
        LegendSpec(name, outcome_entries(scene), bool(scene.sureness))
        for name, scene in scenes.items()
        if scene
    ]
    return [LegendSpec("", notes), *map(strip_legend, strips), *trees]
