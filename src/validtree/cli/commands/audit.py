"""`validtree audit`."""

from typing import Any

import click

import validtree as vt
from validtree.cli.inputs import DataFile, tree_argument, tree_data_argument
from validtree.cli.options import jobs_option, tell, tolerance_options
from validtree.cli.outputs import Output, output_options


@click.command("audit")
@tree_argument
@tree_data_argument
@tolerance_options
@output_options
@jobs_option
def command(
    tree_path: str,
    data_file: DataFile,
    tolerance: dict[str, Any],
    output: Output,
    n_jobs: int | None,
) -> None:
    """Show which clusters of any tree the data supports.

    A cluster is valid when each member is closer to all the other members than to any outsider.
    Each gets its support, gap and diameter and, if it is not valid, three items that show why.
    TREE is a saved .json tree, Newick or a linkage matrix. FILE holds the data behind it.

    \b
    Example:
      validtree audit ward.nwk distances.csv --kind distances -o audit.csv --table clusters
    """
    data, (tree,), _ = data_file.read_with([tree_path])
    tree = vt.audit(tree, data, **tolerance, n_jobs=n_jobs)
    output.emit(tree, data)
    valid = tree.values["valid"][tree.cluster_nodes]
    tell(f"Valid clusters: {valid.sum():,} of {len(valid):,}.")
