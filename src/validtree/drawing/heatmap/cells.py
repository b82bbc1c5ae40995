"""A heatmap's cells as one image, with their colour scale and its bar."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, Normalize, PowerNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from validtree.drawing.figure.axis import TICK_STYLE
from validtree.drawing.figure.text.fonts import FONT, literal_style
from validtree.drawing.heatmap.side import NO_BLOCK, Side
from validtree.drawing.heatmap.table import Table
from validtree.drawing.number_format import typeset
from validtree.drawing.quantities import PLAIN_VALUE
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, check_choice

GAP_COLOR = "#8C8C8C"
_CLIPPED = 0.01  # the share of values that may lie beyond the scale, so that outliers do not set it
_SHADES = 1023  # so that only a millionth of the scale is as white as 0
_MAX_SAMPLE = 1_000_000
_BAR_WIDTH, _BAR_LENGTH, _BAR_HEADING = 8.0, 72.0, 18.0


class ColorScale(NamedTuple):
    """How values become colours, and at which ends some lie beyond it."""

    cmap: Colormap
    norm: Normalize
    extend: str


def color_scale(
    table: Table, values: Floats, cmap: str | Colormap | None, limits: tuple[float, float] | None
) -> ColorScale:
    """Return a scale for a table's `values`, or for their means.

    It diverges from 0 if they have both signs, and else runs one way. For abundances it is white at
    0, so that a low count differs from none, and follows the square root of untransformed ones.
    """
    known = values[np.isfinite(values)]
    least, most = (known.min(), known.max()) if len(known) else (0, 0)
    if limits is None:
        low, high = _default_limits(table, known, least, most)
    elif (
        np.shape(limits) == (2,)
        and np.asarray(limits).dtype.kind in "iuf"
        and -np.inf < limits[0] < limits[1] < np.inf
    ):
        low, high = limits
    else:
        raise InputError(f"limits must be a lower and a higher number; got {limits!r}.")
    is_white_at_0 = cmap is None and low == 0 and table.holds_abundances
    is_root = is_white_at_0 and table.name == PLAIN_VALUE
    if is_white_at_0:
        shades = colormaps["YlGnBu"](np.linspace(0.08, 1, _SHADES))
        cmap = ListedColormap(np.vstack([np.ones(4), shades]))
    elif cmap is None:
        cmap = "RdBu_r" if low < 0 < high else "YlGnBu_r" if _is_distances(table) else "YlGnBu"
        if low < 0 < high:  # the part of the map that puts white at 0
            first, last = (1 + np.array([low, high]) / max(-low, high)) / 2
            cmap = ListedColormap(colormaps[cmap](np.linspace(first, last, 255)))
    if not isinstance(cmap, Colormap):
        check_choice("cmap", cmap, list(colormaps))
    extend = ("neither", "min", "max", "both")[int(least < low) + 2 * int(most > high)]
    norm = PowerNorm(0.5, low, high) if is_root else Normalize(low, high)
    return ColorScale(colormaps.get_cmap(cmap), norm, extend)


def _is_distances(table: Table) -> bool:
    return table.items.kind == "distances"


def _default_limits(table: Table, known: Floats, least: float, most: float) -> tuple[float, float]:
    if least == most:
        return min(least, 0), max(most, 0) or (0 if least else 1)
    if table.is_of_pairs:  # pairs, among which the close ones matter most
        reach = max(-least, most)
        return (-reach, reach) if least < 0 else (least, most)
    sample = known[:: 1 + len(known) // _MAX_SAMPLE]
    if least < 0 < most:
        reach = np.quantile(abs(sample), 1 - _CLIPPED, method="higher") or max(-least, most)
        return -reach, reach
    low = np.quantile(sample, _CLIPPED / 2, method="lower")
    high = np.quantile(sample, 1 - _CLIPPED / 2, method="higher")
    return (low, high) if low < high else (least, most)


def block_means(values: Floats, rows: Side, columns: Side) -> Floats:
    """Return the mean of each block of rows in each block of columns; NaN if it is all gaps."""
    row_starts, column_starts = rows.blocks()[0], columns.blocks()[0]
    ordered = values[np.ix_(rows.order, columns.order)]
    is_known = ~np.isnan(ordered)
    sums, counts = (
        np.add.reduceat(np.add.reduceat(part, row_starts, 0, float), column_starts, 1)
        for part in (np.where(is_known, ordered, 0), is_known)
    )
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def draw_cells(
    ax: Axes, means: Floats, rows: Side, columns: Side, scale: ColorScale
) -> tuple[AxesImage, bool]:
    """Draw the blocks' means, and return their image and whether any of them is missing."""
    row_of, column_of = rows.blocks()[1], columns.blocks()[1]
    pixels = means[np.ix_(row_of, column_of)]
    is_space = (row_of == NO_BLOCK)[:, None] | (column_of == NO_BLOCK)
    is_missing = np.isnan(pixels) & ~is_space

    def draw(cells: Floats, cmap: Colormap, norm: Normalize | None) -> AxesImage:
        extent = (0, columns.length, rows.length, 0)
        cmap = cmap.with_extremes(bad="none")
        return ax.imshow(
            cells, cmap, norm, aspect="auto", interpolation="none", origin="upper", extent=extent
        )

    image = draw(np.where(is_space, np.nan, pixels), scale.cmap, scale.norm)
    if is_missing.any():
        draw(np.where(is_missing, 0, np.nan), ListedColormap([GAP_COLOR]), None)
    return image, bool(is_missing.any())


def draw_color_bar(ax: Axes, image: AxesImage, name: str, extend: str, left: float) -> Bbox:
    """Draw the bar level with the first row, from `left` in points. Return its box in pixels."""
    corners = np.array([(left, 0), (left + _BAR_WIDTH, _BAR_LENGTH)]) + np.array([0, _BAR_HEADING])
    (x0, y1), (x1, y0) = ax.transLimits.transform(corners)
    bar = ax.figure.colorbar(
        image,
        cax=ax.inset_axes((x0, y0, x1 - x0, y1 - y0)),
        extend=extend,
        ticks=MaxNLocator(5, steps=[1, 2, 5, 10]),
        format=lambda value, _: typeset(f"{value + 0:,.12g}"),
    )
    bar.outline.set_linewidth(0.4)
    bar.ax.tick_params("both", **TICK_STYLE)
    heading = ax.text(left, 0, name, fontsize=FONT, va="top", **literal_style([name]))
    return Bbox.union([heading.get_window_extent(), bar.ax.get_tightbbox() or bar.ax.bbox])
