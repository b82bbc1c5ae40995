"""Gower's distance and counts of mismatches, against their definitions and R's `daisy`."""

import os
import pickle
import shutil
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.data.features.spelling import plain_spelling

RATINGS = ["none", "low", "fair", "good", "best"]
WEIGHTS = {"age": 2.5, "colour": 0.5, "smoker": 3}


def survey(n, seed=0, gaps=0.15):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 30, n).astype(float),
            "colour": pd.Series(rng.choice(["red", "blue", "green"], n), dtype=object),
            "rating": pd.Categorical(rng.choice(["low", "fair", "best"], n), RATINGS, ordered=True),
            "smoker": pd.array(rng.random(n) < 0.4, dtype="boolean"),
            "region": pd.Categorical(rng.integers(1, 5, n)),
        }
    )
    return frame.mask(rng.random(frame.shape) < gaps).assign(wave=3, size=rng.random(n), k=-1.0)


def gower(a, b, old, weights):
    """The definition, with the ranges of `old`."""
    total = counted = 0.0
    for name, column in old.items():
        x, y = a[name], b[name]
        if pd.isna(x) or pd.isna(y) or (name == "smoker" and not (x or y)):
            continue
        if name == "rating":
            x, y, column = RATINGS.index(x), RATINGS.index(y), column.dropna().cat.codes
        if name in ("colour", "smoker", "region"):
            difference = x != y
        else:
            difference = min(abs(x - y) / (column.max() - column.min() or 1), 1)
        total += weights.get(name, 1) * difference
        counted += weights.get(name, 1)
    return total / counted


def gower_matrix(frame, old, weights):
    return [gower(a, b, old, weights) for a, b in combinations(frame.to_dict("records"), 2)]


def calls(n, d, n_alleles, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.integers(1, n_alleles + 1, (n, d)).astype(float)
    table[:, ::5] = 7  # features in which no two items differ
    return np.where(rng.random((n, d)) < 0.1, np.nan, table)


def mismatches(table):
    return [np.sum(abs(a - b) > 0) for a, b in combinations(table, 2)]


@pytest.mark.parametrize("weights", [{}, WEIGHTS])
def test_gower_follows_its_definition(weights):
    frame = survey(30)
    found = vt.Points(frame, "gower", weights=weights).condensed()
    np.testing.assert_allclose(found, gower_matrix(frame, frame, weights), atol=1e-14)


def test_gower_equals_daisy(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    frame, weights = survey(40, seed=1), [2.5, 0.5, 1, 3, 0, 1, 1, 2]
    frame.to_csv(tmp_path / "survey.csv", index=False)
    script = """
        if (!requireNamespace("cluster", quietly = TRUE)) quit(status = 3)
        x <- read.csv("survey.csv", na.strings = "", stringsAsFactors = TRUE)
        x$rating <- ordered(x$rating, c("none", "low", "fair", "good", "best"))
        x$smoker <- x$smoker == "True"
        x$region <- factor(x$region)
        for (w in list(rep(1, 8), c(2.5, 0.5, 1, 3, 0, 1, 1, 2)))
            cat(sprintf("%.17g", cluster::daisy(x, "gower", weights = w)), "")
    """
    (tmp_path / "daisy.R").write_text(script)
    run = subprocess.run(["Rscript", "daisy.R"], cwd=tmp_path, capture_output=True, text=True)
    if run.returncode == 3:
        pytest.skip("R's cluster package is not installed")
    found = [vt.Points(frame, "gower", weights=w).condensed() for w in (None, weights)]
    np.testing.assert_allclose(np.ravel(found), np.array(run.stdout.split(), float), atol=1e-14)


def test_gower_takes_lists_dates_and_rows_of_nothing_but_false():
    rows = [[30, "red", None], [40, "red", True], [35, None, False]]
    assert vt.Points(rows, "gower").condensed().tolist() == [0.5, 0.5, 0.75]
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"])})
    assert vt.Points(days, "gower").condensed().tolist() == [0.25, 1, 0.75]
    flags = np.array([[0, 0], [0, 0], [1, 0]], bool)
    assert vt.Points(flags, "gower").condensed().tolist() == [0, 1, 1]


def test_gower_keeps_ties_of_float32():
    frame = pd.DataFrame({"x": np.float32([0.1, 0.2, 0.3]), "kind": "a"})
    assert vt.finest(vt.Points(frame, "gower")) == vt.Tree([3, 3, 3, 3])


def test_new_rows_get_the_old_ranges_and_levels():
    old, new = (
        survey(12),
        survey(4, seed=2).assign(age=[19, 25, 90, None], colour=[*"xxy", "red"]),
    )
    both = vt.Points(old, "gower", weights=WEIGHTS).with_new(new.iloc[:, ::-1].assign(extra="a"))
    expected = gower_matrix(pd.concat([old, new]), old, WEIGHTS)
    np.testing.assert_allclose(both.condensed(), expected, atol=1e-14)
    with pytest.raises(
        vt.InputError, match="new item 0 in column 'rating' is 'odd', which is none"
    ):
        vt.Points(old, "gower").with_new(new.assign(rating="odd"))
    with pytest.raises(vt.InputError, match="column 'smoker' is 'yes', which is none"):
        vt.Points(old, "gower").with_new(new.assign(smoker="yes"))


@pytest.mark.parametrize(("d", "n_alleles"), [(9, 2), (64, 4), (130, 40), (200, 70_000)])
def test_mismatches_are_counted(d, n_alleles):
    table = calls(20, d, n_alleles)
    found = vt.Points(table, "mismatches", missing="pairwise").condensed()
    assert found.tolist() == mismatches(table)


def test_mismatches_take_text_and_long_integers():
    assert vt.Points(["ACGT", "ACGA", "TCGA"], "mismatches").condensed().tolist() == [1, 2, 1]
    rows = [["a", 4, "x"], ["b", "4", None], ["", 4.0, "y"]]
    assert vt.Points(rows, "mismatches", missing="pairwise").condensed().tolist() == [1, 1, 0]
    hashes = pd.DataFrame({"a": [2**62, 2**62 + 1], "b": [0.5, 0.5]})
    assert vt.Points(hashes, "mismatches").condensed().tolist() == [1]
    assert vt.Points([[1, 2], [1, 2]], "mismatches").condensed().tolist() == [0]


def test_new_calls_may_have_new_alleles():
    old, new = calls(6, 70, 3), calls(5, 70, 900, seed=1)
    both = vt.Points(old, "mismatches", missing="pairwise").with_new(new)
    assert both.condensed().tolist() == mismatches(np.vstack([old, new]))


@pytest.mark.parametrize(
    "make",
    [
        lambda: vt.Points(survey(600), "gower", weights=WEIGHTS),
        lambda: vt.Points(calls(600, 70, 300), "mismatches", missing="pairwise"),
    ],
)
def test_every_way_to_ask_gives_the_same_bits(make):
    points = make()
    square, rng = squareform(points.condensed()), np.random.default_rng(0)
    first, second = rng.integers(600, size=(2, 300))
    assert np.array_equal(points.source.pairs(first, second), square[first, second])
    assert np.array_equal(points.source.tile(first, second), square[np.ix_(first, second)])
    table, options = points.portable()
    some = vt.Points(table[first[:4]], **options).condensed()
    assert np.array_equal(squareform(some), square[np.ix_(first[:4], first[:4])])
    assert np.array_equal(squareform(pickle.loads(pickle.dumps(points)).condensed()), square)
    assert vt.finest(points) == vt.finest(vt.Distances(square))


def test_a_feature_that_is_drawn_twice_weighs_twice():
    frame = survey(10)
    drawn = vt.Points(frame, "gower", weights=WEIGHTS).with_features(np.array([0, 0, 3, 6]))
    weighted = vt.Points(frame, "gower", weights=[5, 0, 0, 3, 0, 0, 1, 0])
    np.testing.assert_allclose(drawn.condensed(), weighted.condensed(), atol=1e-14)


def test_without_the_jit():
    script = """
import numpy as np
import validtree as vt
rows = [[1, "a", True], [3, "b", None], [2, "a", False]]
for metric in "gower", "mismatches":
    points = vt.Points(rows, metric, missing="pairwise")
    first, second = np.array([[0, 1], [1, 2]])
    print(points.condensed().tolist(), points.source.pairs(first, second).tolist())
"""
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([sys.executable, "-c", script], env=plain, capture_output=True, text=True)
    assert run.stdout == "[1.0, 0.5, 0.75] [1.0, 0.75]\n[2.0, 2.0, 2.0] [2.0, 2.0]\n", run.stderr


APART = [[1, 2, None, None], [None, None, 3, 4], [1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (APART, {"metric": "gower"}, "item 0 and item 1: they share no feature"),
        (APART, {"metric": "mismatches", "missing": "pairwise"}, "share no feature"),
        (APART, {"metric": "mismatches"}, "item 0 in column 2 is missing"),
        (["AC", "ACG"], {"metric": "mismatches"}, "item 1 has 3 where item 0 has 2"),
        ([[1.0], [np.inf]], {"metric": "gower"}, "item 1 in column 0 is 'inf'"),
        (survey(3), {"metric": "gower", "weights": {"aeg": 2}}, "'aeg', which is no feature"),
        (survey(3), {"metric": "gower", "weights": [1, 2]}, "2 weights for 8 features"),
        (survey(3), {"metric": "gower", "weights": {"age": -1}}, "not negative"),
        (survey(3), {"metric": "gower", "transform": "log1p"}, "do not apply to the gower"),
        ([[1.0], [2.0]], {"weights": [1]}, 'belong to the "gower"'),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.Points(table, **options).condensed()


def test_an_isolate_with_few_calls_is_refused():
    """It would be within a few mismatches of every other, and so join all single-linkage groups."""
    table = np.random.default_rng(0).integers(1, 9, (6, 100)).astype(float)
    table[2, 50:] = np.nan
    assert vt.linkage(vt.Points(table, "mismatches", missing="pairwise")).shape == (5, 4)
    table[2, 49] = np.nan
    with pytest.raises(vt.InputError, match=r"50 of the 100 features.*item 2"):
        vt.linkage(vt.Points(table, "mismatches", missing="pairwise"))


def test_a_column_of_names_is_no_category():
    frame = pd.DataFrame({"id": [f"r{at}" for at in range(20)], "age": np.arange(20) % 7})
    with pytest.raises(vt.InputError, match="No value repeats in column 'id'"):
        vt.Points(frame, "gower")
    ignored = vt.Points(frame, "gower", weights={"id": 0}).condensed()
    assert np.array_equal(ignored, vt.Points(frame.set_index("id"), "gower").condensed())


def test_spellings_of_one_answer_agree_and_codes_stay_apart():
    assert len(set(map(plain_spelling, ["Don’t Know", "don't know.", "DON'T KNOW"]))) == 1
    codes = ["Aa", "aa", "Aa Bb", "aa bb", "AaBb", "aabb"]
    assert len(set(map(plain_spelling, codes))) == len(codes)
