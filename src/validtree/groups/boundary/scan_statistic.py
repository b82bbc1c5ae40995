"""A multiscale scan statistic for a valley in the density of n positions on a line.

A window of v items lies between two shoulders of c items each. If the density had no dip there,
each of the v + 2c items would fall in the window with a chance of at least its share of the width.
The binomial likelihood ratio measures how far short the window falls (Kulldorff, 1997). It is taken
at the best place for each v and c, and the ratios are summed with v as their weight, since the data
holds fewer wide windows than narrow ones (Chan and Walther, 2013).

Sizes grow geometrically, so the time is O(n log n).
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import maximum

_LEAST_SHOULDER = 4  # the least size that a quarter can grow
_EMPTIEST = 1e6  # a window's width over its shoulders': items in one spot are not infinite evidence


class Valley(NamedTuple):
    """Valleys order by their evidence.

    Attributes:
        evidence: The log of the summed likelihood ratios.
        density: The density in the valley, as a share of that of the lower shoulder.
    """

    evidence: float
    density: float


def deepest_valley(position: Floats, split: int) -> Valley:
    """Return the valley between the medians of the lowest `split` positions and of the rest."""
    return Valley(*_scan(np.sort(position), split))


@kernel
def _scan(position: Floats, split: int) -> tuple[float, float]:
    n, low, high = len(position), position[split // 2], position[(split + len(position)) // 2]
    total, best, density, inside = 0.0, -inf, 1.0, 1  # the total is in units of the best term
    first, last = split // 2 + 1, n - 1
    while inside + 2 * _LEAST_SHOULDER < n:
        # The windows whose middle lies between `low` and `high` start from `first` to `last`.
        first, last = min(first, n - inside), min(last, n - inside - 1)
        while first and position[first - 1] + position[first - 1 + inside] >= 2 * low:
            first -= 1
        while last and position[last] + position[last + inside] > 2 * high:
            last -= 1
        shoulder = _LEAST_SHOULDER
        while inside + 2 * shoulder < n:
            width = (
                _widest(position, first, last, inside, shoulder) if inside <= 2 * shoulder else 0
            )
            if width * 2 * shoulder > inside:
                term = _log_ratio(inside, 2 * shoulder, width) + log(inside)
                share = exp(-abs(term - best))
                if term > best:
                    total, best, density = total * share + 1, term, inside / (2 * shoulder * width)
                else:
                    total += share
            shoulder += shoulder // 4
        inside += inside // 2 or 1
    return (best + log(total) if total else -inf), density


@helper
def _widest(position: Floats, first: int, last: int, inside: int, shoulder: int) -> float:
    """Return the largest width of a window, over twice that of its wider shoulder."""
    stride, widest = 1 + inside // 8, 0.0
    stop = min(last + 1, len(position) - shoulder - inside)
    for left in range(max(first, shoulder), stop, stride):
        right = left + inside
        before = position[np.uintp(left)] - position[np.uintp(left - shoulder)]
        after = position[np.uintp(right + shoulder)] - position[np.uintp(right)]
        window = position[np.uintp(right)] - position[np.uintp(left)]
        widest = maximum(window / maximum(before, after), widest)  # which passes over 0 / 0
    return min(widest / 2, _EMPTIEST)


@helper
def _log_ratio(inside: int, outside: int, width: float) -> float:
    expected_outside = (inside + outside) / (1 + width)
    expected_inside = expected_outside * width
    return inside * log(inside / expected_inside) + outside * log(outside / expected_outside)
