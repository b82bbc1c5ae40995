"""`validtree cluster`."""

from dataclasses import replace
from typing import Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.group_options import alpha_option, neighbors_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import count_option, jobs_option, seed_option
from validtree.cli.outputs import Output, output_options


@click.command("cluster")
@data_argument
@count_option("--n-clusters", help="The number of groups.  [default: the data decides]")
@count_option("--min-size", help="The fewest items in any cluster.")
@alpha_option
@seed_option
@neighbors_option
@output_options
@jobs_option
@scheduler_option
def command(data_file: DataFile, output: Output, **settings: Any) -> None:
    """Find the best groups, and say how sure each is.

    Every item gets a group, within up to five nested levels. A group is distinct if it stands apart
    by more than chance allows, else stable if it comes back in random halves of the data, and else
    only convenient.

    FILE has a row for each item; - is standard input. Add --standardize if its columns are in
    different units, --metric gower if some are categories, or --kind if it is a matrix or network.

    \b
    Examples:
      validtree cluster measurements.csv --standardize -o groups.csv -o report.html
      validtree cluster embeddings.npy --metric cosine --metadata texts.csv -o tree.json
      validtree cluster cells.h5ad -o clustered.h5ad
    """
    cut = output.cut
    if len(cut.counts) == 1 and not cut.heights and settings["n_clusters"] is None:
        # The finished tree has only a few levels, so the search itself must aim for --k.
        settings["n_clusters"], output = cut.counts[0], replace(output, cut=replace(cut, counts=()))
    data = data_file.read()
    output.emit(vt.cluster(data, **settings), data)
