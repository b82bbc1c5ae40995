import numpy as np
import pytest
from scipy import sparse

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.scaling import scaling_of
from validtree.objectives.solvers.annealing import SearchContext, choose_moves
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.multilevel.cycle import refine
from validtree.objectives.solvers.multilevel.projection import project, restrict
from validtree.objectives.solvers.multilevel.zones import sweep_by_zones
from validtree.objectives.solvers.problem import Problem, sorted_by_mass
from validtree.objectives.solvers.spr import Moves, mutable_tree
from validtree.runtime.parallel import job, progress_bar

import objective_oracles as plain
from oracles import cluster_sets

N = 12_000
OBJECTIVES = [vt.Objective.dasgupta(), vt.Objective.family(1)]


def random_parent(rng, n):
    return plain.as_tree(plain.random_tree(rng, n)).parent


def all_clusters(parent):
    n = (len(parent) + 1) // 2
    return (
        cluster_sets(vt.Tree(parent)) | {frozenset(range(n))} | {frozenset([x]) for x in range(n)}
    )


def context_of(S, objective):
    problem = Problem.of_items(affinity_of(vt.Similarities(sparse.csr_array(S))))
    return SearchContext(
        problem, objective, scaling_of(objective, len(S)), np.inf, progress_bar("", 0)
    )


@pytest.fixture(scope="module")
def plane():
    return vt.similarities(np.random.default_rng(0).random((N, 2)), neighbors=6)


@pytest.mark.parametrize(("n", "n_coarse"), [(2, 1), (2, 2), (9, 1), (9, 9), (30, 4), (30, 17)])
def test_projection_keeps_the_coarse_tree_and_the_guide_within_each_part(n, n_coarse):
    rng = np.random.default_rng(n_coarse)
    guide, top = random_parent(rng, n), random_parent(rng, n_coarse)
    part = rng.permutation(np.arange(n) % n_coarse)
    members = [frozenset(np.flatnonzero(part == p).tolist()) for p in range(n_coarse)]
    outer = {frozenset().union(*(members[p] for p in c)) for c in all_clusters(top)}
    inner = {c & own for c in all_clusters(guide) for own in members if c & own}
    assert all_clusters(project(top, part, guide)) == outer | inner


@pytest.mark.parametrize("size", [1, 2, 11, 30])
def test_restriction_keeps_what_is_left_of_each_cluster(size):
    rng = np.random.default_rng(size)
    parent, parts = random_parent(rng, 30), rng.permutation(30)[:size]
    left = {frozenset(k for k in range(size) if parts[k] in c) for c in all_clusters(parent)}
    assert all_clusters(restrict(parent, parts)) == left - {frozenset()}


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_a_move_by_zones_is_as_good_as_a_free_one(objective):
    rng, n = np.random.default_rng(1), 70
    context = context_of(plain.tied_similarities(rng, n, 0.1), objective)
    for start in random_parent(rng, n), draft(context.problem, 0).parent:
        tree = context.evaluate(start)
        for node in range(2 * n - 2):
            move = Moves(np.array([node]), np.zeros(1), np.zeros(1, bool))
            free = mutable_tree(tree.parent, tree.mass, tree.cut_weight)
            context.make_moves(free, move, np.inf)
            found = context.evaluate(sweep_by_zones(context, tree, move, np.inf)[0])
            assert found.cost == context.evaluate(sorted_by_mass(free.parent, free.mass)).cost


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_cold_sweeps_by_zones_lower_the_cost_alike_on_any_threads(objective):
    rng, n = np.random.default_rng(2), 200
    S = plain.tied_similarities(rng, n, 0.03)
    context = context_of(S, objective)
    tree = context.evaluate(random_parent(rng, n))
    for _ in range(3):
        moves, parents = choose_moves(tree, 0, rng), []
        for n_jobs in 1, 3:
            with job(n_jobs):
                parents.append(sweep_by_zones(context, tree, moves, np.inf)[0])
        assert parents[0].tolist() == parents[1].tolist()
        assert plain.cost(vt.Tree(parents[0]), S, objective, "sum") < tree.cost
        tree = context.evaluate(parents[0])


def test_refinement_reports_the_cost_without_its_noise():
    rng = np.random.default_rng(3)
    S = plain.tied_similarities(rng, 80, 0.08)
    context = context_of(S, OBJECTIVES[0])
    start = context.evaluate(random_parent(rng, 80))
    found = refine(context, start, 1e9, rng)
    assert found.cost == plain.cost(vt.Tree(found.parent), S, np.add, "sum")
    assert found.cost <= 1.02 * draft(context.problem, 0).cost


def test_a_large_graph_gets_one_tree_on_any_threads_and_beats_a_draft(plane):
    tree = vt.optimize(plane, seed=2, n_jobs=1)
    assert tree == vt.optimize(plane, seed=2, n_jobs=3)
    assert tree.info["cost"] < draft(Problem.of_items(affinity_of(plane)), 0).cost


@pytest.mark.parametrize("time_limit", [1e-9, 0.3])
def test_any_time_limit_on_a_large_graph_does_as_well_as_average_linkage(plane, time_limit):
    average = vt.cost(vt.linkage(plane, "average"), plane)
    assert vt.optimize(plane, time_limit=time_limit).info["cost"] <= average * (1 + 1e-12)


def test_a_large_graph_keeps_given_clusters_under_another_objective(plane):
    average, objective = (
        vt.Tree.from_linkage(vt.linkage(plane, "average")),
        vt.Objective.family(0, 1),
    )
    kept = vt.Tree.from_clusters([c for c in average.clusters() if len(c) == 9][:50], N)
    tree = vt.optimize(plane, objective, within=kept)
    assert kept <= tree
    assert tree.info["cost"] < vt.cost(average, plane, objective)


def test_many_small_components_stay_whole():
    path = np.diag([2.0, 1.0], 1) + np.diag([2.0, 1.0], -1)
    tree = vt.optimize(vt.Similarities(sparse.kron(sparse.eye(N // 3), path, "csr")))
    assert tree.info["cost"] == N // 3 * (2 * 2 + 1 * 3)
