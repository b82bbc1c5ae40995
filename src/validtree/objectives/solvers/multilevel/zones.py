"""A sweep of SPR moves on several threads.

The tree is divided into *zones*: its largest subtrees under a certain mass. A move within a zone
changes nothing outside it, so each task works on its own copy of the tree, and its zones are then
copied back. The few moves that would leave a zone are made last, on one thread. Zones and tasks
depend on the tree alone, so the result does not depend on the number of threads.
"""

import numpy as np

from validtree.objectives.solvers.annealing import SearchContext, Solution
from validtree.objectives.solvers.problem import sorted_by_mass
from validtree.objectives.solvers.spr import Moves, MutableTree, mutable_tree
from validtree.runtime.arrays import Ints
from validtree.runtime.parallel import run_all
from validtree.tree.traversal import nearest_marked

_ZONE_SHARE, _TASKS = 1 / 8, 8


def sweep_by_zones(
    context: SearchContext, solution: Solution, moves: Moves, max_work: float
) -> tuple[Ints, float]:
    """Make the moves, and return the parent array and the work. Stop at about `max_work`."""
    parent, mass, cut_weight = solution.parent, solution.mass, solution.cut_weight
    in_zone = mass <= _ZONE_SHARE * mass[-1]
    is_top = in_zone & ~in_zone[parent]
    top = nearest_marked(parent, is_top)
    middle = solution.start[top] + solution.size[top] // 2
    task_of = np.where(in_zone, middle * _TASKS // solution.size[-1], -1)
    task_of_move, zone = task_of[moves.nodes], np.where(in_zone & ~is_top, top, -1)
    original, tree = (mutable_tree(parent, mass, cut_weight) for _ in range(2))
    is_left = task_of_move < 0

    def move_zones(task: int) -> float:
        ranks, nodes = np.flatnonzero(task_of_move == task), np.flatnonzero(task_of == task)
        copy, own = MutableTree._make(map(np.copy, original)), moves.pick(ranks)._replace(zone=zone)
        with context.stopping_all_on_error():
            work = context.make_moves(copy, own, max_work * len(ranks) / max(1, len(is_left)))
        is_left[ranks] = own.is_deferred
        for array, changed in zip(tree, copy, strict=True):
            array[nodes] = changed[nodes]
        return work

    with context.stopping_all_on_error():
        work = sum(run_all(move_zones, range(_TASKS)))
    work += context.make_moves(tree, moves.pick(np.flatnonzero(is_left)), max_work / 4)
    return sorted_by_mass(tree.parent, tree.mass), work
