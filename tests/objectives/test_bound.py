from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import validtree as vt
from validtree.objectives.bounds.lower_bound import best_bound
from validtree.objectives.inputs import affinity_of

import objective_oracles as plain

each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
OBJECTIVES = [
    vt.Objective.dasgupta(),
    vt.Objective("2*(a+b) - 30"),
    vt.Objective.family(1, 0, 0),
    vt.Objective.family(1, -40, 2200),
    vt.Objective.from_potential("n**7 - 9*n**6"),
    vt.Objective("50 - a*b"),
    vt.Objective(lambda a, b: min(a, b)),
]


@each_form
@pytest.mark.parametrize("block_size", [2400, 4])
def test_no_tree_is_below_the_bound(form, block_size):
    rng = np.random.default_rng(0)
    for _ in range(8):
        S = plain.tied_similarities(
            rng, rng.integers(3, 12), rng.uniform(0, 1.3), rng.integers(1, 9)
        )
        data = vt.Similarities(form(S))
        for objective in OBJECTIVES:
            optimum = vt.optimize(data, objective, "exact").info["cost"]
            bound = best_bound(affinity_of(data), objective, block_size)
            assert bound <= optimum + 1e-12 * abs(optimum)


def test_a_small_bound_is_the_optimum():
    assert vt.lower_bound(vt.Similarities(np.diag([3, 4, 3], 1), symmetrize="max")) == 28


@each_form
def test_the_bound_is_at_least_that_from_triples(form):
    rng = np.random.default_rng(1)
    for share in 0.1, 0.5, 1:
        S = plain.tied_similarities(rng, 30, share)
        triples = [(S[x, y], S[x, z], S[y, z]) for x, y, z in combinations(range(30), 3)]
        expected = S.sum() + np.sort(triples)[:, :2].sum()
        assert vt.lower_bound(vt.Similarities(form(S))) >= expected * (1 - 1e-12)


@each_form
def test_the_bound_is_tight_on_an_ultrametric(form):
    data = vt.Similarities(form(plain.ultrametric_similarities(np.random.default_rng(2), 60)))
    assert vt.lower_bound(data) == pytest.approx(vt.cost(vt.generating_tree(data), data))


def test_the_spectrum_bounds_a_graph_that_has_few_triangles():
    n = 256
    items = np.arange(n)[:, None]
    cube = np.bitwise_count(items ^ items.T) == 1
    optimum = sum(n // 2 * 2**level for level in range(1, 9))
    assert 0.6 * optimum < vt.lower_bound(vt.Similarities(cube)) <= optimum


def test_what_cannot_be_bounded_is_refused():
    data = vt.Similarities(sparse.csr_array((2001, 2001)))
    with pytest.raises(vt.InputError, match="max-type"):
        vt.lower_bound(data, "max-product")
    with pytest.raises(vt.TooLargeError, match="2,000 items"):
        vt.lower_bound(data, lambda a, b: a + b)
