"""Carrying binary trees between a problem and a coarser one, in O(n log n) time.

A binary tree is fixed by its leaf order and by the order in which the gaps between adjacent leaves
close: it is their Cartesian tree (Vuillemin, 1980). A gap closes at the LCA of its two leaves.
"""

import numpy as np

from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.spanning import single_linkage_tree
from validtree.objectives.solvers.problem import leaf_intervals
from validtree.runtime.arrays import Ints
from validtree.tree.intervals.lca import lowest_common_ancestors


def project(coarse_parent: Ints, part: Ints, guide: Ints) -> Ints:
    """Return the coarse tree with each leaf replaced by its parts, joined as in `guide`."""
    n, inner, outer = len(part), leaf_intervals(guide), leaf_intervals(coarse_parent)
    order = np.argsort(outer.start[part] * n + inner.start[:n], kind="stable")
    first, second = order[:-1], order[1:]
    level, is_border = lowest_common_ancestors(inner, first, second), part[first] != part[second]
    sides = part[first[is_border]], part[second[is_border]]
    level[is_border] = len(guide) + lowest_common_ancestors(outer, *sides)
    return _cartesian_tree(order, level)


def restrict(parent: Ints, parts: Ints) -> Ints:
    """Return the tree on these parts alone, numbered in this order."""
    tree = leaf_intervals(parent)
    order = np.argsort(tree.start[parts], kind="stable")
    return _cartesian_tree(
        order, lowest_common_ancestors(tree, parts[order[:-1]], parts[order[1:]])
    )


def _cartesian_tree(order: Ints, level: Ints) -> Ints:
    """Return the parent array from joining the leaves next to each other, lowest `level` first."""
    gaps = np.argsort(level, kind="stable")
    return single_linkage_tree(
        SpanningTree(order[gaps], order[gaps + 1], np.zeros(len(gaps)))
    ).parent
