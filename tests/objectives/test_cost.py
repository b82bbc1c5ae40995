import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import validtree as vt

import objective_oracles as plain

OBJECTIVES = [
    vt.Objective.dasgupta(),
    vt.Objective("3*(a+b) - 7"),
    vt.Objective.family(1, -2, 3),
    vt.Objective.max_product(),
    vt.Objective(lambda a, b: min(a, b), "max"),
]


@pytest.mark.parametrize("form", [np.asarray, squareform, sparse.csr_array, np.int16])
def test_cost_follows_the_definition(form):
    rng = np.random.default_rng(0)
    for n in 2, 3, 8, 9, 17, 90:
        S, nested = plain.tied_similarities(rng, n), plain.random_tree(rng, n)
        data, tree = vt.Similarities(form(S)), plain.as_tree(nested)
        for objective in OBJECTIVES:
            assert vt.cost(tree, data, objective) == plain.cost(
                nested, S, objective, objective.kind
            )


def test_each_node_pays_for_its_own_split():
    rng = np.random.default_rng(1)
    S, tree = plain.tied_similarities(rng, 30), plain.as_tree(plain.random_tree(rng, 30))
    expected = [S[np.ix_(a, b)].sum() * len(a + b) for a, b in plain.splits(tree)]
    assert vt.node_costs(tree, vt.Similarities(S)).tolist() == [0] * 30 + expected


@pytest.mark.parametrize(
    ("g", "kind", "costs"),
    [
        ("(a+b)**3-(a+b)*a*b", "sum", [0, 6, 48, 204, 624, 1554, 3360]),
        ("2*(a+b)**2-a*b", "sum", [0, 7, 39, 126, 310, 645, 1197]),
        ("a+b", "sum", [0, 2, 8, 20, 40, 70, 112]),
        ("1", "sum", [0, 1, 3, 6, 10, 15, 21]),
        ("a*b", "max", [0, 1, 3, 6, 10, 15, 21]),
        ("a*b*(a+b)", "max", [0, 2, 8, 20, 40, 70, 112]),
        ("1", "max", [0, 1, 2, 3, 4, 5, 6]),
    ],
)
def test_closed_forms_on_uniform_similarity(g, kind, costs):
    rng, objective = np.random.default_rng(2), vt.Objective(g, kind)
    for n, expected in enumerate(costs, 1):
        for _ in range(3):
            tree = plain.as_tree(plain.random_tree(rng, n))
            assert vt.cost(tree, vt.Similarities(np.ones((n, n))), objective) == expected


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_dasgupta_matches_higra_on_any_thread_count(form):
    higra = pytest.importorskip("higra")
    rng, n = np.random.default_rng(3), 1500
    S = squareform(rng.random(n * (n - 1) // 2) * (rng.random(n * (n - 1) // 2) < 0.6))
    tree, data = vt.Tree.from_linkage(linkage(rng.random((n, 2)))), vt.Similarities(form(S))
    graph, weights = higra.adjacency_matrix_2_undirected_graph(S)
    expected = higra.dasgupta_cost(higra.Tree(tree.parent.copy()), 1 / weights, graph)
    assert vt.cost(tree, data, n_jobs=1) == vt.cost(tree, data, n_jobs=3)
    assert vt.cost(tree, data) == pytest.approx(expected, rel=1e-10)


def test_a_cubic_does_not_overflow_on_a_million_items():
    n = 10**6
    chain = vt.Tree(
        np.concatenate([[n], np.arange(n, 2 * n - 1), np.arange(n + 1, 2 * n - 1), [2 * n - 2]])
    )
    edge = sparse.coo_array(([100, 100], ([0, n - 1], [n - 1, 0])), (n, n))
    objective = vt.Objective.family(100, 0, 0)
    expected = 100 * objective(n - 1, 1)
    assert expected > 2**64
    assert vt.cost(chain, vt.Similarities(edge), objective) == pytest.approx(expected, rel=1e-14)


def test_only_dasgupta_extends_to_wider_splits():
    data, star = vt.Similarities([4, 1, 1]), vt.Tree.from_clusters([], 3)
    assert (vt.cost(vt.Tree.from_clusters([[0, 1]], 3), data), vt.cost(star, data)) == (14, 18)
    with pytest.raises(vt.InputError, match="within=tree"):
        vt.cost(star, data, "max-product")


def test_a_tree_is_matched_by_label_or_given_as_a_linkage_matrix():
    data = vt.Similarities([4, 1, 1], labels=["x", "y", "z"])
    assert vt.cost(vt.Tree.from_clusters([["x", "y"]], labels=["z", "y", "x"]), data) == 14
    assert vt.cost([[0, 1, 1, 2], [2, 3, 2, 3]], data, "a + b") == 14


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (vt.Distances([1, 2, 3]), r"these are distances.*similarities\(data\)"),
        (np.eye(3, 2), r"these are points.*similarities\(data\)"),
        (vt.Similarities([1, 9, -3], labels=list("xyz")), "'y' and 'z' is negative.*shift"),
        (vt.Similarities([1, np.inf, 3]), "item 0 and item 2 is infinite"),
        (vt.Similarities(sparse.csr_array(squareform([1, 0, np.inf]))), "item 2 is infinite"),
        (vt.Similarities([1e308] * 3), "out of float64's range"),
    ],
)
def test_unusable_data_is_refused_with_the_remedy(data, message):
    tree = vt.Tree.from_clusters([[0, 1]], 3)
    for verb in (
        lambda: vt.cost(tree, data),
        lambda: vt.cost(tree, data, "max-product"),
        lambda: vt.optimize(data),
        lambda: vt.lower_bound(data),
    ):
        with pytest.raises(vt.InputError, match=message):
            verb()


def test_a_misspelt_name_gets_a_hint():
    with pytest.raises(vt.InputError, match="Did you mean 'dasgupta'"):
        vt.cost([[0, 1, 1, 2]], vt.Similarities([1]), "dasgputa")


def test_node_costs_follow_the_given_tree_when_the_data_was_sorted():
    S, order = squareform([9.0, 1, 2, 3, 4, 7]), [2, 3, 1, 0]
    tree = vt.Tree.from_clusters([[0, 1], [2, 3]], 4).replace(match_by="index")
    moved = vt.Similarities(S[np.ix_(order, order)], labels=order)
    assert vt.node_costs(tree, moved).tolist() == [0, 0, 0, 0, 18, 14, 40]
