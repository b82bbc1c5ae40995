"""`write`: a tree to a file, in the format that its extension names."""

import io
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data
from validtree.formats.json_tree import format_json
from validtree.formats.write.table_files import delimited_bytes, parquet_bytes
from validtree.formats.write.tables import OutputTable, table_of
from validtree.formats.write.targets import (
    FORMATS,
    PICTURE_FORMATS,
    TABLES,
    StrPath,
    check_target,
    check_writer,
    format_of,
    replace_file,
)
from validtree.formats.write.workbook import workbook_bytes
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.matching import as_tree, matched
from validtree.tree.tree import Tree

_TEXTS: dict[str, Callable[[Tree], str]] = {
    "newick": Tree.to_newick,
    "nhx": partial(Tree.to_newick, nhx=True),
    "txt": partial(Tree.to_text, max_clusters=None),
}
TABLE_WRITERS: dict[str, Callable[[OutputTable], bytes]] = {
    "csv": partial(delimited_bytes, delimiter=","),
    "tsv": partial(delimited_bytes, delimiter="\t"),
    "xlsx": workbook_bytes,
    "parquet": parquet_bytes,
}


def write(
    tree: Tree | ArrayLike,
    path: StrPath,
    table: str | None = None,
    *,
    data: Data | ArrayLike | None = None,
    format: str | None = None,
    **options: Any,
) -> None:
    """Write a tree to a file, atomically. A file that `read` took data from is never overwritten.

    Args:
        tree: A tree or a linkage matrix.
        path: Its extension names the format: `.json` for the whole tree, `.nwk` for plain Newick,
            `.nhx` for Newick with the values, `.csv`, `.tsv`, `.xlsx` or `.parquet` for a table,
            `.npy` for a linkage matrix, `.txt` for an outline, and `.png`, `.svg`, `.pdf` or
            `.html` for a picture. A further `.gz` compresses the file; `"-"` is standard output.
        table: A table's rows: `"items"` (the default), `"clusters"` or `"linkage"`; or `"data"`,
            for the items followed by the data's own columns. An unmarked tree's items are grouped
            by its best cut if it is binary, by its outermost firm clusters if it is bootstrapped,
            and otherwise by `groups()`.
        data: The data behind the tree, which lends its labels and is shown in pictures.
        format: `"newick"`, or an extension without its dot, in place of the path's.
        **options: For a picture, those of `plot`; a page also takes `coordinates` for its map.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the tree first and then a path; got {type(path).__name__}.")
    if path == "-" and format is None:
        raise InputError('Standard output has no extension: give a format, such as "newick".')
    format = format or format_of(path)
    check_choice("format", format, FORMATS)
    check_writer(format)
    if options and format not in PICTURE_FORMATS:
        raise InputError(f"{next(iter(options))}= is for pictures, and this format is {format}.")
    if table is not None:
        check_choice("table", table, TABLES)
    if path != "-":
        check_target(path)
    if format in TABLE_WRITERS and table in (None, "items", "data"):
        from validtree.analysis.cutting.default import matched_with_groups

        tree, data = matched_with_groups(tree, data)
    else:
        tree, data = (as_tree(tree), None) if data is None else matched(tree, data)
    content = _content(tree, format, table or "items", data, options)
    if path == "-":
        _print(content)
    else:
        replace_file(path, content)


def _content(
    tree: Tree, format: str, table: str, data: Data | None, options: dict[str, Any]
) -> bytes:
    if format in PICTURE_FORMATS:
        from validtree.drawing.pictures import picture_bytes

        return picture_bytes(tree, format, data, **options)
    if format in TABLE_WRITERS:
        return TABLE_WRITERS[format](table_of(tree, table, data))
    if format == "json":
        return format_json(tree)
    if format in _TEXTS:
        return _TEXTS[format](tree).encode(errors="backslashreplace") + b"\n"
    np.save(buffer := io.BytesIO(), tree.to_linkage())
    return buffer.getvalue()


def _print(content: bytes) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)
    else:  # a notebook
        sys.stdout.write(content.decode())
    sys.stdout.flush()
