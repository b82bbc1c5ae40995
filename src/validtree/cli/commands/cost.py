"""`validtree cost`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.inputs import DataFile, InputPath, tree_data_argument
from validtree.cli.objective_options import conversion_options, converted, objective_options
from validtree.cli.options import jobs_option, tell
from validtree.data.labels import printable

if TYPE_CHECKING:
    from validtree.objectives.objective import Objective


@click.command("cost")
@click.argument("paths", metavar="TREE...", nargs=-1, required=True, type=InputPath())
@tree_data_argument
@objective_options
@conversion_options
@click.option("--bound", is_flag=True, help="Add a cost that no tree can go below.")
@click.option("--per-node", is_flag=True, help="List what each split costs.")
@jobs_option
def command(
    paths: tuple[str, ...],
    data_file: DataFile,
    objective: Objective,
    conversion: dict[str, Any],
    bound: bool,
    per_node: bool,
    n_jobs: int | None,
) -> None:
    """Score trees under an objective, side by side. Lower is better.

    Each TREE is a saved .json tree, Newick or a linkage matrix. FILE holds similarities, or else
    --kernel says how to make them. The printed table has each cost, and its ratio to the lowest.

    \b
    Example:
      validtree cost one.nwk other.nwk graph.mtx --kind similarities --bound
    """
    from validtree.formats.grids.cells import escape_formulas

    if bound and per_node:
        raise click.UsageError("--bound belongs to the totals, not to --per-node.")
    given, trees, settings = data_file.read_with(paths, **conversion)
    data = converted(given, settings, n_jobs)
    costs = [vt.node_costs(tree, data, objective, n_jobs=n_jobs) for tree in trees]
    names = escape_formulas(map(printable, paths))
    if per_node:
        lines = ["tree\tnode\tparent\tsize\tcost"] + [
            f"{name}\t{node}\t{tree.parent[node]}\t{tree.size[node]}\t{own[node]:.15g}"
            for name, tree, own in zip(names, trees, costs, strict=True)
            for node in range(tree.n_items, tree.n_nodes)
        ]
    else:
        totals = [(name, own.sum()) for name, own in zip(names, costs, strict=True)]
        best = min(total for _, total in totals)
        if bound:
            totals.append(("(lower bound)", vt.lower_bound(data, objective, n_jobs=n_jobs)))
        lines = ["tree\tcost\tratio"] + [
            f"{name}\t{total:.15g}\t{f'{total / best:.4f}' if best > 0 else ''}"
            for name, total in totals
        ]
    tell(f"Objective: {objective}.")
    click.echo("\n".join(lines))
