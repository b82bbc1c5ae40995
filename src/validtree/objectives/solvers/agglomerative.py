"""Average and single linkage of a problem's parts: the trees that local search starts from."""

import numpy as np

from validtree.agglomerate.lance_williams import AVERAGE, SINGLE
from validtree.agglomerate.matrix.linkage import merge_by_chain
from validtree.agglomerate.merge_log import MergeLog, cheapest_first
from validtree.agglomerate.sparse import merge_graph
from validtree.data.matrices import Similarities
from validtree.neighbors.spanning import minimum_spanning_tree, single_linkage_tree
from validtree.objectives.affinity import from_square
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Ints


def average_linkage(problem: Problem) -> Ints:
    """Return the parent array of average linkage, in which an absent pair counts as 0."""
    affinity, mass = problem
    if affinity.dense:
        if mass.max() > 1:
            affinity = from_square(affinity.to_square() / np.outer(mass, mass))
        return _parents(merge_by_chain(affinity.to_source(), AVERAGE, mass))
    log = merge_graph(affinity.indptr, affinity.indices, affinity.data, -1.0, AVERAGE, mass)
    # Join the components as a binomial tree, and not in a row, to keep the top of the tree
    # shallow: the r-th joins the one without r's lowest bit, in the order of those bits.
    unconnected = slice(log.done[0], None)
    roots = np.append(0, log.high[unconnected])
    rank = np.arange(1, len(roots))
    log.low[unconnected], log.cost[unconnected] = roots[rank & (rank - 1)], rank & -rank
    return _parents(log)


def single_linkage(problem: Problem) -> Ints:
    """Return the parent array of single linkage."""
    if problem.affinity.dense:
        return _parents(merge_by_chain(problem.affinity.to_source(), SINGLE, problem.mass))
    graph = Similarities(problem.affinity.to_matrix())
    return single_linkage_tree(minimum_spanning_tree(graph)).parent


def _parents(log: MergeLog) -> Ints:
    return single_linkage_tree(cheapest_first(log)).parent
