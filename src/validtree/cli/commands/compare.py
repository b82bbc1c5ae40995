"""`validtree compare`."""

from __future__ import annotations

from typing import Any

import click

import validtree as vt
from validtree.cli.frame_output import FrameOutput, frame_options
from validtree.cli.group_choice import GroupChoice, choice_options
from validtree.cli.inputs import DataFile, InputPath, tree_argument, tree_data_option
from validtree.cli.options import tell
from validtree.data.labels import printable

_LARGEST_TABLE_SHOWN = 30, 12


@click.command("compare")
@tree_argument
@click.argument("other", required=False, type=InputPath())
@click.option(
    "--classes",
    metavar="COLUMN",
    help="Compare with this column of the table OTHER, or else with this annotation of the tree.",
)
@choice_options
@frame_options
@tree_data_option
def command(
    tree_path: str,
    other: str | None,
    classes: str | None,
    groups: GroupChoice,
    output: FrameOutput,
    data_file: DataFile | None,
) -> None:
    """Compare a tree with another, with its data, or with known classes.

    Two trees get their shared clusters, Robinson-Foulds distance and cophenetic correlation. With
    --classes, OTHER is a table, and the groups get the adjusted Rand index, the adjusted mutual
    information and their counts by class, which -o saves. With --data, the tree gets its
    cophenetic correlation with the distances. Items are matched by label.

    \b
    Examples:
      validtree compare ward.nwk average.nwk
      validtree compare tree.json samples.csv --classes tissue
      validtree compare upgma.json --data sites.csv
    """
    import pandas as pd

    from validtree.formats.read.classes import read_classes

    label = click.get_current_context().params["label"] if data_file is None else None
    if (other is None and classes is None) == (data_file is None):
        raise click.UsageError("Give a second tree, or --classes, or else --data.")
    if label is not None and None in (other, classes):
        raise click.UsageError("--label belongs to a table of classes, or to --data.")
    if classes is None and groups != (None, None, None):
        raise click.UsageError(
            "--k, --height and --level choose the groups to compare with --classes."
        )
    against: Any = classes
    if data_file is None:
        tree = vt.read_tree(tree_path)
    else:
        against, (tree,), _ = data_file.read_with([tree_path])
    if other is not None:
        against = (
            vt.read_tree(other) if classes is None else read_classes(other, classes, label, tree)
        )
    found = vt.compare(groups.apply(tree), against)
    (click.echo if output.format is None else tell)(str(found))
    if classes is None:
        scores = "n_items", "shared", "robinson_foulds", "cophenetic_correlation"
        row = pd.DataFrame([{name: getattr(found, name) for name in scores}])
        row = row if data_file is None else row[["n_items", "cophenetic_correlation"]]
        output.emit(row.set_index("n_items"))
    elif (table := found.table) is not None:
        output.emit(table)
        is_small = all(a <= b for a, b in zip(table.shape, _LARGEST_TABLE_SHOWN, strict=True))
        if output.format is None and is_small:
            click.echo(
                table.rename(index=lambda x: printable(str(x)), columns=printable).to_string()
            )
