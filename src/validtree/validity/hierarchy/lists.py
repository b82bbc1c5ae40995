"""Verifying candidates by the neighbour lists, in time linear in the lists' length.

A valid cluster of s items is each of its members together with the first s − 1 of that member's
list. So lists of k decide every cluster of up to k items, and complete lists decide all.
"""

import numpy as np

from validtree.neighbors.lists import NeighborLists
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import prefetch
from validtree.tree.traversal import min_over_items
from validtree.validity.criterion import Criterion, passes
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates

_ITEMS_PER_TASK = 2**16
_PREFETCH_ITEMS = 8


def verify_by_lists(candidates: Candidates, lists: NeighborLists, criterion: Criterion) -> None:
    """Decide the clusters that fit in their members' lists, and refute most of the others."""
    tree, n, status = candidates.tree, len(candidates.order), candidates.status
    run_spans(_refute_listed, n, _ITEMS_PER_TASK, candidates, lists, criterion)
    if np.isnan(lists.unlisted):
        run_spans(_decide_by_size, n - 1, _ITEMS_PER_TASK, candidates, lists, len(lists.index) // n)
    else:  # nothing is farther than an unlisted pair, so no valid cluster holds one
        shortest_list = min_over_items(tree.parent, np.diff(lists.indptr))
        status[:] = np.where((tree.size <= 1 + shortest_list) & (status == OPEN), VALID, INVALID)


@kernel
def _refute_listed(
    candidates: Candidates, lists: NeighborLists, criterion: Criterion, first: int, stop: int
) -> None:
    """Refute the clusters that fit in these items' lists, and that the lists contradict."""
    parent, size, start = candidates.tree
    complete = not np.isnan(lists.unlisted)
    for item in range(first, stop):
        soon = parent[min(item + _PREFETCH_ITEMS, stop - 1)]
        prefetch(size, soon)
        prefetch(start, soon)
        prefetch(parent, parent[min(item + 2 * _PREFETCH_ITEMS, stop - 1)])
        prefetch(size, parent[soon])
        at, end = lists.indptr[item], lists.indptr[item + 1]
        lowest = highest = start[item]
        node = parent[item]
        while node != len(parent) - 1:
            last = lists.indptr[item] + size[node] - 1
            if last > end or (last == end and not complete):
                break
            while at < last:
                rank = start[lists.index[at]]
                lowest, highest = min(lowest, rank), max(highest, rank)
                at += 1
            outer = lists.distance[last] if last < end else lists.unlisted
            if criterion.is_global:
                outer = candidates.height[parent[node]]
            inside = lowest >= start[node] and highest < start[node] + size[node]
            if not (inside and passes(criterion, item, lists.distance[last - 1], outer)):
                candidates.status[node] = INVALID
            node = parent[node]


@kernel
def _decide_by_size(
    candidates: Candidates, lists: NeighborLists, k: int, first: int, stop: int
) -> None:
    """Accept the open clusters of up to k items, which every member's list has confirmed.

    A larger one fails if an outsider is among its endpoint's k nearest, since some member is not.
    """
    tree, order, height, endpoint, status = candidates
    for node in range(len(order) + first, len(order) + stop):
        if status[node] == OPEN:
            separation = height[tree.parent[node]]
            if tree.size[node] <= k:
                status[node] = VALID
            elif separation <= height[node] or (
                separation <= lists.distance[endpoint[node] * k + k - 1]
            ):
                status[node] = INVALID
