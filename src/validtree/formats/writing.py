"""`write`: a tree to a file, by its extension."""

import sys
from pathlib import Path

from validtree.data.base import Data
from validtree.tree.tree import Tree


def write(
    tree: Tree,
    path: str | Path,
    table: str | None = None,
    *,
    data: Data | None = None,
    format: str | None = None,
) -> None:
    """Write a tree to a file."""
    suffix = f".{format}" if format else Path(path).suffix
    if suffix in (".png", ".svg", ".pdf", ".html"):
        from validtree.drawing.pictures import picture_bytes

        content = picture_bytes(tree, suffix, data)
    elif suffix == ".csv":
        content = tree.to_frame().to_csv().encode()
    else:
        content = tree.to_text(None).encode()
    if path == "-":
        sys.stdout.buffer.write(content)
    else:
        Path(path).write_bytes(content)
