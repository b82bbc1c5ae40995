"""The route for a sparse matrix, whose sorted rows are complete neighbour lists."""

from functools import cached_property

import numpy as np

from validtree.data.graph import Graph
from validtree.neighbors.boruvka import Forest, joining
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

_ENTRIES_PER_TASK = 2**17
_THIN = 3  # entries a row, up to which sorting all pairs beats merging in rounds
_LONG_ROW = 4096


class SparseRoute(NeighborIndex):
    source: Graph

    def __init__(self, graph: Graph) -> None:
        self.source = graph

    @cached_property
    def _sorted_rows(self) -> Lists:
        matrix, n = self.source.matrix, self.source.n_items
        bounds = matrix.indptr.astype(np.int64)
        index, distance = matrix.indices.astype(np.int32), self.source.sign * matrix.data
        step = max(1, _ENTRIES_PER_TASK * n // max(n, matrix.nnz))
        for item in (bounds[1:] - bounds[:-1] > _LONG_ROW).nonzero()[0]:
            row = slice(*bounds[item : item + 2])
            rising = distance[row][order := distance[row].argsort()]
            if (rising[1:] == rising[:-1]).any():
                order = distance[row].argsort(kind="stable")  # alike on every processor
            index[row], distance[row] = index[row][order], distance[row][order]
        run_spans(_sort_rows, n, step, _LONG_ROW, bounds, index, distance)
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
        (bounds, index, distance, absent), n = self._sorted_rows, self.source.n_items
        if len(index) > _THIN * n:
            forest = Forest(self._sorted_rows)
            forest.grow()
            apart = np.unique(forest.frontier.component, return_index=True)[1]
            length = np.full(len(apart) - 1, absent)
            return forest.complete(SpanningTree(apart[:-1], apart[1:], length))
        # Kruskal's algorithm, on the stored pairs and then a path of absent ones through all items.
        items = np.arange(n, dtype=np.int32)
        owner = items.repeat(bounds[1:] - bounds[:-1])
        stored = (owner < index).nonzero()[0]
        stored = stored[distance[stored].argsort()]
        first = np.concatenate([owner[stored], items[:-1]])
        second = np.concatenate([index[stored], items[1:]])
        length = np.concatenate([distance[stored], np.full(n - 1, absent)])
        joins = joining(first, second, n)
        return SpanningTree(first[joins], second[joins], length[joins])


@kernel
def _sort_rows(
    longest: int, bounds: Ints, index: Ints, distance: Floats, first: int, stop: int
) -> None:
    """Shell's sort, which is plain insertion for the short rows that most graphs have.

    Rows over the `longest` are left as they are.
    """
    for item in range(first, stop):
        others, lengths = index[bounds[item] : bounds[item + 1]], distance[bounds[item] :]
        gap = len(others) * (len(others) <= longest)
        while gap > 1:
            gap = gap * 2 // 5 | 1 if gap > 24 else 1
            for at in range(gap, len(others)):
                other, length, to = others[at], lengths[at], at
                while to >= gap and lengths[np.uint64(to - gap)] > length:
                    before = np.uint64(to - gap)
                    others[np.uint64(to)], lengths[np.uint64(to)] = others[before], lengths[before]
                    to -= gap
                others[to], lengths[to] = other, length
