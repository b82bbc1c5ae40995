import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

import validtree as vt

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


def test_haversine():
    X = np.random.default_rng(0).uniform(-1, 1, (20, 2)) * [1.5, 3]
    check(vt.Points(X, "haversine"), squareform(haversine_distances(X), checks=False))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_callable(form):
    check(vt.Points(form(table()), lambda a, b: abs(a - b).sum()), pdist(table(), "cityblock"))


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
