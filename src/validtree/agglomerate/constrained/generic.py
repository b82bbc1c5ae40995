"""The generic linkage algorithm (Müllner, 2011), on the edges of a graph of clusters.

A merge can make a close cluster into a neighbour, so no method is reducible under a constraint, and
the closest pair must be taken each time. A heap holds each cluster's last search. An edge's cost
changes only when one of its clusters merges, and that one then searches. So every edge is at or
above the key of one of its ends, and the top is the closest pair unless its candidate has changed.

With m edges and clusters of few neighbours each, this takes O(m + n log n) costs and heap steps.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from validtree.agglomerate.constrained.adjacency import (
    NONE,
    ClusterGraph,
    contract,
    has_room,
    nearest_neighbor,
    new_graph,
    with_room,
)
from validtree.agglomerate.constrained.connectivity import Edges
from validtree.agglomerate.constrained.stores import BY_RULE, Centroids, Condensed, merge_into
from validtree.agglomerate.matrix.by_rule import Update
from validtree.agglomerate.merge_log import MergeLog, new_log, record
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar
from validtree.structures.heap import Heap, entry_at, sift_down, sift_up

_NUMBERS_PER_CALL = 2**20
_LAST = np.iinfo(np.int64).max


class _Queue(NamedTuple):
    """Slots by the cost with their candidates, and then by the two first items.

    A cluster that has yet to search comes first, and an inactive slot last.

    Attributes:
        candidate, candidate_size: (n,) The nearest neighbour at the last search, and its size then.
    """

    heap: Heap
    candidate: Ints
    candidate_size: Floats


def merge_neighbors(
    edges: Edges, store: Centroids | Condensed, update: Update | None = None
) -> SpanningTree:
    """Return the merges in their order, each between two first items. The graph is connected."""
    n = len(store.size)
    graph, log = new_graph(edges, n), new_log(BY_RULE, n)
    heap = Heap(np.full(n, -inf), np.full(n, NONE), np.arange(n), np.arange(n))
    queue = _Queue(heap, np.arange(n), np.zeros(n))
    if isinstance(store, Centroids):
        max_merges, max_edges = n, 1 + _NUMBERS_PER_CALL // store.centroid.shape[1]
    else:
        max_merges, max_edges = 1 if update else 1 + _NUMBERS_PER_CALL // n, _NUMBERS_PER_CALL
    size = store.size.copy()
    with progress_bar("Linkage", n - 1) as bar:
        while (before := log.done[0]) < n - 1:
            graph = with_room(graph)
            _merge_closest(graph, store, queue, log, min(before + max_merges, n - 1), max_edges)
            if update and isinstance(store, Condensed) and log.done[0] > before:
                _apply_rule(update, store, size, log.low[before], log.high[before])
            bar.advance(log.done[0] - before)
    return SpanningTree(log.low, log.high, log.cost)


@kernel
def _merge_closest(
    graph: ClusterGraph,
    store: Centroids | Condensed,
    queue: _Queue,
    log: MergeLog,
    goal: int,
    max_edges: int,
) -> None:
    """Go on until the log has `goal` merges, or `max_edges` are visited, or the pool is full."""
    clusters, size, heap, n = graph.clusters, store.size, queue.heap, len(store.size)
    while log.done[0] < goal and max_edges > 0 and has_room(graph):
        cost, tie, slot = entry_at(heap, 0)
        other = queue.candidate[slot]
        if tie == NONE or size[other] != queue.candidate_size[slot]:
            cost, other, n_visited = nearest_neighbor(graph, store, slot)
            queue.candidate[slot], queue.candidate_size[slot] = other, size[other]
            first, second = clusters[slot].first_item, clusters[other].first_item
            at, entry = 0, (cost, min(first, second) * n + max(first, second), slot)
            max_edges -= n_visited
        else:
            record(log, clusters[slot].first_item, clusters[other].first_item, cost)
            kept, absorbed = min(slot, other), max(slot, other)
            if clusters[absorbed].n_parked > clusters[kept].n_parked:
                kept, absorbed = absorbed, kept
            contract(graph, kept, absorbed, merge_into(store, kept, absorbed))
            size[kept], size[absorbed] = size[kept] + size[absorbed], 0.0
            sift_up(heap, heap.position[kept], (-inf, NONE, kept))
            at, entry = heap.position[absorbed], (inf, _LAST, absorbed)
        sift_down(heap, n, at, entry)


def _apply_rule(update: Update, store: Condensed, size: Floats, kept: int, absorbed: int) -> None:
    """Update the matrix, and the sizes from before the merge. A slot is its first item here."""
    others = np.flatnonzero(store.size)
    others = others[others != kept]
    own, gone = (
        store.offsets[np.minimum(slot, others)] + np.maximum(slot, others)
        for slot in (kept, absorbed)
    )
    values, n1, n2 = store.values, float(size[kept]), float(size[absorbed])
    d12 = values[store.offsets[kept] + absorbed]
    values[own] = update(d12, values[own], values[gone], n1, n2, size[others])
    size[kept] += n2
