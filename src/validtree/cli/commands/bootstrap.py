"""`validtree bootstrap`."""

from dataclasses import replace
from typing import Any

import click

import validtree as vt
from validtree.cli.commands.linkage import read_rule
from validtree.cli.dask_client import scheduler_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import count_option, jobs_option, seed_option, tell
from validtree.cli.outputs import Output, output_options

_CONFIDENT = 0.95


@click.command("bootstrap")
@data_argument
@click.option(
    "-m",
    "--method",
    default="average",
    show_default=True,
    metavar="RULE",
    callback=read_rule,
    help="Any method or rule that linkage takes.",
)
@count_option("--resamples", "n_resamples", default=1000, help="Resamples at each of ten scales.")
@count_option("--blocks", help="Draw runs of this many adjacent features together.")
@click.option(
    "--min-bp",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="X",
    help="Keep only the clusters with at least this bp, such as 0.95.",
)
@seed_option
@output_options
@jobs_option
@scheduler_option
def command(data_file: DataFile, output: Output, **settings: Any) -> None:
    """Test a linkage tree by resampling the features.

    Each cluster gets bp, au and si as in R's pvclust, and the share of resamples in which it is
    valid. FILE holds points; add --transpose to cluster its columns, as pvclust does.

    \b
    Example:
      validtree bootstrap samples.csv --metric correlation --min-bp 0.95 -o tree.pdf
    """
    data = data_file.read()
    tree = vt.bootstrap(data, **settings)
    output = replace(output, cut=replace(output.cut, min_bp=settings["min_bp"] or None))
    if verdict := _verdict(output.emit(tree, data)):
        tell(verdict)


def _verdict(tree: "vt.Tree") -> str | None:
    """Return how many groups of a cut are stable or, without a cut, how many clusters recur."""
    from validtree.tree.sureness import LEAST_STABLE

    if not tree.marked_levels:
        bp = tree.values["bp"][tree.cluster_nodes]
        return f"Clusters with bp of {_CONFIDENT} or more: {_share(bp >= _CONFIDENT)}."
    if tree.info["cut"]["method"] == "outermost":  # its summary gives the rule that they passed
        return None
    stability = tree.values["stability"][tree.group_nodes()]
    return f"Groups with stability of {LEAST_STABLE} or more: {_share(stability >= LEAST_STABLE)}."


def _share(passed: Any) -> str:
    return f"{passed.sum():,} of {len(passed):,}"
