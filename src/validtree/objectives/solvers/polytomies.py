"""Keeping a given tree's clusters, by resolving each *polytomy*: a node of over two children.

Each polytomy is a problem of its own, whose parts are its children and whose matrix is the quotient
of the whole one: a row and a column for each child. All quotients together take one pass over a
dense matrix, or O(m log m) time for a sparse one of m entries.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from validtree.objectives.affinity import Affinity, combine, from_csr, from_square
from validtree.objectives.solvers.problem import Problem, sorted_by_mass
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.memory import require_memory
from validtree.tree.intervals.lca import lowest_common_ancestors
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.tree import Tree

Solver: TypeAlias = Callable[[Problem], Ints]
"""Returns the parent array of a binary tree over a problem's parts."""


def polytomy_widths(tree: Tree) -> Ints:
    """Return the number of children of each polytomy."""
    n_children = np.diff(tree.child_lists[0])
    return n_children[n_children > 2]


def resolve_polytomies(tree: Tree, problem: Problem, solve: Solver, *, is_max: bool) -> Ints:
    """Return the parent array of a tree over the parts, with each polytomy made binary."""
    n, next_node = tree.n_items, tree.n_nodes
    parent = np.pad(tree.parent, (0, 2 * n - 1 - next_node))
    mass = np.pad(problem.node_masses(tree.parent), (0, 2 * n - 1 - next_node))
    for node, quotient in _quotients(tree, problem.affinity, is_max):
        children = tree.children(node)
        polytomy = Problem(quotient, frozen(mass[children]))
        solution = solve(polytomy)
        nodes = np.concatenate([children, next_node + np.arange(len(children) - 2), [node]])
        parent[nodes[:-1]], mass[nodes] = nodes[solution[:-1]], polytomy.node_masses(solution)
        next_node += len(children) - 2
    return sorted_by_mass(parent, mass)


def _quotients(tree: Tree, affinity: Affinity, is_max: bool) -> Iterator[tuple[int, Affinity]]:
    """Return each polytomy, with the cut weight between each two of its children."""
    polytomies = np.flatnonzero(np.diff(tree.child_lists[0]) > 2).tolist()
    if tree.n_nodes == tree.n_items + 1:
        return ((node, affinity) for node in polytomies)
    if affinity.dense:
        return ((node, _dense_quotient(tree, node, affinity, is_max)) for node in polytomies)
    return zip(polytomies, _sparse_quotients(tree, polytomies, affinity, is_max), strict=True)


def _dense_quotient(tree: Tree, node: int, affinity: Affinity, is_max: bool) -> Affinity:
    starts = np.append(tree.start[tree.children(node)], tree.start[node] + tree.size[node])
    width = len(starts) - 1
    require_memory(8 * width**2, "Keeping clusters", "Use similarities(data, neighbors=15).")
    quotient = np.zeros((width, width))
    _fill_quotient(affinity.to_square(), tree.order, starts, is_max, quotient)
    return from_square(quotient)


@kernel
def _fill_quotient(
    square: Floats, order: Ints, starts: Ints, is_max: bool, quotient: Floats
) -> None:
    """Fill in the cut weights between children, the c-th being `order[starts[c]:starts[c + 1]]`."""
    for child in range(len(quotient)):
        for part in order[starts[child] : starts[child + 1]]:
            for later in range(child + 1, len(quotient)):
                weight = quotient[child, later]
                for other in order[starts[later] : starts[later + 1]]:
                    weight = combine(is_max, weight, square[part, other])
                quotient[child, later] = weight
        for later in range(child + 1, len(quotient)):
            quotient[later, child] = quotient[child, later]


def _sparse_quotients(
    tree: Tree, polytomies: list[int], graph: Affinity, is_max: bool
) -> Iterator[Affinity]:
    """Yield the blocks of one block-diagonal matrix, with a row for each entry of `child_lists`."""
    (child_indptr, children), n, entry_rows = tree.child_lists, tree.n_items, graph.entry_rows()
    lcas = lowest_common_ancestors(LeafIntervals.of(tree), entry_rows, graph.indices)
    needed = np.diff(child_indptr)[lcas] > 2
    lcas, ends = lcas[needed], (entry_rows[needed], graph.indices[needed])
    # Children are sorted by parent and then by start, so a search finds the one that holds an end.
    child_keys = tree.parent[children] * n + tree.start[children]
    rows, columns = (
        np.searchsorted(child_keys, lcas * n + tree.start[end], "right") - 1 for end in ends
    )
    keys, key_of_entry = np.unique(rows * len(children) + columns, return_inverse=True)
    data = np.zeros(len(keys))
    (np.maximum if is_max else np.add).at(data, key_of_entry, graph.data[needed])
    rows, indices = np.divmod(keys, len(children))
    indptr = np.searchsorted(rows, np.arange(len(children) + 1))
    for node in polytomies:
        block = indptr[child_indptr[node] : child_indptr[node + 1] + 1]
        entries = slice(block[0], block[-1])
        yield from_csr(block - block[0], indices[entries] - child_indptr[node], data[entries])
