"""Keeping a given tree's clusters. Each split with more than two sides is a problem of its own."""

from collections.abc import Callable, Iterator

import numpy as np

from validtree.objectives.affinity import Affinity, combine, from_rows, from_square
from validtree.objectives.solvers.problem import Problem, in_size_order
from validtree.objectives.splits import Layout, meeting_nodes
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.memory import require_memory
from validtree.tree.tree import Tree


def side_counts(tree: Tree) -> Ints:
    """The number of sides of each split that has more than two."""
    counts = np.diff(tree.child_lists[0])
    return counts[counts > 2]


def refine(tree: Tree, problem: Problem, maximum: bool, solve: Callable[[Problem], Ints]) -> Ints:
    """The parent array of a tree over the parts, with each wide split made binary by `solve`."""
    n, fresh = tree.n_items, tree.n_nodes
    parent = np.pad(tree.parent, (0, 2 * n - 1 - fresh))
    mass = np.pad(problem.node_masses(tree.parent), (0, 2 * n - 1 - fresh))
    for node, block in _blocks(tree, problem.affinity, maximum):
        sides = tree.children(node)
        split = Problem(block, frozen(mass[sides]))
        answer = solve(split)
        names = np.concatenate([sides, fresh + np.arange(len(sides) - 2), [node]])
        parent[names[:-1]], mass[names] = names[answer[:-1]], split.node_masses(answer)
        fresh += len(sides) - 2
    return in_size_order(parent, mass)


def _blocks(tree: Tree, affinity: Affinity, maximum: bool) -> Iterator[tuple[int, Affinity]]:
    """Each wide split, with the similarities across each two of its sides."""
    wide = np.flatnonzero(np.diff(tree.child_lists[0]) > 2).tolist()
    if tree.n_nodes == tree.n_items + 1:
        return ((node, affinity) for node in wide)
    if affinity.dense:
        return ((node, _dense_block(tree, node, affinity, maximum)) for node in wide)
    return zip(wide, _sparse_blocks(tree, wide, affinity, maximum), strict=True)


def _dense_block(tree: Tree, node: int, affinity: Affinity, maximum: bool) -> Affinity:
    bounds = np.append(tree.start[tree.children(node)], tree.start[node] + tree.size[node])
    count = len(bounds) - 1
    require_memory(8 * count**2, "Keeping clusters", "Use similarities(data, neighbors=15).")
    block = np.zeros((count, count))
    _fill_block(affinity.square(), tree.order, bounds, maximum, block)
    return from_square(block)


@kernel
def _fill_block(square: Floats, order: Ints, bounds: Ints, maximum: bool, block: Floats) -> None:
    for side in range(len(block)):
        for item in order[bounds[side] : bounds[side + 1]]:
            for later in range(side + 1, len(block)):
                total = block[side, later]
                for other in order[bounds[later] : bounds[later + 1]]:
                    total = combine(maximum, total, square[item, other])
                block[side, later] = total
        for later in range(side + 1, len(block)):
            block[later, side] = block[side, later]


def _sparse_blocks(
    tree: Tree, wide: list[int], graph: Affinity, maximum: bool
) -> Iterator[Affinity]:
    """One block-diagonal matrix, with a row for each child in `child_lists`, holds all blocks."""
    (limits, children), n, items = tree.child_lists, tree.n_items, graph.rows()
    nodes = meeting_nodes(Layout(tree.parent, tree.size, tree.start), items, graph.columns)
    needed = np.diff(limits)[nodes] > 2
    nodes, ends = nodes[needed], (items[needed], graph.columns[needed])
    beginnings = tree.parent[children] * n + tree.start[children]
    rows, columns = (
        np.searchsorted(beginnings, nodes * n + tree.start[end], "right") - 1 for end in ends
    )
    keys, places = np.unique(rows * len(children) + columns, return_inverse=True)
    values = np.zeros(len(keys))
    (np.maximum if maximum else np.add).at(values, places, graph.values[needed])
    rows, columns = np.divmod(keys, len(children))
    bounds = np.searchsorted(rows, np.arange(len(children) + 1))
    for node in wide:
        own = bounds[limits[node] : limits[node + 1] + 1]
        entries = slice(own[0], own[-1])
        yield from_rows(own - own[0], columns[entries] - limits[node], values[entries])
