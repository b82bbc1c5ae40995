"""The labels at the leaves, in a font that is small enough to keep them apart."""

from collections import Counter
from collections.abc import Sequence
from math import isclose
from textwrap import shorten

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from validtree.data.base import Data
from validtree.data.numbers import is_lazy
from validtree.data.points import Points
from validtree.drawing.figure.canvas import Canvas, CircularCanvas
from validtree.drawing.figure.strips import MAX_GROUP_NAME_LENGTH
from validtree.drawing.figure.text.fonts import display_text, literal_style, text_widths
from validtree.drawing.items.descriptions import (
    descriptions,
    gist,
    has_named_features,
    names_members,
)
from validtree.drawing.scene.colors import is_selective
from validtree.drawing.scene.scene import Scene
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.wording import counted
from validtree.tree.annotations import are_texts
from validtree.tree.io.text import node_titles
from validtree.tree.tree import Tree

_LINE_SPACING = 1.22
_MAX_FONT = 9.0
_MAX_TITLE_LENGTH, _MIN_GIST_LENGTH = 44, 28
_MAX_EXAMPLE_LENGTH, _QUOTE = 64, "“"
_MEASURED_LABELS = 3


def draw_labels(
    canvas: Canvas, texts: Sequence[str], alongs: Floats, up: float, max_font: float = _MAX_FONT
) -> Floats:
    """Draw labels from `up` outward, and return where each one ends, in data coordinates.

    Labels of two lines are put on one, and lose any quotation, unless all have room.
    """
    spacing = float(np.diff(alongs).min(initial=canvas.length))
    size = min(max_font, spacing * canvas.pitch / _LINE_SPACING)
    if 2.2 * size * _LINE_SPACING > spacing * canvas.pitch or isinstance(canvas, CircularCanvas):
        texts = [text.partition(f"\n{_QUOTE}")[0].replace("\n", ": ") for text in texts]
    style = literal_style(texts) | {"fontsize": size, "label": "_label"}
    labels = [
        canvas.draw_text(along, up, text, **style, **canvas.outward_style(along))
        for along, text in zip(alongs, texts, strict=True)
    ]
    canvas.ax.add_artist(_FontFitter(canvas, labels, size, spacing))
    # Laying out text is most of a figure's time, so only those that may stand out are measured.
    lengths = size * text_widths([max(text.split("\n"), key=len) for text in texts])
    for short in np.argsort(lengths, kind="stable")[:-_MEASURED_LABELS]:
        labels[short].set_in_layout(not texts[short].replace("…", "").isascii())
    return canvas.to_data(alongs, up - lengths - size / 2)


def leaf_texts(scene: Scene, data: Data | None) -> list[str]:
    """Return each item's label, and each wedge's or remainder's count and contents.

    With the data, a group's wedge also says what sets it apart.
    """
    tree, collapsed = scene.tree, scene.collapsed
    sizes, texts = collapsed.leaf_sizes, []
    nodes, is_remainder = collapsed.full_node[: len(sizes)], collapsed.is_remainder[: len(sizes)]
    wedges = nodes[(sizes > 1) & ~is_remainder]
    caption_of = dict(zip(wedges.tolist(), captions(scene, wedges, data), strict=True))
    n_groups = _hidden_groups(scene)
    # Beside counts, a bare number would read as one more.
    unnamed = "{}" if len(sizes) == tree.n_items else "item {}"
    counts_clusters = is_selective(tree) and scene.numbered is None
    for leaf, item in enumerate(scene.items_by_leaf[np.cumsum(sizes) - 1]):
        if sizes[leaf] == 1:
            text = display_text(tree.labels[item]) if tree.has_labels else unnamed.format(item)
        else:
            text = f"{sizes[leaf]:,} {'others' if is_remainder[leaf] else 'items'}"
            if n_groups[leaf]:
                text += f" ({counted(n_groups[leaf], 'group')})"
            elif is_remainder[leaf]:
                if counts_clusters and (n_hidden := collapsed.n_hidden[leaf]):
                    text += f" ({counted(n_hidden, 'cluster')})"
            elif tree.root == tree.n_items:
                text += ", no clusters"
            else:
                text = caption_of[nodes[leaf]]
        texts.append(text)
    return texts


def captions(
    scene: Scene,
    nodes: Ints,
    data: Data | None = None,
    noun: str = "item",
    cites_items: bool = True,
) -> list[str]:
    """Return each node's size and title and, for a group, how sure it is and its gist.

    A group's title cites some of its items only if it may, and there is nothing better to say.
    A group of texts quotes its most central one on the second line.
    """
    is_group, sureness, level, told = scene.is_group, scene.sureness, scene.numbered, {}
    if data is not None and level is not None and _has_words(data):
        told = descriptions(scene.tree, data, level, scene.group[nodes[is_group[nodes]]])
    names, texts = level and level.group_names, []
    attached = Counter(() if level is None or level.attached is None else level.attached[:, 1])
    for node, title in zip(nodes, _titles(scene.tree, nodes), strict=True):
        head, words, examples = counted(int(scene.tree.size[node]), noun), "", None
        if is_group[node]:
            group = scene.group[node]
            head += f" and {attached[group]:,} attached" if attached[group] else ""
            head += f", {sureness[group]}" if sureness else ""
            name, facts = names[group] if names else "", told.get(group, {})
            is_named = bool(name) and not name.isdecimal()
            if len(name) > MAX_GROUP_NAME_LENGTH:  # its box has only a part of it
                title = display_text(name)
            elif names_members(title) and (is_named or gist(facts, 0) or not cites_items):
                title = ""
            room = max(_MAX_TITLE_LENGTH - len(title), _MIN_GIST_LENGTH)
            words = display_text(gist(facts, room), _MAX_TITLE_LENGTH)
            examples = facts.get("examples")
        lines = list(filter(None, [head, "; ".join(filter(None, [title, words]))]))
        if examples:
            example = shorten(examples[0], _MAX_EXAMPLE_LENGTH, placeholder=" …")
            lines = [": ".join(lines), f"{_QUOTE}{display_text(example, _MAX_EXAMPLE_LENGTH)}”"]
        texts.append("\n".join(lines))
    return texts


def _has_words(data: Data) -> bool:
    """Return whether the data may have named features or texts, and is in memory to be read."""
    if isinstance(data, Points) and is_lazy(data.values):
        return False
    has_names = has_named_features(data)
    has_names &= getattr(data, "metric", None) != "mismatches"  # single alleles say little
    return has_names or any(map(are_texts, (data.labels, *data.annotations.values())))


def _titles(tree: Tree, nodes: Ints) -> list[str]:
    """Return a few words on each node, as a printed tree has them; none for bare numbers."""
    if not (len(nodes) and (tree.has_labels or tree.annotations)):
        return [""] * len(nodes)
    limit = _MAX_TITLE_LENGTH
    return [
        display_text(text if len(text) <= limit else text[: limit - 1] + "…")
        for text in node_titles(tree, nodes)
    ]


def _hidden_groups(scene: Scene) -> Ints:
    """Return how many numbered groups are collapsed into each leaf, with others."""
    collapsed, intervals = scene.collapsed, scene.intervals
    hidden = np.setdiff1d(np.flatnonzero(scene.is_group), collapsed.full_node)
    leaves = collapsed.leaf_of[intervals.order()[intervals.start[hidden]]]
    return np.bincount(leaves, minlength=collapsed.topology.n_items)


class _FontFitter(Artist):
    """Shrinks the labels just before each drawing, if the axes has become smaller than it was."""

    zorder = -1

    def __init__(self, canvas: Canvas, labels: list[Text], size: float, spacing: float) -> None:
        super().__init__()
        self._canvas, self._labels, self._size, self._spacing = canvas, labels, size, spacing
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        pitch = np.hypot(*np.diff(self._canvas.to_pixels([0, 1e-3], 0), axis=0)[0]) * 1e3
        size = min(
            self._size, self._spacing * pitch / self._canvas.pixels_per_point / _LINE_SPACING
        )
        if isclose(size, self._size, rel_tol=1e-3):
            size = self._size  # keeps matplotlib's cached layouts
        for label in self._labels:
            label.set_fontsize(size)
