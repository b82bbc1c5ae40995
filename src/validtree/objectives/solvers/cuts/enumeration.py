"""Exact sparsest cuts of a few parts, by enumerating all cuts.

Each further part doubles the table of cuts, so k parts take O(2^k) time and memory. Sets of parts
are bit masks, and `square` is their (k, k) affinity matrix.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import lowest_bit


class CutTables(NamedTuple):
    """Work space for up to k parts. A cut is indexed by a bit mask over `members`.

    Attributes:
        weight: (2^k,) Each cut's weight among the members so far.
        attachment: (2^k,) The similarity of the newest member to each side.
        side_mass: (2^k,) Each side's mass.
        members: (k,) The parts of the set that is being cut.
        stack: (2k, 2) Sets that are yet to be cut, each with its parent node.
    """

    weight: Floats
    attachment: Floats
    side_mass: Floats
    members: Ints
    stack: Ints


def new_cut_tables(k: int) -> CutTables:
    """Return the work space for up to k parts."""
    weight, attachment, side_mass = np.zeros((3, 1 << k))
    members, stack = np.empty(k, np.int64), np.empty((2 * k, 2), np.int64)
    return CutTables(weight, attachment, side_mass, members, stack)


def least_density(problem: Problem) -> float:
    """Return the density of the sparsest cut."""
    square, n = frozen(problem.affinity.to_square()), problem.n_parts
    return _least_density(square, frozen(problem.mass), new_cut_tables(n))


def exact_cut_tree(problem: Problem, tables: CutTables) -> Ints:
    """Return the parent array of the tree whose every split is a sparsest cut."""
    parent = np.empty(2 * problem.n_parts - 1, np.int64)
    _fill_parents(frozen(problem.affinity.to_square()), frozen(problem.mass), tables, parent)
    return parent


@kernel
def _least_density(square: Floats, mass: Ints, tables: CutTables) -> float:
    return _sparsest_cut(square, mass, (1 << len(mass)) - 1, tables)[0]


@helper
def _sparsest_cut(square: Floats, mass: Ints, subset: int, tables: CutTables) -> tuple[float, int]:
    """Return the least density of any cut of a subset, and one side of that cut."""
    weight, attachment, side_mass, members, _ = tables
    count, total, weight[0] = 0, 0.0, 0.0
    while subset:  # nothing is subtracted, so tiny weights stay right beside large ones
        part, n_cuts = lowest_bit(subset), 1 << count
        for earlier in range(count):
            for cut in range(1 << earlier):
                attachment[cut | 1 << earlier] = attachment[cut] + square[part, members[earlier]]
        for cut in range(n_cuts):
            weight[cut | n_cuts] = weight[cut] + attachment[n_cuts - 1 - cut]
            side_mass[cut | n_cuts] = side_mass[cut] + mass[part]
            weight[cut] += attachment[cut]
        members[count], count, total = part, count + 1, total + mass[part]
        subset &= subset - 1
    least, best, side = np.inf, 1, 0
    for cut in range(1, 1 << (count - 1)):
        density = weight[cut] / (side_mass[cut] * (total - side_mass[cut]))
        if density < least:
            least, best = density, cut
    for member in range(count):
        side |= (best >> member & 1) << members[member]
    return least, side


@kernel
def _fill_parents(square: Floats, mass: Ints, tables: CutTables, parent: Ints) -> None:
    """Cut depth first, and number the inner nodes downwards from the root."""
    stack, depth, node = tables.stack, 1, len(parent) - 1
    stack[0, 0], stack[0, 1] = (1 << len(mass)) - 1, node
    while depth:
        depth -= 1
        subset, above = stack[depth, 0], stack[depth, 1]
        if subset & (subset - 1) == 0:
            parent[lowest_bit(subset)] = above
            continue
        side = _sparsest_cut(square, mass, subset, tables)[1]
        for half in side, subset ^ side:
            stack[depth, 0], stack[depth, 1], depth = half, node, depth + 1
        parent[node] = above
        node -= 1
