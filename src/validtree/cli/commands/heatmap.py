"""`validtree heatmap`."""

from dataclasses import replace
from typing import Any

import click

import validtree as vt
from validtree.cli.commands.plot import names_or_none, picture_formats
from validtree.cli.inputs import DataFile, InputPath, tree_data_argument
from validtree.cli.options import Decorator, jobs_option, tell
from validtree.drawing.options import FIGURE_FORMATS, SCALES
from validtree.formats.write.targets import replace_file


class _TreePath(InputPath):
    """A tree's file, or the word none."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return "none" if value == "none" else super().convert(value, param, ctx)


def _tree_option(name: str, things: str) -> Decorator:
    text = f"The {things}' tree, or none to keep their order.  [default: made here]"
    return click.option(name, type=_TreePath(), metavar="TREE|none", help=text)


def _groups_option(side: str) -> Decorator:
    text = f"Cut the {side}s' tree into K groups, with space between them."
    return click.option(f"--{side}-groups", type=click.IntRange(min=1), metavar="K", help=text)


@click.command("heatmap")
@click.option(
    "-o",
    "--output",
    "paths",
    multiple=True,
    required=True,
    metavar="PATH",
    help="Write a .png, .svg or .pdf figure. May be repeated.",
)
@_tree_option("--rows", "items")
@_tree_option("--columns", "features")
@_groups_option("row")
@_groups_option("column")
@click.option(
    "--scale",
    type=click.Choice(SCALES),
    default="auto",
    help="Show z-scores by row or by column.  [default: by column, if their levels differ]",
)
@click.option(
    "--strip",
    "annotations",
    multiple=True,
    metavar="NAME|none",
    callback=names_or_none,
    help="Show this annotation beside the rows. May be repeated.  [default: the first four]",
)
@click.option("--cmap", metavar="NAME", help="One of matplotlib's colour maps.")
@click.option("--limits", type=(float, float), metavar="LOW HIGH", help="The colour scale's ends.")
@click.option("--size", type=(float, float), metavar="W H", help="The cells' size, in inches.")
@click.option("--title", metavar="TEXT", help="A line above the picture.")
@tree_data_argument
@jobs_option
def command(
    data_file: DataFile,
    paths: tuple[str, ...],
    rows: str | None,
    columns: str | None,
    **options: Any,
) -> None:
    """Draw items by features as a clustered heatmap.

    The trees show which clusters are supported, and marked groups stand apart. FILE holds points,
    whose missing values are drawn in grey, or a matrix such as one of correlations.

    \b
    Examples:
      validtree heatmap expression.csv --transpose --scale columns -o heatmap.pdf
      validtree heatmap correlations.csv --kind similarities --row-groups 4 -o heatmap.png
    """
    formats = picture_formats(paths, FIGURE_FORMATS)
    from validtree.drawing.figure_file import figure_files

    if rows is None or rows == "none":
        data, row_tree = _allowing_gaps(data_file).read(), None
    else:
        data, (row_tree,), _ = data_file.read_with([rows])
    column_tree = None if columns is None or columns == "none" else vt.read_tree(columns)
    trees = (rows != "none" and row_tree, columns != "none" and column_tree)
    files = figure_files(formats, lambda figure: vt.heatmap(data, *trees, figure=figure, **options))
    for path, content in zip(paths, files, strict=True):
        replace_file(path, content)
        tell(f"Wrote {path}.")


def _allowing_gaps(data_file: DataFile) -> DataFile:
    """Keep the gaps of points, unless the user has said what to do with them."""
    given = data_file.given
    if given["missing"] is not None or given["kind"] not in (None, "points"):
        return data_file
    return replace(data_file, given=given | {"missing": "pairwise"})
