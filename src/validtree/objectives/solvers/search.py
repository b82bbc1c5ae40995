"""The default optimiser: the best two trees so far are shaken, and improved by local search.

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
from validtree.objectives.scale import Scale
from validtree.objectives.solvers.annealing import Candidate, Ground, Stopped, Walk
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.starts import average_linkage, single_linkage
from validtree.objectives.splits import layout_of
from validtree.runtime.arrays import Ints
from validtree.runtime.parallel import progress_bar, run_all
from validtree.tree.traversal import inverse, sizes

_BASE_WORK = 1_100_000_000
_WORK_PER_PART, _WORK_PER_ENTRY = 35_000, 150
_MOST_PARTS_TO_CUT = 3000


class _Stage(NamedTuple):
    """Pairs of walks from the two leaders, until this share of the work is spent.

    With `recut`, a walk first keeps only the clusters under a random size, and cuts the rest anew.
    """

    recut: bool
    heats: Sequence[float]
    share: float
    most_pairs: int


# A heat is the typical rise that a move may make, as a share of what its subtree's pairs cost.
_WARM = (0.1, 0.05, 0.02, 0)
_STAGES = (
    _Stage(recut=True, heats=_WARM, share=0.55, most_pairs=16),
    _Stage(recut=False, heats=(3, 1, 0.3, *_WARM), share=0.85, most_pairs=8),
)
_FINISH = (0.1, 0.05, 0.03, 0.02, 0.01, 0.003, 0, 0)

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
        ground = Ground(problem, objective, scale, deadline, bar)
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
        self._ground, self._random = ground, np.random.default_rng(seed)
        self.leaders = sorted(starts, key=_cost)

    def hold(self, work: float) -> None:
        """Race the leader against a tree cut from the top, go through the stages, and cool off."""
        n = self._ground.problem.n_parts
        finest = n / _MOST_PARTS_TO_CUT
        spent, sweep = self._run([n, finest], _WARM, work)
        for stage in _STAGES:
            lap = 2 * sweep * len(stage.heats)
            for _ in range(stage.most_pairs):
                if spent + lap > stage.share * work:
                    break
                keep = np.maximum(finest, n ** self._random.uniform(0.25, 0.6, 2))
                lap, sweep = self._run(keep.tolist() if stage.recut else [n, n], stage.heats, work)
                spent += lap
        affordable = max(3, int((work - spent) / (2 * sweep)))
        self._run([n, n], _FINISH[-affordable:], work)

    def _run(self, keep: list[float], heats: Sequence[float], work: float) -> tuple[float, float]:
        """One pair of walks. Returns their work, and that of one sweep."""
        walks = [Walk(self._ground, random) for random in self._random.spawn(2)]
        starts = self.leaders[0], self.leaders[-1]
        try:
            with self._ground.stopping_together():
                run_all(lambda k: walks[k].run(starts[k], keep[k], heats, work / 4), range(2))
        finally:  # what was found before time ran out still counts
            found = [walk.best for walk in walks if walk.best is not None]
            distinct = {candidate.cost: candidate for candidate in [*found, *self.leaders]}
            self.leaders = sorted(distinct.values(), key=_cost)[:2]
        return sum(walk.work for walk in walks), max(walk.last_sweep for walk in walks)
