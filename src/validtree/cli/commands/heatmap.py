"""`validtree heatmap`."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.commands.plot import (
    class_colors_option,
    name_or_list,
    names_option,
    picture_formats,
    title_option,
)
from validtree.cli.group_choice import read_as_saved
from validtree.cli.inputs import DataFile, InputPath, tree_data_argument
from validtree.cli.options import Decorator, jobs_option, paths_option, tell
from validtree.cli.outputs import checked_format
from validtree.drawing.options import FIGURE_FORMATS, SCALES
from validtree.formats.write.targets import replace_file
from validtree.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from validtree.data.base import Data
    from validtree.tree.tree import Tree


_FEWEST_SAMPLES = 4


class _TreePath(InputPath):
    """A tree's file, or the word none."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return "none" if value == "none" else super().convert(value, param, ctx)


def _tree_option(side: str) -> Decorator:
    text = f"The {side}' tree, or none to keep their order.  [default: made here]"
    return click.option(f"--{side}", type=_TreePath(), metavar="TREE|none", help=text)


def _save_option(side: str) -> Decorator:
    text = f"Write the {side}' groups to a table, or their tree to a .json file. May be repeated."
    return click.option(f"--save-{side}", multiple=True, metavar="PATH", help=text)


def _groups_option(side: str) -> Decorator:
    text = f"Cut the {side}s' tree into K groups, with space between them."
    return click.option(f"--{side}-groups", type=click.IntRange(min=1), metavar="K", help=text)


@click.command("heatmap")
@paths_option("Write a .png, .svg or .pdf figure.", required=True)
@_tree_option("rows")
@_tree_option("columns")
@_groups_option("row")
@_groups_option("column")
@_save_option("rows")
@_save_option("columns")
@click.option("--means", is_flag=True, help="Show each group of items as one row of means.")
@click.option(
    "--markers",
    metavar="N|NAMES",
    callback=lambda _, __, text: text and (int(text) if text.isdecimal() else name_or_list(text)),
    help="Show only each group's N most telling features, or these: a,b,c.",
)
@click.option(
    "--scale",
    type=click.Choice(SCALES),
    default="auto",
    help="Show z-scores by row or by column.  [default: if their means differ widely]",
)
@names_option(
    "--strip",
    "annotations",
    "Show this annotation of the items. May be repeated.  [default: the first four]",
)
@names_option("--column-strip", "column_annotations", "The same, for those of the --columns tree.")
@class_colors_option
@click.option("--cmap", metavar="NAME", help="One of matplotlib's colour maps.")
@click.option("--limits", type=(float, float), metavar="LOW HIGH", help="The colour scale's ends.")
@click.option("--size", type=(float, float), metavar="W H", help="The cells' size, in inches.")
@title_option
@tree_data_argument
@jobs_option
def command(
    data_file: DataFile,
    paths: tuple[str, ...],
    rows: str | None,
    columns: str | None,
    save_rows: tuple[str, ...],
    save_columns: tuple[str, ...],
    **options: Any,
) -> None:
    """Draw items by features as a clustered heatmap.

    The trees show which clusters are supported, and marked groups stand apart. FILE holds points,
    whose missing values are drawn in grey, or a matrix such as one of correlations. The items
    are the rows, unless --columns has their tree.

    \b
    Examples:
      validtree heatmap expression.csv --transpose --scale columns -o heatmap.pdf
      validtree heatmap expression.csv --columns samples.json --save-rows modules.csv -o genes.pdf
      validtree heatmap correlations.csv --kind similarities --row-groups 4 -o heatmap.png
    """
    formats = picture_formats(paths, FIGURE_FORMATS)
    for path in *save_rows, *save_columns:
        checked_format(path)
    for side, tree, saved in ("rows", rows, save_rows), ("columns", columns, save_columns):
        if tree == "none" and saved:
            raise click.UsageError(f"With --{side} none, there is no tree to save.")
    from validtree.drawing.figure_file import figure_files

    data, row_tree, column_tree = _read(data_file, rows, columns)
    if _has_genes_as_rows(data):
        tell(
            "The columns look like samples of raw counts, so a few genes will take all the colour. "
            "Use --transpose --transform lognormalize, or --transform none if that is meant."
        )
    trees, drawn = (rows != "none" and row_tree, columns != "none" and column_tree), {}

    def draw(figure: Figure) -> None:
        drawn.update(vars(vt.heatmap(data, *trees, figure=figure, **options)))

    for path, content in zip(paths, figure_files(formats, draw), strict=True):
        replace_file(path, content)
        tell(f"Wrote {path}.")
    for side, saved in ("row", save_rows), ("column", save_columns):
        for path in saved:
            if (tree := drawn[f"{side}_tree"]) is None:
                raise click.UsageError(f"The {side}s have no tree. Give --{side}-groups for one.")
            vt.write(tree, path)
            tell(f"Wrote {path}.")


def _read(
    data_file: DataFile, rows: str | None, columns: str | None
) -> tuple[Data, Tree | None, Tree | None]:
    """Read the trees, and the data with the settings of the tree that is of its items."""
    from validtree.drawing.heatmap.sides import is_of_items

    column_tree = None if columns is None or columns == "none" else vt.read_tree(columns)
    if rows is not None and rows != "none":
        row_tree, data = read_as_saved(rows, data_file)
        return data, row_tree, column_tree
    if columns is None or column_tree is None or not column_tree.data_settings:
        return _allowing_gaps(data_file).read(), None, column_tree
    try:
        data, (matched,), _ = data_file.read_for([(columns, column_tree)])
    except InputError:
        # The tree may be of the features, and made from another file.
        with suppress(InputError):
            data = _allowing_gaps(data_file).read()
            if getattr(data, "n_features", None) == column_tree.n_items:
                return data, None, column_tree
        raise
    # A tree that fits by its labels keeps its own order, which numbers its groups.
    fits_by_place = is_of_items(column_tree, data) and not data.has_labels
    return data, None, matched if fits_by_place else column_tree


def _has_genes_as_rows(data: Data) -> bool:
    """Return whether each of the first columns of untransformed points looks like raw counts."""
    from validtree.data.features.counts import look_like_reads
    from validtree.data.metrics.registry import CODED
    from validtree.data.numbers import is_sparse

    if not isinstance(data, vt.Points) or "transform" in (data.read_settings or {}):
        return False
    table = data.given.table
    if data.metric in CODED or is_sparse(table) or table.shape[1] < _FEWEST_SAMPLES:
        return False
    return all(look_like_reads(table[:, [at]].T) for at in range(_FEWEST_SAMPLES))


def _allowing_gaps(data_file: DataFile) -> DataFile:
    """Keep the gaps of points, unless the user has said what to do with them."""
    given = data_file.given
    if given["missing"] is not None or given["kind"] not in (None, "points"):
        return data_file
    return replace(data_file, given=given | {"missing": "pairwise"})
