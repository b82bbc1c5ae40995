"""An earlier run's table of items, read back so that this run's groups keep its names."""

import re
from typing import NamedTuple

from validtree.analysis.cutting.names import Change, Naming, by_item, match_names
from validtree.data.labels import Labels
from validtree.formats.content import naming, open_file
from validtree.formats.grids.cells import as_seen, unescape_formula
from validtree.formats.grids.containers import open_grid
from validtree.formats.settings import Settings
from validtree.formats.write.tables import FORMERLY, level_column
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed
from validtree.tree.marks import Level
from validtree.tree.tree import Tree

_CUT_COLUMN = re.compile(r"k_\d+|height_-?(?:\d[\d.e+-]*|inf)")
_LEVEL_COLUMN = re.compile(rf"group|level_\d+|{_CUT_COLUMN.pattern}")
_MISSING = ("NA", "NaN", "nan")
_SEPARATOR = " | "


class EarlierRun(NamedTuple):
    """A table's labels, and all its columns as text."""

    items: Labels
    columns: dict[str, list[str]]

    def groups(self, column: str) -> dict[str, str]:
        """Return each item's group. A spreadsheet or pandas may have spelled 3 as 3.0."""
        cells = self.columns[column]
        name = {cell: re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in set(cells)}
        name |= dict.fromkeys(_MISSING, "")
        return by_item(self.items, [name[cell] for cell in cells], "the earlier table")

    def former_names(self, column: str) -> dict[str, list[str]]:
        """Return the names that each group's members had in still earlier runs."""
        texts = self.columns.get(column + FORMERLY, ())
        pairs = zip(self.groups(column).values(), texts, strict=False)
        return {name: text.split(_SEPARATOR) for name, text in pairs if text not in ("", *_MISSING)}


def read_earlier_run(path: StrPath) -> EarlierRun:
    """Read a table whose items are in the column `item`, or else in its first."""
    with naming(path):
        file = open_file(path)[0]
        if file.container in ("npy", "npz"):
            raise InputError("This is no table of items and their groups.")
        grid = open_grid(file.as_utf8() if file.container == "text" else file, Settings())
        header, *rows = [list(map(unescape_formula, row.cells)) for row in grid.rows()] or [[]]
        if not any(map(_LEVEL_COLUMN.fullmatch, header)):
            raise InputError(f"The table has no column 'group'. Its columns are {listed(header)}.")
        columns = {
            name: [row[at] if at < len(row) else "" for row in rows]
            for at, name in enumerate(header)
        }
        items = tuple(map(as_seen, columns["item" if "item" in columns else header[0]]))
        by_item(items, items, "the table")
    return EarlierRun(items, columns)


def with_earlier_names(tree: Tree, run: EarlierRun) -> tuple[Tree, dict[str, list[Change] | None]]:
    """Return the tree with its groups named, and each column's changes; `None` for a new column.

    A level takes its names from the column of its own name, such as `height_5`. The default level
    falls back on `group`, unless that column stands for another cut.
    """
    levels = list(tree.marked_levels or [tree.level()])
    has_named_cuts = any(map(_CUT_COLUMN.fullmatch, run.columns))
    labels = tuple(as_seen(label).strip() for label in tree.labels)
    changes: dict[str, list[Change] | None] = {}
    for index, level in enumerate(levels):
        column = source = level_column(tree, index)
        if column not in run.columns and index == tree.default_level and not has_named_cuts:
            source = "group"
        changes[column] = None
        if source in run.columns:
            former = run.former_names(source)
            now = by_item(labels, level.groups(tree).tolist(), "the tree")
            retired = {name for names in former.values() for name in names}
            named = match_names(now, run.groups(source), retired)
            levels[index], changes[column] = _with_names(level, named, former), named.changes
    if all(found is None for found in changes.values()):
        known = filter(_LEVEL_COLUMN.fullmatch, run.columns)
        raise InputError(
            f"The earlier table has none of the columns {listed(changes)}, only {listed(known)}."
        )
    info = tree.info | {"name_changes": {k: list(map(str, v)) for k, v in changes.items() if v}}
    return tree.replace(marks=levels, default_level=tree.default_level, info=info), changes


def _with_names(level: Level, named: Naming, former: dict[str, list[str]]) -> Level:
    names = tuple(str(named.name[group]) for group in range(len(level.nodes)))
    histories = [
        dict.fromkeys(name for old in named.sources[group] for name in (old, *former.get(old, ())))
        for group in range(len(names))
    ]
    texts = tuple(
        _SEPARATOR.join(old for old in history if old != name)
        for name, history in zip(names, histories, strict=True)
    )
    return level._replace(group_names=names, former_names=texts)
