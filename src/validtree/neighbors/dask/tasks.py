"""What a Dask worker does with its part of a pass."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.base import Source
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.cell_bounds import CellBounds, PairSet, Pruning
from validtree.neighbors.brute.component_edges import ComponentEdges
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.brute.tiles import tiles_for
from validtree.neighbors.level_extremes import ExtremesBounds, ExtremesQuery
from validtree.neighbors.lists import NO_NEIGHBOR, SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.tree.intervals.leaf_intervals import LeafIntervals


class ListRequest(NamedTuple):
    """Lists of k to fill afresh. Only what lies within each one's `radius` matters."""

    items: Ints
    component: Ints
    radius: Floats
    k: int

    def lists(self) -> KnnLists:
        """Return empty lists that take nothing beyond the radius."""
        index = np.full((len(self.items), self.k), NO_NEIGHBOR, np.int32)
        return KnnLists(self.items, self.component, index, self.radius[:, None].repeat(self.k, 1))


class ListEntries(NamedTuple):
    """For each neighbour that was found: the row of its list, its number, and its distance."""

    rows: Ints
    items: Ints
    lengths: Floats

    @classmethod
    def of(cls, lists: KnnLists) -> "ListEntries":
        """Return the filled places of some lists."""
        filled = np.nonzero(lists.index != NO_NEIGHBOR)
        return cls(filled[0], lists.index[filled], lists.distance[filled])


def on_worker(
    first: Any, second: Any, length: int, options: dict[str, Any], items: Ints, *call: Any
) -> Any:
    """Run `function(source, *args)`, on these items of two shards of a `length`."""
    shard, row = np.divmod(items, length)
    parts = _take(first, row[shard == shard[0]]), _take(second, row[shard != shard[0]])
    if is_sparse(first):
        from scipy.sparse import vstack

        table = vstack(parts)
    else:
        table = np.concatenate(parts)
    function, *args = call
    return function(Points(table, labels=items, **options).source, *args)


def _take(shard: Any, rows: Ints) -> Any:
    return shard if len(rows) == shard.shape[0] else shard[rows]


def _index(source: Source) -> BlockIndex:
    return BlockIndex(tiles_for(source))


def measure_pairs(source: Source, first: Ints, second: Ints) -> Floats:
    """Return these pairs' distances."""
    return source.pairs(first, second)


def cut_into_cells(source: Source, pruning: Pruning) -> tuple[Ints, Bools]:
    """Return an order of a shard's items, and where its cells begin."""
    return _index(source).cut_into_cells(pruning)


def find_neighbors(
    source: Source, requests: list[ListRequest], cell: Ints | None
) -> tuple[list[ListEntries], Floats | None]:
    """Return what enters the lists of one or two sides, and the bounds between the items' cells."""
    sides = [request.lists() for request in requests]
    bounds = None if cell is None else CellBounds(np.unique(cell, return_inverse=True)[1])
    _index(source).fill_lists(sides[0], sides[1] if len(sides) > 1 else None, cell_bounds=bounds)
    return [ListEntries.of(lists) for lists in sides], None if bounds is None else bounds.table


def find_spanning_forest(source: Source, component: Ints, pairs: list[PairSet]) -> SpanningTree:
    """Return these pairs' spanning forest of the components. No other can be in the whole tree."""
    present, component = np.unique(component, return_inverse=True)
    table, component = ComponentEdges.empty(len(present)), component.astype(np.int32)
    _index(source).fill_edges(table, component, pairs)
    return table.spanning_forest(component)


def read_extremes(source: Source, query: ExtremesQuery) -> list[ExtremesBounds]:
    """Return the answer to a query, in batches."""
    query = query._replace(tree=LeafIntervals.of(query.tree))
    return _index(source).read_extremes(query, lambda batch: batch)
