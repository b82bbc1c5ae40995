"""Trees for the local search to start from."""

import numpy as np

from validtree.agglomerate.linkage import linkage
from validtree.data.matrices import Similarities
from validtree.neighbors.spanning import merge_along, spanning_tree
from validtree.objectives.average import sparse_average
from validtree.objectives.division import explore
from validtree.objectives.problem import Problem
from validtree.objectives.spectral import cut_along, degrees, solve_iteratively
from validtree.runtime.arrays import Bools, Ints, frozen
from validtree.tree.shapes import from_linkage_matrix

_TOLERANCE, _FLOOR = 0.02, 0.3


def average_linkage(problem: Problem) -> Ints:
    if not problem.affinity.dense:
        return sparse_average(problem)
    means = problem.affinity.square()
    if problem.mass.max() > 1:
        means = means / np.outer(problem.mass, problem.mass)
    return from_linkage_matrix(linkage(Similarities(means), "average"))[0]


def single_linkage(problem: Problem) -> Ints:
    return merge_along(spanning_tree(Similarities(problem.affinity.matrix()))).parent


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
