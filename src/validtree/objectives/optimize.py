"""Finding a binary tree of low cost."""

import time
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.matrices import Similarities
from validtree.objectives.affinity import Affinity
from validtree.objectives.generating import generating_tree
from validtree.objectives.inputs import affinity_of, as_similarities, unusable
from validtree.objectives.objective import Objective, ObjectiveLike, as_objective
from validtree.objectives.scale import EXACT_SIZES, scale_of
from validtree.objectives.solvers.exact import MAX_PARTS, cheapest
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.search import search
from validtree.objectives.solvers.sparsest_cut import CutFunction, SparsestCuts, is_guaranteed
from validtree.objectives.solvers.within import refine, side_counts
from validtree.objectives.splits import across, layout_of, side_sizes
from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError, TooLargeError, check_choice
from validtree.runtime.parallel import job
from validtree.tree.matching import as_tree, tree_for
from validtree.tree.traversal import sizes
from validtree.tree.tree import Tree
from validtree.validity.ultrametric import is_ultrametric

METHODS = ("auto", "exact", "sparsest-cut")
INSTANT_PARTS = 16
_ALWAYS_EXACT = 12
_MOST_INSTANT_SPLITS = 4
_PROBES = 4
_WIDEST_EXPONENT = 100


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
    """A binary tree of low cost.

    Args:
        data: `Similarities`, dense or sparse, none of them negative.
        objective: An `Objective`, `"dasgupta"`, `"max-product"`, or the g of a sum-type objective.
        method: `"auto"` is exact on up to 16 items, and otherwise improves several starts by local
            search. Without `within` it is never worse than average linkage, and for an admissible
            objective it returns a generating tree if there is one. `"exact"` takes up to 20 items.
            `"sparsest-cut"` splits recursively, and reports `phi` in the tree's `info`.
        within: A tree whose clusters must all be kept, such as `finest(data)`. The limits on items
            then apply to the sides of each of its splits.
        seed: The same seed gives the same tree, on any number of threads.
        time_limit: Seconds for `"auto"` to search, in place of its usual effort. The tree then
            depends on the machine's speed.
        cut: For `"sparsest-cut"`, a function that takes the similarity matrix of a set of items
            and returns one side, as a boolean mask or as row numbers.
        n_jobs: The number of threads; by default, all usable cores.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.

    Returns:
        A tree whose heights are the mean similarity across each split or, for a max-type
        objective, the largest. `values["cost"]` is each split's cost. `info` has the total `cost`,
        and whether it is proved `optimal` among the trees that keep `within`.
    """
    _check_settings(method, seed, time_limit, cut)
    deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
    data, objective = as_similarities(data), as_objective(objective)
    kept = _star(data.n_items) if within is None else as_tree(within, data)
    if method == "exact":
        _check_exact(objective, kept)
    info = {"verb": "optimize", "objective": str(objective), "method": method, "seed": int(seed)}
    info |= {"within": within is not None, "time_limit": time_limit and float(time_limit)}

    with job(n_jobs, progress), np.errstate(over="ignore", under="ignore", invalid="ignore"):
        affinity = affinity_of(data)
        if method == "sparsest-cut":
            parent, report = _by_cuts(affinity, objective, kept, SparsestCuts(cut, seed))
        elif (tree := _generating(data, affinity, objective)) is not None and kept <= tree:
            parent, report = tree.parent, {"optimal": objective.terms is not None}
        else:
            solver = _Solver(objective, kept, method == "exact", seed, deadline)
            parent = refine(kept, _problem(affinity), objective.kind == "max", solver)
            report = {"optimal": solver.optimal}
        return _result(data, affinity, objective, parent, info | report)


class _Solver:
    """Solves each wide split of a tree, exactly or by search, with its share of the effort."""

    def __init__(
        self, objective: Objective, kept: Tree, exact: bool, seed: int, deadline: float
    ) -> None:
        self._objective, self._scale = objective, scale_of(objective, kept.n_items)
        self._seed, self._deadline = seed, deadline
        counts = side_counts(kept)
        many = (counts > _ALWAYS_EXACT).sum() > _MOST_INSTANT_SPLITS
        self._exact_up_to = MAX_PARTS if exact else _ALWAYS_EXACT if many else INSTANT_PARTS
        self._total = self._left = int(counts[counts > self._exact_up_to].sum())
        self.optimal = self._total == 0 and _is_tabulated(objective, kept.n_items)

    def __call__(self, problem: Problem) -> Ints:
        n, now = problem.n_parts, time.monotonic()
        if n <= self._exact_up_to:
            return cheapest(problem, self._scale)
        deadline, self._left = now + (self._deadline - now) * n / self._left, self._left - n
        return search(problem, self._objective, self._scale, self._seed, n / self._total, deadline)


def _problem(affinity: Affinity) -> Problem:
    """The items as parts, with similarities whose squares stay in range. No tree changes rank."""
    exponent = np.frexp(affinity.values.max(initial=0.0))[1]
    if abs(exponent) > _WIDEST_EXPONENT:
        affinity = affinity._replace(values=frozen(np.ldexp(affinity.values, -exponent)))
    return Problem.of_items(affinity)


def _by_cuts(
    affinity: Affinity, objective: Objective, kept: Tree, cuts: SparsestCuts
) -> tuple[Ints, dict[str, Any]]:
    with single_threaded_blas():  # its rounding, and so the cuts, would depend on the cores
        parent = refine(kept, _problem(affinity), False, cuts)
    bounded = bool(np.isfinite(cuts.phi))
    return parent, {
        "optimal": False,
        "phi": cuts.phi if bounded else None,
        "phi_certified": bounded and cuts.certified,
        "guarantee": is_guaranteed(objective) and not len(kept.cluster_nodes),
    }


def _generating(data: Similarities, affinity: Affinity, objective: Objective) -> Tree | None:
    """A generating tree, if there is one and the objective has it as its cheapest."""
    n = data.n_items
    # On an ultrametric, an item is no more like anyone than its most similar item is. Nearly all
    # other data fails this at once, and is spared the full test.
    for item in range(0, n, 1 + n // _PROBES):
        row = affinity.row(item)
        if (np.delete(row - affinity.row(int(row.argmax())), row.argmax()) > 0).any():
            return None
    if is_ultrametric(data, rtol=0) and objective.admissibility():
        return generating_tree(data, rtol=0)
    return None


def _result(
    data: Similarities, affinity: Affinity, objective: Objective, parent: Ints, info: dict[str, Any]
) -> Tree:
    n, size = data.n_items, sizes(parent, data.n_items)
    a, b = side_sizes(parent, size)
    height = across(affinity, layout_of(parent, size), objective.kind == "max")
    costs = height * np.concatenate([np.zeros(n), objective.factors(a, b)])
    if not np.isfinite(costs.sum()):
        raise unusable(data)
    if objective.kind == "sum":
        height[n:] /= a * b
    return tree_for(data, parent, height, info | {"cost": float(costs.sum())}, {"cost": costs})


def _star(n: int) -> Tree:
    return Tree(np.full(n + 1, n) if n > 1 else [0])


def _is_tabulated(objective: Objective, n: int) -> bool:
    return objective.terms is not None or n <= EXACT_SIZES


def _check_exact(objective: Objective, kept: Tree) -> None:
    if (widest := side_counts(kept).max(initial=0)) > MAX_PARTS:
        given = "within has a split with" if len(kept.cluster_nodes) else "there are"
        raise TooLargeError(
            f"The exact method joins up to {MAX_PARTS} items or kept clusters, and {given} "
            f"{widest:,}. Its time triples with each one; use the default method."
        )
    if not _is_tabulated(objective, kept.n_items):
        raise TooLargeError(
            f"With a Python function for g, the exact method takes {EXACT_SIZES} items in all. "
            "Give g as a polynomial, or use the default method."
        )


def _check_settings(method: str, seed: int, time_limit: float | None, cut: object) -> None:
    check_choice("method", method, METHODS)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0; got {seed!r}.")
    if time_limit is not None:
        if not (isinstance(time_limit, Real) and 0 < time_limit < np.inf):
            raise InputError(
                f"time_limit must be a positive number of seconds; got {time_limit!r}."
            )
        if method != "auto":
            raise InputError(f"A time limit belongs to the default method, not to {method!r}.")
    if cut is not None and not (callable(cut) and method == "sparsest-cut"):
        raise InputError('cut must be a function, and belongs to method="sparsest-cut".')
