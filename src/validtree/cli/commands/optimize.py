"""`validtree optimize`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.inputs import DataFile, InputPath, tree_data_argument
from validtree.cli.objective_options import conversion_options, converted, objective_options
from validtree.cli.options import choice_option, jobs_option, seed_option, tell
from validtree.cli.outputs import Output, output_options

if TYPE_CHECKING:
    from validtree.objectives.objective import Objective


@click.command("optimize")
@tree_data_argument
@objective_options
@conversion_options
@choice_option(
    "--method",
    ["auto", "exact", "sparsest-cut"],
    help="auto is exact on up to 16 items, and searches on more. exact takes up to 20.",
)
@click.option("--within", metavar="TREE", type=InputPath(), help="Keep every cluster of this tree.")
@click.option("--keep-valid", is_flag=True, help="Keep every valid cluster of the data.")
@seed_option
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Search for this long, in place of the usual effort.",
)
@output_options
@jobs_option
def command(
    data_file: DataFile,
    objective: Objective,
    conversion: dict[str, Any],
    method: str,
    within: str | None,
    keep_valid: bool,
    seed: int,
    time_limit: float | None,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Find a binary tree of low cost under an objective.

    The default objective is Dasgupta's cost, which is low if similar items part late. FILE holds
    similarities, such as a network's links, or else --kernel says how to make them.

    \b
    Examples:
      validtree optimize links.csv --kind similarities -o tree.nwk
      validtree optimize distances.csv --kind distances --kernel gaussian --keep-valid
    """
    if within and keep_valid:
        raise click.UsageError("Give only one of --within and --keep-valid.")
    given, trees, settings = data_file.read_with([within] if within else [], **conversion)
    data = converted(given, settings, n_jobs)
    kept = vt.finest(given, n_jobs=n_jobs) if keep_valid else trees[0] if trees else None
    tree = vt.optimize(data, objective, method, kept, seed, time_limit=time_limit, n_jobs=n_jobs)
    output.emit(tree, data)
    tell(_summary(tree.info))


def _summary(info: dict[str, Any]) -> str:
    summary = f"Cost {info['cost']:.15g} ({info['objective']})."
    if info["optimal"]:
        summary += f" No tree {'that keeps these clusters ' * info['within']}costs less."
    if info["method"] != "sparsest-cut":
        return summary
    if info["phi"] is None:
        summary += "\nNo bound on φ, the factor by which a cut may exceed the sparsest, was found."
    else:
        grounds = "certified" if info["phi_certified"] else "estimated"
        summary += f"\nEach cut is within φ = {info['phi']:.3g} of the sparsest ({grounds})."
    return summary + f" The O(φ) guarantee {'applies' if info['guarantee'] else 'does not apply'}."
