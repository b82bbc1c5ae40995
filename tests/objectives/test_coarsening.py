import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.solvers.agglomerative import average_linkage
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.multilevel.coarsening import coarsen, contract
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import frozen
from validtree.runtime.parallel import job

import objective_oracles as plain


def problem_of(S):
    return Problem.of_items(affinity_of(vt.Similarities(S)))


def planted(community, degree, mixing, seed=0):
    """An unweighted graph in which about the share `mixing` of each item's links are stray."""
    rng, n = np.random.default_rng(seed), len(community)
    ends = rng.permutation(np.repeat(np.arange(n), degree))
    stray, inner = np.split(ends, [2 * int(mixing * len(ends) / 2)])
    inner = inner[np.argsort(community[inner], kind="stable")]
    first, second = np.concatenate([stray, inner]).reshape(-1, 2).T
    graph = sparse.csr_array((1.0 * (first != second), (first, second)), (n, n))
    return (graph + graph.T).sign()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_contraction_sums_masses_and_cut_weights(form):
    rng = np.random.default_rng(0)
    for n, n_coarse in (1, 1), (9, 1), (9, 9), (30, 4), (60, 25):
        S, mass = plain.tied_similarities(rng, n, 0.2), rng.integers(1, 5, n)
        part = rng.permutation(np.arange(n) % n_coarse)
        member = np.eye(n_coarse)[part]
        coarse = contract(problem_of(form(S))._replace(mass=frozen(mass)), part)
        expected = sparse.csr_array(member.T @ S @ member * (1 - np.eye(n_coarse)))
        assert coarse.mass.tolist() == (mass @ member).tolist()
        for name in "indptr", "indices", "data":
            assert getattr(coarse.affinity, name).tolist() == getattr(expected, name).tolist()


@pytest.mark.parametrize("max_parts", [1, 7, 40, 150, 500])
def test_coarsening_reaches_its_size_and_joins_no_components(max_parts):
    star, path = np.zeros((60, 60)), np.eye(90, k=1)
    star[0, 1:] = 1
    graph = sparse.block_diag([star, np.zeros((50, 50)), path], "csr")
    problem = problem_of(graph + graph.T)
    part, coarse = coarsen(problem, max_parts, 0)
    assert np.count_nonzero(coarse.affinity.degrees()) <= max_parts
    assert coarse.n_parts >= min(200, 52 + max_parts // 3)
    assert (coarse.affinity.to_square() == contract(problem, part).affinity.to_square()).all()
    component = connected_components(graph.toarray())[1]
    assert len(set(zip(part, component, strict=True))) == coarse.n_parts


@pytest.mark.parametrize(("size", "mixing"), [(40, 0.5), (200, 0.3)])
def test_coarse_parts_keep_to_planted_communities(size, mixing):
    community = np.random.default_rng(1).permutation(4000) // size
    part, coarse = coarsen(problem_of(planted(community, 20, mixing)), 400, 0)
    shared = sparse.csr_array((np.ones(4000), (part, community)))
    assert 150 <= coarse.n_parts <= 400
    assert shared.max(axis=1).sum() >= 0.95 * 4000


def test_weak_links_do_not_leave_the_strong_ones_to_be_contracted():
    weights = np.where(np.arange(1999) < 500, 1.0, 1e-30)
    path = sparse.diags_array([weights, weights], offsets=[1, -1], format="csr")
    _, coarse = coarsen(problem_of(path), 100, 0)
    assert coarse.mass.max() <= 6 * 2000 / 100


def test_the_seed_alone_fixes_the_coarse_parts():
    problem, parts = problem_of(planted(np.arange(70_000) % 2000, 6, 0.2)), []
    for n_jobs in 1, 3:
        with job(n_jobs):
            parts.append(coarsen(problem, 3000, 5)[0].tolist())
    assert parts[0] == parts[1]


@pytest.mark.parametrize("density", [0, 0.03, 0.3])
@pytest.mark.parametrize("n", [1, 2, 12, 60])
def test_a_draft_reports_its_cost_and_is_no_worse_than_average_linkage(n, density):
    S = plain.tied_similarities(np.random.default_rng(n), n, density)
    problem = problem_of(sparse.csr_array(S))
    solution, start = draft(problem, 0), vt.Tree(average_linkage(problem))
    assert solution.cost == plain.cost(vt.Tree(solution.parent), S, np.add, "sum")
    assert solution.cost <= plain.cost(start, S, np.add, "sum")
