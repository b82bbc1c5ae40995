from collections import defaultdict

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

import validtree as vt

NAMES = list("abcdefghijkl")


def heights_by_cluster(tree):
    return {
        frozenset(tree.labels[i] for i in tree.members(node)): tree.height[node]
        for node in tree.cluster_nodes
    }


@pytest.mark.parametrize("threshold", [0.5, 0.75, 1])
@pytest.mark.parametrize("seed", range(12))
def test_it_keeps_the_clusters_in_more_than_a_share_of_the_trees(seed, threshold):
    rng = np.random.default_rng(seed)
    X, count, trees, seen = rng.normal(size=(12, 2)), 1 + seed % 8, [], defaultdict(list)
    for _ in range(count):
        Z = linkage(np.round(3 * X + rng.normal(size=X.shape) / 2), "average")
        trees.append(vt.Tree.from_linkage(Z, NAMES, merge_ties=True))
        trees[-1] = trees[-1].reorder(rng.permutation(NAMES).tolist())
        for cluster, height in heights_by_cluster(trees[-1]).items():
            seen[cluster].append(height)
    kept = {c: h for c, h in seen.items() if len(h) > threshold * count or len(h) == count}
    tree = vt.consensus(iter(trees), threshold)
    found = heights_by_cluster(tree)
    assert found.keys() == kept.keys()
    assert tree.to_frame().share.tolist() == [len(kept[c]) / count for c in found]
    for cluster, height in found.items():
        assert height == pytest.approx(max(np.mean(h) for c, h in kept.items() if c <= cluster))


def test_items_that_some_tree_lacks_are_left_out_with_a_warning():
    trees = [vt.Tree.from_newick(t) for t in ("(((a,x),b),c,d);", "((b,a),(c,d));", "(d,(a,b),c);")]
    trees[0] = trees[0].replace(annotations={"upper": ["A", "X", "B", "C", "D"]})
    with pytest.warns(UserWarning, match="the 4 items that all have"):
        tree = vt.consensus(trees)
    assert tree == vt.Tree.from_newick("((a,b),c,d);")
    assert tree.annotations["upper"] == tuple("ABCD")


def test_linkage_matrices_go_by_position():
    Z = linkage(np.arange(6.0)[:, None] ** 2)
    assert vt.consensus(np.array([Z, Z])) == vt.Tree.from_linkage(Z)
    assert vt.consensus([Z, vt.Tree.from_linkage(Z, list("uvwxyz"))]).labels == tuple("uvwxyz")
    assert vt.consensus([vt.Tree([0])]).n_nodes == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "no trees"),
        ((vt.Tree([2, 2, 2]),), "list of trees"),
        ((vt.Tree([2, 2, 2]).to_linkage(),), "list of trees"),
        (([vt.Tree([2, 2, 2])], 0.4), "could overlap"),
    ],
)
def test_errors_name_their_cause(arguments, message):
    with pytest.raises(vt.InputError, match=message):
        vt.consensus(*arguments)
