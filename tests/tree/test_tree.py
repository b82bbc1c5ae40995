import pickle
import re

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import validtree as vt

from oracles import cluster_sets
from samples import nested


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@pytest.fixture
def small():
    return vt.finest(vt.Points([[0], [10], [1], [4], [30], [32]], labels=list("abcdef")))


def test_navigation(small):
    assert small.parent.tolist() == [6, 9, 6, 8, 7, 7, 8, 10, 9, 10, 10]
    assert small.height[6:].tolist() == [1, 2, 3, 6, 20]
    assert small.children(9).tolist() == [8, 1]
    assert small.members(8).tolist() == [0, 2, 3]
    assert small.order.tolist() == [0, 2, 3, 1, 4, 5]
    assert (small.lca("a", "d"), small.lca(6, 0), small.lca(4, 4)) == (8, 6, 4)
    assert small.groups().tolist() == [0, -1, 0, -1, 1, 1]
    assert small.to_frame().loc[8].to_dict() == {"parent": 9, "size": 3, "height": 3}


def test_it_is_immutable(small):
    for array in small.parent, small.height, small.size, small.order:
        assert not array.flags.writeable
    with pytest.raises(AttributeError):
        small.parent = None
    small.info["verb"] = "changed"
    assert small.info["verb"] == "finest"


def test_print(small):
    assert str(small).splitlines() == [
        "6 items at 20",
        "├─ 4 items at 6",
        "│  ├─ 3 items at 3",
        "│  │  ├─ 2 items at 1: a, c",
        "│  │  └─ d",
        "│  └─ b",
        "└─ 2 items at 2: e, f",
    ]


def test_print_is_short_for_a_large_tree_and_tames_labels():
    lines = str(vt.finest(np.random.default_rng(0).random((20_000, 2)))).splitlines()
    assert len(lines) < 100
    assert max(map(len, lines)) <= 110
    assert str(vt.Tree([2, 2, 2], labels=["a\x1b[0m\n", "b, c"])).endswith(r'a\x1b[0m\n, "b, c"')


def test_cuts(small):
    assert small.cut(3).tolist() == small.cut(max_size=3).tolist() == [0, 1, 0, 0, 2, 2]
    assert small.cut(height=2).tolist() == [0, 1, 0, 2, 3, 3]
    assert small.cut(depth=1).tolist() == [0, 0, 0, 0, 1, 1]
    assert small.cut(1).tolist() == small.cut(depth=0).tolist() == [0] * 6
    assert small.cut(6).tolist() == small.cut(height=-1).tolist() == list(range(6))
    for wrong in {}, {"n_clusters": 2, "depth": 1}, {"n_clusters": 0}, {"n_clusters": 7}:
        with pytest.raises(vt.InputError):
            small.cut(**wrong)


@pytest.mark.parametrize("X", [[0, 0, 0, 5, 5], [0.1, 0.2, 0.3, 5.1, 5.2]])
def test_a_cut_that_ties_leave_open_offers_other_counts(X):
    X = np.array(X)[:, None]
    for tree in vt.finest(X), vt.Tree.from_linkage(hierarchy.linkage(X)):
        with pytest.raises(vt.InputError, match="1, 2 and 5"):
            tree.cut(3)


def test_a_cut_survives_an_inversion():
    tree = vt.Tree.from_linkage(hierarchy.linkage([[0, 0], [10, 0], [5, 9]], "centroid"))
    assert tree.cut(2).tolist() == [0, 0, 1]
    assert hierarchy.is_monotonic(tree.to_linkage())


def test_similarity_heights_fall_to_the_root():
    tree = vt.finest(vt.Similarities([0.9, -0.5, 0.2]))
    assert tree.height.tolist() == [1, 1, 1, 0.9, 0.2]
    assert tree.cut(height=0.5).tolist() == [0, 0, 1]
    np.testing.assert_allclose(tree.to_linkage()[:, 2], [0.1, 0.8])


def test_infinite_heights_export_as_finite():
    tree = vt.finest(vt.Distances([3, np.inf, np.inf]))
    assert tree.to_linkage()[:, 2].tolist() == [3, 6]


@pytest.mark.parametrize("seed", range(5))
def test_binary_trees_agree_with_scipy(seed):
    Z = hierarchy.linkage(np.random.default_rng(seed).random((40, 3)), "average")
    tree = vt.Tree.from_linkage(Z)
    np.testing.assert_array_equal(tree.cophenetic(), hierarchy.cophenet(Z))
    np.testing.assert_array_equal(tree.to_linkage(), Z)
    for count in 2, 7, 39:
        assert same_partition(tree.cut(count), hierarchy.fcluster(Z, count, "maxclust"))
    assert same_partition(tree.cut(height=0.4), hierarchy.fcluster(Z, 0.4, "distance"))


@pytest.mark.parametrize("seed", range(5))
def test_multiway_trees_round_trip(seed):
    rng = np.random.default_rng(seed)
    tree = vt.finest(nested(rng, 60, 2) + rng.random((60, 2)) / 9)
    Z = tree.to_linkage()
    assert hierarchy.is_valid_linkage(Z)
    assert tree <= vt.Tree.from_linkage(Z)
    assert tree == vt.Tree.from_linkage(Z, merge_ties=True)
    np.testing.assert_array_equal(hierarchy.cophenet(Z), tree.cophenetic())
    assert squareform(tree.cophenetic())[3, 40] == tree.height[tree.lca(3, 40)]
    rebuilt = vt.Tree.from_clusters(list(tree.clusters())[::-1], 60)
    np.testing.assert_array_equal(rebuilt.parent, tree.parent)
    keep = rng.random(len(tree.cluster_nodes)) < 0.5
    kept = {frozenset(tree.members(node).tolist()) for node in tree.cluster_nodes[keep]}
    assert cluster_sets(tree.restrict(keep)) == kept


def test_labelled_trees_compare_by_label(small):
    other = small.reorder(list("fedcba"))
    assert other == small
    assert hash(other) == hash(small)
    assert other.parent.tolist() != small.parent.tolist()
    assert small != small.replace(labels=list("uvwxyz"))


def test_a_chain_5000_deep():
    tree = vt.Tree(np.r_[5001, 5001:10001, 5002:10001, 10000])
    assert len(str(tree).splitlines()) < 100
    assert pickle.loads(pickle.dumps(tree)) == tree == vt.Tree.from_linkage(tree.to_linkage())
    assert tree.cut(depth=4999).max() == 4999


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: vt.Tree([1, 0]), "follow its children"),
        (lambda: vt.Tree([2, 2, 7]), "follow its children"),
        (lambda: vt.Tree([2, 2, 2], [0, 0, np.nan]), "NaN"),
        (lambda: vt.Tree([2, 2, 2]) <= vt.Tree([0]), "have 2 and 1 items"),
        (lambda: vt.Tree.from_linkage([[0, np.nan, 1, 2]]), "Row 0"),
        (lambda: vt.Tree([2, 2, 3, 3]), "fewer than two"),
        (lambda: vt.Tree([2, 2, 2], [0, 1]), "each of the 3 nodes"),
        (lambda: vt.Tree.from_clusters([[0, 1], [1, 2]], 4), "overlap"),
        (lambda: vt.Tree.from_linkage([[0, 5, 1, 2]]), "Row 0"),
        (lambda: vt.Tree.from_linkage([[0, 1, 1, 2], [0, 2, 1, 2]]), "twice"),
        (lambda: vt.Tree.from_linkage("tree.nwk"), "linkage matrix"),
    ],
)
def test_malformed_trees(make, cause):
    with pytest.raises(vt.InputError, match=cause):
        make()


def test_print_skips_a_chain_and_shows_the_split_below_it():
    X = np.r_[np.arange(40) / 99, 5 + np.arange(40) / 99, 20 * 1.2 ** np.arange(20)][:, None]
    tree = vt.Tree.from_linkage(hierarchy.linkage(X))
    assert str(tree).count("─ 40 items at") == 2
    assert "Skipped: " in str(tree).splitlines()[-1]
    assert tree.to_text(None).count(" items at") == 99


def random_clusters(rng, n):
    """Some runs of a shuffled order of the items, which nest."""
    order, clusters, pending = rng.permutation(n).tolist(), [], [(0, n)]
    for low, high in pending:
        if high - low > 1:
            middle = rng.integers(low + 1, high)
            pending += [(low, middle), (middle, high)]
            clusters += [frozenset(order[low:high])] * (high - low < n and rng.random() < 0.7)
    return clusters


def test_numbering_order_and_shared_clusters_follow_their_definitions():
    rng = np.random.default_rng(0)
    for n in rng.integers(1, 9, 300).tolist():
        own, others = random_clusters(rng, n), random_clusters(rng, n)
        tree, other = vt.Tree.from_clusters(own, n), vt.Tree.from_clusters(others, n)
        found = [frozenset(members.tolist()) for members in tree.clusters()]
        assert found == sorted(own, key=lambda members: (len(members), min(members)))
        for node in range(n, tree.n_nodes):
            firsts = [tree.members(child)[0] for child in tree.children(node)]
            assert (
                firsts == sorted(firsts) == [tree.order[tree.start[c]] for c in tree.children(node)]
            )
        shared = tree.shared_with(other)
        assert shared[tree.cluster_nodes].tolist() == [members in others for members in found]
        assert shared[:n].all()
        assert shared[-1]
        assert (tree <= tree.restrict(shared)) == (set(own) <= set(others))


def chain(n):
    return vt.Tree(np.r_[n, n : 2 * n - 1, n + 1 : 2 * n - 1, 2 * n - 2])


def test_a_long_bootstrapped_tree_prints_its_firm_clusters():
    tree = chain(100)
    lines = str(tree.replace(values={"bp": np.where(tree.size == 3, 0.96, 0.1)})).splitlines()
    assert lines[0] == "Shown: the 1 of 98 clusters with bp ≥ 0.95."
    assert lines[2] == "├─ 3 items at 2 (bp 0.96): 0, 1, 2"


def test_the_whole_outline_of_a_deep_tree_has_linear_size_and_loses_nothing():
    assert len(chain(4000).to_text(None)) < 4.2 * len(chain(1000).to_text(None))
    text = chain(100).to_text(None)
    assert sorted(map(int, re.findall(r"(\d+) items at", text))) == list(range(2, 101))
    items = re.findall(r"(?:─ |: |, )(\d+)(?=,|$)", text, re.MULTILINE)
    assert sorted(map(int, items)) == list(range(100))
    referred = re.findall(r"(\d+) items: see node (\d+)", text)
    assert [(size, node) for node, size in re.findall(r"\nNode (\d+): (\d+)", text)] == referred
    assert len(referred) == 3


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("offset", [0, 7, 1000])
def test_a_cut_keeps_a_height_that_rounding_has_moved(dtype, offset):
    tree = vt.finest((offset + np.array([[0.1], [0.4], [5], [5.3], [20]])).astype(dtype))
    assert tree.cut(height=0.3).tolist() == [0, 0, 1, 1, 2]
    assert tree.cut(height=0.299).tolist() == [0, 1, 2, 3, 4]


def test_a_cut_at_a_float32_value():
    tree = vt.finest(vt.Similarities(np.float32([0.95, 0.1, 0.2])))
    assert tree.cut(height=0.95).tolist() == [0, 0, 1]
    assert tree.cut(height=0.9501).tolist() == [0, 1, 2]
    merged = vt.Tree.from_linkage([[0, 1, np.float32(0.3), 2], [2, 3, 3, 3]])
    assert merged.cut(height=0.3).tolist() == merged.cut(height=2.99999999).tolist() == [0, 0, 1]
    assert merged.cut(height=np.inf).tolist() == merged.cut(height=1e300).tolist() == [0, 0, 0]


def test_a_verbs_settings_do_not_steer_a_cut():
    D = vt.Distances(hierarchy.cophenet([[0, 1, 1.0, 2], [2, 4, 9, 3], [3, 5, 10, 4]]))
    assert vt.generating_tree(D).cut(2).tolist() == [0, 0, 0, 1]
    tree = vt.finest(D)
    for other in vt.audit(tree, D, rtol=0.3), tree.replace(info={"rtol": "any"}):
        assert other.cut(3).tolist() == [0, 0, 1, 2]
        assert other.cut(2).tolist() == [0, 0, 0, 1]
    assert vt.finest(D, rtol=0.3).cut(height=0.9).tolist() == [0, 1, 2, 3]


def test_values_follow_their_roles():
    values = {"best": [-1, -1, -1, 0, 2], "price": np.arange(5.0), "count": [0, 0, 0, 0, 2]}
    roles = {"best": "item", "price": "split"}
    tree = vt.Tree([3, 3, 4, 4, 4], labels=list("abc"), values=values, roles=roles)
    turned = pickle.loads(pickle.dumps(tree)).reorder(list("cba"))
    assert (turned.values["best"][3:].tolist(), turned.values["count"][4]) == ([2, 0], 2)
    assert list(tree.restrict([False]).values) == ["best", "count"]
    assert list(tree.restrict([True]).values) == list(values)
    with pytest.raises(vt.InputError, match="'best' must hold items' numbers"):
        tree.replace(values={"best": [0, 0, 0, 0, 3]})
