import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import validtree as vt
from validtree.analysis.cutting.marking import mark_cuts


def blobs(n, d, seed=0):
    groups = np.arange(n) % 3
    return np.random.default_rng(seed).normal(size=(n, d)) + 9 * np.eye(3, d)[groups], groups


def flat_tree(groups, labels=None):
    clusters = [np.flatnonzero(groups == group) for group in range(max(groups) + 1)]
    return vt.Tree.from_clusters(clusters, len(groups), labels)


X, GROUPS = blobs(90, 4)
NEW = np.r_[9 * np.eye(3, 4), [[90, 90, 90, 90]]]
TREE = flat_tree(GROUPS)
FRAME = pd.DataFrame(X, [f"s{i}" for i in range(90)], list("abcd"))


@pytest.mark.parametrize(
    ("n", "d", "metric", "wrap"),
    [
        (90, 4, "euclidean", np.asarray),
        (1200, 3, "euclidean", np.asarray),
        (600, 40, "euclidean", np.asarray),
        (600, 40, "cosine", sparse.csr_array),
        (300, 5, "cityblock", np.asarray),
        (90, 4, "precomputed", np.asarray),
        (90, 4, "precomputed", sparse.csr_array),
    ],
)
def test_it_follows_the_nearest_item_and_the_ten_nearest_vote(n, d, metric, wrap):
    old, new = blobs(n, d)[0], blobs(210, d, seed=1)[0]
    groups = np.random.default_rng(2).integers(-1, 3, n)
    D = cdist(new, old, metric.replace("precomputed", "euclidean"))
    is_matrix = metric == "precomputed"
    data = vt.Distances(cdist(old, old)) if is_matrix else vt.Points(wrap(old), metric)
    found = vt.assign(
        flat_tree(groups), data, wrap(D if is_matrix else new), groups=groups, reach=1e9
    )
    votes = groups[D.argsort(axis=1)[:, :10]]
    assert found.nearest.tolist() == list(map(str, D.argmin(axis=1)))
    assert found.group.tolist() == votes[:, 0].tolist()
    np.testing.assert_allclose(found.distance, D.min(axis=1))
    share = (votes == votes[:, :1]).mean(axis=1) * (votes[:, 0] >= 0)
    np.testing.assert_allclose(found.strength, share, atol=1e-6)


@pytest.mark.parametrize(("n", "d"), [(300, 3), (300, 20), (18, 500)])
def test_more_of_the_same_is_in_reach_and_a_new_kind_is_not(n, d):
    (old, groups), (new, truth) = blobs(n, d), blobs(300, d, seed=1)
    found = vt.assign(flat_tree(groups), old, np.r_[new, new - 9 * d**-0.3])
    assert np.mean(found.group[:300] == truth) > 0.99
    assert found.strength[:300].median() > 0.9
    assert np.mean(found.group[300:] == -1) > 0.95


def test_strength_fades_to_nothing_at_the_limit():
    line = np.array([[0], [1], [2], [3], [100], [101]])
    found = vt.assign(flat_tree(np.arange(6) // 4), line, [[3.5], [4], [5], [6], [6.1]], reach=3)
    assert found.group.tolist() == [0, 0, 0, 0, -1]
    np.testing.assert_allclose(found.strength, [1, 1, 0.5, 0, 0], atol=1e-6)


def test_a_group_of_one_or_of_copies_reaches_as_the_others_do():
    line, groups = np.array([[0], [2], [50], [90], [90]]), [0, 0, 1, 2, 2]
    tree = flat_tree(np.array(groups))
    new = [[52], [60], [88], [80]]
    assert vt.assign(tree, line, new, groups=groups).group.tolist() == [1, -1, 2, -1]
    assert vt.assign(tree, line, [[50], [51]], groups=range(5)).group.tolist() == [2, -1]


@pytest.mark.parametrize("how", [{"transform": "standardize"}, {"metric": "seuclidean"}])
def test_rows_get_the_old_scaling_by_column_name_whatever_comes_along(how):
    old = FRAME * [1, 1000, 1, 1]
    new = pd.DataFrame(NEW, [7, 5, 3, 1], FRAME.columns) * [1, 1000, 1, 1]
    data, tree = vt.Points(old, **how), flat_tree(GROUPS, FRAME.index)
    found = vt.assign(tree, data, new[list("dcba")].assign(note="text"))
    assert found.group.to_dict() == {7: 0, 5: 1, 3: 2, 1: -1}
    np.testing.assert_allclose(found.distance, cdist(new / old.std(), old / old.std()).min(axis=1))
    pd.testing.assert_frame_equal(vt.assign(tree, data, new[1:2]), found[1:2])
    assert vt.assign(tree, vt.Points(old[::-1], **how), new).group.equals(found.group)


def test_mixed_rows_and_objects():
    frame = FRAME.assign(site=np.array(list("xyz"))[GROUPS])
    new = pd.DataFrame(NEW[:3], columns=FRAME.columns).assign(site=["x", None, "z"])
    assert vt.assign(TREE, vt.Points(frame, "gower"), new).group.tolist() == [0, 1, 2]
    words = vt.Points(["a", "bb", "c" * 9, "d" * 10], lambda a, b: abs(len(a) - len(b)))
    found = vt.assign(flat_tree(np.arange(4) // 2), words, ["e" * 11, "f" * 5])
    assert found.group.tolist() == [1, -1]


def test_a_matrix_takes_a_column_for_each_old_label():
    data = vt.Similarities(pd.DataFrame(np.exp(-cdist(X, X) / 9), FRAME.index, FRAME.index))
    new = pd.DataFrame(np.exp(-cdist(NEW, X) / 9), columns=FRAME.index).iloc[:, ::-1]
    found = vt.assign(TREE, data, new)
    assert found.group.tolist() == [0, 1, 2, -1]
    assert found.similarity.tolist() == new.max(axis=1).tolist()
    assert vt.assign(TREE, data, new, reach=0.999).group.max() == -1
    with pytest.raises(vt.InputError, match="lack 1 column: 's3'"):
        vt.assign(TREE, data, new.drop(columns="s3"))


def test_a_node_with_no_link_has_no_nearest():
    network = vt.Similarities(sparse.csr_array(1.0 * (cdist(X, X) < 3)))
    found = vt.assign(TREE, network, sparse.csr_array(1.0 * (cdist(NEW, X) < 3)))
    assert found.group.tolist() == [0, 1, 2, -1]
    assert (found.strength.tolist(), found.nearest[3]) == ([1, 1, 1, 0], "")


def test_a_tree_without_groups_takes_nothing():
    assert set(vt.assign(vt.Tree.from_clusters([], 90), X, NEW).group) == {-1}


@pytest.mark.parametrize(
    ("new", "settings", "message"),
    [
        (FRAME[:0], {}, "no new items"),
        ([], {}, "no new items"),
        (FRAME[["a", "c"]], {}, "lack 2 columns: 'b', 'd'"),
        (X[:, :2], {}, "2 columns, and the data has 4"),
        (FRAME.assign(b=np.nan), {}, "'s0' in column 'b' is missing"),
        (vt.Distances([1.0]), {}, "among the new items only"),
        (NEW[0], {}, "one dimension"),
        (NEW, {"reach": "far"}, "reach must be a number"),
    ],
)
def test_errors_name_their_cause(new, settings, message):
    with pytest.raises(vt.InputError, match=message):
        vt.assign(TREE, FRAME, new, **settings)


@pytest.mark.parametrize(("method", "placed"), [("single", [0, -1]), ("complete", [-1, -1])])
def test_only_single_linkage_reaches_as_far_as_the_height_of_its_cut(method, placed):
    line = np.array([0, 1, 2.1, 3.3, 50, 51, 52.1, 53.3])[:, None]
    tree = mark_cuts(vt.Tree.from_linkage(vt.linkage(line, method)), [], [10])
    assert vt.assign(tree, line, [[-10], [-10.5]]).group.tolist() == placed


def test_an_unseen_topic_is_out_of_reach_though_as_near_as_most_pairs_of_members():
    rng = np.random.default_rng(0)
    subtopics = rng.normal(size=(60, 200))
    old, same = (
        subtopics[rng.integers(40, size=n)] + rng.normal(0, 0.5, (n, 200)) for n in (1000, 99)
    )
    unseen = 0.7 * subtopics[40:]
    assert cdist(unseen, old).min(axis=1).max() < cdist(old, old).mean()
    tree = vt.Tree.from_clusters([range(500), range(500, 1000)], 1000)
    found = vt.assign(tree, old, np.r_[same, unseen]).group
    assert np.mean(found[:99] >= 0) > 0.95
    assert (found[99:] == -1).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_ten_nearest_vote_unless_the_nearest_is_a_copy_or_cannot_win(seed):
    rng = np.random.default_rng(seed)
    old, groups = rng.normal(size=(150, 2)), rng.choice(4, 150, p=[0.1, 0.45, 0.41, 0.04]) - 1
    new = np.r_[old[:20], rng.normal(0, 0.5, (80, 2))]
    expected = []
    for row in cdist(new, old):
        ten = groups[row.argsort()[:10]].tolist()
        is_alone = row.min() == 0 or ten[0] < 0 or np.sum(groups == ten[0]) < 10
        expected.append(ten[0] if is_alone else max((g for g in ten if g >= 0), key=ten.count))
    assert vt.assign(flat_tree(groups), old, new, groups=groups).group.tolist() == expected
