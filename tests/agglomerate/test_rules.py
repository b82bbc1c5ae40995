import copy
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import validtree as vt
from validtree.agglomerate.expression import parse_rule
from validtree.agglomerate.matrix.linkage import link_by_rule
from validtree.agglomerate.rules import as_update

X = np.random.default_rng(0).normal(size=(40, 3))
Y = pdist(X)


def average(d12, d13, d23, n1, n2, n3):
    return (n1 * d13 + n2 * d23) / (n1 + n2)


def compiled_linkage(y, rule):
    """Linkage as if there were items enough to compile the rule."""
    return link_by_rule(vt.Distances(y).source, as_update(rule, 1.0, n_calls=10**9))


def python_calls(run):
    """How many Python functions a call enters."""
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        run()
    finally:
        sys.setprofile(None)
    return events.count("call")


def test_a_rule_sees_unsquared_values_and_whole_sizes():
    calls = []
    Z = vt.linkage([3.0, 4, 5], lambda *arguments: calls.append(arguments) or 7)
    assert calls == [(3.0, 4.0, 5.0, 1, 1, 1)]
    assert [type(value) for value in calls[0]] == [float] * 3 + [int] * 3
    assert Z[1, 2] == 7


def test_a_rule_sees_similarities_as_they_are():
    S = vt.Similarities(1 / (1 + Y))
    Z = vt.linkage(S, lambda s12, s13, s23, n1, n2, n3: max(s13, s23))
    np.testing.assert_array_equal(Z, vt.linkage(S, "single"))


@pytest.mark.parametrize(
    ("method", "coefficients"),
    [("single", (0.5, 0.5, 0, -0.5)), ("complete", (0.5, 0.5, 0, 0.5)), ("weighted", (0.5, 0.5))],
)
def test_constant_coefficients_give_the_classical_methods_exactly(method, coefficients):
    rule = vt.lance_williams(*coefficients)
    np.testing.assert_array_equal(vt.linkage(Y, rule), vt.linkage(Y, method))
    apart = np.where(Y > 1, np.inf, Y)
    np.testing.assert_array_equal(vt.linkage(apart, rule), vt.linkage(apart, method))


def test_compiled_coefficients_of_the_sizes_give_ward():
    rule = vt.lance_williams(
        lambda n1, n2, n3: (n1 + n3) / (n1 + n2 + n3),
        lambda n1, n2, n3: (n2 + n3) / (n1 + n2 + n3),
        lambda n1, n2, n3: -n3 / (n1 + n2 + n3),
    )
    np.testing.assert_allclose(compiled_linkage(Y**2, rule) ** [1, 1, 0.5, 1], hierarchy.ward(Y))


def test_compiling_changes_no_result():
    def rule(d12, d13, d23, n1, n2, n3):
        return math.sqrt(d13 * d23) * (1 + n1**-1 + 1 / n3**30)

    np.testing.assert_allclose(compiled_linkage(Y, rule), vt.linkage(Y, rule))


def test_a_rule_that_cannot_be_compiled_runs_as_python():
    def exact(d12, d13, d23, n1, n2, n3):
        return average(d12, Fraction(d13), Fraction(d23), n1, n2, n3)

    np.testing.assert_allclose(compiled_linkage(Y, exact), hierarchy.average(Y))


def test_a_compiled_rule_follows_the_variables_that_it_reads():
    def rule(d12, d13, d23, n1, n2, n3):
        return max(d13, d23) if farthest else min(d13, d23)

    for method in "complete", "single":
        farthest = method == "complete"
        np.testing.assert_array_equal(compiled_linkage(Y, rule), vt.linkage(Y, method))


def test_compiled_coefficients_follow_the_variables_that_they_read():
    def gamma(n1, n2, n3):
        return tilt

    for method in "complete", "single":
        tilt = 0.5 if method == "complete" else -0.5
        Z = compiled_linkage(Y, vt.lance_williams(0.5, 0.5, 0, gamma))
        np.testing.assert_array_equal(Z, vt.linkage(Y, method))


def test_a_compiled_rule_cannot_read_past_its_table():
    weights = np.ones(3)
    with pytest.raises(IndexError):
        compiled_linkage(Y, lambda d12, d13, d23, n1, n2, n3: weights[int(n1)] * d13)


def test_negative_heights_are_made_acceptable():
    Z = vt.linkage(Y, lambda d12, d13, d23, n1, n2, n3: min(d13, d23) - 1)
    assert hierarchy.is_valid_linkage(Z, throw=True)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda a, b: a, "must take the arguments"),
        (lambda *_: math.nan, "no number for d12 = 3, d13 = 4, d23 = 5"),
        (lambda *_: None, "no number"),
        (lambda *_: 1j, "failed"),
        (lambda *_: 1 / 0, "division by zero"),
        (3, "method must be one of"),
    ],
)
def test_bad_rules(rule, message):
    with pytest.raises(vt.InputError, match=message):
        vt.linkage([3.0, 4, 5], rule)


@pytest.mark.parametrize("beta", ["x", math.inf, lambda n: n])
def test_bad_coefficients(beta):
    with pytest.raises(vt.InputError, match="beta"):
        vt.lance_williams(0.5, 0.5, beta)


@pytest.mark.parametrize(
    ("text", "method"),
    [
        (" ward", "ward"),
        ("ward.D2", "ward"),
        ("mcquitty", "weighted"),
        ("UPGMA", "average"),
        ("wpgma", "weighted"),
        ("(n1*d13 + n2*d23) / (n1 + n2)", "average"),
        ("n1/(n1+n2), n2/(n1+n2)", "average"),
        ("0.5,1/2,0,-0.5", "single"),
        ("max(d12, d13, d23)", "complete"),
        ("exp(log(abs(-d13 - d23))) / 2", "weighted"),
        ("sqrt(d13²/2 + d23²/2 − 0.25·d12²)", "median"),
        ("sqrt(d13^2/2 + d23**2/2 - d12^2/4)", "median"),
    ],
)
def test_typed_rules(text, method):
    np.testing.assert_allclose(vt.linkage(Y, parse_rule(text)), hierarchy.linkage(Y, method))


def by_size(n1, n2, n3):
    return n1 / (n1 + n2)


def calling(rule):
    return lambda d12, d13, d23, n1, n2, n3: rule(d12, d13, d23, n1, n2, n3)


BUILT_RULES = [
    vt.lance_williams(by_size, 0.5, beta=-0.25),
    parse_rule("min(-d13, sqrt(d23))^2 / n3"),
    parse_rule("n1/(n1+n2), 0.5, 0, 0.1"),
]


@pytest.mark.parametrize("rule", [*BUILT_RULES, calling(BUILT_RULES[0])])
def test_built_rules_compile(rule):
    update, ones = as_update(rule, 1.0, n_calls=10**9), np.ones(1000)
    assert python_calls(lambda: update(1.0, ones, ones, 1.0, 1.0, ones)) < len(ones)


@pytest.mark.parametrize("rule", BUILT_RULES)
def test_built_rules_pickle(rule):
    for again in pickle.loads(pickle.dumps(rule)), copy.deepcopy(rule):
        assert again.__name__ == rule.__name__
        assert again(1.0, 2.0, 3.0, 1, 2, 3) == rule(1.0, 2.0, 3.0, 1, 2, 3)


def test_threads_that_compile_rules_change_nothing_global():
    script = """
import gc, warnings
from concurrent.futures import ThreadPoolExecutor
import numpy as np, validtree as vt

def link(beta):
    return vt.linkage(y, vt.lance_williams(0.6, 0.6, beta))

y = np.random.default_rng(0).random(1001 * 500)
alone = link(0.0)  # what Numba imports to compile may add filters of its own
before = warnings.filters[:], warnings.showwarning, np.geterr(), gc.isenabled()
assert (list(ThreadPoolExecutor(3).map(link, [0.0, -0.1, -0.2]))[0] == alone).all()
assert before == (warnings.filters, warnings.showwarning, np.geterr(), gc.isenabled())
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "text",
    [
        *("", "wart", "d14", "d13 +", "d13.real", "print(1)", "'a'", "d12, 1", "1,2,3,4,5"),
        *("1+" * 200, "True * d13", "log(d13, 2)", "min()", "max(*d13)", "d13,"),
    ],
)
def test_text_that_is_no_arithmetic_is_refused(text):
    with pytest.raises(vt.InputError):
        parse_rule(text)
