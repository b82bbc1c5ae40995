"""Ward, centroid and median linkage of (n, d) points, by the stored-data approach, in O(nd) memory.

Ward's method is reducible, so mutual nearest neighbours may merge at any time, and whole rounds of
them do (Murtagh, 1983). The other two methods take the generic algorithm (Müllner, 2011), and so
does Ward's on data such as a chain, where rounds would be many and small.

The work goes in stages, each of which halves the clusters on a fresh k-d tree. The time is near
O(n log n) in few dimensions, and O(n²d) in many.
"""

from typing import Any, NamedTuple

import numpy as np

from validtree.agglomerate.centroids.clusters import Clusters, merge, merge_cost
from validtree.agglomerate.centroids.nearest import (
    GemmSearch,
    TreeSearch,
    choose_search,
    is_high_dimensional,
    searches_per_call,
    weighted_tree,
)
from validtree.agglomerate.duplicates import merge_duplicates
from validtree.agglomerate.lance_williams import WARD
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log
from validtree.data.numbers import is_sparse
from validtree.neighbors.kdtree.dynamic import WeightedTree, nearest_neighbor
from validtree.neighbors.kdtree.search import Stack, new_stack
from validtree.neighbors.kdtree.tree import KDTree, build_kd_tree
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar
from validtree.runtime.progress import Bar
from validtree.structures.heap import (
    Entry,
    Heap,
    entry_at,
    heapify,
    new_heap,
    remove_top,
    sift_down,
)

_MIN_QUERIES = 64  # in a round
_SEARCHES_PER_MERGE = 64  # rounds go on while they cost less than this, on the whole


class _Stage(NamedTuple):
    """Clusters in the order of their k-d tree, the search among them, and where merges go."""

    tree: KDTree
    clusters: Clusters
    search: TreeSearch | GemmSearch
    log: MergeLog
    bar: Bar


class _Queue(NamedTuple):
    """The generic algorithm's priority queue of slots, by the cost with their candidates.

    Attributes:
        size: (1,) The number of entries in the heap.
        candidate: For each slot, its nearest neighbour at its last search.
        stack: Scratch for a search.
    """

    heap: Heap
    size: Ints
    candidate: Ints
    stack: Stack


def centered(values: Any) -> Floats:
    """Return a dense float64 copy of points, moved so that their median is near the origin."""
    n, d = values.shape
    require_memory(
        8 * n * (3 * d + 24), f"This linkage of {n:,} points", "Work on a sample of the items."
    )
    values = values.toarray() if is_sparse(values) else values
    # Centroids round relative to their distance from the origin. A median keeps integers whole.
    origin = np.quantile(values[:: 1 + n // 1000], 0.5, axis=0, method="lower")
    return np.asarray(np.subtract(values, origin, dtype=np.float64, order="C"))


def link_centroids(values: Any, method: int) -> Floats:
    """Return the linkage matrix of points, dense or sparse."""
    log = new_log(method, values.shape[0])
    clusters = _distinct_points(centered(values), log)
    with progress_bar("Linkage", len(clusters.size) - 1) as bar, single_threaded_blas():
        while len(clusters.size) > 1:
            clusters = _halve(clusters, log, bar)
    edges = cheapest_first(log) if method == WARD else SpanningTree(log.low, log.high, log.cost)
    return linkage_along(edges._replace(length=np.sqrt(edges.length)))


def _distinct_points(points: Floats, log: MergeLog) -> Clusters:
    """Merge equal points, among which a search could prune nothing, and return the clusters."""
    points += 0.0  # −0.0 becomes 0.0, so that equal rows are equal bytes
    first_item, count = merge_duplicates(points, log)
    centroid = points if len(first_item) == len(points) else points[first_item]
    size = count.astype(np.float64)
    weight = size.copy() if log.method == WARD else np.ones(len(size))
    return Clusters(centroid, size, weight, first_item, np.zeros(len(size)))


def _halve(clusters: Clusters, log: MergeLog, bar: Bar) -> Clusters:
    """Merge until at most half of the clusters are left, and return those."""
    n, d = clusters.centroid.shape
    tree, order = build_kd_tree(clusters.centroid, 16 if d <= 2 else 32)
    clusters = Clusters._make([tree.points, *(column[order] for column in clusters[1:])])
    stage = _Stage(tree, clusters, choose_search(tree, clusters), log, bar)
    goal = len(log.cost) + 1 - n // 2
    if log.method == WARD:
        # Products do not get slower as the tree does, so their rounds need no fresh stage.
        by_products = isinstance(stage.search, GemmSearch)
        _merge_mutual_neighbors(stage, len(log.cost) if by_products else goal)
    if log.done[0] < goal:
        _merge_closest_pairs(stage, goal)
    return clusters.take(np.flatnonzero(clusters.size))


def _merge_mutual_neighbors(stage: _Stage, goal: int) -> None:
    """Merge in rounds, until the log has `goal` merges or the rounds no longer pay."""
    tree, clusters, search, log, bar = stage
    n, d = clusters.centroid.shape
    active, nearest, cost, is_current = np.arange(n), np.arange(n), np.zeros(n), np.zeros(n, bool)
    # In many dimensions most clusters are nearest to one of a few hubs, and answers soon go stale.
    # So a round queries a share of the clusters only.
    budget, queried_share = 2 * n, 1 / 16 if is_high_dimensional(clusters) else 1.0
    while budget > 0 and log.done[0] < goal:
        queries = active[~is_current[active]]
        if len(queries) > (quota := max(_MIN_QUERIES, int(queried_share * len(active)))):
            # First those that are another's nearest neighbour, and then those that were cheapest.
            priority = np.where(np.isin(queries, nearest[is_current]), -1.0, cost[queries])
            queries = queries[np.argsort(priority, kind="stable")[:quota]]
        (nearest[queries], cost[queries]), is_current[queries] = search.nearest(queries), True

        other = nearest[active]
        is_mutual = (nearest[other] == active) & is_current[active] & is_current[other]
        kept = active[is_mutual & (active < other)]
        _merge_pairs(tree, clusters, log, kept, nearest[kept])
        merged = np.zeros(n, bool)
        merged[kept] = merged[nearest[kept]] = True
        is_current &= ~merged[nearest]
        active = active[clusters.size[active] > 0]
        # The budget is in searches. A round's own work costs one for every d clusters.
        budget += _SEARCHES_PER_MERGE * (len(kept) - 2) - len(queries) - len(active) // d
        bar.advance(len(kept))


@kernel
def _merge_pairs(
    tree: KDTree, clusters: Clusters, log: MergeLog, kept: Ints, absorbed: Ints
) -> None:
    for pair in range(len(kept)):
        merge(tree, clusters, log, kept[pair], absorbed[pair])


def _merge_closest_pairs(stage: _Stage, goal: int) -> None:
    """Run the generic algorithm until the log has `goal` merges."""
    tree, clusters, search, log, bar = stage
    active, candidate = np.flatnonzero(clusters.size), np.empty(len(clusters.size), np.int64)
    heap = new_heap(len(active))
    heap.item[:], (candidate[active], heap.key[:]) = active, search.nearest(active)
    heap.tie[:] = _pair_code(clusters.first_item[active], clusters.first_item[candidate[active]])
    heapify(heap, len(active))
    queue = _Queue(heap, np.array([len(active)]), candidate, new_stack())
    index = weighted_tree(tree, clusters)
    while (before := log.done[0]) < goal:
        _serve_queue(index, clusters, log, queue, goal, searches_per_call(clusters))
        bar.advance(log.done[0] - before)


@kernel
def _serve_queue(
    index: WeightedTree, clusters: Clusters, log: MergeLog, queue: _Queue, goal: int, n_steps: int
) -> None:
    """Take up to `n_steps` entries from the top: merge if the entry is still true, and search.

    A cluster's entry bounds its cost with all that were there at its last search, so of any two
    clusters, the one searched later covers the pair. A top entry that is true is the closest pair.
    """
    heap, size, candidate, stack = queue
    for _ in range(n_steps):
        slot = heap.item[0]
        if clusters.size[slot] == 0:
            size[0] -= 1
            remove_top(heap, size[0])
            continue
        other = candidate[slot]
        if clusters.size[other] and entry_at(heap, 0) == _entry(clusters, slot, other):
            merge(index.tree, clusters, log, slot, other)
            if log.done[0] == goal:
                return
        candidate[slot] = nearest_neighbor(index, stack, slot)[0]
        sift_down(heap, size[0], 0, _entry(clusters, slot, candidate[slot]))


@helper
def _entry(clusters: Clusters, slot: int, other: int) -> Entry:
    """Return a slot's entry in the queue, with another as its candidate."""
    tie = _pair_code(clusters.first_item[slot], clusters.first_item[other])
    return merge_cost(clusters, slot, other), tie, slot


@helper
def _pair_code(one: Any, other: Any) -> Any:
    """Return a number that sorts pairs of items as the tie rule does. Takes arrays too."""
    return np.minimum(one, other) << 32 | np.maximum(one, other)
