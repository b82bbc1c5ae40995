"""`validtree robust`."""

from typing import Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.group_options import alpha_option, neighbors_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import jobs_option, tell
from validtree.cli.outputs import Output, output_options


@click.command("robust")
@data_argument
@alpha_option
@neighbors_option
@output_options
@jobs_option
@scheduler_option
def command(
    data_file: DataFile,
    alpha: float,
    neighbors: str,
    output: Output,
    n_jobs: int | None,
    client: Any,
) -> None:
    """Find the groups that noise cannot explain.

    Two groups stand apart when the items thin out between them by more than chance allows.
    Strays stay outside. FILE holds points, distances or similarities; - is standard input.

    \b
    Example:
      validtree robust measurements.csv --standardize -o groups.csv -o tree.html
    """
    data = data_file.read()
    tree = vt.robust(data, alpha=alpha, neighbors=neighbors, n_jobs=n_jobs, client=client)
    output.emit(tree, data)
    if not len(tree.cluster_nodes):
        tell(f"No cluster. {tree.info['reason']}")
