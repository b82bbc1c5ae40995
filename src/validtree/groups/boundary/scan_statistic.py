"""The one statistic: how unlikely the deepest valley in a list of positions is.

A window of v items lies between two shoulders of c items each. If the density had no dip there,
each of the v + 2c items would fall in the window with a chance of at least its share of the
width. The binomial likelihood ratio measures how far short the window falls.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import maximum, minimum

_LEAST_SHOULDER = 4
_EMPTIEST = 1e6  # a window's width over its shoulders': items in one spot are not infinite evidence


class Valley(NamedTuple):
    """Valleys order by strength.

    Attributes:
        strength: The log of the likelihood ratios summed over all v and c, each at its best place.
            Each is weighted by v, as data holds fewer wide windows than narrow ones.
        density: The density in the valley, as a share of that of the lower shoulder.
    """

    strength: float
    density: float


NO_VALLEY = Valley(-inf, 1.0)


class Chance(NamedTuple):
    """What data without a valley may look like. By default, like independent draws.

    Attributes:
        resolution: Taken from every window's width and added to every shoulder's, so that the gaps
            between the rows of a lattice are no valleys.
        dispersion: The variance of a count over its mean.
        lowest: The density, as a share of the shoulders', that a valley must fall below.
    """

    resolution: float = 0.0
    dispersion: float = 1.0
    lowest: float = 1.0


def deepest_valley(position: Floats, split: int, chance: Chance) -> Valley:
    """The valley between the middles of the lowest `split` positions and of the rest."""
    return Valley(*_scan(np.sort(position), split, chance))


@kernel
def _scan(position: Floats, split: int, chance: Chance) -> tuple[float, float]:
    """Sizes grow geometrically, so the time is O(n log n) and few windows are tried twice."""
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
            if inside <= 2 * shoulder:
                width = _widest(position, first, last, chance.resolution, inside, shoulder)
                if chance.lowest * width * 2 * shoulder > inside:
                    ratio = _log_ratio(inside, 2 * shoulder, chance.lowest * width)
                    strength = ratio / chance.dispersion + log(inside)
                    share = exp(-abs(strength - best))
                    if strength > best:
                        total, best = total * share + 1, strength
                        density = inside / (2 * shoulder * width)
                    else:
                        total += share
            shoulder += shoulder // 4
        inside += inside // 2 or 1
    return best + log(total), density


@helper
def _widest(
    position: Floats, first: int, last: int, resolution: float, inside: int, shoulder: int
) -> float:
    """The largest width of a window, over twice that of its wider shoulder."""
    stride, widest = 1 + inside // 8, 0.0
    start = max(0, (first - shoulder + stride - 1) // stride * stride)
    stop = min(last + 1, len(position) - shoulder - inside) - shoulder
    for outer in range(np.uintp(start), np.uintp(max(0, stop)), np.uintp(stride)):
        left = outer + np.uintp(shoulder)
        right = left + np.uintp(inside)
        before = position[left] - position[outer]
        after = position[right + np.uintp(shoulder)] - position[right]
        window = position[right] - position[left] - resolution
        widest = maximum(window / (maximum(before, after) + resolution), widest)
    return float(minimum(widest / 2, _EMPTIEST))


@helper
def _log_ratio(inside: int, outside: int, width: float) -> float:
    expected_outside = (inside + outside) / (1 + width)
    expected_inside = expected_outside * width
    return inside * log(inside / expected_inside) + outside * log(outside / expected_outside)
