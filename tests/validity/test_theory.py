"""Small cases from the paper, and from its corrections, with answers found by enumeration."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import validtree as vt

import oracles
from samples import groups, tied_matrix

EXAMPLE_1 = [[3, 2, 2, 1, 1], [2, 3, 2, 1, 1], [2, 2, 3, 1, 1], [1, 1, 1, 3, 2], [1, 1, 1, 2, 3]]
LEMMA_16 = [1, 2, 3, 7, 5, 6, 4, 6, 7, 7]
LAST_BITS = 1 + np.array([0, 2, 1, 3, 2, 3]) * 2.0**-52


def listed(tree):
    return [members.tolist() for members in tree.clusters()]


@pytest.mark.parametrize(
    ("data", "clusters"),
    [
        (vt.Similarities(EXAMPLE_1), [[3, 4], [0, 1, 2]]),
        (vt.Distances([4, 15, 15, 24, 15, 15, 24, 3, 21, 21]), [[0, 1], [2, 3], [0, 1, 2, 3]]),
        (vt.Points([[0], [1], [11], [23]]), [[0, 1], [0, 1, 2]]),
        (vt.Points([[0, 0], [3, 0], [4, 3], [6, 1]]), [[0, 1], [2, 3]]),
        (vt.Distances([1, 7, 8, 7, 8, 8]), [[0, 1], [0, 1, 2]]),
        (vt.Distances([10, 12, 12, 12, 13, 11]), [[0, 1], [2, 3]]),
        (vt.Distances([1, 5, 6, 5, 6, 6]), [[0, 1], [0, 1, 2]]),
        (vt.Distances([5, 7, 7, 7, 8, 6]), [[0, 1], [2, 3]]),
        (vt.Distances([1, 6, 7, 6, 7, 7]), [[0, 1], [0, 1, 2]]),
        (vt.Distances([2, 10, 12, 10, 12, 9]), [[0, 1], [2, 3]]),
        (vt.Distances([1, 2, 15, 13, 15, 14]), [[0, 1], [0, 1, 2]]),
        (vt.Distances(LEMMA_16), [[0, 1]]),
        (vt.Points([[0]]), []),
        (vt.Points([[0], [1]]), []),
        (vt.Points([[0], [0], [0], [5]]), [[0, 1, 2]]),
        (vt.Points([[2], [2], [2], [2]]), []),
        (vt.Points([[0], [1], [2], [3]]), []),
        (vt.Similarities([[0, 2, 1], [2, 0, 1], [1, 1, 0]]), [[0, 1]]),
        (vt.Similarities([3, 0, 2]), [[0, 1]]),
        (vt.Similarities([1, 0, 0, 1, 0, 1]), []),
        (vt.Similarities([3, 0, 0, 4, 0, 3]), [[1, 2]]),
        (vt.Similarities([4, 0, 0, 5, 0, 4]), [[1, 2]]),
    ],
)
def test_known_hierarchies(data, clusters, finest_every_way):
    assert all(listed(tree) == clusters for tree in finest_every_way(data))


def test_example_1_orders_its_trees():
    data = vt.Similarities(EXAMPLE_1)
    coarse, fine, wrong = (
        vt.Tree.from_clusters(clusters, 5)
        for clusters in ([[0, 1, 2]], [[0, 1, 2], [3, 4]], [[0, 1], [2, 3, 4]])
    )
    assert [vt.is_valid(tree, data) for tree in (coarse, fine, wrong)] == [True, True, False]
    assert coarse < fine == vt.finest(data)
    assert not wrong <= fine
    assert not fine <= wrong


def test_the_last_bit_counts_only_without_tolerance(finest_every_way):
    data = vt.Distances(LAST_BITS)
    assert all(listed(tree) == [[0, 1], [0, 1, 3]] for tree in finest_every_way(data, rtol=0))
    assert all(listed(tree) == [] for tree in finest_every_way(data))


def test_global_separation_is_stricter():
    X = [[0, 0], [0, 1], [0, 2], [2, 1]]
    assert listed(vt.finest(X)) == [[0, 1, 2]]
    assert listed(vt.finest(X, separation="global")) == []


def test_prune_compares_with_every_outsider_not_the_parent_alone():
    Z = linkage(np.array(LEMMA_16, dtype=float), "average")
    assert listed(vt.prune(Z, vt.Distances(LEMMA_16))) == [[0, 1]]


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
def test_prune_keeps_exactly_the_valid_nodes_and_their_values(method):
    X = groups(np.random.default_rng(3), 80, 2)
    D, tree = squareform(pdist(X)), vt.Tree.from_linkage(linkage(X, method))
    pruned = vt.prune(tree.replace(values={"count": tree.size}), X)
    expected = {c for c in oracles.cluster_sets(tree) if oracles.is_valid(c, D)}
    assert oracles.cluster_sets(pruned) == expected
    np.testing.assert_array_equal(pruned.values["count"], pruned.size)
    assert vt.is_valid(pruned, X)
    assert not vt.is_valid(linkage(X, method), X)


def test_prune_matches_items_by_label():
    tree = vt.Tree.from_clusters([["a", "b"], ["c", "d"]], labels=list("dcba"))
    data = vt.Points([[0], [1], [4], [10]], labels=list("abcd"))
    assert listed(vt.prune(tree, data)) == [[0, 1]]
    with pytest.raises(vt.InputError, match="'e' is in the data but not in the tree"):
        vt.prune(tree, vt.Points(data.values, labels=list("abce")))


@pytest.mark.parametrize("seed", range(40))
def test_is_valid_on_any_group(seed):
    rng = np.random.default_rng(seed)
    D, settings = tied_matrix(rng, 7), [{}, {"separation": "global"}, {"margin": 1}][seed % 3]
    chosen = [rng.choice(7, rng.integers(1, 8), replace=False) for _ in range(5)]
    for members in [*chosen, *oracles.valid_clusters(D)]:
        expected = oracles.is_valid(members, D, **settings)
        assert vt.is_valid(members, vt.Distances(D), **settings) == expected


def test_is_valid_takes_labels_masks_and_large_groups():
    data = vt.Points([[0], [1], [4], [10]], labels=list("abcd"))
    assert vt.is_valid(["a", "b"], data)
    assert not vt.is_valid([False, True, True, False], data)
    X = np.r_[0:2000, 5000:5300][:, None]
    assert vt.is_valid(range(2000), X)
    assert not vt.is_valid(range(1999), X)
    for members, cause in ([], "no members"), (["z"], "labelled 'z'"), ([4], "0 to 3"):
        with pytest.raises(vt.InputError, match=cause):
            vt.is_valid(members, data)


@pytest.mark.parametrize("verb", [vt.is_valid, vt.explain])
def test_a_mask_of_zeros_and_ones_is_not_taken_for_two_items(verb):
    X, mask = [[0], [1], [10], [11], [20], [21]], np.array([0, 0, 1, 1, 0, 0])
    with pytest.raises(vt.InputError, match="mask"):
        verb(mask, X)
    assert verb(mask.astype(bool), X)


def test_a_labelled_mask_follows_its_labels():
    data = vt.Points([[0], [1], [4], [10]], labels=list("abcd"))
    assert vt.is_valid(pd.Series([False, True, False, True], list("cadb")), data)


@pytest.mark.parametrize("seed", range(40))
def test_is_ultrametric(seed, is_ultrametric_every_way):
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 26)
    condensed = vt.finest(vt.Distances(tied_matrix(rng, n) + 1)).cophenetic()
    if seed % 2:
        condensed[rng.integers(len(condensed))] += rng.choice([-0.5, 0.5])
    D = squareform(condensed)
    expected = oracles.is_ultrametric(D)
    points = vt.Points(np.arange(n)[:, None], lambda a, b: D[int(a[0]), int(b[0])])
    for data in vt.Distances(D), vt.Similarities(sparse.csr_array(D.max() - D)), points:
        assert is_ultrametric_every_way(data) == {expected}
    if expected:
        np.testing.assert_array_equal(vt.finest(vt.Distances(D)).cophenetic(), condensed)


@pytest.mark.parametrize("n", [300, 1200])
def test_is_ultrametric_sees_one_far_pair_and_forgives_rounding(n):
    D = np.ones(n * (n - 1) // 2)
    D[-1] += 1e-13
    assert vt.is_ultrametric(vt.Distances(D))
    assert not vt.is_ultrametric(vt.Distances(D), rtol=0)


def test_every_node_valid_thousands_deep():
    items = np.arange(3000, dtype=np.int32)
    tree = vt.finest(vt.Distances(np.maximum.outer(items, items)))
    np.testing.assert_array_equal(tree.size[3000:], items[1:] + 1)


@pytest.mark.parametrize(
    "settings", [{"margin": -1}, {"rtol": 1}, {"separation": "Global"}, {"n_jobs": 0}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(vt.InputError, match=next(iter(settings))):
        vt.finest([[0], [1]], **settings)
