"""Trees for the local search to start from."""

import numpy as np

from validtree.agglomerate.lance_williams import AVERAGE, SINGLE
from validtree.agglomerate.matrix.linkage import merge_by_chain
from validtree.agglomerate.merge_log import MergeLog, cheapest_first
from validtree.agglomerate.sparse import merge_graph
from validtree.data.matrices import Similarities
from validtree.neighbors.spanning import minimum_spanning_tree, single_linkage_tree
from validtree.objectives.affinity import from_square
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.spectral import cut_along, degrees, solve_iteratively
from validtree.objectives.solvers.top_down import explore
from validtree.runtime.arrays import Bools, Ints, frozen

_TOLERANCE, _FLOOR = 0.02, 0.3


def average_linkage(problem: Problem) -> Ints:
    """The parent array of average linkage, in which an absent pair counts as 0."""
    given = problem.affinity
    if given.dense:
        if problem.mass.max() > 1:
            given = from_square(given.square() / np.outer(problem.mass, problem.mass))
        return _parents(merge_by_chain(given.source(), AVERAGE, problem.mass))
    log = merge_graph(given.bounds, given.columns, given.values, -1.0, AVERAGE, problem.mass)
    # Joining the components two by two, and not in a row, keeps the top of the tree shallow.
    apart = slice(log.done[0], None)
    roots = np.append(0, log.high[apart])
    rank = np.arange(1, len(roots))
    log.low[apart], log.cost[apart] = roots[rank & (rank - 1)], rank & -rank
    return _parents(log)


def single_linkage(problem: Problem) -> Ints:
    if problem.affinity.dense:
        return _parents(merge_by_chain(problem.affinity.source(), SINGLE, problem.mass))
    return single_linkage_tree(
        minimum_spanning_tree(Similarities(problem.affinity.matrix()))
    ).parent


def _parents(log: MergeLog) -> Ints:
    return single_linkage_tree(cheapest_first(log)).parent


def rough_cut(problem: Problem, random: np.random.Generator) -> Bools:
    """A quick and fairly even spectral cut. Its settings are random, so that starts differ."""
    free, guess = explore(problem, random)
    if free is not None:
        return free
    # The eigenvector would settle on a few loosely held parts, which an even cut cannot use. So
    # weak edges are strengthened, and parts weigh more the firmer they are held.
    given = firmer = problem.affinity
    if not given.dense:
        firmer = given._replace(values=frozen(given.values + _FLOOR * given.values.mean()))
    degree = degrees(firmer)
    mass = problem.mass * (degree / problem.mass) ** random.uniform(0.5, 1.0)
    _, vector = solve_iteratively(firmer, degree, mass, guess, _TOLERANCE, rough_steps(problem))
    degree = degree if given.dense else degrees(given)
    return cut_along(problem, degree, vector, balance=random.uniform(0.05, 0.3))


def rough_steps(problem: Problem) -> int:
    """How long `rough_cut` iterates: about as many steps as a planar graph is wide."""
    return 15 if problem.affinity.dense else 60 + int(2 * problem.n_parts**0.5)
