"""The pieces of the default optimiser, whose faults would only show as slightly dearer trees."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.scaling import TABULATED_SIZES, factor, scaling_of
from validtree.objectives.solvers.agglomerative import average_linkage, single_linkage
from validtree.objectives.solvers.cuts.fiedler import Eigenproblem, dense_fiedler, iterative_fiedler
from validtree.objectives.solvers.problem import Problem, sorted_by_mass
from validtree.objectives.solvers.spr import Moves, mutable_tree, new_workspace, prune_and_regraft
from validtree.runtime.arrays import frozen

import objective_oracles as plain
from oracles import cluster_sets


def problem_of(S):
    return Problem(affinity_of(vt.Similarities(S)), frozen(np.ones(S.shape[0], int)))


def without(tree, subtree):
    if isinstance(tree, int):
        return tree
    if subtree in tree:
        return tree[tree[0] == subtree]
    return without(tree[0], subtree), without(tree[1], subtree)


def graftings(tree, subtree):
    yield tree, subtree
    if not isinstance(tree, int):
        yield from ((left, tree[1]) for left in graftings(tree[0], subtree))
        yield from ((tree[0], right) for right in graftings(tree[1], subtree))


def subtrees(tree):
    return [] if isinstance(tree, int) else [*tree, *subtrees(tree[0]), *subtrees(tree[1])]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "objective", [vt.Objective("a+b"), vt.Objective.family(1), vt.Objective.max_product()], ids=str
)
def test_a_move_finds_the_best_target_and_keeps_the_cut_weights_right(objective, form):
    rng, n = np.random.default_rng(0), 11
    reduce = np.sum if objective.kind == "sum" else np.max
    for _ in range(3):
        S, nested = plain.tied_similarities(rng, n, 0.4), plain.random_tree(rng, n)
        tree, affinity = plain.as_tree(nested), problem_of(form(S)).affinity
        weight = np.array([0.0] * n + [reduce(S[np.ix_(*split)]) for split in plain.splits(tree)])
        node_of = {tuple(tree.members(node)): node for node in range(tree.root)}
        for subtree in subtrees(nested):
            mutable = mutable_tree(tree.parent, tree.size, weight)
            nodes = np.array([node_of[tuple(sorted(plain.leaves(subtree)))]])
            state = affinity, scaling_of(objective, n), mutable, new_workspace(2 * n - 1)
            prune_and_regraft(*state, Moves(nodes, np.zeros(1), np.zeros(1, bool)), 10**6)

            moved = vt.Tree(sorted_by_mass(mutable.parent, mutable.mass))
            regrafted = graftings(without(nested, subtree), subtree)
            least = min(plain.cost(other, S, objective, objective.kind) for other in regrafted)
            assert plain.cost(moved, S, objective, objective.kind) == least
            a = mutable.mass[mutable.child[n:]]
            assert mutable.cut_weight[n:] @ objective.factors(a, mutable.mass[n:] - a) == least


def test_sparse_average_linkage_matches_scipy():
    rng = np.random.default_rng(1)
    for n in 2, 5, 40, 200:
        S = plain.tied_similarities(rng, n, 0.1) + np.eye(n, k=1) + np.eye(n, k=-1)
        S *= squareform(rng.random(n * (n - 1) // 2))
        expected = vt.Tree.from_linkage(linkage(squareform(5 - S, checks=False), "average"))
        assert vt.Tree(average_linkage(problem_of(sparse.csr_array(S)))) == expected


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_starts_weigh_kept_clusters_by_their_items(form):
    rng = np.random.default_rng(3)
    means, mass = squareform(rng.random(45)), rng.integers(1, 5, 10)
    part = np.repeat(np.arange(10), mass)
    Z = linkage(squareform((1 - means[np.ix_(part, part)]) * (part[:, None] != part)), "average")
    expected = {frozenset(part[members]) for members in vt.Tree.from_linkage(Z).clusters()}
    problem = problem_of(form(means * np.outer(mass, mass)))._replace(mass=frozen(mass))
    assert cluster_sets(vt.Tree(average_linkage(problem))) == {c for c in expected if len(c) > 1}
    single = vt.Tree.from_linkage(linkage(1 - squareform(means), "single"))
    assert vt.Tree(single_linkage(problem_of(form(means)))) == single


def test_sparse_average_linkage_joins_components_in_a_shallow_tree():
    pairs = sparse.csr_array(np.kron(np.eye(8), np.ones((2, 2))))
    tree = vt.Tree(average_linkage(problem_of(pairs)))
    assert tree.size[16:].tolist() == [2] * 8 + [4] * 4 + [8] * 2 + [16]


def test_a_function_is_exact_in_its_table_and_close_beyond():
    objective, n = vt.Objective(lambda a, b: (a + b) ** 2 + min(a, b)), 3000
    scaling = scaling_of(objective, n)
    tabulated = factor.variants[type(scaling)]
    for a, b in (1, 1), (7, TABULATED_SIZES), (1, n - 1), (1234, 987):
        tolerance = 0 if max(a, b) <= TABULATED_SIZES else 1e-3
        assert tabulated(scaling, a, b) == pytest.approx(objective(a, b), rel=tolerance)


def test_the_iterative_eigenvalue_matches_the_dense_one_on_a_planar_graph():
    rng = np.random.default_rng(2)
    graph = vt.similarities(rng.random((400, 2)), neighbors=8).source.matrix
    affinity = problem_of(graph).affinity
    problem = Eigenproblem(affinity, affinity.degrees(), 1.0 * rng.integers(1, 4, 400))
    found = iterative_fiedler(problem, rng.random(400), 0.01, 5000)
    assert 0.989 <= found.value / dense_fiedler(problem).value <= 1
