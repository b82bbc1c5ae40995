"""Lower bounds on the cost of every tree, for sum-type objectives.

Let h(t) be the least g of any split of t or more items, and cut(t) the similarity of the pairs that
a tree joins in a cluster of more than t items. A tree then costs at least
h(2) cut(1) + Σ (h(t + 1) − h(t)) cut(t), and each cut(t) is that of a partition into parts of at
most t items, which can be bounded without knowing the tree.
"""

from typing import Any

import numpy as np

from validtree.objectives.affinity import Affinity, from_square
from validtree.objectives.bounds.triples import ranked_totals, triangle_minima
from validtree.objectives.inputs import affinity_of, as_similarities, unusable
from validtree.objectives.objective import Objective, ObjectiveLike, as_objective
from validtree.objectives.optimize import INSTANT_PARTS, optimize
from validtree.objectives.scale import by_total
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.spectral import degrees
from validtree.objectives.solvers.starts import average_linkage
from validtree.runtime.arrays import Floats
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError, TooLargeError
from validtree.runtime.parallel import job, run_all, spans
from validtree.tree.tree import Tree

MAX_FUNCTION_ITEMS = 2000
_LARGEST_BLOCK, _SMALLEST_BLOCK, _SPECTRAL_WORK = 2400, 200, 6e10
_MOST_TRIANGLE_STEPS = 2e10


def lower_bound(
    data: Any,
    objective: ObjectiveLike = "dasgupta",
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """A cost that no tree can go below, up to rounding, under a sum-type objective.

    On up to 16 items it is the optimum. Above that it is the best of several bounds, close on dense
    similarities and loose on sparse ones: a tree far above it may still be optimal.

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
        if data.n_items <= INSTANT_PARTS:
            return float(optimize(data, objective, "exact").info["cost"])
        bound = _bound(affinity_of(data), objective)
    if not np.isfinite(bound):
        raise unusable(data)
    return bound


def _bound(affinity: Affinity, objective: Objective) -> float:
    n, least = affinity.n_items, _least_factors(objective, affinity.n_items)
    by_rank = ranked_totals(affinity)
    # In a part of t items, an item keeps at best its t − 1 most similar others.
    by_neighbors = np.cumsum(by_rank[::-1])[::-1][: n - 1] / 2
    spectra = _block_spectra(affinity)
    by_spectra = np.zeros(n - 1)
    for spectrum in spectra:
        by_spectra[: len(spectrum) - 1] += _cuts_from(spectrum)
    cuts = np.maximum(by_neighbors, by_spectra)
    bound = least[0] * by_neighbors[0] + np.diff(least) @ cuts[1:]
    if objective.line is None:
        return float(bound)

    (slope, offset), total = objective.line, by_neighbors[0]
    dasgupta = max(sum(map(_dasgupta_from, spectra)), 2 * total + _by_triples(affinity, by_rank))
    return float(max(bound, slope * dasgupta + offset * total))


def _least_factors(objective: Objective, n: int) -> Floats:
    """h(2) to h(n), or less: exact for a function, or a polynomial of degree 3 at most."""
    totals = np.arange(2, n + 1)
    if objective.terms is None:
        least = np.array(
            [min(objective(a, t - a) for a in range(1, t // 2 + 1)) for t in range(2, n + 1)]
        )
    else:
        least = np.zeros(n - 1)
        products = np.array([totals - 1, totals**2 // 4], np.float64)  # the extremes of ab
        for j, coefficients in enumerate(by_total(objective.terms, n)[2:].T):
            least += (coefficients * products**j).min(axis=0)
    return np.minimum.accumulate(least[::-1].astype(np.float64))[::-1]


def _block_spectra(affinity: Affinity) -> list[Floats]:
    """The Laplacian's eigenvalues, less their rounding error, for blocks of close items.

    A tree's cuts are at least the sums of those within blocks. Iterative solvers would reach
    larger blocks, but they overestimate, and so bound nothing.
    """
    from scipy.linalg import eigvalsh

    def spectrum(span: tuple[int, int]) -> Floats:
        if affinity.dense:
            block = affinity.among(order[slice(*span)])
        else:  # taking a block's rows and columns by number would cost as much as there are items
            block = from_square(ordered[slice(*span), slice(*span)].toarray())
        degree = degrees(block)
        values = eigvalsh(np.diag(degree) - block.square(), overwrite_a=True, check_finite=False)
        values -= 2 * len(degree) * np.finfo(np.float64).eps * degree.max()
        return values.clip(0.0).astype(np.float64)

    n, order = affinity.n_items, np.arange(affinity.n_items)
    size = int(np.clip(np.sqrt(_SPECTRAL_WORK / n), _SMALLEST_BLOCK, _LARGEST_BLOCK))
    if n > size:
        order = Tree(average_linkage(Problem.of_items(affinity))).order
    ordered: Any = None if affinity.dense else affinity.among(order).matrix()
    with single_threaded_blas():
        return run_all(spectrum, spans(n, size), "Eigenvalues")


def _cuts_from(spectrum: Floats) -> Floats:
    """Donath and Hoffman's bound on cut(1) to cut(n − 1): ½ Σ λᵢ times the i-th part's size."""
    limit = np.arange(1, len(spectrum))
    full, rest = np.divmod(len(spectrum), limit)
    twice: Floats = limit * np.cumsum(spectrum)[full - 1] + rest * np.append(spectrum, 0.0)[full]
    return twice / 2


def _dasgupta_from(spectrum: Floats) -> float:
    """Take out uniform similarity λ₂/n, whose cost is known, and bound what is left."""
    n = len(spectrum)
    if n < 2:
        return 0.0
    rest = _cuts_from(np.maximum(spectrum - spectrum[1], 0.0))
    return float(spectrum[1] * (n * n - 1) / 3 + rest[0] + rest.sum())


def _by_triples(affinity: Affinity, by_rank: Floats) -> float:
    """Of any three items, the two pairs that are not joined first pay for the third item.

    The lesser of two pairs at an item, over all items and pairs, counts a triple's middle value
    once and its least twice.
    """
    minima = triangle_minima(affinity, _MOST_TRIANGLE_STEPS)
    return 0.0 if minima is None else float(by_rank @ np.arange(len(by_rank)) - minima)
