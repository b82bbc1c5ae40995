"""The approximate search's passes on a Dask cluster.

The shards are shuffled once, between the workers, into the order of the cells. Most probes then
stay within a shard, and each task compares whole cells. A pair has one value wherever it is
computed, and ties go by the points' order, so the lists are those of a local search.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.approximate.scan import Cells, Rows, Visits, fill_squares, scan_cells
from validtree.neighbors.approximate.store import Result, dense_rows
from validtree.neighbors.brute.knn_scan import KnnLists, offer_all
from validtree.neighbors.dask.shards import Call, ShardPair, Shards
from validtree.neighbors.dask.tasks import ListEntries, ListRequest
from validtree.runtime.arrays import Floats, Ints


class DaskStore:
    """A `PointStore`. This process keeps the lists and the centres."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def apply(self, function: Callable[..., Result], points: Ints, *args: Any) -> list[Result]:
        parts, results = self._shards.split_pairs(points, points), {}
        shared = self._shards.send(args)

        def prepare(pair: ShardPair) -> tuple[Ints, Call]:
            return points[parts[pair]], (_apply, function, shared)

        def collect(pair: ShardPair, items: Ints, result: Result) -> None:
            results[pair] = result

        self._shards.run(list(parts), prepare, collect, "Cells")
        return [results[pair] for pair in parts]

    def renumbered(self, order: Ints) -> "DaskStore":
        return DaskStore(self._shards.renumbered(order))

    def scan(self, cells: Cells, visits: Visits, lists: KnnLists, title: str) -> None:
        cell = np.repeat(np.arange(len(cells.start)), np.diff(visits.indptr))
        parts: dict[ShardPair, Ints] = {}
        for low, high in self._shards.spans:  # a cell may lie across shards
            held = np.flatnonzero(np.maximum(cells.start, low) < np.minimum(cells.stop, high))
            if len(held):
                at = np.arange(visits.indptr[held[0]], visits.indptr[held[-1] + 1])
                at = at[cells.start[cell[at]] < cells.stop[cell[at]]]
                split = self._shards.split_pairs(visits.queries[at], np.full(len(at), low))
                parts |= {pair: at[positions] for pair, positions in split.items()}

        def prepare(pair: ShardPair) -> tuple[Ints, Call]:
            queries = visits.queries[parts[pair]]
            visited, first = np.unique(cell[parts[pair]], return_index=True)
            ends = np.clip(
                [cells.start[visited], cells.stop[visited]], *self._shards.spans[pair[1]]
            )
            items = np.unique(np.concatenate([queries, *map(np.arange, *ends)]))
            own = np.arange(len(items))
            request = ListRequest(
                own, lists.component[items], lists.distance[items, -1], lists.index.shape[1]
            )
            own_cells = Cells(cells.centres[visited], *items.searchsorted(ends))
            own_visits = Visits(np.append(first, len(queries)), items.searchsorted(queries))
            return items, (_scan, own_cells, own_visits, request)

        def collect(pair: ShardPair, items: Ints, found: ListEntries) -> None:
            offer_all(lists, items[found.rows], items[found.items], found.lengths)

        self._shards.run(sorted(parts, key=lambda p: p[0] != p[1]), prepare, collect, title)

    def fill_squares(self, index: Ints, squares: Floats) -> None:
        first = np.repeat(np.arange(len(index), dtype=np.int32), index.shape[1])
        self._shards.fill_pairs(
            _squares, first, index.reshape(-1), squares.reshape(-1), "Distances"
        )


def _rows(source: MetricRows) -> Rows:
    return dense_rows(source, np.arange(source.n_items))


def _apply(source: MetricRows, function: Callable[..., Result], args: tuple[Any, ...]) -> Result:
    return function(source, np.arange(source.n_items), *args)


def _scan(source: MetricRows, cells: Cells, visits: Visits, request: ListRequest) -> ListEntries:
    lists = request.lists()
    scan_cells(_rows(source), _rows(source), cells, visits, lists)
    return ListEntries.of(lists)


def _squares(source: MetricRows, first: Ints, second: Ints) -> Floats:
    squares = np.empty((len(first), 1))
    fill_squares(_rows(source), first, second[:, None].astype(np.int32), squares)
    return squares[:, 0]
