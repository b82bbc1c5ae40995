import json
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import validtree as vt

import objective_oracles as plain
from oracles import cluster_sets

OBJECTIVES = [
    vt.Objective.dasgupta(),
    vt.Objective.family(0, 1, -8),
    vt.Objective.max_product(),
    vt.Objective(lambda a, b: max(a, b) ** 1.5),
]
each_objective = pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
each_method = pytest.mark.parametrize("method", ["auto", "exact", "sparsest-cut"])


def path(*weights):
    return vt.Similarities(np.diag(weights, 1) + np.diag(weights, -1))


def least_cost(S, objective, kept=()):
    """The recurrence over subsets, leaving out those that cut through a kept cluster."""
    fold, best = np.sum if objective.kind == "sum" else np.max, {(x,): 0 for x in range(len(S))}
    for size in range(2, len(S) + 1):
        for items in combinations(range(len(S)), size):
            if all(c <= set(items) or c >= set(items) or c.isdisjoint(items) for c in kept):
                best[items] = min(
                    best[a] + best[b] + objective(len(a), len(b)) * fold(S[np.ix_(a, b)])
                    for a, b in plain.all_cuts(items)
                    if a in best and b in best
                )
    return best[tuple(range(len(S)))]


@each_objective
def test_exact_matches_enumeration(objective):
    rng = np.random.default_rng(0)
    for n in 3, 4, 5, 6:
        S = plain.tied_similarities(rng, n)
        costs = (plain.cost(t, S, objective, objective.kind) for t in plain.all_trees(range(n)))
        tree = vt.optimize(vt.Similarities(S), objective, "exact")
        assert plain.cost(tree, S, objective, objective.kind) == pytest.approx(min(costs))
    S = plain.tied_similarities(rng, 9, levels=9)
    info = vt.optimize(vt.Similarities(S), objective).info
    assert (info["cost"], info["optimal"]) == (pytest.approx(least_cost(S, objective)), True)


@each_form
@each_objective
def test_exact_within_a_tree_is_the_best_that_keeps_its_clusters(objective, form):
    rng = np.random.default_rng(1)
    for _ in range(4):
        S, full = plain.tied_similarities(rng, 9), plain.as_tree(plain.random_tree(rng, 9))
        kept = full.restrict(rng.random(7) < 0.35)
        tree = vt.optimize(vt.Similarities(form(S)), objective, "exact", kept)
        assert kept <= tree
        assert tree.info["cost"] == pytest.approx(least_cost(S, objective, cluster_sets(kept)))


def test_a_g_too_large_for_float64_is_refused():
    with pytest.raises(vt.InputError, match="out of float64's range"):
        vt.optimize(path(3, 4, 5), lambda a, b: 1e308)


def test_known_optima():
    tree = vt.optimize(path(3, 2), "max-product")
    assert (tree.info["cost"], cluster_sets(tree)) == (6, {frozenset({0, 2})})
    assert vt.optimize(path(1, 1, 1), "max-product").info["cost"] == 4
    data = path(3, 4, 3)
    assert vt.optimize(data) == vt.Tree.from_clusters([[0, 1], [2, 3]], 4)
    assert vt.optimize(data).info["cost"] == 28
    assert vt.optimize(data, within=vt.finest(data)).info["cost"] == 29


@each_objective
def test_search_comes_close_to_the_optimum(objective):
    data = vt.Similarities(plain.tied_similarities(np.random.default_rng(2), 17, 0.3, 9))
    found, best = vt.optimize(data, objective), vt.optimize(data, objective, "exact")
    assert (found.info["optimal"], best.info["optimal"]) == (False, True)
    excess = found.info["cost"] / best.info["cost"] - 1
    assert -1e-12 <= excess <= (0.1 if objective.kind == "max" else 0.01)


def test_exact_refuses_more_than_twenty():
    data = path(*range(1, 21))
    with pytest.raises(vt.TooLargeError, match=r"up to 20 .* there are 21"):
        vt.optimize(data, method="exact")
    halves = vt.Tree.from_clusters([range(10)], 21)
    assert vt.optimize(data, method="exact", within=halves).info["optimal"]


@each_form
@each_objective
def test_the_default_beats_average_linkage_and_reports_its_cost(objective, form):
    S = plain.tied_similarities(np.random.default_rng(3), 40, 0.15)
    data, average = vt.Similarities(form(S)), linkage(squareform(4 - S, checks=False), "average")
    tree = vt.optimize(data, objective)
    assert tree.info["cost"] == pytest.approx(plain.cost(tree, S, objective, objective.kind))
    assert tree.info["cost"] <= vt.cost(average, data, objective)
    np.testing.assert_allclose(tree.values["cost"], vt.node_costs(tree, data, objective))
    fold = np.mean if objective.kind == "sum" else np.max
    np.testing.assert_allclose(tree.height[40:], [fold(S[np.ix_(*s)]) for s in plain.splits(tree)])


@each_form
@pytest.mark.parametrize("objective", [*OBJECTIVES[:3], lambda a, b: a + b])
def test_ultrametric_input_gives_a_generating_tree(objective, form):
    rng = np.random.default_rng(4)
    for n in 5, 60:
        levels = plain.ultrametric_similarities(rng, n)
        for S in levels, 1 + levels * 2.0**-52, (levels > 0) * 1e-60 ** (4 - levels):
            assert plain.generates(vt.optimize(vt.Similarities(form(S)), objective), S)


@each_form
@pytest.mark.parametrize("method", ["auto", "sparsest-cut"])
def test_within_keeps_every_cluster(method, form):
    rng = np.random.default_rng(5)
    data = vt.Similarities(form(plain.tied_similarities(rng, 70, 0.1)))
    kept = vt.Tree.from_clusters([range(25), range(3), range(40, 50), [60, 69]], 70)
    for objective in "dasgupta", "max-product":
        tree = vt.optimize(data, objective, method, kept)
        assert tree.is_binary
        assert kept <= tree
        assert vt.optimize(data, objective, method, within=tree) == tree


def test_the_seed_alone_fixes_the_tree():
    data = vt.Similarities(
        sparse.csr_array(plain.tied_similarities(np.random.default_rng(6), 90, 0.05))
    )
    assert vt.optimize(data, seed=1, n_jobs=1) == vt.optimize(data, seed=1, n_jobs=3)


@pytest.mark.parametrize("time_limit", [1e-9, 0.2])
def test_any_time_limit_gives_a_tree_as_good_as_average_linkage(time_limit):
    S = squareform(np.random.default_rng(7).random(50 * 49 // 2))
    data, average = vt.Similarities(S), linkage(squareform(1 - S, checks=False), "average")
    assert vt.optimize(data, time_limit=time_limit).info["cost"] <= vt.cost(average, data) + 1e-9


@each_method
@each_form
def test_tiny_and_empty_graphs(method, form):
    for n in 1, 2, 3, 13:
        labels = [f"x{item}" for item in range(n)]
        tree = vt.optimize(vt.Similarities(form(np.zeros((n, n))), labels), method=method)
        assert (tree.is_binary, tree.info["cost"], list(tree.labels)) == (True, 0, labels)
        json.dumps(tree.info, allow_nan=False)


@each_form
@pytest.mark.parametrize("method", ["auto", "sparsest-cut"])
def test_components_are_parted_first(method, form):
    blocks = [np.eye(k, k=1) + np.eye(k, k=-1) for k in (20, 1, 1, 7, 3, 1)]
    tree = vt.optimize(vt.Similarities(form(sparse.block_diag(blocks).toarray())), method=method)
    assert vt.Tree.from_clusters([range(20), range(22, 29), range(29, 32)], 33) <= tree


@pytest.mark.parametrize("method", ["auto", "sparsest-cut"])
def test_the_unit_of_similarity_plays_no_part(method):
    S = plain.tied_similarities(np.random.default_rng(8), 30, 0.2)
    trees = [vt.optimize(vt.Similarities(S * 2.0**k), method=method) for k in (0, 700, -700)]
    costs = [vt.cost(tree, vt.Similarities(S)) for tree in trees]
    assert costs == pytest.approx([costs[0]] * 3, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "sparsest_cut"}, "Did you mean 'sparsest-cut'"),
        ({"seed": -1}, "seed"),
        ({"time_limit": 0}, "positive number"),
        ({"time_limit": 1, "method": "exact"}, "default method"),
        ({"cut": len}, "sparsest-cut"),
        ({"within": vt.Tree.from_clusters([], 5)}, "5 items"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(vt.InputError, match=message):
        vt.optimize(path(1, 2), **settings)
