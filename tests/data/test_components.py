"""Principal components, against a plain singular value decomposition."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import validtree as vt


def counts(n, d):
    rng = np.random.default_rng(0)
    table = rng.poisson(rng.gamma(1, 2, (4, d))[np.arange(n) % 4]).astype(float)
    table[-1] = table[0]
    table[:, :2] = 0, 0.1
    return table


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(61, 20), (21, 60)])
def test_old_and_new_rows_are_projected_on_the_old_rows_axes(form, standardize, shape):
    both = counts(shape[0] + 5, shape[1])
    new, old = both[1:6], np.delete(both, np.s_[1:6], axis=0)
    logs = np.log1p(np.vstack([old, new]))[:, 2:]
    logs -= logs[:-5].mean(axis=0)
    logs /= logs[:-5].std(axis=0, ddof=1) if standardize else 1
    scores = logs @ np.linalg.svd(logs[:-5])[2][:4].T

    transform = ["log1p", "standardize"][: 1 + standardize]
    points = vt.Points(form(old), transform=transform, components=4)
    assert points.features == ["PC1", "PC2", "PC3", "PC4"]
    assert sparse.issparse(points.unprojected.table) == (form is not np.asarray)
    assert np.array_equal(points.values[0], points.values[-1])
    assert np.array_equal(pickle.loads(pickle.dumps(points)).values, points.values)
    np.testing.assert_allclose(points.with_new(form(new)).condensed(), pdist(scores), atol=1e-8)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda X: vt.Points(X, components=6), "fewer than the 9 items and the 6 varying"),
        (lambda X: vt.Points(X, components=0), "whole number"),
        (lambda X: vt.Points(X, "braycurtis", components=2), "not negative"),
        (lambda X: vt.Points(X, "gower", components=2), "do not apply"),
        (lambda X: vt.Points(X, components=2).with_new(X * np.nan), "new item 0 .* is missing"),
        (lambda X: vt.Points(X, components=2).transposed(), "without components"),
        (lambda X: vt.bootstrap(vt.Points(X, components=5)), "Leave components out"),
    ],
)
def test_what_has_no_meaning_is_refused(make, cause):
    with pytest.raises(vt.InputError, match=cause):
        make(counts(9, 8))


def test_a_saved_tree_repeats_the_projection_and_describes_the_features(tmp_path):
    table = counts(60, 20)
    np.save(tmp_path / "table.npy", table)
    points = vt.read(tmp_path / "table.npy", transform="log1p", most_variable=9, components=3)
    vt.write(vt.cluster(points), tmp_path / "tree.json")
    tree = vt.read_tree(tmp_path / "tree.json")
    assert vt.assign(tree, table, table + 1).equals(vt.assign(tree, points, table + 1))
    plain = vt.Points(table, transform="log1p", most_variable=9)
    assert vt.describe(tree, points, "features").equals(vt.describe(tree, plain, "features"))
