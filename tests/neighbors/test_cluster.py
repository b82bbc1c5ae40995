"""On a real cluster of worker processes, on the loopback interface."""

import os
import signal

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse

import validtree as vt
from validtree.cli.main import main
from validtree.neighbors.dask import index as shards
from validtree.neighbors.spanning import minimum_spanning_tree
from validtree.runtime.parallel import job

from samples import SHAPES, groups

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=2, **options) as client:
        yield client


@pytest.fixture(autouse=True)
def few_shards(monkeypatch):
    monkeypatch.setattr(shards, "_TASKS_PER_THREAD", 2)
    monkeypatch.setattr(shards.ShardRoute, "floors_from", 600)
    monkeypatch.setattr("validtree.neighbors.brute.cell_bounds._SMALLEST_CELL", 8)
    monkeypatch.setattr("validtree.validity.hierarchy.finest.FEW_ITEMS", 1)


def assert_identical(tree, other):
    np.testing.assert_array_equal(tree.parent, other.parent)
    np.testing.assert_array_equal(tree.height, other.height)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tree_and_its_edges_equal_the_local_ones(client, shape):
    points = vt.Points(shape(np.random.default_rng(0), 700, 12))
    assert_identical(vt.finest(points, client=client), vt.finest(points))
    with job(client=client):
        edges = minimum_spanning_tree(points)
    np.testing.assert_array_equal(edges.length, minimum_spanning_tree(points).length)


@pytest.mark.parametrize(
    ("form", "metric"),
    [(np.asarray, "seuclidean"), (sparse.csr_array, "cosine"), (np.round, "jaccard")],
)
def test_other_metrics(client, form, metric):
    points = vt.Points(form(groups(np.random.default_rng(1), 400, 9) - 1), metric)
    assert_identical(vt.finest(points, client=client), vt.finest(points))


def test_a_dask_array_is_never_gathered(client, monkeypatch):
    X = groups(np.random.default_rng(2), 900, 12)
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
    np.save(tmp_path / "X.npy", groups(np.random.default_rng(5), 400, 12))
    command = ["finest", str(tmp_path / "X.npy"), "--format", "newick"]
    sent, send = [], shards.send
    monkeypatch.setattr(shards, "send", lambda to, rows: sent.append(to) or send(to, rows))
    remote = CliRunner().invoke(main, [*command, "--scheduler", client.scheduler.address])
    assert sent, remote.stderr
    assert remote.stdout == CliRunner().invoke(main, command).stdout


def test_shards_are_sent_once_and_a_killed_worker_changes_nothing(client, monkeypatch):
    X, sent, results = groups(np.random.default_rng(3), 1500, 12), [], []
    victim = next(iter(client.run(os.getpid).values()))
    send, enlist_all = shards.send, shards.enlist_all

    def enlist_and_kill(*args):
        results.append(enlist_all(*args))
        if len(results) == 3:
            os.kill(victim, signal.SIGTERM)

    monkeypatch.setattr(shards, "enlist_all", enlist_and_kill)
    monkeypatch.setattr(shards, "send", lambda to, rows: sent.append(len(rows)) or send(to, rows))
    assert_identical(vt.finest(X, client=client), vt.finest(X))
    assert sum(sent) == len(X)
    assert victim not in client.run(os.getpid).values()
