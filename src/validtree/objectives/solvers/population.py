"""Iterated local search with a population of two trees.

The population starts from agglomerative trees. In each generation, both members are perturbed and
improved by simulated annealing, and the two cheapest trees among old and new survive. A generation
has two runs whatever the number of threads, and effort is counted in work, so without a time limit
the result depends on the seed alone.
"""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from validtree.objectives.solvers.annealing import Annealer, SearchContext, Solution, Stopped
from validtree.runtime.parallel import run_all

_REBUILT_PARTS = 3000  # a rebuild keeps enough clusters to leave about so many, at most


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


class Population:
    """The two cheapest trees so far, as `members`: the cheaper first, and of different cost."""

    def __init__(
        self, context: SearchContext, members: list[Solution], random: np.random.Generator
    ) -> None:
        self._context, self._random = context, random
        self._sweep_work = 0.0  # of the latest generation, to foretell that of the next
        self.members = sorted(members, key=_cost)

    @property
    def best(self) -> Solution:
        return self.members[0]

    def evolve(self, work: float) -> None:
        """Spend about this much work, or the time that is left."""
        with suppress(Stopped):
            self._evolve(work)

    def _evolve(self, work: float) -> None:
        """Run a first generation, the stages, and a final cooling."""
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
