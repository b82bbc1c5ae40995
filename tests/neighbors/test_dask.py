"""On a real cluster of worker processes, on the loopback interface."""

import os
import signal

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.cli.main import main
from validtree.neighbors.approximate.search import ApproximateSearch, Effort
from validtree.neighbors.approximate.store import LocalStore
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.cell_bounds import Pruning
from validtree.neighbors.brute.tiles import tiles_for
from validtree.neighbors.dask import shards
from validtree.neighbors.dask.index import DaskIndex
from validtree.neighbors.dask.store import DaskStore
from validtree.neighbors.select import search_neighbors
from validtree.neighbors.spanning import minimum_spanning_tree
from validtree.runtime.parallel import job
from validtree.validity.criterion import criterion_for
from validtree.validity.hierarchy.finest import valid_hierarchy

import oracles
from samples import SHAPES, groups

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=2, **options) as client:
        yield client


def small_index(points, client):
    return DaskIndex(points, client, n_shards=3, pruning=Pruning(min_items=600, min_cell_size=8))


def finest_by(index, points, **settings):
    return vt.Tree(*valid_hierarchy(index, criterion_for(points, **settings), points.stretch))


def assert_identical(tree, other):
    np.testing.assert_array_equal(tree.parent, other.parent)
    np.testing.assert_array_equal(tree.height, other.height)


@pytest.mark.parametrize(
    ("metric", "lazy", "vote_rounds"),
    [("euclidean", False, (4, 8)), ("correlation", True, ()), ("seuclidean", False, (1,))],
)
def test_approximate_lists_equal_the_local_ones(client, metric, lazy, vote_rounds):
    rng = np.random.default_rng(0)
    X = np.round(3 * rng.normal(size=(2500, 9))).astype(np.float32)
    X[rng.random(len(X)) < 0.2] = X[0]
    effort = Effort(cell_size=16, vote_rounds=vote_rounds, max_ungrouped=64)
    points = vt.Points(X, metric)
    store = LocalStore(points.source, np.arange(len(X)))
    local = ApproximateSearch(store, BlockIndex(tiles_for(points.source)), 0, effort)
    index = small_index(vt.Points(da.from_array(X, (700, 5)), metric) if lazy else points, client)
    remote = ApproximateSearch(DaskStore(index.shards), index, 0, effort)
    np.testing.assert_equal(remote.neighbors(6), local.neighbors(6))
    assert remote.recall == local.recall >= 0.95


def test_a_dask_array_is_searched_approximately_without_being_fetched(client, monkeypatch):
    X = groups(np.random.default_rng(0), 20_000, 16)
    expected = search_neighbors(vt.Points(X), 5)
    points = vt.Points(da.from_array(X, (3000, 16)))
    monkeypatch.setattr(vt.Points, "loaded", lambda _: pytest.fail("fetched"))
    with job(client=client):
        np.testing.assert_equal(search_neighbors(points, 5), expected)
    assert expected[1]["method"] == "approximate"


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tree_follows_the_definition_and_its_edges_equal_the_local_ones(client, shape):
    points = vt.Points(shape(np.random.default_rng(0), 700, 12))
    index = small_index(points, client)
    tree = finest_by(index, points, rtol=0)
    assert oracles.cluster_sets(tree) == oracles.valid_clusters(squareform(points.condensed()))
    assert_identical(tree, vt.finest(points, rtol=0))
    edges = index.minimum_spanning_tree()
    np.testing.assert_array_equal(edges.length, minimum_spanning_tree(points).length)


@pytest.mark.parametrize(
    ("form", "metric"),
    [(np.asarray, "seuclidean"), (sparse.csr_array, "cosine"), (np.round, "jaccard")],
)
def test_other_metrics(client, form, metric):
    points = vt.Points(form(groups(np.random.default_rng(1), 400, 9) - 1), metric)
    assert_identical(finest_by(small_index(points, client), points), vt.finest(points))


def test_a_dask_array_is_never_gathered(client, monkeypatch):
    X = groups(np.random.default_rng(2), 1100, 12)
    lazy, expected = da.from_array(X, chunks=(200, 5)), vt.finest(X)
    assert_identical(vt.finest(lazy), expected)
    assert_identical(vt.finest(lazy[:, :2], client=client), vt.finest(X[:, :2]))
    monkeypatch.delattr(vt.Points, "loaded")
    monkeypatch.delattr("validtree.data.lazy.LazyRows._fetch")
    assert_identical(vt.prune(expected, lazy, client=client), expected)


def test_a_fault_in_a_dask_array_is_named(client):
    X = np.ones((600, 3))
    X[431, 2] = np.nan
    with pytest.raises(vt.InputError, match=r"431.* column 2"):
        vt.Points(da.from_array(X, chunks=200))


def test_robust(client):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(450, 12)) + 6 * rng.normal(size=(3, 12))[np.arange(450) % 3]
    expected = vt.robust(X)
    assert len(expected.cluster_nodes) >= 3
    for points in X, da.from_array(X, chunks=150):
        assert_identical(vt.robust(points, client=client), expected)


def test_bootstrap(client):
    X = np.random.default_rng(4).normal(size=(12, 30))
    assert vt.bootstrap(X, 20, client=client).to_frame().equals(vt.bootstrap(X, 20).to_frame())


def test_the_scheduler_option(client, tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", groups(np.random.default_rng(5), 1100, 12))
    command = ["finest", str(tmp_path / "X.npy"), "--format", "newick"]
    sent, send = [], shards.send
    monkeypatch.setattr(shards, "send", lambda to, rows: sent.append(to) or send(to, rows))
    remote = CliRunner().invoke(main, [*command, "--scheduler", client.scheduler.address])
    assert sent, remote.stderr
    assert remote.stdout == CliRunner().invoke(main, command).stdout


def test_shards_are_sent_once_and_a_killed_worker_changes_nothing(client, monkeypatch):
    X, sent, results = groups(np.random.default_rng(3), 1500, 12), [], []
    victim = next(iter(client.run(os.getpid).values()))
    send, run_remotely = shards.send, shards.run_remotely

    def run_and_kill(client, tasks, prepare, collect, title):
        def collect_and_kill(*result):
            results.append(collect(*result))
            if len(results) == 3:
                os.kill(victim, signal.SIGTERM)

        run_remotely(client, tasks, prepare, collect_and_kill, title)

    monkeypatch.setattr(shards, "run_remotely", run_and_kill)
    monkeypatch.setattr(shards, "send", lambda to, rows: sent.append(len(rows)) or send(to, rows))
    assert_identical(vt.finest(X, client=client), vt.finest(X))
    assert sum(sent) == len(X)
    assert victim not in client.run(os.getpid).values()
