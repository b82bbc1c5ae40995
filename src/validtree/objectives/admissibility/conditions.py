"""The conditions under which an objective is admissible, and the matrices that show a failure.

By Proposition 2.1 and Theorem 3.1 of Ando and Tsukuba, an objective is admissible exactly when

(i)  all trees cost the same on uniform similarity, and
(ii) g(a + 1, b) > g(a, b) and, for the max type, g(a + c, b + d) > g(a, b) + g(c, d),

for all sizes from 1. The theorem's cases with a size of 0 amount to the first inequality.
To check all cases of up to n items takes O(n²) steps for the sum type, and O(n⁴) for the max type.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import TypeAlias

import numpy as np

from validtree.objectives.admissibility.growth import Sizes, first_violation
from validtree.objectives.admissibility.polynomial import Terms, degree
from validtree.runtime.errors import TooLargeError, check_whole
from validtree.tree.tree import Tree
from validtree.validity.verdict import Verdict

Number: TypeAlias = int | Fraction | float
_ScalingFunction: TypeAlias = Callable[[int, int], Number]

NOT_UNIFORM, NO_GROWTH = "(i) uniform cost", "(ii) growth"
CHECKED_ITEMS = 64
LARGEST_COUNTEREXAMPLE = 2000
_MAX_CHECKED_ITEMS = {"sum": 1000, "max": 200}
_ROUNDING = 1e-11


def decide_polynomial(g: _ScalingFunction, kind: str, terms: Terms) -> Verdict:
    """Return the exact verdict on a polynomial."""
    # Condition (i) is an identity of polynomials of degree d + 2 at most, and one that holds for
    # all a + b ≤ d + 4 holds everywhere.
    if (failure := _first_failure(g, kind, degree(terms) + 4)) is not None:
        return failure
    if sizes := first_violation(terms, kind, LARGEST_COUNTEREXAMPLE):
        return _fails_to_grow(g, sizes)
    return Verdict(True, True, "Admissible for any number of items: proved in exact arithmetic.")


def check_function(g: _ScalingFunction, kind: str, max_items: int) -> Verdict:
    """Return the verdict on any function, from all cases of up to `max_items` items."""
    check_whole("max_items", max_items, 3)
    if max_items > _MAX_CHECKED_ITEMS[kind]:
        raise TooLargeError(
            f"A {kind}-type function can be checked on {_MAX_CHECKED_ITEMS[kind]:,} items at most. "
            "A polynomial given as text is decided for any number."
        )
    if (failure := _first_failure(g, kind, max_items)) is not None:
        return failure
    reason = f"Admissible on up to {max_items:,} items. A Python function is checked no further."
    return Verdict(True, False, reason)


def _first_failure(scaling: _ScalingFunction, kind: str, max_items: int) -> Verdict | None:
    """Return the failure on the fewest items, if there is one on up to `max_items`."""
    g = cache(scaling)

    def split_cost(a: int, b: int) -> Number:
        return g(a, b) * (a * b if kind == "sum" else 1)

    uniform: list[Number] = [0, 0, split_cost(1, 1)]  # by size: the cost of every tree, so far
    for n in range(3, max_items + 1):
        uniform.append(uniform[n - 1] + split_cost(n - 1, 1))
        for a in range(2, n // 2 + 1):
            addends = split_cost(a, n - a), uniform[a], uniform[n - a]
            if _sign(*addends, -uniform[n]):
                return _not_uniform(n, {1: uniform[n], a: sum(addends)})
        for a in range(1, n - 1):
            if _sign(g(a + 1, n - 1 - a), -g(a, n - 1 - a)) <= 0:
                return _fails_to_grow(g, (a, n - 1 - a))
        if kind == "max":
            for a, b, c, d in _four_sizes(n):
                if _sign(g(a + c, b + d), -g(a, b), -g(c, d)) <= 0:
                    return _fails_to_grow(g, (a, b, c, d))
    return None


def _four_sizes(n: int) -> Iterator[Sizes]:
    """Yield each four sizes that add up to n. By symmetry, the first can be the least."""
    for a in range(1, n // 4 + 1):
        for b in range(a, n - 3 * a + 1):
            for c in range(a, n - 2 * a - b + 1):
                yield a, b, c, n - a - b - c


def _sign(*addends: Number) -> int:
    """Return the sign of a sum, which for floats is 0 within rounding."""
    total = sum(addends)
    if isinstance(total, float) and abs(total) <= _ROUNDING * sum(map(math.fabs, addends)):
        return 0
    return (total > 0) - (total < 0)


def _not_uniform(n: int, cost_by_side: dict[int, Number]) -> Verdict:
    """Return a failure of (i): two trees that differ in cost on the uniform matrix."""
    cheap, costly = sorted(cost_by_side, key=cost_by_side.__getitem__)
    reason = (
        f"Not admissible: condition (i) fails on {n} items. With all similarities 1, a tree that "
        f"starts with {costly} | {n - costly} costs {_show(cost_by_side[costly])}, and one that "
        f"starts with {cheap} | {n - cheap} costs {_show(cost_by_side[cheap])}."
    )
    trees = (_tree([side, n - side]) for side in (costly, cheap))
    return Verdict(False, True, reason, NOT_UNIFORM, 1 - np.eye(n), tuple(trees))


def _fails_to_grow(g: _ScalingFunction, sizes: Sizes) -> Verdict:
    """Return a failure of (ii): groups A, B are alike, as are C, D, yet AC | BD costs no more."""
    a, b, c, d = (*sizes, 1, 0)[:4]
    n, whole = a + b + c + d, f"g({a + c}, {b + d}) = {_show(g(a + c, b + d))}"
    smaller = f"g({a}, {b}) = {_show(g(a, b))}"
    if d:
        smaller = f"g({a}, {b}) + g({c}, {d}) = {_show(g(a, b) + g(c, d))}"
    reason = (
        f"Not admissible: condition (ii) fails on {n:,} items, as {whole} is not above {smaller}."
    )
    if n > LARGEST_COUNTEREXAMPLE:
        return Verdict(False, True, f"{reason} The matrix is too large to build.", NO_GROWTH)

    group = np.repeat(np.arange(4), (a, b, c, d))[:, None]
    matrix = (group // 2 == group.T // 2) * (1 - np.eye(n))
    trees = _tree((a, b, c, d), [(0, 1), (2, 3)]), _tree((a, b, c, d), [(0, 2), (1, 3)])
    return Verdict(False, True, reason, NO_GROWTH, matrix, trees)


def _tree(sizes: Sequence[int], pairs: Sequence[tuple[int, int]] = ()) -> Tree:
    """Return a tree of consecutive groups of these sizes, each a chain, joined in these pairs."""
    n = sum(sizes)
    groups = [group.tolist() for group in np.split(np.arange(n), np.cumsum(sizes)[:-1])]
    chains = [group[:stop] for group in groups for stop in range(2, len(group) + 1)]
    return Tree.from_clusters([*chains, *(groups[x] + groups[y] for x, y in pairs)], n)


def _show(value: Number) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
