"""`validtree cut`."""

from dataclasses import replace

import click
from click.core import ParameterSource

import validtree as vt
from validtree.cli.group_choice import read_as_saved
from validtree.cli.inputs import DataFile, tree_argument, tree_data_option
from validtree.cli.options import jobs_option
from validtree.cli.outputs import Output, sized_output_options


def _as_data_option(context: click.Context, _: click.Parameter, path: str | None) -> None:
    """Let FILE stand for `--data FILE`, as it does for the commands that always need data."""
    if path is not None:
        context.default_map = {"file": path}


@click.command("cut")
@tree_argument
@click.argument(
    "data_path",
    metavar="[FILE]",
    required=False,
    expose_value=False,
    is_eager=True,
    callback=_as_data_option,
)
@sized_output_options
@click.option(
    "--deep-split",
    type=click.IntRange(0, 4),
    metavar="N",
    help="For --dynamic: higher values give more and smaller groups.  [default: 1]",
)
@click.option(
    "--min-bp",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="For --outermost on a bootstrapped tree: the bp that a cluster needs.",
)
@tree_data_option
@jobs_option
def command(
    tree_path: str,
    data_file: DataFile | None,
    output: Output,
    deep_split: int | None,
    min_bp: float | None,
    n_jobs: int | None,
) -> None:
    """Cut any tree into groups, and give each item's group.

    TREE is a saved .json tree, Newick or a linkage matrix. FILE holds the data behind it, which
    --dynamic needs and --best uses. If no cut is given, a tree keeps the groups that it has; else a
    bootstrapped tree gives its outermost firm clusters, and a binary one its best cut. Without -o,
    the table is printed.

    \b
    Examples:
      validtree cut tree.nwk --k 3,5
      validtree cut tree.json --height 5,10,25 --names-from last_week.csv -o this_week.csv
      validtree cut tree.json --names-from topic_names.csv -o named.json
      validtree cut tree.json genes.csv --dynamic --min-size 30 -o modules.csv
    """
    from validtree.runtime.parallel import job

    context, method = click.get_current_context(), output.cut.method
    if context.default_map and context.get_parameter_source("file") is ParameterSource.COMMANDLINE:
        raise click.UsageError("Give the data once: as FILE, or with --data.")
    for option, value, flags, applies in (
        ("--deep-split", deep_split, "--dynamic", method == "dynamic"),
        ("--min-bp", min_bp, "--outermost", method == "outermost"),
    ):
        if value is not None and not applies:
            raise click.UsageError(f"{option} has an effect only with {flags}.")
    if data_file is None and method == "dynamic":
        raise click.UsageError("--dynamic needs FILE, the data that the tree was made from.")
    if data_file is None:
        data, tree = None, vt.read_tree(tree_path)
    else:
        tree, data = read_as_saved(tree_path, data_file)
    split = output.cut.deep_split if deep_split is None else deep_split
    cut = replace(output.cut, deep_split=split, min_bp=min_bp)
    format = output.format or (None if output.paths else "csv")
    with job(n_jobs):
        replace(output, cut=cut, format=format).emit(tree, data, needs_groups=True)
