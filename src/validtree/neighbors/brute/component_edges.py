"""Updating the shortest edge between each two components from a tile, in one read of its entries.

Ties go to the lower pair of items, so the outcome does not depend on how the pairs are cut up.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from validtree.neighbors.brute.tiles import DistanceTile, clip_entry, entry_limit, exact_distance
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import WIDTH, load, minimum, store
from validtree.structures.union_find import forest_edges

_NO_PAIR = 2**63 - 1


class ComponentEdges(NamedTuple):
    """Two (components, components) tables: each shortest edge, its pair as lower × 2³² + higher."""

    length: Floats
    pair: Ints

    @classmethod
    def empty(cls, count: int) -> Self:
        """Return a table without edges."""
        return cls(np.full((count, count), np.inf), np.full((count, count), _NO_PAIR))

    def keep_shorter(self, places: Any, found: "ComponentEdges") -> None:
        """Enter what was found for these places of the table, where it is better."""
        length, pair = self.length[places], self.pair[places]
        better = np.where(found.length == length, found.pair < pair, found.length < length)
        self.length[places] = np.where(better, found.length, length)
        self.pair[places] = np.where(better, found.pair, pair)

    def add_forest(self, edges: SpanningTree, component: Ints) -> None:
        """Enter edges from `spanning_forest`, no two of which join the same components."""
        places = component[edges.first], component[edges.second]
        self.keep_shorter(places, ComponentEdges(edges.length, edges.first << 32 | edges.second))

    def spanning_forest(self, component: Ints) -> SpanningTree:
        """Return the minimum spanning forest of the components, by Kruskal's algorithm."""
        length, pair = (column[self.pair != _NO_PAIR] for column in self)
        order = np.lexsort((pair, length))
        first, second = np.divmod(pair[order], 2**32)
        kept = forest_edges(component[first], component[second], len(self.pair))
        return SpanningTree(first[kept], second[kept], length[order][kept])


@kernel
def scan_for_edges(
    tile: DistanceTile, slot: Ints, own: Ints, other: Ints, minima: Floats, best: ComponentEdges
) -> None:
    """Offer each pair to `best[slot[r], other[c]]`.

    `own` and `other` are the components of the rows and columns. Rows are sorted by component, then
    item. Those of one component are first reduced to column `minima`, which is pure vector work.
    """
    top = 0
    while top < len(own):
        bottom, first = top, len(other)
        minima[:] = np.inf
        while bottom < len(own) and own[bottom] == own[top]:
            _lower_minima(tile, bottom, minima)
            first = min(first, tile.first_column[bottom])
            bottom += 1
        lengths, pairs = best.length[slot[top]], best.pair[slot[top]]
        for c in range(first, len(other)):
            to = other[c]
            if minima[c] <= entry_limit(tile.vectors, lengths[to]) and to != own[top]:
                edge = lengths[to], pairs[to]
                lengths[to], pairs[to] = _best_in_column(tile, top, bottom, c, minima[c], edge)
        top = bottom


@helper
def _lower_minima(tile: DistanceTile, r: int, minima: Floats) -> None:
    offset, c = tile.offsets[r], tile.first_column[r]
    while c + WIDTH <= len(minima):
        entries = load(tile.values, offset + c) * tile.scale
        store(minima, c, minimum(entries, load(minima, c)) + 0.0)  # adding 0 averts a masked store
        c += WIDTH
    for rest in range(c, len(minima)):
        minima[rest] = minimum(tile.values[offset + rest] * tile.scale, minima[rest])


@helper
def _best_in_column(
    tile: DistanceTile, top: int, bottom: int, c: int, least: float, edge: tuple[float, int]
) -> tuple[float, int]:
    """Return the best of an edge and of a column's pairs in some rows, whose `least` is known."""
    (length, pair), second = edge, tile.columns[c]
    for r in range(top, bottom):
        first = tile.rows[r]
        here = min(first, second) << 32 | max(first, second)
        if here > pair and clip_entry(tile.vectors, least) >= entry_limit(tile.vectors, length):
            break  # the rest can at best tie, and lose the tie
        if c >= tile.first_column[r]:
            entry = tile.values[tile.offsets[r] + c] * tile.scale
            if entry <= entry_limit(tile.vectors, length):
                exact = exact_distance(tile.vectors, entry, first, second)
                if exact < length or (exact == length and here < pair):
                    length, pair = exact, here
    return length, pair
