import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.agglomerate.expression import parse_rule
from validtree.agglomerate.lance_williams import CODES, METHODS
from validtree.agglomerate.matrix.blocked_triangle import InputRows
from validtree.agglomerate.matrix.generic import generic_linkage
from validtree.agglomerate.matrix.linkage import SMALL, link_matrix, merge_by_chain
from validtree.agglomerate.matrix.working_matrix import fill_rows, new_matrix
from validtree.agglomerate.merge_log import cheapest_first, linkage_along
from validtree.agglomerate.repeated import RepeatedLinkage
from validtree.data.matrix.dense import condensed_offsets
from validtree.runtime.arrays import frozen

from linkage_oracles import FORMULAS, GEOMETRIC, PLAIN, assert_same, grouped, replay


@pytest.mark.parametrize("method", METHODS)
def test_matches_scipy_at_every_small_size(method):
    for n in [*range(2, 36), 63, 64, 65, 200]:
        X = grouped(n, 3, seed=n)
        expected = hierarchy.linkage(X, method)
        assert_same(vt.linkage(pdist(X), method), expected)
        assert_same(vt.linkage(vt.Points(X), method), expected)


@pytest.mark.parametrize("method", METHODS)
def test_repeated_linkage_changes_no_bit(method):
    random = np.random.default_rng(16)
    for n in 3, 40, 300, SMALL + 1:
        link, y = RepeatedLinkage(method, n, 4).linker(), random.random(n * (n - 1) // 2)
        for given in y, np.ceil(4 * y), 1e-200 * y, 1e200 * y, y[::-1].copy():
            np.testing.assert_array_equal(link(given), vt.linkage(given, method))
        if method in PLAIN:
            y[: n - 1] = np.inf
            np.testing.assert_array_equal(link(y), vt.linkage(y, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("d", [1, 2, 5, 40, 260])
def test_matches_scipy_on_large_input(method, d):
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
        np.testing.assert_array_equal(link_matrix(vt.Distances(y).source, CODES[method]), Z)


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
    n = 2651
    y = np.random.default_rng(10).integers(1, 500, n * (n - 1) // 2).astype(float)
    np.testing.assert_array_equal(vt.linkage(y, method, n_jobs=4), vt.linkage(y, method, n_jobs=1))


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


@pytest.mark.parametrize("method", PLAIN[1:])
def test_the_chain_merges_as_the_generic_algorithm_does(method):
    def by_chain(y, n):
        log = merge_by_chain(vt.Distances(y).source, CODES[method], np.ones(n, int))
        return linkage_along(cheapest_first(log))

    random = np.random.default_rng(13)
    for n in random.integers(2, 60, 20):
        y = random.random(n * (n - 1) // 2)
        assert_same(by_chain(y, n), hierarchy.linkage(y, method))
        y = np.ceil(4 * y)
        replay(by_chain(y, n), y, FORMULAS[method], first_of_ties=method != "average")


@pytest.mark.parametrize("method", ["average", "ward"])
def test_a_matrix_on_which_each_merge_makes_all_bounds_stale(method):
    n = SMALL + 1
    first, second = np.triu_indices(n, 1)
    y = np.where(second == n - 1, 1, 2) - first * 1e-9
    assert_same(vt.linkage(y, method), hierarchy.linkage(y, method))


def test_the_generic_algorithm_gives_up_at_its_limit_of_sweeps():
    def run(y):
        matrix, offsets = new_matrix(200), frozen(condensed_offsets(200))
        fill_rows(matrix, InputRows(0, frozen(y), offsets, 1.0, False))
        return generic_linkage(matrix, CODES["average"], sweep_limit=8)

    first, second = np.triu_indices(200, 1)
    assert run(np.where(second == 199, 1, 2) - first * 1e-9) is None
    assert_same(run(y := pdist(grouped(200, 3))), hierarchy.average(y))


@pytest.mark.parametrize("method", GEOMETRIC)
@pytest.mark.parametrize("n", [40, SMALL + 1])
def test_geometric_methods_run_their_formulas_on_any_metric(method, n):
    X = grouped(n, 4)
    assert_same(vt.linkage(X, method, "cosine"), hierarchy.linkage(pdist(X, "cosine"), method))


@pytest.mark.parametrize(
    ("name", "heights"), [("ward.D2", [1, 4.041452, 10.20621]), ("mcquitty", [1, 3.5, 7.75])]
)
def test_the_names_of_r_give_its_heights(name, heights):
    Z = vt.linkage([[0], [1], [4], [10]], name)
    np.testing.assert_allclose(Z[:, 2], heights, rtol=1e-6)
    assert bool(vt.check_rule(name)) == (name == "mcquitty")


def test_ward_d_is_refused_with_the_rule_that_repeats_it():
    with pytest.raises(vt.InputError, match="not squared") as refusal:
        vt.linkage([[0], [1], [4], [10]], "ward.D")
    rule = parse_rule(str(refusal.value).partition("coefficients")[2].rstrip("."))
    Z = vt.linkage([[0], [1], [4], [10]], rule)
    np.testing.assert_allclose(Z[:, 2], [1, 4.333333, 11.16667], rtol=1e-6)  # as R gives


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
        (vt.Points(np.eye(3, 2)), {"metric": "cosine"}, "metric of their own"),
        (vt.Similarities(np.ones(3)), {"method": "ward"}, "not similarities"),
        (vt.Distances(sparse.eye_array(3)), {"method": "median"}, "not a sparse matrix"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.linkage(y, **options)


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    X = grouped(2_000_000, 1)
    with pytest.raises(vt.TooLargeError, match=r"14,901\.\d GiB.*Single linkage"):
        vt.linkage(X, "average")
    with pytest.raises(vt.TooLargeError, match="optimal_ordering"):
        vt.linkage(X, "ward", optimal_ordering=True)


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


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@pytest.mark.parametrize(
    "y",
    [[np.inf] * 3, [1, 1, 1, 1e200, 1e200, 1e200], [3, 1, 1e300, 2, 1e300, 1e300], [np.inf] * 190],
)
def test_distances_that_cannot_be_squared_are_refused(method, y):
    with pytest.raises(vt.InputError, match="finite distances"):
        vt.linkage(np.array(y, dtype=float), method)
