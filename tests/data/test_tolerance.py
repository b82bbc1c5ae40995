"""The default tolerance, against the clusters of exact values, found by brute force.

It must invent no cluster where exact values tie, and lose few of those that the values have.
"""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_wine

import validtree as vt

from oracles import cluster_sets, valid_clusters

X = np.array([[0], [1], [4], [10], [30], [32]])
X_CLUSTERS = {frozenset(members) for members in ([0, 1], [4, 5], [0, 1, 2], [0, 1, 2, 3])}


def found(table, metric="euclidean"):
    return cluster_sets(vt.finest(vt.Points(table, metric)))


def exact(table, metric):
    """Of small whole numbers, unequal distances differ by far more than this `rtol`."""
    distances = np.round(pdist(table.astype(np.float64), metric), 13)
    return valid_clusters(squareform(distances), rtol=1e-10)


def embeddings(noise):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(30, 384))[rng.integers(30, size=600)]
    vectors += noise * rng.normal(size=vectors.shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        *((embeddings(noise), "cosine") for noise in (0.5, 1, 3)),
        *((embeddings(1), name) for name in ("correlation", "euclidean", "cityblock")),
        (abs(embeddings(1)), "braycurtis"),
        *((load_wine().data.astype(np.float32), name) for name in ("correlation", "cosine")),
    ],
)
def test_narrow_types_keep_nearly_all_clusters(table, metric):
    expected, kept = exact(table, metric), found(table, metric)
    assert kept <= expected
    assert len(kept) >= 0.95 * len(expected) > 40


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"]
)
def test_rounding_invents_no_cluster(dtype, metric):
    """Whole numbers, full of ties, in units and from an origin that no float holds exactly."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        whole = rng.integers(1, 5, (12, rng.choice([3, 4, 8, 40])))
        whole = whole[np.ptp(whole, axis=1) > 0]
        offset = 0 if metric == "cosine" else rng.choice([0, 0.3, 7.7])
        table = (whole * rng.choice([0.1, 0.7, 1 / 3]) + offset).astype(dtype)
        assert found(table, metric) <= exact(whole, metric)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "table",
    [
        np.hstack([X, np.full((6, 1), 20240115)]).astype(np.float32),
        np.hstack([X / 10, np.full((6, 1), 20240115)]).astype(np.float32),
        np.hstack([X / 10, np.full((6, 1), 1.7e18)]),
        np.hstack([X / 10, 2**23 + (X > 20)]).astype(np.float32),
        X + 2**52,
        X + 2.0**52,
    ],
)
def test_constants_and_whole_numbers_have_no_rounding(table, form):
    assert found(form(table)) == found(form(table), "cityblock") == X_CLUSTERS


def test_a_constant_column_with_gaps():
    table = np.hstack([X / 10, X / 10, np.full((6, 1), 1.7e18)])
    table[0, 2] = np.nan
    assert cluster_sets(vt.finest(vt.Points(table, missing="pairwise"))) == X_CLUSTERS


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [("f2", 0), ("f2", 10), ("f4", 0), ("f4", 1000), ("f8", 0), ("f8", 1e6)],
)
@pytest.mark.parametrize("others", [0, 300])
def test_tenths_stay_a_star(dtype, offset, others):
    table = np.hstack([offset + np.array([[0.1], [0.2], [0.3]]), np.full((3, others), 0.7)])
    assert found(table.astype(dtype)) == set()


def test_counts_and_ranks_are_exact_in_any_type():
    steps = (np.arange(2000) < np.array([[0], [900], [1801]])).astype(np.float16)
    assert found(steps, "hamming") == {frozenset([0, 1])}
    assert found(embeddings(1), "spearman") == found(embeddings(1).astype(float), "spearman")


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_the_chunks_of_a_dask_array_change_nothing(dtype):
    da = pytest.importorskip("dask.array")
    table = np.hstack([np.arange(30)[:, None] / 10 + 5, np.full((30, 1), 1000.5)]).astype(dtype)
    chunked = vt.Points(da.from_array(table, chunks=(1, 1)))
    np.testing.assert_equal(tuple(chunked.rounding), tuple(vt.Points(table).rounding))
