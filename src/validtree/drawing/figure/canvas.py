"""The geometry of a figure, which is all that differs between its orientations.

Everything is drawn at a pair (along, up). *Along* counts leaves, from the first one's outer edge.
*Up* is in points from the tips of the leaves to the root; strips, heatmap and labels lie below 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import radians
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform
from numpy.typing import ArrayLike

from validtree.drawing.scene.height_axis import HeightAxis
from validtree.runtime.arrays import Floats

OPENING = radians(22)
"""The gap at the top of a circle, which holds the heights."""
_STUB = 4.0  # points from the tips to the lowest height, so that duplicates have branches
_ROOT_RADIUS = 0.07  # as a fraction of the tips' radius
_ARC_STEP = radians(2)


def draw_path(ax: Axes, lines: Sequence[Floats], role: str, **style: Any) -> None:
    """Draw lines as one patch, so that faded ones are no darker where they meet."""
    vertices = np.concatenate(lines)
    codes = np.full(len(vertices), Path.LINETO)
    codes[np.cumsum([0, *map(len, lines[:-1])])] = Path.MOVETO
    patch = PathPatch(Path(vertices, codes), label=f"_{role}", joinstyle="round", **style)
    patch.set_in_layout(False)
    ax.add_artist(patch).set_clip_on(False)


class Band(NamedTuple):
    """A stretch beside the leaves, from the up of `top` and so many points deep."""

    top: float
    depth: float


@dataclass(frozen=True)
class Canvas:
    """An axes whose one direction counts leaves, and whose other is in the tree's own units.

    Attributes:
        length: The extent along the leaves, counted in leaves.
        pitch: Points per leaf.
        depth: Points from the tips to the root.
        flipped: Whether the root is on the right or at the bottom.
    """

    ax: Axes
    heights: HeightAxis
    upright: bool
    length: float
    pitch: float
    depth: float
    flipped: bool = False

    @property
    def pixels_per_point(self) -> float:
        return self.ax.figure.dpi / 72

    def up(self, rising: ArrayLike) -> Floats:
        """Return where these rising heights lie."""
        return _STUB + self.heights.fraction(rising) * (self.depth - _STUB)

    def to_data(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """Return the axes' data coordinates, as pairs along a new last dimension."""
        height = self.heights.height_at((np.asarray(up) - _STUB) / (self.depth - _STUB))
        pair = np.broadcast_arrays(along, height)
        return np.stack(pair if self.upright else pair[::-1], axis=-1)

    def to_pixels(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """Return display coordinates, at the axes' present size."""
        return self.ax.transData.transform(self.to_data(along, up))

    def shifted(self, right: float, above: float) -> Transform:
        """Return the transform of data coordinates, moved by so many points."""
        inches = self.ax.figure.dpi_scale_trans
        return self.ax.transData + ScaledTranslation(right / 72, above / 72, inches)

    def polyline(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """Return the vertices of a line through these corners."""
        return self.to_data(along, up)

    def rectangle(self, low: float, high: float, top: float, bottom: float) -> Floats:
        """Return the outline of a rectangle, which in a circle is a piece of a ring."""
        return self.polyline([low, high, high, low, low], [top, top, bottom, bottom, top])

    def outward_style(self, along: float) -> dict[str, Any]:
        """Return the properties of a text that leads away from the tree."""
        style = {"ha": "left" if self.upright == self.flipped else "right", "va": "center"}
        return style | {"rotation": 90 if self.upright else 0, "rotation_mode": "anchor"}

    def draw_text(self, along: float, up: float, text: str, **style: Any) -> Text:
        x, y = self.to_data(along, up)
        return self.ax.text(x, y, text, **style)

    def draw_lines(self, lines: Sequence[Floats], role: str, **style: Any) -> None:
        draw_path(self.ax, lines, role, **style)

    def set_limits(self, below: float, above: float) -> tuple[float, float]:
        """Show the tree, with so many points below and above. Return the width and the height."""
        ends = [0, self.length] if self.upright else [self.length, 0]
        ups = [-below, self.depth + above][:: 1 if self.upright != self.flipped else -1]
        low, high = self.to_data(ends, ups)
        self.ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        size = self.length * self.pitch, below + self.depth + above
        return size if self.upright else size[::-1]


@dataclass(frozen=True)
class CircularCanvas(Canvas):
    """An axes in points, with the root in the middle and the leaves clockwise from the top."""

    @classmethod
    def fitting(cls, ax: Axes, heights: HeightAxis, length: float, pitch: float) -> CircularCanvas:
        """Return the canvas whose circumference holds this many leaves."""
        radius = length * pitch / (2 * np.pi - OPENING)
        return cls(ax, heights, False, length, pitch, radius * (1 - _ROOT_RADIUS))

    @property
    def radius(self) -> float:
        """That of the tips, in points."""
        return self.depth / (1 - _ROOT_RADIUS)

    def angle(self, along: ArrayLike) -> Floats:
        """Return the direction of these positions from the centre, in radians."""
        turned: Floats = np.multiply(along, self.pitch / self.radius)
        return (np.pi - OPENING) / 2 - turned

    def to_data(self, along: ArrayLike, up: ArrayLike) -> Floats:
        angle, radius = self.angle(along), self.radius - np.asarray(up)
        return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)

    def polyline(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """Return the vertices of short pieces, so that the line bends with the circle."""
        along, up = np.broadcast_arrays(along, up)
        turns, climbs = abs(np.diff(self.angle(along))) / _ARC_STEP, abs(np.diff(up)) / _STUB
        corners = np.concatenate([[0], np.cumsum(np.floor(np.maximum(turns, climbs)) + 1)])
        steps = np.arange(corners[-1] + 1)
        return self.to_data(np.interp(steps, corners, along), np.interp(steps, corners, up))

    def outward_style(self, along: float) -> dict[str, Any]:
        degrees = float(np.degrees(self.angle(along)))
        turn, side = (0, "left") if degrees >= -90 else (180, "right")
        return {"rotation": degrees + turn, "rotation_mode": "anchor", "ha": side, "va": "center"}

    def set_limits(self, below: float, above: float) -> tuple[float, float]:
        edge = self.radius + below
        self.ax.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
        return 2 * edge, 2 * edge
