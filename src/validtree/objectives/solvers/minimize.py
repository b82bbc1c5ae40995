"""Minimising an objective: exactly on each small polytomy, and by local search on the rest."""

import time
from typing import NamedTuple

import numpy as np

from validtree.objectives.objective import Objective
from validtree.objectives.scaling import is_exact, scaling_of
from validtree.objectives.solvers.exact import MAX_PARTS, cheapest_tree
from validtree.objectives.solvers.polytomies import polytomy_widths, resolve_polytomies
from validtree.objectives.solvers.problem import Problem
from validtree.objectives.solvers.search import Budget, local_search
from validtree.runtime.arrays import Ints
from validtree.tree.tree import Tree

QUICK_EXACT_PARTS = 16
"""The exact solver takes a few hundredths of a second on so many parts."""
_ALWAYS_EXACT_PARTS = 12
_MAX_QUICK_POLYTOMIES = 4  # more of them, above `_ALWAYS_EXACT_PARTS`, would add up


class Effort(NamedTuple):
    """How hard to try.

    Attributes:
        exact: Whether to solve exactly every polytomy of up to `MAX_PARTS` children.
        deadline: A `time.monotonic()` until which to search, if it is finite.
    """

    exact: bool = False
    deadline: float = np.inf


def minimize(
    problem: Problem, objective: Objective, kept: Tree, seed: int, effort: Effort
) -> tuple[Ints, bool]:
    """Return the parent array of a cheap binary tree that has all the clusters of `kept`.

    Also returns whether it is proved to be the cheapest such tree.
    """
    n_items, widths = int(problem.mass.sum()), polytomy_widths(kept)
    scaling, exact_up_to = scaling_of(objective, n_items), _exact_limit(widths, effort)
    searched_parts = parts_left = int(widths[widths > exact_up_to].sum())

    def solve(polytomy: Problem) -> Ints:
        nonlocal parts_left
        n, now = polytomy.n_parts, time.monotonic()
        if n <= exact_up_to:
            return cheapest_tree(polytomy, scaling)
        budget = Budget(n / searched_parts, now + (effort.deadline - now) * n / parts_left)
        parts_left -= n
        return local_search(polytomy, objective, scaling, seed, budget)

    parent = resolve_polytomies(kept, problem.rescaled(), solve, is_max=scaling.is_max)
    return parent, searched_parts == 0 and is_exact(objective, n_items)


def star(n_parts: int) -> Tree:
    """Return the tree without clusters: the `kept` that leaves a solver free."""
    return Tree(np.full(n_parts + 1, n_parts) if n_parts > 1 else [0])


def _exact_limit(widths: Ints, effort: Effort) -> int:
    """Return the most children of a polytomy that is to be solved exactly."""
    if effort.exact:
        return MAX_PARTS
    if (widths > _ALWAYS_EXACT_PARTS).sum() > _MAX_QUICK_POLYTOMIES:
        return _ALWAYS_EXACT_PARTS
    return QUICK_EXACT_PARTS
