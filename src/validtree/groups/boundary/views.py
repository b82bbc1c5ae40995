"""Lining up the items of two groups, from the first to the second.

An item's position is its squared distance to the first group less that to the second. Each group is
represented by some of its items, the anchors. An item never counts as an anchor for itself, which
in many dimensions would open a valley where there is none.
"""

from math import inf, sqrt
from typing import NamedTuple, Self

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import WIDTH, broadcast, load, maximum, minimum, store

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
        if split % step:
            places[edge:] += split - edge * step
        return cls(places, split, edge)


def straight_view(squares: Floats, anchors: Anchors) -> Floats | None:
    """Positions by the groups' centres: the best there are for round groups.

    Args:
        squares: The squared length from each anchor to each item.

    Returns:
        `None` if the items between the centres pass around the axis, as on a ring. A straight view
        crowds such a shape at both ends, and so shows a valley that is not there.
    """
    to_centres = np.zeros((2, squares.shape[1]))
    _to_centres(squares, anchors.places, anchors.edge, to_centres)
    first, second = to_centres[0], to_centres[1]
    return None if _is_hollow(first, second, anchors.split) else first - second


def curved_view(squares: Floats, anchors: Anchors) -> Floats:
    """Positions by the nearest part of each group, so that a valley may bend.

    Spoils `squares`, which must have at least eight columns.
    """
    nearest = np.empty((max(_LEAST_NEAR, int(_NEAR_SHARE * anchors.edge)), WIDTH))
    position = np.empty(squares.shape[1])
    _by_nearest(squares, anchors.places, anchors.edge, nearest, position)
    return position


@kernel
def _to_centres(squares: Floats, places: Ints, edge: int, to_centres: Floats) -> None:
    """The square to a centre is the mean one to its anchors, less half theirs to each other."""
    for side in range(2):
        start, stop = side * edge, len(places) if side else edge
        sums, count, among = to_centres[side], stop - start, 0.0
        for anchor in range(start, stop):
            squares[anchor, places[anchor]] = 0.0
            for item in range(len(sums)):
                sums[item] += squares[anchor, item]
        for anchor in range(start, stop):
            among += sums[places[anchor]]
        for item in range(len(sums)):
            own = start < stop and places[start] == item
            others, rest = count - own, among - 2 * own * sums[item]
            sums[item] = (sums[item] - rest / (2 * others)) / others
            start += own


@kernel
def _by_nearest(
    squares: Floats, places: Ints, edge: int, nearest: Floats, position: Floats
) -> None:
    """Each lane is an item, whose `nearest` are kept in order while two anchors at a time pass."""
    n = len(position)
    for anchor in range(len(places)):
        squares[anchor, places[anchor]] = inf
    for block in range(0, n, WIDTH):
        item, total = min(block, n - WIDTH), broadcast(0.0)
        for start, stop, sign in (0, edge, 1.0), (edge, len(places), -1.0):
            for rank in range(len(nearest)):
                store(nearest, rank * WIDTH, broadcast(inf))
            for anchor in range(start, stop, 2):
                a = load(squares, anchor * n + item)
                b = load(squares, (anchor + 1) * n + item) if anchor + 1 < stop else broadcast(inf)
                for rank in range(len(nearest)):
                    held = load(nearest, rank * WIDTH)
                    held, a = minimum(held, a), maximum(held, a)
                    held, b = minimum(held, b), maximum(held, b)
                    store(nearest, rank * WIDTH, held)
            for rank in range(len(nearest)):
                total = total + sign * load(nearest, rank * WIDTH)
        store(position, item, total)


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
