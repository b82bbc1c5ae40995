"""Lining up the items of two groups, from the first to the second.

An item's position is its squared distance to the first group less that to the second. Each group is
represented by some of its items, the anchors. An item never counts as an anchor for itself, which
in many dimensions would open a valley where there is none.
"""

from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel

_NEAR_SHARE = 0.25
_LEAST_NEAR = 3
_HOLLOW = 0.6


class Anchors(NamedTuple):
    """Places in a list of items. The first group ends at `split`, and its anchors at `edge`."""

    places: Ints
    split: int
    edge: int

    @classmethod
    def among(cls, n_items: int, split: int, count: int) -> Self:
        """Evenly spread, with `count` or up to twice as many for the first group."""
        step = max(1, split // count)
        edge = -(-split // step)
        places = np.arange(0, n_items - split + edge * step, step)
        places[edge:] += split - edge * step
        return cls(places, split, edge)


def straight_view(squares: Floats, anchors: Anchors) -> Floats | None:
    """Positions by the groups' centres: the best there are for round groups.

    Args:
        squares: The squared length from each item to each anchor.

    Returns:
        `None` if the items between the centres pass around the axis, as on a ring. A straight view
        crowds such a shape at both ends, and so shows a valley that is not there.
    """
    first, second = np.empty((2, len(squares)))
    _to_centre(squares, anchors.places, 0, anchors.edge, first)
    _to_centre(squares, anchors.places, anchors.edge, len(anchors.places), second)
    return None if _is_hollow(first, second, anchors.split) else first - second


def curved_view(squares: Floats, anchors: Anchors) -> Floats:
    """Positions by the nearest part of each group, so that a valley may bend. Spoils `squares`."""
    edge = anchors.edge
    squares[anchors.places, np.arange(len(anchors.places))] = np.inf
    squares[:, :edge].sort()
    squares[:, edge:].sort()
    near = max(_LEAST_NEAR, int(_NEAR_SHARE * edge))
    position: Floats = np.einsum("ij->i", squares[:, :near] - squares[:, edge : edge + near])
    return position


@kernel
def _to_centre(squares: Floats, places: Ints, start: int, stop: int, to_centre: Floats) -> None:
    """The square to a centre is the mean one to its anchors, less half theirs to each other."""
    for column in range(start, stop):
        squares[places[column], column] = 0.0
    for row in range(len(squares)):
        total = 0.0
        for column in range(start, stop):
            total += squares[row, column]
        to_centre[row] = total
    among = 0.0
    for column in range(start, stop):
        among += to_centre[places[column]]
    column = start
    for row in range(len(squares)):
        own = column < stop and places[column] == row
        count, rest = stop - start - own, among - 2 * own * to_centre[row]
        to_centre[row] = to_centre[row] / count - rest / (2 * count * count)
        column += own


@kernel
def _is_hollow(first: Floats, second: Floats, split: int) -> bool:
    """Whether the items between the centres lie clearly farther from the axis than the others."""
    n, apart = len(first), 0.0  # squared, between the centres
    for row in range(n):
        apart += (first[row] - second[row]) / (2 * (n - split if row >= split else -split))
    n_between, between, beside, beside_squared = 0, 0.0, 0.0, 0.0
    for row in range(n):
        position = first[row] - second[row]
        off_axis = (first[row] + second[row]) / 2 - position * position / (4 * apart)
        if abs(position) < apart / 2:
            n_between, between = n_between + 1, between + off_axis
        else:
            beside, beside_squared = beside + off_axis, beside_squared + off_axis * off_axis
    if not 1 < n_between < n:
        return False
    beside /= n - n_between
    error = sqrt(max(0.0, beside_squared / (n - n_between) - beside * beside) / n_between)
    return between / n_between - beside - 2 * error > _HOLLOW * apart / 4
