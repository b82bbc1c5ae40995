"""How many leaves fit in a figure, and how large it draws them. Lengths are in points."""

from __future__ import annotations

from numbers import Integral
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from validtree.drawing.figure.canvas import OPENING, Canvas, CircularCanvas
from validtree.drawing.options import LABELLED_ITEMS, MOST_LEAVES
from validtree.drawing.scene.colors import are_boxed, cut_levels
from validtree.drawing.scene.height_axis import HeightAxis
from validtree.drawing.scene.layout import WEDGE_SPACE
from validtree.runtime.errors import InputError, TooLargeError
from validtree.tree.marks import Level
from validtree.tree.tree import Tree

_MOST_LEAVES_BY_HEATMAP = 300
_MOST_GROUPS = 201  # for which a figure grows past a page, with one leaf for loose items
MIN_PITCH, _MAX_PITCH = 7.2, 14.0
LEGIBLE_PITCH = 5.0
# Of a new figure, which is at most about a page:
_USUAL_LENGTH, _MAX_LENGTH = 440.0, LABELLED_ITEMS * MIN_PITCH
_LENGTH_OF_GROUPS = 340.0
_DEPTH, _DEPTH_BY_HEATMAP = 250.0, 140.0
_DEPTH_PER_VALUE = 45.0
_MIN_RADIUS, _MAX_RADIUS = 105.0, 245.0
_COLLAPSED_FILL = 0.7
# Of an axes that is given:
_HEATMAP_FRACTION = 0.65
_CIRCLE_FRACTION = 0.68


def length_for(n_items: int, max_pitch: float = _MAX_PITCH) -> float:
    """Return the length of a side that shows every item, with room for labels if a page has it."""
    labelled = n_items * MIN_PITCH
    return max(min(_USUAL_LENGTH, n_items * max_pitch), labelled if labelled <= _MAX_LENGTH else 0)


def _leaves_for_groups(tree: Tree, most: float) -> int:
    """Return the leaves that show the groups of every cut, or else the main one's, or else 0."""
    choices = (cut_levels(tree, tree.level()), [tree.level()]) if tree.marked_levels else ()
    counts = (_leaves_for_levels(tree, levels) for levels in choices)
    return next((count for count in counts if count <= most), 0)


def _leaves_for_levels(tree: Tree, levels: list[Level]) -> int:
    """Return a leaf for each group and, if there are loose items, for some beside each group."""
    boxed = [level.nodes[are_boxed(tree, level)] for level in levels]
    has_loose = tree.is_binary and min(tree.size[nodes].sum() for nodes in boxed) < tree.n_items
    return len(np.unique(np.concatenate(boxed))) * (2 if has_loose else 1) + 1


class Contents(NamedTuple):
    """What a figure has to hold.

    Attributes:
        length: The extent along the leaves, counted in leaves.
        margins: The points across the leaves that strips and gaps take.
        n_values: How many values each node's label has.
        has_group_wedges: Whether groups are collapsed, so that their captions matter most.
    """

    length: float
    margins: float
    has_heatmap: bool
    n_values: int
    has_group_wedges: bool


class DrawingArea(NamedTuple):
    """The space for a figure.

    Attributes:
        size: Along the leaves and across them; `None` if the figure can grow.
    """

    orientation: str
    size: tuple[float, float] | None
    flipped: bool

    @classmethod
    def of(cls, ax: Axes | None, orientation: str, flipped: bool) -> DrawingArea:
        """Return the area of an axes, or of a new figure."""
        if ax is None:
            return cls(orientation, None, flipped)
        width, height = np.multiply(ax.bbox.size, 72 / ax.figure.dpi)
        size = (width, height) if orientation == "upright" else (height, width)
        return cls(orientation, size, flipped)

    @property
    def max_length(self) -> float:
        """The most points along the leaves."""
        if self.orientation != "circular":
            return _MAX_LENGTH if self.size is None else self.size[0]
        radius = _MAX_RADIUS if self.size is None else _CIRCLE_FRACTION * min(self.size) / 2
        return float(radius * (2 * np.pi - OPENING))

    def max_leaves(self, tree: Tree, wanted: int | None, has_heatmap: bool) -> int:
        """Return how many leaves to show: as `wanted`, or all that fit, or else well under that."""
        n_items, limit = tree.n_items, _MOST_LEAVES_BY_HEATMAP if has_heatmap else MOST_LEAVES
        if wanted is None:
            fitting = min(limit, int(self.max_length / MIN_PITCH))
            if n_items <= fitting:
                return n_items
            fill = _COLLAPSED_FILL if self.size is None else 1
            usual = max(2, int(fill * fitting / (1 + WEDGE_SPACE)))
            can_grow = self.size is None and self.orientation != "circular"
            most_groups = _MOST_GROUPS if can_grow else fitting / (1 + WEDGE_SPACE)
            return max(usual, _leaves_for_groups(tree, most_groups))
        if not isinstance(wanted, Integral) or wanted < 2:
            raise InputError(f"max_leaves must be a whole number from 2; got {wanted!r}.")
        if min(wanted, n_items) > limit:
            raise TooLargeError(
                f"A figure shows at most {MOST_LEAVES:,} leaves, or {_MOST_LEAVES_BY_HEATMAP} "
                f"beside a heatmap; got {wanted:,}. An HTML page expands to any number."
            )
        return int(wanted)

    def canvas(self, ax: Axes, heights: HeightAxis, contents: Contents) -> tuple[Canvas, float]:
        """Return a canvas for these contents, and the depth of their heatmap."""
        length, pitch = contents.length, self._pitch(contents)
        if self.orientation == "circular":
            return CircularCanvas.fitting(ax, heights, length, pitch), 0.0

        heatmap_depth = length * pitch if length * pitch <= _MAX_LENGTH + 1 else _USUAL_LENGTH
        if contents.has_group_wedges:
            heatmap_depth = min(heatmap_depth, _LENGTH_OF_GROUPS)
        heatmap_depth *= contents.has_heatmap
        if self.size is None:
            is_narrow = contents.has_heatmap or contents.has_group_wedges
            depth = _DEPTH_BY_HEATMAP if is_narrow else _DEPTH
            if self.orientation == "sideways":
                depth += contents.n_values * _DEPTH_PER_VALUE
        else:
            across = max(self.size[1] - contents.margins, self.size[1] / 2)
            heatmap_depth = min(heatmap_depth, _HEATMAP_FRACTION * across)
            depth = across - heatmap_depth
        upright = self.orientation == "upright"
        return Canvas(ax, heights, upright, length, pitch, depth, self.flipped), heatmap_depth

    def _pitch(self, contents: Contents) -> float:
        """Return the points per leaf."""
        if self.size is not None:
            return self.max_length / contents.length
        usual = _LENGTH_OF_GROUPS if contents.has_group_wedges else _USUAL_LENGTH
        pitch = float(np.clip(usual / contents.length, MIN_PITCH, _MAX_PITCH))
        if self.orientation == "circular":
            return max(pitch, _MIN_RADIUS * (2 * np.pi - OPENING) / contents.length)
        return max(pitch, _DEPTH_BY_HEATMAP / contents.length) if contents.has_heatmap else pitch
