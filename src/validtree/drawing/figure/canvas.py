"""The geometry of a figure, which is all that differs between its three orientations.

Everything is drawn at a pair (along, up). *Along* counts leaves, from the first one's outer edge.
*Up* is in points from the tips of the leaves to the root; strips, heatmap and labels lie below 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import radians
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform
from numpy.typing import ArrayLike

from validtree.drawing.scene.scale import Scale
from validtree.runtime.arrays import Floats

STUB = 4.0
"""Points between the tips and the lowest height, so that a cluster of duplicates has branches."""
OPENING = radians(22)
"""The gap at the top of a circle, which holds the scale."""
_HUB = 0.07
_ARC_STEP = radians(2)


@dataclass(frozen=True)
class Canvas:
    """An axes whose one direction counts leaves, and whose other is in the tree's own units."""

    ax: Axes
    scale: Scale
    upright: bool
    length: float
    """In leaves."""
    pitch: float
    """Points per leaf."""
    depth: float
    """Points from the tips to the root."""

    def up(self, rising: ArrayLike) -> Floats:
        """Where these rising heights lie."""
        return STUB + self.scale.share(rising) * (self.depth - STUB)

    def place(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """The axes' own coordinates, as pairs along a new last dimension."""
        height = self.scale.height_at((np.asarray(up) - STUB) / (self.depth - STUB))
        pair = np.broadcast_arrays(along, height)
        return np.stack(pair if self.upright else pair[::-1], axis=-1)

    def trace(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """The vertices of a line through these corners."""
        return self.place(along, up)

    def write(self, along: float, up: float, text: str, **style: Any) -> Text:
        x, y = self.place(along, up)
        return self.ax.text(x, y, text, **style)

    def shifted(self, right: float, above: float) -> Transform:
        """The axes' own coordinates, moved by so many points."""
        inches = self.ax.figure.dpi_scale_trans
        return self.ax.transData + ScaledTranslation(right / 72, above / 72, inches)

    def outward(self, along: float) -> dict[str, Any]:
        """How to set a text that leads away from the tree."""
        if self.upright:
            return {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
        return {"ha": "left", "va": "center"}

    def frame(self, reach: float, headroom: float) -> tuple[float, float]:
        """Show the tree, with so many points below and above. Returns the width and the height."""
        low, high = self.place([0, self.length], [-reach, self.depth + headroom])
        if not self.upright:
            low, high = high, low
        self.ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        size = self.length * self.pitch, reach + self.depth + headroom
        return size if self.upright else size[::-1]


@dataclass(frozen=True)
class Disc(Canvas):
    """An axes in points, with the root in the middle and the leaves clockwise from the top."""

    @property
    def radius(self) -> float:
        return self.depth / (1 - _HUB)

    @classmethod
    def around(cls, ax: Axes, scale: Scale, length: float, pitch: float) -> Disc:
        radius = length * pitch / (2 * np.pi - OPENING)
        return cls(ax, scale, False, length, pitch, radius * (1 - _HUB))

    def angle(self, along: ArrayLike) -> Floats:
        turned: Floats = np.multiply(along, self.pitch / self.radius)
        return (np.pi - OPENING) / 2 - turned

    def place(self, along: ArrayLike, up: ArrayLike) -> Floats:
        angle, radius = self.angle(along), self.radius - np.asarray(up)
        return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)

    def trace(self, along: ArrayLike, up: ArrayLike) -> Floats:
        """Lines bend with the circle, so each is cut into short pieces."""
        along, up = np.broadcast_arrays(along, up)
        turns, climbs = abs(np.diff(self.angle(along))) / _ARC_STEP, abs(np.diff(up)) / STUB
        corners = np.concatenate([[0], np.cumsum(np.floor(np.maximum(turns, climbs)) + 1)])
        steps = np.arange(corners[-1] + 1)
        return self.place(np.interp(steps, corners, along), np.interp(steps, corners, up))

    def outward(self, along: float) -> dict[str, Any]:
        degrees = float(np.degrees(self.angle(along)))
        turn, side = (0, "left") if degrees >= -90 else (180, "right")
        return {"rotation": degrees + turn, "rotation_mode": "anchor", "ha": side, "va": "center"}

    def frame(self, reach: float, headroom: float) -> tuple[float, float]:
        edge = self.radius + reach
        self.ax.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
        return 2 * edge, 2 * edge
