"""The values at the nodes, placed greedily so that none collides with another or with a line.

Each label tries six positions in turn, against all k lines and the labels before it: O(k²) time.
A *box* is a (2, 2) array of its lower and its upper corner, in pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from validtree.drawing.figure.branches import node_ups
from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.figure.text.fonts import display_text, literal_style
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.node_values import value_texts
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Bools, Floats

_FONT = 6.0
# Where a label may stand, by preference, as (along, up): by its stem, in its fork, or else on its
# stem, which it then covers.
_POSITIONS = np.array([(-1, 1), (1, 1), (0, -1), (1, -1), (-1, -1), (0, 1)])
_CLEARANCE = 1.2


class _Label(NamedTuple):
    text: Text
    along: float
    up: float


def node_label_space(n_values: int, upright: bool) -> float:
    """Return the points past the root that the labels of its children may need."""
    return _FONT * (min(n_values, 1) if upright else 2.2 * n_values)


def draw_node_labels(
    scene: Scene, layout: Layout, canvas: Canvas, names: Sequence[str], lines: list[Floats]
) -> None:
    """Draw these values at the clusters. Those that passed a test, and large ones, go first."""
    full_node, clusters = scene.collapsed.full_node, np.flatnonzero(scene.shows_cluster)
    nodes = full_node[clusters]
    clusters = clusters[np.lexsort((-scene.tree.size[nodes], scene.faded[nodes]))]
    texts = list(map(display_text, value_texts(scene.tree, names, full_node[clusters])))
    style = literal_style(texts) | {"fontsize": _FONT, "ha": "center", "va": "center_baseline"}
    style |= {"label": "_value", "in_layout": False, "zorder": 5}
    ups, is_faded, labels = node_ups(scene, canvas), scene.faded[full_node], []
    for cluster, text in zip(clusters, texts, strict=True):
        along, up, alpha = layout.along[cluster], ups[cluster], 0.6 if is_faded[cluster] else 1
        labels.append(_Label(canvas.draw_text(along, up, text, alpha=alpha, **style), along, up))
    canvas.ax.add_artist(_LabelPlacer(canvas, labels, lines))


class _LabelPlacer(Artist):
    """Moves or hides the labels just before each drawing, when the axes' final size is known."""

    zorder = -1

    def __init__(self, canvas: Canvas, labels: list[_Label], lines: list[Floats]) -> None:
        super().__init__()
        self._canvas, self._labels = canvas, labels
        borders = [canvas.polyline([end, end], [0, canvas.depth]) for end in (0, canvas.length)]
        segments = [np.stack([line[:-1], line[1:]], 1) for line in (*lines, *borders)]
        self._segments = np.concatenate(segments)
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        ax, point = self._canvas.ax, self._canvas.pixels_per_point
        ends = ax.transData.transform(self._segments.reshape(-1, 2)).reshape(-1, 2, 2)
        lines, taken = np.stack([ends.min(axis=1), ends.max(axis=1)], 1), np.empty((0, 2, 2))
        backing = {"facecolor": ax.figure.get_facecolor(), "linewidth": 0, "pad": 0, "alpha": 0.85}
        for text, along, up in self._labels:
            text.set_visible(True)
            half = np.array([text.get_window_extent(renderer).width, _FONT * point]) / 2
            node, offsets = self._candidates(along, up, half)
            boxes = np.stack([node + offsets - half, node + offsets + half], 1)
            is_free = ~_overlaps(boxes, taken)
            is_free[:-1] &= ~_overlaps(boxes[:-1], lines)
            text.set_visible(bool(is_free.any()))
            if is_free.any():
                chosen = is_free.argmax()
                text.set_transform(self._canvas.shifted(*offsets[chosen] / point))
                text.set_bbox(backing if chosen == len(boxes) - 1 else None)
                taken = np.concatenate([taken, [boxes[chosen] + [[-point], [point]]]])

    def _candidates(self, along: float, up: float, half: Floats) -> tuple[Floats, Floats]:
        """Return a node in pixels, and the offsets at which a box of this half size may stand."""
        point = self._canvas.pixels_per_point
        node, *ahead = self._canvas.to_pixels([along, along + 1e-3, along], [up, up, up + 1e-3])
        directions = ahead - node
        directions /= np.hypot(*directions.T)[:, None]
        offsets = _POSITIONS * (abs(directions) @ half + _CLEARANCE * point) @ directions
        # Below the tips lie the leaves' labels.
        fits = (_POSITIONS[:, 1] > 0) | (up * point > 2 * abs(directions[1]) @ half)
        return node, offsets[fits]


def _overlaps(boxes: Floats, others: Floats) -> Bools:
    """Return whether each box overlaps any of `others`."""
    overlap = (boxes[:, None, 0] < others[:, 1]) & (boxes[:, None, 1] > others[:, 0])
    return np.asarray(overlap.all(axis=-1).any(axis=-1))
