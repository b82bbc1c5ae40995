"""A quick, balanced spectral cut with random settings, from which local search gets varied trees.

It is a sweep cut along a rough Fiedler vector, and reads the matrix O(√n) times if it is sparse,
and 15 times if it is dense.
"""

import numpy as np

from validtree.objectives.solvers.cuts.breadth_first import search_graph
from validtree.objectives.solvers.cuts.fiedler import Eigenproblem, iterative_fiedler
from validtree.objectives.solvers.cuts.sweep_cut import sweep_cut
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, frozen

_TOLERANCE = 0.02
_REGULARIZATION = 0.3  # added to each edge, as a multiple of the mean weight


def randomized_cut(problem: Problem, random: np.random.Generator) -> Bools:
    """Return one side of a sparse and fairly even cut."""
    zero_cut, guess = search_graph(problem.affinity, random)
    if zero_cut is not None:
        return zero_cut
    # The Fiedler vector would localise on a few weakly attached parts, which an even cut cannot
    # use. So weak edges are strengthened, and masses move towards degrees, as in a normalised cut.
    given = regularized = problem.affinity
    if not given.dense:
        regularized = given._replace(data=frozen(given.data + _REGULARIZATION * given.data.mean()))
    degree = regularized.degrees()
    mass = problem.mass * (degree / problem.mass) ** random.uniform(0.5, 1.0)
    eigenproblem = Eigenproblem(regularized, degree, mass)
    vector = iterative_fiedler(eigenproblem, guess, _TOLERANCE, max_iterations(problem)).vector
    given_degree = degree if given.dense else given.degrees()
    return sweep_cut(problem, given_degree, vector, balance=random.uniform(0.05, 0.3))


def max_iterations(problem: Problem) -> int:
    """Return how long `randomized_cut` iterates: about a planar graph's diameter."""
    return 15 if problem.affinity.dense else 60 + int(2 * problem.n_parts**0.5)
