"""Distances along the neighbour graph, which follow the data wherever it bends."""

import heapq

import numpy as np

from validtree.noise.links import Links
from validtree.noise.neighborhood import Neighborhood
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import allocating_kernel

_MOST_STEPS = 5  # strays may face each other from much farther than the groups do


class Paths:
    """Searches that cost only as much as the items they reach. `label` may change between them."""

    def __init__(self, around: Neighborhood, label: Ints) -> None:
        self._around, self._label = around, label
        self._best = np.full(len(label), np.inf)  # restored after each use

    def from_border(
        self, members: Ints, other: int, counts: tuple[int, int]
    ) -> tuple[Ints, Floats]:
        """The items nearest to the border of two linked groups, and their depths from it.

        Args:
            members: All the items of one group. Its part of the result comes first, and has
                negative depths.
            other: The label of the other group.
            counts: How many items to take from each, shallowest first.
        """
        graph = self._around.links, self._label
        ends, lengths = _crossings(*graph, members, other)
        items, depths = np.empty(sum(counts), np.intp), np.empty(sum(counts))
        _search(*graph, self._best, ends, lengths, other, counts[0], items, depths)
        depths -= self._border_depth(ends, lengths, items)
        depths[: counts[0]] *= -1
        return items, depths

    def _border_depth(self, ends: Ints, lengths: Floats, items: Ints) -> float:
        """How much nearer the border is than the other group.

        It runs midway between the items that face each other. Where many do, paths to them also
        slant, by about half a step; left in, that would pass for a valley.
        """
        step, sharpness = self._around.neighbors.distance[:, 0], 1 - self._around.blur
        longest = lengths.min() + _MOST_STEPS * sharpness * np.median(step[items])
        np.minimum.at(self._best, ends, lengths)
        facing = (self._best[ends] == lengths).reshape(-1, 2).all(axis=1).repeat(2)
        facing &= lengths <= longest
        self._best[ends] = np.inf
        n_pairs = len(np.unique(ends[facing])) / 2
        slant = (1 - 1 / n_pairs) * sharpness * step[ends[facing]].mean()
        return float(min(lengths[facing].mean() + slant, longest)) / 2


@allocating_kernel
def _crossings(links: Links, label: Ints, members: Ints, other: int) -> tuple[Ints, Floats]:
    """Both ends of every link from the members to the other group, each with the link's length."""
    ends, lengths = [], []
    for item in members:
        for at in range(links.bounds[item], links.bounds[item + 1]):
            if label[links.item[at]] == other:
                for end in np.intp(item), np.intp(links.item[at]):
                    ends.append(end)
                    lengths.append(np.float64(links.length[at]))
    return np.array(ends), np.array(lengths)


@allocating_kernel
def _search(
    links: Links,
    label: Ints,
    best: Floats,
    starts: Ints,
    lengths: Floats,
    other: int,
    split: int,
    items: Ints,
    depths: Floats,
) -> None:
    """Dijkstra's, without changing label. Items of `other` fill the results from `split` on."""
    queue, reached = [], []
    for at in range(len(starts)):
        if lengths[at] < best[starts[at]]:
            best[starts[at]] = lengths[at]
            queue.append((lengths[at], starts[at]))
            reached.append(starts[at])
    heapq.heapify(queue)
    filled, full = [0, split], (split, len(items))
    while queue:
        here, item = heapq.heappop(queue)
        side = int(label[item] == other)
        if here > best[item] or filled[side] == full[side]:
            continue
        items[filled[side]], depths[filled[side]] = item, here
        filled[side] += 1
        for at in range(links.bounds[item], links.bounds[item + 1]):
            near, there = np.intp(links.item[at]), here + links.length[at]
            if there < best[near] and label[near] == label[item]:
                best[near] = there
                reached.append(near)
                heapq.heappush(queue, (there, near))
    for item in reached:
        best[item] = np.inf
