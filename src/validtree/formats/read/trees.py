"""`read_tree`: a tree from Newick, a linkage matrix or saved JSON."""

import re
from itertools import islice
from typing import Any

import numpy as np

from validtree.data.base import Data
from validtree.formats.content import FileContent, naming, open_file
from validtree.formats.grids.cells import as_seen
from validtree.formats.grids.containers import open_grid
from validtree.formats.json_tree import parse_json
from validtree.formats.parsers.arrays import read_array
from validtree.formats.settings import Settings
from validtree.formats.tables.table import Table
from validtree.formats.write.tables import LINKAGE_COLUMNS
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.tree.matching import as_tree, data_for
from validtree.tree.tree import Tree


def read_tree(path: StrPath, data: Data | None = None) -> Tree:
    """Read the tree in a file, whose format is recognised by its content.

    Args:
        path: Newick, JSON that `write` saved, or a SciPy linkage matrix as .npy or as a table,
            compressed or not; `"-"` is standard input.
        data: Number and label the items as this data does. They are matched by label, and by
            position if the tree has none.
    """
    with naming(path):
        tree = parse_tree(open_file(path)[0])
    return tree if data is None else match_tree(tree, path, data)


def match_tree(tree: Tree, path: StrPath, data: Any) -> Tree:
    """Return the tree that was read from a path, with its items numbered as the data's."""
    with naming(path):
        data = data_for(tree, data)
        return as_tree(_spelled_as(data, tree), data)


def parse_tree(file: FileContent) -> Tree:
    """Return the one tree in an opened file."""
    if file.container in ("npy", "npz"):
        return Tree.from_linkage(*read_array(file, Settings())[:2])
    if file.container == "text":
        file = file.as_utf8()
        text = file.buffer[:].decode()
        if re.match(r"\s*\{", text):
            return parse_json(text)
        if re.match(r"\s*#NEXUS", text, re.IGNORECASE):
            raise InputError("This is a NEXUS file. Export its tree as Newick.")
        if re.match(r"\s*[(\[']|[^,;\n]*;\s*$", text):
            return Tree.from_newick(text)
    grid = open_grid(file, Settings())
    if [row.cells for row in islice(grid.rows(), 2)] == [LINKAGE_COLUMNS]:
        return Tree.from_linkage(np.empty((0, len(LINKAGE_COLUMNS))))  # one item has no merges
    table = Table(grid, Settings())
    header = table.header or ["no name"]
    if set(LINKAGE_COLUMNS) <= set(header):
        columns = list(map(header.index, LINKAGE_COLUMNS))
    else:  # after any row names from pandas or R
        columns = list(range(header[0] == "", table.width))
    if len(columns) != len(LINKAGE_COLUMNS):
        raise InputError(
            "This is no tree: not Newick, saved JSON or a linkage matrix of 4 columns."
        )
    try:
        rising = sorted(columns)
        return Tree.from_linkage(table.read(rising)[0][:, list(map(rising.index, columns))])
    except InputError as error:
        raise InputError(f"This table is no linkage matrix. {error}") from None


def _spelled_as(data: Data, tree: Tree) -> Tree:
    """Return a tree with the data's spelling of its labels. Newick has underscores for spaces."""
    if not (tree.has_labels and data.has_labels) or (known := set(data.labels)) == {*tree.labels}:
        return tree

    def key(label: str) -> str:
        return as_seen(label).replace(" ", "_")

    spelling = {key(label): label for label in data.labels}
    return tree.replace(labels=[x if x in known else spelling.get(key(x), x) for x in tree.labels])
