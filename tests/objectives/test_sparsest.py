import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.solvers.cuts.sparsest_cut import EXACT_PARTS, RecursiveSparsestCut
from validtree.objectives.solvers.problem import Problem

import objective_oracles as plain


def by_cuts(S, objective="dasgupta", **settings):
    return vt.optimize(vt.Similarities(S), objective, "sparsest-cut", **settings)


def true_phi(tree, S):
    ratios = [1.0]
    for a, b in plain.splits(tree):
        least = min(plain.density(S, *cut) for cut in plain.all_cuts(a + b))
        if plain.density(S, a, b) > least:
            ratios.append(plain.density(S, a, b) / least)
    return max(ratios)


def test_the_sparsest_cut_can_split_a_valid_pair():
    S = np.diag([4, 5, 4], 1) + np.diag([4, 5, 4], -1)
    assert by_cuts(S) == vt.Tree.from_clusters([[0, 1], [2, 3]], 4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_small_sets_are_cut_exactly(form):
    rng = np.random.default_rng(0)
    for n in 3, 5, 8, 10:
        S = plain.tied_similarities(rng, n, 0.4)
        tree = by_cuts(form(S))
        assert true_phi(tree, S) == pytest.approx(1)
        assert (tree.info["phi"], tree.info["phi_certified"]) == (1, True)


def test_a_certified_phi_bounds_the_true_ratio():
    rng, n = np.random.default_rng(1), 17
    sides = (np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(float)
    for _ in range(3):
        S = plain.tied_similarities(rng, n, 0.5)
        tree = by_cuts(S)
        least = min(((sides @ S) * (1 - sides)).sum(1) / (sides.sum(1) * (n - sides.sum(1))))
        assert tree.info["phi_certified"]
        assert plain.density(S, *plain.splits(tree)[-1]) / least <= tree.info["phi"] < 3


def test_a_long_path_is_halved_and_its_phi_is_an_estimate():
    n = 1024
    tree = by_cuts(sparse.diags_array([np.ones(n - 1)] * 2, offsets=[1, -1]))
    assert tree.info["cost"] == n * 10
    assert not tree.info["phi_certified"]
    assert tree.info["phi"] == pytest.approx(4 * n / np.pi**2, rel=0.05)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("cut", [lambda S: [0], lambda S: np.arange(S.shape[0]) == 0])
def test_a_cut_function_is_followed_and_judged(cut, form):
    S = plain.tied_similarities(np.random.default_rng(2), 8, 1.0)
    tree = by_cuts(form(S), cut=cut)
    assert tree == vt.Tree.from_clusters([range(k, 8) for k in range(8)], 8)
    assert tree.info["phi"] == pytest.approx(true_phi(tree, S))


def test_a_cut_that_misses_a_free_one_has_no_phi():
    info = by_cuts(np.kron(np.eye(2), np.ones((2, 2))), cut=lambda S: [0]).info
    assert (info["phi"], info["phi_certified"]) == (None, False)


@pytest.mark.parametrize("side", [[], [0, 1, 2, 3], [7], [-1], [0, 1, 1, 0], [True], None])
def test_a_faulty_cut_is_refused(side):
    with pytest.raises(vt.InputError, match="some but not all of the 4 rows"):
        by_cuts(np.ones((4, 4)), cut=lambda S: side)


@pytest.mark.parametrize(
    ("objective", "applies"),
    [
        ("dasgupta", True),
        ("2*(a+b)**2 - a*b - (a+b)", True),
        (vt.Objective.family(1, 0, 0), True),
        (vt.Objective.family(0, 1, -2), False),
        (vt.Objective.family(1, -40, 2200), False),
        ("a + b - 1000", False),
        ("(a+b)**2", False),
        ("max-product", False),
        (lambda a, b: a + b, False),
    ],
)
def test_the_guarantee_needs_the_papers_condition(objective, applies):
    assert by_cuts(np.ones((4, 4)), objective).info["guarantee"] is applies


def test_kept_clusters_void_the_guarantee():
    within = vt.Tree.from_clusters([[0, 1]], 4)
    assert not by_cuts(np.ones((4, 4)), within=within).info["guarantee"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", ["cloud", "hub"])
def test_items_peeled_on_one_eigenvalue_are_within_phi_of_their_own(form, shape):
    rng, n = np.random.default_rng(3), 120
    S = squareform(vt.similarities(rng.normal(size=(n, 10))).condensed())
    if shape == "hub":
        S[1:, 1:] = 0
    solver = RecursiveSparsestCut(None, seed=0)
    tree = vt.Tree(solver(Problem.of_items(affinity_of(vt.Similarities(form(S))))))
    assert solver.n_eigenproblems < n / 2
    assert solver.certified
    for a, b in plain.splits(tree):
        if len(a + b) > EXACT_PARTS:
            block = S[np.ix_(a + b, a + b)]
            bound = np.linalg.eigvalsh(np.diag(block.sum(axis=1)) - block)[1] / len(block)
            assert plain.density(S, a, b) <= solver.phi * bound
