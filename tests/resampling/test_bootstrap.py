import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

import validtree as vt
from validtree.resampling.multiscale import fit
from validtree.resampling.valid_clusters import valid_clusters
from validtree.resampling.weighted_distances import WeightedDistances
from validtree.validity.criterion import criterion_for

import oracles

SCALES = np.arange(5, 15) / 10


def planted(seed=0, d=60):
    rng = np.random.default_rng(seed)
    return np.repeat(rng.normal(size=(3, d)), 4, axis=0) + 0.7 * rng.normal(size=(12, d))


def best_jaccard(cluster, others):
    return max(len(cluster & other) / len(cluster | other) for other in others)


def test_a_module_that_wobbles_has_no_bp_but_is_stable():
    rng = np.random.default_rng(0)
    loading = rng.uniform(0.3, 1, (150, 1))
    X = loading * rng.normal(size=(3, 40)).repeat(50, axis=0) + 0.8 * rng.normal(size=(150, 40))
    table = vt.bootstrap(vt.Points(X, "correlation"), 30).to_frame()
    modules = table[table["size"].between(40, 55)]
    assert len(modules) >= 3
    assert modules.bp.max() < 0.5
    assert modules.stability.min() > 0.75


def test_the_fit_recovers_distance_and_curvature():
    v, c = -0.8, 0.5
    frequency = norm.sf(v * np.sqrt(SCALES) + c / np.sqrt(SCALES))
    found = fit(np.array([frequency, np.ones(10), np.zeros(10)]), SCALES, 1000)
    np.testing.assert_allclose(found.bp, [norm.sf(v + c), 1, 0])
    np.testing.assert_allclose(found.au, [norm.sf(v - c), 1, 0])
    np.testing.assert_allclose(found.si, [1 - norm.cdf(v - c) / norm.sf(c), 1, 0])
    noisy = fit(np.random.default_rng(0).binomial(1000, frequency, (2000, 10)) / 1000, SCALES, 1000)
    assert noisy.au.std() == pytest.approx(found.au_se[0], rel=0.1)


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "sqeuclidean",
        "cosine",
        "correlation",
        "abscorrelation",
        "cityblock",
        "seuclidean",
    ],
)
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_resampled_distances_are_those_of_the_repeated_columns(metric, missing, offset):
    rng = np.random.default_rng(1)
    X, times = planted() + offset * (np.arange(12) % 2)[:, None], rng.poisson(1, 60)
    X[rng.random(X.shape) < missing] = np.nan
    X[2] = X[8]
    expected = vt.Points(np.repeat(X, times, axis=1), metric, missing="pairwise").condensed()
    found = WeightedDistances(vt.Points(X, metric, missing="pairwise")).condensed(times)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-13)


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_resampled_boolean_features(metric, form):
    X, times = planted() > 0, np.random.default_rng(2).poisson(1, 60)
    found = WeightedDistances(vt.Points(form(X), metric)).condensed(times)
    np.testing.assert_allclose(found, pdist(np.repeat(X, times, axis=1), metric))


@pytest.mark.parametrize(
    ("method", "given"),
    [("average", "average"), ("ward", "ward"), ("weighted", vt.lance_williams(0.5, 0.5))],
    ids=["average", "ward", "rule"],
)
def test_counts_equal_a_plain_replay(method, given):
    X, count = planted(d=20), 30
    tree = vt.bootstrap(X, count, method=given, seed=7)
    clusters = [frozenset(members.tolist()) for members in tree.clusters()]
    rebuilt, valid = np.zeros((len(clusters), 10)), np.zeros(len(clusters))
    jaccard = np.zeros(len(clusters))
    for scale, size in enumerate(range(10, 30, 2)):
        for resample in range(count):
            D = pdist(X[:, np.random.default_rng([7, size, resample]).integers(20, size=size)])
            again = oracles.cluster_sets(vt.Tree.from_linkage(linkage(D, method)))
            rebuilt[:, scale] += [c in again for c in clusters]
            valid += [size == 20 and oracles.is_valid(c, squareform(D)) for c in clusters]
            jaccard += [size == 20 and best_jaccard(c, again) for c in clusters]
    table = tree.to_frame()
    assert tree == vt.Tree.from_linkage(linkage(X, method))
    np.testing.assert_allclose(table.stability, jaccard / count)
    np.testing.assert_allclose(table.valid_share, valid / count)
    np.testing.assert_allclose(
        table[["bp", "au", "si", "au_se"]].T, fit(rebuilt / count, SCALES, count)
    )


@pytest.mark.parametrize(("name", "method"), [("ward.D2", "ward"), ("centroid", "centroid")])
def test_geometric_methods_take_any_metric_as_in_linkage(name, method):
    points = vt.Points(planted(), "cosine")
    tree, Z = vt.bootstrap(points, 2, method=name), vt.linkage(points, name)
    assert (tree, tree.info["method"]) == (vt.Tree.from_linkage(Z), method)


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_distances_of_values_with_few_decimals_tie_exactly(decimals):
    rng = np.random.default_rng(4)
    whole, times = rng.integers(1, 6, (30, 40)), rng.poisson(1, 40)
    found = WeightedDistances(vt.Points(whole / 10**decimals, "sqeuclidean")).condensed(times)
    exact = pdist(np.repeat(whole, times, axis=1), "sqeuclidean")
    np.testing.assert_allclose(found, exact / 100**decimals, rtol=1e-15)
    assert len(set(found)) == len(set(exact)) < len(exact) / 2


@pytest.mark.parametrize("seed", range(5))
def test_valid_clusters_of_tied_distances(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(25, 2)) + 4 * rng.integers(3, size=(25, 2))
    tree, data = vt.finest(X + rng.random(X.shape)), vt.Distances(pdist(X, "cityblock"))
    valid = valid_clusters(tree, data.source, criterion_for(data))[tree.cluster_nodes]
    D = squareform(data.condensed())
    assert valid.tolist() == [oracles.is_valid(set(c.tolist()), D) for c in tree.clusters()]
    assert 0 < valid.sum() < len(valid)


def test_confident_clusters_are_the_planted_ones_on_any_threads():
    one, three = (vt.bootstrap(planted(), 100, min_bp=0.95, n_jobs=k) for k in (1, 3))
    assert [c.tolist() for c in one.clusters()] == np.arange(12).reshape(3, 4).tolist()
    assert one.to_frame().equals(three.to_frame())


def test_blocks_undo_repeated_features():
    X = planted(d=10)
    plain = vt.bootstrap(X, 50).to_frame().bp
    for blocks in 5, np.repeat(list("abcdefghij"), 5):
        np.testing.assert_allclose(
            vt.bootstrap(np.repeat(X, 5, axis=1), 50, blocks=blocks).to_frame().bp, plain
        )


def test_blocks_are_matched_to_features_by_name():
    frame = pd.DataFrame(planted(d=12), columns=list("abcdefghijkl"))
    blocks = pd.Series(np.arange(12) // 2, frame.columns)
    expected = vt.bootstrap(frame, 20, blocks=2).values["bp"]
    for named in blocks.sample(frac=1, random_state=0), blocks.to_dict() | {"unused": 9}:
        np.testing.assert_array_equal(vt.bootstrap(frame, 20, blocks=named).values["bp"], expected)


def test_a_tie_supports_no_cluster():
    X = planted()[[0, 0, 0, 5]]
    assert [c.tolist() for c in vt.bootstrap(X, 10).clusters()] == [[0, 1, 2]]


@pytest.mark.parametrize("metric", ["cityblock", "euclidean"])
def test_rival_pairs_that_tie_share_their_support(metric):
    step = np.random.default_rng(3).integers(1, 5, 40)
    tree = vt.bootstrap(vt.Points(np.outer([0, 1, 2], step), metric), 200)
    assert tree.to_frame().bp.tolist() == pytest.approx([0.5], abs=0.05)


def test_undefined_resamples_are_reported():
    X = planted(d=30)
    X[3, 6:] = 0
    with pytest.warns(UserWarning, match="item 3 is all zeros"):
        vt.bootstrap(vt.Points(X, "cosine"), 100)
    X[3, 1:] = 0
    with pytest.raises(vt.InputError, match="undefined"):
        vt.bootstrap(vt.Points(X, "cosine"), 20)


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (vt.Distances([1, 2, 3]), {}, "have none"),
        (planted(d=2), {}, "at least 4 features"),
        (vt.Points(planted(d=5), "mahalanobis"), {}, "drawn twice"),
        (planted()[:2], {}, "at least 3 items"),
        (planted(), {"blocks": list("ab")}, "2 block names for 60 features"),
        (planted(), {"n_resamples": 0}, "n_resamples"),
        (planted(), {"method": "mean"}, "method"),
        (planted(), {"method": "ward.D"}, "not squared"),
    ],
)
def test_bad_input(data, settings, cause):
    with pytest.raises(vt.InputError, match=cause):
        vt.bootstrap(data, **settings)


def test_gowers_weights_follow_their_columns_and_objects_are_refused():
    X, weights, times = planted(d=5), np.arange(1.0, 6), np.array([2, 0, 1, 0, 3])
    found = WeightedDistances(vt.Points(X, "gower", weights=weights)).condensed(times)
    np.testing.assert_allclose(found, vt.Points(X, "gower", weights=weights * times).condensed())
    with pytest.raises(vt.InputError, match="objects have none"):
        vt.bootstrap(vt.Points(["a", "bb", "ccc"], lambda a, b: abs(len(a) - len(b))))


def test_a_resample_has_no_correlation_on_two_shared_features():
    X = [[1, 5, 2, 7, np.nan], [2, 1, 9, 4, 3], [8, 3, 1, 6, 5]]
    distances = WeightedDistances(vt.Points(X, "correlation", missing="pairwise"))
    with pytest.raises(vt.InputError, match="share under 3 features"):
        distances.condensed(np.array([1, 1, 0, 0, 1]))
