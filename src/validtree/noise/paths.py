"""Distances along the neighbour graph, which follow the data wherever it bends."""

import heapq
from typing import NamedTuple

import numpy as np

from validtree.noise.links import Links
from validtree.noise.neighborhood import Neighborhood
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import allocating_kernel, kernel
from validtree.runtime.workers import run_spans

_LINKS_PER_TASK = 2**22
_MOST_STEPS = 5  # strays may face each other from much farther than the groups do
_DETOUR = 10.0


class Front(NamedTuple):
    """The items nearest to the border of two groups: `split` of one, and then some of the other.

    Attributes:
        distance: From each item to the other group, ascending on each side.
        crossings: The positions in the `Links` of those that leave the first group.
        tails: The item that each of those leaves from.
        detour: How many times its length a link counts if it is not firm.
    """

    items: Ints
    split: int
    distance: Floats
    crossings: Ints
    tails: Ints
    detour: float


class Paths:
    """Searches that cost only as much as the items they reach."""

    def __init__(self, around: Neighborhood) -> None:
        self._around = around
        self._best = np.full(len(around.spacing), np.inf)  # restored after each use
        self._crossings = np.empty((2, len(around.links.item)), np.intp)  # touched only as needed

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
        links = self._around.links
        count = _cross(links, label, members, other, self._crossings)
        crossings, tails = self._crossings[:, :count].copy()
        if firm and (kept := links.firm[crossings]).any():
            crossings, tails = crossings[kept], tails[kept]
        items, distance = np.empty(sum(counts), np.intp), np.empty(sum(counts))
        front = Front(items, counts[0], distance, crossings, tails, _DETOUR if firm else 1.0)
        _search(links, label, other, self._best, front)
        return front

    def squares(self, front: Front, anchors: Ints) -> Floats:
        """The squared length of a path within the front, from each item to each at `anchors`."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        links, items = self._around.links, front.items
        count = links.bounds[items + 1] - links.bounds[items]
        bounds = np.concatenate([[0], count.cumsum()])
        at = np.arange(bounds[-1]) + (links.bounds[items] - bounds[:-1]).repeat(count)
        self._best[items] = np.arange(len(items))
        place = np.minimum(self._best[links.item[at]], len(items)).astype(np.int32)
        self._best[items] = np.inf
        length = links.length[at] * np.where(links.firm[at], 1.0, front.detour)
        bounds = np.append(bounds, bounds[-1]).astype(np.int32)  # one dead end for all other items
        graph = csr_array((length, place, bounds), 2 * (len(items) + 1,))
        parts = run_spans(
            lambda start, stop: dijkstra(graph, indices=anchors[start:stop])[:, :-1].T,
            len(anchors),
            1 + _LINKS_PER_TASK // len(at),
        )
        return np.square(np.hstack(parts), order="C")

    def depths(self, front: Front) -> Floats:
        """How far each item is from the border; negative in the first group.

        The border runs midway between the items that face each other. Where many do, paths to them
        also slant, by about half a step; left in, that would pass for a valley.
        """
        links, step = self._around.links, self._around.neighbors.distance[:, 0]
        sharpness = 1 - self._around.texture.blur
        ends = np.stack([front.tails, links.item[front.crossings]])
        lengths = links.length[front.crossings].astype(float)
        longest = lengths.min() + _MOST_STEPS * sharpness * np.median(step[front.items])
        np.minimum.at(self._best, ends.ravel(), np.tile(lengths, 2))
        facing = (self._best[ends] == lengths).all(axis=0) & (lengths <= longest)
        self._best[ends] = np.inf
        n_pairs = len(np.unique(ends[0, facing]))
        slant = (1 - 1 / n_pairs) * sharpness * step[ends[:, facing]].mean()
        depths: Floats = front.distance - min(lengths[facing].mean() + slant, longest) / 2
        depths[: front.split] *= -1
        return depths


@kernel
def _cross(links: Links, label: Ints, members: Ints, other: int, crossings: Ints) -> int:
    count = 0
    for item in members:
        for at in range(links.bounds[item], links.bounds[item + 1]):
            if label[links.item[at]] == other:
                crossings[0, count], crossings[1, count] = at, item
                count += 1
    return count


@allocating_kernel
def _search(links: Links, label: Ints, other: int, best: Floats, front: Front) -> None:
    """Dijkstra's from both ends of the crossings, without changing label."""
    queue, reached = [(np.inf, np.intp(0))], []
    for crossing in range(len(front.tails)):
        at = front.crossings[crossing]
        for end in front.tails[crossing], np.intp(links.item[at]):
            if links.length[at] < best[end]:
                best[end] = links.length[at]
                reached.append(end)
                heapq.heappush(queue, (best[end], end))
    filled, full = [0, front.split], (front.split, len(front.items))
    while len(queue) > 1:
        here, item = heapq.heappop(queue)
        side = int(label[item] == other)
        if here > best[item] or filled[side] == full[side]:
            continue
        front.items[filled[side]], front.distance[filled[side]] = item, here
        filled[side] += 1
        for at in range(links.bounds[item], links.bounds[item + 1]):
            near = np.intp(links.item[at])
            there = here + links.length[at] * (1.0 if links.firm[at] else front.detour)
            if there < best[near] and label[near] == label[item]:
                best[near] = there
                reached.append(near)
                heapq.heappush(queue, (there, near))
    for item in reached:
        best[item] = np.inf
