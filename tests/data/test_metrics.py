import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cityblock, pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

import validtree as vt
from validtree.data.metrics.registry import ALIASES, STRETCH

NUMERIC = [
    *("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"),
    *("canberra", "braycurtis", "jensenshannon", "hamming"),
]
BINARY = ["dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
OWN = {
    "spearman": lambda a, b: 1 - stats.spearmanr(a, b).statistic,
    "abscorrelation": lambda a, b: 1 - abs(np.corrcoef(a, b)[0, 1]),
}


def table(n=21, d=13):
    rng = np.random.default_rng(0)
    return rng.integers(0, 4, (n, d)) * rng.choice([0.7, 1.0], (n, d))


def check(points, expected):
    condensed = points.condensed()
    np.testing.assert_allclose(condensed, expected, rtol=1e-11, atol=1e-14)
    first, second = np.triu_indices(points.n_items, 1)
    np.testing.assert_array_equal(points.source.pairs(second, first), condensed)


@pytest.mark.parametrize("metric", NUMERIC)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_numeric_metrics_match_scipy(metric, form):
    check(vt.Points(form(table()), metric), pdist(table(), metric))


@pytest.mark.parametrize("metric", BINARY)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_binary_metrics_match_scipy(metric, form):
    check(vt.Points(form(table() > 1), metric), pdist(table() > 1, metric))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", *OWN])
def test_transforming_metrics(metric):
    check(vt.Points(table(), metric), pdist(table(), OWN.get(metric, metric)))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "correlation"])
def test_row_order_does_not_change_a_bit(metric):
    order = np.random.default_rng(1).permutation(21)
    D, shuffled = (squareform(vt.Points(X, metric).condensed()) for X in (table(), table()[order]))
    np.testing.assert_array_equal(D[np.ix_(order, order)], shuffled)


@pytest.mark.parametrize("p", [0.5, 1, 2, 3, np.inf])
def test_minkowski(p):
    check(vt.Points(table(), "minkowski", p=p), pdist(table(), "minkowski", p=p))


def test_bray_curtis_of_opposite_and_of_empty_rows():
    distances = vt.Points([[1, -2], [-1, 2], [0, 0], [0, 0]], "braycurtis").condensed()
    assert distances.tolist() == [np.inf, 1, 1, 1, 1, 0]


def test_haversine():
    X = np.random.default_rng(0).uniform(-1, 1, (20, 2)) * [1.5, 3]
    check(vt.Points(X, "haversine"), squareform(haversine_distances(X), checks=False))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_callable(form):
    check(vt.Points(form(table()), lambda a, b: abs(a - b).sum()), pdist(table(), "cityblock"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "float32", "bool"])
def test_a_metric_function_gets_float64_rows(form, dtype):
    X = np.array([[0], [1], [100]], dtype)
    assert vt.Points(form(X), cityblock).condensed().tolist() == pdist(X, "cityblock").tolist()
    assert vt.Points(form(X), lambda a, b: a.itemsize + b.itemsize).condensed()[0] == 16


@pytest.mark.parametrize("alias", sorted(ALIASES))
def test_an_alias_means_what_it_means_elsewhere(alias):
    not_scipys = {"l1": "cb", "manhattan": "cb", "l2": "e", "pearson": "co", "tanimoto": "jaccard"}
    X = table() > 1 if ALIASES[alias] == "jaccard" else table()
    check(vt.Points(X, alias.upper()), pdist(X, not_scipys.get(alias, alias)))


@pytest.mark.parametrize(
    ("metric", "growth"),
    [("euclidean", 0.5), ("cityblock", 1), ("hamming", 0), ("cosine", 0), ("correlation", 0)]
    + [(name, 0) for name in OWN],
)
def test_pairwise_missing_uses_shared_features(metric, growth):
    X = table(d=30)
    X[np.random.default_rng(2).random(X.shape) < 0.15] = np.nan

    def on_shared(a, b):
        shared = ~np.isnan(a + b)
        value = pdist([a[shared], b[shared]], OWN.get(metric, metric))[0]
        return value / shared.mean() ** growth

    check(vt.Points(X, metric, missing="pairwise"), pdist(X, on_shared))


@pytest.mark.parametrize(
    ("metric", "value"), [("correlation", 0.7), ("spearman", 0.7), ("cosine", 0)]
)
def test_a_row_with_no_length_on_the_shared_features_is_named(metric, value):
    X = np.array([[1, 2, 4, 3], [1, 5, 2, np.nan], [value, value, value, 9]])
    with pytest.raises(vt.InputError, match=r"item 1 and item 2.*does not vary"):
        vt.finest(vt.Points(X, metric, missing="pairwise"))


@pytest.mark.parametrize(("metric", "shared"), [("cosine", 1), ("correlation", 2), ("spearman", 2)])
def test_an_overlap_on_which_any_two_rows_agree_gives_no_distance(metric, shared):
    X = np.arange(1.0, 17).reshape(2, 8) ** 2
    X[0, 4:] = X[1, : 4 - shared] = np.nan
    with pytest.raises(vt.InputError, match=f"item 0 and item 1.*under {shared + 1} features"):
        vt.finest(vt.Points(X, metric, missing="pairwise"))


@pytest.mark.parametrize(("d", "needed"), [(2, 1), (3, 2), (4, 2), (5, 3), (100, 10)])
def test_rows_with_too_few_values_are_named(d, needed):
    X = np.random.default_rng(0).random((12, d)) + 10 * (np.arange(12)[:, None] % 2)
    X[[3, 8], needed:] = np.nan
    labels = list("abcdefghijkl")
    assert vt.finest(vt.Points(X, labels=labels, missing="pairwise")).cut(2).tolist() == [0, 1] * 6
    X[[3, 8], needed - 1] = np.nan
    for verb in vt.finest, vt.robust, vt.linkage, vt.bootstrap:
        with pytest.raises(vt.InputError, match=rf"least {needed} of the {d} .*2 rows.*'d', 'i'\."):
            verb(vt.Points(X, labels=labels, missing="pairwise"))


def test_jensen_shannon_does_not_tell_proportional_rows_apart():
    row = np.random.default_rng(0).random(9)
    X = np.vstack([np.outer(np.arange(1, 12) / 10, row), row[::-1]])
    points = vt.Points(X, "jensenshannon")
    assert squareform(points.condensed())[:-1, :-1].max() < 1e-14
    assert [len(members) for members in vt.finest(points).clusters()] == [11]


@pytest.mark.parametrize("metric", [*NUMERIC, "abscorrelation", "jaccard", "yule"])
def test_every_form_of_tile_has_the_same_bits(metric):
    X, rng = np.hstack([table(70, 66), np.zeros((70, 3))]), np.random.default_rng(3)
    few, many = rng.integers(70, size=5), rng.integers(70, size=1100)
    for form in np.asarray, sparse.csr_array:
        source = vt.Points(form(X), metric).source
        D = source.pairs(*np.indices((70, 70)).reshape(2, -1)).reshape(70, 70)
        for rows, columns in (few, many), (many, few), (many, many), (few[:0], few):
            np.testing.assert_array_equal(source.tile(rows, columns), D[np.ix_(rows, columns)])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "braycurtis", "jaccard"])
def test_a_million_features_that_no_item_has_change_nothing(metric):
    narrow = sparse.csr_array(table())
    wide = sparse.csr_array((narrow.data, narrow.indices * 80_000, narrow.indptr), (21, 10**6))
    check(vt.Points(wide, metric), vt.Points(narrow, metric).condensed())


@pytest.mark.parametrize("metric", sorted(STRETCH))
def test_stretch_bounds_every_triangle(metric):
    X = table(40, 5) + np.eye(40, 5)
    points = vt.Points(X[np.ptp(X, axis=1) > 0], metric)
    D = squareform(points.condensed())
    radius = np.maximum(D[:, :, None], D[:, None, :])
    assert (points.stretch * radius * (1 + 1e-12) >= D).all()
