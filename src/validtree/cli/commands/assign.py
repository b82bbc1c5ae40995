"""`validtree assign`."""

from __future__ import annotations

import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

import validtree as vt
from validtree.cli.frame_output import FrameOutput, frame_options
from validtree.cli.group_choice import GroupChoice, choice_options, read_as_saved
from validtree.cli.inputs import DataFile, InputPath, tree_argument, tree_data_argument
from validtree.cli.options import jobs_option, tell
from validtree.data.labels import printable
from validtree.runtime.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from validtree.data.base import Data
    from validtree.data.points import Points

_WEAK = 0.5
_MOST_GROUPS_TOLD = 40


@click.command("assign")
@tree_argument
@tree_data_argument
@click.argument("new_path", metavar="NEW", type=InputPath(is_data=True))
@choice_options
@click.option(
    "--reach",
    type=float,
    metavar="X",
    help="The greatest distance to a group's nearest member, or the least similarity.  "
    "[default: each group's own]",
)
@click.option(
    "--new-metadata",
    type=InputPath(),
    help="Notes on NEW's items, such as their texts, to put beside their groups.",
)
@frame_options
@jobs_option
def command(
    tree_path: str,
    data_file: DataFile,
    new_path: str,
    groups: GroupChoice,
    reach: float | None,
    new_metadata: str | None,
    output: FrameOutput,
    n_jobs: int | None,
) -> None:
    """Put new items in a saved tree's groups.

    FILE holds the data behind TREE. NEW has the same columns, in any order, and is scaled as FILE
    was. If FILE is a matrix, NEW has a row for each new item and a column for each old one. An item
    joins the commonest group of its ten nearest old items, or gets -1 if that is out of reach.

    \b
    Example:
      validtree assign tree.json measurements.csv this_week.csv -o placed.csv
    """
    tree, data = read_as_saved(tree_path, data_file)
    points = data if isinstance(data, vt.Points) else _as_columns(data)
    new, annotations = data_file.read_new_items(new_path, points, new_metadata)
    frame = vt.assign(groups.apply(tree), data, new, reach=reach, n_jobs=n_jobs)
    for note in frame.attrs["notes"]:
        tell(note)
    for name, column in annotations.items():
        frame.insert(frame.shape[1], name + "_" * (name in frame), column, allow_duplicates=True)
    if not output.paths and output.format is None and sys.stdout.isatty():
        frame = frame.map(lambda x: float(f"{x:.4g}") if isinstance(x, float) else x)
    output.emit(frame.rename_axis("item"), None if output.paths else "csv")
    tell(_summary(frame))


def _summary(frame: pd.DataFrame) -> str:
    """Count the items that were placed, those that only just were, and each group's."""
    placed = frame[frame["group"] != -1]
    summary = f"In a group: {len(placed):,} of {counted(len(frame), 'new item')}."
    if n_weak := int((placed["strength"] < _WEAK).sum()):
        summary += f" With a strength under {_WEAK}: {n_weak:,}."
    counts = Counter(placed["group"]).most_common()
    told = counts if len(counts) <= _MOST_GROUPS_TOLD else counts[: _MOST_GROUPS_TOLD // 2]
    lines = [f"  group {printable(str(group))}: {n:,}" for group, n in told]
    if len(counts) > len(lines):
        lines.append(f"  and {counted(len(counts) - len(lines), 'more group')}")
    return "\n".join([summary, *lines])


def _as_columns(matrix: Data) -> Points:
    """Return one point whose features are a matrix's items, as those of the new rows are."""
    import numpy as np

    from validtree.data.features.columns import Columns

    names = list(matrix.labels) if matrix.has_labels else None
    return vt.Points(Columns(np.zeros((1, matrix.n_items)), names))
