"""Local search, the default solver for many parts: its starts, its budget and its strategy.

A large graph gets the multilevel search. The population takes the rest: small graphs, on which it
does as well, dense matrices, and max-type objectives, since coarsening sums the weights.

The work is a constant, of a few seconds, plus O(n + m) for n parts and m entries of the matrix.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from validtree.objectives.affinity import from_csr
from validtree.objectives.objective import Objective
from validtree.objectives.scaling import Scaling
from validtree.objectives.solvers.agglomerative import average_linkage, single_linkage
from validtree.objectives.solvers.annealing import SearchContext, Solution
from validtree.objectives.solvers.multilevel.cycle import multilevel_search, refine
from validtree.objectives.solvers.population import Population
from validtree.objectives.solvers.problem import Problem, leaf_intervals
from validtree.runtime.arrays import Ints
from validtree.runtime.parallel import progress_bar
from validtree.tree.traversal import inverse

_BASE_WORK, _WORK_PER_ENTRY = 1_100_000_000, 150
_WORK_PER_PART, _MULTILEVEL_WORK_PER_PART = 35_000, 10_000
_MAX_FLAT_PARTS = 10_000


class Budget(NamedTuple):
    """How long a search may go on.

    Attributes:
        share: The fraction of the whole job that this problem makes up, and so of the base work.
        deadline: A `time.monotonic()` until which to search instead, if it is finite.
    """

    share: float = 1.0
    deadline: float = np.inf


def local_search(
    problem: Problem, objective: Objective, scaling: Scaling, seed: int, budget: Budget
) -> Ints:
    """Return the parent array of the cheapest tree that is found within the budget."""
    is_flat = problem.affinity.dense or scaling.is_max or problem.n_linked <= _MAX_FLAT_PARTS
    work = budget.share * _BASE_WORK + _WORK_PER_ENTRY * len(problem.affinity.data)
    work += problem.n_parts * (_WORK_PER_PART if is_flat else _MULTILEVEL_WORK_PER_PART)
    linkages = [average_linkage, single_linkage] if scaling.is_max else [average_linkage]
    initial = [linkage(problem) for linkage in linkages]
    problem, new_number = _in_leaf_order(problem, initial[0])
    old_number, random = inverse(new_number), np.random.default_rng(seed)
    with progress_bar("Searching", work) as bar:
        context = SearchContext(problem, objective, scaling, budget.deadline, bar)
        starts = [context.evaluate(parent[old_number]) for parent in initial]
        best = (_by_population if is_flat else _by_levels)(context, starts, work, random)
    return best.parent[new_number]


def _by_population(
    context: SearchContext, starts: list[Solution], work: float, random: np.random.Generator
) -> Solution:
    population = Population(context, starts, random)
    population.evolve(work)
    while context.has_time_to_fill:
        population.evolve(2 * work)
    return population.best


def _by_levels(
    context: SearchContext, starts: list[Solution], work: float, random: np.random.Generator
) -> Solution:
    """Search once. While there is time to fill, refine the best tree and start afresh in turn."""
    best, cost = starts[0], attrgetter("cost")
    while True:
        best = min(best, multilevel_search(context, best.parent, work, random), key=cost)
        if context.has_time_to_fill:
            best = refine(context, best, 4 * work, random)
        if not context.has_time_to_fill:
            return best


def _in_leaf_order(problem: Problem, parent: Ints) -> tuple[Problem, Ints]:
    """Renumber a sparse problem's parts in a tree's leaf order, which keeps neighbours close.

    Returns the problem, and the new number of each node.
    """
    n, new_number = problem.n_parts, np.arange(len(parent))
    if problem.affinity.dense:
        return problem, new_number
    new_number[:n] = leaf_intervals(parent).start[:n]
    graph, mass = problem.subproblem(inverse(new_number[:n]))
    matrix = sparse.csr_array(graph.to_matrix()).sorted_indices()
    graph = from_csr(matrix.indptr, matrix.indices, matrix.data)
    return Problem(graph, mass), new_number
