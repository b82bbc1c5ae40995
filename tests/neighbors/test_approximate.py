"""The approximate search, against all pairs' distances."""

import json
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.cli.main import main
from validtree.neighbors.approximate.quantizer import Quantizer
from validtree.neighbors.approximate.scan import Rows
from validtree.neighbors.approximate.search import ApproximateSearch, Effort
from validtree.neighbors.approximate.store import LocalStore
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import tiles_for
from validtree.neighbors.select import search_neighbors
from validtree.runtime.parallel import job

SMALL = Effort(cell_size=16, max_ungrouped=64)


def topics(rng, n=2000, d=27, rank=5):
    """Overlapping groups of a few dimensions each, in a space of many."""
    latent = rng.normal(size=(n, rank)) + 3 * rng.normal(size=(12, rank))[rng.integers(12, size=n)]
    return latent @ rng.normal(size=(rank, d)) + 0.1 * rng.normal(size=(n, d))


def with_floods(rng):
    X = topics(rng)
    X[rng.random(len(X)) < 0.4] = X[0]
    X[rng.random(len(X)) < 0.1] = X[1]
    return X


def huge_among_tiny(rng):
    X = topics(rng)
    X[:300] = 0.1 * X[:300] + np.repeat(50 * rng.normal(size=(100, 27)), 3, axis=0)
    return X


SHAPES = {
    "topics": topics,
    "sorted": lambda rng: np.array(sorted(topics(rng).tolist())),
    "far from the origin": lambda rng: topics(rng) + 1e9,
    "huge values": lambda rng: topics(rng) * 1e120,
    "tiny values": lambda rng: topics(rng) * 1e-120,
    "tight groups": lambda rng: topics(rng) + 1e7 * rng.normal(size=(90, 27))[np.arange(2000) % 90],
    "floods of copies": with_floods,
    "a few copies of each": lambda rng: topics(rng, 500)[rng.integers(500, size=2000)],
    "all equal": lambda rng: np.ones((2000, 27)),
    "whole numbers": lambda rng: np.round(topics(rng, d=9) / 6),
    "one huge group among tiny ones": huge_among_tiny,
}


def search_of(points, effort=SMALL, seed=0):
    store = LocalStore(points.source, np.arange(points.n_items))
    return ApproximateSearch(store, BlockIndex(tiles_for(points.source)), seed, effort)


def checked_recall(points, found):
    """Assert that the lists are well formed, and return the share that are true neighbours."""
    square = squareform(points.condensed())
    np.fill_diagonal(square, np.inf)
    true = np.take_along_axis(square, found.index, 1)
    assert found.index.min() >= 0
    assert (np.diff(np.sort(found.index)) > 0).all()
    assert (np.diff(found.distance) >= 0).all()
    np.testing.assert_allclose(found.distance, true, rtol=1e-12, atol=0)
    return np.mean(true <= np.sort(square)[:, found.index.shape[1] - 1, None])


def assert_same(found, other):
    np.testing.assert_array_equal(found.index, other.index)
    np.testing.assert_array_equal(found.distance, other.distance)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_recall_is_reached_and_is_as_reported(shape):
    points = vt.Points(SHAPES[shape](np.random.default_rng(0)))
    search = search_of(points)
    recall = checked_recall(points, search.neighbors(8))
    assert recall >= 0.95
    assert search.recall == pytest.approx(recall, abs=0.02)


@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "cosine", "correlation", "spearman", "seuclidean", "mahalanobis"]
)
def test_metrics_that_reduce_to_euclidean(metric):
    X = with_floods(np.random.default_rng(1))
    points = vt.Points(X[:, :6] if metric == "mahalanobis" else X, metric)
    search = search_of(points)
    assert checked_recall(points, search.neighbors(8)) >= 0.95
    assert search.recall is not None


@pytest.mark.parametrize("dtype", [np.int8, np.float16])
def test_narrow_types_give_the_lists_of_their_values(dtype):
    X = (2 * topics(np.random.default_rng(2))).astype(dtype)
    narrow, wide = (search_of(vt.Points(table, "cosine")) for table in (X, X.astype(float)))
    assert_same(narrow.neighbors(8), wide.neighbors(8))


def test_a_mapped_table_is_not_widened(tmp_path):
    np.save(tmp_path / "X.npy", topics(np.random.default_rng(2), 20_000, 2000, 3).astype(np.int8))
    points = vt.Points(np.load(tmp_path / "X.npy", mmap_mode="r"))
    with job(1):
        search_neighbors(points, 5)  # compiles
        tracemalloc.start()
        _, report = search_neighbors(points, 5)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert report["method"] == "approximate"
    assert peak < 2 * points.values.size  # less than even float16 would take


def test_copies_are_at_zero_and_none_is_in_every_list():
    X = with_floods(np.random.default_rng(3))
    found = search_of(vt.Points(X, "correlation")).neighbors(8)
    copies = np.flatnonzero((X[0] == X).all(axis=1))
    assert len(copies) > 500
    assert not found.distance[copies].any()
    assert np.bincount(found.index[copies].ravel()).max() <= 16


@pytest.mark.parametrize("vote_rounds", [(), (1,), (4, 8, 16)])
def test_the_effort_rises_until_the_recall_is_reached(vote_rounds):
    points = vt.Points(np.random.default_rng(4).normal(size=(3000, 9)))
    recalls = []
    for target in 0.5, 0.95:
        search = search_of(points, SMALL._replace(recall=target, vote_rounds=vote_rounds))
        recalls.append(checked_recall(points, search.neighbors(8)))
        assert search.recall is not None
    assert 0.5 <= recalls[0] < 0.95 <= recalls[1]


def test_lists_that_the_probes_leave_short_are_filled():
    points = vt.Points(huge_among_tiny(np.random.default_rng(5)))
    search = search_of(points, Effort(recall=0.1, cell_size=2, vote_rounds=()))
    assert checked_recall(points, search.neighbors(4)) > 0.5
    assert search.recall is not None


def test_one_cloud_of_many_dimensions_is_searched_exactly():
    points = vt.Points(np.random.default_rng(5).normal(size=(3000, 100)))
    found, report = search_neighbors(points, 8, "approximate")
    assert report == {"method": "exact"}
    assert checked_recall(points, found) == 1


@pytest.mark.parametrize(("n", "k"), [(1, 0), (2, 1), (300, 299), (3000, 0)])
def test_few_items_are_searched_exactly(n, k):
    points = vt.Points(topics(np.random.default_rng(0), n))
    found, report = search_neighbors(points, k, "approximate")
    assert report == {"method": "exact"}
    assert found.index.shape == (n, k)


@pytest.mark.parametrize("shape", ["topics", "whole numbers", "floods of copies"])
def test_the_lists_do_not_depend_on_the_threads(shape):
    points = vt.Points(SHAPES[shape](np.random.default_rng(6)))
    with job(1):
        alone = search_of(points).neighbors(8)
    with job(5):
        assert_same(search_of(points).neighbors(8), alone)


def test_grouped_centres_give_nearly_the_nearest():
    X = topics(np.random.default_rng(7), 3000)
    quantizer = Quantizer(X[:1000].copy(), max_ungrouped=64)
    nearest = quantizer.nearest(Rows(vt.Points(X).source.rows, np.arange(1000, 3000)), 1)[:, 0]
    true = [np.square(quantizer.centres - row).sum(axis=1).argmin() for row in X[1000:]]
    assert np.mean(nearest == true) > 0.98


@pytest.mark.parametrize(
    ("n", "d", "neighbors", "method"),
    [
        (20_000, 16, "auto", "approximate"),
        (20_000, 16, "exact", "exact"),
        (20_000, 3, "auto", "exact"),
        (8000, 12, "auto", "exact"),
        (10_000, 256, "auto", "approximate"),
        (10_000, 255, "auto", "exact"),
        (8000, 12, "approximate", "approximate"),
    ],
)
def test_the_choice_of_search(n, d, neighbors, method):
    points = vt.Points(topics(np.random.default_rng(8), n, d, 3))
    report = search_neighbors(points, 8, neighbors)[1]
    assert json.loads(json.dumps(report))["method"] == method
    assert report.get("recall", 1) >= 0.95
    assert ("recall" in report) == (method == "approximate")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda X: vt.Distances(vt.Points(X).condensed()), "points, and these are distances"),
        (lambda X: vt.Points(X, "cityblock"), "euclidean.*this is cityblock"),
        (lambda X: vt.Points(X, lambda a, b: abs(a - b).sum()), "this is <lambda>"),
        (lambda X: vt.Points(sparse.csr_array(X)), "these are sparse"),
        (lambda X: vt.Points(np.where(X > 9, np.nan, X), missing="pairwise"), "missing values"),
    ],
)
def test_what_cannot_be_approximated_is_refused_by_name_and_otherwise_exact(make, cause):
    data = make(topics(np.random.default_rng(9), 30))
    with pytest.raises(vt.InputError, match=cause):
        search_neighbors(data, 3, "approximate")
    assert search_neighbors(data, 3)[1] == {"method": "exact"}


def test_an_unknown_search_is_refused():
    with pytest.raises(vt.InputError, match="Did you mean 'approximate'"):
        search_neighbors(vt.Points(np.eye(3)), 1, "approx")


def test_similarities_choose_the_search_and_record_its_recall():
    X = topics(np.random.default_rng(10), 20_000, 16, 3)
    auto, exact = (vt.similarities(X, "cosine", 5, search=search) for search in ("auto", "exact"))
    shared = auto.source.matrix.multiply(exact.source.matrix).nnz
    assert shared >= 0.95 * exact.source.matrix.nnz
    assert vt.finest(auto).data_settings["recall"] >= 0.95
    assert "recall" not in vt.finest(exact).data_settings
    with pytest.raises(vt.InputError, match="give neighbors too"):
        vt.similarities(X, search="approximate")
    with pytest.raises(vt.InputError, match="search must be one of"):
        vt.similarities(X, neighbors=5, search="quick")


def test_the_shell_chooses_the_search_and_a_saved_tree_repeats_it(tmp_path):
    data, tree = str(tmp_path / "X.npy"), str(tmp_path / "tree.json")
    np.save(data, topics(np.random.default_rng(11), 8000, 12, 3))
    options = ["--kernel", "gaussian", "--neighbors", "5", "--search", "approximate"]
    result = CliRunner().invoke(main, ["optimize", data, *options, "-o", tree])
    assert result.exit_code == 0, result.output
    assert vt.read_tree(tree).data_settings["recall"] >= 0.95
    assert "--search approximate" in CliRunner().invoke(main, ["cost", tree, data]).stderr
