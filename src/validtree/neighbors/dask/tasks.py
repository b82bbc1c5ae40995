"""What a Dask worker does with its part of a `ShardRoute`'s pass."""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.brute.cell_bounds import Area, Floors
from validtree.neighbors.brute.component_edges import Bridges
from validtree.neighbors.brute.index import BlockRoute
from validtree.neighbors.brute.tiles import panels_for
from validtree.neighbors.brute.top_k import Shortlists
from validtree.neighbors.lists import NO_NEIGHBOR, SpanningTree
from validtree.runtime.arrays import Floats, Ints

Entries = tuple[Ints, Ints, Floats]
"""The row of a list, an item for it, and its distance."""


class Side(NamedTuple):
    """Lists to fill afresh: only what is within each one's `bar` matters."""

    items: Ints
    component: Ints
    bar: Floats
    length: int


def on_worker(
    first: Any,
    second: Any,
    length: int,
    options: dict[str, Any],
    items: Ints,
    work: Any,
    *args: Any,
) -> Any:
    """Call `work(route, *args)`, with a route over these items of two shards."""
    shard, row = np.divmod(items, length)
    parts = _take(first, row[shard == shard[0]]), _take(second, row[shard != shard[0]])
    if is_sparse(first):
        from scipy.sparse import vstack

        table = vstack(parts)
    else:
        table = np.concatenate(parts)
    return work(BlockRoute(panels_for(Points(table, labels=items, **options).source)), *args)


def _take(shard: Any, rows: Ints) -> Any:
    return shard if len(rows) == shard.shape[0] else shard[rows]


def fill_lists(
    route: BlockRoute, sides: list[Side], cell: Ints | None
) -> tuple[list[Entries], Floats | None]:
    """Returns what entered the lists, and the floors between the items' cells, in order."""
    lists = [
        Shortlists(
            items,
            component,
            np.full((len(items), k), NO_NEIGHBOR, np.int32),
            np.repeat(bar[:, None], k, axis=1),
        )
        for items, component, bar, k in sides
    ]
    floors = None if cell is None else Floors(np.unique(cell, return_inverse=True)[1])
    route.offer_pairs(lists[0], lists[1] if len(lists) > 1 else None, floors=floors)
    filled = [np.nonzero(side.index != NO_NEIGHBOR) for side in lists]
    entries = [
        (at[0], side.index[at], side.distance[at]) for side, at in zip(lists, filled, strict=True)
    ]
    return entries, None if floors is None else floors.table


def bridge_areas(route: BlockRoute, component: Ints, areas: list[Area]) -> SpanningTree:
    """An edge outside this part's spanning forest is outside the whole one too."""
    present, component = np.unique(component, return_inverse=True)
    table, component = Bridges.empty(len(present)), component.astype(np.int32)
    route.find_bridges(table, component, areas)
    return table.spanning_edges(component)
