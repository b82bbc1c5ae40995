"""`validtree prune`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.inputs import DataFile, tree_argument, tree_data_argument
from validtree.cli.options import jobs_option, tell, validity_options
from validtree.cli.outputs import Output, output_options

if TYPE_CHECKING:
    from validtree.data.base import Data
    from validtree.tree.tree import Tree


@click.command("prune")
@tree_argument
@tree_data_argument
@validity_options
@output_options
@jobs_option
@scheduler_option
def command(
    tree_path: str,
    data_file: DataFile,
    validity: dict[str, Any],
    output: Output,
    n_jobs: int | None,
    client: Any,
) -> None:
    """Keep only the valid clusters of any tree.

    A cluster is valid when each member is closer to all the other members than to any outsider.
    TREE is a saved .json tree, Newick or a linkage matrix. FILE holds the data to judge it by.

    \b
    Example:
      validtree prune ward.nwk distances.csv --kind distances -o valid.nwk
    """
    data, (tree,), _ = data_file.read_with([tree_path])
    emit_pruned(tree, data, output, **validity, n_jobs=n_jobs, client=client)


def emit_pruned(tree: Tree, data: Data, output: Output, **settings: Any) -> None:
    """Write and print a tree's valid clusters, and say how many they are."""
    pruned = vt.prune(tree, data, **settings)
    output.emit(pruned, data)
    tell(f"Valid clusters: {len(pruned.cluster_nodes):,} of {len(tree.cluster_nodes):,}.")
