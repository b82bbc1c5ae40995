"""The graph of the current clusters, and the search for a cluster's nearest neighbour in it.

Edge e is the *half-edges* 2e and 2e + 1, one in the linked list of either cluster. A merge joins
two lists, and a search drops the loops and parallel edges that this leaves. Memory is O(n + m).

A search measures all edges in the list, which would take quadratic time for a hub that absorbs its
neighbours one by one. So under Ward's method a hub *parks* far edges in a heap. If its centroid
moves by δ, the height of its merge with a cluster of s items falls by less than δ√(2s), by the
triangle inequality. The hub's `drift` adds up these bounds, and an edge is measured again only once
it could be the cheapest. The bound needs the other cluster to stay as it is, so that cluster keeps
its half in its list, and unparks the edge whenever it searches.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from validtree.agglomerate.constrained.connectivity import Edges
from validtree.agglomerate.constrained.stores import Centroids, Condensed, merge_cost
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.structures.heap import Heap, entry_at, new_heap, remove_top, sift_up
from validtree.structures.union_find import find

NONE = -1
_HUB_DEGREE = 64
_STEPS_AHEAD = 8  # an edge that this many more merges could bring back is not worth parking

# As `np.record`, fields are attributes in plain Python too.
_HALF_EDGE = np.dtype(
    (
        np.record,
        [
            ("end", np.int64),  # an item of the other cluster, or none once the edge is deleted
            ("next", np.int64),
        ],
    )
)
_CLUSTER = np.dtype(
    (
        np.record,
        [
            ("first_item", np.int64),
            ("head", np.int64),  # of its list
            ("seen_by", np.int64),  # the last search that met it
            ("n_parked", np.int64),
            ("start", np.int64),  # of its heap in the pool
            ("capacity", np.int64),
            ("reach", np.float64),  # √(2s), for the largest neighbour that it has parked
            ("drift", np.float64),
            ("last_shift", np.float64),  # of its centroid; infinite if it has none, or never merged
        ],
    )
)


class ClusterGraph(NamedTuple):
    """Clusters, by slot, and the edges between them.

    Attributes:
        parent: (n,) Union-find, from an item to its cluster's slot.
        pool: All hubs' heaps. An entry has the height plus the drift when it was parked, the other
            cluster's first item, and the half-edge, whose `position` is none unless it is parked.
        n_pooled, n_searches: (1,) The entries of the pool given out, and the searches so far.
        found, found_cost: (n,) Scratch for the half-edges that a search measures.
    """

    halves: Array
    clusters: Array
    parent: Ints
    pool: Heap
    n_pooled: Ints
    n_searches: Ints
    found: Ints
    found_cost: Floats


def new_graph(edges: Edges, n: int) -> ClusterGraph:
    """Return the graph in which each item is a cluster."""
    halves, clusters = np.empty(2 * len(edges.low), _HALF_EDGE), np.zeros(n, _CLUSTER)
    halves["end"] = np.column_stack(edges).ravel()
    clusters["first_item"], clusters["head"], clusters["last_shift"] = np.arange(n), NONE, inf
    pool, counts = new_heap(0, len(halves)), np.zeros((2, 1), np.int64)
    pool.position[:] = NONE
    parent, found = np.arange(n, dtype=np.int32), np.empty(n, np.int64)
    graph = ClusterGraph(halves, clusters, parent, pool, counts[0], counts[1], found, np.empty(n))
    _list_halves(halves, clusters)
    return graph


@kernel
def _list_halves(halves: Array, clusters: Array) -> None:
    for half in range(len(halves)):
        _push(halves, clusters[halves[half ^ 1].end], half)


@helper
def has_room(graph: ClusterGraph) -> bool:
    """Return whether the pool has room for the largest heap that a search could need."""
    return bool(graph.n_pooled[0] + len(graph.halves) <= len(graph.pool.key))


def with_room(graph: ClusterGraph) -> ClusterGraph:
    """Return the graph with a larger pool, if it needs one. Unused entries are never touched."""
    if has_room(graph):
        return graph
    used = graph.n_pooled[0]
    pool = new_heap(2 * (used + len(graph.halves)))._replace(position=graph.pool.position)
    for new, old in zip(pool[:3], graph.pool[:3], strict=True):
        new[:used] = old[:used]
    return graph._replace(pool=pool)


@helper
def nearest_neighbor(
    graph: ClusterGraph, store: Centroids | Condensed, slot: int
) -> tuple[float, int, int]:
    """Return the least cost among a cluster's neighbours, its slot, and the edges visited."""
    halves, clusters, own = graph.halves, graph.clusters, graph.clusters[slot]
    graph.n_searches[0] += 1
    own.seen_by = graph.n_searches[0]
    least, first_item, nearest, n_found, n_visited = inf, len(clusters), slot, 0, 0
    while own.head != NONE or own.n_parked:
        if own.head == NONE:
            key, tie, half = entry_at(graph.pool, own.start)
            if key > least + own.drift or (key == least + own.drift and tie > first_item):
                break
            _unpark(graph, slot, half)
        half = own.head
        own.head, n_visited = halves[half].next, n_visited + 1
        if halves[half].end == NONE:
            continue
        other = halves[half].end = find(graph.parent, halves[half].end)
        if clusters[other].n_parked and graph.pool.position[half ^ 1] != NONE:
            _unpark(graph, other, half ^ 1)
        if clusters[other].seen_by == own.seen_by:
            halves[half ^ 1].end = NONE
            continue
        clusters[other].seen_by = own.seen_by
        cost = merge_cost(store, slot, other)
        graph.found[n_found], graph.found_cost[n_found] = half, cost
        n_found += 1
        if cost < least or (cost == least and clusters[other].first_item < first_item):
            least, first_item, nearest = cost, clusters[other].first_item, other
    if n_found + own.n_parked >= _HUB_DEGREE and own.last_shift < inf:
        n_found = _park_far_edges(graph, store.size, slot, n_found, least)
    for at in range(n_found):
        _push(halves, own, graph.found[at])
    return least, nearest, n_visited


@helper
def contract(graph: ClusterGraph, kept: int, absorbed: int, shift: float) -> None:
    """Move a cluster's edges to another, whose centroid has moved by `shift`."""
    union, part = graph.clusters[kept], graph.clusters[absorbed]
    graph.parent[absorbed] = kept
    union.first_item, union.last_shift = min(union.first_item, part.first_item), shift
    if union.n_parked:
        union.drift += union.reach * shift
    else:
        union.drift = union.reach = 0.0
    while part.n_parked:
        _unpark(graph, absorbed, graph.pool.item[part.start])
    while part.head != NONE:
        half = part.head
        part.head = graph.halves[half].next
        _push(graph.halves, union, half)


@helper
def _push(halves: Array, cluster: np.record, half: int) -> None:
    halves[half].next, cluster.head = cluster.head, half


@kernel
def _park_far_edges(
    graph: ClusterGraph, size: Floats, slot: int, n_found: int, least: float
) -> int:
    """Park those of the edges found that will not soon be the cheapest; return how many stay."""
    own, pool, n_left = graph.clusters[slot], graph.pool, 0
    if own.n_parked + n_found > own.capacity:
        start = graph.n_pooled[0]
        for at in range(own.n_parked):
            to = start + at
            pool.key[to], pool.tie[to], pool.item[to] = entry_at(pool, own.start + at)
        own.start, own.capacity = start, 2 * (own.n_parked + n_found)
        graph.n_pooled[0] += own.capacity
    heap = Heap(pool.key[own.start :], pool.tie[own.start :], pool.item[own.start :], pool.position)
    for at in range(n_found):
        half, cost = graph.found[at], graph.found_cost[at]
        other = graph.halves[half].end
        reach = max(own.reach, sqrt(2 * size[other]))
        is_far = cost >= least + _STEPS_AHEAD * reach * own.last_shift
        # One large neighbour would loosen the bound for all the small ones.
        if is_far and size[other] * size[other] <= 4 * size[slot]:
            sift_up(heap, own.n_parked, (cost + own.drift, graph.clusters[other].first_item, half))
            own.n_parked, own.reach = own.n_parked + 1, reach
        else:
            graph.found[n_left], n_left = half, n_left + 1
    return n_left


@kernel
def _unpark(graph: ClusterGraph, slot: int, half: int) -> None:
    """Move a half-edge from its cluster's heap to its list."""
    own, pool = graph.clusters[slot], graph.pool
    heap = Heap(pool.key[own.start :], pool.tie[own.start :], pool.item[own.start :], pool.position)
    sift_up(heap, pool.position[half], (-inf, own.first_item, half))
    own.n_parked -= 1
    remove_top(heap, own.n_parked)
    pool.position[half] = NONE
    _push(graph.halves, own, half)
