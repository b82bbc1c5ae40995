"""How many leaves a figure has room for, and how large it draws them."""

from __future__ import annotations

from numbers import Integral
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from validtree.drawing.figure.canvas import OPENING, Canvas, Disc
from validtree.drawing.options import MOST_LEAVES
from validtree.drawing.scene.layout import SPREAD
from validtree.drawing.scene.scale import Scale
from validtree.runtime.errors import InputError, TooLargeError

_MOST_BY_HEATMAP = 300
# Lengths are in points. A new figure is at most about a page.
_TIGHTEST_PITCH, _LOOSEST_PITCH = 7.2, 14.0
_PAGE = 100 * _TIGHTEST_PITCH
_COMFORTABLE = 440.0
_DEPTH, _DEPTH_BY_HEATMAP = 250.0, 140.0
_DEPTH_PER_VALUE = 45.0
_RADIUS, _LEAST_RADIUS = 245.0, 105.0
# Of an axes that is given:
_HEATMAP_SHARE = 0.65
_RING_SHARE = 0.68


class Room(NamedTuple):
    orientation: str
    size: tuple[float, float] | None
    """Along the leaves and across them; `None` if the figure can grow."""

    @classmethod
    def of(cls, ax: Axes | None, orientation: str) -> Room:
        if ax is None:
            return cls(orientation, None)
        width, height = np.multiply(ax.bbox.size, 72 / ax.figure.dpi)
        return cls(orientation, (width, height) if orientation == "upright" else (height, width))

    @property
    def length(self) -> float:
        """The most room along the leaves."""
        if self.orientation != "circular":
            return _PAGE if self.size is None else self.size[0]
        radius = _RADIUS if self.size is None else _RING_SHARE * min(self.size) / 2
        return float(radius * (2 * np.pi - OPENING))

    def leaves_for(self, n_items: int, wanted: int | None, heatmap: bool) -> int:
        """All items if they fit. A tree that must fold anyway is folded far enough to be airy."""
        most = _MOST_BY_HEATMAP if heatmap else MOST_LEAVES
        if wanted is None:
            fitting = min(most, int(self.length / _TIGHTEST_PITCH))
            airy = 0.7 if self.size is None else 1
            return n_items if n_items <= fitting else max(2, int(airy * fitting / (1 + SPREAD)))
        if not isinstance(wanted, Integral) or wanted < 2:
            raise InputError(f"max_leaves must be a whole number from 2; got {wanted!r}.")
        if min(wanted, n_items) > most:
            raise TooLargeError(
                f"A figure shows at most {MOST_LEAVES:,} leaves, or {_MOST_BY_HEATMAP} beside a "
                f"heatmap; got {wanted:,}. An HTML page unfolds to any number."
            )
        return int(wanted)

    def canvas(
        self, ax: Axes, scale: Scale, length: float, taken: float, heatmap: bool, n_values: int
    ) -> tuple[Canvas, float]:
        """A canvas for `length` leaves with `taken` points used across, and a heatmap's depth."""
        pitch = float(np.clip(_COMFORTABLE / length, _TIGHTEST_PITCH, _LOOSEST_PITCH))
        if self.size is not None:
            pitch = self.length / length
        elif self.orientation == "circular":
            pitch = max(pitch, _LEAST_RADIUS * (2 * np.pi - OPENING) / length)
        elif heatmap:
            pitch = max(pitch, _DEPTH_BY_HEATMAP / length)
        if self.orientation == "circular":
            return Disc.around(ax, scale, length, pitch), 0.0

        side, depth = (min(length * pitch, _PAGE), _DEPTH_BY_HEATMAP) if heatmap else (0.0, _DEPTH)
        depth += n_values * _DEPTH_PER_VALUE * (self.orientation == "sideways")
        if self.size is not None:
            across = max(self.size[1] - taken, self.size[1] / 2)
            side = min(side, _HEATMAP_SHARE * across)
            depth = across - side
        return Canvas(ax, scale, self.orientation == "upright", length, pitch, depth), side
