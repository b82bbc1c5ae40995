"""Average linkage on the neighbour graph, a round of merges at a time, with some borders barred."""

from math import exp
from typing import NamedTuple

import numpy as np

from validtree.groups.graph.links import Overlap
from validtree.groups.graph.neighborhood import Neighborhood
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.structures.sorting import stable_argsort

UNTESTED = -1

_BRIDGE_WEIGHT = 1e-4
_DENSITY_KNOWN = 4  # the items that it takes to judge a group's density
_TIE_BREAK = 1e-6
_NEARLY_BEST = 0.9  # waiting for the very best border could take a round for every merge


class Borders(NamedTuple):
    """The pairs of linked groups.

    Attributes:
        weight: The sum of the weights of the links between them.
        sparsity: The sum of each link's weight times the sparsity at its ends.
        test: A number that the caller may set. It is `UNTESTED` again when either group grows.
    """

    first: Ints
    second: Ints
    weight: Floats
    sparsity: Floats
    test: Ints


class Moves(NamedTuple):
    """Groups that are due to join a group at least as large, which itself stays."""

    border: Ints
    small: Ints
    large: Ints


class Groups:
    """Connected sets of items, numbered from 0. At first each item is alone."""

    def __init__(self, around: Neighborhood) -> None:
        self.label = np.arange(len(around.spacing), dtype=np.int32)
        self.size: Floats = np.ones(len(self.label))
        self.borders = _links_as_borders(around)
        self._sparsity = around.sparsity  # summed over each group

    def __len__(self) -> int:
        return len(self.size)

    def due(self, is_wall: Bools) -> Moves:
        """The merges across borders that pull hardest on both sides, but for the walls.

        `is_wall` is indexed by `Borders.test`, so its last entry stands for the untested.
        """
        best, via = np.zeros(len(self)), np.full(len(self), -1)
        sparsity = self._sparsity / self.size
        _best_borders(self.borders, is_wall, self.size, sparsity, best, via)
        moves = np.empty((3, len(self)), np.intp)
        count = _match(self.borders, self.size, sparsity, best, via, stable_argsort(-best), moves)
        return Moves(*moves[:, :count])

    def merge(self, small: Ints, large: Ints) -> None:
        stays, grew = np.ones(len(self), bool), np.zeros(len(self), bool)
        stays[small], grew[small], grew[large] = False, True, True
        number = stays.cumsum(dtype=np.int32) - np.int32(1)
        number[small] = number[large]
        self.label = number.take(self.label)
        self.size, self._sparsity = _sums(number, self.size), _sums(number, self._sparsity)
        latest, seen = np.full((2, len(self)), -1)
        earlier = np.empty(len(self.borders.test), np.intp)
        _renumber(self.borders, number, grew, latest, earlier)
        count = _pool(self.borders, latest, earlier, seen)
        self.borders = Borders._make(column[:count] for column in self.borders)


def _sums(number: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(number, values), np.float64)


def _links_as_borders(around: Neighborhood) -> Borders:
    """A link weighs the share of neighbours that its ends have in common: few across a valley."""
    mutual, bridges = around.overlap.mutual, around.bridges
    count = mutual.size - int(np.count_nonzero(mutual)) // 2 + len(bridges.first)
    kinds = np.int32, np.int32, np.float64, np.float64, np.int32
    borders = Borders._make(np.full(count, UNTESTED, kind) for kind in kinds)
    _list_links(around.neighbors.index, around.overlap, bridges, around.sparsity, borders)
    return borders


@kernel
def _list_links(
    index: Ints, overlap: Overlap, bridges: SpanningTree, sparsity: Floats, borders: Borders
) -> None:
    """Jaccard's index, with each item on its own list. A mutual link counts twice, at one end."""
    (first, second, weight, between, _), k, count = borders, index.shape[1], 0
    for item in range(len(index)):
        for place in range(k):
            near, mutual = index[item, place], overlap.mutual[item, place]
            if item < near or not mutual:
                shared = overlap.shared[item, place] + 1 + mutual
                first[count], second[count] = item, near
                weight[count] = (1 + mutual) * shared / (2 * (k + 1) - shared)
                count += 1
    for at in range(len(weight)):
        if at >= count:
            first[at], second[at] = bridges.first[at - count], bridges.second[at - count]
            weight[at] = _BRIDGE_WEIGHT
        between[at] = weight[at] * (sparsity[first[at]] + sparsity[second[at]]) / 2


@kernel
def _best_borders(
    borders: Borders, is_wall: Bools, size: Floats, sparsity: Floats, best: Floats, via: Ints
) -> None:
    for border in range(len(borders.test)):
        if not is_wall[borders.test[border]]:
            pull = _pull(borders, border, size, sparsity)
            for end in borders.first[border], borders.second[border]:
                if pull > best[end] or via[end] < 0:
                    best[end], via[end] = pull, border


@helper
def _pull(borders: Borders, border: int, size: Floats, sparsity: Floats) -> float:
    """The mean weight of a pair, times the border's density over that of the sparser group.

    So groups grow from their peaks outwards, and meet in the valleys.
    """
    a, b, weight = borders.first[border], borders.second[border], borders.weight[border]
    between = borders.sparsity[border] / weight
    pull: float = weight / (size[a] * size[b]) * (1 - _TIE_BREAK * between)
    if min(size[a], size[b]) < _DENSITY_KNOWN:
        return pull
    return pull * exp(max(sparsity[a], sparsity[b]) - between)


@kernel
def _match(
    borders: Borders,
    size: Floats,
    sparsity: Floats,
    best: Floats,
    via: Ints,
    order: Ints,
    moves: Ints,
) -> int:
    """Clears `via` for the groups that must stay, and makes `best` infinite for those that go.

    Of two equally large groups that want each other, the sparser goes, whichever is listed first.
    """
    count = 0
    for small in order:
        border = via[small]
        if border >= 0:
            large = borders.first[border] + borders.second[border] - small
            tied = via[large] == border and size[small] == size[large]
            goes = sparsity[small] >= sparsity[large] if tied else size[small] <= size[large]
            if goes and best[small] >= _NEARLY_BEST * best[large]:
                moves[0, count], moves[1, count], moves[2, count] = border, small, large
                via[large], best[small] = -1, np.inf
                count += 1
    return count


@kernel
def _renumber(borders: Borders, number: Ints, grew: Bools, latest: Ints, earlier: Ints) -> None:
    """Also chains the borders of each `first` group, from its `latest` through the `earlier`."""
    for border in range(len(earlier)):
        a, b = borders.first[border], borders.second[border]
        if grew[a] or grew[b]:
            borders.test[border] = UNTESTED
        a, b = min(number[a], number[b]), max(number[a], number[b])
        borders.first[border], borders.second[border] = a, b
        if a != b:
            earlier[border], latest[a] = latest[a], border


@kernel
def _pool(borders: Borders, latest: Ints, earlier: Ints, seen: Ints) -> int:
    """Sum the borders between the same two groups, and move those that remain to the front."""
    first, second, weight, sparsity, test = borders
    for group in range(len(latest)):
        border = latest[group]
        while border >= 0:
            twin = seen[second[border]]
            if twin >= 0 and first[twin] == group:
                weight[twin] += weight[border]
                sparsity[twin] += sparsity[border]
                second[border] = group
            else:
                seen[second[border]] = border
            border = earlier[border]
    count = 0
    for border in range(len(first)):
        first[count], second[count], test[count] = first[border], second[border], test[border]
        weight[count], sparsity[count] = weight[border], sparsity[border]
        count += first[border] != second[border]
    return count
