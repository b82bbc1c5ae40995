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
from validtree.data.numbers import is_lazy
from validtree.data.points import Points
from validtree.drawing.items.places import Coordinates, places_of
from validtree.drawing.items.strips import ClassColors, StripChoice
from validtree.drawing.method_text import method_text
from validtree.drawing.report.content import annotations_of, evidence, item_map, structure
from validtree.drawing.report.levels import levels_of
from validtree.drawing.scene.colors import Color
from validtree.drawing.scene.height_axis import Scale
from validtree.drawing.scene.leaf_order import Order
from validtree.drawing.scene.node_values import chosen_values
from validtree.drawing.scene.scene import compose_in_full
from validtree.drawing.scene.subject import subject_of
from validtree.runtime.arrays import Array
from validtree.tree.io.text import headline
from validtree.tree.tree import Tree

_SCRIPTS = ("text", "labels", "model", "axis", "view", "map", "panel", "tables", "main")
# A notebook saves each output in its own file, and a page takes up to 60 bytes an item.
_NOTEBOOK_ITEMS = 20_000
_FRAME_ROW, _FRAME_MARGINS, _FRAME_HEIGHTS = 20, 230, (560, 760)


def page_html(
    tree: Tree,
    data: Data | None = None,
    *,
    color: Color = "auto",
    annotations: StripChoice = None,
    class_colors: ClassColors = None,
    values: str | Iterable[str] | None = None,
    title: str | None = None,
    level: int | None = None,
    order: Order = "auto",
    cuts: float | Iterable[float] | None = None,
    log: bool = False,
    clip: float | None = None,
    coordinates: Coordinates = None,
) -> str:
    """Return the page. The data orders the siblings, describes the groups and draws the map.

    The options are those of `plot`. By default there is a map, unless `coordinates` is empty.
    """
    scale = Scale.checked(log, clip, cuts)
    tree, data, color, strips, scale, rank = subject_of(
        tree, data, color, annotations, class_colors, level, scale, coordinates
    )
    scene = compose_in_full(tree, data, color, True, order)
    if isinstance(data, Points) and is_lazy(data.values):
        data = None  # it may not fit in memory
    content = {
        **structure(scene, scale),
        **evidence(scene, chosen_values(tree, values)),
        **annotations_of(tree, strips),
        **levels_of(scene, data, rank),
        "map": item_map(places_of(tree, data, coordinates)),
    }
    return Template(_asset("page.html")).substitute(
        title=escape(headline(tree) if title is None else title),
        summary=escape(str(tree.info.get("summary", ""))),
        method=escape(method_text(tree)),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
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


def _packed(content: dict[str, Any]) -> str:
    """Return what `unpack` in model.js reads. In Base64, no label can be taken for markup."""

    def typed(array: Array) -> dict[str, str]:
        stored = array.astype({"f": "<f8", "i": "<i4", "b": "u1"}[array.dtype.kind])
        return {"type": array.dtype.kind, "base64": b64encode(stored.tobytes()).decode()}

    text = json.dumps(content, default=typed, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=1, mtime=0)).decode()


def _asset(name: str) -> str:
    return files("validtree.drawing").joinpath("assets", name).read_text("utf-8")
