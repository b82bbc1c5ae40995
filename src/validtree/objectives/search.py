"""The default optimiser: several starts race, and the best two are reheated and cooled in turn.

Effort is counted in units of work, of a few nanoseconds each, and not read off a clock. So without
a time limit the result depends on the seed alone.
"""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import from_rows
from validtree.objectives.objective import Objective
from validtree.objectives.problem import Problem
from validtree.objectives.scale import Scale
from validtree.objectives.splits import layout_of
from validtree.objectives.starts import average_linkage, coarse_tree, single_linkage
from validtree.objectives.walk import Candidate, Ground, Stopped, Walk
from validtree.runtime.arrays import Ints
from validtree.runtime.workers import progress_bar, run_all
from validtree.tree.traversal import inverse, sizes

_BASE_WORK = 1_100_000_000
_WORK_PER_PART, _WORK_PER_ENTRY = 35_000, 150


class _Stage(NamedTuple):
    """Pairs of walks, from new starts or from the two leaders, while a share of the work lasts."""

    fresh: bool
    heats: Sequence[float]
    share: float
    most_pairs: int


_STAGES = (
    _Stage(True, (0.1, 0.05, 0.02, 0), share=0.4, most_pairs=6),
    _Stage(False, (3, 1, 0.3, 0.1, 0.05, 0.02, 0), share=0.85, most_pairs=12),
    _Stage(False, (0.1, 0.05, 0.03, 0.02, 0.01, 0.003, 0, 0), share=1, most_pairs=2),
)

_cost = attrgetter("cost")


def search(
    problem: Problem, objective: Objective, scale: Scale, seed: int, share: float, deadline: float
) -> Ints:
    """The best tree found with the usual effort or, if `deadline` is finite, by that time.

    `share` is the part of the whole job that this problem makes up.
    """
    own_work = _WORK_PER_PART * problem.n_parts + _WORK_PER_ENTRY * len(problem.affinity.values)
    work = share * _BASE_WORK + own_work
    rules = [average_linkage, single_linkage] if scale.maximum else [average_linkage]
    starts = [rule(problem) for rule in rules]
    problem, place = _gathered(problem, starts[0])
    old = inverse(place)
    with progress_bar("Searching", work) as bar:
        ground = Ground(
            problem, objective, scale, coarse_tree(problem, starts[0][old]), deadline, bar
        )
        contest = _Contest(ground, [ground.score(parent[old]) for parent in starts], seed)
        with suppress(Stopped):
            contest.hold(work)
            while deadline < np.inf:
                contest.hold(2 * work)
    return contest.leaders[0].parent[place]


def _gathered(problem: Problem, parent: Ints) -> tuple[Problem, Ints]:
    """A graph with its parts in a tree's order, for the cache, and each node's new number."""
    n, place = problem.n_parts, np.arange(len(parent))
    if problem.affinity.dense:
        return problem, place
    place[:n] = layout_of(parent, sizes(parent, n)).start[:n]
    moved = problem.among(inverse(place[:n]))
    rows, (bounds, columns, values, _) = moved.affinity.rows(), moved.affinity
    ascending = np.argsort(rows * n + columns)
    return moved._replace(affinity=from_rows(bounds, columns[ascending], values[ascending])), place


class _Contest:
    """Walks run in pairs whatever the number of threads, and the best two trees are kept."""

    def __init__(self, ground: Ground, starts: list[Candidate], seed: int) -> None:
        self._ground, self._unused, self._seeds = ground, starts, np.random.default_rng(seed)
        self.leaders = sorted(starts, key=_cost)

    def hold(self, work: float) -> None:
        """Go through the stages. One is left out, or ends, where another pair would overrun."""
        spent = sweep = 0.0
        for stage in _STAGES:
            lap = 2 * sweep * len(stage.heats)
            for count in range(stage.most_pairs):
                if spent + lap > stage.share * work and (count or stage is not _STAGES[-1]):
                    break
                walks = self._run(self._starts(stage), stage.heats, work / 4)
                lap, sweep = sum(w.work for w in walks), max(w.last_sweep for w in walks)
                spent += lap

    def _starts(self, stage: _Stage) -> Sequence[Candidate | None]:
        if not stage.fresh:
            return (2 * self.leaders)[:2]
        starts, self._unused = [*self._unused, None, None][:2], []
        return starts

    def _run(
        self, starts: Sequence[Candidate | None], heats: Sequence[float], work: float
    ) -> list[Walk]:
        walks = [Walk(self._ground, random) for random in self._seeds.spawn(len(starts))]
        try:
            with self._ground.stopping_together():
                run_all(lambda k: walks[k].run(starts[k], heats, work), range(len(walks)))
        finally:  # what was found before time ran out still counts
            found = [walk.best for walk in walks if walk.best is not None]
            distinct = {candidate.cost: candidate for candidate in [*found, *self.leaders]}
            self.leaders = sorted(distinct.values(), key=_cost)[:2]
        return walks
