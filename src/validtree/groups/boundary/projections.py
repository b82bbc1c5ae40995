"""Projections that line up the items of two groups, from the first to the second.

An item's position is its squared distance to the first group less that to the second, so any metric
will do. Each group is represented by some of its items, the landmarks. An item never counts as a
landmark for itself, which in many dimensions would open a valley where there is none.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.groups.constants import NEAR_SHARE
from validtree.runtime.arrays import Floats, Ints

_LEAST_NEAR = 3


class Landmarks(NamedTuple):
    """One group's l landmarks, as seen from the n items that are lined up.

    Attributes:
        places: (l,) Where the landmarks stand among the items.
        squares: (n, l) The squared length from each item to each landmark.
    """

    places: Ints
    squares: Floats


def to_centroid(group: Landmarks) -> Floats:
    """Return each item's squared length to the centroid of the other landmarks.

    That is its mean square to them, less half their mean square to each other.
    """
    places, squares = group
    squares[places, np.arange(len(places))] = 0.0
    sums, is_landmark = squares.sum(axis=1), np.zeros(len(squares))
    is_landmark[places] = 1.0
    others, among = len(places) - is_landmark, sums[places].sum() - 2 * is_landmark * sums
    return np.asarray((sums - among / (2 * others)) / others)


def curved_projection(first: Landmarks, second: Landmarks) -> Floats:
    """Return positions by the nearest part of each group, so that a valley may bend."""
    count = max(_LEAST_NEAR, int(NEAR_SHARE * len(first.places)))
    count = min(count, len(first.places) - 1, len(second.places) - 1)

    def to_nearest(group: Landmarks) -> Floats:
        group.squares[group.places, np.arange(len(group.places))] = np.inf
        return np.asarray(np.sort(group.squares)[:, :count].sum(axis=1))

    return to_nearest(first) - to_nearest(second)


def cosine_of_turn(first: float, second: float, across: float) -> float:
    """Return the cosine of the turn at a triangle's corner, given its sides' squares."""
    return (across - first - second) / (2 * sqrt(first * second)) if min(first, second) > 0 else 1.0
