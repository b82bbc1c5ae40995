"""`validtree bootstrap`."""

from dataclasses import replace
from typing import Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import jobs_option, tell
from validtree.cli.outputs import Output, output_options

_CONFIDENT = 0.95


@click.command("bootstrap")
@data_argument
@click.option(
    "--method", default="average", show_default=True, metavar="NAME", help="The linkage method."
)
@click.option(
    "--resamples",
    "n_resamples",
    type=click.IntRange(min=1),
    default=1000,
    show_default=True,
    metavar="N",
    help="Resamples at each of ten scales.",
)
@click.option(
    "--blocks",
    type=click.IntRange(min=1),
    metavar="N",
    help="Draw runs of this many adjacent features together.",
)
@click.option(
    "--min-bp",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="X",
    help="Keep only the clusters with at least this bp, such as 0.95.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The random seed.")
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
    replace(output, cut=replace(output.cut, min_bp=settings["min_bp"] or None)).emit(tree, data)
    bp = tree.values["bp"][tree.cluster_nodes]
    tell(f"Clusters with bp of {_CONFIDENT} or more: {(bp >= _CONFIDENT).sum():,} of {len(bp):,}.")
