"""Ward, centroid and median linkage of points in linear memory, from the clusters' centres.

The work goes in stages, each on a fresh k-d tree of the clusters that are left. A union stays in
the place of one of its parts, and the boxes above that place grow to hold it.

Under Ward's rule a union is never cheaper to join than both of its parts, so two clusters that are
each other's cheapest partner can merge at any time: whole rounds of them do. Under the other rules,
and on chains, where rounds would be many and small, the cheapest pair merges, one at a time.
"""

from typing import Any

import numpy as np

from validtree.agglomerate.centroids.nearest import (
    Clusters,
    ScreenedSearch,
    TreeSearch,
    cost_of,
    has_many_dimensions,
    partner_in_tree,
    search_for,
    steps_per_call,
)
from validtree.agglomerate.duplicates import merge_repeats
from validtree.agglomerate.lance_williams import WARD, share
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log, record
from validtree.data.numbers import is_sparse
from validtree.neighbors.kdtree.search import Stack, new_stack
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree, build
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar
from validtree.runtime.progress import Bar
from validtree.runtime.simd.vector import WIDTH, maximum, minimum
from validtree.structures.heap import Entry, Heap, entry_at, new_heap, remove_top, sift_down

Search = TreeSearch | ScreenedSearch

_FEW = 64
_SEARCHES_PER_MERGE = 64  # rounds go on while they cost less than this, on the whole


def merge_centres(values: Any, method: int) -> Floats:
    """The linkage matrix of a table of points, dense or sparse."""
    n, d = values.shape
    require_memory(
        8 * n * (3 * d + 24), f"This linkage of {n:,} points", "Work on a sample of the items."
    )
    values = values.toarray() if is_sparse(values) else values
    # Centres round relative to their distance from the origin. A median point keeps integers whole.
    origin = np.quantile(values[:: 1 + n // 1000], 0.5, axis=0, method="lower")
    log = new_log(method, n)
    clusters = _distinct(np.subtract(values, origin, dtype=np.float64, order="C"), log)
    with progress_bar("Linkage", len(clusters.size) - 1) as bar, single_threaded_blas():
        while len(clusters.size) > 1:
            clusters = _stage(clusters, log, bar)
    edges = cheapest_first(log) if method == WARD else SpanningTree(log.low, log.high, log.cost)
    return linkage_along(edges._replace(length=np.sqrt(edges.length)))


def _distinct(points: Floats, log: MergeLog) -> Clusters:
    """Merge equal points beforehand: among them, a search could rule out nothing."""
    points += 0.0  # −0.0 becomes 0.0, so that equal rows are equal bytes
    item, count = merge_repeats(points, log)
    points, size = points if len(item) == len(points) else points[item], count.astype(np.float64)
    weight = size.copy() if log.method == WARD else np.ones(len(size))
    return Clusters(points, size, weight, item, np.zeros(len(size)))


def _stage(clusters: Clusters, log: MergeLog, bar: Bar) -> Clusters:
    """Merge until at most half of the clusters are left, and return those."""
    n, d = clusters.centre.shape
    tree, order = build(clusters.centre, 16 if d <= 2 else 32)
    clusters = Clusters._make([tree.points, *(column[order] for column in clusters[1:])])
    search = search_for(tree, clusters)
    screened = isinstance(search, ScreenedSearch)
    goal = len(log.cost) + 1 - n // 2
    if log.method == WARD:
        # A screen does not age as the tree does, so its rounds need no fresh start.
        _merge_in_rounds(tree, clusters, search, log, len(log.cost) if screened else goal, bar)
    if log.done[0] < goal:
        _merge_in_turn(tree, clusters, search, log, goal, bar)
    return clusters.take(np.flatnonzero(clusters.size))


def _merge_in_rounds(
    tree: KDTree, clusters: Clusters, search: Search, log: MergeLog, goal: int, bar: Bar
) -> None:
    """Merge mutual partners until the log reaches `goal`, or the rounds no longer pay."""
    n, d = clusters.centre.shape
    live, partner, cost, known = np.arange(n), np.arange(n), np.zeros(n), np.zeros(n, bool)
    # In many dimensions most clusters have one of a few hubs for partner, and answers soon go out
    # of date. So a round asks about a share of the clusters only.
    credit, asking = 2 * n, 1 / 16 if has_many_dimensions(clusters) else 1.0
    while credit > 0 and log.done[0] < goal:
        asked = live[~known[live]]
        if len(asked) > (quota := max(_FEW, int(asking * len(live)))):
            # First those that someone has for partner, and then those that were cheapest.
            urgency = np.where(np.isin(asked, partner[known]), -1.0, cost[asked])
            asked = asked[np.argsort(urgency, kind="stable")[:quota]]
        (partner[asked], cost[asked]), known[asked] = search.partners(asked), True

        other = partner[live]
        first = live[(partner[other] == live) & (live < other) & known[live] & known[other]]
        _unite_all(tree, clusters, log, first, partner[first])
        merged = np.zeros(n, bool)
        merged[first] = merged[partner[first]] = True
        known &= ~merged[partner]
        live = live[clusters.size[live] > 0]
        # In searches, of which a round's bookkeeping costs as much as one for every d clusters.
        credit += _SEARCHES_PER_MERGE * (len(first) - 2) - len(asked) - len(live) // d
        bar.advance(len(first))


def _merge_in_turn(
    tree: KDTree, clusters: Clusters, search: Search, log: MergeLog, goal: int, bar: Bar
) -> None:
    """Merge the cheapest pair, again and again, until the log reaches `goal`."""
    live = np.flatnonzero(clusters.size)
    heap, length = new_heap(len(live)), len(live)
    partner = np.empty(len(clusters.size), np.int64)
    partner[live] = search.partners(live)[0]
    _fill_heap(clusters, live, partner, heap)
    shared = tree, clusters, clusters.weight.min(), new_stack(), log
    while (before := log.done[0]) < goal:
        length = _advance(*shared, heap, length, partner, goal, steps_per_call(clusters))
        bar.advance(log.done[0] - before)


@kernel
def _advance(
    tree: KDTree,
    clusters: Clusters,
    lightest: float,
    stack: Stack,
    log: MergeLog,
    heap: Heap,
    length: int,
    partner: Ints,
    goal: int,
    steps: int,
) -> int:
    """Take some entries from the heap; return its new length.

    A cluster's entry bounds its cost with all that were there at its last search, so of any two
    clusters, the one searched later covers the pair. An entry that is still true is the cheapest.
    """
    for _ in range(steps):
        place = heap.item[0]
        if clusters.size[place] == 0:
            length -= 1
            remove_top(heap, length)
            continue
        other = partner[place]
        if clusters.size[other] and entry_at(heap, 0) == _entry_for(clusters, place, other):
            _unite(tree, clusters, log, place, other)
            if log.done[0] == goal:
                break
        partner[place] = partner_in_tree(tree, clusters, lightest, stack, place)[0]
        sift_down(heap, length, 0, _entry_for(clusters, place, partner[place]))
    return length


@kernel
def _fill_heap(clusters: Clusters, live: Ints, partner: Ints, heap: Heap) -> None:
    for at in range(len(live) - 1, -1, -1):
        sift_down(heap, len(live), at, _entry_for(clusters, live[at], partner[live[at]]))


@helper
def _entry_for(clusters: Clusters, place: int, partner: int) -> Entry:
    one, two = clusters.item[place], clusters.item[partner]
    return cost_of(clusters, place, partner), min(one, two) << 32 | max(one, two), place


@kernel
def _unite_all(tree: KDTree, clusters: Clusters, log: MergeLog, first: Ints, second: Ints) -> None:
    for at in range(len(first)):
        _unite(tree, clusters, log, first[at], second[at])


@kernel
def _unite(tree: KDTree, clusters: Clusters, log: MergeLog, kept: int, freed: int) -> None:
    centre, size, weight, item, formed = clusters
    cost = cost_of(clusters, kept, freed)
    if log.method == WARD:
        cost = max(cost, formed[kept], formed[freed])  # lest rounding sort it before its parts
        weight[kept] += weight[freed]
    record(log, item[kept], item[freed], cost)
    start, end = (kept, freed) if item[kept] < item[freed] else (freed, kept)
    pull = share(log.method, size[end], size[start])
    for f in range(centre.shape[1]):
        centre[kept, f] = centre[start, f] + pull * (centre[end, f] - centre[start, f])
        tree.blocks[kept >> 3, f, kept & 7] = centre[kept, f]
    tree.blocks[freed >> 3, 0, freed & 7] = np.nan
    size[kept], size[freed] = size[kept] + size[freed], 0
    item[kept], formed[kept] = item[start], cost
    _widen_boxes(tree, kept)


@helper
def _widen_boxes(tree: KDTree, place: int) -> None:
    cell = place // tree.cells.leaf_size
    while cell != NO_CELL:
        group, lane = divmod(cell, WIDTH)
        for f, value in enumerate(tree.points[place]):
            tree.low[group, f, lane] = minimum(value, tree.low[group, f, lane])
            tree.high[group, f, lane] = maximum(value, tree.high[group, f, lane])
        cell = tree.cells.parent[group]
