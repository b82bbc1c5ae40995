"""Leaf intervals, and the LCAs and shared clusters that come from them, against plain sets."""

from itertools import combinations

import numpy as np
import pytest

from validtree.tree.intervals.cluster_table import NO_MATCH, cluster_table, matching_nodes
from validtree.tree.intervals.lca import adjacent_lcas, lowest_common_ancestors
from validtree.tree.intervals.leaf_intervals import LeafIntervals, sibling_ranges

SIZES = [1, 2, 3, 4, 5, 8, 9, 33]


def random_tree(n, rng):
    """Intervals in a random order of siblings, and each node's set of items."""
    members, parent, tops = [{item} for item in range(n)], list(range(n)), list(range(n))
    while len(tops) > 1:
        at, count = rng.integers(len(tops) - 1), rng.integers(2, 4)
        children, tops[at : at + count] = tops[at : at + count], [len(parent)]
        for child in children:
            parent[child] = len(parent)
        parent.append(len(parent))
        members.append(set().union(*(members[child] for child in children)))
    size = np.array([len(items) for items in members])
    return LeafIntervals.from_parents(np.array(parent), size, rng.permutation(len(size))), members


def lca(members, a, b):
    return next(node for node, items in enumerate(members) if {a, b} <= items)


@pytest.mark.parametrize("n", SIZES)
def test_a_node_and_its_siblings_cover_their_items(n):
    tree, members = random_tree(n, np.random.default_rng(n))
    order = tree.order()
    for node, items in enumerate(members):
        assert set(order[tree.start[node] :][: tree.size[node]]) == items
        a, b, c, d = sibling_ranges(tree, node)
        assert {*order[a:b], *order[c:d]} == members[tree.parent[node]] - items


@pytest.mark.parametrize("n", SIZES)
def test_lowest_common_ancestors(n):
    tree, members = random_tree(n, np.random.default_rng(n))
    pairs = np.array(list(combinations(range(n), 2)), int).reshape(-1, 2)
    found = lowest_common_ancestors(tree, *pairs.T)
    assert found.tolist() == [lca(members, a, b) for a, b in pairs]
    order, root = tree.order(), len(members) - 1
    between = [lca(members, order[rank - 1], order[rank]) for rank in range(1, n)]
    assert adjacent_lcas(tree).tolist() == [root, *between, root]


@pytest.mark.parametrize("n", SIZES)
def test_matching_nodes_have_the_same_items(n):
    rng = np.random.default_rng(n)
    for items in [np.arange(n), np.arange(n)[::-1], rng.permutation(n)] * 10:
        (reference, known), (other, members) = random_tree(n, rng), random_tree(n, rng)
        renamed = [set(items[list(group)]) for group in members]
        expected = [known.index(group) if group in known else NO_MATCH for group in renamed]
        found = matching_nodes(cluster_table(reference), other.parent, other.size, items)
        assert found.tolist() == expected
