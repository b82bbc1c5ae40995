"""Keeping a given tree's clusters. Each split with more than two sides is a problem of its own."""

from collections.abc import Callable, Iterator

import numpy as np

from validtree.objectives.affinity import Affinity, from_rows, from_square
from validtree.objectives.problem import Problem, in_size_order
from validtree.objectives.splits import Layout, meeting_nodes
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.memory import require_memory
from validtree.tree.tree import Tree


def star(n: int) -> Tree:
    """The tree that keeps no cluster."""
    return Tree(np.full(n + 1, n) if n > 1 else [0])


def side_counts(tree: Tree) -> Ints:
    """The number of sides of each split that has more than two."""
    counts = np.diff(tree.child_lists[0])
    return counts[counts > 2]


def refine(tree: Tree, problem: Problem, maximum: bool, solve: Callable[[Problem], Ints]) -> Ints:
    """The parent array of a tree over the parts, with each wide split made binary by `solve`."""
    n, fresh = tree.n_items, tree.n_nodes
    parent = np.pad(tree.parent, (0, 2 * n - 1 - fresh))
    mass = np.pad(problem.node_masses(tree.parent), (0, 2 * n - 1 - fresh))
    for node, block in _blocks(tree, problem.affinity, np.maximum if maximum else np.add):
        sides = tree.children(node)
        split = Problem(block, frozen(mass[sides]))
        answer = solve(split)
        names = np.concatenate([sides, fresh + np.arange(len(sides) - 2), [node]])
        parent[names[:-1]], mass[names] = names[answer[:-1]], split.node_masses(answer)
        fresh += len(sides) - 2
    return in_size_order(parent, mass)


def _blocks(tree: Tree, affinity: Affinity, fold: np.ufunc) -> Iterator[tuple[int, Affinity]]:
    """Each wide split, with the similarities across each two of its sides."""
    if tree.n_nodes == tree.n_items + 1 > 3:
        return iter([(tree.root, affinity)])
    if affinity.dense:
        return _dense_blocks(tree, affinity.square(), fold)
    return _sparse_blocks(tree, affinity, fold)


def _dense_blocks(tree: Tree, given: Floats, fold: np.ufunc) -> Iterator[tuple[int, Affinity]]:
    """From the bottom up, a cluster's rows and columns are folded into those of its first item."""
    require_memory(2 * given.nbytes, "Keeping clusters", "Use similarities(data, neighbors=15).")
    square, first = given.copy(), tree.order[tree.start]
    for node in range(tree.n_items, tree.n_nodes):
        rows = first[tree.children(node)]
        if len(rows) > 2:
            yield node, from_square(square[np.ix_(rows, rows)])
        if node != tree.root:
            square[rows[0]] = square[:, rows[0]] = fold.reduce(square[rows])
            square[rows[0], rows[0]] = 0.0


def _sparse_blocks(tree: Tree, graph: Affinity, fold: np.ufunc) -> Iterator[tuple[int, Affinity]]:
    """One block-diagonal matrix, with a row for each child in `child_lists`, holds all blocks."""
    (limits, children), n, items = tree.child_lists, tree.n_items, graph.rows()
    nodes = meeting_nodes(Layout(tree.parent, tree.size, tree.start), items, graph.columns)
    beginnings = tree.parent[children] * n + tree.start[children]
    rows, columns = (
        np.searchsorted(beginnings, nodes * n + tree.start[end], "right") - 1
        for end in (items, graph.columns)
    )
    keys, places = np.unique(rows * len(children) + columns, return_inverse=True)
    values = np.zeros(len(keys))
    fold.at(values, places, graph.values)
    rows, columns = np.divmod(keys, len(children))
    bounds = np.searchsorted(rows, np.arange(len(children) + 1))
    for node in np.flatnonzero(np.diff(limits) > 2).tolist():
        own = bounds[limits[node] : limits[node + 1] + 1]
        entries = slice(own[0], own[-1])
        yield node, from_rows(own - own[0], columns[entries] - limits[node], values[entries])
