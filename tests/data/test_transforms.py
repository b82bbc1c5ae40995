"""Transforms, the choice of features, new rows, and metric functions on objects."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist, pdist, squareform

import validtree as vt

COUNTS = np.random.default_rng(0).poisson(np.arange(1, 8), (25, 7)) * 1.0
OLD, NEW = COUNTS[:20], COUNTS[20:]
DEFINITIONS = {
    "log1p": lambda X: np.log(1 + X),
    "lognormalize": lambda X: np.log(1 + X / X.sum(axis=1)[:, None] * np.median(OLD.sum(axis=1))),
    "sqrt": np.sqrt,
    "hellinger": lambda X: np.sqrt(X / X.sum(axis=1, keepdims=True)),
    "clr1p": lambda X: np.log((X + 1) / stats.gmean(X + 1, axis=1, keepdims=True)),
    "standardize": lambda X: (X - OLD.mean(axis=0)) / OLD.std(axis=0, ddof=1),
}


def from_new_to_old(points, new):
    both = points.with_new(new)
    return both.source.tile(np.arange(points.n_items, both.n_items), np.arange(points.n_items))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_transform_follows_its_definition_for_old_and_new_rows(name, form):
    points, define = vt.Points(form(OLD), transform=name), DEFINITIONS[name]
    np.testing.assert_allclose(points.condensed(), pdist(define(OLD)))
    for new in NEW, sparse.csr_array(NEW):
        np.testing.assert_allclose(from_new_to_old(points, new), cdist(define(NEW), define(OLD)))
    assert np.array_equal(sparse.csr_array(points.original.table).toarray(), OLD)


def test_log_ratios_ignore_each_rows_total():
    scaled = (OLD + 1) * np.arange(1, 21)[:, None]
    found = vt.Points(scaled, transform="clr").values
    np.testing.assert_allclose(found, DEFINITIONS["clr1p"](OLD), atol=1e-14)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_features_are_chosen_after_the_logarithm_and_before_standardizing(form):
    points = vt.Points(form(OLD), transform=["log1p", "standardize"], most_variable=3)
    kept = np.sort(np.argsort(-np.log1p(OLD).var(axis=0))[:3])
    assert points.features == list(map(str, kept))
    assert np.array_equal(points.kept_features, kept)
    old, new = np.log1p(OLD[:, kept]), np.log1p(NEW[:, kept])
    expected = cdist(new, old, "seuclidean", V=old.var(axis=0, ddof=1))
    np.testing.assert_allclose(from_new_to_old(pickle.loads(pickle.dumps(points)), NEW), expected)
    table, options = points.portable()
    some = vt.Points(table[:3], **options).condensed()
    assert np.array_equal(squareform(some), squareform(points.condensed())[:3, :3])
    settings = vt.finest(points).data_settings
    assert (settings["transform"], settings["most_variable"]) == ("log1p,standardize", 3)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("seuclidean", {"V": OLD.var(axis=0, ddof=1)}),
        ("mahalanobis", {"VI": np.linalg.inv(np.cov(OLD.T))}),
        ("cosine", {}),
    ],
)
def test_new_rows_leave_the_scale_as_it_was(metric, options):
    found = from_new_to_old(vt.Points(OLD, metric), NEW)
    np.testing.assert_allclose(found, cdist(NEW, OLD, metric, **options))


@pytest.mark.parametrize(("metric", "expected"), [("cosine", "cosine"), ("cityblock", "euclidean")])
def test_the_prepared_features_become_items(metric, expected):
    frame = pd.DataFrame(OLD, [f"s{at}" for at in range(20)], list("abcdefg"))
    samples = vt.Points(frame, metric, transform="sqrt", most_variable=4)
    genes = samples.transposed()
    assert (list(genes.labels), genes.features) == (samples.features, list(frame.index))
    np.testing.assert_allclose(genes.condensed(), pdist(frame[samples.features].T ** 0.5, expected))
    genes = vt.Points(sparse.csr_array(OLD)).transposed("braycurtis")
    np.testing.assert_allclose(genes.condensed(), pdist(OLD.T, "braycurtis"))
    with pytest.raises(vt.InputError, match="table of numbers"):
        vt.Points(frame, "gower").transposed()


def test_new_rows_of_booleans():
    found = from_new_to_old(vt.Points(OLD > 2, "hamming"), NEW > 2)
    np.testing.assert_allclose(found, cdist(NEW > 2, OLD > 2, "hamming"))


def test_new_columns_are_matched_by_name():
    points = vt.Points(pd.DataFrame(OLD, columns=list("abcdefg")))
    new = pd.DataFrame(NEW, list("vwxyz"), list("abcdefg")).iloc[:, ::-1]
    for given in new.assign(note="text"), vt.Points(new, transform="standardize"):
        np.testing.assert_allclose(from_new_to_old(points, given), cdist(NEW, OLD))
        assert points.with_new(given).labels[20:] == tuple("vwxyz")
    with pytest.raises(vt.InputError, match="lack 1 column: 'c'"):
        points.with_new(new.drop(columns="c"))
    with pytest.raises(vt.InputError, match="have 6 columns, and the data has 7"):
        points.with_new(NEW[:, 1:])


def test_new_rows_get_the_means_and_deviations_of_a_file(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,10\n3,NA\n5,30\n")
    points = vt.read(tmp_path / "a.csv", standardize=True, missing="mean")
    assert points.with_new([[7, np.nan]]).values.tolist() == [[-1, -1], [0, 0], [1, 1], [2, 0]]
    assert points.original.names == ["x", "y"]


def test_a_transform_keeps_the_ties_of_float32():
    points = vt.Points(np.float32([[0.1], [0.2], [0.3]]), transform="standardize")
    assert vt.finest(points) == vt.Tree([3, 3, 3, 3])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, 0], [1, 2]], {"transform": "clr"}, "item 0 in column 1 is not above 0.*clr1p"),
        ([[1, 2], [-1, 2]], {"transform": "log1p"}, "item 1 in column 0 is negative"),
        ([[1, 2], [0, 0]], {"transform": "hellinger"}, "row of item 1 is all zeros"),
        ([[1, 2], [np.inf, 0]], {"transform": "hellinger"}, "item 1 in column 0 is infinite"),
        ([[1, 2], [np.nan, 1]], {"transform": "standardize"}, "item 1 in column 0 is missing"),
        ([[1, 2], [0, 0]], {"transform": "lognormalize"}, "row of item 1 is all zeros"),
        ([[1, 2], [-1, 2]], {"transform": "sqrt"}, "item 1 in column 0 is negative"),
        (OLD, {"transform": np.log}, "takes names"),
        (OLD, {"metric": "hellinger"}, "Set transform to 'hellinger'"),
        (OLD, {"transform": "log"}, "Did you mean 'log1p'"),
        (OLD, {"transform": "standardize,log1p"}, "Only standardize can follow"),
        (OLD, {"transform": "clr1p", "metric": "braycurtis"}, "not negative"),
        (OLD, {"most_variable": 0}, "whole number from 1"),
        (OLD, {"use_rep": "X"}, "AnnData only"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.Points(table, **options)


def unshared(a, b):
    return len(set(a) ^ set(b))


@pytest.mark.parametrize("kind", [str, set, lambda word: list(map(ord, word))])
def test_a_metric_function_takes_any_objects(kind):
    items = list(map(kind, ["cat", "cart", "act", "dog", "good", "gods"]))
    square = [[unshared(a, b) for b in items] for a in items]
    points = vt.Points(items, unshared, labels=range(6))
    assert vt.finest(points) == vt.finest(vt.Distances(square, range(6)))
    assert from_new_to_old(points, items[:1]).tolist() == square[:1]
    table, options = points.portable()
    assert vt.Points(table[[0, 3]], **options).condensed().tolist() == [6]


def test_texts_label_themselves():
    assert vt.Points(["cat", "dog"], unshared).labels == ("cat", "dog")
    assert vt.Points(pd.Series({"a": "cat", "b": "dog"}), unshared).labels == ("a", "b")


def test_raw_counts_are_noted_and_pixels_and_logarithms_are_not(tmp_path):
    rng = np.random.default_rng(0)
    reads = rng.lognormal(3, 2, (6, 1200))
    np.save(path := tmp_path / "table.npy", reads)
    with pytest.warns(vt.ReadWarning, match="raw counts.*transform='lognormalize'"):
        vt.read(path, standardize=True)
    with warnings.catch_warnings(action="error"):
        vt.read(path, transform="none", standardize=True)
        vt.read(path, metric="spearman")
        for at, table in enumerate([np.log1p(reads), rng.integers(0, 2**16, reads.shape)]):
            np.save(path := tmp_path / f"{at}.npy", table)
            vt.read(path)
