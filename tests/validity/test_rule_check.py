import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import validtree as vt

import oracles
import samples

GOOD = ["single", "complete", "average", "weighted"]


def flexible(beta):
    return vt.lance_williams((1 - beta) / 2, (1 - beta) / 2, beta)


def lost(matrix, rule, kind="distances"):
    sign, wrap = (1, vt.Distances) if kind == "distances" else (-1, vt.Similarities)
    built = oracles.cluster_sets(vt.Tree.from_linkage(vt.linkage(wrap(matrix), rule)))
    return oracles.valid_clusters(sign * np.array(matrix)) - built


@pytest.mark.parametrize("method", GOOD)
def test_pruning_a_good_rule_gives_the_finest_hierarchy(method):
    rng = np.random.default_rng(0)
    for n in rng.integers(3, 30, 40):
        D = samples.tied_matrix(rng, n)
        for data in vt.Distances(D), vt.Similarities(-D):
            pruned = vt.prune(vt.linkage(data, method), data)
            assert oracles.cluster_sets(pruned) == oracles.valid_clusters(D)


@pytest.mark.parametrize(
    ("rule", "condensed", "missed"),
    [
        ("ward", pdist([[0], [1], [11], [23]]), [{0, 1, 2}]),
        ("ward", [1, 7, 8, 7, 8, 8], [{0, 1, 2}]),
        ("ward", [4, 15, 15, 24, 15, 15, 24, 3, 21, 21], []),
        ("centroid", pdist([[0, 0], [3, 0], [4, 3], [6, 1]]), [{0, 1}]),
        ("median", pdist([[0, 0], [3, 0], [4, 3], [6, 1]]), [{0, 1}]),
        ("centroid", [10, 12, 12, 12, 13, 11], [{2, 3}]),
        ("median", [10, 12, 12, 12, 13, 11], [{2, 3}]),
        (vt.lance_williams(2 / 3, 2 / 3, -1 / 3), [1, 5, 6, 5, 6, 6], [{0, 1, 2}]),
        (vt.lance_williams(0.5, 0.5, -0.25), [5, 7, 7, 7, 8, 6], [{2, 3}]),
        (flexible(-0.25), [1, 6, 7, 6, 7, 7], [{0, 1, 2}]),
        (flexible(0.25), [2, 10, 12, 10, 12, 9], [{2, 3}]),
        (vt.lance_williams(0.5, 0.5, 0, 0.6), [1, 2, 15, 13, 15, 14], [{0, 1, 2}]),
    ],
)
def test_known_counterexamples(rule, condensed, missed):
    assert list(lost(squareform(condensed), rule)) == missed


@pytest.mark.parametrize("kind", ["distances", "similarities"])
@pytest.mark.parametrize("method", GOOD)
def test_the_four_good_rules_are_proved(method, kind):
    verdict = vt.check_rule(method, kind)
    assert verdict
    assert verdict.proved
    assert verdict.counterexample is None


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        (lambda d12, d13, d23, n1, n2, n3: math.sqrt(d13 * d23), "distances"),
        (lambda d12, d13, d23, n1, n2, n3: max(d12, d13, d23), "distances"),
        (lambda s12, s13, s23, n1, n2, n3: (n1 * s13 + n2 * s23) / (n1 + n2), "similarities"),
    ],
)
def test_other_good_rules_are_only_searched(rule, kind):
    verdict = vt.check_rule(rule, kind)
    assert verdict
    assert not verdict.proved
    assert "not proved" in str(verdict)


def bad_when(case):
    return lambda d12, d13, d23, n1, n2, n3: (d13 + d23) / (4 if case(d12, n1 + n2, n3) else 2)


@pytest.mark.parametrize(
    ("rule", "kind", "condition", "n_items"),
    [
        ("ward", "distances", 3, 4),
        ("centroid", "distances", 4, 4),
        ("median", "distances", 4, 4),
        (flexible(-0.25), "distances", 3, 4),
        (flexible(0.25), "distances", 4, 4),
        (flexible(1e-5), "distances", 4, 4),
        (flexible(-0.25), "similarities", 1, 4),
        (flexible(0.25), "similarities", 2, 4),
        (vt.lance_williams(0.5, 0.5, 0, 0.501), "distances", 3, 4),
        (lambda d12, d13, d23, n1, n2, n3: min(d13, d23, 1e6), "distances", 3, 4),
        (bad_when(lambda d12, n12, n3: d12 < 1e-4), "distances", 4, 4),
        (bad_when(lambda d12, n12, n3: n3 > 2), "distances", 3, 6),
        (bad_when(lambda d12, n12, n3: n12 > 50), "distances", 4, 70),
    ],
)
def test_a_failure_carries_a_matrix_that_loses_a_cluster(rule, kind, condition, n_items):
    verdict = vt.check_rule(rule, kind)
    assert not verdict
    assert verdict.proved
    assert verdict.condition.startswith(f"Condition {condition}")
    assert len(verdict.counterexample) <= n_items
    assert lost(verdict.counterexample, rule, kind)
    built, finest = verdict.trees
    assert not finest <= built


def test_a_rule_for_part_of_the_range_is_judged_there():
    def rule(s12, s13, s23, n1, n2, n3):
        return 1 - math.sqrt(1 - s13) * math.sqrt(1 - s23)

    verdict = vt.check_rule(rule, "similarities")
    assert verdict
    assert "gave no number" in str(verdict)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ward", "similarities"), "not similarities"),
        (("single", "points"), "kind"),
        ((lambda *_: math.nan,), "no number"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(vt.InputError, match=message):
        vt.check_rule(*arguments)
