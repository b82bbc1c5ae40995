import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt

import objective_oracles as plain


@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_a_generating_tree_is_binary_and_gives_the_matrix_back(n):
    S = plain.ultrametric_similarities(np.random.default_rng(n), n)
    for data in vt.Similarities(S), vt.Similarities(sparse.csr_array(S)), vt.Distances(9 - S):
        tree = vt.generating_tree(data)
        assert tree.is_binary
        assert plain.generates(tree, S)
        np.testing.assert_array_equal(tree.cophenetic(), data.condensed())


@pytest.mark.parametrize("rtol", [None, 0, 1e-6])
def test_a_generating_tree_can_be_cut(rtol):
    tree = vt.generating_tree(vt.Distances([1, 5, 5, 5, 5, 2]), rtol=rtol)
    assert tree.cut(2).tolist() == [0, 0, 1, 1]
    assert tree.cut(3).tolist() == [0, 0, 1, 2]


def test_generates_follows_the_definition():
    rng = np.random.default_rng(0)
    for make in (
        plain.ultrametric_similarities,
        plain.ultrametric_similarities,
        plain.tied_similarities,
    ):
        S = make(rng, 5)
        for tree in plain.all_trees(range(5)):
            assert vt.generates(plain.as_tree(tree), vt.Similarities(S)) == plain.generates(tree, S)


def test_a_wide_split_generates_ties_only():
    star = vt.Tree.from_clusters([], 3)
    assert vt.generates(star, vt.Similarities([1, 1, 1]))
    assert not vt.generates(star, vt.Similarities([2, 1, 1]))


def test_other_data_has_no_generating_tree():
    with pytest.raises(vt.InputError, match="not ultrametric"):
        vt.generating_tree(vt.Similarities(squareform([3, 0, 2])))
