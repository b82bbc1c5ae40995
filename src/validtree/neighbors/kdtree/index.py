"""The route for few dimensions: searches of a k-d tree."""

import numpy as np

from validtree.data.metrics.kernels import Minkowski
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.boruvka import Forest, Frontier, Proposals
from validtree.neighbors.brute.index import BlockRoute
from validtree.neighbors.brute.tiles import pair_cost, panels_for
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.kdtree.search import Scope, find_nearest
from validtree.neighbors.kdtree.tree import build, extents
from validtree.neighbors.lists import NO_NEIGHBOR, Lists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import WIDTH

_TRIAL_PACKETS = 32
_SCOUT_EVERY = 64  # runs of eight items
_TASK_NANOSECONDS = 3e7
_BRIEF_NANOSECONDS = 6e5  # too little to be worth a thread
_CHEAP_SEARCH = 2000  # nanoseconds
_DEAR_ROUNDS = 2  # about as many searches are left for each item, once lists have run out


class KDRoute(NeighborIndex):
    source: MetricRows

    def __init__(self, vectors: MetricRows) -> None:
        n, d = vectors.rows.values.shape
        self.list_length = 7 if d <= 3 else 5
        self.tree, self.items = build(vectors.coordinates(np.arange(n)), 16 if d <= 16 else 32)
        plain = DenseRows(frozen(self.tree.points), np.empty(0), np.empty(0))
        self.source = MetricRows(vectors.fold, plain)
        self._vector_cost: float = (5 + d / 2) * (30 if isinstance(vectors.fold, Minkowski) else 1)
        self.cost = self._measure_cost()
        """Roughly the nanoseconds for one search, from the work of a few."""
        task = min(_TASK_NANOSECONDS, max(_BRIEF_NANOSECONDS, n * self.cost / 16))
        self.queries_per_task = max(16, min(int(task / self.cost), 2**15))

    def _measure_cost(self) -> float:
        scope, n = self._apart(), self.source.n_items
        queries = scope.component.reshape(-1, WIDTH)[:: 1 + n // (WIDTH * _TRIAL_PACKETS)]
        found = Neighbors.empty(len(queries := queries[queries < n]), self.list_length)
        work = find_nearest(self.tree, self.source.fold, scope, queries, found)
        return work / len(queries) * self._vector_cost

    def _apart(self) -> Scope:
        """Each point as a component of its own."""
        items = np.arange(len(self.tree.blocks) * WIDTH, dtype=np.int32)
        return Scope(items, np.full(len(self.tree.cells.first_child), -1, np.int32), True)

    def beats_scan(self, cost: float) -> bool:
        """Whether so many nanoseconds for each item are less than comparing all pairs takes."""
        return cost < max(pair_cost(self.source) * self.source.n_items / 2, _CHEAP_SEARCH)

    def neighbors(self, k: int) -> Neighbors:
        n, scope = self.source.n_items, self._apart()
        found = Neighbors(np.empty((n, k), np.int32), np.empty((n, k)))

        def search(start: int, stop: int) -> None:
            part = Neighbors(found.index[start:stop], found.distance[start:stop])
            part.distance[:, -1] = np.inf
            find_nearest(self.tree, self.source.fold, scope, scope.component[start:stop], part)

        step = 32 * (1 + self.queries_per_task // (4 * max(k, 8)))  # whole leaves
        run_spans(search, n, step, title="Nearest neighbours")
        return found

    def span(self, lists: Lists) -> SpanningTree:
        forest = Forest(lists)
        with progress_bar("Spanning tree", np.log2(forest.n_components)) as bar:
            while (before := forest.n_components) > 1:
                doubtful = forest.propose()
                certain = forest.certain(doubtful)
                if np.count_nonzero(certain) < 0.75 * before:
                    if not self._resolve(forest, forest.outside_largest(doubtful)):
                        return BlockRoute(panels_for(self.source)).resume(forest, lists)
                    largest = forest.proposals.size.argmax()
                    certain[:largest] = certain[largest + 1 :] = True
                forest.merge(certain)
                bar.advance(np.log2(before / forest.n_components))
        return forest.complete()

    def _resolve(self, forest: Forest, doubtful: Ints) -> bool:
        """A few scouts go first, and shorten the proposals that bound everyone else's search.

        Gives up if they show that boxes prune little, as between groups in many dimensions.
        """
        frontier, proposals = forest.frontier, forest.proposals
        low, high = extents(self.tree.cells, frontier.component[:, None].astype(np.float64))
        scope = Scope(
            np.resize(frontier.component, len(self.tree.blocks) * WIDTH),
            np.where(low == high, low, -1).ravel().astype(np.int32),
            False,
        )

        def search_some(items: Ints, start: int, stop: int) -> int:
            queries, bars = items[start:stop].copy(), np.empty((stop - start, 1))
            count = _keep_due(self.tree.points, frontier, proposals, queries, bars)
            queries, bars = queries[:count], bars[:count]
            found = Neighbors(np.empty((count, 1), np.int32), bars)
            work = find_nearest(self.tree, self.source.fold, scope, queries, found)
            frontier.target[queries], frontier.reach[queries] = found.index[:, 0], bars[:, 0]
            return work

        def search(items: Ints, step: int) -> float:
            """Returns roughly the nanoseconds that it took."""
            work = run_spans(search_some, len(items), step, items)
            forest.offer(items)
            return sum(work) * self._vector_cost

        runs = doubtful[: len(doubtful) & -WIDTH].reshape(-1, WIDTH)
        search(runs[::_SCOUT_EVERY].flatten(), step := self.queries_per_task)
        scouts = runs[min(_SCOUT_EVERY, len(runs)) // 2 :: _SCOUT_EVERY].flatten()
        cost = search(scouts, step) * len(doubtful) / max(len(scouts), 1)
        if not self.beats_scan(_DEAR_ROUNDS * cost / self.source.n_items):
            return False
        search(doubtful, min(step, 1 + int(len(doubtful) * _TASK_NANOSECONDS / (1 + cost))))
        return True


@kernel
def _keep_due(
    points: Floats, frontier: Frontier, proposals: Proposals, items: Ints, bars: Floats
) -> int:
    """Keep the items that may still beat their components' proposals, and note those as `bars`.

    An item that repeats the one before, in the same component, never needs a search again.
    """
    count = 0
    for item in items:
        own = frontier.component[item]
        if frontier.target[item] == NO_NEIGHBOR and frontier.reach[item] < proposals.length[own]:
            repeats = count > 0 and frontier.component[items[count - 1]] == own
            for f in range(points.shape[1]):
                repeats = repeats and points[items[count - 1], f] == points[item, f]
            if repeats:
                frontier.reach[item] = np.inf
            else:
                items[count], bars[count, 0] = item, proposals.length[own]
                count += 1
    return count
