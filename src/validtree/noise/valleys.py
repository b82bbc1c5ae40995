"""The one statistic: how unlikely the deepest valley in a list of positions is.

A window of v items lies between two shoulders of c items each. If the density had no dip there,
each of the v + 2c items would fall in the window with a chance of at least its share of the
width. The binomial likelihood ratio measures how far short the window falls.
"""

from math import exp, inf, log, log1p
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel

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
    low, high = position[split // 2], position[(split + len(position)) // 2]
    total, best, density, shoulder = -inf, -inf, 1.0, _LEAST_SHOULDER
    while 2 * shoulder + 1 < len(position):
        inside = 1
        while inside <= 2 * shoulder and inside + 2 * shoulder < len(position):
            width = _widest(position, low, high, chance.resolution, inside, shoulder)
            if chance.lowest * width * 2 * shoulder > inside:
                ratio = _log_ratio(inside, 2 * shoulder, chance.lowest * width)
                strength = ratio / chance.dispersion + log(inside)
                total = max(total, strength) + log1p(exp(-abs(total - strength)))
                if strength > best:
                    best, density = strength, inside / (2 * shoulder * width)
            inside = max(inside + 1, int(1.5 * inside))
        shoulder = max(shoulder + 1, int(1.25 * shoulder))
    return total, density


@helper
def _widest(
    position: Floats, low: float, high: float, resolution: float, inside: int, shoulder: int
) -> float:
    """The largest width of a window, over twice that of its wider shoulder."""
    widest = 0.0
    for left in range(shoulder, len(position) - shoulder - inside, 1 + inside // 8):
        right = left + inside
        if 2 * low <= position[left] + position[right] <= 2 * high:
            window = position[right] - position[left] - resolution
            before = position[left] - position[left - shoulder]
            after = position[right + shoulder] - position[right]
            shoulders = 2 * (max(before, after) + resolution)
            if window > widest * shoulders:
                widest = min(window / shoulders, _EMPTIEST)
    return widest


@helper
def _log_ratio(inside: int, outside: int, width: float) -> float:
    expected_outside = (inside + outside) / (1 + width)
    expected_inside = expected_outside * width
    return inside * log(inside / expected_inside) + outside * log(outside / expected_outside)
