import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.objectives.bandwidth import median_bandwidth

X = np.random.default_rng(0).normal(size=(30, 3))
D = pdist(X)


@pytest.mark.parametrize("data", [X, vt.Distances(D)])
def test_dense_kernels(data):
    for bandwidth, width in (None, np.median(D)), (0.5, 0.5):
        found = vt.similarities(data, bandwidth=bandwidth).condensed()
        np.testing.assert_allclose(found, np.exp(-(D**2) / (2 * width**2)))
    np.testing.assert_allclose(vt.similarities(data, "shift").condensed(), D.max() - D, atol=1e-14)


def test_cosine_maps_opposite_to_zero_and_alike_to_one():
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    expected = squareform((1 + unit @ unit.T) / 2, checks=False)
    np.testing.assert_allclose(vt.similarities(X, "cosine").condensed(), expected)


@pytest.mark.parametrize(("kernel", "metric"), [("gaussian", "euclidean"), ("cosine", "cosine")])
@pytest.mark.parametrize("k", [1, 4, 100])
def test_neighbours_are_kept_in_either_direction(kernel, metric, k):
    near = squareform(pdist(X, metric)).argsort(axis=1).argsort(axis=1) <= k
    width = {"bandwidth": 2.0} if kernel == "gaussian" else {}
    full = vt.similarities(X, kernel, **width).condensed()
    found = vt.similarities(X, kernel, k, **width).condensed()
    np.testing.assert_allclose(found, full * squareform(near | near.T, checks=False))


def test_shift_lifts_negative_similarities_and_keeps_names():
    given = vt.Similarities([-1, 0.5, 0], list("xyz"), annotations={"type": list("ppq")})
    shifted = vt.similarities(given, "shift")
    assert shifted.condensed().tolist() == [0, 1.5, 1]
    assert (shifted.labels, shifted.annotations) == (given.labels, given.annotations)


@pytest.mark.parametrize("neighbors", [None, 2])
def test_absent_distances_become_zero_and_zero_distances_one(neighbors):
    stored = sparse.coo_array(([0.0, 2.0], ([0, 1], [1, 2])), (3, 3))
    for data in vt.Distances(stored, symmetrize="min"), vt.Distances([0, np.inf, 2]):
        found = vt.similarities(data, neighbors=neighbors).condensed()
        np.testing.assert_allclose(found, [1, 0, np.exp(-0.5)])


@pytest.mark.parametrize("neighbors", [None, 2])
def test_one_item_and_identical_items(neighbors):
    assert vt.similarities(np.ones((1, 2)), neighbors=neighbors).n_items == 1
    assert vt.similarities(np.ones((3, 2)), neighbors=neighbors).condensed().tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (X, {"kernel": "gauss"}, "Did you mean 'gaussian'"),
        (X, {"neighbors": 0}, "whole number from 1"),
        (X, {"bandwidth": -1}, "positive number"),
        (X, {"kernel": "cosine", "bandwidth": 1}, "Gaussian kernel only"),
        (X, {"kernel": "shift", "neighbors": 3}, "needs all pairs"),
        (vt.Distances(D), {"kernel": "cosine"}, "needs points"),
        (vt.Similarities(D), {}, "similarities already"),
    ],
)
def test_bad_settings_are_refused(data, settings, message):
    with pytest.raises(vt.InputError, match=message):
        vt.similarities(data, **settings)


@pytest.mark.parametrize("sample_size", [1, 7, 100, 2**16])
def test_the_default_bandwidth_is_the_exact_median_however_a_sample_misleads(sample_size):
    rng = np.random.default_rng(3)
    for count in rng.integers(10, 400, 20):
        y = rng.choice([0, 1, 2, 2, np.inf, *rng.random(9)], count)
        assert median_bandwidth(y, sample_size) == np.median(y[(y > 0) & (y < np.inf)])


@pytest.mark.parametrize("kernel", ["gaussian", "cosine"])
def test_similarities_are_matched_to_trees_as_their_data_is(kernel):
    data = vt.Points(X)
    data.match_by = "index"
    assert vt.similarities(data, kernel).match_by == "index"


def test_a_tree_remembers_how_its_similarities_were_made():
    def settings(*arguments, **keywords):
        data = vt.similarities(vt.Points(X[:6], "minkowski", p=3), *arguments, **keywords)
        return vt.optimize(data).data_settings

    gaussian = {"metric": "minkowski", "p": 3, "kernel": "gaussian"}
    assert settings(neighbors=2, bandwidth=0.5) == gaussian | {"neighbors": 2, "bandwidth": 0.5}
    assert settings("cosine") == {"metric": "cosine", "kernel": "cosine"}
