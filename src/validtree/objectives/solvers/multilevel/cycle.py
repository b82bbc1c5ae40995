"""Multilevel search (Hendrickson and Leland, 1995) on a sparse matrix, for a sum-type objective.

The graph is coarsened, level by level, until the population can search it well. Each level's tree
is then projected to the finer level, and refined by sweeps of SPR moves. The levels shrink
geometrically, so the whole takes a few sweeps' time.

Refinement escapes local optima by the noising method (Charon and Hudry, 1993): each sweep sees the
weights times random factors, which come nearer to 1 from sweep to sweep. That shakes the borders of
large clusters as much as those of small ones, which a temperature does not.
"""

import time
from dataclasses import replace
from operator import attrgetter

import numpy as np

from validtree.objectives.solvers.agglomerative import average_linkage
from validtree.objectives.solvers.annealing import SearchContext, Solution, choose_moves
from validtree.objectives.solvers.multilevel.coarsening import coarsen
from validtree.objectives.solvers.multilevel.projection import project, restrict
from validtree.objectives.solvers.multilevel.zones import sweep_by_zones
from validtree.objectives.solvers.population import Population
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Ints, frozen

_COARSEST_PARTS, _COARSENING_RATIO = 1500, 8
_COARSE_SHARE = 0.3  # of a level's work and time, which goes to the coarser levels
_MIN_SWEEPS, _MAX_SWEEPS = 3, 40
_LATER_SWEEP_RATIO = 1.25  # what a later sweep takes, on average, over the first
_OVERRUN = 2  # how many times its work a level may take to make the least number of sweeps
_LIGHT_SIZE = 16  # two sweeps in three move only the subtrees of up to so many parts
_NOISE_PER_SWEEP, _MAX_NOISE = 0.05, 0.35
_TEMPERATURE_PER_NOISE = 0.15


def multilevel_search(
    context: SearchContext, guide: Ints, work: float, random: np.random.Generator
) -> Solution:
    """Return a tree for about so much work. Within a coarse part, it starts as `guide` is."""
    problem = context.problem
    if context.is_over:
        return context.evaluate(guide)
    if problem.n_linked <= 2 * _COARSEST_PARTS:
        population = Population(context, [context.evaluate(average_linkage(problem))], random)
        population.evolve(work)
        return population.best
    max_parts = max(_COARSEST_PARTS, problem.n_linked // _COARSENING_RATIO)
    part, coarse = coarsen(problem, max_parts, int(random.integers(2**32)))
    coarse_guide = restrict(guide, np.unique(part, return_index=True)[1])
    now = time.monotonic()
    deadline = now + _COARSE_SHARE * (context.deadline - now)
    coarse_context = replace(context, problem=coarse, deadline=deadline)
    top = multilevel_search(coarse_context, coarse_guide, _COARSE_SHARE * work, random)
    start = context.evaluate(project(top.parent, part, guide))
    return refine(context, start, (1 - _COARSE_SHARE) * work, random)


def refine(
    context: SearchContext, start: Solution, work: float, random: np.random.Generator
) -> Solution:
    """Return a tree no dearer than `start`, from about so much work in sweeps."""
    moves = choose_moves(start, 0, random, _LIGHT_SIZE)
    max_work, began = _OVERRUN * work, time.monotonic()
    parent, spent = sweep_by_zones(context, start, moves, max_work / 2)
    # The noise has to be gone when the work is, or the time.
    in_time = (context.deadline - began) / max(1e-6, time.monotonic() - began)
    affordable = min(work / max(1, spent), in_time) / _LATER_SWEEP_RATIO
    n_sweeps = int(np.clip(affordable, _MIN_SWEEPS, _MAX_SWEEPS))
    for n_later in range(n_sweeps - 2, -1, -1):
        if context.is_over or spent >= max_work:
            break
        noise = min(_NOISE_PER_SWEEP, _MAX_NOISE / n_sweeps) * max(0, n_later - 1)
        seen = replace(context, problem=_with_noise(context.problem, noise, random))
        tree = seen.evaluate(parent)
        max_size = np.inf if n_later % 3 == 1 else _LIGHT_SIZE
        moves = choose_moves(tree, _TEMPERATURE_PER_NOISE * noise, random, max_size)
        parent, sweep_work = sweep_by_zones(seen, tree, moves, max_work - spent)
        spent += sweep_work
    return min(start, context.evaluate(parent), key=attrgetter("cost"))


def _with_noise(problem: Problem, noise: float, random: np.random.Generator) -> Problem:
    """Return the problem with each weight times a factor whose spread is about `noise`.

    A pair's factor goes by the sum of its two parts' keys, so the matrix stays symmetric.
    """
    if not noise:
        return problem
    graph, key = problem.affinity, random.integers(256, size=problem.n_parts, dtype=np.uint8)
    factors = 1 + noise * random.uniform(-1, 1, 256) / 2
    factors *= factors * factors  # unlike `exp`, products round alike on every processor
    weights = factors[np.repeat(key, np.diff(graph.indptr)) + key[graph.indices]]
    weights *= graph.data
    return problem._replace(affinity=graph._replace(data=frozen(weights)))
