import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import validtree as vt
from validtree.agglomerate.centroids.linkage import link_centroids
from validtree.agglomerate.lance_williams import CODES
from validtree.agglomerate.matrix.linkage import SMALL

from linkage_oracles import FORMULAS, GEOMETRIC, PLAIN, assert_same, grouped, replay


@pytest.mark.parametrize("method", GEOMETRIC)
@pytest.mark.parametrize(
    ("n", "d", "levels"), [(300, 1, 200), (300, 2, 12), (400, 24, 2), (9, 2, 1)]
)
def test_centroids_of_tied_and_repeated_points_join_closest_pairs(method, n, d, levels):
    X = np.random.default_rng(2).integers(levels, size=(n, d))
    replay(link_centroids(X, CODES[method]), pdist(X), FORMULAS[method])


@pytest.mark.parametrize("method", GEOMETRIC)
def test_centroids_break_ties_as_the_matrix_does(method):
    X = np.random.default_rng(3).permutation(np.r_[np.arange(8.0) * 8, [0, 0, 24]])[:, None]
    assert_same(link_centroids(X, CODES[method])[:6], vt.linkage(pdist(X), method)[:6])


@pytest.mark.parametrize("d", [1, 30])
def test_ward_leaves_its_rounds_on_a_chain(d):
    X = np.outer(np.arange(600.0) ** 1.3, np.ones(d))
    assert_same(link_centroids(X, CODES["ward"]), hierarchy.linkage(X, "ward"))


@pytest.mark.parametrize("method", GEOMETRIC)
@pytest.mark.parametrize("apart", [0, 1e4])
def test_centroids_in_many_dimensions_whether_or_not_products_tell_them_apart(method, apart):
    X = np.random.default_rng(14).normal(size=(400, 30)) + apart * (np.arange(400) % 3)[:, None]
    assert_same(link_centroids(X, CODES[method]), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", GEOMETRIC)
def test_centroids_far_from_the_origin(method):
    X = grouped(400, 20) + 1e9
    assert_same(link_centroids(X, CODES[method]), hierarchy.linkage(X, method))


@pytest.mark.parametrize("method", PLAIN[1:])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean", "russellrao"])
def test_repeated_points_merge_as_their_matrix_does(method, metric):
    X = grouped(40, 30)[np.random.default_rng(15).integers(40, size=SMALL + 1)]
    points = vt.Points(X > 0 if metric == "russellrao" else X, metric)
    assert_same(vt.linkage(points, method), vt.linkage(points.condensed(), method))


def test_repeated_points_need_no_matrix_of_them_all():
    Z = vt.linkage(np.tile([[0.0], [1], [4]], (200_000, 1)), "average")
    assert Z[-3:, 2:].tolist() == [[0, 200_000], [1, 400_000], [3.5, 600_000]]
    assert not vt.linkage(np.ones((600_000, 2)), "complete")[:, 2].any()


@pytest.mark.parametrize("method", ["single", *GEOMETRIC])
def test_points_take_linear_memory(method):
    X = grouped(20_000, 2)
    vt.linkage(X[:2000], method)
    tracemalloc.start()
    vt.linkage(X, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)
