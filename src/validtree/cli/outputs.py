"""Where a command's tree goes: to files by their extensions, and to standard output."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from validtree.cli.cutting import Cut, cut_options, sized_cut_options
from validtree.cli.inputs import input_paths
from validtree.cli.options import bundle, paths_option, tell
from validtree.data.labels import printable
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
    """The files that a command was asked for, how it prints its tree, and how it cuts it."""

    paths: tuple[str, ...]
    format: str | None
    table: str | None
    cut: Cut

    def emit(self, tree: Tree, data: Data | None = None, needs_groups: bool = False) -> Tree:
        """Choose the groups, write each `-o` file, and then print the tree. Pictures show the data.

        A table of items always needs groups, so all the outputs of that run then show them.
        Returns the tree with its groups.
        """
        from validtree.formats.write.dispatch import write
        from validtree.tree.matching import as_tree

        formats = {self.format, *("h5ad" if _is_h5ad(x) else format_of(x) for x in self.paths)}
        has_item_table = self.table in (None, "items", "data") and not formats.isdisjoint(
            TABLE_FORMATS
        )
        needs_groups = needs_groups or has_item_table or "h5ad" in formats
        marked = as_tree(self.cut.apply(tree, data, needs_groups), data)
        for path in self.paths:
            if _is_h5ad(path):
                from validtree.formats.write.h5ad import write_cells

                columns = write_cells(marked, _cells_source(), path)
                tell(f"Wrote {path}, with the groups in obs[{columns[0]!r}].")
            else:
                write(marked, path, table=self.table, data=data)
                tell(f"Wrote {path}.")
        if self.format is None:
            click.echo(marked)
            return marked
        write(marked, "-", table=self.table, format=self.format, data=data)
        if isinstance(summary := marked.info.get("summary"), str):
            tell("\n".join(map(printable, summary.splitlines())))
        return marked


def checked_format(path: str) -> str:
    """Return the format of an `-o` file. A bad path is refused before the work is done."""
    with _blaming_output():
        check_target(path, input_paths())
        check_writer(format := format_of(path))
        return format


@contextmanager
def _blaming_output() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None


def _is_h5ad(path: str) -> bool:
    return path.lower().endswith(".h5ad")


def _cells_source() -> str:
    """Return the input that an .h5ad output is a copy of."""
    for path in input_paths():
        if path.lower().endswith((".h5ad", ".h5")) or (path != "-" and Path(path).is_dir()):
            return path
    raise InputError(
        "An .h5ad file is written as a copy of the data, which must be one too, or Cell Ranger's."
    )


def _checked_output(
    paths: tuple[str, ...], format: str | None, table: str | None, cut: Cut
) -> Output:
    files = tuple(path for path in paths if path != "-")
    with _blaming_output():
        for path in filter(_is_h5ad, files):
            _cells_source()
            check_target(path, input_paths())
    formats = {checked_format(path) for path in files if not _is_h5ad(path)}
    if table and ("-" in paths or formats.isdisjoint(TABLE_FORMATS)):
        format = format or "csv"
    return Output(files, format or ("newick" if "-" in paths else None), table, cut)


_WRITING = {
    "paths": paths_option(
        "Write a table of each item's group (.csv, .tsv, .xlsx, .parquet), a page to explore "
        "(.html), a figure (.pdf, .svg, .png), the whole tree for other commands (.json), the "
        "tree for other programs (.nwk, .nhx, .npy, .txt), or a copy of the cells with their "
        "groups (.h5ad)."
    ),
    "format": click.option(
        "--format",
        type=click.Choice(TEXT_FORMATS),
        help="Print the tree in this format, for a pipe.  [default: a short outline]",
    ),
    "table": click.option(
        "--table", type=click.Choice(TABLES), help="What a table has a row for.  [default: items]"
    ),
}

output_options = bundle("output", _checked_output, **_WRITING, cut=cut_options)
"""`-o`, `--format`, `--table` and the options that cut, as `output: Output`."""

sized_output_options = bundle("output", _checked_output, **_WRITING, cut=sized_cut_options)
"""The same with `--min-size`."""
