"""Brute force on a Dask cluster: each pass is split into tasks on two shards of the points.

A task gets a few numbers for each of its items and returns no more, and ties are broken as they are
locally, so the result is the same to the bit. This process keeps O(n) numbers and no points.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from validtree.data.points import Points
from validtree.neighbors.brute.cell_bounds import DEFAULT_PRUNING, CellBounds, PairSet, Pruning
from validtree.neighbors.brute.component_edges import ComponentEdges
from validtree.neighbors.brute.index import BruteForceIndex
from validtree.neighbors.brute.knn_scan import KnnLists, offer_all
from validtree.neighbors.dask import tasks
from validtree.neighbors.dask.shards import Call, Part, ShardPair, Shards
from validtree.neighbors.level_extremes import ExtremesBounds, ExtremesQuery, LevelExtremes, Result
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.memory import require_memory
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import depths


class DaskIndex(BruteForceIndex):
    """Each method prepares the tasks of a pass and collects their results. See `tasks`."""

    def __init__(
        self,
        points: Points,
        client: Any,
        n_shards: int | None = None,
        pruning: Pruning = DEFAULT_PRUNING,
    ) -> None:
        super().__init__(points.source, pruning)
        self.shards = Shards(points, client, n_shards)

    def pairs(self, first: Ints, second: Ints) -> Floats:
        distances = np.empty(len(first))
        low, high = np.minimum(first, second), np.maximum(first, second)
        self.shards.fill_pairs(tasks.measure_pairs, low, high, distances)
        return distances

    def fill_lists(
        self,
        left: KnnLists,
        right: KnnLists | None,
        title: str = "",
        cell_bounds: CellBounds | None = None,
    ) -> None:
        def sides(part: Part) -> Iterator[tuple[KnnLists, Ints]]:
            yield left, part.rows
            if part.columns is not None:
                yield left if right is None else right, part.columns

        def prepare(part: Part) -> Call:
            requests = [
                tasks.ListRequest(
                    part.local(lists.items[at]),
                    lists.component[at],
                    lists.distance[at, -1],
                    lists.index.shape[1],
                )
                for lists, at in sides(part)
            ]
            cell = None if cell_bounds is None else cell_bounds.cell[part.items]
            return tasks.find_neighbors, requests, cell

        def collect(part: Part, result: tuple[list[tasks.ListEntries], Floats | None]) -> None:
            found, least = result
            for (lists, at), (rows, items, lengths) in zip(sides(part), found, strict=True):
                offer_all(lists, at[rows], part.items[items], lengths)
            if cell_bounds is not None and least is not None:
                cells = np.unique(cell_bounds.cell[part.items])
                cell_bounds.add_bounds(cells, cells, least)

        others = None if right is None else right.items
        self.shards.run_on_lists(left.items, others, prepare, collect, title)

    def fill_edges(self, table: ComponentEdges, component: Ints, pairs: list[PairSet]) -> None:
        parts: dict[ShardPair, list[PairSet]] = defaultdict(list)
        for left, right in pairs:
            others = left if right is None else right
            for (a, b), (rows, columns) in self.shards.split_lists(left, right).items():
                part = PairSet(left[rows], None if columns is None else others[columns])
                parts[min(a, b), max(a, b)].append(part)

        def prepare(pair: ShardPair) -> tuple[Ints, Call]:
            sides = [side for part in parts[pair] for side in part if side is not None]
            items = np.unique(np.concatenate(sides))
            local = [
                PairSet(
                    items.searchsorted(left), None if right is None else items.searchsorted(right)
                )
                for left, right in parts[pair]
            ]
            return items, (tasks.find_spanning_forest, component[items], local)

        def collect(pair: ShardPair, items: Ints, edges: SpanningTree) -> None:
            first, second, length = edges
            table.add_forest(SpanningTree(items[first], items[second], length), component)

        self.shards.run(list(parts), prepare, collect, "Spanning tree")

    def cut_into_cells(self, pruning: Pruning) -> tuple[Ints, Bools]:
        """Cut each shard into cells of its own."""
        n, spans = self.source.n_items, self.shards.spans
        per_shard = pruning._replace(max_cuts=pruning.max_cuts // len(spans))
        order, starts = np.arange(n), np.empty(n, dtype=bool)

        def prepare(pair: ShardPair) -> tuple[Ints, Call]:
            return np.arange(*spans[pair[0]]), (tasks.cut_into_cells, per_shard)

        def collect(pair: ShardPair, items: Ints, found: tuple[Ints, Bools]) -> None:
            order[items], starts[items] = items[found[0]], found[1]

        self.shards.run([(shard, shard) for shard in range(len(spans))], prepare, collect)
        return order, starts

    def read_extremes(
        self, query: ExtremesQuery, consume: Callable[[ExtremesBounds], Result]
    ) -> list[Result]:
        """Combine the extremes over each shard, and pass them on as one batch."""
        (tree, order, items), n = query[:3], self.source.n_items
        depth = int(depths(tree.parent)[items].max())
        what = f"Checking clusters {depth:,} deep"
        require_memory(32 * len(items) * depth, what, "Run without a client.")
        low, high = LevelExtremes.empty(len(items), depth), LevelExtremes.empty(len(items), depth)

        def collect(part: Part, batches: list[ExtremesBounds]) -> None:
            for batch in batches:
                rows = np.searchsorted(items, part.items[batch.items])
                for total, found in (low, batch.low), (high, batch.high):
                    at = rows, slice(found.nearest.shape[1])
                    total.nearest[at] = np.minimum(total.nearest[at], found.nearest)
                    total.farthest[at] = np.maximum(total.farthest[at], found.farthest)

        if not query.whole_rows:
            order = order[: np.count_nonzero(tree.parent[:n] != len(tree.parent) - 1)]
        self.shards.run_on_lists(
            items,
            order,
            lambda part: (tasks.read_extremes, _restricted(query, part)),
            collect,
            "Validity",
        )
        return [consume(ExtremesBounds(items, low, high))]


def _restricted(query: ExtremesQuery, part: Part) -> ExtremesQuery:
    """Return a task's own query. Its tree has all the clusters, and only its columns have ranks."""
    assert part.columns is not None  # positions in `order`, and so ranks
    n = len(query.order)
    nodes = np.concatenate([part.items, np.arange(n, len(query.tree.parent))])
    parent, size, start = (column[nodes] for column in query.tree)
    start, stop = np.searchsorted(part.columns, [start, start + size])
    return query._replace(
        tree=LeafIntervals(parent - n + len(part.items), stop - start, start),
        order=part.local(query.order[part.columns]),
        items=part.local(query.items[part.rows]),
    )
