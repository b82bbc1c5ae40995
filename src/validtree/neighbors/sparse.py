"""The index of a sparse matrix, whose sorted rows are complete neighbour lists.

For m stored pairs, the spanning tree takes O(m log n) time and O(m) memory: by Borůvka's algorithm
or, if there are few pairs for each item, by Kruskal's (1956).
"""

from functools import cached_property

import numpy as np

from validtree.data.matrix.graph import Graph
from validtree.neighbors.boruvka import BoruvkaForest
from validtree.neighbors.index import NeighborIndex, Verifier
from validtree.neighbors.lists import NeighborLists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.structures.sorting import stable_argsort
from validtree.structures.top_k import insert
from validtree.structures.union_find import forest_edges

_ENTRIES_PER_TASK = 2**17
_MAX_KRUSKAL_DEGREE = 3  # on average; up to this, sorting all pairs beats merging in rounds
_MAX_INSERTION_SORT = 200  # entries in a row


class SparseIndex(NeighborIndex):
    """Tied neighbours stand in the order of their numbers."""

    source: Graph

    def __init__(self, graph: Graph) -> None:
        self.source = graph

    @cached_property
    def _sorted_rows(self) -> NeighborLists:
        matrix, n = self.source.matrix, self.source.n_items
        indptr = matrix.indptr.astype(np.int64)
        index, distance = matrix.indices.astype(np.int32), self.source.sign * matrix.data

        def sort(start: int, stop: int) -> None:
            part = indptr[start : stop + 1]
            _sort_short_rows(part, index, distance)
            for long in np.flatnonzero(np.diff(part) > _MAX_INSERTION_SORT):
                row = slice(part[long], part[long + 1])
                order = stable_argsort(distance[row])
                index[row], distance[row] = index[row][order], distance[row][order]

        run_spans(sort, n, max(1, _ENTRIES_PER_TASK * n // max(n, matrix.nnz)))
        return NeighborLists(indptr, index, distance, self.source.absent)

    def lists(self) -> NeighborLists:
        return self._sorted_rows

    def neighbors(self, k: int) -> Neighbors:
        indptr, index, distance, absent = self._sorted_rows
        found = Neighbors.empty(self.source.n_items, k)
        places = indptr[:-1, None] + np.arange(k)
        stored = places < indptr[1:, None]
        found.distance[:] = absent
        found.index[stored] = index[places[stored]]
        found.distance[stored] = distance[places[stored]]
        return found

    def minimum_spanning_tree(self, lists: NeighborLists | None = None) -> SpanningTree:
        rows = self._sorted_rows
        if len(rows.index) <= _MAX_KRUSKAL_DEGREE * self.source.n_items:
            return _kruskal(rows)
        forest = BoruvkaForest(rows)
        forest.grow()
        apart = np.unique(forest.component, return_index=True)[1]
        length = np.full(len(apart) - 1, rows.unlisted)
        return forest.spanning_tree(SpanningTree(apart[:-1], apart[1:], length))

    def verify(self, verifier: Verifier) -> None:
        """Do nothing: complete lists leave no cluster open."""


def _kruskal(rows: NeighborLists) -> SpanningTree:
    """Run Kruskal's algorithm on the stored pairs, and then a path of absent ones."""
    indptr, index, distance, absent = rows
    items = np.arange(len(indptr) - 1, dtype=np.int32)
    owner = items.repeat(np.diff(indptr))
    stored = np.flatnonzero(owner < index)
    stored = stored[stable_argsort(distance[stored])]
    first = np.concatenate([owner[stored], items[:-1]])
    second = np.concatenate([index[stored], items[1:]])
    length = np.concatenate([distance[stored], np.full(len(items) - 1, absent)])
    kept = forest_edges(first, second, len(items))
    return SpanningTree(first[kept], second[kept], length[kept])


@kernel
def _sort_short_rows(indptr: Ints, index: Ints, distance: Floats) -> None:
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        if stop - start <= _MAX_INSERTION_SORT:
            others, lengths = index[start:stop], distance[start:stop]
            for at in range(1, len(others)):
                insert(others[: at + 1], lengths, others[at], lengths[at])
