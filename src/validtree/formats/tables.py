"""A tree as a table of items, clusters or merges, and a table as CSV, TSV or Parquet."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from validtree.formats.cells import escape_formulas
from validtree.formats.extras import require
from validtree.runtime.arrays import Array
from validtree.runtime.workers import spans
from validtree.tree.tree import ITEM_VALUES, Tree

Column: TypeAlias = Array | Sequence[str]
"""An array of numbers or booleans, or a sequence of text."""
Columns: TypeAlias = dict[str, Column]

ROWS_AT_ONCE = 2**16
"""The cells of this many rows are spelled together, which bounds the memory that they take."""

# The clusters of a deep tree hold quadratically many members, so their lists share a budget.
_MEMBERS_CHARACTERS = 50_000_000
_SHORTEST_LIST, _LONGEST_LIST = 50, 32_000  # the second fits in a spreadsheet's cell


def table_of(tree: Tree, rows: str) -> Columns:
    """The table of `"items"`, `"clusters"` or `"linkage"`."""
    return {"items": _items, "clusters": _clusters, "linkage": _merges}[rows](tree)


def row_count(columns: Columns) -> int:
    """The length of a table's columns."""
    return len(next(iter(columns.values())))


def _items(tree: Tree) -> Columns:
    n = tree.n_items
    columns: Columns = {
        "item": tree.labels,
        "group": tree.groups(),
        "parent": tree.parent[:n],
        "position": tree.start[:n],
    }
    return _extended(columns, tree.annotations)


def _clusters(tree: Tree) -> Columns:
    nodes = tree.cluster_nodes
    columns: Columns = {
        "node": nodes,
        "parent": tree.parent[nodes],
        "size": tree.size[nodes],
        "height": tree.height[nodes],
    }
    values: Columns = {
        name: column[nodes] if column.dtype.kind in "biuf" else list(map(str, column[nodes]))
        for name, column in tree.values.items()
    }
    for name in ITEM_VALUES:
        if name in values and tree.values[name].dtype.kind == "i":
            items = tree.values[name][nodes].tolist()
            values[name] = [tree.labels[item] if item >= 0 else "" for item in items]
    places: Columns = {"start": tree.start[nodes], "members": _members(tree)}
    return _extended(_extended(columns, values), places)


def _merges(tree: Tree) -> Columns:
    Z = tree.to_linkage()
    first, second, size = Z[:, [0, 1, 3]].astype(np.int64).T
    return {"first": first, "second": second, "height": Z[:, 2], "size": size}


def _extended(columns: Columns, more: Mapping[str, Column]) -> Columns:
    """Both sets of columns. A name that is taken gains an underscore."""
    for name, column in more.items():
        while name in columns:
            name += "_"
        columns[name] = column
    return columns


def _members(tree: Tree) -> list[str]:
    """Each cluster's labels from left to right, as slices of one line that names every item."""
    labels = np.array(tree.labels, dtype=object)[tree.order].tolist()
    line = ", ".join(labels)
    offset = np.concatenate([[0], np.cumsum(np.fromiter(map(len, labels), np.int64) + 2)])
    first, size = tree.start[tree.cluster_nodes], tree.size[tree.cluster_nodes]
    room = np.clip(_MEMBERS_CHARACTERS // max(1, len(size)), _SHORTEST_LIST, _LONGEST_LIST)
    shown = np.clip(offset.searchsorted(offset[first] + room) - first - 1, 1, size)
    bounds = offset[first].tolist(), (offset[first + shown] - 2).tolist(), (size - shown).tolist()
    return [
        f"{line[begin:end]} and {rest} more" if rest else line[begin:end]
        for begin, end, rest in zip(*bounds, strict=True)
    ]


def delimited_bytes(columns: Columns, delimiter: str) -> bytes:
    """UTF-8 text in which no cell is a formula, and a missing number is blank."""
    blocks = [delimiter.join(_text_cells(list(columns)))]
    for start, stop in spans(row_count(columns), ROWS_AT_ONCE):
        parts = (column[start:stop] for column in columns.values())
        cells = (_number_cells(p) if isinstance(p, np.ndarray) else _text_cells(p) for p in parts)
        blocks.append("\n".join(map(delimiter.join, zip(*cells, strict=True))))
    return "\n".join([*blocks, ""]).encode(errors="backslashreplace")


def _number_cells(column: Array) -> Iterable[str]:
    cells = list(map(repr, column.tolist()))
    for row in np.flatnonzero(column != column).tolist():
        cells[row] = ""
    return cells


# A semicolon too: where it is the list separator, a spreadsheet would start a cell after it.
_NEEDS_QUOTES = re.compile('[,;\t\r\n"]')


def _text_cells(column: Sequence[str]) -> Iterable[str]:
    return [
        '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        for text in escape_formulas(column)
    ]


def parquet_bytes(columns: Columns) -> bytes:
    """A Parquet file."""
    parquet = require("pyarrow.parquet", "parquet")
    import pyarrow

    arrays = {
        name: column if isinstance(column, np.ndarray) else pyarrow.array(column, pyarrow.string())
        for name, column in columns.items()
    }
    parquet.write_table(pyarrow.table(arrays), buffer := io.BytesIO())
    return buffer.getvalue()
