"""The sweep cut: sort the parts along a vector, and take the sparsest cut between two ranks.

Along the Fiedler vector, this is Hagen and Kahng's spectral ratio cut (1992). The cut is then
refined by greedy moves of single parts. It takes O(n log n) time for the sort, and O(m) for the
sweep and for each pass of moves, with m entries in the matrix. Arrays are (n,).
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, index_shift
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel

_MAX_PASSES = 20


class _Side(NamedTuple):
    """One side of a cut: whether each part is on it, and each part's similarity to it."""

    mask: Bools
    attachment: Floats


def sweep_cut(problem: Problem, degree: Floats, vector: Floats, balance: float) -> Bools:
    """Return one side of a sparse cut. Each side has at least the fraction `balance` of parts."""
    side = _Side(np.zeros(len(vector), bool), np.zeros(len(vector)))
    order, min_size = np.argsort(vector, kind="stable"), max(1, int(balance * len(vector)))
    _sweep_and_refine(problem, degree, order, min_size, side)
    return side.mask


@kernel
def _sweep_and_refine(
    problem: Problem, degree: Floats, order: Ints, min_size: int, side: _Side
) -> None:
    """Make an empty side the best prefix of `order`, and then move parts while that helps."""
    affinity, mass = problem
    n, total = len(order), 0.0
    for part in range(n):
        total += mass[part]

    weight = side_mass = 0.0
    best = np.inf, min_size, weight, side_mass
    for rank, part in enumerate(order[: n - min_size]):
        weight = weight + degree[part] - 2 * side.attachment[part]
        side_mass += mass[part]
        _move_across(affinity, part, side)
        density = weight / (side_mass * (total - side_mass))
        if rank + 1 >= min_size and density < best[0]:
            best = density, rank + 1, weight, side_mass
    density, size, weight, side_mass = best
    for part in order[size : n - min_size]:
        _move_across(affinity, part, side)

    for _ in range(_MAX_PASSES):
        before = density
        for part in order:
            sign = -1 if side.mask[part] else 1
            new_weight = weight + sign * (degree[part] - 2 * side.attachment[part])
            new_mass = side_mass + sign * mass[part]
            is_balanced = min_size <= size + sign <= n - min_size
            if is_balanced and new_weight < density * new_mass * (total - new_mass):
                _move_across(affinity, part, side)
                weight, side_mass, size = new_weight, new_mass, size + sign
                density = weight / (side_mass * (total - side_mass))
        if density == before:
            break


@helper
def _move_across(affinity: Affinity, part: int, side: _Side) -> None:
    """Move a part onto the side, or off it."""
    side.mask[part] = not side.mask[part]
    sign, shift = 1.0 if side.mask[part] else -1.0, index_shift(affinity, part)
    for k in range(affinity.indptr[part], affinity.indptr[part + 1]):
        column = np.uint64(affinity.indices[np.uint64(k - shift)])
        side.attachment[column] += sign * affinity.data[np.uint64(k)]
