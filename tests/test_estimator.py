import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.estimator_checks import parametrize_with_checks

import validtree as vt

CENTRES = np.array([[0.0, 0], [12, 0], [6, 11]])
X, TRUTH = make_blobs(180, centers=CENTRES, random_state=0)
NEW = np.r_[CENTRES, [[200, 200]]]


@parametrize_with_checks([vt.ValidClustering()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def assert_predicts(model, new):
    expected = [np.bincount(model.labels_[group == TRUTH] + 1).argmax() - 1 for group in range(3)]
    assert sorted(expected) == [0, 1, 2]
    assert model.predict(new).tolist() == [*expected, -1]


@pytest.mark.parametrize(
    ("metric", "wrap"),
    [
        ("euclidean", np.asarray),
        ("euclidean", lambda rows: rows + 1e9),
        ("euclidean", sparse.csr_array),
        ("cityblock", np.asarray),
        ("precomputed", lambda rows: cdist(rows, X)),
    ],
)
def test_new_points_join_the_nearest_group_within_reach(metric, wrap):
    model = vt.ValidClustering(metric=metric).fit(wrap(X))
    assert model.n_clusters_ == 3
    assert np.array_equal(model.predict(wrap(X)), model.labels_)
    assert_predicts(model, wrap(NEW))


def test_a_neighbour_graph_is_precomputed_input():
    search = NearestNeighbors(n_neighbors=12, radius=2).fit(X)
    model = vt.ValidClustering(metric="precomputed").fit(search.kneighbors_graph(mode="distance"))
    assert_predicts(model, search.radius_neighbors_graph(NEW, mode="distance"))


def test_the_tree_is_the_verb_s_and_keeps_a_frame_s_labels():
    frame = pd.DataFrame(X, index=[f"s{i}" for i in range(len(X))], columns=["x", "y"])
    for method in "robust", "finest":
        tree = vt.ValidClustering(method).fit(frame).tree_
        assert tree == getattr(vt, method)(frame)
        assert tree.labels[0] == "s0"


def test_bad_settings_are_named():
    with pytest.raises(vt.InputError, match="Did you mean 'robust'"):
        vt.ValidClustering("robus").fit(X)
    with pytest.raises(vt.InputError, match="Pipeline"):
        vt.ValidClustering(metric="seuclidean").fit(X).predict(X)
