"""Looking for a valley between two groups: which items are lined up, and along what."""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from validtree.groups.atoms import Atoms
from validtree.groups.boundary.bottleneck import Crossing, median
from validtree.groups.boundary.projections import (
    Landmarks,
    cosine_of_turn,
    curved_projection,
    to_centroid,
)
from validtree.groups.boundary.scan_statistic import Valley, deepest_valley
from validtree.groups.constants import LARGER_SIDE, MAX_SPACING, NEIGHBORS, SAMPLE
from validtree.groups.graph.lengths import Lengths
from validtree.groups.graph.neighbor_graph import NeighborGraph
from validtree.groups.strays import fence
from validtree.runtime.arrays import Ints
from validtree.structures.sorting import stable_argsort

_LANDMARKS = SAMPLE // 8
_PROBES = 32  # of the smaller group, by which the larger one's near part is found


class LineUp(NamedTuple):
    """The vertices of two groups that take part, in random order, sampled at some rate."""

    lengths: Lengths
    first: Ints
    second: Ints
    rate: float


class Valleys(NamedTuple):
    """The valley in each projection.

    Attributes:
        gap: The shortest length that was seen between the groups.
        is_shapeless: Whether neighbours lie about as far apart as the groups' centroids.
    """

    straight: Valley
    curved: Valley
    gap: float
    is_shapeless: bool


def facing_parts(atoms: Atoms, lengths: Lengths, small: Ints, large: Ints, most: int) -> LineUp:
    """Return up to about `most` of the smaller group, and the part of the larger that faces it."""
    size = atoms.size[small].sum()
    if atoms.size[large].sum() > 8 * size:  # spare most of it even a look
        adjacent = np.intersect1d(large, atoms.links[small].indices)
        large = adjacent if atoms.size[adjacent].sum() > 2 * size else large
    rate = min(1.0, most / size)
    first, second = atoms.members(small, rate), atoms.members(large, rate)
    second = _nearest(lengths, first[:_PROBES], second, LARGER_SIDE * len(first))
    return LineUp(lengths, first, second, rate)


def close_up(atoms: Atoms, lengths: Lengths, small: Ints, large: Ints) -> LineUp:
    """Return the items around the narrowest place of a gap that no link crosses.

    However narrow it is beside the groups, it is wide beside the steps between these.
    """
    first, second = atoms.members(small), atoms.members(large)
    near = _nearest(lengths, first[:_PROBES], second[:SAMPLE], 1)
    near = _nearest(lengths, _nearest(lengths, near, first, 1), second, 1)
    first = _nearest(lengths, near, first, _LANDMARKS)
    return LineUp(lengths, first, _nearest(lengths, near, second, LARGER_SIDE * len(first)), 1.0)


def find_valleys(graph: NeighborGraph, line: LineUp) -> Valleys:
    """Scan the straight projection, on the line through the centroids, and the curved one."""
    lengths, first, second, _ = line
    items, split = np.concatenate([first, second]), len(first)
    count = min(split, _LANDMARKS)
    near = _landmark_places(graph, first, count)
    far = split + _landmark_places(graph, second, ceil(count * len(second) / split))
    squares = lengths.squares(items, items[np.concatenate([near, far])])
    sides = Landmarks(near, squares[:, : len(near)]), Landmarks(far, squares[:, len(near) :])
    position = to_centroid(sides[0]) - to_centroid(sides[1])
    apart = sqrt(max(0.0, position[far].mean() - position[near].mean()) / 2)
    spacing = max(median(graph.spacing[first]), median(graph.spacing[second]))
    return Valleys(
        straight=deepest_valley(position, split),
        curved=deepest_valley(curved_projection(*sides), split),
        gap=sqrt(min(sides[0].squares[split:].min(), sides[1].squares[:split].min())),
        is_shapeless=not graph.has_few_dimensions and spacing > MAX_SPACING * apart,
    )


def straightness(line: LineUp, crossing: Crossing) -> float:
    """Return the cosine of the turn, at the boundary, on the way from one centroid to the other.

    A straight projection crowds a bent shape at both ends, and so shows a valley that is not there.
    """
    lengths, first, second, _ = line
    strongest, count = crossing.weight.argmax(), min(NEIGHBORS, len(first) // 3)
    ends = np.array([crossing.first[strongest], crossing.second[strongest]])
    seam = np.concatenate([_nearest(lengths, ends, side, count) for side in (first, second)])
    sets = first[:_LANDMARKS], second[:_LANDMARKS], seam
    items, size = np.concatenate(sets), np.array([len(each) for each in sets])
    squares = lengths.squares(items, items) * (items[:, None] != items)
    starts = size.cumsum() - size
    mean = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1) / np.outer(size, size)
    centroids = mean - np.add.outer(mean.diagonal(), mean.diagonal()) / 2
    return cosine_of_turn(centroids[0, 2], centroids[1, 2], centroids[0, 1])


def _nearest(lengths: Lengths, probes: Ints, items: Ints, count: float) -> Ints:
    """Return the `count` items that are nearest to any probe, in their own order."""
    if len(items) <= count:
        return items
    nearness = lengths.squares(probes, items).min(axis=0)
    return items[np.sort(stable_argsort(nearness)[: int(count)])]


def _landmark_places(graph: NeighborGraph, side: Ints, count: int) -> Ints:
    """Return the first places that hold no outlier, which would spoil every position."""
    radius = graph.radius[side]
    return np.flatnonzero(radius <= fence(radius))[:count]
