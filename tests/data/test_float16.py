"""A float16 table is read in place, and gives what its values give in float32."""

import pickle

import numpy as np
import pytest

import validtree as vt
from validtree.data.float16 import enable_float16
from validtree.neighbors.select import search_neighbors

pytestmark = pytest.mark.skipif(not enable_float16(), reason="this processor widens float16")


def table(n, d):
    rng = np.random.default_rng(0)
    X = 50 * rng.normal(size=(n, d)) + 3000 * rng.normal(size=(6, d))[np.arange(n) % 6]
    X[1::2, 0] = 1e-6 * rng.random(n // 2)  # subnormal
    X[::7] = X[0]
    return X.astype(np.float16)


def in_place_and_widened(X, metric):
    narrow, wide = vt.Points(X, metric), vt.Points(X, metric, missing="pairwise")
    assert np.shares_memory(narrow.values, X)
    assert wide.values.dtype == np.float32
    return narrow, wide


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize(("n", "d"), [(60, 5), (1200, 3), (1200, 27)])
def test_distances_tolerances_and_trees(metric, n, d):
    narrow, wide = in_place_and_widened(table(n, d), metric)
    np.testing.assert_array_equal(narrow.condensed(), wide.condensed())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(narrow)).condensed(), wide.condensed())
    np.testing.assert_equal(narrow.rounding, wide.rounding)
    np.testing.assert_array_equal(vt.finest(narrow).parent, vt.finest(wide).parent)


@pytest.mark.parametrize(
    "verb",
    [
        lambda points: vt.linkage(points, "ward"),
        lambda points: vt.linkage(points, "average"),
        lambda points: vt.linkage(points, "ward", connectivity="ordered"),
        lambda points: vt.describe(vt.finest(points), points, table="features").to_csv(),
        lambda points: vt.cluster(points).to_frame().to_csv(),
        lambda points: vt.assign(vt.finest(points), points, table(5, 9)).to_csv(),
        lambda points: vt.bootstrap(points, n_resamples=20).to_frame().to_csv(),
    ],
)
def test_verbs_that_read_the_features(verb):
    np.testing.assert_array_equal(*map(verb, in_place_and_widened(table(60, 9), "euclidean")))


def test_the_approximate_search():
    both = in_place_and_widened(table(10_000, 12), "cosine")
    narrow, wide = (search_neighbors(points, 5, "approximate") for points in both)
    np.testing.assert_equal(narrow, wide)
    assert narrow[1]["method"] == "approximate"
