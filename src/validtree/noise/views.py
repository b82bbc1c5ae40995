"""Lining up the items of two groups by their direct distances, from the first to the second.

An item's position is its squared distance to the first group less that to the second. It never
counts as part of its own group, which in many dimensions would open a valley by itself.
"""

import numpy as np

from validtree.noise.geometry import Geometry
from validtree.runtime.arrays import Bools, Floats, Ints

_ANCHORS = 48  # a group is represented by this many of its items, or up to twice as many
_NEAR_SHARE = 0.25
_LEAST_NEAR = 3
_HOLLOW = 0.6


def direct_views(geometry: Geometry, items: Ints, split: int) -> list[Floats]:
    """The positions of `items`, of which those before `split` are the first group, in each view."""
    step = max(1, split // _ANCHORS)
    anchors = np.concatenate([np.arange(0, split, step), np.arange(split, len(items), step)])
    squares = geometry.squares(items, items[anchors])
    own, edge = (anchors, np.arange(len(anchors))), -(-split // step)

    squares[own] = 0.0
    first = _to_centre(squares[:, :edge], anchors[:edge])
    second = _to_centre(squares[:, edge:], anchors[edge:])

    squares[own] = np.inf
    near = max(_LEAST_NEAR, int(_NEAR_SHARE * edge))
    curved = _to_nearest(squares[:, :edge], near) - _to_nearest(squares[:, edge:], near)
    return [curved] if _is_hollow(first, second, split) else [curved, first - second]


def _to_nearest(squares: Floats, count: int) -> Floats:
    """Measured to the near part of a group, a valley may curve along the border."""
    total: Floats = np.einsum("ij->i", np.sort(squares, axis=1)[:, :count])
    return total / count


def _to_centre(squares: Floats, anchors: Ints) -> Floats:
    """Measured to the centres, the view is straight: the best there is for round groups.

    The squared distance to a centre is the mean one to the anchors, less half theirs to each other.
    """
    to_anchors: Floats = np.einsum("ij->i", squares)
    count = np.full(len(squares), float(len(anchors)))
    among = np.full(len(squares), to_anchors[anchors].sum())
    count[anchors] -= 1
    among[anchors] -= 2 * to_anchors[anchors]
    to_centre: Floats = to_anchors / count - among / (2 * count**2)
    return to_centre


def _is_hollow(first: Floats, second: Floats, split: int) -> bool:
    """Whether the items between the centres pass around the axis, as on a ring.

    A straight view crowds such a shape at both ends, and so shows a valley that is not there.
    """
    position = first - second
    apart = (position[split:].mean() - position[:split].mean()) / 2  # squared, between the centres
    between: Bools = abs(position) < apart / 2
    if not 1 < between.sum() < len(between):
        return False
    off_axis = (first + second) / 2 - position**2 / (4 * apart)
    beside = off_axis[~between]
    excess = off_axis[between].mean() - beside.mean() - 2 * beside.std() / np.sqrt(between.sum())
    return bool(excess > _HOLLOW * apart / 4)
