import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import validtree as vt


def flat_tree(groups, labels=None):
    clusters = [np.flatnonzero(groups == group) for group in range(max(groups) + 1)]
    return vt.Tree.from_clusters(clusters, len(groups), labels)


def cohens_d(inside, outside):
    inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
    squares = sum(((side - side.mean()) ** 2).sum() for side in (inside, outside))
    return (inside.mean() - outside.mean()) / np.sqrt(squares / (len(inside) + len(outside) - 2))


GROUPS = np.array([0] * 12 + [1] * 9 + [2] * 15 + [-1] * 4)
TREE = flat_tree(GROUPS)
COUNTS = np.random.default_rng(0).poisson(1 + 4 * (GROUPS[:, None] == np.arange(6) % 4)) * 1.0


@pytest.mark.parametrize("form", ["dense", "far from 0", "sparse", "gaps", "dask"])
def test_effect_sizes_are_cohens_d_against_all_other_items(form):
    X = COUNTS + 1e9 * (form == "far from 0")
    if form == "gaps":
        X[np.arange(40), np.arange(40) % 6] = np.nan
    if form == "dask":
        data = vt.Points(pytest.importorskip("dask.array").from_array(X, chunks=(15, 6)))
    else:
        data = vt.Points(sparse.csr_array(X) if form == "sparse" else X, missing="pairwise")
    table, summary = vt.describe(TREE, data, "features"), vt.describe(TREE, data, top=2)
    assert summary["size"].tolist() == [12, 9, 15]
    for group in range(3):
        inside, outside = X[group == GROUPS], X[group != GROUPS]
        d = np.array([cohens_d(a, b) for a, b in zip(inside.T, outside.T, strict=True)])
        expected = np.c_[np.nanmean(inside, axis=0), np.nanmean(outside, axis=0), d]
        np.testing.assert_allclose(table.loc[group].iloc[:, :3], expected, rtol=1e-6, atol=1e-6)
        assert summary.high[group] == [str(f) for f in np.argsort(-d)[:2] if d[f] >= 0.5]
        assert summary.low[group] == [str(f) for f in np.argsort(d)[:2] if d[f] <= -0.5]


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_constant_feature_has_no_effect_and_a_perfect_one_an_infinite(wrap):
    X = np.c_[np.full(40, 0.1), 0.7 * (GROUPS == 1), COUNTS]
    effect = vt.describe(TREE, wrap(X), "features").effect_size
    assert (effect[1, "0"], effect[1, "1"]) == (0, np.inf)
    assert vt.describe(TREE, wrap(X)).high[1][0] == "1"


@pytest.mark.parametrize("form", ["points", "distances", "similarities", "graph", "network"])
def test_the_representative_is_the_medoid(form):
    D = cdist(COUNTS, COUNTS, "cityblock")
    near = (D < 9) & (D > 0)
    data, cost = {
        "points": lambda: (vt.Points(COUNTS, "cityblock"), D),
        "distances": lambda: (vt.Distances(np.where(near, D, np.inf)), np.where(near, D, 1e6)),
        "similarities": lambda: (vt.Similarities(5 - D), D),
        "graph": lambda: (vt.Distances(sparse.csr_array(D * near)), np.where(near, D, 1e6)),
        "network": lambda: (vt.Similarities(sparse.csr_array(D * near)), -D * near),
    }[form]()
    np.fill_diagonal(cost, 0)
    summary = vt.describe(TREE, data)
    assert ("high" in summary) == (form == "points")
    assert summary.attrs["notes"] == []
    for group, members in enumerate(np.flatnonzero(g == GROUPS) for g in range(3)):
        medoid = members[cost[np.ix_(members, members)].sum(axis=1).argmin()]
        assert summary.representative[group] == str(medoid)


def test_a_large_groups_medoid_is_found_by_a_sample_which_is_told():
    X = np.random.default_rng(1).normal(size=(2002, 5))
    summary = vt.describe(flat_tree(np.arange(2002) // 2000), X)
    assert summary.representative[0] == str(cdist(X[:2000], X[:2000]).sum(axis=1).argmin())
    assert "sample" in summary.attrs["notes"][0]


def test_annotations_give_shares_or_medians_and_identifiers_nothing():
    annotations = {
        "site": ["a"] * 9 + ["b"] * 12 + [None] * 3 + ["=c"] * 16,
        "size": ["x", "None"] * 20,
        "same": ["x"] * 40,
        "day": [f"2020-01-{1 + i % 21:02}" if i > 11 else "" for i in range(40)],
        "mass": np.arange(40) / 2,
        "id": [f"s{i}" for i in range(40)],
    }
    summary = vt.describe(TREE, vt.Points(COUNTS, annotations=annotations))
    assert list(summary)[4:] == ["site", "size_", "day", "mass"]
    assert summary.size_[0] == {"x": 0.5, "None": 0.5}
    assert summary.day.tolist() == ["", "2020-01-13 to 2020-01-21", "2020-01-01 to 2020-01-15"]
    assert summary.site.tolist() == [{"a": 0.75, "b": 0.25}, {"b": 1}, {"=c": 0.8}]
    assert summary.mass.tolist() == [2.75, 8, 14]


@pytest.mark.parametrize("place", ["labels", "annotation"])
def test_texts_give_telling_words(place):
    topics = [
        "Café prices, a price of 4.00",
        "it's the train's times",
        "Straße doesn't close",
        "other things",
    ]
    texts = [f"tell me about {topics[group]} x{i}" for i, group in enumerate(GROUPS)]
    given = {"labels": texts} if place == "labels" else {"annotations": {"query": texts}}
    summary = vt.describe(TREE, vt.Points(COUNTS, **given))
    assert list(summary) == ["size", "words", "examples", "representative"]
    assert summary.words.tolist() == [["café", "price"], ["times", "train"], ["close", "straße"]]
    central = np.argsort(cdist(COUNTS[:12], COUNTS[:12]).sum(axis=1))[:3]
    assert summary.examples[0] == [texts[item] for item in central]
    named = vt.Points(pd.DataFrame(COUNTS, columns=list("abcdef")), **given)
    assert vt.describe(TREE, named).high[1][0] == "b"
    questions = vt.Points(pd.DataFrame(COUNTS, columns=range(1, 7)).add_prefix("Q"), **given)
    assert vt.describe(TREE, questions).high[1][0] == "Q2"
    assert "high" not in vt.describe(TREE, vt.Points(pd.DataFrame(COUNTS).add_prefix("d"), **given))


def test_groups_keep_their_numbers_in_any_order_of_the_data():
    frame = pd.DataFrame(COUNTS, [f"s{i}" for i in range(40)], list("abcdef"))
    tree = flat_tree(GROUPS, frame.index)
    expected = vt.describe(tree, frame, "features")
    pd.testing.assert_frame_equal(vt.describe(tree, frame[::-1], "features"), expected)
    own = pd.Series(np.where(GROUPS == 1, 7, -1), frame.index).sample(frac=1, random_state=0)
    assert vt.describe(tree, frame[::-1], groups=own)["size"].to_dict() == {7: 9}
    with pytest.raises(vt.InputError, match="'s3' is in the tree but not in the groups"):
        vt.describe(tree, frame, groups=own.rename({"s3": "S3"}))


def test_a_tree_without_groups_gives_no_rows():
    star = vt.Tree.from_clusters([], 40)
    data = vt.Points(COUNTS, annotations={"site": ["a"] * 40})
    assert len(vt.describe(star, data)) == len(vt.describe(star, data, "features")) == 0


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (COUNTS[:5], {}, "40 items and the data has 5"),
        (COUNTS[:0], {}, "no items"),
        (COUNTS, {"groups": [0, 1]}, "each of the tree's 40 items"),
        (COUNTS, {"top": 0}, "top must be"),
        (COUNTS, {"table": "feature"}, "Did you mean 'features'"),
        (vt.Distances(cdist(COUNTS, COUNTS)), {"table": "features"}, "has no features"),
    ],
)
def test_errors_name_their_cause(data, settings, message):
    with pytest.raises(vt.InputError, match=message):
        vt.describe(TREE, data, **settings)


def test_means_are_in_the_users_units_and_effects_as_clustered():
    data = vt.Points(COUNTS, transform="log1p,standardize", most_variable=2)
    found, plain = (vt.describe(TREE, x, "features") for x in (data, COUNTS))
    assert found.index.levels[1].tolist() == data.features
    pd.testing.assert_series_equal(found["mean"], plain["mean"][found.index])
    logged = vt.describe(TREE, np.log1p(COUNTS), "features").effect_size
    pd.testing.assert_series_equal(found.effect_size, logged[found.index])
    assert {name for high in vt.describe(TREE, data).high for name in high} == set(data.features)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_amounts_get_frequencies_and_indicator_values(wrap):
    X = np.c_[COUNTS, np.zeros(40)]
    table = vt.describe(TREE, wrap(X), "features")
    mean, frequency = (
        np.array([x[g == GROUPS].mean(axis=0) for g in range(3)]) for x in (X, X > 0)
    )
    np.testing.assert_allclose(table.frequency, frequency.ravel())
    elsewhere = [(X[g != GROUPS] > 0).mean(axis=0) for g in range(3)]
    np.testing.assert_allclose(table.frequency_elsewhere, np.ravel(elsewhere))
    best = table.sort_values(["group", "effect_size"], ascending=[True, False]).groupby("group")
    pd.testing.assert_frame_equal(vt.describe(TREE, wrap(X), "features", top=2), best.head(2))
    specificity = np.c_[mean[:, :6] / mean[:, :6].sum(axis=0), np.zeros(3)]
    np.testing.assert_allclose(table.indval, (frequency * specificity).ravel())
    assert "indval" not in vt.describe(TREE, wrap(X - 1), "features")


def test_a_profile_has_a_column_for_each_group_and_one_for_all():
    site = pd.Series(np.where(GROUPS == 0, "", np.where(np.arange(40) % 4, "a", "b")))
    notes = {"site": site, "age": np.arange(40) / 2, "id": [f"s{i}" for i in range(40)]}
    profile = vt.describe(TREE, vt.Points(COUNTS[:, :1], annotations=notes), "profile")
    shares = {f"site={x}": (site == x).astype(float).where(site != "") for x in "ab"}
    plain = pd.DataFrame({"0": COUNTS[:, 0], **shares, "age": notes["age"]})
    assert list(profile) == [0, 1, 2, "all"]
    assert profile.index.tolist() == ["size", *plain]
    assert profile.loc["size"].tolist() == [12, 9, 15, 40]
    np.testing.assert_allclose(profile.iloc[1:, :3].T, plain.groupby(GROUPS).mean().loc[0:])
    np.testing.assert_allclose(profile["all"].iloc[1:], plain.mean())


def test_a_profile_lists_answers_in_their_order_and_gives_a_scores_mean():
    score, band = np.resize([10, 9, 2], 40), pd.Categorical(np.resize(["old", "mid"], 40))
    data = vt.Points(pd.DataFrame({"age": band}), "gower", annotations={"score": score})
    profile = vt.describe(TREE, data, "profile")["all"]
    rows = "size age=mid age=old score score=2 score=9 score=10"
    assert profile.index.tolist() == rows.split()
    assert profile["score"] == pytest.approx(score.mean())


@pytest.mark.parametrize("sign", [1, -1])
def test_a_cut_at_a_height_gets_each_groups_diameter(sign):
    D = cdist(COUNTS, COUNTS, "cityblock")
    data = vt.Distances(D) if sign > 0 else vt.Similarities(-D)
    tree = vt.Tree.from_linkage(vt.linkage(vt.Distances(D), "single"))
    tree = vt.choose(tree, height=4)
    groups = [np.flatnonzero(tree.groups() == g) for g in range(tree.groups().max() + 1)]
    expected = [sign * D[np.ix_(x, x)].max() if len(x) > 1 else np.nan for x in groups]
    assert np.isnan(expected).any()
    np.testing.assert_array_equal(vt.describe(tree, data).diameter, expected)


def test_groups_get_the_trees_evidence_and_may_be_an_annotation():
    shares = dict.fromkeys(["bp", "au"], TREE.size / 100)
    tree = TREE.replace(values=shares | {"stability": ["text"] * TREE.n_nodes})
    kinds = np.array(["C10", "C2", "x", "x"])[GROUPS]
    summary = vt.describe(tree, vt.Points(COUNTS, annotations={"kind": kinds}), groups="kind")
    assert summary.index.tolist() == ["C2", "C10", "x"]
    assert {"au", "stability"}.isdisjoint(summary)
    np.testing.assert_array_equal(summary.bp, [0.09, 0.12, np.nan])


def test_a_mixed_tables_categories_are_told_by_their_shares():
    site = np.where(GROUPS == 1, "north", np.where(np.arange(40) % 2, "east", None))
    frame = pd.DataFrame(
        {
            "mass": np.where(np.arange(40) % 6 != 1, COUNTS[:, 0], np.nan),
            "site": site,
            "smokes": GROUPS == 2,
            "grade": pd.Categorical.from_codes(GROUPS % 3, ["low", "mid", "top"], ordered=True),
        }
    )
    plain = pd.DataFrame(
        {
            "mass": frame.mass,
            "site=north": (frame.site == "north").where(frame.site.notna()),
            "site=east": (frame.site == "east").where(frame.site.notna()),
            "smokes": frame.smokes,
            "grade": GROUPS % 3 + 1,
        }
    ).astype(float)
    found = vt.describe(TREE, vt.Points(frame, "gower"), "features")
    expected = vt.describe(TREE, vt.Points(plain, missing="pairwise"), "features")
    pd.testing.assert_frame_equal(found.sort_index(), expected[found.columns].sort_index())


def test_calls_are_told_by_position_and_value():
    reads = [["ACGT", "ATGT", "ACGA", "ACGT"][group] for group in GROUPS]
    summary = vt.describe(TREE, vt.Points(reads, "mismatches"), top=1)
    assert summary.high[1:].tolist() == [["1=T"], ["3=A"]]
    assert "1=C" not in vt.describe(TREE, vt.Points(reads, "mismatches")).low[1]
    objects = vt.Points(reads, lambda a, b: float(a != b), labels=range(40))
    assert list(vt.describe(TREE, objects)) == ["size", "representative"]


def test_cells_are_told_by_their_genes_and_not_by_their_components():
    cells = pytest.importorskip("anndata").AnnData(sparse.csr_matrix(COUNTS))
    cells.var_names = [f"gene{i}" for i in range(6)]
    cells.obsm["X_pca"] = np.random.default_rng(0).normal(size=(40, 2))
    assert vt.describe(TREE, cells).high[2][0] == "gene2"


def test_a_marked_trees_names_and_representatives_are_used():
    named = TREE.level()._replace(group_names=("x", "b", "m"))
    shown = np.where(TREE.size > 1, TREE.order[TREE.start], -1)
    tree = TREE.replace(
        marks=[named], values={"representative": shown}, roles={"representative": "item"}
    )
    assert vt.describe(tree, COUNTS).representative.to_dict() == {"x": "0", "b": "12", "m": "21"}
    assert vt.assign(tree, COUNTS, np.array([COUNTS[0], COUNTS[1] + 99])).group.tolist() == [
        "x",
        -1,
    ]


def test_an_unmarked_binary_tree_is_cut_by_choose_which_is_told():
    X = COUNTS + 30 * (GROUPS[:, None] % 3)
    Z = vt.linkage(X, "ward")
    summary = vt.describe(Z, X)
    assert summary["size"].tolist() == np.bincount(vt.choose(Z, X).groups()).tolist() == [12, 9, 19]
    assert "silhouette" in summary.attrs["notes"][0]
    assert vt.assign(Z, X, X[[0, 12, 39]]).group.tolist() == [0, 1, 2]


@pytest.mark.parametrize("verb", ["finest", "linkage", "bootstrap"])
def test_a_table_numbers_an_unmarked_trees_groups_as_describe_does_in_any_order(verb, tmp_path):
    rows = np.random.default_rng(0).normal(size=(3, 30)).repeat([3, 4, 5], axis=0)
    frame = pd.DataFrame(rows, index=list("abcdefghijkl"))
    tree = {
        "finest": vt.finest,
        "linkage": lambda frame: vt.Tree.from_linkage(vt.linkage(frame), frame.index),
        "bootstrap": lambda frame: vt.bootstrap(frame, 20),
    }[verb](frame)
    vt.write(tree, tmp_path / "items.csv", data=frame[::-1])
    sizes = pd.read_csv(tmp_path / "items.csv").groupby("group").size()
    assert sizes.tolist() == vt.describe(tree, frame[::-1])["size"].tolist() == [3, 4, 5]
