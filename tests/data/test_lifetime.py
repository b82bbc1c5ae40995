"""What happens to data after it is made: its array changes, or it is pickled."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cityblock, pdist, squareform

import validtree as vt
from validtree.data.metrics.registry import NAMES


def table(n=12, d=4):
    return np.random.default_rng(0).random((n, d))


CHANGES = {
    "standardised": lambda X: np.subtract(X, X.mean(axis=0), out=X),
    "negated": lambda X: np.negative(X, out=X),
    "shuffled": lambda X: np.random.default_rng(0).shuffle(X),
    "two rows swapped": lambda X: X.__setitem__([4, 5], X[[5, 4]]),
    "one NaN": lambda X: X.put(7, np.nan),
    "last bit": lambda X: X.put(-1, np.nextafter(X.flat[-1], 0)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("n", [12, 40_000])
def test_any_change_to_points_is_refused(change, n):
    points = vt.Points(X := table(n), "cosine")
    CHANGES[change](X)
    with pytest.raises(vt.InputError, match=r"changed after these Points.*Points\(\.\.\.\) again"):
        vt.finest(points)


def test_every_verb_notices():
    points = vt.Points(X := table(), "cosine")
    similarities = vt.Similarities(S := 1 / (1 + pdist(X)))
    tree = vt.finest(points)
    X[3, 1] = S[5] = np.nan
    of_data = vt.finest, vt.is_ultrametric, vt.linkage, vt.robust, pickle.dumps
    of_both = vt.prune, vt.audit, vt.is_valid
    calls = [
        *((verb, data) for verb in of_data for data in (points, similarities)),
        *((verb, tree, data) for verb in of_both for data in (points, similarities)),
        *((verb, points) for verb in (vt.bootstrap, vt.similarities, vt.Points.condensed)),
        *((verb, similarities) for verb in (vt.optimize, vt.lower_bound, vt.generating_tree)),
        *((verb, tree, similarities) for verb in (vt.cost, vt.node_costs, vt.generates)),
        (vt.explain, [0, 1], points),
    ]
    for verb, *args in calls:
        with pytest.raises(vt.InputError, match="was changed"):
            verb(*args)


@pytest.mark.parametrize("kind", [vt.Points, vt.Distances, vt.Similarities])
@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_a_change_to_a_sparse_matrix_is_refused(kind, part):
    data = kind(matrix := sparse.csr_array(squareform(pdist(table()))))
    getattr(matrix, part)[3] = 10**6
    with pytest.raises(vt.InputError, match="was changed"):
        vt.finest(data)


def test_a_change_to_one_item_of_a_large_matrix_is_refused():
    data = vt.Distances(D := np.ones((2100, 2100)))
    D[1234] = D[:, 1234] = np.nan
    with pytest.raises(vt.InputError, match="was changed"):
        vt.finest(data)


def test_data_that_was_copied_stays_as_it_was():
    points = vt.Points(X := np.asfortranarray(table()))
    X[:] = np.nan
    np.testing.assert_array_equal(points.condensed(), vt.Points(table()).condensed())


def check_pickle(data):
    content = pickle.dumps(data, 2)
    names = [name for code, name, _ in pickletools.genops(content) if code.name == "GLOBAL"]
    own = [name.split()[1] for name in names if name.startswith("validtree")]
    assert own == [type(data).__name__]
    copy = pickle.loads(content)
    np.testing.assert_array_equal(copy.condensed(), data.condensed())
    np.testing.assert_equal(tuple(copy.rounding), tuple(data.rounding))
    assert (copy.labels, copy.annotations) == (data.labels, data.annotations)
    return copy


@pytest.mark.parametrize("metric", [*NAMES, cityblock])
def test_points_pickle_under_every_metric(metric):
    frame = pd.DataFrame(table(d=2), list("abcdefghijkl"), ["x", "y"])
    points = vt.Points(frame, metric, p=3 if metric == "minkowski" else None)
    assert check_pickle(points).features == ["x", "y"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: vt.Points(table() > 0.5, "hamming", annotations={"kind": list("ab") * 6}),
        lambda: vt.Points(table().astype(np.float16)),
        lambda: vt.Points(sparse.csr_array(table() > 0.5), "jaccard"),
        lambda: vt.Points(np.where(np.eye(12, 4), np.nan, table()), missing="pairwise"),
        lambda: vt.Distances(pdist(table()).astype(np.float16), list("abcdefghijkl")),
        lambda: vt.Distances(squareform(pdist(table())) > 0.5),
        lambda: vt.Distances([[0.0]]),
        lambda: vt.Similarities(table(4, 4), symmetrize="mean"),
        lambda: vt.Similarities(sparse.coo_array(np.tri(4, dtype=int)), symmetrize="max"),
    ],
)
def test_every_form_of_data_pickles(make):
    check_pickle(make())
