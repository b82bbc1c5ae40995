"""`validtree describe`."""

from __future__ import annotations

from collections.abc import Iterator
from math import floor, isfinite, isnan, log10
from textwrap import shorten
from typing import TYPE_CHECKING, Any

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
_FEW_MEMBERS = 20
_LONGEST_EXAMPLE = 160
_IN_HEADING = ("p_value", "stability", "bp", "diameter")


@click.command("describe")
@tree_argument
@tree_data_argument
@choice_options
@count_option(
    "--top",
    help="The most features, classes or words for a group.  [default: 5, or all for features]",
)
@choice_option(
    "--table",
    ["groups", "features", "profile"],
    help="A row for each group; for each group and feature, with its effect size; or for each "
    "feature and annotation, with its mean in each group.",
)
@frame_options
@jobs_option
def command(
    tree_path: str,
    data_file: DataFile,
    groups: GroupChoice,
    top: int | None,
    table: str,
    output: FrameOutput,
    n_jobs: int | None,
) -> None:
    """Say what each group is, and what sets it apart.

    Each group gets its size, how sure it is, its most central item, the features in which it is
    high or low, its make-up by each annotation and, for texts, its telling words. TREE is a saved
    .json tree, Newick or a linkage matrix. FILE holds the data behind it.

    \b
    Examples:
      validtree describe tree.json measurements.csv -o groups.xlsx
      validtree describe tree.json survey.csv --table profile -o segments.csv
    """
    tree, data = read_as_saved(tree_path, data_file)
    frame = vt.describe(groups.apply(tree), data, table, top=top, n_jobs=n_jobs)
    for note in frame.attrs["notes"]:
        tell(note)
    if table == "groups" and frame["size"].median() < _FEW_MEMBERS:
        frame = _with_counts(frame)
    flat = frame
    if table == "groups" and "examples" in frame:  # sentences have commas of their own
        flat = frame.assign(examples=list(map(" | ".join, frame["examples"])))
    output.emit(flat, "csv" if table == "features" and not output.paths else None)
    if output.format is None and table == "groups":
        click.echo("\n".join(map(printable, _lines(frame))))
    elif output.format is None and table == "profile":
        click.echo(_profile_text(frame))


def _profile_text(frame: pd.DataFrame) -> str:
    """Return the profile with shares in percent, and three digits in each row's largest mean."""
    import pandas as pd

    from validtree.tree.io.text import percent_text

    rows: list[list[str]] = []
    for name, row in zip(frame.index, frame.to_numpy(), strict=True):
        largest = max((abs(x) for x in row if isfinite(x)), default=0)
        decimals = max(0, 2 - floor(log10(largest or 1))) if rows else 0  # the sizes come first
        are_shares = "=" in name[1:] and not any(x < 0 or x > 1 for x in row)
        text = percent_text if are_shares else f"{{:z,.{decimals}f}}".format
        rows.append(["" if isnan(x) else text(x) for x in row])
    groups = [printable(str(group)) for group in frame.columns]
    return pd.DataFrame(rows, list(map(printable, frame.index)), groups).to_string()


def _with_counts(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the classes with their counts, which say more than shares do of small groups."""

    def counts(cell: Any, size: int) -> Any:
        if not isinstance(cell, dict):
            return cell
        return [f"{name} ({round(share * size)})" for name, share in cell.items()]

    frame = frame.copy()
    for name, column in frame.select_dtypes(exclude="number").items():
        frame[name] = list(map(counts, column, frame["size"]))
    return frame


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.3g}"


def _lines(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a paragraph for each of the largest groups. Those of one item are only counted."""
    larger = frame[frame["size"] > 1]
    shown = larger[larger["size"].rank(method="first", ascending=False) <= _MOST_GROUPS_SHOWN]
    for group, row in shown.to_dict("index").items():
        yield _heading(group, row)
        examples = row.pop("examples", [])
        for name, value in row.items():
            text = f"median {_number(value)}" if isinstance(value, float) else cell_text(value)
            if text and value == value:  # a median of gaps is NaN
                yield f"  {name}: {text}"
        yield from (
            f"  - {shorten(example, _LONGEST_EXAMPLE, placeholder=' …')}" for example in examples
        )
    if frame.empty:
        yield "The tree has no groups."
    elif len(shown) < len(frame):
        smaller, lone = len(larger) - len(shown), len(frame) - len(larger)
        parts = [counted(smaller, "smaller group")] if smaller else []
        parts += [f"{counted(lone, 'group')} of one item"] if lone else []
        yield f"Not shown: {' and '.join(parts)}. A table has them all: -o groups.csv."


def _heading(group: object, row: dict[Any, Any]) -> str:
    """Return a group's first line, and take what it says out of the row."""
    from validtree.drawing.number_format import format_number

    how_sure = f" ({word})" if (word := row.pop("sureness", "")) else ""
    parts, central = [counted(row.pop("size"), "item")], row.pop("representative")
    if "examples" not in row:
        parts.append(f"around {central}")
    for name in _IN_HEADING:
        if isinstance(row.get(name), float) and not isnan(value := row.pop(name)):
            parts.append(f"{name} {format_number(value, 3, ',')}")  # a bp of 0.9496 is not 0.95
    return f"Group {group}{how_sure}: {', '.join(parts)}"
