"""`validtree cluster`."""

from dataclasses import replace
from typing import Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.group_options import alpha_option, neighbors_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import count_option, jobs_option, seed_option, tell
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

    Every item gets a group, within up to five nested levels. A distinct group stands apart by more
    than chance allows; a stable one comes back in random halves of the data; any other is merely
    convenient. FILE holds points, distances or similarities; - is standard input.

    \b
    Example:
      validtree cluster measurements.csv --standardize -o groups.csv -o report.html
    """
    from validtree.runtime.numba_compat import before_compiling

    cut = output.cut
    if len(cut.counts) == 1 and not cut.heights and settings["n_clusters"] is None:
        # The finished tree has only a few levels, so the search itself must aim for --k.
        settings["n_clusters"], output = cut.counts[0], replace(output, cut=replace(cut, counts=()))
    with before_compiling(lambda: tell("Compiling, which takes some seconds, but only once.")):
        data = data_file.read()
        output.emit(vt.cluster(data, **settings), data)
