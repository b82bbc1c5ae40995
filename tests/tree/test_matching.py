"""Matching a tree's items and settings to data, and to another tree."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import validtree as vt

LINE = np.array([[0], [1], [4], [10], [30], [32]])
# Two directions at three lengths: cosine groups by direction, and Euclid by length.
RAYS = np.array([[1, 0.9], [10, 9.1], [100, 92], [0.9, 1], [9.1, 10], [92, 100]])


def test_shared_clusters_are_found_by_label():
    tree = vt.Tree.from_newick("((a,b),(c,d));")
    for newick, shared in ("((a,c),(b,d));", False), ("((d,c),(b,a));", True):
        other = vt.Tree.from_newick(newick)
        assert tree.shared_with(other)[tree.cluster_nodes].tolist() == [shared] * 2
        assert (tree <= other) == (tree >= other) == (tree == other) == shared
    with pytest.raises(vt.InputError, match="'d' is in"):
        tree.shared_with(vt.Tree.from_newick("((a,b),(c,x));"))


def test_the_order_of_newick_is_never_taken_for_that_of_the_data():
    tree = vt.Tree.from_newick("((c,b),a);")
    numbered = vt.Tree.from_clusters([[1, 2]], 3)
    for first, second in (tree, numbered), (numbered, tree):
        with pytest.raises(vt.InputError, match="label"):
            first.shared_with(second)
    with pytest.raises(vt.InputError, match="label"):
        vt.prune(tree.replace(info={}), [[9], [0], [1]])
    assert tree.reorder(list("abc")) <= numbered
    assert vt.is_valid(tree.reorder(list("cba")), [[0], [1], [9]])


def test_equality_is_an_equivalence_that_hash_respects():
    namings = [None, list("aab"), list("baa"), *permutations("abc"), *permutations("012")]
    shapes = [[], [[0, 1]], [[0, 2]], [[1, 2]]]
    trees = [
        vt.Tree.from_clusters(shape, 3).replace(labels=labels)
        for shape, labels in product(shapes, namings)
    ]
    equal = np.array([[a == b for b in trees] for a in trees])
    assert np.array_equal(equal, equal.T)
    assert np.array_equal(equal @ equal, equal)
    for (i, a), (j, b) in product(enumerate(trees), repeat=2):
        assert hash(a) == hash(b) or not equal[i, j]
        if len(set(a.labels)) == len(set(b.labels)) == 3:
            assert equal[i, j] == (named_clusters(a) == named_clusters(b))


def named_clusters(tree):
    nodes = range(tree.n_nodes)
    return {frozenset(tree.labels[item] for item in tree.members(node)) for node in nodes}


def test_a_linkage_matrix_goes_by_position_in_a_sorted_frame():
    frame = pd.DataFrame(LINE).iloc[[4, 0, 3, 5, 1, 2]]
    tree, Z = vt.finest(frame), vt.linkage(frame)
    assert vt.prune(Z, frame) == tree
    assert tree <= vt.Tree.from_linkage(Z)
    assert vt.is_valid(tree, frame.to_numpy())
    assert vt.is_valid(vt.finest(frame.to_numpy()), frame)


def test_a_mask_follows_the_index_of_a_sorted_frame():
    frame = pd.DataFrame(LINE, columns=["x"])
    assert vt.is_valid(frame.x > 20, frame.iloc[[4, 0, 3, 5, 1, 2]])


@pytest.mark.parametrize("group", [np.array([0, 0, 1, 1, 0, 0]), [0, 1, 1], ["0", "1", "0"]])
def test_repeated_items_are_refused(group):
    for verb in vt.is_valid, vt.explain:
        with pytest.raises(vt.InputError, match=r"repeats item.*mask"):
            verb(group, LINE)
    with pytest.raises(vt.InputError, match="mask"):
        vt.Tree.from_clusters([group], 6)


def test_a_tree_records_how_its_data_was_measured():
    tree = vt.finest(vt.Points(RAYS, "minkowski", missing="pairwise", p=3))
    assert tree.data_settings == {"metric": "minkowski", "p": 3, "missing": "pairwise"}
    assert vt.finest(vt.Distances([1, 2, 3])).data_settings == {"kind": "distances"}


def test_a_picture_measures_a_bare_table_as_the_tree_was(tmp_path):
    data = vt.Points(RAYS, "cosine")
    for name, given in ("bare", RAYS), ("same", data), ("other", vt.Points(RAYS)):
        vt.write(vt.finest(data), tmp_path / f"{name}.svg", data=given)
    bare, same, other = ((tmp_path / f"{x}.svg").read_bytes() for x in ("bare", "same", "other"))
    assert bare == same != other


def test_a_measure_that_cannot_be_repeated_is_not_replaced(tmp_path):
    def cosine(u, v):
        return abs(u - v).sum()

    for tree, cause in [
        (vt.finest(vt.Points(RAYS, cosine)), "function cosine"),
        (vt.finest(RAYS).replace(data_settings={"standardize": True}), "standardized"),
    ]:
        with pytest.raises(vt.InputError, match=cause):
            vt.write(tree, tmp_path / "tree.nwk", data=RAYS)
    with pytest.warns(UserWarning, match="made from distances"):
        vt.write(vt.finest(vt.Distances(np.arange(15))), tmp_path / "tree.nwk", data=RAYS)


def test_data_that_has_changed_is_refused_beside_a_tree_too(tmp_path):
    X = np.random.default_rng(0).random((300, 4000))
    data = vt.Points(X, "cosine")
    X -= 0.5
    with pytest.raises(vt.InputError, match="changed"):
        vt.write(vt.Tree([300] * 301), tmp_path / "tree.nwk", data=data)


@pytest.mark.parametrize("bare", [RAYS, pd.DataFrame(RAYS)])
def test_verbs_measure_a_bare_table_as_the_tree_was(bare):
    data = vt.Points(RAYS, "cosine")
    tree = vt.finest(data)
    assert vt.prune(tree, bare) == tree != vt.prune(tree, vt.Points(RAYS))
    assert vt.is_valid(tree, bare)
    np.testing.assert_array_equal(*(vt.audit(tree, x).values["gap"] for x in (bare, data)))
    assert vt.audit(vt.linkage(data), data).data_settings == {"metric": "cosine"}


def test_the_verbs_declare_their_values_roles_and_a_users_have_none():
    data = vt.similarities(LINE)
    tree = vt.audit(vt.optimize(data), data)
    assert tree.roles == {"cost": "split"} | dict.fromkeys(["member", "fellow", "outsider"], "item")
    assert vt.prune(tree, data).roles["member"] == "item"
    own = vt.Tree([3, 3, 4, 4, 4], values={"cost": np.arange(5), "member": np.arange(5)})
    assert own.restrict([False]).reorder(list("210")).values["cost"].tolist() == [2, 1, 0, 4]


def test_heights_that_finest_told_apart_are_cut_apart():
    X = np.array([[0.1], [0.4], [5], [5.3]])
    assert vt.finest(X, rtol=0).cut(3).tolist() == [0, 1, 2, 2]
    with pytest.raises(vt.InputError, match="1, 2 and 4"):
        vt.finest(X).cut(3)


@pytest.fixture
def frames():
    """A frame with a default index, and the same sorted."""
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "y"])
    return frame, frame.sort_values("x")


@pytest.mark.parametrize("turn", [1, -1])
def test_a_default_index_is_matched_to_that_of_a_sorted_frame(frames, turn, tmp_path):
    first, second = frames[::turn]
    tree = vt.finest(first)
    vt.write(tree, tmp_path / "tree.json")
    assert len(tree.cluster_nodes) > 5
    for given in tree, vt.read_tree(tmp_path / "tree.json"), vt.audit(vt.linkage(first), first):
        assert vt.prune(given, second) == tree == vt.finest(second)
        assert tree <= vt.audit(given, second)
    assert vt.is_valid(tree, second)
    assert vt.finest(second).shared_with(tree).all()
    costs = [vt.node_costs(tree, vt.similarities(frame)) for frame in frames]
    np.testing.assert_allclose(*costs)
    assert vt.is_valid(pd.Series(np.isin(range(30), tree.members(30)), first.index), second)
    with pytest.raises(vt.InputError, match="different orders"):
        vt.plot(tree, second, color=tree.groups())


def test_a_matrix_with_a_default_index_is_matched_to_a_shuffled_one(frames):
    frame, order = pd.DataFrame(cdist(frames[0], frames[0])), frames[1].index
    tree = vt.optimize(vt.similarities(vt.Distances(frame)))
    assert vt.prune(tree, vt.Distances(frame.loc[order, order])) == vt.prune(
        tree, vt.Distances(frame)
    )


def test_a_tree_remembers_how_python_read_and_converted_its_data(tmp_path):
    pd.DataFrame(RAYS, columns=["x", "y"]).to_csv(path := tmp_path / "rays.csv", index=False)
    data = vt.read(path, metric="cosine", standardize=True)
    tree, settings = vt.finest(data), {"metric": "cosine", "standardize": True}
    assert tree.data_settings == settings
    assert vt.prune(tree, vt.read(path, **tree.data_settings)) == tree
    with pytest.warns(UserWarning, match="made with the metric 'cosine'"):
        vt.prune(tree, vt.read(path))
    converted = vt.optimize(vt.similarities(data, neighbors=2))
    assert converted.data_settings == settings | {"kernel": "gaussian", "neighbors": 2}
