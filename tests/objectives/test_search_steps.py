"""The pieces of the default optimiser, whose faults would only show as slightly dearer trees."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.scale import EXACT_SIZES, factor, scale_of
from validtree.objectives.solvers.problem import Problem, in_size_order
from validtree.objectives.solvers.spectral import degrees, solve_densely, solve_iteratively
from validtree.objectives.solvers.spr import branches_of, regraft, scratch_for
from validtree.objectives.solvers.starts import average_linkage, single_linkage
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
def test_a_move_finds_the_best_place_and_keeps_the_splits_right(objective, form):
    rng, n = np.random.default_rng(0), 11
    fold = np.sum if objective.kind == "sum" else np.max
    for _ in range(3):
        S, nested = plain.tied_similarities(rng, n, 0.4), plain.random_tree(rng, n)
        tree, affinity = plain.as_tree(nested), problem_of(form(S)).affinity
        cross = np.array([0.0] * n + [fold(S[np.ix_(*split)]) for split in plain.splits(tree)])
        node_of = {tuple(tree.members(node)): node for node in range(tree.root)}
        for subtree in subtrees(nested):
            branches = branches_of(tree.parent, tree.size, cross)
            nodes = np.array([node_of[tuple(sorted(plain.leaves(subtree)))]])
            state = affinity, scale_of(objective, n), branches, scratch_for(2 * n - 1)
            regraft(*state, nodes, np.zeros(1), 10**6)

            moved = vt.Tree(in_size_order(branches.parent, branches.size))
            places = graftings(without(nested, subtree), subtree)
            least = min(plain.cost(place, S, objective, objective.kind) for place in places)
            assert plain.cost(moved, S, objective, objective.kind) == least
            a = branches.size[branches.child[n:]]
            assert branches.cross[n:] @ objective.factors(a, branches.size[n:] - a) == least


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
    scale = scale_of(objective, n)
    tabulated = factor.variants[type(scale)]
    for a, b in (1, 1), (7, EXACT_SIZES), (1, n - 1), (1234, 987):
        tolerance = 0 if max(a, b) <= EXACT_SIZES else 1e-3
        assert tabulated(scale, a, b) == pytest.approx(objective(a, b), rel=tolerance)


def test_the_iterative_eigenvalue_matches_the_dense_one_on_a_planar_graph():
    rng = np.random.default_rng(2)
    graph = vt.similarities(rng.random((400, 2)), neighbors=8).source.matrix
    problem = problem_of(graph)._replace(mass=frozen(rng.integers(1, 4, 400)))
    degree, guess = degrees(problem.affinity), rng.random(400)
    found = solve_iteratively(problem.affinity, degree, 1.0 * problem.mass, guess, 0.01, 5000)
    assert 0.989 <= found.value / solve_densely(problem, degree).value <= 1
