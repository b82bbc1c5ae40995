"""A tree as a table of items, clusters or merges."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from validtree.data.base import Data
from validtree.data.labels import as_annotation
from validtree.data.numbers import is_frame, is_sparse
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.tree.item_values import renamed_items
from validtree.tree.marks import FORMERLY, NO_GROUP, Level
from validtree.tree.sureness import sureness
from validtree.tree.tree import Tree

Column: TypeAlias = Array | Sequence[str]
"""An array of numbers or booleans, or a sequence of text."""
OutputTable: TypeAlias = dict[str, Column]

Entry = TypeVar("Entry")

LINKAGE_COLUMNS = ["first", "second", "height", "size"]

_BYTES_PER_CELL = 48  # as a number, and twice as text
# The clusters of a deep tree hold quadratically many members, so their lists share a budget.
_MEMBERS_CHARACTERS = 50_000_000
_SHORTEST_LIST, _LONGEST_LIST = 50, 32_000  # the second fits in a spreadsheet's cell


def table_of(tree: Tree, name: str, data: Data | None) -> OutputTable:
    """Return the table of `"items"`, `"data"`, `"clusters"` or `"linkage"`."""
    if name == "data":
        return extended(_items(tree), _features(data))
    return {"items": _items, "clusters": _clusters, "linkage": _merges}[name](tree)


def row_count(columns: OutputTable) -> int:
    """Return the number of rows under the header."""
    return len(next(iter(columns.values())))


def encodable(columns: OutputTable) -> OutputTable:
    """Return a table with any lone surrogate, as in an undecodable file name, spelled out."""

    def spelled(text: str) -> str:
        return text if text.isascii() else text.encode(errors="backslashreplace").decode()

    return {
        spelled(name): column if isinstance(column, np.ndarray) else list(map(spelled, column))
        for name, column in columns.items()
    }


def _level_columns(tree: Tree) -> dict[str, Level]:
    """Return the levels by their columns: `group` and, if there are several, each one's own."""
    levels = tree.marked_levels if len(tree.marked_levels) > 1 else ()
    return {"group": tree.level()} | {tree.level_name(at): x for at, x in enumerate(levels)}


def _items(tree: Tree) -> OutputTable:
    n = tree.n_items
    places: OutputTable = {"parent": tree.parent[:n], "position": tree.start[:n]}
    columns: OutputTable = {"item": tree.labels}
    extended(columns, group_columns(tree))
    return extended(extended(columns, places), tree.annotations)


def group_columns(tree: Tree) -> OutputTable:
    """Return each item's group at each level, and how sure it is."""
    columns: OutputTable = {}
    histories: OutputTable = {}
    for name, level in _level_columns(tree).items():
        groups = level.groups(tree)
        columns[name] = _called(level, groups)
        if level.former_names and any(level.former_names):
            former = (*level.former_names, "")
            histories[name + FORMERLY] = [former[group] for group in groups.tolist()]
    return extended(columns, histories | _confidence(tree))


def _called(level: Level, groups: Ints) -> Column:
    """Return group numbers as they are, or else as the level's names. No group is −1 in both."""
    if level.group_names is None:
        return groups
    names = (*level.group_names, str(NO_GROUP))
    return [names[group] for group in groups.tolist()]


def _confidence(tree: Tree) -> OutputTable:
    """Return each item's `strength` and the evidence for its group, as far as the tree has them."""
    values = {name: column for name, column in tree.values.items() if column.dtype.kind in "bf"}
    nodes, groups = tree.group_nodes(), tree.groups()
    columns: OutputTable = {}
    if "strength" in values:
        columns["strength"] = values["strength"][: tree.n_items]
    for name in "distinct", "stability", "bp":
        if name in values:
            absent = False if values[name].dtype == bool else np.nan
            columns[name] = np.append(values[name][nodes], absent)[groups]
    if (words := sureness(tree.values)) is not None:
        columns["sureness"] = np.array([*words[nodes].tolist(), ""], object)[groups].tolist()
    return columns


def _features(data: Data | None) -> OutputTable:
    """Return the columns that the points were made from, before any transform or coding."""
    if not isinstance(data, Points) or data.given.table.ndim == 1:
        raise InputError("The table of data needs the table of features that the tree is of.")
    table, names = data.given
    n, d = table.shape
    require_memory(_BYTES_PER_CELL * n * d, f"A table of {n:,} by {d:,} values", "Write the items.")
    if not is_frame(table):
        table = table.toarray() if is_sparse(table) else np.asarray(table)
    columns: OutputTable = {}
    for at, name in enumerate(names or map(str, range(d))):
        column = table.iloc[:, at] if is_frame(table) else table[:, at]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            extended(columns, {name: np.asarray(column)})
        else:
            extended(columns, {name: as_annotation(column, n, name)})
    return columns


def _clusters(tree: Tree) -> OutputTable:
    nodes = tree.cluster_nodes
    columns: OutputTable = {
        "node": nodes,
        "parent": tree.parent[nodes],
        "size": tree.size[nodes],
        "height": tree.height[nodes],
    }
    for name, level in _level_columns(tree).items() if tree.marked_levels else ():
        group = np.full(tree.n_nodes, NO_GROUP)
        group[level.nodes] = np.arange(len(level.nodes))
        columns = extended(columns, {name: _called(level, group[nodes])})
    if (words := sureness(tree.values)) is not None:
        columns = extended(columns, {"sureness": words[nodes].tolist()})
    labels = np.array(tree.labels, dtype=object)
    values: OutputTable = {
        name: column[nodes] if column.dtype.kind in "biuf" else list(map(str, column[nodes]))
        for name, column in renamed_items(tree.values, tree.roles, labels, "").items()
    }
    places: OutputTable = {
        "start": tree.start[nodes],
        "members": _members(tree, labels[tree.order].tolist()),
    }
    return extended(extended(columns, values), places)


def _merges(tree: Tree) -> OutputTable:
    Z = tree.to_linkage()
    first, second, size = Z[:, [0, 1, 3]].astype(np.int64).T
    return dict(zip(LINKAGE_COLUMNS, (first, second, Z[:, 2], size), strict=True))


def extended(columns: dict[str, Entry], more: Mapping[str, Entry]) -> dict[str, Entry]:
    """Add more columns to the first, and return those. A name that is taken gains an underscore."""
    for name, column in more.items():
        while name in columns:
            name += "_"
        columns[name] = column
    return columns


def _members(tree: Tree, labels: list[str]) -> list[str]:
    """Return each cluster's labels from left to right, as slices of one line of all labels."""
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
