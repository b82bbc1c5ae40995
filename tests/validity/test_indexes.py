"""`finest`, through every back end, against the definition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

import validtree as vt

import oracles
from samples import SHAPES, tied_matrix

SETTINGS = [{}, {"separation": "global"}, {"margin": 1}]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(8))
def test_points_follow_the_definition(shape, seed, finest_every_way):
    rng = np.random.default_rng(seed)
    n, d = [2, 3, 9, 40, 150, 300, 420, 560][seed], [1, 2, 1, 2, 3, 2, 11, 2][seed]
    points = vt.Points(shape(rng, n, d), "cityblock" if seed == 4 else "euclidean")
    D = squareform(points.condensed())
    for settings in {}, {"separation": "global"}, {"margin": 0.3}:
        first, *others = (
            tree
            for data in (points, vt.Distances(D))
            for tree in finest_every_way(data, rtol=0, **settings)
        )
        assert oracles.cluster_sets(first) == oracles.valid_clusters(D, **settings)
        for tree in others:
            np.testing.assert_array_equal(tree.parent, first.parent)
            np.testing.assert_array_equal(tree.height, first.height)
    for node in range(n, first.n_nodes)[-4:]:
        assert first.height[node] == oracles.connecting_step(first.members(node), D)


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cityblock", "cosine", "correlation"]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_default_tolerance_recovers_the_clusters_of_exact_arithmetic(
    metric, seed, finest_every_way
):
    """Whole numbers are scaled and shifted in ways that the metric ignores, but that round."""
    rng = np.random.default_rng(seed)
    whole = rng.integers(1, 8, (300, 4))
    whole = whole[np.ptp(whole, axis=1) > 0]
    if metric in ("cosine", "correlation"):
        shift = rng.uniform(0, 100, (len(whole), 1)) * (metric == "correlation")
        X = whole * rng.uniform(0.1, 3, (len(whole), 1)) + shift
    else:
        X = whole / 10 + [0.3, 1e3, 1e8][seed]
    expected = oracles.valid_clusters(oracles.exact_order(whole, metric))
    assert oracles.cluster_sets(vt.finest(vt.Points(X, metric), rtol=0)) != expected
    for tree in finest_every_way(vt.Points(X, metric)):
        assert oracles.cluster_sets(tree) == expected


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-9), (np.float32, 1e-6)])
@pytest.mark.parametrize("seed", range(3))
def test_the_default_tolerance_of_a_matrix_is_as_documented(dtype, rtol, seed, finest_every_way):
    rng = np.random.default_rng(seed)
    tied = 1 + squareform(tied_matrix(rng, 200, levels=30))
    D = squareform(tied * (1 + rtol * rng.uniform(0, 3, len(tied)))).astype(dtype)
    expected = oracles.valid_clusters(D, rtol=rtol)
    assert expected != oracles.valid_clusters(D)
    for tree in finest_every_way(vt.Distances(D)):
        assert oracles.cluster_sets(tree) == expected


@pytest.mark.parametrize("seed", range(60))
def test_small_matrices_against_enumeration(seed, finest_every_way):
    rng = np.random.default_rng(seed)
    D = tied_matrix(rng, rng.integers(2, 10)).astype(float)
    D[D > 8] = np.inf
    settings = [*SETTINGS, {"rtol": 0.3}][seed % 4]
    expected = oracles.valid_clusters_by_enumeration(D, **settings)
    assert oracles.valid_clusters(D, **settings) == expected
    for data in vt.Distances(D), vt.Similarities(-D), vt.Distances(squareform(D)):
        for tree in finest_every_way(data, **settings):
            assert oracles.cluster_sets(tree) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_few_far_pairs_in_a_matrix_of_nested_clusters(
    seed, finest_every_way, is_ultrametric_every_way
):
    rng = np.random.default_rng(seed)
    Z = linkage(rng.random((600, 1)) ** 4, ["single", "average"][seed % 2])
    y = np.searchsorted(Z[:, 2], cophenet(Z)) + 1.0
    y[rng.integers(len(y), size=seed // 2)] += rng.choice([1, 3, 50, np.inf], seed // 2)
    data = vt.Similarities(-squareform(y)) if seed % 4 == 1 else vt.Distances(y)
    expected = oracles.valid_clusters(squareform(y), **SETTINGS[seed % 3])
    for tree in finest_every_way(data, **SETTINGS[seed % 3]):
        assert oracles.cluster_sets(tree) == expected
    finite = np.minimum(y, 1e9)
    assert is_ultrametric_every_way(data) == {np.array_equal(cophenet(linkage(finite)), finite)}


@pytest.mark.parametrize("seed", range(30))
def test_sparse_matrices_follow_the_definition(seed, finest_every_way):
    rng = np.random.default_rng(seed)
    D, settings = tied_matrix(rng, rng.integers(2, 60)), SETTINGS[seed % 3]
    stored = np.nonzero(rng.integers(1, 9) >= D)
    for kind, values, absent in (vt.Distances, D, np.inf), (vt.Similarities, 8 - D, 0.0):
        dense = np.full(D.shape, kind.sign * absent)
        dense[stored] = kind.sign * values[stored]
        data = kind(sparse.csr_array((values[stored], stored), D.shape))
        for tree in finest_every_way(data, **settings):
            assert oracles.cluster_sets(tree) == oracles.valid_clusters(dense, **settings)
            for node in range(tree.n_items, tree.n_nodes)[-3:]:
                assert tree.height[node] == oracles.connecting_step(tree.members(node), dense)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [2, 20])
def test_row_order_and_threads_change_nothing(shape, d):
    rng = np.random.default_rng(d)
    X, order = shape(rng, 1500, d), rng.permutation(1500)
    tree = vt.finest(X, n_jobs=1)
    shuffled = vt.finest(vt.Points(X[order], labels=order), n_jobs=5).reorder(tree.labels)
    np.testing.assert_array_equal(shuffled.parent, tree.parent)
    np.testing.assert_array_equal(shuffled.height, tree.height)
