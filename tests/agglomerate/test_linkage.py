import math
import tracemalloc
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.agglomerate import matrix
from validtree.agglomerate.centres import merge_centres
from validtree.agglomerate.formulas import CODES, METHODS
from validtree.agglomerate.matrix import merge_by_method
from validtree.agglomerate.merging import SHARED_FROM
from validtree.agglomerate.small import SMALL, condensed_linkage, quick_linkage
from validtree.runtime import memory
from validtree.runtime.arrays import frozen

GEOMETRIC = ["ward", "centroid", "median"]
PLAIN = ["single", "complete", "average", "weighted"]
FORMULAS = {
    "single": lambda d12, d13, d23, n1, n2, n3: np.minimum(d13, d23),
    "complete": lambda d12, d13, d23, n1, n2, n3: np.maximum(d13, d23),
    "average": lambda d12, d13, d23, n1, n2, n3: (n1 * d13 + n2 * d23) / (n1 + n2),
    "weighted": lambda d12, d13, d23, n1, n2, n3: (d13 + d23) / 2,
    "ward": lambda d12, d13, d23, n1, n2, n3: np.sqrt(
        ((n1 + n3) * d13**2 + (n2 + n3) * d23**2 - n3 * d12**2) / (n1 + n2 + n3)
    ),
    "centroid": lambda d12, d13, d23, n1, n2, n3: np.sqrt(
        (n1 * d13**2 + n2 * d23**2) / (n1 + n2) - n1 * n2 * d12**2 / (n1 + n2) ** 2
    ),
    "median": lambda d12, d13, d23, n1, n2, n3: np.sqrt(d13**2 / 2 + d23**2 / 2 - d12**2 / 4),
}


def replay(Z, condensed, rule, first_of_ties=False):
    """Assert that each merge joins a closest pair, at its distance."""
    n = len(Z) + 1
    D = squareform(np.asarray(condensed, float)) + np.diag(np.full(n, np.inf))
    place, size = dict(enumerate(range(n))), np.ones(n)
    for row, (left, right, height, count) in enumerate(Z):
        a, b = sorted([place.pop(left), place.pop(right)])
        assert math.isclose(D[a, b], D.min(), rel_tol=1e-9, abs_tol=1e-12)
        assert math.isclose(height, D[a, b], rel_tol=1e-9, abs_tol=1e-12)
        assert not first_of_ties or (a, b) == divmod(D.argmin(), n)
        assert left < right
        assert count == size[a] + size[b]
        rest = list(place.values())
        D[a, rest] = D[rest, a] = rule(D[a, b], D[a, rest], D[b, rest], *size[[a, b]], size[rest])
        D[b] = D[:, b] = np.inf
        place[n + row], size[a] = a, count


def assert_same(Z, expected):
    np.testing.assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9)


def grouped(n, d, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, d)) + 4 * random.normal(size=(5, d))[random.integers(5, size=n)]


@pytest.mark.parametrize("method", METHODS)
def test_matches_scipy_at_every_small_size(method):
    for n in [*range(2, 36), 63, 64, 65, 200]:
        X = grouped(n, 3, seed=n)
        expected = hierarchy.linkage(X, method)
        assert_same(vt.linkage(pdist(X), method), expected)
        assert_same(vt.linkage(vt.Points(X), method), expected)


@pytest.mark.parametrize("method", METHODS)
def test_the_short_cut_for_few_items_changes_no_bit(method):
    X = grouped(30, 4)
    tables = X, X.astype(np.float32), (3 * X).astype(int), X > 0, pd.DataFrame(X)
    matrices = pdist(X).astype(np.float32), vt.Distances(pdist(X))
    cases = [(y, "euclidean") for y in (*tables, *matrices, vt.Points(X))]
    for y, metric in cases + [(y, "cityblock") for y in tables if method in PLAIN]:
        Z = quick_linkage(y, method, metric)
        np.testing.assert_array_equal(Z, vt.linkage(y, method, metric, n_jobs=1))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("d", [1, 2, 5, 40])
def test_matches_scipy_on_the_routes_for_large_input(method, d):
    X = grouped(SMALL + 203, d, seed=d)
    expected = hierarchy.linkage(X, method)
    assert_same(vt.linkage(X, method), expected)
    assert_same(vt.linkage(pdist(X), method), expected)


@pytest.mark.parametrize("method", METHODS)
def test_every_merge_of_tied_input_joins_a_closest_pair(method):
    random = np.random.default_rng(1)
    for n in random.integers(2, 60, 40):
        y = random.integers(0, random.integers(1, 6), n * (n - 1) // 2).astype(float)
        Z = vt.linkage(y, method)
        replay(Z, y, FORMULAS[method], first_of_ties=method in ("single", "complete", "weighted"))
        np.testing.assert_array_equal(merge_by_method(vt.Distances(y).source, CODES[method]), Z)


@pytest.mark.parametrize("method", GEOMETRIC)
@pytest.mark.parametrize(
    ("n", "d", "levels"), [(300, 1, 200), (300, 2, 12), (400, 24, 2), (9, 2, 1)]
)
def test_centres_of_tied_and_repeated_points_join_closest_pairs(method, n, d, levels):
    X = np.random.default_rng(2).integers(levels, size=(n, d))
    replay(merge_centres(X, CODES[method]), pdist(X), FORMULAS[method])


@pytest.mark.parametrize("method", GEOMETRIC)
def test_centres_settle_ties_as_the_matrix_does(method):
    X = np.random.default_rng(3).permutation(np.r_[np.arange(8.0) * 8, [0, 0, 24]])[:, None]
    assert_same(merge_centres(X, CODES[method])[:6], vt.linkage(pdist(X), method)[:6])


@pytest.mark.parametrize("d", [1, 30])
def test_ward_leaves_its_rounds_on_a_chain(d):
    X = np.outer(np.arange(600.0) ** 1.3, np.ones(d))
    assert_same(merge_centres(X, CODES["ward"]), hierarchy.linkage(X, "ward"))


@pytest.mark.parametrize("method", GEOMETRIC)
@pytest.mark.parametrize("apart", [0, 1e4])
def test_centres_in_many_dimensions_whether_or_not_products_tell_them_apart(method, apart):
    X = np.random.default_rng(14).normal(size=(400, 30)) + apart * (np.arange(400) % 3)[:, None]
    assert_same(merge_centres(X, CODES[method]), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", GEOMETRIC)
def test_centres_far_from_the_origin(method):
    X = grouped(400, 20) + 1e9
    assert_same(merge_centres(X, CODES[method]), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", PLAIN[1:])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean", "russellrao"])
def test_repeated_points_merge_as_their_matrix_does(method, metric):
    X = grouped(40, 30)[np.random.default_rng(15).integers(40, size=SMALL + 1)]
    points = vt.Points(X > 0 if metric == "russellrao" else X, metric)
    assert_same(vt.linkage(points, method), vt.linkage(points.condensed(), method))


def test_repeated_points_need_no_matrix_of_them_all(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    Z = vt.linkage(np.tile([[0.0], [1], [4]], (50_000, 1)), "average")
    assert Z[-3:, 2:].tolist() == [[0, 50_000], [1, 100_000], [3.5, 150_000]]
    assert not vt.linkage(np.ones((150_000, 2)), "complete")[:, 2].any()


def test_large_tied_single_linkage_has_the_right_heights_for_any_thread_count():
    X = np.random.default_rng(4).integers(40, size=(SMALL + 100, 2))
    for y in X, pdist(X):
        Z = vt.linkage(y, n_jobs=1)
        np.testing.assert_array_equal(vt.linkage(y, n_jobs=3), Z)
        np.testing.assert_array_equal(
            hierarchy.cophenet(Z), hierarchy.cophenet(hierarchy.single(X))
        )


@pytest.mark.parametrize("method", METHODS[1:])
def test_threads_that_share_each_merge_change_nothing(method):
    n = SHARED_FROM + 603
    y = np.random.default_rng(10).integers(1, 500, n * (n - 1) // 2).astype(float)
    np.testing.assert_array_equal(
        vt.linkage(y, method, n_jobs=4), condensed_linkage(frozen(y), method)
    )


@pytest.mark.parametrize("method", [*PLAIN, "ward"])
def test_equal_distances_merge_in_the_order_of_the_items(method):
    n = 50
    Z = vt.linkage(np.full(n * (n - 1) // 2, 0.1), method)
    np.testing.assert_allclose(Z[:, 2], 0.1, rtol=0 if method in PLAIN else 1e-13)
    assert hierarchy.is_monotonic(Z)
    if method in PLAIN:
        np.testing.assert_array_equal(Z[1:, :2], np.c_[2:n, n : 2 * n - 2])


@pytest.mark.parametrize("method", METHODS)
def test_any_layout_gives_the_same_result_and_stays_untouched(method):
    y = np.random.default_rng(5).permutation(190) + 1
    expected, square = vt.linkage(y.astype(float), method), squareform(y)
    layouts = [y.astype(kind) for kind in (np.uint8, np.float32, ">f8", float)]
    for given in [*layouts, np.repeat(y, 2).astype(float)[::2], y.tolist(), pd.Series(y)]:
        assert_same(vt.linkage(given, method), expected)
        np.testing.assert_array_equal(given, y)
    assert_same(vt.linkage(vt.Distances(np.asfortranarray(square)), method), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(method, scale):
    y = pdist(grouped(30, 2))
    assert_same(vt.linkage(y * scale, method), vt.linkage(y, method) * [1, 1, scale, 1])


def test_ward_tells_tiny_distances_apart():
    Z = vt.linkage([3e-180, 1e-180, 5, 2e-180, 5, 5], "ward")
    assert Z[0].tolist() == [0, 2, 1e-180, 2]


@pytest.mark.parametrize("metric", ["cosine", "cityblock", lambda u, v: abs(u - v).max()])
def test_metrics(metric):
    X = grouped(40, 4)
    assert_same(vt.linkage(X, "average", metric), hierarchy.linkage(X, "average", metric))


@pytest.mark.parametrize("n", [40, SMALL + 1])
def test_frames_and_sparse_points(n):
    X = np.maximum(grouped(n, 12), 0)
    for given in pd.DataFrame(X), sparse.csr_array(X):
        assert_same(vt.linkage(given, "ward"), hierarchy.linkage(X, "ward"))


@pytest.mark.parametrize("method", PLAIN)
@pytest.mark.parametrize("n", [30, SMALL + 10])
def test_similarities_merge_as_one_minus_them_would(method, n):
    y = np.random.default_rng(6).uniform(-1, 1, n * (n - 1) // 2)
    assert_same(vt.linkage(vt.Similarities(y), method), hierarchy.linkage(1 - y, method))


@pytest.mark.parametrize("method", PLAIN)
def test_separate_components_join_above_all_else(method):
    graph = sparse.coo_array(([1.0, 2, 3], ([0, 2, 4], [1, 3, 5])), shape=(6, 6))
    Z = vt.linkage(vt.Distances(graph + graph.T), method)
    assert Z.tolist() == [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 3, 2], [6, 7, 6, 4], [8, 9, 6, 6]]


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr(import_module("validtree.agglomerate.linkage"), "_PAIRS_PER_EDGE", 0)


@pytest.mark.parametrize("method", PLAIN[1:])
@pytest.mark.parametrize("kind", [vt.Distances, vt.Similarities])
@pytest.mark.parametrize("tied", [False, True])
def test_a_sparse_matrix_merges_as_the_full_one(always_sparse, kind, method, tied):
    random = np.random.default_rng(11)
    for n in random.integers(2, 70, 40):
        y = random.integers(1, 4, n * (n - 1) // 2) if tied else random.random(n * (n - 1) // 2)
        y = y * (random.random(len(y)) < random.random() ** 2)
        Z = vt.linkage(kind(sparse.csr_array(squareform(y))), method)
        if tied and method == "average":  # which rounds in another way
            if kind is vt.Similarities:
                assert Z[:, :2].tolist() == exact_average_merges(squareform(y))
            continue
        assert_same(Z, vt.linkage(kind(np.where(y, y, np.inf) if kind.sign > 0 else y), method))


def exact_average_merges(S):
    """The most similar pair each time, and the first of equals, in whole numbers."""
    n = len(S)
    S, size, node, merges = S.copy(), np.ones(n), list(range(n)), []
    for row in range(n - 1):
        live = np.flatnonzero(size)
        a, b = live[np.array(np.triu_indices(len(live), 1))]
        best = (S[a, b] / (size[a] * size[b])).argmax()
        a, b = a[best], b[best]
        merges.append(sorted([node[a], node[b]]))
        S[a] = S[:, a] = S[a] + S[b]
        size[a], size[b], node[a] = size[a] + size[b], 0, n + row
    return merges


def test_a_huge_hub_takes_in_its_spokes_in_order():
    n = 100_000
    weights = 1 + np.random.default_rng(12).random(n - 1)
    spokes = sparse.coo_array((weights, (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    Z = vt.linkage(vt.Similarities(spokes + spokes.T), "average")
    np.testing.assert_array_equal(Z[1:, 0], 1 + np.argsort(-weights)[1:])


@pytest.mark.parametrize("method", [*PLAIN[1:], "ward"])
def test_the_chain_merges_as_the_bounds_do(monkeypatch, method):
    monkeypatch.setattr(matrix, "_SWEEPS_PER_ITEM", -1)
    random = np.random.default_rng(13)
    for n in random.integers(2, 60, 20):
        y = random.random(n * (n - 1) // 2)
        Z = merge_by_method(vt.Distances(y).source, CODES[method])
        assert_same(Z, hierarchy.linkage(y, method))
        Z = merge_by_method(vt.Distances(y := np.ceil(4 * y)).source, CODES[method])
        replay(Z, y, FORMULAS[method], first_of_ties=method in ("complete", "weighted"))


def test_a_matrix_on_which_each_merge_outdates_all_bounds_goes_to_the_chain(monkeypatch):
    n, chains, by_chain = SMALL + 1, [], matrix._by_chain
    monkeypatch.setattr(matrix, "_by_chain", lambda *given: chains.append(1) or by_chain(*given))
    first, second = np.triu_indices(n, 1)
    y = np.where(second == n - 1, 1, 2) - first * 1e-9
    assert_same(vt.linkage(y, "average"), hierarchy.average(y))
    assert chains


@pytest.mark.parametrize("method", [*METHODS, FORMULAS["average"]])
def test_one_item(method):
    assert vt.linkage(np.zeros((1, 3)), method, optimal_ordering=True).shape == (0, 4)


def test_scipy_and_seaborn_accept_the_result():
    seaborn = pytest.importorskip("seaborn")
    import matplotlib.pyplot as plt

    X = grouped(25, 4)
    Z = vt.linkage(X, "average", optimal_ordering=True)
    assert hierarchy.is_valid_linkage(Z, throw=True)
    assert len(set(hierarchy.fcluster(Z, 3, "maxclust"))) == 3
    grid = seaborn.clustermap(X, row_linkage=Z, col_cluster=False)
    plt.close(grid.figure)
    assert grid.dendrogram_row.reordered_ind == hierarchy.dendrogram(Z, no_plot=True)["leaves"]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (squareform([1.0, 2, 3]), {}, "Distances"),
        (np.array([1.0, 2]), {}, "not a condensed matrix"),
        (np.array([1.0, np.nan, 2]), {}, "item 0 and item 2 is missing"),
        (np.array([[1.0], [np.nan]]), {}, "item 1 in column 0 is missing"),
        (np.array([[1e-200], [0]]), {}, "out of range"),
        (np.array([1.0, -1, 2]), {}, "negative"),
        (np.array([1.0, np.inf, 2]), {"method": "ward"}, "finite"),
        (np.array([1.0, np.inf, np.inf]), {"method": "median"}, "finite"),
        (np.ones(3), {"method": "averge"}, "Did you mean 'average'"),
        (np.ones(3), {"n_jobs": 0}, "n_jobs"),
        (np.eye(3, 2) + 1, {"method": "ward", "metric": "cosine"}, "euclidean metric only"),
        (vt.Points(np.eye(3, 2)), {"metric": "cosine"}, "metric of their own"),
        (vt.Similarities(np.ones(3)), {"method": "ward"}, "not similarities"),
        (vt.Distances(sparse.eye_array(3)), {"method": "median"}, "not a sparse matrix"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.linkage(y, **options)


def test_a_matrix_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    X = grouped(100_000, 2)
    with pytest.raises(vt.TooLargeError, match=r"37\.3 GiB.*Single linkage"):
        vt.linkage(X, "average")
    with pytest.raises(vt.TooLargeError, match="optimal_ordering"):
        vt.linkage(X, "ward", optimal_ordering=True)


@pytest.mark.parametrize("method", ["single", *GEOMETRIC])
def test_points_take_linear_memory(method):
    X = grouped(20_000, 2)
    vt.linkage(X[:2000], method)
    tracemalloc.start()
    vt.linkage(X, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)


@pytest.mark.parametrize(
    "rule",
    [
        lambda d12, d13, d23, n1, n2, n3: abs(d13 - d23) + n3,
        lambda d12, d13, d23, n1, n2, n3: np.minimum(d13, 2 * d23) / 2,
        lambda d12, d13, d23, n1, n2, n3: d23 + d12 * n1,
    ],
)
def test_rules_need_be_neither_reducible_nor_symmetric(rule):
    random = np.random.default_rng(7)
    for n in 2, 3, 9, 40, 70:
        y = random.integers(1, 9, n * (n - 1) // 2)
        replay(vt.linkage(y, rule), y, rule, first_of_ties=True)


def least_order_sum(Z, D):
    orders = [[(item,)] for item in range(len(D))]
    for left, right in Z[:, :2].astype(int):
        pairs = [(a, b) for a in orders[left] for b in orders[right]]
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    every = np.array(orders[-1])
    return D[every[:, :-1], every[:, 1:]].sum(axis=1).min()


def least_order_sum_by_ends(Z, D):
    n = len(D)
    members, best = [[item] for item in range(n)], [np.zeros((1, 1))] * n
    for left, right in Z[:, :2].astype(int):
        entering = (best[left][:, :, None] + D[np.ix_(members[left], members[right])]).min(axis=1)
        across = (entering[:, :, None] + best[right]).min(axis=1)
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


@pytest.mark.parametrize("sums_per_call", [2**27, 2**12])
def test_optimal_ordering_of_larger_trees(monkeypatch, sums_per_call):
    monkeypatch.setattr("validtree.agglomerate.ordering._SUMS_PER_CALL", sums_per_call)
    X = grouped(150, 6)
    D = squareform(pdist(X))
    for method in "single", "ward":
        Z = vt.linkage(X, method, optimal_ordering=True)
        assert order_sum(Z, D) == pytest.approx(least_order_sum_by_ends(Z, D), rel=1e-12)


def test_optimal_ordering_of_similarities_and_absent_pairs():
    random = np.random.default_rng(9)
    D = squareform(random.integers(1, 9, 45) * (random.random(45) < 0.4))
    Z = vt.linkage(vt.Similarities(D), "average", optimal_ordering=True)
    assert order_sum(Z, -D) == least_order_sum(Z, -D)
    Z = vt.linkage(vt.Distances(sparse.csr_array(D)), optimal_ordering=True)
    far = np.where(D, D, 1000)
    assert order_sum(Z, far) == least_order_sum(Z, far)


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@pytest.mark.parametrize(
    "y",
    [[np.inf] * 3, [1, 1, 1, 1e200, 1e200, 1e200], [3, 1, 1e300, 2, 1e300, 1e300], [np.inf] * 190],
)
def test_distances_that_cannot_be_squared_are_refused(method, y):
    with pytest.raises(vt.InputError, match="finite distances"):
        vt.linkage(np.array(y, dtype=float), method)
