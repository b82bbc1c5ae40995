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


@pytest.mark.filterwarnings("ignore:n_clusters and min_size")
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
        ("seuclidean", np.asarray),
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
    with pytest.warns(UserWarning, match='need method="cluster"'):
        vt.ValidClustering(n_clusters=3).fit(X)


def with_gaps():
    """Six features that repeat the two, with a gap in every third row."""
    wide, gaps = np.tile(X, 3), np.zeros((len(X), 6), bool)
    gaps[::3, 0] = True
    return np.ma.array(np.where(gaps, -999, wide), mask=gaps)


def test_what_is_masked_is_missing():
    masked = with_gaps()
    with pytest.raises(vt.InputError, match="missing"):
        vt.ValidClustering().fit(masked)
    expected = vt.robust(vt.Points(masked, missing="pairwise"))
    for table in masked, masked.filled(np.nan), vt.Points(masked, missing="pairwise"):
        model = vt.ValidClustering(missing="pairwise").fit(table)
        assert model.tree_ == expected
        assert_predicts(model, np.ma.array(np.tile(NEW, 3), mask=np.eye(4, 6)))


def test_data_from_a_file_brings_its_metric_and_names(tmp_path):
    pd.DataFrame(X, columns=["x", "y"]).to_csv(tmp_path / "x.csv", index=False)
    data = vt.read(tmp_path / "x.csv", metric="cityblock")
    model = vt.ValidClustering().fit(data)
    assert np.array_equal(model.tree_.height, vt.robust(data).height)
    assert np.array_equal(model.predict(data), model.labels_)
    assert_predicts(model, pd.DataFrame(NEW, columns=["x", "y"]))
    with pytest.raises(vt.InputError, match="their own measure"):
        vt.ValidClustering(metric="cosine").fit(data)


def test_infinite_distances_and_similarities():
    def far(rows):
        return np.where(cdist(rows, X) > 15, np.inf, cdist(rows, X))

    model = vt.ValidClustering(metric="precomputed").fit(far(X))
    assert model.tree_ == vt.robust(vt.Distances(far(X)))
    assert_predicts(model, far(NEW))
    assert_predicts(vt.ValidClustering().fit(vt.Distances(far(X))), far(NEW))
    assert_predicts(vt.ValidClustering().fit(vt.Similarities(-cdist(X, X))), -cdist(NEW, X))


def test_a_distance_matrix_is_not_taken_for_points():
    with pytest.raises(vt.InputError, match="Distances"):
        vt.ValidClustering().fit(cdist(X, X))


@pytest.mark.parametrize("method", ["robust", "finest"])
def test_it_answers_as_the_verbs_do(method):
    table, new = X.copy(), np.random.default_rng(0).uniform(-8, 20, (200, 2))
    model = vt.ValidClustering(method).fit(table)
    table[:] = 0
    assert model.predict(new).tolist() == vt.assign(model.tree_, X, new).group.tolist()
    central = vt.describe(model.tree_, X).representative.astype(int)
    assert np.array_equal(model.medoids_, X[central])
    assert np.array_equal(model.labels_[model.medoid_indices_], range(model.n_clusters_))
    assert not model.probabilities_[model.labels_ < 0].any()
    assert 0 <= model.probabilities_.min() <= model.probabilities_.max() == 1


def test_a_matrix_gives_the_medoids_and_probabilities_of_its_points():
    model, of_points = vt.ValidClustering(metric="precomputed"), vt.ValidClustering().fit(X)
    assert not hasattr(model, "probabilities_")
    model.fit(cdist(X, X))
    assert np.array_equal(model.medoid_indices_, of_points.medoid_indices_)
    np.testing.assert_allclose(model.probabilities_, of_points.probabilities_)
    assert not hasattr(model, "medoids_")
    edge = cdist(X, CENTRES).min(axis=1) > 2.5
    assert model.probabilities_[edge].mean() < model.probabilities_[~edge].mean() - 0.1


def test_a_mixed_frame_is_taken_as_it_is():
    frame = pd.DataFrame(X, columns=["x", "y"]).assign(site=np.array(list("abc"))[TRUTH])
    new = pd.DataFrame(NEW, columns=["x", "y"]).assign(site=list("abcd"))
    model = vt.ValidClustering(metric="gower").fit(frame)
    assert_predicts(model, new)
    assert sorted(model.medoids_.site) == list("abc")


def malformed(form):
    matrix = sparse.csr_array(X).asformat(form)
    (matrix.row if form == "coo" else matrix.indices)[3] = 10**6
    return matrix


@pytest.mark.parametrize(
    ("table", "message"),
    [
        *((malformed(form), "malformed") for form in ("csr", "csc", "coo")),
        (pd.DataFrame({"x": X[:, 0], "code": "001"}), "'code' is not numeric"),
        (pd.DataFrame({"x": X[:, 0], "code": pd.Categorical(TRUTH)}), "categorical"),
        (X.astype(str).astype(object), "holds text"),
    ],
)
def test_input_is_checked_before_scikit_learn_converts_it(table, message):
    for call in vt.ValidClustering().fit, vt.ValidClustering().fit(X).predict:
        with pytest.raises(vt.InputError, match=message):
            call(table)


def test_a_pair_that_is_listed_twice_is_not_added_up():
    twice = sparse.coo_array(([1.0, 1, 2], ([0, 0, 1], [1, 1, 2])), (3, 3))
    with pytest.raises(vt.InputError, match="listed twice"):
        vt.ValidClustering("finest", metric="precomputed").fit(twice)


def test_the_cluster_method_gives_every_item_a_group():
    settings = {"n_clusters": 4, "min_size": 10, "neighbors": "exact"}
    model = vt.ValidClustering("cluster", random_state=3, **settings).fit(X)
    tree = vt.cluster(X, seed=3, **settings)
    assert (model.n_clusters_, model.labels_.tolist()) == (4, tree.groups().tolist())
    assert np.array_equal(model.probabilities_, tree.values["strength"][: len(X)])
    assert np.array_equal(model.medoid_indices_, tree.values["representative"][tree.group_nodes()])
    for state in None, np.random.RandomState(0):
        assert_predicts(vt.ValidClustering("cluster", random_state=state).fit(X), NEW)
    for method in "cluster", "robust":
        with pytest.raises(vt.InputError, match="neighbors"):
            vt.ValidClustering(method, neighbors="near").fit(X)
