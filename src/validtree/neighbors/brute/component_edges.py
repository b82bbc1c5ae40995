"""Reading every pair of a panel, and keeping the shortest between each two components.

Ties go to the lower pair of items, so the outcome does not depend on how the pairs are cut up.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from validtree.neighbors.boruvka import joining
from validtree.neighbors.brute.tiles import Panel, entry_limit, floor_entry, settle
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import WIDTH, load, minimum, store

_NO_PAIR = 2**63 - 1


class Bridges(NamedTuple):
    """A table from components to components: the shortest pair, as lower item × 2³² + higher."""

    length: Floats
    pair: Ints

    @classmethod
    def empty(cls, count: int) -> Self:
        return cls(np.full((count, count), np.inf), np.full((count, count), _NO_PAIR))

    def keep_shorter(self, places: Any, found: "Bridges") -> None:
        """Enter what was found for these places of the table, where it is better."""
        length, pair = self.length[places], self.pair[places]
        better = np.where(found.length == length, found.pair < pair, found.length < length)
        self.length[places] = np.where(better, found.length, length)
        self.pair[places] = np.where(better, found.pair, pair)

    def offer(self, edges: SpanningTree, component: Ints) -> None:
        """Enter edges from `spanning_edges`, no two of which join the same components."""
        places = component[edges.first], component[edges.second]
        self.keep_shorter(places, Bridges(edges.length, edges.first << 32 | edges.second))

    def spanning_edges(self, component: Ints) -> SpanningTree:
        """The minimum spanning forest of the components, by Kruskal's algorithm."""
        length, pair = (column[self.pair != _NO_PAIR] for column in self)
        order = np.lexsort((pair, length))
        first, second = np.divmod(pair[order], 2**32)
        joins = joining(component[first], component[second], len(self.pair))
        return SpanningTree(first[joins], second[joins], length[order][joins])


@kernel
def shorten(
    panel: Panel, slot: Ints, own: Ints, other: Ints, lowest: Floats, best: Bridges
) -> None:
    """Offer each pair to `best[slot[r], other[c]]`. Rows are sorted by `own`, then item.

    A run of rows of one component is first reduced to its column minima, which is pure vector work.
    """
    top = 0
    while top < len(own):
        bottom, first = top, len(other)
        lowest[:] = np.inf
        while bottom < len(own) and own[bottom] == own[top]:
            _lower(panel, bottom, lowest)
            first = min(first, panel.firsts[bottom])
            bottom += 1
        lengths, pairs = best.length[slot[top]], best.pair[slot[top]]
        for c in range(first, len(other)):
            to = other[c]
            if lowest[c] <= entry_limit(panel.vectors, lengths[to]) and to != own[top]:
                lengths[to], pairs[to] = _walk(
                    panel, top, bottom, c, lowest[c], lengths[to], pairs[to]
                )
        top = bottom


@helper
def _lower(panel: Panel, r: int, lowest: Floats) -> None:
    offset, c = panel.offsets[r], panel.firsts[r]
    while c + WIDTH <= len(lowest):
        entries = load(panel.values, offset + c) * panel.scale
        store(lowest, c, minimum(entries, load(lowest, c)) + 0.0)  # adding 0 averts a masked store
        c += WIDTH
    for rest in range(c, len(lowest)):
        lowest[rest] = minimum(panel.values[offset + rest] * panel.scale, lowest[rest])


@helper
def _walk(
    panel: Panel, top: int, bottom: int, c: int, floor: float, length: float, pair: int
) -> tuple[float, int]:
    """The better of a bridge and the pairs down a column, whose entries are at least `floor`."""
    second = panel.columns[c]
    for r in range(top, bottom):
        first = panel.rows[r]
        here = min(first, second) << 32 | max(first, second)
        if here > pair and floor_entry(panel.vectors, floor) >= entry_limit(panel.vectors, length):
            break  # the rest can at best tie, and lose the tie
        if c >= panel.firsts[r]:
            entry = panel.values[panel.offsets[r] + c] * panel.scale
            if entry <= entry_limit(panel.vectors, length):
                exact = settle(panel.vectors, entry, first, second)
                if exact < length or (exact == length and here < pair):
                    length, pair = exact, here
    return length, pair
