"""The route for few dimensions: searches of a k-d tree."""

import numpy as np

from validtree.data.folds import Minkowski
from validtree.data.rows import DenseRows
from validtree.data.vectors import Vectors
from validtree.neighbors.blocks import BlockRoute
from validtree.neighbors.forest import Forest
from validtree.neighbors.kdsearch import Foreigners, find_foreigners, find_neighbors, new_stack
from validtree.neighbors.kdtree import build, extents
from validtree.neighbors.lists import Lists, Neighbors, SpanningTree
from validtree.neighbors.panels import pair_cost, panels_for
from validtree.neighbors.route import Route
from validtree.runtime.arrays import Ints, frozen
from validtree.runtime.lanes import WIDTH
from validtree.runtime.workers import progress_bar, run_spans

_TRIAL_SEARCHES = 64
_SCOUT_EVERY = 64
_TASK_NANOSECONDS = 3e7
_BRIEF_NANOSECONDS = 3e5  # too little to be worth a thread
_CHEAP_SEARCH = 2000  # nanoseconds
_DEAR_ROUNDS = 2  # about as many searches are left for each item, once lists have run out


class KDRoute(Route):
    source: Vectors

    def __init__(self, vectors: Vectors) -> None:
        n, d = vectors.rows.values.shape
        self.list_length = 5
        self.tree, self.items = build(vectors.coordinates(np.arange(n)), 16 if d <= 2 else 32)
        plain = DenseRows(frozen(self.tree.points), np.empty(0), np.empty(0))
        self.source = Vectors(vectors.fold, plain)
        self._vector_cost: int = (6 + d) * (30 if isinstance(vectors.fold, Minkowski) else 1)
        self.cost = self._measure_cost()
        """Roughly the nanoseconds for one search, from the work of a few."""
        task = min(_TASK_NANOSECONDS, max(_BRIEF_NANOSECONDS, n * self.cost / 16))
        self.queries_per_task = max(16, min(int(task / self.cost), 2**15))

    def _measure_cost(self) -> float:
        n = self.source.n_items
        stride = 1 + n // _TRIAL_SEARCHES
        found = Neighbors.empty(n // stride or 1, min(self.list_length, max(1, n - 1)))
        work = find_neighbors(self.tree, self.source.fold, new_stack(), found, 0, stride)
        return work / len(found.index) * self._vector_cost

    def beats_scan(self, cost: float) -> bool:
        """Whether so many nanoseconds for each item are less than comparing all pairs takes."""
        return cost < max(pair_cost(self.source) * self.source.n_items / 2, _CHEAP_SEARCH)

    def neighbors(self, k: int) -> Neighbors:
        n = self.source.n_items
        found = Neighbors(np.empty((n, k), np.int32), np.empty((n, k)))

        def search(start: int, stop: int) -> None:
            part = Neighbors(found.index[start:stop], found.distance[start:stop])
            find_neighbors(self.tree, self.source.fold, new_stack(), part, start, 1)

        run_spans(
            search, n, max(16, self.queries_per_task * 8 // max(k, 8)), title="Nearest neighbours"
        )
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
        component = np.empty(len(self.tree.blocks) * WIDTH, np.int32)
        component[: self.source.n_items] = forest.frontier.component
        low, high = extents(self.tree.cells, forest.frontier.component[:, None].astype(np.float64))
        scope = Foreigners(component, np.where(low == high, low, -1.0).reshape(-1))
        state = self.tree, self.source.fold, scope, forest.frontier, forest.proposals

        def search(items: Ints, step: int) -> float:
            """Returns roughly the nanoseconds that it took."""
            work = run_spans(
                lambda a, b: find_foreigners(
                    *state, new_stack(), Neighbors.empty(1, 1), items[a:b]
                ),
                len(items),
                step,
            )
            forest.offer(items)
            return sum(work) * self._vector_cost

        scouts, step = doubtful[:: _SCOUT_EVERY // 2], self.queries_per_task // 2
        search(scouts[::2].copy(), step)
        cost = _SCOUT_EVERY * search(scouts[1::2].copy(), step)
        if not self.beats_scan(_DEAR_ROUNDS * cost / self.source.n_items):
            return False
        search(doubtful, min(step, 1 + int(len(doubtful) * _TASK_NANOSECONDS / (1 + cost))))
        return True
