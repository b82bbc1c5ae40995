"""One column of a table, as the known classes of a tree's items."""

import pandas as pd

from validtree.formats.content import naming, open_file
from validtree.formats.grids.containers import open_grid
from validtree.formats.settings import Settings
from validtree.formats.tables.table import Table
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.tree import Tree


def read_classes(path: StrPath, column: str, label: str | None, tree: Tree) -> "pd.Series[str]":
    """Return a column, indexed by the `label` column or else by the one with the tree's labels.

    If the tree's items have no labels, or only numbers that no column has, rows count from 0.
    """
    settings = Settings(header=True, as_flags=True)
    with naming(path):
        file = open_file(path)[0]
        if file.container in ("npy", "npz"):
            raise InputError("Classes need a table with named columns, and this is an array.")
        file = file.as_utf8() if file.container == "text" else file
        table = Table(open_grid(file, settings), settings)
        names = list(map(table.name, range(table.width)))
        check_choice("--classes", column, names)
        if label is not None:
            check_choice("--label", label, names)
        own = names.index(column)
        others = [at for at, name in enumerate(names) if label in (None, name) and at != own]
        columns = table.read([], sorted([own, *others]))[1]
        if label is not None:
            return pd.Series(columns[own], columns[names.index(label)])
        known = set(tree.labels) if tree.has_labels else set()
        index = max(columns.values(), key=lambda texts: len(known.intersection(texts)))
        if known and 2 * len(known.intersection(index)) > min(len(known), len(index)):
            return pd.Series(columns[own], index)
        if not all(map(str.isdecimal, known)):
            raise InputError("No column has the tree's labels. Name the one to use with --label.")
        return pd.Series(columns[own])
