import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.data.metrics.rows import SparseRows
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.cell_bounds import NO_PRUNING, Pruning
from validtree.neighbors.brute.gemm_bounds import DenseGemmBounds, SparseGemmBounds
from validtree.neighbors.brute.tiles import GemmTiles, Tiles, tiles_for
from validtree.neighbors.index import NeighborSearch
from validtree.neighbors.kdtree.index import KDTreeIndex
from validtree.neighbors.lists import Neighbors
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
        for found in nearest_neighbors(data, k), index_for(data).neighbors_in_data_order(k):
            np.testing.assert_array_equal(found.distance, np.sort(D, axis=1)[:, :k])
            np.testing.assert_array_equal(found.distance, np.take_along_axis(D, found.index, 1))
            assert np.diff(np.sort(found.index, axis=1)).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", [Tiles, GemmTiles])
def test_pruning_pairs_of_cells_changes_no_edge(shape, kind):
    points = vt.Points(shape(np.random.default_rng(2), 1100, 12))
    tiles = kind(points.source)
    tiles.side = 200
    edges = BlockIndex(tiles, Pruning(min_items=0, min_cell_size=7)).minimum_spanning_tree()
    np.testing.assert_array_equal(edges.length, steps(points))
    np.testing.assert_array_equal(edges, BlockIndex(tiles, NO_PRUNING).minimum_spanning_tree())


def test_separate_groups_are_joined_without_a_second_pass():
    class CountingTiles(Tiles):
        def bounds(self, rows, columns):
            read.append(len(rows) * len(columns))
            return super().bounds(rows, columns)

    rng, read = np.random.default_rng(0), []
    X = rng.normal(size=(3000, 30)) + 9 * rng.normal(size=(5, 30))[rng.integers(5, size=3000)]
    index = BlockIndex(CountingTiles(vt.Points(X).source))
    lists = index.lists()
    read.clear()
    np.testing.assert_allclose(index.minimum_spanning_tree(lists).length, linkage(X)[:, 2])
    assert 0 < sum(read) < len(X) ** 2 / 8


@pytest.mark.parametrize("shape", SHAPES)
def test_brute_force_can_finish_what_the_kd_tree_began(shape):
    class GivingUp(KDTreeIndex):
        def beats_brute_force(self, cost):
            return False

    points = vt.Points(shape(np.random.default_rng(3), 900, 5))
    edges = GivingUp(points.source).minimum_spanning_tree()
    np.testing.assert_array_equal(edges.length, steps(points))


@pytest.mark.parametrize("k", [1, 3, 12])
def test_copies_of_a_point_are_not_their_own_neighbours(k):
    X = np.random.default_rng(6).integers(0, 9, (500, 2)).astype(float)
    index, distance = KDTreeIndex(vt.Points(X).source).neighbors_in_data_order(k)
    assert np.diff(np.sort(np.column_stack([np.arange(500), index]))).all()
    np.testing.assert_array_equal(distance, KDTree(X).query(X, k + 1)[0][:, 1:])


def test_long_runs_of_ties_leave_the_kd_tree_sharp():
    rng = np.random.default_rng(5)
    X = np.hstack([3.0 * rng.integers(0, 3, (9000, 1)), rng.random((9000, 2))])
    index = KDTreeIndex(vt.Points(X).source)
    np.testing.assert_array_equal(index.tree.points, X[index.items])
    assert np.count_nonzero(np.diff(index.tree.points[:, 0])) == 2
    expected = KDTree(X).query(X[index.items], 4)[0][:, 1:]
    np.testing.assert_allclose(index.neighbors(3).distance, expected)


def test_a_back_end_may_give_nearest_neighbours_alone():
    class Backwards(NeighborSearch):
        items = np.array([2, 1, 0])

        def neighbors(self, k):
            return Neighbors(np.array([[1], [2], [1]], np.int32), np.array([[4.0], [1.0], [1.0]]))

    index, distance = Backwards().neighbors_in_data_order(1)
    assert (index.tolist(), distance.tolist()) == ([[1], [0], [1]], [[1], [1], [4]])


@pytest.mark.parametrize("n", [30, 200, 900])
def test_sparse_rows_are_sorted_with_ties_by_number(n):
    D = squareform(np.random.default_rng(4).integers(1, 50, n * (n - 1) // 2))
    index, distance = nearest_neighbors(vt.Distances(sparse.csr_array(D)), n - 1)
    np.testing.assert_array_equal(distance, np.sort(D)[:, 1:])
    np.testing.assert_array_equal(index, np.argsort(D, kind="stable")[:, 1:])


def test_sparse_neighbors_are_padded():
    matrix = sparse.csr_array([[0, 2, 5], [2, 0, 0], [5, 0, 0]])
    index, distance = nearest_neighbors(vt.Similarities(matrix), 2)
    assert index.tolist() == [[2, 1], [0, -1], [0, -1]]
    assert distance.tolist() == [[-5, -2], [-2, 0], [-5, 0]]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_products_enclose_the_exact_sums(shape, scale):
    X, items = scale * shape(np.random.default_rng(1), 90, 70), np.arange(90)
    for products, form in (DenseGemmBounds, np.asarray), (SparseGemmBounds, sparse.csr_array):
        source = vt.Points(form(X), "sqeuclidean").source
        lower, factor, error = products(source).bounds(items, items)
        lower, exact = factor * lower.astype(float), source.tile(items, items)
        assert (lower <= exact).all()
        assert (exact <= lower + error[:, None]).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("kind", [bool, np.uint8, np.float32, float])
def test_a_table_of_nearly_all_zeros_is_searched_as_sparse_to_the_bit(metric, kind):
    rng = np.random.default_rng(0)
    X = (rng.random((400, 320)) < 0.02) * (1 + 3 * rng.random((400, 320)))
    X[np.arange(400), rng.integers(320, size=400)] = 1
    data = vt.Points(X.astype(kind), metric)
    assert isinstance(index_for(data).source.rows, SparseRows)
    np.testing.assert_array_equal(minimum_spanning_tree(data).length, steps(data))


def test_no_products_are_used_where_most_pairs_tie():
    rng = np.random.default_rng(0)
    one_hot = np.eye(400)[:, 1:]
    assert type(tiles_for(vt.Points(one_hot).source)) is Tiles
    assert type(tiles_for(vt.Points(one_hot + rng.random((400, 399))).source)) is GemmTiles
