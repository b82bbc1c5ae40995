"""Lower bounds on the cost of every tree, for sum-type objectives.

Let h(t) be the least g of any split of t or more items, and cut(t) the similarity of the pairs that
a tree joins in a cluster of more than t items. A tree then costs at least
h(2) cut(1) + Σ (h(t + 1) − h(t)) cut(t). Each cut(t) is that of a partition into sets of at most t
items, which can be bounded without knowing the tree: by each item's ranked neighbours, and by the
Laplacian's spectrum. Dasgupta's cost has two further bounds, from the spectrum and from triples.
"""

from typing import Any

import numpy as np

from validtree.objectives.affinity import Affinity
from validtree.objectives.bounds.spectral import (
    affordable_block_size,
    block_spectra,
    dasgupta_bound,
    partition_bounds,
)
from validtree.objectives.bounds.triples import sums_by_rank, two_least_of_triples
from validtree.objectives.inputs import affinity_of, as_similarities, similarity_error
from validtree.objectives.objective import Objective, ObjectiveLike, as_objective
from validtree.objectives.optimize import optimize
from validtree.objectives.scaling import product_coefficients
from validtree.objectives.solvers.minimize import QUICK_EXACT_PARTS
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError, TooLargeError
from validtree.runtime.parallel import job

MAX_FUNCTION_ITEMS = 2000


def lower_bound(
    data: Any,
    objective: ObjectiveLike = "dasgupta",
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """Return a cost that no tree can go below, up to rounding, under a sum-type objective.

    On up to 16 items it is the optimum. Above that it is the best of three bounds: from each item's
    ranked neighbours, from the Laplacian's spectrum (in blocks above 2,400 items) and, for
    Dasgupta's cost, from triples (if dense, of up to about 4,900 items). It is close on dense
    similarities and loose on sparse ones, where a tree far above it may still be optimal.

    Args:
        data: `Similarities`, dense or sparse, none of them negative.
        objective: A sum-type `Objective`, `"dasgupta"`, or a g. With a Python function for g, the
            data may have 2,000 items.
        n_jobs: The number of threads; by default, all usable cores.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
    """
    data, objective = as_similarities(data), as_objective(objective)
    if objective.kind != "sum":
        raise InputError('A max-type objective has no lower bound here; method="exact" solves it.')
    if objective.terms is None and data.n_items > MAX_FUNCTION_ITEMS:
        raise TooLargeError(
            f"A bound needs g at every pair of sizes, which for a Python function is limited to "
            f"{MAX_FUNCTION_ITEMS:,} items; there are {data.n_items:,}. Give g as a polynomial."
        )
    with job(n_jobs, progress), np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if data.n_items <= QUICK_EXACT_PARTS:
            return float(optimize(data, objective, "exact").info["cost"])
        bound = best_bound(affinity_of(data), objective, affordable_block_size(data.n_items))
    if not np.isfinite(bound):
        raise similarity_error(data)
    return bound


def best_bound(affinity: Affinity, objective: Objective, block_size: int) -> float:
    """Return the largest of the bounds, with spectra of blocks of up to `block_size` items."""
    n, least = affinity.n_rows, _least_factors(objective, affinity.n_rows)
    by_rank = sums_by_rank(affinity)
    # In a set of t items, an item keeps at best its t − 1 most similar others.
    by_neighbors = np.cumsum(by_rank[::-1])[::-1][: n - 1] / 2
    spectra, by_spectra = block_spectra(affinity, block_size), np.zeros(n - 1)
    for spectrum in spectra:
        by_spectra[: len(spectrum) - 1] += partition_bounds(spectrum)
    cuts, total = np.maximum(by_neighbors, by_spectra), by_neighbors[0]
    bound = least[0] * total + np.diff(least) @ cuts[1:]
    if objective.line is None:
        return float(bound)

    by_triples = 2 * total + two_least_of_triples(affinity, by_rank)
    dasgupta = max(sum(map(dasgupta_bound, spectra)), by_triples)
    slope, offset = objective.line
    return float(max(bound, slope * dasgupta + offset * total))


def _least_factors(objective: Objective, n: int) -> Floats:
    """Return bounds on h(2) to h(n), exact for a function or a polynomial of degree 3 at most."""
    totals = np.arange(2, n + 1)
    if objective.terms is None:
        least = np.array(
            [min(objective(a, t - a) for a in range(1, t // 2 + 1)) for t in range(2, n + 1)]
        )
    else:
        least = np.zeros(n - 1)
        products = np.array([totals - 1, totals**2 // 4], np.float64)  # the extremes of ab
        for j, coefficients in enumerate(product_coefficients(objective.terms, n)[2:].T):
            least += (coefficients * products**j).min(axis=0)
    return np.minimum.accumulate(least[::-1].astype(np.float64))[::-1]
