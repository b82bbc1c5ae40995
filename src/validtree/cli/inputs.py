"""A command's data and trees: their arguments and options, read when the command asks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from validtree.cli.options import Decorator, bundle, tell
from validtree.formats.read.settings import KINDS, LAYOUTS, MISSING, Settings
from validtree.runtime.errors import InputError, check_choice

if TYPE_CHECKING:
    from validtree.data.base import Data
    from validtree.tree.tree import Tree


class InputPath(click.Path):
    """A file to read, or `-`. The command remembers it, so that no output can overwrite it."""

    def __init__(self) -> None:
        super().__init__(exists=True, dir_okay=False, allow_dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        path = str(super().convert(value, param, ctx))
        if path == "-" and path in input_paths():
            self.fail("only one input can come from standard input.", param, ctx)
        input_paths().append(path)
        return path


def input_paths() -> list[str]:
    """The files that the running command was given to read."""
    paths: list[str] = click.get_current_context().meta.setdefault("validtree.inputs", [])
    return paths


@dataclass(frozen=True)
class DataFile:
    """A data file, and how to read it."""

    path: str
    settings: Settings

    def read(self) -> Data:
        """The data. What was read, and how, is told on standard error."""
        from validtree.formats.read.data import load

        data, notes = load(self.path, self.settings)
        tell("\n".join(notes))
        return data


@dataclass(frozen=True)
class TreeFile:
    """A Newick file, a linkage matrix or a saved tree."""

    path: str

    def read(self, data: Data | None = None) -> Tree:
        """The tree, with its items numbered and labelled as the data's."""
        from validtree.formats.read.trees import read_tree

        return read_tree(self.path, data)


def _data_file(file: str | None, **settings: Any) -> DataFile | None:
    try:
        if (metric := settings["metric"]) is not None:  # before a large file is read in vain
            from validtree.data.metrics.registry import ALIASES, NAMES

            check_choice("--metric", ALIASES.get(metric.lower(), metric.lower()), NAMES)
        return None if file is None else DataFile(file, Settings(**settings, as_flags=True))
    except InputError as error:
        raise click.UsageError(str(error)) from None


def _column_list(name: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar="COLUMNS", help=text)


_READING = {
    "kind": click.option(
        "--kind", type=click.Choice(KINDS), help="What the numbers are. A matrix needs this."
    ),
    "metric": click.option(
        "--metric",
        metavar="NAME",
        help="Distance between points: one of SciPy's names, spearman, abscorrelation or "
        "haversine.  [default: euclidean]",
    ),
    "p": click.option("--p", type=float, metavar="X", help="Exponent of the minkowski metric."),
    "label": click.option("--label", metavar="COLUMN", help="The column that names the items."),
    "features": _column_list("--features", "Use only these columns: a,b,c or first:last."),
    "annotate": _column_list("--annotate", "Keep these columns as notes, not as features."),
    "transpose": click.option("--transpose", is_flag=True, help="Cluster the columns."),
    "standardize": click.option(
        "--standardize", is_flag=True, help="Scale each feature to mean 0 and deviation 1."
    ),
    "missing": click.option(
        "--missing",
        type=click.Choice(MISSING),
        help="For points with missing values: use the features that both have, drop the item, "
        "or fill in the feature's mean.  [default: error]",
    ),
    "symmetrize": click.option(
        "--symmetrize",
        type=click.Choice(["mean", "min", "max"]),
        help="Settle pairs whose two entries differ.",
    ),
    "layout": click.option(
        "--layout", type=click.Choice(LAYOUTS), help="Settle a file that could be either."
    ),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    "delimiter": click.option("--delimiter", metavar="CHAR", help="What separates the cells."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "sheet": click.option("--sheet", metavar="NAME", help="A workbook's sheet, or .npz array."),
}

data_argument = bundle(
    "data_file", _data_file, file=click.argument("file", type=InputPath()), **_READING
)
"""FILE and the reading options, as `data_file: DataFile`."""

data_option = bundle(
    "data_file",
    _data_file,
    file=click.option("--data", "file", type=InputPath(), help="The data behind the tree."),
    **_READING,
)
"""`--data FILE` and the reading options, as `data_file: DataFile | None`."""


def _tree_file(_: click.Context, __: click.Parameter, path: str | None) -> TreeFile | None:
    return None if path is None else TreeFile(path)


tree_argument: Decorator = click.argument(
    "tree_file", metavar="TREE", type=InputPath(), callback=_tree_file
)
"""TREE, as `tree_file: TreeFile`."""


def tree_option(*names: str, help: str) -> Decorator:
    """An option that names a tree, as a `TreeFile | None`."""
    return click.option(*names, metavar="TREE", type=InputPath(), callback=_tree_file, help=help)
