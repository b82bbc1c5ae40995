"""A tree as the bytes of a picture file. Only a figure loads matplotlib, which takes a while."""

from functools import partial
from typing import Any

from validtree.data.base import Data
from validtree.drawing.page import page_html
from validtree.tree.tree import Tree


def picture_bytes(tree: Tree, format: str, data: Data | None = None, **options: Any) -> bytes:
    """Return a `"png"`, `"svg"`, `"pdf"` or `"html"` file. The options are those of `plot`."""
    if format == "html":
        return page_html(tree, data, **options).encode(errors="backslashreplace")

    from validtree.drawing.figure.plot import plot
    from validtree.drawing.figure_file import figure_files

    return figure_files([format], partial(plot, tree, data, **options))[0]
