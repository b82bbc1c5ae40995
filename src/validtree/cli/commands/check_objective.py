"""`validtree check-objective`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.objective_options import FORMS, objective_from
from validtree.cli.options import AnswerIsNo, bundle

if TYPE_CHECKING:
    from validtree.objectives.objective import Objective
    from validtree.validity.verdict import Verdict


def _objective(**given: Any) -> Objective:
    if all(given[name] is None for name in ("g", "potential", "family")):
        raise click.UsageError("Give a formula for g, or --potential, or --family.")
    return objective_from(**given)


@click.command("check-objective")
@bundle("objective", _objective, g=click.argument("g", required=False), **FORMS)
def command(objective: Objective) -> None:
    """Decide whether an objective is admissible, exactly.

    It is if, on any ultrametric similarities, its cheapest trees are just those that generate
    them. G is a polynomial in a and b, the sizes of a split's sides. If the answer is no, a matrix
    and two trees show why, and the exit code is 3.

    \b
    Example:
      validtree check-objective "a*b + 2" --type max
    """
    verdict = objective.admissibility()
    click.echo(f"Objective: {objective}.\n{verdict}")
    if not verdict:
        if verdict.counterexample is not None:
            click.echo(_evidence(verdict, objective))
        raise AnswerIsNo


def _evidence(verdict: Verdict, objective: Objective) -> str:
    from validtree.objectives.admissibility.conditions import NOT_UNIFORM

    matrix: Any = verdict.counterexample
    data = vt.Similarities(matrix)
    lines = ["", "Similarities:", *(" ".join(map(str, row)) for row in matrix.astype(int).tolist())]
    uniform = verdict.condition == NOT_UNIFORM
    roles = "A generating tree", "Another generating tree" if uniform else "A non-generating tree"
    for role, tree in zip(roles, verdict.trees, strict=True):
        shape = re.sub(r":[^,)]+", "", tree.to_newick())  # heights play no part
        lines += ["", f"{role}, at cost {vt.cost(tree, data, objective):.15g}:", shape]
    return "\n".join(lines)
