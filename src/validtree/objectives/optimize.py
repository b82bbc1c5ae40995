"""`optimize`: finding a binary tree of low cost."""

import time
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.matrices import Similarities
from validtree.objectives.affinity import Affinity
from validtree.objectives.cut_weights import cut_weights, side_sizes
from validtree.objectives.generating import generating_tree
from validtree.objectives.inputs import affinity_of, as_similarities, similarity_error
from validtree.objectives.objective import Objective, ObjectiveLike, as_objective
from validtree.objectives.scaling import TABULATED_SIZES, is_exact
from validtree.objectives.solvers.cuts.sparsest_cut import (
    CutFunction,
    RecursiveSparsestCut,
    is_guaranteed,
)
from validtree.objectives.solvers.exact import MAX_PARTS
from validtree.objectives.solvers.minimize import Effort, minimize, star
from validtree.objectives.solvers.polytomies import polytomy_widths, resolve_polytomies
from validtree.objectives.solvers.problem import Problem, leaf_intervals
from validtree.runtime.arrays import Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError, TooLargeError, check_choice, check_whole
from validtree.runtime.parallel import job
from validtree.tree.matching import as_tree, tree_for
from validtree.tree.tree import Tree
from validtree.validity.ultrametric import is_ultrametric

METHODS = ("auto", "exact", "sparsest-cut")
_PROBED_ITEMS = 4


def optimize(
    data: Any,
    objective: ObjectiveLike = "dasgupta",
    method: str = "auto",
    within: Tree | ArrayLike | None = None,
    seed: int = 0,
    *,
    time_limit: float | None = None,
    cut: CutFunction | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Tree:
    """Return a binary tree of low cost.

    Args:
        data: `Similarities`, dense or sparse, none of them negative.
        objective: An `Objective`, `"dasgupta"`, `"max-product"`, or the g of a sum-type objective.
        method: `"auto"` is exact on up to 16 items, and otherwise improves several starts by local
            search. Without `within` it is never worse than average linkage, and for an admissible
            objective it returns a generating tree if there is one. `"exact"` takes up to 20 items.
            `"sparsest-cut"` splits recursively.
        within: A tree whose clusters must all be kept, such as `finest(data)`. The limits on items
            then apply to the sides of each of its splits.
        seed: The same seed gives the same tree, on any number of threads.
        time_limit: Seconds for `"auto"` to search, in place of its usual effort, but never
            less than average linkage takes. The tree then depends on the machine's speed.
        cut: For `"sparsest-cut"`, a function that takes the similarity matrix of three or more
            items, dense or sparse as the data is, and returns one side, as a boolean mask or as row
            numbers. A cluster that `within` keeps is one row of sums.
        n_jobs: The number of threads; by default, all usable cores.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.

    Returns:
        A tree whose heights are the mean similarity across each split or, for a max-type
        objective, the largest; they need not be monotone. `values["cost"]` is each split's cost.
        `info` has the total `cost`, and whether it is proved `optimal` among the trees that keep
        `within`. For `"sparsest-cut"` it also has:

        - `phi`: no cut's density is over φ times the least. `None` if no bound was found.
        - `phi_certified`: whether exact cuts or dense eigenvalues (of up to 400 items) prove φ.
          Otherwise it is an estimate.
        - `guarantee`: whether the O(φ) approximation applies. It does for `Objective.family` with
          λ ≥ 0, μ ≥ 0 and λ + 2μ + ν > 0, if no cluster is kept.
    """
    _check_settings(method, seed, time_limit, cut)
    deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
    data, objective = as_similarities(data), as_objective(objective)
    kept = star(data.n_items) if within is None else as_tree(within, data)
    if method == "exact":
        _check_exact(objective, kept)
    info = {"verb": "optimize", "objective": str(objective), "method": method, "seed": int(seed)}
    info |= {"within": within is not None, "time_limit": time_limit and float(time_limit)}

    with job(n_jobs, progress), np.errstate(over="ignore", under="ignore", invalid="ignore"):
        affinity = affinity_of(data)
        problem = Problem.of_items(affinity)
        if method == "sparsest-cut":
            solver = RecursiveSparsestCut(cut, seed)
            parent, report = _by_sparsest_cuts(problem, objective, kept, solver)
        elif (tree := _generating_optimum(data, affinity, objective)) is not None and kept <= tree:
            parent, report = tree.parent, {"optimal": objective.terms is not None}
        else:
            effort = Effort(method == "exact", deadline)
            parent, optimal = minimize(problem, objective, kept, seed, effort)
            report = {"optimal": optimal}
        return _scored_tree(data, affinity, objective, parent, info | report)


def _by_sparsest_cuts(
    problem: Problem, objective: Objective, kept: Tree, solver: RecursiveSparsestCut
) -> tuple[Ints, dict[str, Any]]:
    """Return the parent array of recursive sparsest cut, and what `info` says of it."""
    with single_threaded_blas():  # its rounding, and so the cuts, would depend on the cores
        parent = resolve_polytomies(kept, problem.rescaled(), solver, is_max=False)
    bounded = bool(np.isfinite(solver.phi))
    return parent, {
        "optimal": False,
        "phi": solver.phi if bounded else None,
        "phi_certified": bounded and solver.certified,
        "guarantee": is_guaranteed(objective) and not len(kept.cluster_nodes),
    }


def _generating_optimum(
    data: Similarities, affinity: Affinity, objective: Objective
) -> Tree | None:
    """Return a generating tree, if there is one and the objective has it as its cheapest."""
    n = data.n_items
    # On an ultrametric, an item is no more like anyone than its most similar item is. Nearly all
    # other data fails this at once, and is spared the full test and the time to compile it.
    for item in range(0, n, 1 + n // _PROBED_ITEMS):
        row = affinity.full_row(item)
        nearest = int(row.argmax())
        if (np.delete(row - affinity.full_row(nearest), nearest) > 0).any():
            return None
    if is_ultrametric(data, rtol=0) and objective.admissibility():
        return generating_tree(data, rtol=0)
    return None


def _scored_tree(
    data: Similarities, affinity: Affinity, objective: Objective, parent: Ints, info: dict[str, Any]
) -> Tree:
    """Return a solution as a `Tree`, with its heights and costs."""
    n, intervals = data.n_items, leaf_intervals(parent)
    a, b = side_sizes(parent, intervals.size)
    height = cut_weights(affinity, intervals, objective.kind == "max")
    costs = height * np.concatenate([np.zeros(n), objective.factors(a, b)])
    if not np.isfinite(costs.sum()):
        raise similarity_error(data)
    if objective.kind == "sum":
        height[n:] /= a * b
    info = info | {"cost": float(costs.sum())}
    return tree_for(data, parent, height, info, {"cost": costs}, roles={"cost": "split"})


def _check_exact(objective: Objective, kept: Tree) -> None:
    """Refuse a job that is too large for the exact method."""
    if (widest := polytomy_widths(kept).max(initial=0)) > MAX_PARTS:
        given = "within has a split with" if len(kept.cluster_nodes) else "there are"
        raise TooLargeError(
            f"The exact method joins up to {MAX_PARTS} items or kept clusters, and {given} "
            f"{widest:,}. Its time triples with each one; use the default method."
        )
    if not is_exact(objective, kept.n_items):
        raise TooLargeError(
            f"With a Python function for g, the exact method takes {TABULATED_SIZES} items "
            "in all. Give g as a polynomial, or use the default method."
        )


def _check_settings(method: str, seed: int, time_limit: float | None, cut: object) -> None:
    check_choice("method", method, METHODS)
    check_whole("seed", seed, 0)
    if time_limit is not None:
        if not (isinstance(time_limit, Real) and 0 < time_limit < np.inf):
            raise InputError(
                f"time_limit must be a positive number of seconds; got {time_limit!r}."
            )
        if method != "auto":
            raise InputError(f"A time limit belongs to the default method, not to {method!r}.")
    if cut is not None and not (callable(cut) and method == "sparsest-cut"):
        raise InputError('cut must be a function, and belongs to method="sparsest-cut".')
