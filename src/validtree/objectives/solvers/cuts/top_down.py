"""Divisive clustering: cut the parts in two, and then each side, down to single parts.

Besides the cuts themselves, each level of the tree takes one copy of the matrix's entries.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from validtree.objectives.solvers.cuts.enumeration import exact_cut_tree, new_cut_tables
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.parallel import progress_bar

Cutter: TypeAlias = Callable[[Problem], list[Ints]]
"""Returns two or more sets of parts, each of which is to be cut off from all the later ones."""


def build_top_down(problem: Problem, cut: Cutter, exact_up_to: int) -> Ints:
    """Return the parent array from `cut`, and from exact cuts of up to `exact_up_to` parts."""
    n = problem.n_parts
    parent, tables = np.empty(2 * n - 1, np.int64), new_cut_tables(exact_up_to)
    node = 2 * n - 2  # the next inner node; they are numbered downwards from the root
    stack = [(problem, np.arange(n), node)]
    with progress_bar("Cutting", n) as bar:
        while stack:
            subproblem, parts, above = stack.pop()
            if len(parts) <= exact_up_to:
                nodes = np.concatenate([parts, np.arange(node - len(parts) + 2, node + 1)])
                parent[nodes] = nodes[exact_cut_tree(subproblem, tables)]
                parent[nodes[-1]], node = above, node - len(parts) + 1
                bar.advance(len(parts))
                continue
            sides = cut(subproblem)
            for rank, side in enumerate(sides):
                if rank < len(sides) - 1:
                    parent[node], above, node = above, node, node - 1
                if len(side) == 1:
                    parent[parts[side]] = above
                    bar.advance()
                else:
                    stack.append((subproblem.subproblem(side), parts[side], above))
    return parent


def both_sides(side: Bools) -> list[Ints]:
    """Return the cut that a mask marks, as a `Cutter` does."""
    return [np.flatnonzero(side), np.flatnonzero(~side)]
