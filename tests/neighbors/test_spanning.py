import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.data.metrics.rows import SparseRows
from validtree.neighbors.brute import cell_bounds as floors
from validtree.neighbors.brute.gemm_bounds import DenseGemmBounds, SparseScreen
from validtree.neighbors.brute.index import BlockRoute
from validtree.neighbors.brute.tiles import Panels, ScreenedPanels, panels_for
from validtree.neighbors.kdtree.index import KDRoute
from validtree.neighbors.select import index_for, nearest_neighbors
from validtree.neighbors.spanning import minimum_spanning_tree
from validtree.runtime.parallel import job

from samples import SHAPES


def forms(shape):
    rng = np.random.default_rng(0)
    yield vt.Points(shape(rng, 1100, 2))
    yield vt.Points(shape(rng, 700, 3), "chebyshev")
    yield vt.Points(shape(rng, 1100, 12))
    yield vt.Points(shape(rng, 700, 9) > 0.7, "jaccard")
    yield vt.Distances(vt.Points(shape(rng, 1100, 2)).condensed())
    yield vt.Points(shape(rng, 90, 3))
    few = vt.Points(shape(rng, 60, 2)).condensed()
    yield vt.Distances(np.where(few > np.median(few), np.inf, few))


def steps(data):
    heights = linkage(np.minimum(data.condensed(), 1e300))[:, 2]
    return np.where(heights < 1e300, heights, np.inf)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tree_is_minimal_and_the_same_on_any_threads(shape):
    for data in forms(shape):
        with job(1):
            edges = minimum_spanning_tree(data)
        np.testing.assert_array_equal(edges.length, steps(data))
        np.testing.assert_array_equal(edges.length, data.source.pairs(edges.first, edges.second))
        graph = sparse.coo_array((np.ones(data.n_items - 1), edges[:2]), (data.n_items,) * 2)
        assert connected_components(graph, directed=False)[0] == 1
        with job(3):
            np.testing.assert_array_equal(minimum_spanning_tree(data), edges)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [1, 21])
def test_nearest_neighbors(shape, k):
    for data in forms(shape):
        D = squareform(data.condensed())
        np.fill_diagonal(D, np.inf)
        index, distance = nearest_neighbors(data, k)
        np.testing.assert_array_equal(distance, np.sort(D, axis=1)[:, :k])
        np.testing.assert_array_equal(distance, np.take_along_axis(D, index, axis=1))
        assert np.diff(np.sort(index, axis=1)).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", [Panels, ScreenedPanels])
def test_skipping_cells_by_their_floors_changes_no_edge(shape, kind, monkeypatch):
    monkeypatch.setattr(floors, "_SMALLEST_CELL", 7)
    panels = kind(vt.Points(shape(np.random.default_rng(2), 1100, 12)).source)
    panels.side = 200
    plain, skipping = BlockRoute(panels), BlockRoute(panels)
    skipping.floors_from = 0
    np.testing.assert_array_equal(skipping.span(skipping.lists()), plain.span(plain.lists()))


def test_separate_groups_are_joined_without_a_second_pass(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 30)) + 9 * rng.normal(size=(5, 30))[rng.integers(5, size=3000)]
    route, read, panel = BlockRoute(Panels(vt.Points(X).source)), [], Panels.panel
    lists = route.lists()
    monkeypatch.setattr(
        Panels, "panel", lambda *a, **k: read.append(a[1].size * a[2].size) or panel(*a, **k)
    )
    np.testing.assert_allclose(route.span(lists).length, linkage(X)[:, 2])
    assert 0 < sum(read) < len(X) ** 2 / 8


@pytest.mark.parametrize("shape", SHAPES)
def test_a_scan_can_finish_what_the_kd_tree_began(shape, monkeypatch):
    points = vt.Points(shape(np.random.default_rng(3), 900, 5))
    route = KDRoute(points.source)
    monkeypatch.setattr(route, "beats_scan", lambda cost: False)
    edges = route.span(route.lists())
    np.testing.assert_array_equal(edges.length, linkage(points.condensed())[:, 2])


@pytest.mark.parametrize("k", [1, 3, 12])
def test_copies_of_a_point_are_not_their_own_neighbours(k):
    X = np.random.default_rng(6).integers(0, 9, (500, 2)).astype(float)
    route = KDRoute(vt.Points(X).source)
    index, distance = route.neighbors(k)
    assert np.diff(np.sort(np.column_stack([np.arange(500), index]))).all()
    np.testing.assert_array_equal(distance, KDTree(X).query(X[route.items], k + 1)[0][:, 1:])


def test_long_runs_of_ties_leave_the_kd_tree_sharp():
    rng = np.random.default_rng(5)
    X = np.hstack([3.0 * rng.integers(0, 3, (9000, 1)), rng.random((9000, 2))])
    route = KDRoute(vt.Points(X).source)
    np.testing.assert_array_equal(route.tree.points, X[route.items])
    assert np.count_nonzero(np.diff(route.tree.points[:, 0])) == 2
    np.testing.assert_allclose(
        route.neighbors(3).distance, KDTree(X).query(X[route.items], 4)[0][:, 1:]
    )


@pytest.mark.parametrize("longest", [50, 200])
def test_long_sparse_rows_are_sorted(longest, monkeypatch):
    monkeypatch.setattr("validtree.neighbors.sparse._LONG_ROW", longest)
    D = squareform(np.random.default_rng(4).integers(1, 50, 200 * 199 // 2))
    distance = nearest_neighbors(vt.Distances(sparse.csr_array(D)), 199).distance
    np.testing.assert_array_equal(distance, np.sort(D)[:, 1:])


def test_sparse_neighbors_are_padded():
    matrix = sparse.csr_array([[0, 2, 5], [2, 0, 0], [5, 0, 0]])
    index, distance = nearest_neighbors(vt.Similarities(matrix), 2)
    assert index.tolist() == [[2, 1], [0, -1], [0, -1]]
    assert distance.tolist() == [[-5, -2], [-2, 0], [-5, 0]]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_screens_enclose_the_exact_sums(shape, scale):
    X, items = scale * shape(np.random.default_rng(1), 90, 70), np.arange(90)
    for screen, form in (DenseGemmBounds, np.asarray), (SparseScreen, sparse.csr_array):
        source = vt.Points(form(X), "sqeuclidean").source
        lower, factor, spread = screen(source).bounds(items, items)
        lower, exact = factor * lower.astype(float), source.tile(items, items)
        assert (lower <= exact).all()
        assert (exact <= lower + spread[:, None]).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("kind", [bool, np.uint8, np.float32, float])
def test_a_table_of_nearly_all_zeros_is_searched_as_sparse_to_the_bit(metric, kind):
    rng = np.random.default_rng(0)
    X = (rng.random((400, 320)) < 0.02) * (1 + 3 * rng.random((400, 320)))
    X[np.arange(400), rng.integers(320, size=400)] = 1
    data = vt.Points(X.astype(kind), metric)
    assert isinstance(index_for(data).source.rows, SparseRows)
    np.testing.assert_array_equal(minimum_spanning_tree(data).length, steps(data))


def test_no_screen_is_used_where_most_pairs_tie():
    rng = np.random.default_rng(0)
    one_hot = np.eye(400)[:, 1:]
    assert type(panels_for(vt.Points(one_hot).source)) is Panels
    assert type(panels_for(vt.Points(one_hot + rng.random((400, 399))).source)) is ScreenedPanels
