"""The route for a sparse matrix, whose sorted rows are complete neighbour lists."""

from functools import cached_property

import numpy as np

from validtree.data.graph import Graph
from validtree.neighbors.forest import Forest
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.neighbors.route import Route
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.workers import run_spans

_ENTRIES_PER_TASK = 2**17


class SparseRoute(Route):
    source: Graph

    def __init__(self, graph: Graph) -> None:
        self.source = graph

    @cached_property
    def _sorted_rows(self) -> Lists:
        matrix, n = self.source.matrix, self.source.n_items
        bounds = matrix.indptr.astype(np.int64)
        index, distance = matrix.indices.astype(np.int32), self.source.sign * matrix.data
        step = max(1, _ENTRIES_PER_TASK * n // max(n, matrix.nnz))
        run_spans(_sort_rows, n, step, bounds, index, distance)
        return Lists(bounds, index, distance, self.source.absent)

    def lists(self) -> Lists:
        return self._sorted_rows

    def neighbors(self, k: int) -> Neighbors:
        bounds, index, distance, absent = self._sorted_rows
        found = Neighbors.empty(self.source.n_items, k)
        places = bounds[:-1, None] + np.arange(k)
        stored = places < bounds[1:, None]
        found.distance[:] = absent
        found.index[stored], found.distance[stored] = (
            index[places[stored]],
            distance[places[stored]],
        )
        return found

    def span(self, lists: Lists) -> SpanningTree:
        forest = Forest(self._sorted_rows)
        forest.grow()
        apart = np.unique(forest.frontier.component, return_index=True)[1]
        length = np.full(len(apart) - 1, self.source.absent)
        return forest.complete(SpanningTree(apart[:-1], apart[1:], length))


@kernel
def _sort_rows(bounds: Ints, index: Ints, distance: Floats, first: int, stop: int) -> None:
    """Shell's sort, which is plain insertion for the short rows that most graphs have."""
    for item in range(first, stop):
        others, lengths = index[bounds[item] : bounds[item + 1]], distance[bounds[item] :]
        gap = len(others)
        while gap > 1:
            gap = gap * 2 // 5 | 1 if gap > 24 else 1
            for at in range(gap, len(others)):
                other, length, to = others[at], lengths[at], at
                while to >= gap and lengths[np.uint64(to - gap)] > length:
                    before = np.uint64(to - gap)
                    others[np.uint64(to)], lengths[np.uint64(to)] = others[before], lengths[before]
                    to -= gap
                others[to], lengths[to] = other, length
