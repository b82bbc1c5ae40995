"""Deciding condition (ii) by branch and bound, for a polynomial that meets condition (i).

Such a g comes from a potential F = Σ f_k n^k, and the *slack* of each inequality is Σ f_k S_k,
where S_k is the slack for the potential n^k. Two facts make the question finite.

1. On n items, S_k ≥ n S_(k−1). With P_k = (a + b)^k − a^k − b^k, this follows from
   P_k = (a + b) P_(k−1) + ab (a^(k−2) + b^(k−2)), whose last term obeys each inequality. So past
   a bound like Cauchy's, the leading coefficient alone gives the slack's sign.
2. Each S_k is a polynomial in the sizes with no negative coefficient. So the slack is a difference
   of two such polynomials, and on a box of sizes the first is at least its forward extrapolation
   from the least corner, and the second at most its interpolation between the corners. Boxes that
   this does not clear are split, least corner first, in exact integers, 100,000 times at most.
"""

import heapq
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import NamedTuple, TypeAlias

from validtree.objectives.admissibility.polynomial import Terms
from validtree.runtime.errors import TooLargeError

Sizes: TypeAlias = tuple[int, ...]
"""(a, b) for g(a + 1, b) > g(a, b), or (a, b, c, d) for g(a + c, b + d) > g(a, b) + g(c, d)."""

_MAX_BOXES = 100_000


class _Slack(NamedTuple):
    """An inequality's slack, as the difference of two polynomials with no negative coefficient."""

    positive: Callable[[Sizes], int]
    negative: Callable[[Sizes], int]


class _Region(NamedTuple):
    """Where to search: all sizes from 1 to `high` whose total is at most `max_total`.

    Attributes:
        is_clear: A quick test that the box between two corners holds no violation.
    """

    high: Sizes
    max_total: int
    is_clear: Callable[[Sizes, Sizes], bool] | None = None


def first_violation(terms: Terms, kind: str, small: int) -> Sizes | None:
    """Return sizes at which (ii) fails, if any: the least in total, if that is at most `small`."""
    potential = _potential(terms, kind)
    positive = _scaling_function({k: f for k, f in potential.items() if f > 0}, kind)
    negative = _scaling_function({k: -f for k, f in potential.items() if f < 0}, kind)
    slack = _Slack(partial(_slack, positive), partial(_slack, negative))
    limit = _decisive_size(potential)
    # A max-type g rises by a sum of second differences of F, so b = 1 is the first to fail.
    pair = _branch_and_bound(slack, _Region((limit, limit if kind == "sum" else 1), limit), small)
    if kind == "sum" or (pair and sum(pair) > small):
        return pair
    limit, rising = (sum(pair), sum(pair)) if pair else (limit, math.inf)
    is_clear = partial(_holds_by_monotonicity, _scaling_function(potential, kind), rising)
    return _branch_and_bound(slack, _Region((limit,) * 4, limit, is_clear), small, pair)


def _potential(terms: Terms, kind: str) -> dict[int, int]:
    """Return F's coefficients, scaled to integers."""
    # In P_k, the term (a + b)^(k−2) ab has the coefficient k.
    exact = {i + 2: c / (i + 2) for (i, j), c in terms.items() if j == (kind == "max")}
    if kind == "max":
        exact[0] = -terms.get((0, 0), Fraction(0))
    denominator = math.lcm(*(f.denominator for f in exact.values()))
    return {k: int(f * denominator) for k, f in exact.items()}


def _decisive_size(potential: Mapping[int, int]) -> int:
    """Return a number of items from which the leading power outweighs all that oppose it."""
    top, n = max(potential), 4
    # A constant has slack 0 or 1, at most S_2 / n, and so counts as the first power.
    against = {max(k, 1): abs(f) for k, f in potential.items() if f * potential[top] < 0}
    while abs(potential[top]) * n**top <= sum(f * n**k for k, f in against.items()):
        n *= 2
    return n


def _scaling_function(potential: Mapping[int, int], kind: str) -> Callable[[int, int], int]:
    F = cache(lambda n: sum(f * n**k for k, f in potential.items()))
    return lambda a, b: (F(a + b) - F(a) - F(b)) // (a * b if kind == "sum" else 1)


def _slack(g: Callable[[int, int], int], sizes: Sizes) -> int:
    a, b, c, d = (*sizes, 1, 0)[:4]
    return g(a + c, b + d) - g(a, b) - (g(c, d) if d else 0)


def _holds_by_monotonicity(
    g: Callable[[int, int], int], rising: float, low: Sizes, high: Sizes
) -> bool:
    """Return whether a box of four sizes is clear, given that g rises on up to `rising` items.

    This bound has no terms that cancel. Under (i), swapping b and c leaves the slack as it is.
    """
    (a, b, c, d), (A, B, C, D) = low, high
    if a > min(high) or b > C:  # by symmetry, a can be the least, and b at most c
        return True
    if max(A, D) + max(B, C) > rising:
        return False
    return g(a + c, b + d) > g(A, B) + g(C, D) or g(a + b, c + d) > g(A, C) + g(B, D)


def _branch_and_bound(
    slack: _Slack, region: _Region, small: int, found: Sizes | None = None
) -> Sizes | None:
    """Return a violation in the region, or else `found`: the least, if its total is `small`."""
    largest, limit, is_clear = region
    count = len(largest)
    boxes = [(count, (1,) * count, largest)]
    for _ in range(_MAX_BOXES):
        if not boxes or boxes[0][0] > limit or (found and boxes[0][0] > small):
            return found
        _, low, high = heapq.heappop(boxes)
        if is_clear and is_clear(low, high):
            continue
        least_slack, corner = _slack_bound(slack, low, high)
        if least_slack > 0:
            continue
        for sizes in corner, low:
            if sum(sizes) <= limit and slack.positive(sizes) <= slack.negative(sizes):
                found, limit = sizes, sum(sizes) - 1
        axis = max(range(count), key=lambda k: Fraction((high[k] - low[k]) ** 2, low[k]))
        middle = math.isqrt(low[axis] * high[axis])
        for least, most in (low, _with(high, axis, middle)), (_with(low, axis, middle + 1), high):
            heapq.heappush(boxes, (sum(least), least, most))
    if found:
        return found
    raise TooLargeError(
        "This polynomial is so near the edge of admissibility, over so wide a range of sizes, that "
        f"{_MAX_BOXES:,} steps did not decide it. It holds on up to {boxes[0][0] - 1:,} items."
    )


def _slack_bound(slack: _Slack, low: Sizes, high: Sizes) -> tuple[int, Sizes]:
    """Return a lower bound of the slack on a box, and the corner at which that bound is least."""
    base = slack.positive(low)
    slopes = [slack.positive(_with(low, axis, size + 1)) - base for axis, size in enumerate(low)]

    def bound(corner: Sizes) -> int:
        rise = sum(slope * (x - start) for slope, x, start in zip(slopes, corner, low, strict=True))
        return base + rise - slack.negative(corner)

    return min((bound(corner), corner) for corner in product(*zip(low, high, strict=True)))


def _with(sizes: Sizes, axis: int, size: int) -> Sizes:
    return (*sizes[:axis], size, *sizes[axis + 1 :])
