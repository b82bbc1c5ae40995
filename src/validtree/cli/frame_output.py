"""Where a command's table goes, if that is no tree: to files, and to standard output."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from validtree.cli.options import bundle, paths_option, tell
from validtree.cli.outputs import checked_format
from validtree.formats.write.targets import TABLE_FORMATS, format_of, replace_file

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FrameOutput:
    """The files that a command was asked for, and the format to print in, if any was asked for."""

    paths: tuple[str, ...]
    format: str | None

    def emit(self, frame: pd.DataFrame, default: str | None = None) -> None:
        """Write the files. Print the table as `--format` says, or else in the `default` format."""
        for path in self.paths:
            replace_file(path, _as_bytes(frame, format_of(path)))
            tell(f"Wrote {path}.")
        if format := self.format or default:
            click.echo(_as_bytes(frame, format), nl=False)


def cell_text(value: Any) -> str:
    """Return a list, or classes with their shares, as one line; anything else as it prints."""
    from validtree.tree.io.text import shares_text

    if isinstance(value, dict):
        return shares_text(value)
    return ", ".join(value) if isinstance(value, list) else str(value)


def _as_bytes(frame: pd.DataFrame, format: str) -> bytes:
    from validtree.formats.write.dispatch import TABLE_WRITERS
    from validtree.formats.write.tables import OutputTable

    columns: OutputTable = {}
    for heading, column in frame.reset_index(allow_duplicates=True).items():
        name = str(heading)
        while name in columns:
            name += "_"
        is_numeric = column.dtype.kind in "biuf"
        columns[name] = column.to_numpy() if is_numeric else list(map(cell_text, column))
    return TABLE_WRITERS[format](columns)


def _checked_output(paths: tuple[str, ...], format: str | None) -> FrameOutput:
    files = tuple(path for path in paths if path != "-")
    for path in files:
        if checked_format(path) not in TABLE_FORMATS:
            raise click.BadParameter(
                f"{path} must be a table: .csv, .tsv, .xlsx or .parquet.", param_hint="-o"
            )
    return FrameOutput(files, format or ("csv" if "-" in paths else None))


frame_options = bundle(
    "output",
    _checked_output,
    paths=paths_option("Write the table as .csv, .tsv, .xlsx or .parquet."),
    format=click.option(
        "--format", type=click.Choice(["csv", "tsv"]), help="Print the table in this format."
    ),
)
"""`-o` and `--format`, as `output: FrameOutput`."""
