import math
import operator
import pickle
from fractions import Fraction

import numpy as np
import pytest

import validtree as vt

SIZES = [(1, 1), (1, 2), (5, 3), (19, 10), (500, 501), (10**6, 7)]


@pytest.mark.parametrize(
    ("text", "g"),
    [
        ("a+b", lambda a, b: a + b),
        (" 2*(a + b)^2\n - a*b", lambda a, b: 2 * (a + b) ** 2 - a * b),
        ("a² + b² − a·b", lambda a, b: a * a + b * b - a * b),
        ("0.1*a + b/10 + 1e-2", lambda a, b: Fraction(10 * (a + b) + 1, 100)),
        ("((a+b)**3 - a**3 - b**3)/(a*b)", lambda a, b: 3 * (a + b)),
        ("(a+b)**3/(a*b) - a**2/b - b**2*a**-1", lambda a, b: 3 * (a + b)),
        ("-(a - b)**2 + +a**0", lambda a, b: 1 - (a - b) ** 2),
        ("(a - b)**16 + 1", lambda a, b: (a - b) ** 16 + 1),
        ("a - a", lambda a, b: 0),
        ("+".join(["a+b"] * 400), lambda a, b: 400 * (a + b)),
    ],
)
def test_text_is_read_exactly(text, g):
    objective = vt.Objective(text)
    assert [objective(a, b) for a, b in SIZES] == [g(a, b) for a, b in SIZES]
    expected = [float(g(a, b)) for a, b in SIZES]
    np.testing.assert_allclose(objective.factors(*np.transpose(SIZES)), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + 2*b", "not symmetric"),
        ("b", "not symmetric"),
        ("1/(a+b)", "does not cancel"),
        ("a/(b-b)", "divides by zero"),
        ("(a+b)**0.5", "whole number"),
        ("2**(a+b)", "whole number"),
        ("2ab", "Write out each product"),
        ("", "Cannot read"),
        ("ab", "'ab' has no place"),
        ("max(a, b)", "has no place"),
        ("a.real + b.real", "has no place"),
        ("'a' + True", "has no place"),
        ("a % b", "has no place"),
        ("1j", "has no place"),
    ],
)
def test_faulty_text_is_refused_with_the_cause(text, message):
    with pytest.raises(vt.InputError, match=message):
        vt.Objective(text)


def test_text_is_not_run(tmp_path):
    with pytest.raises(vt.InputError):
        vt.Objective(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text", ["(a+b)**33", "9**9**9", "((a*b)**8)**8", "1e999999999", "9" * 200, "a+b+" * 600 + "1"]
)
def test_size_and_degree_are_limited(text):
    with pytest.raises(vt.TooLargeError):
        vt.Objective(text)


def test_named_objectives_match_their_formulas():
    family = "0.1*((a+b)**3-(a+b)*a*b) - 40*(2*(a+b)**2-a*b) + 7*(a+b)"
    assert vt.Objective.family(0.1, -40, 7).terms == vt.Objective(family).terms
    assert vt.Objective.family(0, 0, 1).terms == vt.Objective.dasgupta().terms
    assert vt.Objective.dasgupta().terms == vt.Objective("a+b").terms
    product = vt.Objective.max_product()
    assert (product.kind, product.terms) == ("max", vt.Objective("a*b").terms)


@pytest.mark.parametrize("kind", ["sum", "max"])
@pytest.mark.parametrize("F", ["n**5 - 2*n**2 + 3*n", lambda n: n**5 - 2 * n**2 + 3 * n])
def test_a_potential_gives_its_scaling_function(F, kind):
    objective = vt.Objective.from_potential(F, kind)
    for a, b in SIZES:
        gain = (a + b) ** 5 - a**5 - b**5 - 4 * a * b
        assert objective(a, b) * (a * b if kind == "sum" else 1) == gain


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: vt.Objective(lambda a, b: a + 2 * b), r"not symmetric: g\(1, 2\) is 5"),
        (lambda: vt.Objective(lambda a, b: float("nan")), "finite number"),
        (lambda: vt.Objective(3), "polynomial as text"),
        (lambda: vt.Objective("a*b", "min"), "sum, max"),
        (lambda: vt.Objective.family(1, np.inf), "finite numbers"),
        (lambda: vt.Objective.from_potential("n**3 + 1"), "0 at n = 0"),
        (lambda: vt.Objective.from_potential("1/n"), "no polynomial"),
        (lambda: vt.Objective.from_potential("a*b"), "may hold n,"),
    ],
)
def test_faulty_objectives_are_refused(make, message):
    with pytest.raises(vt.InputError, match=message):
        make()


@pytest.mark.parametrize(
    "objective",
    [
        vt.Objective("a*b + 1", "max"),
        vt.Objective(operator.add),
        vt.Objective.dasgupta(),
        vt.Objective.max_product(),
        vt.Objective.family(1, -40, 2199),
        vt.Objective.from_potential("n**4"),
        vt.Objective.from_potential(math.factorial, "max"),
    ],
    ids=str,
)
def test_an_objective_and_its_verdict_pickle(objective):
    verdict = objective.admissibility(8)
    copy, copied_verdict = pickle.loads(pickle.dumps((objective, verdict)))
    assert (copy(2, 3), copy.terms, str(copy)) == (objective(2, 3), objective.terms, str(objective))
    assert str(copied_verdict) == str(verdict) == str(copy.admissibility(8))
