"""Iterated local search with a population of two trees: the default solver for many parts.

The population starts from agglomerative trees. In each generation, both members are perturbed and
improved by simulated annealing, and the two cheapest trees among old and new survive. A generation
has two runs whatever the number of threads, and effort is counted in work, so without a time limit
the result depends on the seed alone.

The work is a constant, of a few seconds, plus O(n + m) for n parts and m entries of the matrix.
"""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import from_csr
from validtree.objectives.objective import Objective
from validtree.objectives.scaling import Scaling
from validtree.objectives.solvers.agglomerative import average_linkage, single_linkage
from validtree.objectives.solvers.annealing import Annealer, SearchContext, Solution, Stopped
from validtree.objectives.solvers.problem import Problem, leaf_intervals
from validtree.runtime.arrays import Ints
from validtree.runtime.parallel import progress_bar, run_all
from validtree.tree.traversal import inverse

_BASE_WORK = 1_100_000_000
_WORK_PER_PART, _WORK_PER_ENTRY = 35_000, 150
_REBUILT_PARTS = 3000  # a rebuild keeps enough clusters to leave about so many, at most


class Budget(NamedTuple):
    """How long a search may go on.

    Attributes:
        share: The fraction of the whole job that this problem makes up, and so of the base work.
        deadline: A `time.monotonic()` until which to search instead, if it is finite.
    """

    share: float = 1.0
    deadline: float = np.inf


class _Stage(NamedTuple):
    """Generations that are run alike.

    Attributes:
        rebuild: Whether a run first rebuilds its tree above the clusters of a random size.
        temperatures: The cooling schedule.
        until: The fraction of the work that may be spent by the end of the stage.
    """

    rebuild: bool
    temperatures: Sequence[float]
    until: float
    max_generations: int


_SHORT_COOLING = (0.1, 0.05, 0.02, 0)
_STAGES = (
    _Stage(rebuild=True, temperatures=_SHORT_COOLING, until=0.55, max_generations=16),
    _Stage(rebuild=False, temperatures=(3, 1, 0.3, *_SHORT_COOLING), until=0.85, max_generations=8),
)
_FINAL_COOLING = (0.1, 0.05, 0.03, 0.02, 0.01, 0.003, 0, 0)

_cost = attrgetter("cost")


def local_search(
    problem: Problem, objective: Objective, scaling: Scaling, seed: int, budget: Budget
) -> Ints:
    """Return the parent array of the cheapest tree that is found within the budget."""
    own_work = _WORK_PER_PART * problem.n_parts + _WORK_PER_ENTRY * len(problem.affinity.data)
    work = budget.share * _BASE_WORK + own_work
    linkages = [average_linkage, single_linkage] if scaling.is_max else [average_linkage]
    initial = [linkage(problem) for linkage in linkages]
    problem, new_number = _in_leaf_order(problem, initial[0])
    old_number = inverse(new_number)
    with progress_bar("Searching", work) as bar:
        context = SearchContext(problem, objective, scaling, budget.deadline, bar)
        members = [context.evaluate(parent[old_number]) for parent in initial]
        population = _Population(context, members, seed)
        with suppress(Stopped):
            population.evolve(work)
            while budget.deadline < np.inf:
                population.evolve(2 * work)
    return population.members[0].parent[new_number]


def _in_leaf_order(problem: Problem, parent: Ints) -> tuple[Problem, Ints]:
    """Renumber a sparse problem's parts in a tree's leaf order, which keeps neighbours close.

    Returns the problem, and the new number of each node.
    """
    n, new_number = problem.n_parts, np.arange(len(parent))
    if problem.affinity.dense:
        return problem, new_number
    new_number[:n] = leaf_intervals(parent).start[:n]
    graph, mass = problem.subproblem(inverse(new_number[:n]))
    by_column = np.argsort(graph.entry_rows() * n + graph.indices, kind="stable")
    graph = from_csr(graph.indptr, graph.indices[by_column], graph.data[by_column])
    return Problem(graph, mass), new_number


class _Population:
    """The two cheapest trees so far, as `members`: the cheaper first, and of different cost."""

    def __init__(self, context: SearchContext, members: list[Solution], seed: int) -> None:
        self._context, self._random = context, np.random.default_rng(seed)
        self._sweep_work = 0.0  # of the latest generation, to foretell that of the next
        self.members = sorted(members, key=_cost)

    def evolve(self, work: float) -> None:
        """Spend about this much work on a first generation, the stages, and a final cooling."""
        n = self._context.problem.n_parts
        least_kept = n / _REBUILT_PARTS
        spent = self._generation([n, least_kept], _SHORT_COOLING, work)
        for stage in _STAGES:
            latest = 2 * self._sweep_work * len(stage.temperatures)
            for _ in range(stage.max_generations):
                if spent + latest > stage.until * work:
                    break
                random_sizes = np.maximum(least_kept, n ** self._random.uniform(0.25, 0.6, 2))
                kept_sizes = random_sizes.tolist() if stage.rebuild else [n, n]
                latest = self._generation(kept_sizes, stage.temperatures, work)
                spent += latest
        n_sweeps = max(3, int((work - spent) / (2 * self._sweep_work)))
        self._generation([n, n], _FINAL_COOLING[-n_sweeps:], work)

    def _generation(
        self, kept_sizes: list[float], temperatures: Sequence[float], total_work: float
    ) -> float:
        """Anneal both members, select the survivors, and return the work.

        A run that keeps clusters of all n parts starts from its member unchanged.
        """
        runs = [Annealer(self._context, random) for random in self._random.spawn(2)]
        initial = self.members[0], self.members[-1]

        def anneal(k: int) -> None:
            runs[k].run(initial[k], kept_sizes[k], temperatures, total_work / 4)

        try:
            with self._context.stopping_all_on_error():
                run_all(anneal, range(2))
        finally:  # what was found before time ran out still counts
            found = [run.best for run in runs if run.best is not None]
            distinct = {solution.cost: solution for solution in [*found, *self.members]}
            self.members = sorted(distinct.values(), key=_cost)[:2]
        self._sweep_work = max(run.sweep_work for run in runs)
        return sum(run.work for run in runs)
