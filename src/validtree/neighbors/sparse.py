"""The route for a sparse matrix, whose sorted rows are complete neighbour lists."""

from functools import cached_property

import numpy as np

from validtree.data.graph import Graph
from validtree.neighbors.forest import Forest
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.neighbors.route import Route
from validtree.runtime.workers import run_spans

_ENTRIES_PER_TASK = 2**16


class SparseRoute(Route):
    source: Graph

    def __init__(self, graph: Graph) -> None:
        self.source = graph

    @cached_property
    def _sorted_rows(self) -> Lists:
        matrix, n = self.source.matrix, self.source.n_items
        bounds = matrix.indptr.astype(np.int64)
        index, distance = matrix.indices.astype(np.int32), self.source.sign * matrix.data

        def sort(start: int, stop: int) -> None:
            part = slice(bounds[start], bounds[stop])
            row = np.repeat(
                np.arange(stop - start, dtype=np.uint16), np.diff(bounds[start : stop + 1])
            )
            order = np.argsort(distance[part])
            order = order[np.argsort(row[order], kind="stable")]  # a radix sort, for 16 bits
            index[part], distance[part] = index[part][order], distance[part][order]

        run_spans(sort, n, max(1, _ENTRIES_PER_TASK * n // max(n, matrix.nnz)))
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
