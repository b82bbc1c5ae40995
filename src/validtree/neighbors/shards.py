"""The route over a Dask cluster: each task runs a local route on two shards of the points.

Shards are sent once. A task gets a few numbers for each of its items and returns no more, and the
ties are broken as they are locally, so the result is the same to the bit.
"""

from collections.abc import Callable, Iterator
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.bridges import Bridges
from validtree.neighbors.lists import NOBODY, SpanningTree
from validtree.neighbors.panels import panels_for
from validtree.neighbors.scan import BlockRoute, ScanRoute
from validtree.neighbors.shortlists import Shortlists, enlist_all
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.cluster import cluster_threads, run_remotely, send
from validtree.runtime.workers import spans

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
        rows = self._by_shard(left)
        columns = rows if right is None else self._by_shard(right)
        pairs = [(a, b) for a in rows for b in columns if right is not None or a <= b]

        def shares(pair: tuple[int, int]) -> Share:
            a, b = pair
            items = np.union1d(left[rows[a]], (left if right is None else right)[columns[b]])
            return Share(rows[a], None if right is None and a == b else columns[b], items)

        self._run(
            sorted(pairs, key=lambda pair: pair[0] != pair[1]), shares, prepare, absorb, title
        )

    def pairs(self, first: Ints, second: Ints) -> Floats:
        low, high = np.minimum(first, second), np.maximum(first, second)
        distances = np.empty(len(low))
        groups = _groups(low // self._length * MOST_SHARDS + high // self._length)

        def shares(pair: tuple[int, int]) -> Share:
            places = groups[pair[0] * MOST_SHARDS + pair[1]]
            return Share(places, places, np.union1d(low[places], high[places]))

        self._run(
            [divmod(key, MOST_SHARDS) for key in groups],
            shares,
            lambda share: (_pairs, share.local(low[share.rows]), share.local(high[share.rows])),
            lambda share, found: np.put(distances, share.rows, found),
        )
        return distances

    def offer_pairs(self, left: Shortlists, right: Shortlists | None, title: str = "") -> None:
        def sides(share: Share) -> Iterator[tuple[Shortlists, Ints]]:
            yield left, share.rows
            if share.columns is not None:
                yield left if right is None else right, share.columns

        def prepare(share: Share) -> tuple[Any, ...]:
            return _offer_pairs, *(
                _Side(
                    share.local(lists.items[at]),
                    lists.component[at],
                    lists.distance[at, -1],
                    lists.index.shape[1],
                )
                for lists, at in sides(share)
            )

        def absorb(share: Share, found: list[tuple[Ints, Ints, Floats]]) -> None:
            for (lists, at), (rows, items, lengths) in zip(sides(share), found, strict=True):
                enlist_all(lists, at[rows], share.items[items], lengths)

        self.spread(left.items, None if right is None else right.items, prepare, absorb, title)

    def find_bridges(self, component: Ints, left: Ints, right: Ints | None) -> Bridges:
        table, others = Bridges.empty(int(component.max()) + 1), left if right is None else right

        def prepare(share: Share) -> tuple[Any, ...]:
            columns = None if share.columns is None else share.local(others[share.columns])
            return _find_bridges, component[share.items], share.local(left[share.rows]), columns

        def absorb(share: Share, edges: SpanningTree) -> None:
            first, second = share.items[edges.first], share.items[edges.second]
            table.offer(SpanningTree(first, second, edges.length), component)

        self.spread(left, right, prepare, absorb, "Spanning tree")
        return table

    def _by_shard(self, items: Ints) -> dict[int, Ints]:
        return _groups(items // self._length)

    def _run(
        self,
        pairs: list[tuple[int, int]],
        shares: Callable[[tuple[int, int]], Share],
        prepare: Callable[[Share], tuple[Any, ...]],
        absorb: Callable[[Share, Any], None],
        title: str = "",
    ) -> None:
        running: dict[tuple[int, int], Share] = {}

        def call(pair: tuple[int, int]) -> tuple[Any, ...]:
            share = running[pair] = shares(pair)
            shards = (self._shards[shard] for shard in sorted(pair))
            return _on_worker, *shards, self._length, self._options, share.items, *prepare(share)

        run_remotely(
            self._client, pairs, call, lambda pair, found: absorb(running.pop(pair), found), title
        )


class _Side(NamedTuple):
    """Lists to fill afresh: only what is within each one's `bar` matters."""

    items: Ints
    component: Ints
    bar: Floats
    length: int


def _groups(keys: Ints) -> dict[int, Ints]:
    """The places of each key, in order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def _on_worker(
    first: Any,
    second: Any,
    length: int,
    options: dict[str, Any],
    items: Ints,
    work: Any,
    *args: Any,
) -> Any:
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


def _pairs(route: BlockRoute, first: Ints, second: Ints) -> Floats:
    return route.pairs(first, second)


def _offer_pairs(route: BlockRoute, *sides: _Side) -> list[tuple[Ints, Ints, Floats]]:
    lists = [
        Shortlists(
            items,
            component,
            np.full((len(items), k), NOBODY, np.int32),
            np.repeat(bar[:, None], k, axis=1),
        )
        for items, component, bar, k in sides
    ]
    route.offer_pairs(lists[0], lists[1] if len(lists) > 1 else None)
    filled = [np.nonzero(side.index != NOBODY) for side in lists]
    return [
        (at[0], side.index[at], side.distance[at]) for side, at in zip(lists, filled, strict=True)
    ]


def _find_bridges(
    route: BlockRoute, component: Ints, left: Ints, right: Ints | None
) -> SpanningTree:
    """An edge outside this part's spanning forest is outside the whole one too."""
    component = np.unique(component, return_inverse=True)[1].astype(np.int32)
    return route.find_bridges(component, left, right).spanning_edges(component)
