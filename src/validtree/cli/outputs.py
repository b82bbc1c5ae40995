"""Where a command's tree goes: to files by their extensions, and to standard output."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from validtree.cli.inputs import input_paths
from validtree.cli.options import bundle, tell
from validtree.formats.write.targets import (
    TABLE_FORMATS,
    TABLES,
    TEXT_FORMATS,
    check_target,
    check_writer,
    format_of,
)
from validtree.runtime.errors import InputError

if TYPE_CHECKING:
    from validtree.data.base import Data
    from validtree.tree.tree import Tree


@dataclass(frozen=True)
class Output:
    """The files that a command was asked for, and the form in which it prints its tree."""

    paths: tuple[str, ...]
    format: str | None
    table: str | None

    def emit(self, tree: Tree, data: Data | None = None) -> None:
        """Write the files, and then show the tree."""
        self.save(tree, data)
        self.show(tree)

    def save(self, tree: Tree, data: Data | None = None) -> None:
        """Write each `-o` file. Pictures show the data too."""
        from validtree.formats.write.dispatch import write

        for path in self.paths:
            write(tree, path, table=self.table, data=data)
            tell(f"Wrote {path}.")

    def show(self, tree: Tree) -> None:
        """Print the tree on standard output, as `--format` says or else as a short outline."""
        from validtree.formats.write.dispatch import write

        if self.format is None:
            click.echo(tree)
        else:
            write(tree, "-", table=self.table, format=self.format)


def checked_format(path: str) -> str:
    """Return the format of an `-o` file. A bad path is refused before the work is done."""
    try:
        check_target(path, input_paths())
        check_writer(format := format_of(path))
        return format
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None


def _checked_output(paths: tuple[str, ...], format: str | None, table: str | None) -> Output:
    files = tuple(path for path in paths if path != "-")
    formats = set(map(checked_format, files))
    if table and ("-" in paths or formats.isdisjoint(TABLE_FORMATS)):
        format = format or "csv"
    return Output(files, format or ("newick" if "-" in paths else None), table)


output_options = bundle(
    "output",
    _checked_output,
    paths=click.option(
        "-o",
        "--output",
        "paths",
        multiple=True,
        metavar="PATH",
        help="Write the tree as .json, .nwk, .nhx, .csv, .tsv, .xlsx, .parquet, .npy, .txt, .png, "
        ".svg, .pdf or .html. May be repeated.",
    ),
    format=click.option(
        "--format",
        type=click.Choice(TEXT_FORMATS),
        help="Print the tree in this format, for a pipe.  [default: a short outline]",
    ),
    table=click.option(
        "--table", type=click.Choice(TABLES), help="The rows of a table.  [default: items]"
    ),
)
"""`-o`, `--format` and `--table`, as `output: Output`."""
