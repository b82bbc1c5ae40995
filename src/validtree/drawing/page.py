"""A tree as one HTML file that needs no network, and as a notebook's output."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from functools import partial
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from validtree.data.base import Data
from validtree.drawing.method_text import method_text
from validtree.drawing.palette import FADED_OPACITY, PALETTE
from validtree.drawing.scene.collapse import kept_nodes
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import TIP_MARGIN, Scale, height_axis
from validtree.drawing.scene.node_values import chosen_values, value_texts, values_title
from validtree.drawing.scene.scene import Scene, compose
from validtree.drawing.scene.strips import StripChoice
from validtree.drawing.scene.subject import subject_of
from validtree.runtime.arrays import Array
from validtree.tree.marks import NO_GROUP
from validtree.tree.text import headline
from validtree.tree.tree import Tree

_SCRIPTS = ("text.js", "model.js", "view.js", "panel.js", "main.js")
_ORDERED_LEAVES = 200
_MAX_EXPANDED_ITEMS, _COLLAPSED_LEAVES = 200, 26
# A notebook saves each output in its own file, and a page takes up to 60 bytes an item.
_NOTEBOOK_ITEMS = 20_000
_FRAME_ROW, _FRAME_MARGINS, _FRAME_HEIGHTS = 20, 230, (460, 700)


def page_html(
    tree: Tree,
    data: Data | None = None,
    *,
    color: Color = "auto",
    annotations: StripChoice = None,
    values: str | Iterable[str] | None = None,
    title: str | None = None,
) -> str:
    """Return the page. The data only orders the siblings, and the options are those of `plot`."""
    tree, data, color, strips = subject_of(tree, data, color, annotations, None, Scale())
    scene = compose(tree, data, color, _ORDERED_LEAVES, fill=True)
    known = tree.annotations
    content = _structure(scene) | _evidence(scene, chosen_values(tree, values))
    content["annotations"] = [{"name": name, "values": column} for name, column in known.items()]
    content["strips"] = [
        {"name": name, "classes": classes, "colors": colors, "classOf": class_of}
        for name, classes, colors, class_of in strips
    ]
    return Template(_asset("page.html")).substitute(
        title=escape(headline(tree) if title is None else title),
        method=escape(method_text(tree)),
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        packed=_packed(content),
    )


def notebook_html(tree: Tree) -> str:
    """Return the page in a frame of its own, or a figure if it is large, above the tree as text.

    Viewers that run no scripts drop the frame, and still show the text.
    """
    if tree.n_items > _NOTEBOOK_ITEMS:
        from validtree.drawing.figure.plot import plot
        from validtree.drawing.figure_file import figure_files

        (svg,) = figure_files(["svg"], partial(plot, tree, None))
        source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        picture = f'<img alt="A collapsed dendrogram" src="{source}">'
    else:
        height = np.clip(_FRAME_MARGINS + _FRAME_ROW * tree.n_items, *_FRAME_HEIGHTS)
        picture = (
            f'<iframe title="Tree" sandbox="allow-scripts allow-downloads" allow="clipboard-write" '
            f'style="width: 100%; height: {height}px; border: 1px solid #d9dde2" '
            f'srcdoc="{escape(page_html(tree))}"></iframe>'
        )
    text = f"<summary>{escape(repr(tree))}</summary><pre>{escape(str(tree))}</pre>"
    return f"{picture}<details>{text}</details>"


def _structure(scene: Scene) -> dict[str, Any]:
    """Return what the page needs of the tree's shape, heights and colours."""
    tree = scene.tree
    leaves = tree.n_items if tree.n_items <= _MAX_EXPANDED_ITEMS else _COLLAPSED_LEAVES
    return {
        "nItems": tree.n_items,
        "labels": tree.labels if tree.has_labels else None,
        "parent": tree.parent,
        "preorder": np.lexsort((-tree.size, scene.intervals.start)),
        "byPriority": scene.ranking.nodes,
        "shownAtFirst": kept_nodes(tree, scene.ranking.nodes, leaves),
        "height": tree.height,
        "axis": height_axis(tree, scene.collapsed.full_node, Scale())._asdict(),
        "tipMargin": TIP_MARGIN,
        "color": scene.color,
        "palette": PALETTE,
    }


def _evidence(scene: Scene, written: list[str]) -> dict[str, Any]:
    """Return the tree's results, and the texts of those that are `written` at the nodes."""
    tree = scene.tree
    content = {
        "columns": [_column(tree, name) for name in tree.values],
        "faded": scene.faded,
        "fadedOpacity": FADED_OPACITY,
    }
    if tested := scene.tested:
        color = "var(--ink)" if scene.passed_color == NO_GROUP else PALETTE[scene.passed_color]
        content["tested"] = {"pass": tested.pass_name, "fail": tested.fail_name, "color": color}
    if written:
        texts = value_texts(tree, written, tree.cluster_nodes)
        content["written"] = {"title": values_title(tree, written), "texts": texts}
    return content


def _column(tree: Tree, name: str) -> dict[str, Any]:
    """Return one of the tree's values at its inner nodes, and how to show it."""
    values = tree.values[name][tree.n_items :]
    if values.dtype == bool:
        return {"name": name, "kind": "flag", "values": values}
    if values.dtype.kind not in "iuf":
        return {"name": name, "kind": "text", "values": list(map(str, values))}
    if tree.roles.get(name) == "item":
        return {"name": name, "kind": "item", "values": values}
    return {"name": name, "kind": "number", "values": values.astype(float)}


def _packed(content: dict[str, Any]) -> str:
    """Return what `unpack` in model.js reads. In Base64, no label can be taken for markup."""

    def typed(array: Array) -> dict[str, str]:
        stored = array.astype({"f": "<f8", "i": "<i4", "b": "u1"}[array.dtype.kind])
        return {"type": array.dtype.kind, "base64": b64encode(stored.tobytes()).decode()}

    text = json.dumps(content, default=typed, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=1, mtime=0)).decode()


def _asset(name: str) -> str:
    return files("validtree.drawing").joinpath("assets", name).read_text("utf-8")
