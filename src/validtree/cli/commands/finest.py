"""`validtree finest`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.dask_client import scheduler_option
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import jobs_option, tell, validity_options
from validtree.cli.outputs import Output, output_options

if TYPE_CHECKING:
    from validtree.tree.tree import Tree

# From about this many items, a sample without any structure has several valid pairs.
_SAMPLE_SIZE = 50
_CHANCE_SHARE = 0.75


@click.command("finest")
@data_argument
@validity_options
@output_options
@jobs_option
@scheduler_option
def command(
    data_file: DataFile, validity: dict[str, Any], output: Output, n_jobs: int | None, client: Any
) -> None:
    """Find every valid cluster, exactly, and nothing else.

    A cluster is valid when each member is closer to all the other members than to any outsider.
    This suits items that each matter, such as species; for a noisy sample, use `cluster`. To join
    the items that are linked within a threshold, use `linkage --height`. FILE holds points,
    distances or similarities; - is standard input.

    \b
    Example:
      validtree finest distances.csv --kind distances -o tree.pdf -o tree.nwk
    """
    data = data_file.read()
    tree = vt.finest(data, **validity, n_jobs=n_jobs, client=client)
    output.emit(tree, data)
    tell(_summary(tree))


def _summary(tree: Tree) -> str:
    """Say how much structure there is, and whether chance would explain it."""
    sizes = tree.size[tree.cluster_nodes]
    sampled = tree.n_items >= _SAMPLE_SIZE
    if not len(sizes):
        summary = "No valid cluster: no group is closer within itself than to all the rest."
        advice = " For noisy data or a network, try `validtree cluster` or `validtree robust`."
        return summary + advice * sampled
    held = tree.n_items - int((tree.parent[: tree.n_items] == tree.root).sum())
    summary = f"1 valid cluster holds {held:,} of the {tree.n_items:,} items."
    if len(sizes) > 1:
        summary = (
            f"{len(sizes):,} valid clusters hold {held:,} of the {tree.n_items:,} items; "
            f"the largest has {sizes.max():,}."
        )
    tiny = int((sizes <= 3).sum())
    if sampled and tiny >= _CHANCE_SHARE * len(sizes):
        summary += (
            f"\nPairs and triples make up {tiny:,} of them, and chance produces these in any "
            "sample.\nFor the groups that noise cannot explain, run `validtree robust`."
        )
    return summary
