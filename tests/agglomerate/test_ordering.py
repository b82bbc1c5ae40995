import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import validtree as vt

from linkage_oracles import grouped


def least_order_sum(Z, D):
    orders = [[(item,)] for item in range(len(D))]
    for left, right in Z[:, :2].astype(int):
        pairs = [(a, b) for a in orders[left] for b in orders[right]]
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    every = np.array(orders[-1])
    return D[every[:, :-1], every[:, 1:]].sum(axis=1).min()


def min_plus(A, B):
    return np.array([(row[:, None] + B).min(axis=0) for row in A])


def least_order_sum_by_ends(Z, D):
    n = len(D)
    members, best = [[item] for item in range(n)], [np.zeros((1, 1))] * n
    for left, right in Z[:, :2].astype(int):
        entering = min_plus(best[left], D[np.ix_(members[left], members[right])])
        across = min_plus(entering, best[right])
        never = [np.full_like(best[side], np.inf) for side in (left, right)]
        best.append(np.block([[never[0], across], [across.T, never[1]]]))
        members.append(members[left] + members[right])
    return best[-1].min()


def order_sum(Z, D):
    order = hierarchy.leaves_list(Z)
    return D[order[:-1], order[1:]].sum()


def test_optimal_ordering_where_scipy_is_not():
    y = np.array([3, 12, 15, 6, 13, 5, 2, 1, 9, 11, 14, 7, 8, 10, 4])
    assert order_sum(vt.linkage(y, "average", optimal_ordering=True), squareform(y)) == 26


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
def test_optimal_ordering_beats_every_flip_and_keeps_the_merges(method):
    random = np.random.default_rng(8)
    for n in random.integers(2, 12, 40):
        y = random.integers(1, 20, n * (n - 1) // 2)
        Z, plain = vt.linkage(y, method, optimal_ordering=True), vt.linkage(y, method)
        assert order_sum(Z, squareform(y)) == least_order_sum(plain, squareform(y))
        np.testing.assert_array_equal(np.c_[np.sort(Z[:, :2]), Z[:, 2:]], plain)


@pytest.mark.parametrize(("n", "method"), [(150, "single"), (150, "ward"), (1000, "ward")])
def test_optimal_ordering_of_larger_trees(n, method):
    """At 1,000 items the root is large enough for threads to share it."""
    X = grouped(n, 6) + 100 * (np.arange(n) % 2)[:, None]
    D, Z = squareform(pdist(X)), vt.linkage(X, method, optimal_ordering=True)
    assert order_sum(Z, D) == pytest.approx(least_order_sum_by_ends(Z, D), rel=1e-12)


def test_optimal_ordering_of_similarities_and_absent_pairs():
    random = np.random.default_rng(9)
    D = squareform(random.integers(1, 9, 45) * (random.random(45) < 0.4))
    Z = vt.linkage(vt.Similarities(D), "average", optimal_ordering=True)
    assert order_sum(Z, -D) == least_order_sum(Z, -D)
    Z = vt.linkage(vt.Distances(sparse.csr_array(D)), optimal_ordering=True)
    far = np.where(D, D, 1000)
    assert order_sum(Z, far) == least_order_sum(Z, far)
