"""`choose`, `keep_names` and a table's default groups."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import validtree as vt
from validtree.tree.matching import as_tree

X, TRUTH = make_blobs(150, 4, centers=4, random_state=3)


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
@pytest.mark.parametrize("has_data", [True, False])
def test_every_silhouette_is_scikit_learns(method, has_data):
    points = np.random.default_rng(0).integers(0, 9, (60, 3)).astype(float)
    tree = vt.Tree.from_linkage(linkage(points, method))
    own = tree.replace(height=tree.rising_height).cophenetic()
    D = squareform(pdist(points) if has_data else own)
    cut = vt.choose(tree, points if has_data else None).info["cut"]
    expected = [silhouette_score(D, tree.cut(k), metric="precomputed") for k in cut["n_groups"]]
    assert cut["scores"] == pytest.approx(expected)


def test_a_far_outlier_does_not_hide_the_groups():
    points = np.vstack([X, [500] * 4])
    Z = linkage(points, "average")
    assert adjusted_rand_score(vt.choose(Z, points).groups(), [*TRUTH, 9]) == 1
    chosen = vt.choose(Z, points, min_size=10)
    assert chosen.groups()[-1] == -1
    expected = silhouette_samples(X, TRUTH).sum() / len(points)
    assert chosen.info["cut"]["silhouette"] == pytest.approx(expected)


def test_a_large_tree_is_sampled_and_says_so():
    points, truth = make_blobs(6000, centers=[[0, 0], [30, 0], [0, 30]], random_state=0)
    chosen = vt.choose(linkage(points, "single"), points)
    assert adjusted_rand_score(chosen.groups(), truth) == 1
    assert "a sample of 5,000" in chosen.info["summary"]
    exact = silhouette_score(points, truth)
    assert chosen.info["cut"]["silhouette"] == pytest.approx(exact, abs=0.002)


def test_a_network_is_cut_into_its_cliques():
    from scipy.sparse import csr_array

    links = np.kron(np.eye(3), np.ones((6, 6)))
    links[[5, 6, 11, 12], [6, 5, 12, 11]] = 1
    chosen = vt.choose(linkage(links, "average"), vt.Similarities(csr_array(links)))
    assert chosen.groups().tolist() == [0] * 6 + [1] * 6 + [2] * 6
    assert chosen.info["cut"]["modularity"] == pytest.approx(45 / 47 - (2 * 31**2 + 32**2) / 94**2)


def test_the_dynamic_cut_attaches_strays_and_keeps_them(tmp_path):
    points = np.vstack([X, make_blobs(12, 4, centers=1, cluster_std=7, random_state=0)[0]])
    tree = vt.Tree.from_linkage(linkage(points, "average"), labels=[f"i{i}" for i in range(162)])
    chosen = vt.choose(tree, points, "dynamic")
    assert chosen == tree
    assert len(chosen.level().attached)
    assert adjusted_rand_score(chosen.groups()[:150], TRUTH) == 1
    assert "and 2 attached" in str(chosen)
    assert "attached: i1" in chosen.to_text(None)
    for name in "tree.json", "tree.nhx":
        vt.write(chosen, tmp_path / name)
        back = vt.read_tree(tmp_path / name).reorder(tree.labels)
        assert np.array_equal(back.groups(), chosen.groups())


@pytest.mark.parametrize("method", ["average", "complete"])
def test_the_dynamic_cut_finds_the_branches_that_r_does(method, tmp_path):
    load = ["Rscript", "-e", "library(dynamicTreeCut)"]
    if not shutil.which("Rscript") or subprocess.run(load, capture_output=True).returncode:
        pytest.skip("needs R's dynamicTreeCut")
    points = np.random.default_rng(1).normal(size=(300, 3))
    np.savetxt(tmp_path / "x", points)
    script = f"""d <- dist(read.table("x")); cat(cutreeHybrid(hclust(d, "{method}"), as.matrix(d),
        minClusterSize = 9, deepSplit = 2, pamStage = FALSE, verbose = 0)$labels)"""
    done = subprocess.run([*load, "-e", script], capture_output=True, text=True, cwd=tmp_path)
    theirs = np.array(done.stdout.split(), int)
    chosen = vt.choose(linkage(points, method), points, "dynamic", 9, deep_split=2)
    assert {tuple(chosen.members(node)) for node in chosen.group_nodes()} == {
        tuple(np.flatnonzero(theirs == group)) for group in range(1, theirs.max() + 1)
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, "elbow"), "method"),
        ((None, "dynamic"), "needs the data"),
        ((10 * X, "dynamic"), "different units"),
        ((X, "silhouette", 100), "at least 100 items"),
        ((X, "silhouette", 0), "whole number"),
        ((X[:9],), "150 items"),
    ],
)
def test_bad_choices_are_refused(arguments, cause):
    with pytest.raises(vt.InputError, match=cause):
        vt.choose(linkage(X, "average"), *arguments)


@pytest.mark.parametrize("k", [1, 4, 150])
def test_a_fitted_agglomerative_clustering_is_a_tree(k):
    model = AgglomerativeClustering(k).fit(X)
    assert as_tree(model) == vt.Tree.from_linkage(linkage(X, "ward"))
    assert np.array_equal(as_tree(model).groups(), model.labels_)
    with pytest.raises(vt.InputError, match="fitted"):
        as_tree(AgglomerativeClustering())


def test_a_tables_default_groups(tmp_path):
    def groups(tree):
        vt.write(tree, tmp_path / "groups.csv")
        return pd.read_csv(tmp_path / "groups.csv")["group"].tolist()

    assert adjusted_rand_score(groups(linkage(X, "average")), TRUTH) == 1
    assert groups(linkage(np.zeros((3, 1)))) == [0, 0, -1]
    nested = vt.Tree.from_clusters([[0, 1], [0, 1, 2], [0, 1, 2, 3]], 6)
    assert groups(nested.replace(values={"bp": [0.5] * 10, "stability": [0.95] * 10})) == (
        [0, 0, 0, -1, -1, -1]
    )
    tree = vt.Tree.from_clusters([[0, 1], [3, 4], [0, 1, 2], [0, 1, 2, 3, 4]], 6)
    assert (
        groups(tree.replace(values={"bp": [0] * 6 + [1, 0.5, 0.96, 0.7, 1]})) == [0] * 3 + [-1] * 3
    )


def test_choose_marks_given_cuts_with_the_datas_labels_and_annotations():
    data = vt.Points(X, labels=[f"i{i}" for i in range(150)], annotations={"truth": TRUTH})
    Z = linkage(X, "average")
    plain, tree = vt.Tree.from_linkage(Z), vt.choose(Z, data, n_clusters=3, height=[1, 99])
    assert [level.name for level in tree.marked_levels] == ["height_99", "k_3", "height_1"]
    assert np.array_equal(tree.groups(), plain.cut(3))
    assert np.array_equal(tree.levels()[2], plain.cut(height=1))
    assert (tree.labels, tree.annotations) == (data.labels, data.annotations)
    with pytest.raises(vt.InputError, match="either a method"):
        vt.choose(Z, data, "dynamic", height=1)


@pytest.mark.parametrize("seed", range(8))
def test_the_broken_stick_cut_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    core = rng.normal(size=(40, 6)) + seed / 3 * rng.normal(size=(5, 6)).repeat(8, axis=0)
    tree = vt.Tree.from_linkage(vt.linkage(core, "ward", connectivity="ordered"))

    def squares(k):
        groups = tree.cut(k)
        return sum(core[groups == g].var(axis=0).sum() * (groups == g).sum() for g in range(k))

    k = 1
    while squares(k) - squares(k + 1) > squares(1) * sum(1 / i for i in range(k, 40)) / 39:
        k += 1
    assert np.array_equal(vt.choose(tree, method="broken-stick").groups(), tree.cut(k))


@pytest.mark.parametrize("form", ["tree", "table", "series"])
@pytest.mark.parametrize("heights", [[2], [2, 5]])
def test_a_tree_keeps_the_names_of_an_earlier_run(form, heights, tmp_path):
    def run(**places):
        data = vt.Points([[x] for x in places.values()], labels=list(places))
        return vt.choose(vt.linkage(data), data, height=heights)

    last = run(a=0, b=1, c=10, d=11).rename_groups({0: "C1", 1: "C2"})
    vt.write(last, tmp_path / "last.csv")
    table = pd.read_csv(tmp_path / "last.csv")
    earlier = {"tree": last, "table": table, "series": table.set_index("item").group}[form]
    named = vt.keep_names(run(new=50, c=10, d=11, e=12, a=0, b=1), earlier)
    assert named.level().names() == ("C3", "C2", "C1")
    assert named.info["name_changes"]["height_2"] == ["C2 grew from 2 to 3 items"]


def test_too_few_items_give_no_dynamic_group():
    assert vt.choose(linkage(X[:9]), X[:9], "dynamic").groups().tolist() == [-1] * 9


def test_choose_runs_without_the_jit():
    script = """
import validtree as vt
X = [[0], [1], [2.5], [20], [21], [22.5]]
for method in "silhouette", "dynamic":
    print(*vt.choose(vt.linkage(X, "average"), X, method, 3).groups())
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed == "0 0 0 1 1 1\n" * 2


def test_names_are_kept_and_changes_recorded():
    earlier = pd.Series(
        ["C01", "C01", "C01", "C02", "C02", "C03", "C03", "C03", "C04"], list("abcdefghi")
    )
    groups = pd.Series([0, -1, 1, 2, 2, 3, 3, 3, 3, 3], list("xyhgfedcba"))
    named = vt.keep_names(groups, earlier, retired=["C05"])
    assert named.tolist() == ["C06", "-1", "C07", "C03", "C03"] + ["C01"] * 5
    assert list(map(str, named.attrs["changes"])) == [
        "C01, C02 merged into C01",
        "C03 split into C03, C07",
        "C06 is new",
        "C04 is gone",
    ]
    assert vt.keep_names(pd.Series([0, 1, 2]), pd.Series([7, np.nan])).tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        (pd.Series([0], ["z"]), "No item is in both"),
        (pd.Series([0, 1], ["a", "a"]), "twice"),
        (pd.Series([]), "no items"),
        ([0], "must be a Series"),
    ],
)
def test_bad_earlier_groups_are_refused(earlier, cause):
    with pytest.raises(vt.InputError, match=cause):
        vt.keep_names(pd.Series([0], ["a"]), earlier)


def test_plain_newick_has_the_distances_between_tips():
    tree = vt.Tree.from_newick("((a:1,b:4,c:2):1,d:0.5);")
    assert tree.height[4:].tolist() == [6, 6]
    line = vt.finest(vt.Points([[0], [1], [4]], labels=list("abc")))
    assert line.to_newick() == "((a:0.5,b:0.5):1.0,c:1.5);"
    assert np.array_equal(vt.Tree.from_newick(line.to_newick()).height, line.height)
