"""The one statistic: how unlikely the deepest valley in a list of positions is.

A window of v items lies between two shoulders of c items each. If the density had no dip there,
each of the v + 2c items would fall in the window with a chance of at least its share of the
width. The binomial log likelihood ratio measures how far short the window falls.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.jit import helper, kernel

_LEAST_SHOULDER = 4
_EMPTIEST = 1e6  # a window's width over its shoulders': items in one spot are not infinite evidence


class Valley(NamedTuple):
    """Valleys order by strength.

    Attributes:
        strength: The log likelihood ratio, plus the log of the number of items in the window
            and its shoulders: data holds fewer wide places to look than narrow ones.
        density: The density in the valley, as a share of that of the lower shoulder.
    """

    strength: float
    density: float


NO_VALLEY = Valley(-inf, 1.0)


def deepest_valley(position: Floats, split: int, resolution: float = 0.0) -> Valley:
    """The strongest valley between the medians of `position[:split]` and `position[split:]`.

    `resolution` is taken from every window's width and added to every shoulder's, so that the
    gaps between the rows of a lattice are no valleys.
    """
    low, high = (
        np.partition(side, len(side) // 2)[len(side) // 2]
        for side in (position[:split], position[split:])
    )
    return Valley(*_scan(np.sort(position), low, high, resolution))


@kernel
def _scan(position: Floats, low: float, high: float, resolution: float) -> tuple[float, float]:
    """Sizes grow geometrically, so the time is O(n log n) and few windows are tried twice."""
    best, density, shoulder = -inf, 1.0, _LEAST_SHOULDER
    while 2 * shoulder + 1 < len(position):
        inside = 1
        while inside <= 2 * shoulder and inside + 2 * shoulder < len(position):
            width = _widest(position, low, high, resolution, inside, shoulder)
            if width * 2 * shoulder > inside:
                strength = _log_ratio(inside, 2 * shoulder, width)
                strength += log(inside + 2 * shoulder)
                if strength > best:
                    best, density = strength, inside / (2 * shoulder * width)
            inside = max(inside + 1, int(1.5 * inside))
        shoulder = max(shoulder + 1, int(1.25 * shoulder))
    return best, density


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
