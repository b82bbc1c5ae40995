"""The route for a few items, whose square matrix is quicker to search than lists are to keep."""

import numpy as np

from validtree.data.base import Data
from validtree.data.dense import square_of
from validtree.neighbors.brute.index import BlockRoute
from validtree.neighbors.brute.prim import prim_walk
from validtree.neighbors.brute.tiles import Panels
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel


class SquareRoute(BlockRoute):
    def __init__(self, data: Data) -> None:
        super().__init__(Panels(data.source))
        self._square = square_of(data)

    def neighbors(self, k: int) -> Neighbors:
        n = len(self._square)
        found = Neighbors(np.empty((n, k), np.int32), np.empty((n, k)))
        _list_nearest(self._square, *found)
        return found

    def span(self, lists: Lists) -> SpanningTree:
        order, steps = prim_walk(self._square)
        visits = 1 + steps[1:].argsort(kind="stable")
        _trace(self._square, order, steps, visits, ends := np.empty((2, len(visits)), np.int32))
        return SpanningTree(ends[0], ends[1], steps[visits])


@kernel
def _list_nearest(square: Floats, index: Ints, distance: Floats) -> None:
    """Ties go as in `shortlists`: to the items below the owner, downwards, and then upwards."""
    n, k = index.shape
    for item in range(n if k else 0):
        row, others, lengths = square[item], index[item], distance[item]
        for seen in range(n - 1):
            other = np.uint64(item - 1 - seen if seen < item else seen + 1)
            if seen < k or row[other] < lengths[k - 1]:
                at, one = np.uint64(min(seen, k - 1)), np.uint64(1)
                while at and row[other] < lengths[at - one]:
                    others[at], lengths[at], at = others[at - one], lengths[at - one], at - one
                others[at], lengths[at] = other, row[other]


@kernel
def _trace(square: Floats, order: Ints, steps: Floats, visits: Ints, ends: Ints) -> None:
    """The two ends of each of these steps of Prim's walk."""
    for edge, visit in enumerate(visits):
        earlier = visit - 1
        while square[order[visit], order[earlier]] != steps[visit]:
            earlier -= 1
        ends[0, edge], ends[1, edge] = order[earlier], order[visit]
