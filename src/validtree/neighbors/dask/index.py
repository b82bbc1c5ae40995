"""The route over a Dask cluster: each task runs a local route on two shards of the points.

Shards are sent once. A task gets a few numbers for each of its items and returns no more, and the
ties are broken as they are locally, so the result is the same to the bit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.brute.cell_bounds import Area, Floors
from validtree.neighbors.brute.component_edges import Bridges
from validtree.neighbors.brute.index import BlockRoute
from validtree.neighbors.brute.scan import ScanRoute
from validtree.neighbors.brute.top_k import Shortlists, enlist_all
from validtree.neighbors.dask.tasks import Entries, Side, bridge_areas, fill_lists, on_worker
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.parallel import spans
from validtree.runtime.remote import cluster_threads, run_remotely, send

_Pair = tuple[int, int]

MOST_SHARDS = 256  # so a pass has at most 65,536 tasks
_SHARD_BYTES = 2**28
_TASKS_PER_THREAD = 16


class Share(NamedTuple):
    """One task's part of two lists of items.

    Attributes:
        rows, columns: Places in those lists. `columns` is `None` for the pairs within `rows`.
        items: The items at those places, sorted. The task's own route numbers them from 0.
    """

    rows: Ints
    columns: Ints | None
    items: Ints

    def local(self, items: Ints) -> Ints:
        return np.searchsorted(self.items, items)


class ShardRoute(ScanRoute):
    def __init__(self, points: Points, client: Any) -> None:
        self.source, self._client = points.source, client
        table, self._options = points.portable()
        n, n_bytes = points.n_items, (table.data if is_sparse(table) else table).nbytes
        count = max(sqrt(2 * _TASKS_PER_THREAD * cluster_threads(client)), n_bytes / _SHARD_BYTES)
        self._length = ceil(n / min(ceil(count), MOST_SHARDS))
        if hasattr(table, "dask"):
            self._shards = client.compute(list(table.rechunk((self._length, -1)).to_delayed().flat))
        else:
            self._shards = [
                send(client, table[start:stop]) for start, stop in spans(n, self._length)
            ]

    def spread(
        self,
        left: Ints,
        right: Ints | None,
        prepare: Callable[[Share], tuple[Any, ...]],
        absorb: Callable[[Share, Any], None],
        title: str = "",
    ) -> None:
        """Cover the pairs between two lists of items, or within one, with tasks.

        `prepare` gives `(function, *args)`; a worker calls `function(route, *args)` with a
        `BlockRoute` over the share's items.
        """
        places = self._cut(left, right)

        def share(pair: _Pair) -> Share:
            rows, columns = places[pair]
            others = left[:0] if columns is None else (left if right is None else right)[columns]
            return Share(rows, columns, np.union1d(left[rows], others))

        self._run(
            sorted(places, key=lambda pair: pair[0] != pair[1]),
            lambda pair: ((part := share(pair)).items, *prepare(part)),
            lambda pair, items, found: absorb(Share(*places[pair], items), found),
            title,
        )

    def pairs(self, first: Ints, second: Ints) -> Floats:
        low, high = np.minimum(first, second), np.maximum(first, second)
        groups = _groups(low // self._length * MOST_SHARDS + high // self._length)
        places = {divmod(key, MOST_SHARDS): group for key, group in groups.items()}
        distances = np.empty(len(low))

        def prepare(pair: _Pair) -> tuple[Any, ...]:
            items, local = np.unique([low[places[pair]], high[places[pair]]], return_inverse=True)
            return items, BlockRoute.pairs, *local.reshape(2, -1)

        self._run(list(places), prepare, lambda pair, _, found: distances.put(places[pair], found))
        return distances

    def offer_pairs(
        self,
        left: Shortlists,
        right: Shortlists | None,
        title: str = "",
        floors: Floors | None = None,
    ) -> None:
        def sides(share: Share) -> Iterator[tuple[Shortlists, Ints]]:
            yield left, share.rows
            if share.columns is not None:
                yield left if right is None else right, share.columns

        def prepare(share: Share) -> tuple[Any, ...]:
            parts = [
                Side(
                    share.local(lists.items[at]),
                    lists.component[at],
                    lists.distance[at, -1],
                    lists.index.shape[1],
                )
                for lists, at in sides(share)
            ]
            return fill_lists, parts, None if floors is None else floors.cell[share.items]

        def absorb(share: Share, result: tuple[list[Entries], Floats | None]) -> None:
            found, lowest = result
            for (lists, at), (rows, items, lengths) in zip(sides(share), found, strict=True):
                enlist_all(lists, at[rows], share.items[items], lengths)
            if floors is not None and lowest is not None:
                cells = np.unique(floors.cell[share.items])
                floors.lower(cells, cells, lowest)

        self.spread(left.items, None if right is None else right.items, prepare, absorb, title)

    def find_bridges(self, table: Bridges, component: Ints, areas: list[Area]) -> None:
        parts: dict[_Pair, list[Area]] = defaultdict(list)
        for left, right in areas:
            others = left if right is None else right
            for (a, b), (rows, columns) in self._cut(left, right).items():
                part = left[rows], None if columns is None else others[columns]
                parts[min(a, b), max(a, b)].append(part)

        def prepare(pair: _Pair) -> tuple[Any, ...]:
            sides = [side for area in parts[pair] for side in area if side is not None]
            items = np.unique(np.concatenate(sides))
            local = [
                (items.searchsorted(left), None if right is None else items.searchsorted(right))
                for left, right in parts[pair]
            ]
            return items, bridge_areas, component[items], local

        def absorb(pair: _Pair, items: Ints, edges: SpanningTree) -> None:
            table.offer(
                SpanningTree(items[edges.first], items[edges.second], edges.length), component
            )

        self._run(list(parts), prepare, absorb, "Spanning tree")

    def cells(self, most_cuts: int) -> tuple[Ints, Bools]:
        """Each shard has cells of its own."""
        n, share = self.source.n_items, most_cuts // len(self._shards)
        order, starts = np.arange(n), np.empty(n, dtype=bool)

        def prepare(pair: _Pair) -> tuple[Any, ...]:
            return np.arange(*spans(n, self._length)[pair[0]]), BlockRoute.cells, share

        def absorb(pair: _Pair, items: Ints, found: tuple[Ints, Bools]) -> None:
            order[items], starts[items] = items[found[0]], found[1]

        self._run([(shard, shard) for shard in range(len(self._shards))], prepare, absorb)
        return order, starts

    def _cut(self, left: Ints, right: Ints | None) -> dict[_Pair, Area]:
        """For each two shards, the places in the lists that make up their part of the pairs."""
        rows = _groups(left // self._length)
        columns = rows if right is None else _groups(right // self._length)
        return {
            (a, b): (rows[a], None if right is None and a == b else columns[b])
            for a in rows
            for b in columns
            if right is not None or a <= b
        }

    def _run(
        self,
        pairs: list[_Pair],
        prepare: Callable[[_Pair], tuple[Any, ...]],
        absorb: Callable[[_Pair, Ints, Any], None],
        title: str = "",
    ) -> None:
        """A task for each pair of shards. `prepare` gives its sorted items, and then its call."""
        running: dict[_Pair, Ints] = {}

        def call(pair: _Pair) -> tuple[Any, ...]:
            running[pair], *work = prepare(pair)
            shards = (self._shards[shard] for shard in sorted(pair))
            return on_worker, *shards, self._length, self._options, running[pair], *work

        def finish(pair: _Pair, found: Any) -> None:
            absorb(pair, running.pop(pair), found)

        run_remotely(self._client, pairs, call, finish, title)


def _groups(keys: Ints) -> dict[int, Ints]:
    """The places of each key, in order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
