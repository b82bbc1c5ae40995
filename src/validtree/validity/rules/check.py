"""`check_rule`: whether a linkage rule's tree always holds every valid cluster.

The rule is evaluated on the random trials of `cases`. A failure counts only once it is replayed:
`linkage` must really lose a valid cluster on the trial's matrix.
"""

from collections.abc import Callable, Iterator
from math import nan

import numpy as np

from validtree.agglomerate.lance_williams import CODES, is_geometric, updated_distance
from validtree.agglomerate.linkage import check_fit, linkage_tree
from validtree.agglomerate.rules import Rule, check_method
from validtree.data.matrices import Distances, Similarities
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.jit import kernel
from validtree.validity.hierarchy.finest import finest
from validtree.validity.rules.cases import (
    DOMINANCE,
    LARGEST_CLUSTER,
    MONOTONICITY,
    Trials,
    all_trials,
    as_matrix,
)
from validtree.validity.verdict import Verdict

_KINDS = {"distances": Distances, "similarities": Similarities}
_NUMBERS = {
    "similarities": {MONOTONICITY: 1, DOMINANCE: 2},
    "distances": {MONOTONICITY: 3, DOMINANCE: 4},
}
_REPLAYS_PER_BATCH = 4
# Where a condition fails by a tie, the order of the items decides whether the cluster is lost.
_ORDERS = (0, 1, 2, 3), (0, 1, 3, 2), (2, 3, 0, 1)


def check_rule(rule: str | Rule, kind: str = "distances") -> Verdict:
    """Return whether pruning this rule's tree always gives the finest valid hierarchy.

    That is so exactly if the rule meets two conditions, monotonicity across merges and dominance
    preservation. They are proved for single, complete, average and weighted linkage. Any other
    rule gets 160,000 fixed trials, with values from about 10⁻¹⁶ to 10¹⁷, gaps down to 10⁻⁸ of the
    values, and clusters of up to 256 items. Trials in which it gives no number are left out.

    Args:
        rule: A method's name or a function `f(d12, d13, d23, n1, n2, n3)`, as for `linkage`.
        kind: Whether the rule is meant for `"distances"` or `"similarities"`.

    Returns:
        A verdict. If it is false, `condition` names what fails, `counterexample` is a matrix on
        which `linkage` loses a valid cluster, and `trees` are the rule's tree and the finest valid
        hierarchy. If it is true, `proved` tells a proof from a search that found nothing.
    """
    check_method(rule)
    check_choice("kind", kind, _KINDS)
    check_fit(rule, kind)
    if isinstance(rule, str) and not is_geometric(CODES[rule]):
        reason = f"Proved: pruned {rule} linkage always gives the finest valid hierarchy."
        return Verdict(True, True, reason)

    sign, tried, undefined = _KINDS[kind].sign, 0, 0
    for trials in all_trials(sign):
        gaps = _gaps(rule, trials, sign)
        for values, sizes in _simplest(trials, np.flatnonzero(gaps <= 0)):
            for order in _ORDERS:
                failure = _replay(
                    rule, kind, trials.condition, as_matrix(values, sizes, order, sign)
                )
                if failure is not None:
                    return failure
        tried, undefined = tried + len(gaps), undefined + int(np.isnan(gaps).sum())
    if undefined == tried:
        raise InputError("The rule gave no number in any trial.")
    reason = (
        f"Searched, not proved: the rule lost no valid cluster in {tried - undefined:,} trials "
        f"with clusters of up to {LARGEST_CLUSTER} items."
    )
    if undefined:
        reason += f" In {undefined:,} more, it gave no number."
    return Verdict(True, False, reason)


def _gaps(rule: str | Rule, trials: Trials, sign: float) -> Floats:
    """Return by how much each trial's conclusion holds; NaN where the rule is undefined."""
    squared = isinstance(rule, str)
    d12, d13, d14, d23, d24, d34 = (trials.values**2 if squared else trials.values).T
    n1, n2, n3, n4 = trials.sizes.T
    to_3 = sign * _evaluate(rule, np.column_stack([d12, d13, d23]), np.column_stack([n1, n2, n3]))
    to_4 = sign * _evaluate(rule, np.column_stack([d12, d14, d24]), np.column_stack([n1, n2, n4]))
    inside, across = (to_3, sign * d34) if trials.condition == MONOTONICITY else (sign * d34, to_3)
    nearest = np.minimum(across, to_4)
    return np.subtract(nearest, inside, where=nearest != inside, out=np.zeros(len(d12)))


def _evaluate(rule: str | Rule, values: Floats, sizes: Ints) -> Floats:
    """Return the rule's value for each row of (d12, d13, d23) and of (n1, n2, n3)."""
    if isinstance(rule, str):
        results = np.empty(len(values))
        _apply_method(CODES[rule], values, sizes, results)
        return results
    cases = np.column_stack([values.astype(object), sizes.astype(object)]).tolist()
    with np.errstate(all="ignore"):
        return np.fromiter((_attempt(rule, case) for case in cases), np.float64, len(cases))


def _attempt(rule: Callable[..., float], arguments: list[float]) -> float:
    """Return the rule's value, or NaN outside its range: it may be for similarities up to 1."""
    try:
        value = rule(*arguments)
    except (ArithmeticError, ValueError):
        return nan
    return nan if isinstance(value, complex) else value


@kernel
def _apply_method(method: int, values: Floats, sizes: Ints, results: Floats) -> None:
    for at in range(len(results)):
        (d12, d13, d23), (n1, n2, n3) = values[at], sizes[at]
        results[at] = updated_distance(method, d12, d13, d23, float(n1), float(n2), float(n3))


def _simplest(trials: Trials, failed: Ints) -> Iterator[tuple[Floats, Ints]]:
    """Return a few of these trials: those with the fewest items, then the smallest numbers."""
    values, sizes = trials.values[failed], trials.sizes[failed]
    order = np.lexsort((abs(np.log(values)).sum(axis=1), sizes.sum(axis=1)))[:_REPLAYS_PER_BATCH]
    return zip(values[order], sizes[order], strict=True)


def _replay(rule: str | Rule, kind: str, condition: str, matrix: Floats) -> Verdict | None:
    """Return the failing verdict, if the linkage of this matrix does lose a valid cluster."""
    data = _KINDS[kind](matrix)
    try:
        built, valid = linkage_tree(data, rule), finest(data)
    except InputError:  # the rule is undefined on the way
        return None
    lost = np.flatnonzero(~valid.shared_with(built))
    if not len(lost):
        return None
    name = f"Condition {_NUMBERS[kind][condition]} ({condition})"
    members = np.array2string(valid.members(lost[-1]), separator=", ", threshold=12)
    reason = (
        f"The rule breaks {name}: on a matrix of {len(matrix)} items, "
        f"its tree lacks the valid cluster {members}."
    )
    return Verdict(False, True, reason, name, matrix, (built, valid))
