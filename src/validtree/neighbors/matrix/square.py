"""The index of a few items: their (n, n) matrix, Prim's algorithm, and O(n²) for each answer.

Its kernels compile in a fraction of the time that those of the other back ends take.
"""

import numpy as np

from validtree.data.base import Data
from validtree.data.matrix.dense import square_of
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import Tiles
from validtree.neighbors.lists import NeighborLists, Neighbors, SpanningTree
from validtree.neighbors.prim import prim_order
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.structures.top_k import insert


class SquareIndex(BlockIndex):
    """Ties among neighbours go as in `knn_scan`."""

    def __init__(self, data: Data) -> None:
        super().__init__(Tiles(data.source))
        self._square = square_of(data)

    def neighbors(self, k: int) -> Neighbors:
        found = Neighbors.empty(len(self._square), k)
        if k:
            _list_nearest(self._square, *found)
        return found

    def minimum_spanning_tree(self, lists: NeighborLists | None = None) -> SpanningTree:
        order, steps = prim_order(self._square)
        visits = 1 + steps[1:].argsort(kind="stable")
        ends = np.empty((2, len(visits)), np.int32)
        _find_ends(self._square, order, steps, visits, ends)
        return SpanningTree(ends[0], ends[1], steps[visits])


@kernel
def _list_nearest(square: Floats, index: Ints, distance: Floats) -> None:
    n, k = index.shape
    for item in range(n):
        for seen in range(n - 1):
            other = item - 1 - seen if seen < item else seen + 1
            if seen < k or square[item, other] < distance[item, k - 1]:
                insert(index[item, : seen + 1], distance[item], other, square[item, other])


@kernel
def _find_ends(square: Floats, order: Ints, steps: Floats, visits: Ints, ends: Ints) -> None:
    """Fill in the two ends of the edge of each of these visits of Prim's algorithm."""
    for edge, visit in enumerate(visits):
        earlier = visit - 1
        while square[order[visit], order[earlier]] != steps[visit]:
            earlier -= 1
        ends[0, edge], ends[1, edge] = order[earlier], order[visit]
