"""Between a k-d tree and the approximate search, the data decides, and not its width alone."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import validtree as vt
from validtree.neighbors.select import search_neighbors


def in_ten_features(dimension):
    rng = np.random.default_rng(0)
    return (
        rng.normal(size=(40_000, dimension))
        @ np.linalg.qr(rng.normal(size=(10, 10)))[0][:dimension]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_points_that_suit_a_kd_tree_are_searched_exactly(metric):
    X = in_ten_features(4)
    found, report = search_neighbors(vt.Points(X, metric), 5)
    assert report == {"method": "exact"}
    X /= np.linalg.norm(X, axis=1, keepdims=True) if metric == "cosine" else 1
    np.testing.assert_array_equal(found.index[:500], KDTree(X).query(X[:500], 6)[1][:, 1:])


def test_points_that_fill_as_many_features_are_searched_approximately():
    assert search_neighbors(vt.Points(in_ten_features(10)), 5)[1]["method"] == "approximate"


def test_a_user_who_asks_for_the_approximate_search_gets_it():
    report = search_neighbors(vt.Points(in_ten_features(4)), 5, "approximate")[1]
    assert report["method"] == "approximate"
