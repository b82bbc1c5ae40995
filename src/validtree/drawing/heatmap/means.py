"""A heatmap of means: a side with one cell for each group, and the means written in the cells."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from validtree.data.labels import Items
from validtree.drawing.figure.size import length_for
from validtree.drawing.figure.strips import Spans, ink_on, shared_spans
from validtree.drawing.heatmap.side import Side
from validtree.drawing.items.strips import Strip
from validtree.drawing.number_format import typeset
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.tree.traversal import inverse

MAX_PITCH = 28.0
"""The points across a cell that holds a number."""
_FONT = 6.5
_LEAST_WIDTH, _LEAST_HEIGHT = 20.0, 8.0


@dataclass(frozen=True)
class GroupSide(Side):
    """A side on which each group takes one pixel. Items in no group take none, nor are in `order`.

    Attributes:
        starts: Where each group begins in `order`.
    """

    starts: Ints

    @classmethod
    def of_groups(
        cls, items: Items, scene: Scene | None, strips: list[Strip], length: float | None
    ) -> GroupSide:
        """Lay out the groups over `length` points; by default, so that their labels fit."""
        if scene is None or scene.numbered is None or not len(scene.numbered.nodes):
            raise InputError("Means need groups. Give their number, or a tree that marks them.")
        _, size, start = scene.intervals
        nodes, n = scene.numbered.nodes, items.n_items
        place = inverse(np.argsort(start[nodes], kind="stable"))
        groups = scene.numbered.groups(scene.tree)
        members = np.flatnonzero(groups >= 0)
        order = members[np.argsort(place[groups[members]], kind="stable")]
        starts = np.searchsorted(place[groups[order]], np.arange(len(nodes)))
        # From the first to the last rank of each group, the edges rise by one pixel.
        corners = np.sort(np.concatenate([start[nodes], start[nodes] + size[nodes]]))
        edges = np.interp(np.arange(n + 1), corners, np.arange(1, len(corners) + 1) // 2)
        pitch = (length or length_for(len(nodes), MAX_PITCH)) / len(nodes)
        return cls(items, scene, strips, order, edges[:-1], edges[1:], 1, pitch, "item", starts)

    @property
    def n_pixels(self) -> int:
        return len(self.starts)

    @property
    def shows_items(self) -> bool:
        return False

    def blocks(self) -> tuple[Ints, Ints]:
        return self.starts, np.arange(len(self.starts))

    def strip_cells(self, strip: Strip) -> Spans:
        sizes = np.diff(self.starts, append=len(self.order))
        block = np.repeat(np.arange(len(sizes)), sizes)
        return shared_spans(block, strip.class_of[self.order], np.arange(len(sizes) + 1.0))


def write_means(ax: Axes, image: AxesImage, means: Floats, rows: Side, columns: Side) -> bool:
    """Write a mean in each cell of the image, if all fit. Return whether they did."""
    if columns.width * columns.pitch < _LEAST_WIDTH or rows.width * rows.pitch < _LEAST_HEIGHT:
        return False
    (ys, pixel_rows), (xs, pixel_columns) = _middles(rows), _middles(columns)
    colors = image.to_rgba(np.asanyarray(image.get_array())[np.ix_(pixel_rows, pixel_columns)])
    largest = np.fmax.reduce(abs(means), int(isinstance(columns, GroupSide)), keepdims=True)
    are_tiny = np.broadcast_to(largest < 0.05, means.shape)  # all of a feature's
    style: dict[str, Any] = {"size": _FONT, "ha": "center", "va": "center", "in_layout": False}
    for row, column in np.argwhere(np.isfinite(means)).tolist():
        text, ink = _short(means[row, column], are_tiny[row, column]), ink_on(colors[row, column])
        ax.text(xs[column], ys[row], typeset(text), color=ink, label="_mean", **style)
    return True


def _middles(side: Side) -> tuple[Floats, Ints]:
    """Return the middle of each block in points, and its first pixel."""
    blocks, pixels = np.unique(side.blocks()[1], return_index=True)
    pixels = pixels[blocks >= 0]
    return (pixels + side.width / 2) * side.pitch, pixels


def _short(mean: float, is_tiny: bool) -> str:
    """Return a number in about five characters."""
    if abs(mean) >= 1e5 or (is_tiny and mean):
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{mean:.2g}")
    return f"{mean:z.{2 if abs(mean) < 10 else 1 if abs(mean) < 100 else 0}f}"
