"""Trees for the local search to start from."""

import numpy as np

import validtree as vt
from validtree.data.matrices import Similarities
from validtree.neighbors.spanning import merge_along, spanning_tree
from validtree.objectives.average import sparse_average
from validtree.objectives.division import explore
from validtree.objectives.problem import Problem
from validtree.objectives.spectral import cut_along, degrees, solve_iteratively
from validtree.runtime.arrays import Bools, Ints
from validtree.tree.shapes import from_linkage_matrix

_TOLERANCE = 0.02


def average_linkage(problem: Problem) -> Ints:
    if not problem.affinity.dense:
        return sparse_average(problem)
    means = problem.affinity.square()
    if problem.mass.max() > 1:
        means = means / np.outer(problem.mass, problem.mass)
    return from_linkage_matrix(vt.linkage(Similarities(means), "average"))[0]


def single_linkage(problem: Problem) -> Ints:
    return merge_along(spanning_tree(Similarities(problem.affinity.matrix()))).parent


def rough_cut(problem: Problem, random: np.random.Generator) -> Bools:
    """A quick and fairly even spectral cut. Its settings are random, so that starts differ."""
    free, guess = explore(problem, random)
    if free is not None:
        return free
    # Weighing parts by degree keeps the eigenvector from settling on a few loose ones.
    degree, dense = degrees(problem.affinity), problem.affinity.dense
    mass = problem.mass * (degree / problem.mass) ** random.uniform(0.5, 1.0)
    steps = 15 if dense else 60 + int(problem.n_parts**0.5)
    _, vector = solve_iteratively(problem.affinity, degree, mass, guess, _TOLERANCE, steps)
    return cut_along(problem, degree, vector, balance=random.uniform(0.05, 0.3))
