"""One side of a heatmap: where its items stand, and its tree, strips and labels.

The cells are one image. A side has about as many *pixels* as a printer can show: an item may take
several, or several items share one. A gap between groups is a few empty pixels.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from validtree.data.labels import Items
from validtree.drawing.figure.branches import draw_to_scale
from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.figure.size import LEGIBLE_PITCH, MIN_PITCH, length_for
from validtree.drawing.figure.strips import (
    STRIP_GAP,
    Spans,
    draw_group_strip,
    draw_strip,
    group_strip_space,
    strip_tops,
)
from validtree.drawing.figure.text.fonts import FONT, display_text
from validtree.drawing.figure.text.leaf_labels import captions, draw_labels
from validtree.drawing.items.strips import Strip
from validtree.drawing.scene.height_axis import TIP_MARGIN, HeightAxis, Scale, height_axis
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.tree import Tree

NO_BLOCK = -1
# In points.
_MAX_PITCH = 22.0
_TREE_DEPTH = 64.0
_GAP, _MAX_GAPS = 2.5, 60
_FINEST_PIXEL, _COARSEST_PIXEL = 0.37, 1.25  # a PNG's own is 0.36


@dataclass(frozen=True, kw_only=True)
class _SideCanvas(Canvas):
    """An axes in points from the cells' upper left corner, which is `offset` below the tips."""

    offset: float

    def to_data(self, along: ArrayLike, up: ArrayLike) -> Floats:
        pair = np.broadcast_arrays(np.multiply(along, self.pitch), -np.add(up, self.offset))
        return np.stack(pair if self.upright else pair[::-1], axis=-1)


def _heights(tree: Tree) -> HeightAxis:
    """Return an axis that gives the tips' stems little room. No ticks are drawn, so 0 may go."""
    heights = height_axis(tree, np.arange(tree.n_nodes), Scale())
    lowest = heights.rising[tree.n_items :].min(initial=heights.high)
    low = lowest - TIP_MARGIN * (heights.high - lowest)
    return heights._replace(low=max(low, heights.low)) if low < heights.high else heights


@dataclass(frozen=True)
class Side:
    """The rows or the columns of a heatmap.

    Attributes:
        order: The item at each rank.
        low, high: Where each rank begins and ends, in pixels.
        width: The pixels of one item: a whole number, or one over that.
        pitch: Points per pixel.
        noun: What a caption calls an item.
    """

    items: Items
    scene: Scene | None
    strips: list[Strip]
    order: Ints
    low: Floats
    high: Floats
    width: float
    pitch: float
    noun: str

    @classmethod
    def of(
        cls,
        items: Items,
        scene: Scene | None,
        strips: list[Strip],
        length: float | None,
        order: Ints | None = None,
        noun: str = "item",
    ) -> Side:
        """Lay out the items over `length` points and the gaps; by default, so that labels fit.

        They stand in the `order` that is given, or else in the scene's.
        """
        n = items.n_items
        if order is None:
            order = np.arange(n) if scene is None else scene.intervals.order()
        if length is None:
            length = length_for(n, _MAX_PITCH)
        repeats, shared = ceil(length / n / _COARSEST_PIXEL), ceil(n * _FINEST_PIXEL / length)
        pitch = length * shared / (n * repeats)
        group = np.zeros(n) if scene is None or scene.numbered is None else scene.group[order]
        n_gaps = np.cumsum(np.diff(group, prepend=group[0]) != 0)
        gap = round(_GAP / pitch) if n_gaps[-1] <= _MAX_GAPS else 0
        low, width = np.arange(n) * repeats / shared + gap * n_gaps, repeats / shared
        return cls(items, scene, strips, order, low, low + width, width, pitch, noun)

    @property
    def n_pixels(self) -> int:
        return int(self.low[-1]) + ceil(self.width)

    @property
    def length(self) -> float:
        """That of the cells and gaps, in points."""
        return self.n_pixels * self.pitch

    @property
    def depth(self) -> float:
        """That of the tree and the strips, in points."""
        tree = 0 if self.scene is None else _TREE_DEPTH + 1
        return tree + self._strip_tops()[1] + STRIP_GAP

    @property
    def shows_items(self) -> bool:
        """Whether each item has room for its label and its branch."""
        return self.width * self.pitch >= LEGIBLE_PITCH

    def blocks(self) -> tuple[Ints, Ints]:
        """Return where each block of items that share pixels starts, and each pixel's block."""
        pixels, first_ranks = np.unique(self.low.astype(np.int64), return_index=True)
        block_of_pixel = np.full(self.n_pixels, NO_BLOCK)
        block_of_pixel[pixels[:, None] + np.arange(ceil(self.width))] = np.c_[: len(pixels)]
        return first_ranks, block_of_pixel

    def strip_cells(self, strip: Strip) -> Spans:
        """Return the class that each block shows, which is its first item's."""
        ranks = self.blocks()[0]
        pixels = np.floor(self.low[ranks])
        return Spans(pixels, pixels + ceil(self.width), strip.class_of[self.order[ranks]])

    def draw(self, ax: Axes, upright: bool, across: float) -> None:
        """Draw the tree and the strips before the cells, and labels `across` points behind."""
        scene = self.scene
        tops, depth = self._strip_tops()
        heights = _heights(Tree([0]) if scene is None else scene.tree)
        place = ax, heights, upright, self.n_pixels, self.pitch, _TREE_DEPTH
        canvas = _SideCanvas(*place, offset=depth + STRIP_GAP)
        groups = self._group_spans()
        if scene is not None:
            draw_to_scale(scene, canvas, self.low, self.high, self.shows_items)
            if scene.numbered is not None and len(groups.shown):
                name = "group" if self.noun == "item" else f"{self.noun} group"
                draw_group_strip(scene, scene.numbered, canvas, groups, -STRIP_GAP, name)
        for strip, top in zip(self.strips, tops, strict=True):
            draw_strip(canvas, strip, self.strip_cells(strip), top)
        texts, alongs = self._labels(groups)
        if any(texts):
            draw_labels(canvas, texts, alongs, -depth - across - 2 * STRIP_GAP, max_font=FONT)

    def _strip_tops(self) -> tuple[list[float], float]:
        level = self.scene.numbered if self.scene and self.scene.boxed_levels else None
        return strip_tops(len(self.strips), 0 if level is None else group_strip_space(level))

    def _group_spans(self) -> Spans:
        """Return where the numbered groups stand, in their order along the side."""
        if self.scene is None or self.scene.numbered is None:
            return Spans(np.empty(0), np.empty(0), np.empty(0, np.int64))
        _, size, start = self.scene.intervals
        groups = np.argsort(start[self.scene.numbered.nodes], kind="stable")
        nodes = self.scene.numbered.nodes[groups]
        last = start[nodes] + size[nodes] - 1
        return Spans(self.low[start[nodes]], self.high[last], groups)

    def _labels(self, groups: Spans) -> tuple[list[str], Floats]:
        """Return every item's label if all fit, and else the captions of the groups with room."""
        if self.shows_items:
            labels = self.items.labels
            return [display_text(labels[item]) for item in self.order], self.low + self.width / 2
        if self.scene is None or self.scene.numbered is None:
            return [], np.empty(0)
        has_room = (groups.high - groups.low) * self.pitch >= MIN_PITCH - 1e-6
        nodes = self.scene.numbered.nodes[groups.shown[has_room]]
        are_cells = getattr(self.items, "use_rep", None) is not None  # whose labels are barcodes
        texts = captions(self.scene, nodes, noun=self.noun, cites_items=not are_cells)
        return texts, (groups.low + groups.high)[has_room] / 2
