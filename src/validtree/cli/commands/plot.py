"""`validtree plot`."""

from typing import Any

import click

import validtree as vt
from validtree.cli.inputs import DataFile, tree_argument, tree_data_option
from validtree.cli.options import tell
from validtree.cli.outputs import checked_format
from validtree.drawing.options import MOST_LEAVES, ORIENTATIONS, PAGE_OPTIONS
from validtree.formats.write.targets import PICTURE_FORMATS, format_of, replace_file


def _color(_: click.Context, __: click.Parameter, text: str) -> str | int:
    if text.isdecimal():
        return int(text)
    if text not in ("auto", "groups", "none"):
        raise click.BadParameter(f"give auto, groups, none or a number of clusters; got {text!r}.")
    return text


def _names(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [text for text in texts if text != "none"] if texts else None


@click.command("plot")
@tree_argument
@click.option(
    "-o",
    "--output",
    "paths",
    multiple=True,
    required=True,
    metavar="PATH",
    help="Write a .png, .svg or .pdf figure, or an .html page to explore. May be repeated.",
)
@click.option(
    "--orientation", type=click.Choice(ORIENTATIONS), default="sideways", show_default=True
)
@click.option(
    "--color",
    default="auto",
    metavar="groups|none|K",
    callback=_color,
    help="Colour the innermost clusters, nothing, or a cut into K clusters.",
)
@click.option(
    "--strip",
    "annotations",
    multiple=True,
    metavar="NAME|none",
    callback=_names,
    help="Show this annotation beside the leaves. May be repeated.  [default: the first four]",
)
@click.option(
    "--value",
    "values",
    multiple=True,
    metavar="NAME|none",
    callback=_names,
    help="Write this result, such as au, at the clusters. May be repeated.  [default: bp]",
)
@click.option("--heatmap/--no-heatmap", default=True, help="Draw --data beside the tree.")
@click.option(
    "--max-leaves",
    type=click.IntRange(2, MOST_LEAVES),
    metavar="N",
    help="Collapse the tree to this many labels.  [default: what is legible]",
)
@click.option("--title", metavar="TEXT", help="A line above the picture.")
@tree_data_option
def command(
    tree_path: str, data_file: DataFile | None, paths: tuple[str, ...], **options: Any
) -> None:
    """Draw a tree as a figure, or as a page to explore.

    TREE is a saved .json tree, a Newick file or a linkage matrix. With --data, similar siblings
    stand side by side, and the reordered matrix is drawn with the clusters boxed.

    \b
    Example:
      validtree plot tree.json --data examples/languages.csv --kind distances -o tree.pdf
    """
    for path in paths:
        if checked_format(path) not in PICTURE_FORMATS:
            message = f"{path} is no picture. Use .png, .svg, .pdf or .html."
            raise click.BadParameter(message, param_hint="-o")
    from validtree.drawing.pictures import picture_bytes

    if data_file is None:
        data, tree = None, vt.read_tree(tree_path)
    else:
        data, (tree,), _ = data_file.read_with([tree_path])
    for path in paths:
        format = format_of(path)
        chosen = {name: options[name] for name in PAGE_OPTIONS} if format == "html" else options
        replace_file(path, picture_bytes(tree, format, data, **chosen))
        tell(f"Wrote {path}.")
