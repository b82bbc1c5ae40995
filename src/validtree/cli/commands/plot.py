"""`validtree plot`."""

import csv
from collections.abc import Sequence
from typing import Any

import click

import validtree as vt
from validtree.cli.group_choice import read_as_saved
from validtree.cli.inputs import DataFile, InputPath, tree_argument, tree_data_option
from validtree.cli.options import Decorator, choice_option, count_option, paths_option, tell
from validtree.cli.outputs import checked_format
from validtree.drawing.options import FIGURE_FORMATS, MOST_LEAVES, ORIENTATIONS, PAGE_OPTIONS
from validtree.formats.write.targets import PICTURE_FORMATS, replace_file


def _color(_: click.Context, __: click.Parameter, text: str) -> str | int:
    if text.isdecimal():
        return int(text)
    if text not in ("auto", "groups", "none"):
        raise click.BadParameter(f"give auto, groups, none or a number of clusters; got {text!r}.")
    return text


def name_or_list(text: str) -> str | list[str]:
    """Return one word as it is, and several with commas between them as a list."""
    return next(csv.reader([text])) if "," in text else text


def _map(_: click.Context, __: click.Parameter, text: str | None) -> str | list[str] | None:
    return [] if text == "none" else text and name_or_list(text)


def _class_colors(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"give CLASS=COLOR, such as Normal=green; got {text!r}.")
    return {text.rpartition("=")[0]: text.rpartition("=")[2] for text in texts}


def names_option(flag: str, name: str, help: str) -> Decorator:
    """Return a repeated option for names, in which the word none stands for an empty list."""

    def parsed(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
        return [text for text in texts if text != "none"] if texts else None

    return click.option(flag, name, multiple=True, metavar="NAME|none", callback=parsed, help=help)


title_option = click.option("--title", metavar="TEXT", help="A line above the picture.")
class_colors_option = click.option(
    "--class-color",
    "class_colors",
    multiple=True,
    metavar="CLASS=COLOR",
    callback=_class_colors,
    help="The colour of a class in the strips, such as Normal=green. May be repeated.",
)


def picture_formats(paths: Sequence[str], allowed: Sequence[str]) -> list[str]:
    """Return the format of each `-o` file, which must be one of those allowed."""
    formats = list(map(checked_format, paths))
    for path, format in zip(paths, formats, strict=True):
        if format not in allowed:
            choices = f".{', .'.join(allowed[:-1])} or .{allowed[-1]}"
            message = f"{path} is no picture that can be drawn here. Use {choices}."
            raise click.BadParameter(message, param_hint="-o")
    return formats


@click.command("plot")
@tree_argument
@paths_option("Write a .png, .svg or .pdf figure, or an .html page to explore.", required=True)
@choice_option("--orientation", ORIENTATIONS, help="Where the leaves stand.")
@click.option(
    "--color",
    default="auto",
    metavar="groups|none|K",
    callback=_color,
    help="Colour the groups, nothing, or a cut into K clusters.",
)
@names_option(
    "--strip",
    "annotations",
    "Show this annotation beside the leaves. May be repeated.  [default: the first four]",
)
@class_colors_option
@names_option(
    "--value",
    "values",
    "Write this result, such as au, at the clusters. May be repeated.  [default: bp]",
)
@click.option("--heatmap/--no-heatmap", default=True, help="Draw --data beside the tree.")
@click.option(
    "--max-leaves",
    type=click.IntRange(2, MOST_LEAVES),
    metavar="N",
    help="Collapse the tree to this many labels.  [default: what is legible]",
)
@count_option("--level", least=0, help="Show this level's groups, from 0.")
@click.option(
    "--order",
    default="auto",
    metavar="items|LABELS",
    callback=lambda _, __, text: name_or_list(text),
    help="Keep the items as they are numbered, or in this order: a,b,c.",
)
@click.option("--flip", is_flag=True, help="Put the root on the right, or at the bottom.")
@click.option(
    "--cut",
    "cuts",
    type=float,
    multiple=True,
    metavar="HEIGHT",
    callback=lambda _, __, heights: heights or None,
    help="Draw a line at this height. May be repeated.  [default: where the tree was cut]",
)
@click.option("--log", is_flag=True, help="Make the height axis logarithmic.")
@click.option("--clip", type=float, metavar="HEIGHT", help="End the height axis here.")
@click.option(
    "--against", type=InputPath(), metavar="TREE", help="Draw a tanglegram with this second tree."
)
@click.option(
    "--map",
    "coordinates",
    metavar="X,Y|KEY|auto|none",
    callback=_map,
    help="Draw the groups on a map: by two columns, by a key of obsm, or by the UMAP or else the "
    "principal components.  [default: auto on a page, none in a figure]",
)
@title_option
@tree_data_option
def command(
    tree_path: str,
    data_file: DataFile | None,
    paths: tuple[str, ...],
    against: str | None,
    **options: Any,
) -> None:
    """Draw a tree as a figure, or as a page to explore.

    TREE is a saved .json tree, a Newick file or a linkage matrix. With --data, similar siblings
    stand side by side, and the reordered matrix is drawn with the clusters boxed. A page then
    also says what sets each group apart, and has a map of the items.

    \b
    Examples:
      validtree plot tree.json --data examples/languages.csv --kind distances -o tree.pdf
      validtree plot tree.json --against other.nwk -o both.pdf
    """
    formats = picture_formats(paths, PICTURE_FORMATS if against is None else FIGURE_FORMATS)
    from validtree.drawing.pictures import picture_bytes

    if against is not None:
        options["against"] = vt.read_tree(against)
    if data_file is None:
        data, tree = None, vt.read_tree(tree_path)
    else:
        tree, data = read_as_saved(tree_path, data_file)
    page_options = {name: options[name] for name in PAGE_OPTIONS}
    for path, format in zip(paths, formats, strict=True):
        chosen = page_options if format == "html" else options
        replace_file(path, picture_bytes(tree, format, data, **chosen))
        tell(f"Wrote {path}.")
