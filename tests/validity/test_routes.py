"""Every route against the definition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.neighbors.brute.index import BlockRoute, MatrixRoute
from validtree.neighbors.brute.tiles import Panels, ScreenedPanels
from validtree.neighbors.kdtree.index import KDRoute
from validtree.validity.criterion import criterion_for
from validtree.validity.hierarchy.finest import valid_hierarchy
from validtree.validity.hierarchy.small import small_hierarchy

import oracles
from samples import SHAPES, tied_matrix


def routes(X, metric):
    points = vt.Points(X, metric)
    yield BlockRoute(Panels(points.source))
    yield KDRoute(points.source)
    yield BlockRoute(ScreenedPanels(vt.Points(sparse.csr_array(X), metric).source))
    sieved = BlockRoute((Panels if metric == "cityblock" else ScreenedPanels)(points.source))
    sieved.floors_from, sieved.stretch = 0, points.stretch
    yield sieved


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(8))
def test_routes_agree_with_the_definition(shape, seed):
    rng = np.random.default_rng(seed)
    n, d = [2, 3, 9, 40, 150, 300, 420, 560][seed], [1, 2, 1, 2, 3, 2, 11, 2][seed]
    X, metric = shape(rng, n, d), "cityblock" if seed == 4 else "euclidean"
    D = squareform(vt.Points(X, metric).condensed())
    for settings in {}, {"separation": "global"}, {"margin": 0.3}:
        criterion = criterion_for(vt.Points(X), rtol=0, **settings)
        first = vt.Tree(*small_hierarchy(vt.Points(X, metric), criterion))
        every = *routes(X, metric), MatrixRoute(vt.Distances(D).source)
        others = (vt.Tree(*valid_hierarchy(route, criterion)) for route in every)
        assert oracles.cluster_sets(first) == oracles.valid_clusters(D, **settings)
        for tree in others:
            np.testing.assert_array_equal(tree.parent, first.parent)
            np.testing.assert_array_equal(tree.height, first.height)
    for node in range(n, first.n_nodes)[-4:]:
        assert first.height[node] == oracles.connecting_step(first.members(node), D)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "sqeuclidean"])
@pytest.mark.parametrize("shape", SHAPES)
def test_routes_agree_under_the_default_tolerance(shape, metric):
    X = shape(np.random.default_rng(0), 300, 4) + np.array([0.5, 0.1, 7.3, 0.2])
    X = X[np.ptp(X, axis=1) > 0]
    criterion = criterion_for(vt.Points(X, metric))
    first = vt.finest(vt.Points(X, metric))
    assert all(vt.Tree(*valid_hierarchy(r, criterion)) == first for r in routes(X, metric))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("seed", range(60))
def test_small_matrices_against_enumeration(seed):
    rng = np.random.default_rng(seed)
    D = tied_matrix(rng, rng.integers(2, 10)).astype(float)
    D[D > 8] = np.inf
    settings = [{}, {"separation": "global"}, {"margin": 1}, {"rtol": 0.3}][seed % 4]
    expected = oracles.valid_clusters_by_enumeration(D, **settings)
    assert oracles.valid_clusters(D, **settings) == expected
    for data in vt.Distances(D), vt.Similarities(-D), vt.Distances(squareform(D)):
        assert oracles.cluster_sets(vt.finest(data, **settings)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_few_far_pairs_in_a_matrix_of_nested_clusters(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    Z = vt.linkage(rng.random((800, 1)) ** 4, ["single", "average"][seed % 2])
    y = np.searchsorted(Z[:, 2], vt.Tree.from_linkage(Z).cophenetic()) + 1.0
    y[rng.integers(len(y), size=seed // 2)] += rng.choice([1, 3, 50, np.inf], seed // 2)
    data = vt.Similarities(-squareform(y)) if seed % 4 == 1 else vt.Distances(y)
    settings = [{}, {"separation": "global"}, {"margin": 1}][seed % 3]
    expected = vt.finest(data, **settings), vt.is_ultrametric(data)
    for module in "finest", "ultrametric":
        monkeypatch.setattr(f"validtree.validity.{module}.FEW_ITEMS", 1)
    assert (vt.finest(data, **settings), vt.is_ultrametric(data)) == expected


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("seed", range(30))
def test_sparse_matrices_equal_their_dense_twins(seed):
    rng = np.random.default_rng(seed)
    D = tied_matrix(rng, rng.integers(2, 60))
    stored = np.nonzero(rng.integers(1, 9) >= D)
    settings = [{}, {"separation": "global"}, {"margin": 1}][seed % 3]
    for kind, values, absent in (vt.Distances, D, np.inf), (vt.Similarities, 8 - D, 0.0):
        dense = np.full(D.shape, absent)
        dense[stored] = values[stored]
        tree = vt.finest(kind(sparse.csr_array((values[stored], stored), D.shape)), **settings)
        assert oracles.cluster_sets(tree) == oracles.valid_clusters(kind.sign * dense, **settings)
        np.testing.assert_array_equal(tree.height, vt.finest(kind(dense), **settings).height)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [2, 20])
def test_row_order_and_threads_change_nothing(shape, d):
    rng = np.random.default_rng(d)
    X, order = shape(rng, 1500, d), rng.permutation(1500)
    tree = vt.finest(X, n_jobs=1)
    shuffled = vt.finest(vt.Points(X[order], labels=order), n_jobs=5).reorder(tree.labels)
    np.testing.assert_array_equal(shuffled.parent, tree.parent)
    np.testing.assert_array_equal(shuffled.height, tree.height)
