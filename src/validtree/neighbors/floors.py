"""The block route for many items, which learns from its first pass to skip most of the next.

Items in separate groups have no neighbour outside their own, so the groups need a second pass to
be joined. If the blocks are compact, the least entry of a panel in the first pass shows whether it
can hold a bridge that matters, and few do.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from validtree.data.vectors import Vectors
from validtree.neighbors.bridges import Bridges
from validtree.neighbors.lists import SpanningTree
from validtree.neighbors.panels import Panel, Panels
from validtree.neighbors.scan import BlockRoute, Span, block_pairs
from validtree.neighbors.shortlists import Shortlists
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.workers import progress_bar, spans, thread_count

FEWEST_BLOCKS = 16
_MOST_BLOCKS = 4096  # the table of floors is quadratic
_ITEMS_PER_PIVOT = 256
_MOST_PIVOTS = 1024


def repays_floors(panels: Panels) -> bool:
    return FEWEST_BLOCKS <= panels.source.n_items / panels.side <= _MOST_BLOCKS


class FloorRoute(BlockRoute):
    def __init__(self, panels: Panels) -> None:
        super().__init__(panels)
        n = self.source.n_items
        self._block = np.empty(n, np.intp)
        self._block[self._compact_order()] = np.arange(n) // panels.side
        self._floor = np.full((self._block.max() + 1,) * 2, -np.inf)

    def find_bridges(self, component: Ints, left: Ints, right: Ints | None) -> Bridges:
        """Kruskal's algorithm over panels: lowest first, skipping those that join nothing."""
        assert right is None
        table = Bridges.empty(int(component.max()) + 1)
        by_block = left[np.argsort(self._block[left], kind="stable")]
        blocks = np.split(
            by_block, np.bincount(self._block[left], minlength=len(self._floor)).cumsum()
        )
        present = [np.unique(component[items]) for items in blocks]
        rows, columns = np.triu_indices(len(self._floor))
        order = np.argsort(self._floor[rows, columns])
        queue = zip(self._floor[rows, columns][order], rows[order], columns[order], strict=True)

        def still_open(edges: SpanningTree) -> Iterator[tuple[Ints, Ints, bool]]:
            joined, edge = np.arange(len(table.length)), 0
            for floor, a, b in queue:
                bar.advance()
                while edge < len(edges.length) and edges.length[edge] < floor:
                    ends = (
                        joined[component[edges.first[edge]]],
                        joined[component[edges.second[edge]]],
                    )
                    joined[joined == ends[0]] = ends[1]
                    edge += 1
                if (
                    len(blocks[a])
                    and len(blocks[b])
                    and np.ptp(joined[np.r_[present[a], present[b]]])
                ):
                    yield blocks[a], blocks[b], a == b

        wave = 8 * thread_count()
        with progress_bar("Spanning tree", len(order)) as bar:
            while tasks := list(islice(still_open(table.spanning_edges(component)), wave)):
                self._bridge(table, component, tasks, within=False)
                wave += wave // 4
        return table

    def _arrange(self, component: Ints) -> Ints:
        return np.argsort(self._block, kind="stable")

    def _plan(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        return block_pairs(left, right, lambda count: spans(count, self.panels.side))

    def _panel(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> Panel:
        panel = super()._panel(rows, columns, within, diagonal)
        if within:
            lowest = np.array([panel.scale * float(panel.values.min())])
            if isinstance(panel.vectors, Vectors):
                lowest = panel.vectors.finished(np.maximum(lowest, 0.0))
            self._floor[self._block[rows[0]], self._block[columns[0]]] = lowest[0]
        return panel

    def _compact_order(self) -> Ints:
        """The items by their nearest pivot, and the pivots so that near ones follow each other."""
        n = self.source.n_items
        count = min(_MOST_PIVOTS, max(FEWEST_BLOCKS, n // _ITEMS_PER_PIVOT))
        pivots = np.sort(np.random.default_rng(0).choice(n, count, replace=False))
        nearest = Shortlists.empty(np.arange(n), np.zeros(n, np.int32), 1)
        self.offer_pairs(nearest, Shortlists.closed(pivots, np.ones(n, np.int32)))
        visit = _visit_order(self.source.tile(pivots, pivots))
        return np.argsort(visit[np.searchsorted(pivots, nearest.index[:, 0])], kind="stable")


def _visit_order(distances: Floats) -> Ints:
    """When Prim's algorithm reaches each item. It finishes a group before it leaves it."""
    visit, reach, item = np.full(len(distances), -1), np.full(len(distances), np.inf), 0
    for step in range(1, len(distances) + 1):
        visit[item] = step
        reach = np.minimum(reach, distances[item])
        waiting = np.flatnonzero(visit < 0)
        item = waiting[reach[waiting].argmin()] if len(waiting) else item
    return visit
