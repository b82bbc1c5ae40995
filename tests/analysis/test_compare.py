import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import validtree as vt

RNG = np.random.default_rng(0)
CLASSES = np.arange(30) % 3
X = RNG.normal(size=(30, 4)) + 2 * np.eye(4)[CLASSES]
NAMES = [f"s{i}" for i in range(30)]
TREE = vt.Tree.from_linkage(linkage(X, "ward"), NAMES)


def random_tree(rng, labels):
    """A tree with polytomies, over the labels in a random order."""
    Z = linkage(rng.integers(4, size=(len(labels), 3)), "average")
    return vt.Tree.from_linkage(Z, rng.permutation(labels), merge_ties=True)


def clusters_among(tree, labels):
    found = {frozenset(tree.labels[i] for i in members) & labels for members in tree.clusters()}
    return {cluster for cluster in found if 1 < len(cluster) < len(labels)}


@pytest.mark.parametrize("seed", range(20))
def test_two_trees_are_compared_on_their_common_labels(seed):
    rng = np.random.default_rng(seed)
    a, b = random_tree(rng, NAMES[:12]), random_tree(rng, NAMES[seed % 4 : 12 + seed % 2])
    common = sorted({*a.labels} & {*b.labels})
    ours, theirs = (clusters_among(tree, frozenset(common)) for tree in (a, b))
    pairs = [(x, y) for x in common for y in common if x < y]
    heights = [[tree.height[tree.lca(*pair)] for pair in pairs] for tree in (a, b)]
    found = vt.compare(a, b)
    assert (found.n_items, found.shared) == (len(common), len(ours & theirs))
    assert found.robinson_foulds == len(ours ^ theirs)
    assert found.cophenetic_correlation == pytest.approx(np.corrcoef(heights)[0, 1])
    assert ("Left out" in str(found)) == (seed % 4 > 0)
    assert (found.ari, found.table) == (None, None)


@pytest.mark.parametrize(("n", "error"), [(300, 1e-12), (2100, 3e-3)])
def test_the_cophenetic_correlation_is_scipys_or_says_that_it_samples(n, error):
    points = np.random.default_rng(1).normal(size=(n, 3))
    a, b = linkage(points, "centroid"), linkage(points, "average")
    found = vt.compare(a, b)
    expected = np.corrcoef(cophenet(a), cophenet(b))[0, 1]
    assert found.cophenetic_correlation == pytest.approx(expected, abs=error)
    assert ("sample" in str(found)) == (n > 2000)


def test_a_tree_agrees_with_itself_in_any_form():
    similar = TREE.replace(height=1 - TREE.height, kind="similarities")
    for other in TREE.to_linkage(), vt.Tree.from_newick(TREE.to_newick()), similar:
        found = vt.compare(TREE, other)
        assert (found.shared, found.robinson_foulds) == (28, 0)
        assert found.cophenetic_correlation == pytest.approx(1)
    assert "undefined" in str(vt.compare(TREE, vt.Tree.from_clusters([], labels=NAMES)))


@pytest.mark.parametrize("n_classes", [1, 2, 7, 30, 1000])
@pytest.mark.parametrize("n_groups", [1, 2, 7, 30, 1000])
def test_scores_are_scikit_learns(n_groups, n_classes):
    rng = np.random.default_rng(n_groups + n_classes)
    groups, classes = rng.integers(-1, n_groups - 1, 30), rng.integers(n_classes, size=30)
    found = vt.compare(TREE, classes, groups=groups)
    assert found.ari == pytest.approx(adjusted_rand_score(classes, groups))
    assert found.ami == pytest.approx(adjusted_mutual_info_score(classes, groups), abs=1e-9)
    np.testing.assert_array_equal(found.table, pd.crosstab(groups, classes))


def test_classes_come_in_any_form_and_a_binary_tree_is_cut_to_their_number():
    expected = adjusted_rand_score(CLASSES, fcluster(TREE.to_linkage(), 3, "maxclust"))
    series = pd.Series(CLASSES, NAMES)
    tree = TREE.replace(annotations={"kind": CLASSES})
    forms = CLASSES, list(CLASSES), series[::-1], series[::-1].to_dict(), pd.Series(CLASSES), "kind"
    for classes in *forms, series.astype("category"), pd.Categorical(CLASSES):
        assert vt.compare(tree, classes).ari == pytest.approx(expected)
    found = vt.compare(series, tree)
    assert "3 groups against 3 classes" in str(found)
    assert "was cut into 3" in str(found)


def test_a_sorted_frames_classes_follow_its_index():
    frame = pd.DataFrame(X)
    tree, classes = vt.finest(frame), pd.Series(CLASSES)
    assert vt.compare(tree, classes.sort_values()).ari == vt.compare(tree, CLASSES).ari


def test_items_without_a_class_are_left_out_and_told():
    series = pd.Series([*CLASSES[2:], 1], [*NAMES[2:], "other"]).replace({2: None})
    found = vt.compare(TREE, series)
    assert found.n_items == found.table.to_numpy().sum() == 18
    assert "12 items of the tree without a class" in str(found)
    assert "1 item that the tree lacks" in str(found)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (vt.Tree.from_clusters([], labels="abc"), "no label in common"),
        (vt.Tree.from_clusters([], labels=["s1", "s1", "s2"]), "'s1' stands twice in tree 2"),
        (vt.Tree.from_clusters([], 5), "30 and 5 items"),
        ({"a": 1}, "no label in common"),
        (pd.Series([1, 2], ["s1", "s1"]), "'s1' stands twice"),
        ([1, 2], "2 classes for 30 items"),
        ([], "no classes"),
        ([None] * 30, "every item is missing"),
        ("kind", "no annotation 'kind'"),
    ],
)
def test_errors_name_their_cause(other, message):
    with pytest.raises(vt.InputError, match=message):
        vt.compare(TREE, other)


def test_a_tree_is_correlated_with_its_data_of_either_kind():
    points = np.random.default_rng(0).random((40, 3))
    Z, D = vt.linkage(points, "average"), vt.Points(points).condensed()
    expected = np.corrcoef(vt.Tree.from_linkage(Z).cophenetic(), D)[0, 1]
    for data in vt.Points(points), vt.Similarities(2 - D):
        assert vt.compare(Z, data).cophenetic_correlation == pytest.approx(expected)
    with pytest.raises(vt.InputError, match="give Points"):
        vt.compare(Z, points)
