"""The labels at the leaves, in a font that is small enough to keep them apart."""

from math import isclose

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from validtree.drawing.figure.canvas import Canvas
from validtree.drawing.figure.text import display_text, literal_style, text_widths
from validtree.drawing.scene.colors import is_selective
from validtree.drawing.scene.layout import Layout
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats
from validtree.runtime.wording import counted

_LINE_SPACING = 1.22
_MAX_FONT = 9.0
_WEDGE_LETTERS = 20
_MEASURED_LABELS = 3


def draw_leaf_labels(scene: Scene, layout: Layout, canvas: Canvas, up: float) -> Floats:
    """Draw the labels from `up` outward, and return where each one ends, in data coordinates."""
    texts = _leaf_texts(scene)
    size = min(_MAX_FONT, canvas.pitch / _LINE_SPACING)
    style = literal_style(texts) | {"fontsize": size, "label": "_label"}
    labels = [
        canvas.draw_text(along, up, text, **style, **canvas.outward_style(along))
        for along, text in zip(layout.along, texts, strict=False)
    ]
    canvas.ax.add_artist(_FontFitter(canvas, labels, size))
    # Laying out text is most of a figure's time, so only those that may stand out are measured.
    lengths = size * text_widths(texts)
    for short in np.argsort(lengths, kind="stable")[:-_MEASURED_LABELS]:
        labels[short].set_in_layout(not texts[short].replace("…", "").isascii())
    return canvas.to_data(layout.along[: len(texts)], up - lengths - size / 2)


def _leaf_texts(scene: Scene) -> list[str]:
    """Return each item's label, and each wedge's or remainder's count."""
    tree, collapsed, texts = scene.tree, scene.collapsed, []
    leaves = np.split(scene.items_by_leaf, np.cumsum(collapsed.leaf_sizes)[:-1])
    # Beside counts, a bare number would read as one more.
    unnamed = "{}" if len(leaves) == tree.n_items else "item {}"
    counts_clusters = is_selective(tree)
    for leaf, items in enumerate(leaves):
        if len(items) == 1 and tree.has_labels:
            text = display_text(tree.labels[items[0]])
        elif len(items) == 1:
            text = unnamed.format(items[0])
        elif collapsed.is_remainder[leaf]:
            text = f"{len(items):,} others"
            if counts_clusters and (n_hidden := collapsed.n_hidden[leaf]):
                text += f" ({counted(n_hidden, 'cluster')})"
        else:
            text = f"{len(items):,} items"
            if tree.root == tree.n_items:
                text += ", no clusters"
            elif tree.has_labels:
                text += f": {_first_few([tree.labels[item] for item in items[:_WEDGE_LETTERS]])}"
        texts.append(text)
    return texts


def _first_few(labels: list[str]) -> str:
    """Return a list of as many labels as are brief together, and at least one."""
    count = max(1, int(np.sum(np.cumsum([len(text) + 2 for text in labels]) <= _WEDGE_LETTERS)))
    few = [display_text(label, 2 * _WEDGE_LETTERS) for label in labels[:count]]
    return ", ".join(few if count == len(labels) else [*few, "…"])


class _FontFitter(Artist):
    """Shrinks the labels just before each drawing, if the axes has become smaller than it was."""

    zorder = -1

    def __init__(self, canvas: Canvas, labels: list[Text], size: float) -> None:
        super().__init__()
        self._canvas, self._labels, self._size = canvas, labels, size
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        pitch = np.hypot(*np.diff(self._canvas.to_pixels([0, 1e-3], 0), axis=0)[0]) * 1e3
        size = min(self._size, pitch / self._canvas.pixels_per_point / _LINE_SPACING)
        if isclose(size, self._size, rel_tol=1e-3):
            size = self._size  # keeps matplotlib's cached layouts
        for label in self._labels:
            label.set_fontsize(size)
