import math
from itertools import product

import numpy as np
import pytest

import validtree as vt
from validtree.objectives.admissibility.growth import first_violation

import objective_oracles as plain


def assert_shows_failure(objective, verdict):
    assert (verdict.holds, verdict.proved) == (False, True)
    S, (first, second) = verdict.counterexample.astype(int).tolist(), verdict.trees
    own, rival = (plain.cost(tree, S, objective, objective.kind) for tree in verdict.trees)
    assert plain.generates(first, S)
    assert rival < own if plain.generates(second, S) else rival <= own


@pytest.mark.parametrize(
    ("objective", "fails_at"),
    [
        (vt.Objective.dasgupta(), None),
        (vt.Objective.max_product(), None),
        (vt.Objective("a+b-1000"), None),
        (vt.Objective("a*b+1", "max"), None),
        (vt.Objective("a*b-5", "max"), None),
        (vt.Objective("a*b+2", "max"), 4),
        (vt.Objective("a*b*(a+b)-3*a*b+5", "max"), None),
        (vt.Objective.family(1, -1, 0), None),
        (vt.Objective.family(1, -40, 2200), None),
        (vt.Objective.family(1, -40, 2199), 30),
        (vt.Objective.family(0, 1, -8), None),
        (vt.Objective.family(0, 1, -9), 3),
        (vt.Objective("(a+b)**3-9*(a+b)**2+26*(a+b)", "max"), 3),
        (vt.Objective("(a+b)**3-9*(a+b)**2+26*(a+b) + 1000*a*b", "max"), 6),
        (vt.Objective("a*b"), 4),
        (vt.Objective("a+b", "max"), 4),
        (vt.Objective("1"), 3),
        (vt.Objective("0", "max"), 3),
        (vt.Objective.from_potential("n**30 - 100*n**29 + 3000*n**28", "max"), None),
        (vt.Objective.from_potential("n**32"), None),
        (vt.Objective.from_potential("n**32 + n**5", "max"), None),
    ],
    ids=str,
)
def test_known_cases(objective, fails_at):
    verdict = objective.admissibility()
    assert verdict.proved
    assert bool(verdict) == (fails_at is None)
    if fails_at:
        assert len(verdict.counterexample) == fails_at
        assert_shows_failure(objective, verdict)


def test_failures_name_their_condition_and_give_the_known_matrices():
    assert vt.Objective("a*b").admissibility().condition == "(i) uniform cost"
    verdict = vt.Objective("a*b+2", "max").admissibility()
    assert verdict.condition == "(ii) growth"
    assert verdict.counterexample.tolist() == [
        [0, 1, 0, 0],
        [1, 0, 0, 0],
        [0, 0, 0, 1],
        [0, 0, 1, 0],
    ]

    objective = vt.Objective.family(1, -40, 2199)
    verdict = objective.admissibility()
    data = vt.Similarities(verdict.counterexample)
    assert "g(19, 10)" in verdict.reason
    assert [vt.cost(tree, data, objective) for tree in verdict.trees] == [7813064, 7813064]


def test_cubic_max_type_objectives_match_their_closed_form():
    for x, y, c in product([-1, 0, 1], [-5, -4, -3, 0, 1], [-1, 1, 2, 5, 6, 11, 12, 14]):
        verdict = vt.Objective(f"{x}*a*b*(a+b) + {y}*a*b + {c}", "max").admissibility()
        assert bool(verdict) == (x >= 0 and 4 * x + y > 0 and c < 12 * x + 2 * y)


@pytest.mark.parametrize("kind", ["sum", "max"])
def test_the_decision_agrees_with_trying_all_sizes(kind):
    rng, passed = np.random.default_rng(0), 0
    for _ in range(20):
        # A potential whose curvature dips near some size, and may or may not dip too far.
        dip, depth, power = rng.integers(5, 10), rng.integers(-20, 400), rng.integers(4, 8)
        second = f"(n-{dip})**{power + (kind == 'sum')} - (-{dip})**{power + (kind == 'sum')}"
        lift = f"{depth}*{dip}**{power - 3}*n**{3 if kind == 'sum' else 2}"
        objective = vt.Objective.from_potential(f"{second} + {lift}/20", kind)
        decided = objective.admissibility()
        tried = vt.Objective(objective.__call__, kind).admissibility(28)
        assert decided.holds == tried.holds
        if not decided:
            assert len(decided.counterexample) == len(tried.counterexample)
            assert_shows_failure(objective, decided)
            sizes = first_violation(objective.terms, kind, 100)
            assert sum(sizes) + (len(sizes) == 2) == len(tried.counterexample)
        passed += decided.holds
    assert 0 < passed < 20


def test_a_margin_of_one_at_a_million_items_is_decided():
    mu = -(10**6)
    near = product(range(499_990, 500_010), range(249_990, 250_010))
    least = min(
        3 * a * a + 2 * b * b + 4 * a * b + 3 * a + 2 * b + 1 + mu * (4 * a + 3 * b + 2)
        for a, b in near
    )
    assert vt.Objective.family(1, mu, 1 - least).admissibility()
    verdict = vt.Objective.family(1, mu, -least).admissibility()
    assert (verdict.holds, verdict.counterexample) == (False, None)
    assert "too large to build" in verdict.reason


@pytest.mark.parametrize("kind", ["sum", "max"])
def test_a_tiny_negative_leading_term_fails_in_the_end(kind):
    assert not vt.Objective.from_potential("n**3 - 1e-30*n**4", kind).admissibility()


@pytest.mark.parametrize(
    "objective",
    [vt.Objective.family(1, -1, 0), vt.Objective("a*b-5", "max"), vt.Objective("a*b+1", "max")],
    ids=str,
)
def test_admissible_means_that_the_minimisers_are_the_generating_trees(objective):
    rng, trees = np.random.default_rng(1), list(plain.all_trees(range(5)))
    for _ in range(6):
        S = plain.ultrametric_similarities(rng, 5).astype(int).tolist()
        costs = [plain.cost(tree, S, objective, objective.kind) for tree in trees]
        assert [cost == min(costs) for cost in costs] == [plain.generates(t, S) for t in trees]


def test_a_function_is_checked_to_a_stated_size():
    verdict = vt.Objective(lambda a, b: 0.1 * (a + b)).admissibility()
    assert (verdict.holds, verdict.proved) == (True, False)
    assert "up to 64 items" in verdict.reason
    assert vt.Objective.from_potential(lambda n: n * n * math.log(n), "max").admissibility(20)

    capped = vt.Objective(lambda a, b: min(a + b, 70))
    assert capped.admissibility()
    assert_shows_failure(capped, capped.admissibility(80))
    with pytest.raises(vt.TooLargeError, match="1,000 items"):
        capped.admissibility(5000)
