"""Distances along the neighbour graph, which follow the data wherever it bends."""

from math import inf
from typing import NamedTuple

import numpy as np

from validtree.groups.boundary.dijkstra import Heap, search
from validtree.groups.graph.links import Links
from validtree.groups.graph.neighborhood import Neighborhood
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import minimum

_MOST_STEPS = 5  # strays may face each other from much farther than the groups do
_DETOUR = 10.0


class Crossings(NamedTuple):
    """Links from one group to another."""

    tail: Ints
    head: Ints
    length: Floats


class Front(NamedTuple):
    """The items nearest to the border of two groups: `split` of one, and then some of the other.

    Attributes:
        distance: From each item to the other group, ascending on each side.
        detour: How many times its length a link counts if it is not firm.
    """

    items: Ints
    split: int
    distance: Floats
    crossings: Crossings
    detour: float


class Paths:
    """Searches that cost only as much as the items they reach."""

    def __init__(self, around: Neighborhood) -> None:
        self._links, self._sharpness = around.links, 1 - around.texture.blur
        self._step = np.ascontiguousarray(around.neighbors.distance[:, 0])
        self._most_links = int(np.diff(around.links.bounds).max())
        self._heap = Heap.for_items(len(self._step))

    def front(
        self, label: Ints, members: Ints, other: int, counts: tuple[int, int], firm: bool = False
    ) -> Front:
        """The items nearest to the border of two linked groups.

        Args:
            label: Each item's group.
            members: All the items of one group.
            other: The label of the other.
            counts: How many items to take from each.
            firm: Whether to keep to firm links wherever they lead on.
        """
        links, heap, split = self._links, self._heap, counts[0]
        room = min(len(members) * self._most_links, len(links.item))
        tail, head, length = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
        count = _cross(links, label, members, other, firm, tail, head, length)
        count = count or _cross(links, label, members, other, False, tail, head, length)
        tail, head, length = tail[:count].copy(), head[:count].copy(), length[:count].copy()
        items, distance = np.empty(sum(counts), np.intp), np.empty(sum(counts))
        detour = _DETOUR if firm else 1.0
        search(links, detour, label, tail, length, heap, items[:split], distance[:split])
        search(links, detour, label, head, length, heap, items[split:], distance[split:])
        return Front(items, split, distance, Crossings(tail, head, length), detour)

    def squares(self, front: Front, anchors: Ints) -> Floats:
        """The squared length of a path within the front, from each item at `anchors` to all."""
        links, heap, items, at_once = self._links, self._heap, front.items, np.zeros(1)
        inside = np.zeros(len(self._step), np.int32)
        inside[items] = 1
        order, distance = np.empty_like(items), np.empty(len(items))
        squares = np.empty((len(anchors), len(items)))
        for row, anchor in zip(squares, items[anchors, None], strict=True):
            search(links, front.detour, inside, anchor, at_once, heap, order, distance)
            np.square(distance.take(heap.place.take(items)), out=row)
        return squares

    def depths(self, front: Front) -> Floats:
        """How far each item is from the border; negative in the first group.

        The border runs midway between the items that face each other. Where many do, paths to them
        also slant, by about half a step; left in, that would pass for a valley.
        """
        steps = np.sort(self._step.take(front.items))
        median = (steps[len(steps) // 2] + steps[~(len(steps) // 2)]) / 2
        slack, shortest = _MOST_STEPS * self._sharpness * median, self._heap.best
        width = _border_width(front.crossings, self._step, self._sharpness, slack, shortest)
        depths: Floats = front.distance - width / 2
        depths[: front.split] *= -1
        return depths


@kernel
def _cross(
    links: Links,
    label: Ints,
    members: Ints,
    other: int,
    only_firm: bool,
    tail: Ints,
    head: Ints,
    length: Floats,
) -> int:
    count = 0
    for item in members:
        for at in range(links.bounds[item], links.bounds[item + 1]):
            if label[links.item[at]] == other and links.firm[at] >= only_firm:
                tail[count], head[count], length[count] = item, links.item[at], links.length[at]
                count += 1
    return count


@kernel
def _border_width(
    crossings: Crossings, step: Floats, sharpness: float, slack: float, shortest: Floats
) -> float:
    """Two items face each other if each is the other's nearest across. `shortest` is infinite."""
    (tail, head, length), longest = crossings, inf
    for at in range(len(length)):
        shortest[tail[at]] = minimum(shortest[tail[at]], length[at])
        shortest[head[at]] = minimum(shortest[head[at]], length[at])
        longest = minimum(longest, length[at] + slack)
    n_links, n_pairs, last, lengths, steps = 0, 0, -1, 0.0, 0.0
    for at in range(len(length)):
        if length[at] <= minimum(minimum(shortest[tail[at]], shortest[head[at]]), longest):
            n_links, n_pairs, last = n_links + 1, n_pairs + (tail[at] != last), tail[at]
            lengths, steps = lengths + length[at], steps + (step[tail[at]] + step[head[at]]) / 2
    for at in range(len(length)):
        shortest[tail[at]] = shortest[head[at]] = inf
    return float(minimum((lengths + (1 - 1 / n_pairs) * sharpness * steps) / n_links, longest))
