"""The texts at the leaves and at the nodes, which never collide."""

from collections.abc import Sequence
from math import isclose
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from validtree.drawing.figure.branches import node_ups
from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.figure.lettering import literal, shown, widths
from validtree.drawing.scene.columns import value_texts
from validtree.drawing.scene.emphasis import is_selective
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Bools, Floats
from validtree.runtime.wording import counted

LINE_SPACING = 1.22
_LARGEST_FONT = 9.0
_VALUE_FONT = 6.0
_WEDGE_LETTERS = 20
# Where a node's value may stand, by preference, as (along, up): by its stem, in its fork, or else
# on its stem, which it then covers.
_SPOTS = np.array([(-1, 1), (1, 1), (0, -1), (1, -1), (-1, -1), (0, 1)])
_CLEARANCE = 1.2
_MEASURED = 3


def leaf_texts(scene: Scene) -> list[str]:
    """An item's label, or a wedge's count."""
    tree, sketch, texts = scene.tree, scene.sketch, []
    runs = np.split(scene.items_by_leaf, np.cumsum(sketch.counts)[:-1])
    # Beside counts, a bare number would read as one more.
    unnamed = "{}" if len(runs) == tree.n_items else "item {}"
    tells_clusters = is_selective(tree)
    for leaf, items in enumerate(runs):
        if len(items) == 1:
            text = shown(tree.labels[items[0]]) if tree.has_labels else unnamed.format(items[0])
        elif sketch.is_remainder[leaf]:
            text = f"{len(items):,} others"
            if tells_clusters and (hidden := sketch.n_hidden[leaf]):
                text += f" ({counted(hidden, 'cluster')})"
        else:
            text = f"{len(items):,} items"
            if tree.root == tree.n_items:
                text += ", no clusters"
            elif tree.has_labels:
                text += f": {_some([tree.labels[item] for item in items[:_WEDGE_LETTERS]])}"
        texts.append(text)
    return texts


def _some(labels: list[str]) -> str:
    """As many labels as are brief together, and at least one."""
    fitting = max(1, int(np.sum(np.cumsum([len(text) + 2 for text in labels]) <= _WEDGE_LETTERS)))
    some = [shown(label, 2 * _WEDGE_LETTERS) for label in labels[:fitting]]
    return ", ".join(some if fitting == len(labels) else [*some, "…"])


def draw_labels(scene: Scene, layout: Layout, canvas: Canvas, up: float) -> Floats:
    """Write the labels from `up` outward, and return where each one ends."""
    texts = leaf_texts(scene)
    size = min(_LARGEST_FONT, canvas.pitch / LINE_SPACING)
    style = literal(texts) | {"fontsize": size, "label": "_label"}
    labels = [
        canvas.write(along, up, text, **style, **canvas.outward(along))
        for along, text in zip(layout.along, texts, strict=False)
    ]
    canvas.ax.add_artist(_Shrinker(canvas, labels, size))
    # Laying out text is most of a figure's time, so only those that may stand out are measured.
    lengths = size * widths(texts)
    for short in np.argsort(lengths)[:-_MEASURED]:
        labels[short].set_in_layout(not texts[short].replace("…", "").isascii())
    return canvas.place(layout.along[: len(texts)], up - lengths - size / 2)


def value_room(n_values: int, upright: bool) -> float:
    """The points past the root that the values of its children may need."""
    return _VALUE_FONT * (min(n_values, 1) if upright else 2.2 * n_values)


def draw_values(
    scene: Scene, layout: Layout, canvas: Canvas, names: Sequence[str], lines: list[Floats]
) -> None:
    """Write these columns at the clusters. In a crowd, the firm and the large come first."""
    tree, sketch = scene.tree, scene.sketch
    clusters = np.flatnonzero((sketch.node >= tree.n_items) & (sketch.node != tree.root))
    clusters = clusters[~sketch.is_remainder[clusters]]
    nodes = sketch.node[clusters]
    clusters = clusters[np.lexsort((-tree.size[nodes], scene.faded[nodes]))]
    texts = list(map(shown, value_texts(tree, names, sketch.node[clusters])))
    style = literal(texts) | {"fontsize": _VALUE_FONT, "ha": "center", "va": "center_baseline"}
    along, up = layout.along[clusters], node_ups(scene, canvas)[clusters]
    values = [
        canvas.write(at, level, text, **style, label="_value", in_layout=False, zorder=5)
        for at, level, text in zip(along, up, texts, strict=True)
    ]
    for value, is_faded in zip(values, scene.faded[sketch.node[clusters]], strict=True):
        value.set_alpha(0.6 if is_faded else 1)
    canvas.ax.add_artist(_Placer(canvas, values, along, up, lines))


class _Fitter(Artist):
    """Adjusts texts just before each drawing, when the final size of the axes is known."""

    zorder = -1

    def __init__(self, canvas: Canvas, texts: list[Text]) -> None:
        super().__init__()
        self.canvas, self.texts = canvas, texts
        self.set_in_layout(False)

    @property
    def point(self) -> float:
        """In pixels."""
        return self.canvas.ax.figure.dpi / 72

    def pixels(self, along: Any, up: Any) -> Floats:
        return self.canvas.ax.transData.transform(self.canvas.place(along, up))


class _Shrinker(_Fitter):
    """Keeps labels apart in an axes that has become smaller than it was."""

    def __init__(self, canvas: Canvas, texts: list[Text], size: float) -> None:
        super().__init__(canvas, texts)
        self.size = size

    def draw(self, renderer: RendererBase) -> None:
        pitch = np.hypot(*np.diff(self.pixels([0, 1e-3], 0), axis=0)[0]) * 1e3
        size = min(self.size, pitch / self.point / LINE_SPACING)
        size = self.size if isclose(size, self.size, rel_tol=1e-3) else size  # keeps the layouts
        for text in self.texts:
            text.set_fontsize(size)


class _Placer(_Fitter):
    """Gives each value the spot by its node that is clear of other values, and of lines."""

    def __init__(
        self, canvas: Canvas, texts: list[Text], along: Floats, up: Floats, lines: list[Floats]
    ) -> None:
        super().__init__(canvas, texts)
        self.along, self.up = along, up
        sides = [canvas.trace([end, end], [0, canvas.depth]) for end in (0, canvas.length)]
        lines = [*lines, *sides]
        self.segments = np.concatenate([np.stack([line[:-1], line[1:]], 1) for line in lines])

    def draw(self, renderer: RendererBase) -> None:
        ax, point = self.canvas.ax, self.point
        ends = ax.transData.transform(self.segments.reshape(-1, 2)).reshape(-1, 2, 2)
        lines, taken = np.stack([ends.min(axis=1), ends.max(axis=1)], 1), np.empty((0, 2, 2))
        backing = {"facecolor": ax.figure.get_facecolor(), "linewidth": 0, "pad": 0, "alpha": 0.85}
        for text, along, up in zip(self.texts, self.along, self.up, strict=True):
            text.set_visible(True)
            half = np.array([text.get_window_extent(renderer).width, _VALUE_FONT * point]) / 2
            node, offsets = self._spots(along, up, half)
            boxes = np.stack([node + offsets - half, node + offsets + half], 1)
            is_free = ~_meets(boxes, taken)
            is_free[:-1] &= ~_meets(boxes[:-1], lines)
            text.set_visible(bool(is_free.any()))
            if is_free.any():
                spot = is_free.argmax()
                text.set_transform(self.canvas.shifted(*offsets[spot] / point))
                text.set_bbox(backing if spot == len(boxes) - 1 else None)
                taken = np.concatenate([taken, [boxes[spot] + [[-point], [point]]]])

    def _spots(self, along: float, up: float, half: Floats) -> tuple[Floats, Floats]:
        """A node in pixels, and the offsets of the spots for a box of this half size."""
        node, *ahead = self.pixels([along, along + 1e-3, along], [up, up, up + 1e-3])
        ways = ahead - node
        ways /= np.hypot(*ways.T)[:, None]
        offsets = _SPOTS * (abs(ways) @ half + _CLEARANCE * self.point) @ ways
        # Below the tips lie the labels.
        fits = (_SPOTS[:, 1] > 0) | (up * self.point > 2 * abs(ways[1]) @ half)
        return node, offsets[fits]


def _meets(boxes: Floats, others: Floats) -> Bools:
    """Whether each box meets any of `others`. A box is its lower and its upper corner."""
    meet = (boxes[:, None, 0] < others[:, 1]) & (boxes[:, None, 1] > others[:, 0])
    return np.asarray(meet.all(axis=-1).any(axis=-1))
