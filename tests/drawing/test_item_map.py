"""The page's map of the items, against an exact decomposition."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.drawing.items.places import places_of
from validtree.drawing.report import content


def item_map(tree, data, coordinates):
    return content.item_map(places_of(tree, data, coordinates))


def mapped(data, names=None):
    tree = vt.Tree.from_clusters([], data.n_items).replace(annotations=data.annotations)
    return item_map(tree, data, names)


def assert_same_shape(found, expected):
    distances, exact = pdist(np.c_[found["x"], found["y"]]), pdist(expected)
    np.testing.assert_allclose(distances / distances.max(), exact / exact.max(), atol=0.005)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_points_get_their_first_two_principal_components(wrap):
    X = 50 + np.random.default_rng(0).normal(size=(80, 30)) * np.r_[9, 5, np.ones(28)]
    left, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    found = mapped(vt.Points(wrap(X)))
    assert_same_shape(found, left[:, :2] * singular[:2])
    assert found["names"][0] == f"PC1 ({singular[0] ** 2 / (singular**2).sum():.1%})"


def test_objects_get_principal_coordinates():
    X = np.random.default_rng(0).random((120, 2)) * [3, 1]
    places = [complex(*row) for row in X]
    assert_same_shape(mapped(vt.Points(places, lambda a, b: abs(a - b))), X)


def test_communities_get_the_principal_coordinates_of_their_dissimilarity():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.2, 40, 12), (70, 12))
    centring = np.eye(70) - 1 / 70
    products = -centring @ squareform(pdist(counts, "braycurtis")) ** 2 @ centring / 2
    values, vectors = np.linalg.eigh(products)
    places = places_of(vt.Tree.from_clusters([], 70), vt.Points(counts, "braycurtis"), None).values
    np.testing.assert_allclose(abs(places), abs(vectors * abs(values) ** 0.5)[:, :-3:-1])


def test_a_map_of_components_may_be_by_their_features():
    table = pd.DataFrame(np.random.default_rng(0).random((9, 4)), columns=list("abcd"))
    points = vt.Points(table, components=2)
    places = places_of(vt.Tree.from_clusters([], 9), points, ["c", "PC2"]).values
    assert np.array_equal(places, np.c_[table["c"], points.values[:, 1]])


def test_named_columns_may_have_gaps_but_no_text():
    notes = {"u": ["1", "", "3"], "v": [5, 6, 7], "kind": list("abc")}
    data = vt.Distances([1.0, 2, 3], annotations=notes)
    assert mapped(data) is None
    assert mapped(data, ["u", "v"])["x"].tolist() == [0, -1, 1000]
    for names, message in (["u", "kind"], "holds text"), (["u"], "two columns"), ("uw", "one of"):
        with pytest.raises(vt.InputError, match=message):
            mapped(data, names)


def test_identical_points_share_one_place():
    assert not mapped(vt.Points(np.ones((5, 3))))["x"].any()


def test_cells_stand_on_their_umap_unless_another_key_is_named():
    rng = np.random.default_rng(0)
    obsm = {key: rng.normal(size=(5, 2)) for key in ("X_tsne", "X_umap")}
    data = vt.Points(pytest.importorskip("anndata").AnnData(rng.random((5, 3)), obsm=obsm))
    for wanted, key in (None, "X_umap"), ("X_tsne", "X_tsne"):
        np.testing.assert_array_equal(places_of(vt.finest(data), data, wanted).values, obsm[key])
