"""The data in the order of the tree, with the clusters boxed."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.image import AxesImage

from validtree.data.base import Data
from validtree.data.graph import Graph
from validtree.drawing.figure.branches import band, draw_lines, line_style
from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.palette import PALETTE
from validtree.drawing.scene.blocks import block_means
from validtree.drawing.scene.emphasis import NO_GROUP, is_selective
from validtree.drawing.scene.layout import CELLS_PER_LEAF, Layout
from validtree.drawing.scene.scale import is_crowded, measure_name
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Bools, Floats, Ints

# Nearly grey, so that a box of any colour stands out. Dark is close, whatever the data's kind.
_SHADES = LinearSegmentedColormap.from_list("close", ["#1F2733", "#76828F", "#D3D8DD", "#FFFFFF"])
_PLAIN_BOX: dict[str, Any] = {"edgecolor": (PALETTE[1], 0.7), "fill": False, "linewidth": 0.5}
_BEYOND = 0.5
_MOST_OF_PARENT = 0.8
_USUAL_CELLS, _MOST_CELLS = 300, 1200


def draw_heatmap(
    scene: Scene, layout: Layout, canvas: Canvas, data: Data, top: float, side: float
) -> tuple[AxesImage, str]:
    """Draw it from `top` down, `side` points deep. Returns the image and what its shades mean."""
    block_of_cell, bounds = _cells(scene, layout)
    values = data.sign * block_means(data, scene.items_by_leaf, bounds, sample=1)
    is_coarse = len(values) < data.n_items
    norm = _norm(
        values, logarithmic=_is_graph(data) and (is_coarse or is_crowded(values[values > 0]))
    )
    low, high = np.array([norm.vmin, norm.vmax], dtype=float)
    cells = np.clip(np.where(np.isnan(values), low if data.sign > 0 else high, values), low, high)
    (x0, y0), (x1, y1) = canvas.place([0, canvas.length], [top, top - side])
    image = canvas.ax.imshow(
        cells[np.ix_(block_of_cell, block_of_cell)],
        cmap=_SHADES if data.sign > 0 else _SHADES.reversed(),
        norm=norm,
        extent=(x0, x1, y1, y0),
        origin="upper",
        aspect="auto",
        interpolation="none",
    )
    _draw_boxes(scene, layout, canvas, top, side)
    return image, _meaning(data, is_coarse)


def _cells(scene: Scene, layout: Layout) -> tuple[Ints, Ints]:
    """The block of items that each row of cells shows, and the blocks' bounds among the items."""
    counts = scene.sketch.counts
    if counts.max() == 1:
        return np.arange(len(counts)), np.arange(len(counts) + 1)
    # A picture of few wedges is still as large as any other, and gets as many cells.
    per_leaf = CELLS_PER_LEAF * max(1, int(_USUAL_CELLS / CELLS_PER_LEAF / layout.edges[-1]))
    n_cells = min(_MOST_CELLS, round(layout.edges[-1] * per_leaf))
    cell_edges = np.linspace(0, layout.edges[-1], n_cells, endpoint=False) + 1e-9
    first_item = np.interp(cell_edges, layout.edges, np.cumsum([0, *counts])).astype(np.int64)
    firsts, block_of_cell = np.unique(first_item, return_inverse=True)
    return block_of_cell, np.append(firsts, counts.sum())


def _is_graph(data: Data) -> bool:
    return isinstance(data.source, Graph) and data.sign < 0


def _norm(values: Floats, logarithmic: bool) -> Normalize:
    shown = values[np.isfinite(values) & ((values > 0) | (not logarithmic))]
    if not len(shown):
        return Normalize(0, 1)
    low, high = shown.min(), shown.max()
    if logarithmic:
        # The faintest link is darker than none, and a few small cliques do not set the range.
        return LogNorm(low / 4, np.quantile(shown, 0.99))
    if np.isposinf(values).any():
        high += _BEYOND * (high - low or high)  # so that only an infinite distance is white
    if low == high:
        low, high = min(shown.min(), 0), max(shown.max(), 0)
    return Normalize(low, high if high > low else 1)


def _meaning(data: Data, is_coarse: bool) -> str:
    metric = getattr(data, "metric", None)
    name = measure_name(getattr(metric, "__name__", metric)) if data.sign > 0 else "Similarity"
    if not is_coarse:
        return name
    return f"Mean {name.lower()}" if isinstance(data.source, Graph) else f"{name}, sampled items"


def _draw_boxes(scene: Scene, layout: Layout, canvas: Canvas, top: float, side: float) -> None:
    """The clusters that are claimed or, in a plain linkage tree, those unlike their parents."""
    tree, node, boxes = scene.tree, scene.sketch.node, defaultdict(list)
    clusters = (node >= tree.n_items) & (node != tree.root) & ~scene.sketch.is_remainder
    claimed = clusters & _claimed(scene)[node]
    stands_out = tree.size[node] < _MOST_OF_PARENT * tree.size[tree.parent[node]]
    is_plain = not claimed.any() and scene.judgement is None
    for box in np.flatnonzero(clusters & stands_out if is_plain else claimed):
        outline = _square(canvas, layout.low[box], layout.high[box], top, side)
        boxes[int(scene.color[node[box]])].append(outline)
    for color, outlines in boxes.items():
        style = _PLAIN_BOX if is_plain else line_style(color, faded=False)
        draw_lines(canvas, outlines, "boxes", **style)
    border = _square(canvas, 0, canvas.length, top, side)
    draw_lines(canvas, [border], "border", **line_style(NO_GROUP, faded=True))


def _square(canvas: Canvas, low: float, high: float, top: float, side: float) -> Floats:
    near, far = top - side * np.array([low, high]) / canvas.length
    return band(canvas, low, high, near, far)


def _claimed(scene: Scene) -> Bools:
    """The coloured groups, and the clusters that passed a test or that the tree stands by."""
    tree, group = scene.tree, scene.group
    claimed: Bools = ((group != NO_GROUP) & (group != group[tree.parent])) | is_selective(tree)
    return claimed if scene.judgement is None else claimed | scene.judgement.passed
