"""`draft`: a cheap tree under Dasgupta's cost, in a small fraction of the full search's time."""

import numpy as np

from validtree.objectives.objective import Objective
from validtree.objectives.scaling import Linear
from validtree.objectives.solvers.agglomerative import average_linkage
from validtree.objectives.solvers.annealing import Annealer, SearchContext, Solution
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.parallel import job, progress_bar

_TEMPERATURES = (0.05, 0, 0)


def draft(problem: Problem, seed: int, sweeps: int = 3) -> Solution:
    """Return average linkage's tree after one to three sweeps of SPR moves, made on one thread."""
    with job(n_jobs=1, progress=False), progress_bar("", 0) as bar:
        context = SearchContext(problem, Objective.dasgupta(), Linear(), np.inf, bar)
        annealer = Annealer(context, np.random.default_rng(seed))
        start = context.evaluate(average_linkage(problem))
        if problem.n_parts > 2:
            annealer.run(start, problem.n_parts, _TEMPERATURES[-sweeps:], np.inf)
        return annealer.best or start
