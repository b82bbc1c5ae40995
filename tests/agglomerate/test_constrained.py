"""Linkage under a connectivity, against its definition and against scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering, ward_tree
from sklearn.feature_extraction.image import grid_to_graph
from threadpoolctl import threadpool_limits

import validtree as vt

from linkage_oracles import FORMULAS, GEOMETRIC, PLAIN, assert_same

SHAPES = ["path", "tree", "loops", "star", "hubs", "wheel"]


def graph(shape, n, random):
    """A connected graph's boolean matrix. But for the path, its items are in no special order."""
    later = np.arange(1, n)
    earlier = {"path": later - 1, "wheel": later - 1, "star": 0 * later}
    A = np.zeros((n, n), bool)
    A[
        later, earlier.get(shape, random.integers(np.minimum(later, 3 if shape == "hubs" else n)))
    ] = 1
    A[0] |= shape == "wheel"
    if shape in ("loops", "hubs"):
        A[
            random.integers(n, size=n // 2),
            random.integers(3 if shape == "hubs" else n, size=n // 2),
        ] = 1
    order = np.arange(n) if shape == "path" else random.permutation(n)
    return (A | A.T)[np.ix_(order, order)]


def costs(D, A, member, method):
    """The cost of each pair of clusters, from its definition. `member` is clusters by items."""
    size = member.sum(axis=1)
    if method == "ward":  # twice the rise in the sum of squares, which is Σd² / size over pairs
        sums = member @ D**2 @ member.T
        own = np.diag(sums) / 2
        union = (own + own[:, None] + sums) / (size + size[:, None])
        return 2 * (union - own / size - (own / size)[:, None])
    if method == "average":
        return member @ D @ member.T / np.outer(size, size)
    values, best = (np.where(A, D, np.inf), np.min) if method == "single" else (D, np.max)
    rows = np.array([best(values[own > 0], axis=0) for own in member])
    return np.array([best(rows[:, own > 0], axis=1) for own in member])


@threadpool_limits.wrap(1)  # threads only slow its many small products
def replay(Z, D, A, method, first_of_ties=False):
    """Assert that each merge joins the closest neighbours, at their distance."""
    n = len(D)
    member, nodes = np.eye(n), list(range(n))
    for row, (left, right, height, count) in enumerate(Z):
        cost = costs(D, A, member, method)
        cost[member @ A @ member.T == 0] = np.inf
        np.fill_diagonal(cost, np.inf)
        a, b = sorted([nodes.index(left), nodes.index(right)])
        assert cost[a, b] == pytest.approx(cost.min(), abs=1e-9)
        if method == "ward":
            assert height**2 == pytest.approx(max(cost[a, b], 0), abs=1e-9)
        else:
            assert height == pytest.approx(cost[a, b])
        assert not first_of_ties or (a, b) == divmod(cost.argmin(), len(cost))
        member[a] += member[b]
        assert count == member[a].sum()
        member, nodes[a] = np.delete(member, b, axis=0), n + row
        del nodes[b]


def after_merges(Z, n_merges):
    """Each item's cluster after the first merges, numbered by first items."""
    n = len(Z) + 1
    node = np.arange(n)
    for row in range(n_merges):
        node[np.isin(node, Z[row, :2])] = n + row
    return renumbered(node)


def renumbered(labels):
    number = {}
    return [number.setdefault(label, len(number)) for label in labels]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_tied_points_and_distances_follow_the_definition(method, shape):
    random = np.random.default_rng(0)
    for n in 2, 3, 5, 9, 17, 30:
        X, A = random.integers(3, size=(n, 2)), graph(shape, n, random)
        Z = vt.linkage(X + np.array([0, 5]), method, connectivity=A)
        replay(Z, squareform(pdist(X)), A, method)
        y = random.integers(5, size=n * (n - 1) // 2).astype(float)  # far from Euclidean
        Z = vt.linkage(y, method, connectivity=sparse.csr_array(A))
        replay(Z, squareform(y), A, method, first_of_ties=method == "complete")
        assert hierarchy.is_valid_linkage(Z)


@pytest.mark.parametrize("shape", ["star", "hubs", "wheel"])
@pytest.mark.parametrize("n_values", [2, 6, 40])
def test_ward_of_tied_points_around_hubs(shape, n_values):
    random = np.random.default_rng(n_values)
    X, A = random.integers(n_values, size=(220, 2)), graph(shape, 220, random)
    replay(vt.linkage(X, "ward", connectivity=A), squareform(pdist(X)), A, "ward")


@pytest.mark.parametrize("shape", SHAPES)
def test_equal_points_merge_by_their_first_items(shape):
    A = graph(shape, 200, np.random.default_rng(1))
    Z = vt.linkage(np.ones((200, 1)), "ward", connectivity=A)
    replay(Z, np.zeros((200, 200)), A, "ward", first_of_ties=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_features", [1, 2, 8])
def test_ward_from_centroids_is_ward_from_the_matrix(shape, n_features):
    random = np.random.default_rng(n_features)
    for _ in range(3):
        X, A = random.standard_t(3, size=(900, n_features)), graph(shape, 900, random)
        Z, expected = (vt.linkage(y, "ward", connectivity=A) for y in (X, pdist(X)))
        np.testing.assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
        np.testing.assert_allclose(Z[:, 2], expected[:, 2], atol=1e-6)


@pytest.mark.parametrize("shape", ["grid", *SHAPES])
def test_ward_is_scikit_learns(shape):
    random = np.random.default_rng(2)
    X = random.normal(size=(400, 3))
    A = grid_to_graph(20, 20) if shape == "grid" else sparse.csr_matrix(graph(shape, 400, random))
    children, *_, heights = ward_tree(X, connectivity=A, return_distance=True)
    Z = vt.linkage(X, "ward", connectivity=A)
    np.testing.assert_array_equal(Z[:, :2], np.sort(children))
    np.testing.assert_allclose(Z[:, 2], heights)


def test_single_is_scikit_learns():
    X, A = np.random.default_rng(3).normal(size=(100, 3)), grid_to_graph(10, 10)
    peer = AgglomerativeClustering(1, linkage="single", connectivity=A, compute_distances=True)
    Z = vt.linkage(X, connectivity=A)
    np.testing.assert_array_equal(Z[:, :2], np.sort(peer.fit(X).children_))
    np.testing.assert_allclose(Z[:, 2], peer.distances_)


@pytest.mark.parametrize("method", PLAIN + GEOMETRIC)
def test_a_complete_graph_constrains_nothing(method):
    X = np.random.default_rng(4).normal(size=(80, 3))
    assert_same(vt.linkage(X, method, connectivity=np.ones((80, 80))), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", PLAIN[1:] + GEOMETRIC)
def test_a_rule_repeats_its_method(method):
    random = np.random.default_rng(5)
    X, A = random.normal(size=(40, 3)), graph("loops", 40, random)
    assert_same(*(vt.linkage(X, rule, connectivity=A) for rule in (FORMULAS[method], method)))


def test_single_measures_the_border_and_its_rule_all_pairs():
    X = np.array([[0.0], [3], [8], [1]])
    assert list(vt.linkage(X, connectivity="ordered")[:, 2]) == [3, 5, 7]
    assert list(vt.linkage(X, FORMULAS["single"], connectivity="ordered")[:, 2]) == [3, 5, 1]


@pytest.mark.parametrize("method", PLAIN)
def test_similarities_and_sparse_distances(method):
    random = np.random.default_rng(6)
    y, A = random.random(20 * 19 // 2), graph("loops", 20, random)
    Z = vt.linkage(vt.Similarities(1 - y), method, connectivity=A)
    np.testing.assert_array_equal(Z[:, :2], vt.linkage(y, method, connectivity=A)[:, :2])
    stored = vt.Distances(sparse.csr_array(squareform(y * (y < 0.7))))
    full = np.where(y < 0.7, y, np.inf)
    assert_same(*(vt.linkage(data, method, connectivity=A) for data in (stored, full)))


def test_ordered_ward_is_coniss():
    X = np.random.default_rng(7).normal(size=(30, 4))
    Z = vt.linkage(X, "ward", connectivity="ordered")
    for n_merges, total in enumerate(np.cumsum(Z[:, 2] ** 2 / 2), 1):
        zone = np.array(after_merges(Z, n_merges))
        assert total == pytest.approx(
            sum(X[zone == k].var(0).sum() * sum(zone == k) for k in set(zone))
        )


@pytest.mark.parametrize("method", PLAIN + GEOMETRIC)
def test_a_sequence_keeps_its_order(method):
    X = np.random.default_rng(8).normal(size=(25, 2))
    Z = vt.linkage(X, method, connectivity="ordered")
    tree, along = vt.Tree.from_linkage(Z), vt.linkage(X, method, connectivity=pairwise(range(25)))
    assert tree == vt.Tree.from_linkage(along)
    assert list(hierarchy.leaves_list(Z)) == list(tree.order) == list(range(25))


def test_scipy_cuts_in_the_order_of_the_merges():
    X = np.random.default_rng(9).normal(size=(64, 2))
    Z = vt.linkage(X, "ward", connectivity=grid_to_graph(8, 8))
    assert not hierarchy.is_monotonic(Z)
    for k in range(1, 64):
        exact = hierarchy.fcluster(Z, k, "maxclust_monocrit", monocrit=np.arange(63.0))
        assert renumbered(exact) == after_merges(Z, 64 - k)
        at_most = hierarchy.fcluster(Z, k, "maxclust")
        assert renumbered(at_most) == after_merges(Z, 64 - at_most.max())


def test_optimal_ordering_only_swaps_children():
    X, A = np.random.default_rng(10).normal(size=(36, 2)), grid_to_graph(6, 6)
    plain, best = (vt.linkage(X, "ward", "euclidean", it, connectivity=A) for it in (False, True))
    lengths = [np.hypot(*np.diff(X[hierarchy.leaves_list(Z)].T)).sum() for Z in (best, plain)]
    assert lengths[0] < lengths[1]
    best[:, :2].sort()
    np.testing.assert_array_equal(best, plain)
    with pytest.raises(vt.InputError, match="keeps its own order"):
        vt.linkage(X, optimal_ordering=True, connectivity="ordered")


@pytest.mark.parametrize("scale", [1e-120, 1e120])
def test_ward_at_any_scale(scale):
    X = np.random.default_rng(11).normal(size=(20, 2))
    expected = vt.linkage(X, "ward", connectivity="ordered") * [1, 1, scale, 1]
    for y in X * scale, pdist(X) * scale, vt.Points(sparse.csr_array(X * scale)):
        assert_same(vt.linkage(y, "ward", connectivity="ordered"), expected)


@pytest.mark.parametrize("method", ["single", "average", "ward", FORMULAS["average"]])
def test_one_item(method):
    for connectivity in "ordered", [], np.zeros((1, 1)):
        assert vt.linkage([[1.0]], method, connectivity=connectivity).shape == (0, 4)


def test_refusals():
    with pytest.raises(vt.InputError, match="finite"):
        vt.linkage([1, np.inf, 1], "ward", connectivity="ordered")
    with pytest.raises(vt.InputError, match="not similarities"):
        vt.linkage(vt.Similarities([1, 2, 1]), "ward", connectivity="ordered")
    with pytest.raises(vt.TooLargeError, match="Ward linkage of Euclidean points"):
        vt.linkage(np.zeros((10**6, 1)), "average", connectivity="ordered")


@pytest.mark.parametrize("method", ["complete", "average", "ward", "centroid"])
def test_a_tree_cuts_in_the_order_of_the_merges(method):
    X = np.random.default_rng(9).normal(size=(64, 2))
    Z = vt.linkage(X, method, connectivity=grid_to_graph(8, 8))
    tree = vt.Tree.from_linkage(Z)
    for k in range(1, 65):
        assert renumbered(tree.cut(k)) == after_merges(Z, 64 - k)
