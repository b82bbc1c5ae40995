"""`validtree describe`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import validtree as vt
from validtree.cli.frame_output import FrameOutput, cell_text, frame_options
from validtree.cli.group_choice import GroupChoice, choice_options, read_as_saved
from validtree.cli.inputs import DataFile, tree_argument, tree_data_argument
from validtree.cli.options import choice_option, count_option, jobs_option, tell
from validtree.data.labels import printable
from validtree.runtime.wording import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_GROUPS_SHOWN = 50


@click.command("describe")
@tree_argument
@tree_data_argument
@choice_options
@count_option("--top", default=5, help="The most features, classes or words to list.")
@choice_option(
    "--table",
    ["groups", "features"],
    help="A row for each group, or for each group and feature, with its effect size.",
)
@frame_options
@jobs_option
def command(
    tree_path: str,
    data_file: DataFile,
    groups: GroupChoice,
    top: int,
    table: str,
    output: FrameOutput,
    n_jobs: int | None,
) -> None:
    """Say what each group is, and what sets it apart.

    Each group gets its size, how sure it is, its most central item, the features in which it is
    high or low, its make-up by each annotation and, for texts, its telling words. TREE is a saved
    .json tree, Newick or a linkage matrix. FILE holds the data behind it.

    \b
    Example:
      validtree describe tree.json measurements.csv -o groups.xlsx
    """
    tree, data = read_as_saved(tree_path, data_file)
    frame = vt.describe(groups.apply(tree), data, table, top=top, n_jobs=n_jobs)
    for note in frame.attrs["notes"]:
        tell(note)
    output.emit(frame, "csv" if table == "features" and not output.paths else None)
    if table == "groups" and output.format is None:
        click.echo("\n".join(map(printable, _lines(frame))))


def _lines(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a paragraph for each of the largest groups."""
    shown = frame[frame["size"].rank(method="first", ascending=False) <= _MOST_GROUPS_SHOWN]
    for group, row in shown.to_dict("index").items():
        size, central = row.pop("size"), row.pop("representative")
        how_sure = f" ({word})" if (word := row.pop("sureness", "")) else ""
        yield f"Group {group}{how_sure}: {counted(size, 'item')}, around {central}"
        for name, value in row.items():
            text = f"median {value:.4g}" if isinstance(value, float) else cell_text(value)
            if text and value == value:  # a median of gaps is NaN
                yield f"  {name}: {text}"
    if frame.empty:
        yield "The tree has no groups."
    elif hidden := len(frame) - len(shown):
        yield f"… and {counted(hidden, 'smaller group')}. A table has them all: -o groups.csv."
