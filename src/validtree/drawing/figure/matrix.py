"""The data in the order of the tree, with the clusters boxed, and its colour bar."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox

from validtree.data.base import Data
from validtree.data.matrix.graph import Graph
from validtree.drawing.figure.axis import MARGIN, TICK_STYLE
from validtree.drawing.figure.branches import line_style
from validtree.drawing.figure.canvas import Band, Canvas
from validtree.drawing.figure.text.fonts import FONT, display_text, literal_style
from validtree.drawing.palette import PALETTE
from validtree.drawing.quantities import distance_name
from validtree.drawing.scene.block_means import block_means
from validtree.drawing.scene.colors import group_roots, is_selective
from validtree.drawing.scene.height_axis import needs_logarithm
from validtree.drawing.scene.layout import CELLS_PER_LEAF, Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.tree.marks import NO_GROUP

# Nearly grey, so that a box of any colour stands out. Dark is close, whatever the data's kind.
_COLORMAP = LinearSegmentedColormap.from_list("close", ["#1F2733", "#76828F", "#D3D8DD", "#FFFFFF"])
_PLAIN_BOX: dict[str, Any] = {"edgecolor": (PALETTE[1], 0.7), "fill": False, "linewidth": 0.5}
_BULK = (0.002, 0.998)
_INFINITY_GAP = 0.5  # as a fraction of the finite distances' range
_MAX_FRACTION_OF_PARENT = 0.8
_USUAL_CELLS, _MAX_CELLS = 300, 1200
_BAR_WIDTH, _MAX_BAR_LENGTH = 6.0, 150.0


class Heatmap(NamedTuple):
    """A heatmap that has been drawn, what it shows, and at which ends its scale is cut short."""

    image: AxesImage
    name: str
    band: Band
    extend: str


def draw_heatmap(
    scene: Scene, layout: Layout, canvas: Canvas, data: Data, band: Band, clip: float | None
) -> Heatmap:
    """Draw the matrix and its boxes in a band beside the leaves. Distances are shaded to `clip`."""
    block_of_cell, indptr = _cell_blocks(scene, layout)
    values = data.sign * block_means(data, scene.items_by_leaf, indptr, sample=1)
    is_coarse = len(values) < data.n_items
    is_network = isinstance(data.source, Graph) and data.sign < 0
    is_log = is_network and (is_coarse or needs_logarithm(values[values > 0]))
    is_sampled = is_coarse and not isinstance(data.source, Graph)
    norm = _norm(values, is_log, is_sampled)
    low, high = np.array([norm.vmin, norm.vmax], dtype=float)
    if is_clipped := clip is not None and data.sign > 0 and low < clip < high:
        norm.vmax = high = clip
    cells = np.clip(np.where(np.isnan(values), low if data.sign > 0 else high, values), low, high)
    (x0, y0), (x1, y1) = canvas.to_data([0, canvas.length], [band.top, band.top - band.depth])
    image = canvas.ax.imshow(
        cells[np.ix_(block_of_cell, block_of_cell)],
        cmap=_COLORMAP if data.sign > 0 else _COLORMAP.reversed(),
        norm=norm,
        extent=(x0, x1, y1, y0),
        origin="upper",
        aspect="auto",
        interpolation="none",
    )
    _draw_boxes(scene, layout, canvas, band)
    extend = "both" if is_sampled else "max" if is_log or is_clipped else "neither"
    return Heatmap(image, _quantity_name(data, is_coarse), band, extend)


def draw_color_bar(canvas: Canvas, heatmap: Heatmap) -> None:
    """Draw the bar past the last leaf, by the heatmap's middle. The axes' limits must be set."""
    ax, (image, name, band, extend) = canvas.ax, heatmap
    half = min(0.4 * band.depth, _MAX_BAR_LENGTH / 2)
    along = canvas.length + np.array([MARGIN, MARGIN + _BAR_WIDTH]) / canvas.pitch
    up = band.top - band.depth / 2 + np.array([-half, half])
    corners = ax.transLimits.transform(canvas.to_data(along, up))
    bar = ax.figure.colorbar(
        image,
        cax=ax.inset_axes(Bbox(np.sort(corners, axis=0)).bounds),
        orientation="vertical" if canvas.upright else "horizontal",
        extend=extend,
    )
    bar.outline.set_linewidth(0.4)
    bar.minorticks_off()
    bar.ax.tick_params("both", **TICK_STYLE)
    bar.set_label(display_text(name), fontsize=FONT, **literal_style([name]))


def _cell_blocks(scene: Scene, layout: Layout) -> tuple[Ints, Ints]:
    """Return the block that each row of cells shows, and the blocks' `indptr` among the items."""
    sizes = scene.collapsed.leaf_sizes
    if sizes.max() == 1:
        return np.arange(len(sizes)), np.arange(len(sizes) + 1)
    # A picture of few wedges is still as large as any other, and gets as many cells.
    per_leaf = CELLS_PER_LEAF * max(1, int(_USUAL_CELLS / CELLS_PER_LEAF / layout.edges[-1]))
    n_cells = min(_MAX_CELLS, round(layout.edges[-1] * per_leaf))
    cell_edges = np.linspace(0, layout.edges[-1], n_cells, endpoint=False) + 1e-9
    first_item = np.interp(cell_edges, layout.edges, np.cumsum([0, *sizes])).astype(np.int64)
    starts, block_of_cell = np.unique(first_item, return_inverse=True)
    return block_of_cell, np.append(starts, sizes.sum())


def _norm(values: Floats, logarithmic: bool, is_sampled: bool) -> Normalize:
    """Return the mapping of these values to the colour map."""
    usable = values[np.isfinite(values) & ((values > 0) | (not logarithmic))]
    if not len(usable):
        return Normalize(0, 1)
    low, high = usable.min(), usable.max()
    if logarithmic:
        # The faintest edge is darker than none, and a few small cliques do not set the range.
        return LogNorm(low / 4, np.quantile(usable, 0.99))
    if is_sampled and np.ptp(bulk := np.quantile(usable, _BULK)):  # so that outliers do not set it
        low, high = bulk
    if np.isposinf(values).any():
        high += _INFINITY_GAP * (high - low or high)  # so that only an infinite distance is white
    if low == high:
        low, high = min(usable.min(), 0), max(usable.max(), 0)
    return Normalize(low, high if high > low else 1)


def _quantity_name(data: Data, is_coarse: bool) -> str:
    metric = getattr(data, "metric", None)
    metric = getattr(metric, "__name__", metric)
    name = distance_name(metric, data.read_settings or {}) if data.sign > 0 else "Similarity"
    if not is_coarse:
        return name
    return f"Mean {name.lower()}" if isinstance(data.source, Graph) else f"{name}, sampled items"


def _draw_boxes(scene: Scene, layout: Layout, canvas: Canvas, band: Band) -> None:
    """Box the clusters that are claimed or, in a plain linkage tree, those unlike their parents."""

    def square(low: float, high: float) -> Floats:
        top, bottom = band.top - band.depth * np.array([low, high]) / canvas.length
        return canvas.rectangle(low, high, top, bottom)

    tree, node, by_color = scene.tree, scene.collapsed.full_node, defaultdict(list)
    claimed = scene.shows_cluster & _is_claimed(scene)[node]
    stands_out = tree.size[node] < _MAX_FRACTION_OF_PARENT * tree.size[tree.parent[node]]
    is_plain = not claimed.any() and scene.tested is None
    for box in np.flatnonzero(scene.shows_cluster & stands_out if is_plain else claimed):
        by_color[int(scene.color[node[box]])].append(square(layout.low[box], layout.high[box]))
    for color, outlines in by_color.items():
        style = _PLAIN_BOX if is_plain else line_style(color, faded=False)
        canvas.draw_lines(outlines, "boxes", **style)
    canvas.draw_lines([square(0, canvas.length)], "border", **line_style(NO_GROUP, faded=True))


def _is_claimed(scene: Scene) -> Bools:
    """Mark the coloured groups, the clusters that passed a test, and all of a selective tree's."""
    claimed: Bools = group_roots(scene.tree, scene.group) | is_selective(scene.tree)
    return claimed if scene.tested is None else claimed | scene.tested.passed
