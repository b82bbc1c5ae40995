"""Options of the commands that take an objective."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

import validtree as vt
from validtree.cli.options import bundle, count_option

if TYPE_CHECKING:
    from validtree.data.base import Data
    from validtree.objectives.objective import Objective


def objective_from(
    g: str | None, form: str | None, potential: str | None, family: tuple[float, ...] | None
) -> Objective:
    """Return the objective that the options describe; Dasgupta's if none does."""
    from validtree.objectives.objective import as_objective

    if sum(given is not None for given in (g, potential, family)) > 1:
        raise click.UsageError("Give only one of a formula for g, --potential and --family.")
    if potential is not None:
        return vt.Objective.from_potential(potential, form or "sum")
    if family is not None:
        objective = vt.Objective.family(*family)
    else:
        objective = as_objective("dasgupta" if g is None else g, form or "sum")
    if form not in (None, objective.kind):
        raise click.UsageError(f"--type {form} needs a formula; this objective is {objective}.")
    return objective


def converted(data: Data, settings: Mapping[str, Any], n_jobs: int | None) -> Data:
    """Return the data as similarities if the settings have a kernel, and otherwise as it is."""
    conversion = {name: settings[name] for name in _CONVERSION if settings[name] is not None}
    if "kernel" not in conversion:
        if conversion:
            raise click.UsageError("--neighbors, --search and --bandwidth need --kernel.")
        return data
    return vt.similarities(data, **conversion, n_jobs=n_jobs)


FORMS = {
    "form": click.option(
        "--type",
        "form",
        type=click.Choice(["sum", "max"]),
        help="Whether a split pays for the sum of the similarities across it, or the largest.  "
        "[default: sum]",
    ),
    "potential": click.option(
        "--potential", metavar="F", help="Make g from a potential: a polynomial in n."
    ),
    "family": click.option(
        "--family",
        type=(float, float, float),
        metavar="LAMBDA MU NU",
        help="Take g from the cubic sum-type family; 0 0 1 is Dasgupta's.",
    ),
}
"""The ways to give an objective, other than g itself."""

objective_options = bundle(
    "objective",
    objective_from,
    g=click.option(
        "--objective",
        "g",
        metavar="G",
        help="dasgupta, max-product, or a polynomial in a and b.  [default: dasgupta]",
    ),
    **FORMS,
)

_CONVERSION = {
    "kernel": click.option(
        "--kernel",
        type=click.Choice(["gaussian", "cosine", "shift"]),
        help="Turn points, distances or negative similarities into similarities from 0.",
    ),
    "neighbors": count_option("--neighbors", help="Keep only each item's N greatest similarities."),
    "search": click.option(
        "--search",
        type=click.Choice(["auto", "exact", "approximate"]),
        help="How to find those neighbours; auto is approximate for many points in many "
        "dimensions.  [default: auto]",
    ),
    "bandwidth": click.option(
        "--bandwidth",
        type=click.FloatRange(min=0, min_open=True),
        metavar="X",
        help="The Gaussian's width.  [default: the median distance]",
    ),
}

conversion_options = bundle("conversion", dict, **_CONVERSION)
"""`--kernel`, `--neighbors`, `--search` and `--bandwidth`, as `conversion: dict`."""
