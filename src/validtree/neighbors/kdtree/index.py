"""The index of points in few dimensions: about O(n log n) time, and O(nd) memory.

The spanning tree comes from Borůvka's algorithm, with a search of the k-d tree from each item whose
list has run out (Bentley and Friedman, 1978). The work of the searches is counted, not timed, so
the choice between the tree and brute force is the same on every machine.
"""

import numpy as np

from validtree.data.metrics.kernels import Minkowski
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.boruvka import BestEdges, BoruvkaForest, ItemEdges
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import pair_cost, tiles_for
from validtree.neighbors.index import NeighborIndex, Verifier
from validtree.neighbors.kdtree.box_bounds import BoxBounds
from validtree.neighbors.kdtree.search import Components, find_nearest
from validtree.neighbors.kdtree.tree import build_kd_tree, extents
from validtree.neighbors.lists import NO_NEIGHBOR, NeighborLists, Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import WIDTH

_TRIAL_PACKETS = 32
_SAMPLE_EVERY = 64  # runs of eight items
_MIN_TASK_NANOSECONDS, _MAX_TASK_NANOSECONDS = 6e5, 3e7
_CHEAP_QUERY_NANOSECONDS = 2000
_SEARCH_ROUNDS = 2  # about as many searches are left for each item, once lists have run out
_MIN_RESOLVED_SHARE = 0.75  # of the components, for a round to go ahead without a search


class KDTreeIndex(NeighborIndex):
    """It numbers the points in the tree's order.

    Attributes:
        query_cost: Roughly the nanoseconds for one search, from the work of a few.
    """

    source: MetricRows

    def __init__(self, vectors: MetricRows) -> None:
        n, d = vectors.rows.values.shape
        self.list_length = 7 if d <= 3 else 5
        self.tree, self.items = build_kd_tree(
            vectors.coordinates(np.arange(n)), 16 if d <= 16 else 32
        )
        plain = DenseRows(frozen(self.tree.points), np.empty(0), np.empty(0))
        self.source = MetricRows(vectors.fold, plain)
        self._vector_cost: float = (5 + d / 2) * (30 if isinstance(vectors.fold, Minkowski) else 1)
        self.query_cost = self._measure_query_cost()
        task = min(_MAX_TASK_NANOSECONDS, max(_MIN_TASK_NANOSECONDS, n * self.query_cost / 16))
        self._queries_per_task = max(16, min(int(task / self.query_cost), 2**15))

    def beats_brute_force(self, cost: float) -> bool:
        """Return whether so many nanoseconds for each item are less than all pairs take."""
        all_pairs = pair_cost(self.source) * self.source.n_items / 2
        return cost < max(all_pairs, _CHEAP_QUERY_NANOSECONDS)

    def neighbors(self, k: int) -> Neighbors:
        n, singletons = self.source.n_items, self._singletons()
        found = Neighbors(np.empty((n, k), np.int32), np.empty((n, k)))

        def search(start: int, stop: int) -> None:
            part = Neighbors(found.index[start:stop], found.distance[start:stop])
            part.distance[:, -1] = np.inf
            queries = singletons.of_point[start:stop]
            find_nearest(self.tree, self.source.fold, singletons, queries, part)

        step = 32 * (1 + self._queries_per_task // (4 * max(k, 8)))  # whole leaves
        run_spans(search, n, step, title="Nearest neighbours")
        return found

    def minimum_spanning_tree(self, lists: NeighborLists | None = None) -> SpanningTree:
        lists = self.lists() if lists is None else lists
        forest = BoruvkaForest(lists)
        with progress_bar("Spanning tree", np.log2(forest.n_components)) as bar:
            while (before := forest.n_components) > 1:
                unresolved = forest.find_best_edges()
                resolved = forest.resolved_components(unresolved)
                if np.count_nonzero(resolved) < _MIN_RESOLVED_SHARE * before:
                    if not self._resolve(forest, forest.outside_largest(unresolved)):
                        return BlockIndex(tiles_for(self.source)).complete(forest, lists)
                    largest = forest.best_edges.size.argmax()
                    resolved[:largest] = resolved[largest + 1 :] = True
                forest.merge(resolved)
                bar.advance(np.log2(before / forest.n_components))
        return forest.spanning_tree()

    def verify(self, verifier: Verifier) -> None:
        verifier.by_boxes(BoxBounds(self.tree, self.source.fold, self._queries_per_task))

    def _measure_query_cost(self) -> float:
        singletons, n = self._singletons(), self.source.n_items
        queries = singletons.of_point.reshape(-1, WIDTH)[:: 1 + n // (WIDTH * _TRIAL_PACKETS)]
        queries = queries[queries < n]
        found = Neighbors.empty(len(queries), self.list_length)
        work = find_nearest(self.tree, self.source.fold, singletons, queries, found)
        return work / len(queries) * self._vector_cost

    def _singletons(self) -> Components:
        """Return each point as a component of its own."""
        items = np.arange(len(self.tree.blocks) * WIDTH, dtype=np.int32)
        return Components(items, np.full(len(self.tree.cells.first_child), -1, np.int32), True)

    def _resolve(self, forest: BoruvkaForest, unresolved: Ints) -> bool:
        """Search from the unresolved items, or return False if brute force would be quicker.

        One sample goes first, and shortens the best edges that bound all later searches. A second
        shows their cost: boxes may prune little, as between groups in many dimensions.
        """
        edges, best = forest.item_edges, forest.best_edges
        low, high = extents(self.tree.cells, forest.component[:, None].astype(np.float64))
        components = Components(
            np.resize(forest.component, len(self.tree.blocks) * WIDTH),
            np.where(low == high, low, -1).ravel().astype(np.int32),
            False,
        )

        def search_some(items: Ints, start: int, stop: int) -> int:
            queries, radii = items[start:stop].copy(), np.empty((stop - start, 1))
            count = _keep_unresolved(self.tree.points, edges, best, queries, radii)
            queries, found = queries[:count], Neighbors(np.empty((count, 1), "i4"), radii[:count])
            work = find_nearest(self.tree, self.source.fold, components, queries, found)
            edges.target[queries], edges.length[queries] = found.index[:, 0], found.distance[:, 0]
            return work

        def search(items: Ints, step: int) -> float:
            """Search from these items, and return roughly the nanoseconds that it took."""
            work = run_spans(search_some, len(items), step, items)
            forest.update_best_edges(items)
            return sum(work) * self._vector_cost

        runs = unresolved[: len(unresolved) & -WIDTH].reshape(-1, WIDTH)
        search(runs[::_SAMPLE_EVERY].flatten(), step := self._queries_per_task)
        sample = runs[min(_SAMPLE_EVERY, len(runs)) // 2 :: _SAMPLE_EVERY].flatten()
        cost = search(sample, step) * len(unresolved) / max(len(sample), 1)
        if not self.beats_brute_force(_SEARCH_ROUNDS * cost / self.source.n_items):
            return False
        search(unresolved, min(step, 1 + int(len(unresolved) * _MAX_TASK_NANOSECONDS / (1 + cost))))
        return True


@kernel
def _keep_unresolved(
    points: Floats, edges: ItemEdges, best: BestEdges, items: Ints, radii: Floats
) -> int:
    """Keep the items that may still beat their components' best edges, and return their number.

    Those edges' lengths go to `radii`. An item that repeats the one before, in the same component,
    never needs a search again.
    """
    count = 0
    for item in items:
        own = edges.component[item]
        if edges.target[item] == NO_NEIGHBOR and edges.length[item] < best.length[own]:
            repeats = count > 0 and edges.component[items[count - 1]] == own
            for f in range(points.shape[1]):
                repeats = repeats and points[items[count - 1], f] == points[item, f]
            if repeats:
                edges.length[item] = np.inf
            else:
                items[count], radii[count, 0] = item, best.length[own]
                count += 1
    return count
