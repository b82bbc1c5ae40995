"""A command's data and trees: their arguments and options, read when the command asks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from validtree.cli.options import Decorator, bundle, count_option, tell
from validtree.formats.settings import FOR_GOWER, KINDS, LAYOUTS, MISSING, Settings
from validtree.runtime.errors import InputError, check_choice

if TYPE_CHECKING:
    from validtree.data.base import Data
    from validtree.data.points import Points
    from validtree.formats.read.new_rows import NewItems
    from validtree.tree.tree import Tree


class InputPath(click.Path):
    """A file to read, or `-`. The command remembers it, so that no output can overwrite it.

    One that `is_data` may also be Cell Ranger's folder.
    """

    def __init__(self, is_data: bool = False) -> None:
        super().__init__(exists=True, dir_okay=is_data, allow_dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        path = str(super().convert(value, param, ctx))
        if path == "-" and path in input_paths():
            self.fail("only one input can come from standard input.", param, ctx)
        input_paths().append(path)
        return path


def input_paths() -> list[str]:
    """Return the files that the running command was given to read."""
    paths: list[str] = click.get_current_context().meta.setdefault("validtree.inputs", [])
    return paths


class Inputs(NamedTuple):
    """What a command that takes trees and a data file has read."""

    data: Data
    trees: list[Tree]
    settings: dict[str, Any]
    """The command's settings, with the trees' saved ones in place of those left unset."""


@dataclass(frozen=True)
class DataFile:
    """A data file, and how the user said to read it."""

    path: str
    given: dict[str, Any]
    """Each keyword of `read`; `None` where its option was not given."""
    ignores_saved: bool

    def read(self) -> Data:
        """Read the data, and tell what was read on standard error."""
        return self._read(self.given)

    def read_with(self, tree_paths: Sequence[str], **more: Any) -> Inputs:
        """Read trees, and then their data as `read_for` does."""
        from validtree.formats.read.trees import read_tree

        return self.read_for([(path, read_tree(path)) for path in tree_paths], **more)

    def read_for(self, trees: Sequence[tuple[str, Tree]], **more: Any) -> Inputs:
        """Read the data with the settings that the trees from these paths saved; match the two.

        `more` has the command's further settings that a tree may have saved.
        """
        from validtree.cli.saved_settings import as_flags, inherited_settings
        from validtree.formats.read.trees import match_tree

        saved = [(path, tree.data_settings) for path, tree in trees if not self.ignores_saved]
        if inherited := inherited_settings(self.given | more, saved):
            tell(f"Using the settings saved with the tree: {as_flags(inherited)}.")
            if "metric" in inherited and not _is_metric(inherited["metric"]):
                raise InputError("The tree's own metric cannot be repeated here. Give --metric.")
        settings = self.given | more | inherited
        data = self._read({name: settings[name] for name in self.given})
        return Inputs(data, [match_tree(tree, path, data) for path, tree in trees], settings)

    def read_new_items(self, path: str, data: Points, metadata: str | None = None) -> NewItems:
        """Read another file as `data` was read from this one, with its own `metadata`."""
        from validtree.formats.read.new_rows import load_new

        used = {name: (data.read_settings or {}).get(name) for name in self.given}
        items, notes = load_new(path, _settings(used | {"metadata": metadata}), data)
        if notes:
            tell("\n".join(f"{path}: {note}" for note in notes))
        return items

    def _read(self, keywords: dict[str, Any]) -> Data:
        from validtree.formats.read.data import load
        from validtree.tree.matching import settings_of

        settings = _settings(keywords)
        data, notes = load(self.path, settings)
        tell("\n".join(notes))
        # The notes have named the metric, so no verb need warn that it was left to the default.
        data.read_settings = settings_of(data)
        return data


def _settings(keywords: dict[str, Any]) -> Settings:
    given = {name: value for name, value in keywords.items() if value is not None}
    return Settings(**given, as_flags=True)


def _is_metric(name: str) -> bool:
    from validtree.data.metrics.registry import NAMES

    return name in NAMES


def _data_file(file: str | None, ignores_saved: bool = False, **options: Any) -> DataFile | None:
    """Check the reading options, before a large file is read in vain."""
    given = {name: None if value == () else value for name, value in options.items()}
    try:
        if (metric := given["metric"]) is not None:
            from validtree.data.metrics.registry import ALIASES, NAMES

            check_choice("--metric", ALIASES.get(metric.lower(), metric.lower()), NAMES)
        if given["transform"] is not None:
            from validtree.data.features.transforms import resolve_transform

            resolve_transform(given["transform"])
        # A tree may yet supply the metric that the settings for gower need.
        is_open = metric is None and any(given[name] for name in FOR_GOWER)
        _settings(given | {"metric": "gower"} if is_open else given)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    return None if file is None else DataFile(file, given, ignores_saved)


def _column_list(name: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar="COLUMNS", help=text)


_READING = {
    "kind": click.option(
        "--kind", type=click.Choice(KINDS), help="What the numbers are. A matrix needs this."
    ),
    "metric": click.option(
        "--metric",
        metavar="NAME",
        help="Distance between points: one of SciPy's names, spearman, abscorrelation, haversine, "
        "gower (numbers and categories) or mismatches (alleles, sites).  [default: euclidean]",
    ),
    "p": click.option("--p", type=float, metavar="X", help="Exponent of the minkowski metric."),
    "label": click.option("--label", metavar="COLUMN", help="The column that names the items."),
    "features": _column_list("--features", "Use only these columns: a,b,c or first:last."),
    "annotate": _column_list("--annotate", "Keep these columns as annotations, not as features."),
    "items": _column_list("--items", "The two columns that name the items in a list of pairs."),
    "transpose": click.option(
        "--transpose/--no-transpose", default=None, help="Cluster the columns."
    ),
    "standardize": click.option(
        "--standardize/--no-standardize",
        default=None,
        help="Scale each feature to mean 0 and deviation 1.",
    ),
    "missing": click.option(
        "--missing",
        type=click.Choice(MISSING),
        help="For points with missing values: use the features that both have, drop the item, "
        "or fill in the feature's mean or zero.  [default: error]",
    ),
    "min_present": click.option(
        "--min-present",
        type=click.FloatRange(0, 1),
        metavar="X",
        help="Leave out items that have under this share of the features, such as 0.9.",
    ),
    "na": click.option(
        "--na", multiple=True, metavar="CODES", help="Further codes for a missing value: -99,none."
    ),
    "transform": click.option(
        "--transform",
        metavar="NAME",
        help="log1p, sqrt, lognormalize (counts of unequal depth), hellinger, clr (centred "
        "log-ratios), clr1p (those of the values plus 1), or none.",
    ),
    "most_variable": count_option(
        "--most-variable", help="Keep the N features of greatest variance."
    ),
    "components": count_option(
        "--components", help="Measure the items on their first N principal components."
    ),
    "weights": click.option(
        "--weights", multiple=True, metavar="COLUMN=X", help="For gower: age=2,colour=0.5."
    ),
    "categorical": _column_list("--categorical", "For gower: numbers that stand for categories."),
    "ordered": click.option(
        "--ordered",
        multiple=True,
        metavar="[COLUMNS=]LEVELS",
        help="For gower: levels in order, as size=S,M,L. A scale alone, as never,sometimes,often, "
        "orders every column that it fits.",
    ),
    "metadata": click.option(
        "--metadata", type=InputPath(), help="A table of annotations, joined by label or position."
    ),
    "labels": click.option("--labels", type=InputPath(), help="The items' names, one to a line."),
    "symmetrize": click.option(
        "--symmetrize",
        type=click.Choice(["mean", "min", "max"]),
        help="Settle pairs whose two entries differ.",
    ),
    "layout": click.option(
        "--layout",
        type=click.Choice(LAYOUTS),
        help="Whether the file is a matrix or a list of pairs; for a bare triangle, whether it has "
        "its diagonal or no-diagonal; long for points with a row for each item and feature.",
    ),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    "delimiter": click.option("--delimiter", metavar="CHAR", help="What separates the cells."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "sheet": click.option(
        "--sheet", metavar="NAME", help="A workbook's sheet, .npz array or .h5ad matrix."
    ),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="A text's encoding, such as cp1251.  [default: detected]"
    ),
}

_FILE = click.argument("file", type=InputPath(is_data=True))
_IGNORE_SAVED = click.option(
    "--no-saved-settings",
    "ignores_saved",
    is_flag=True,
    help="Do not read and measure the data as the saved tree's was.",
)

data_argument = bundle("data_file", _data_file, file=_FILE, **_READING)
"""FILE and the reading options, as `data_file: DataFile`."""

tree_data_argument = bundle(
    "data_file", _data_file, file=_FILE, **_READING, ignores_saved=_IGNORE_SAVED
)
"""The same, for a command that takes a tree too."""

tree_data_option = bundle(
    "data_file",
    _data_file,
    file=click.option(
        "--data", "file", type=InputPath(is_data=True), help="The data behind the tree."
    ),
    **_READING,
    ignores_saved=_IGNORE_SAVED,
)
"""The same with `--data FILE`, as `data_file: DataFile | None`."""

tree_argument: Decorator = click.argument("tree_path", metavar="TREE", type=InputPath())
"""TREE, as `tree_path: str`."""
