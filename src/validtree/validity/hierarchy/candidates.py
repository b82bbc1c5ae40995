"""The clusters that may be valid, and the cheap tests that settle nearly all of them.

A valid cluster is connected by steps shorter than any that leave it, so it is a node of the
single-linkage tree. Only comparisons build that tree, so rounding cannot lose one.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import Lists, SpanningTree
from validtree.neighbors.spanning import single_linkage_tree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.vector import prefetch
from validtree.tree.traversal import first_item, inverse, sum_down
from validtree.validity.criterion import Criterion, failing, passes

INVALID, OPEN, VALID = 0, 1, 2
_ITEMS_PER_TASK = 2**16
_AHEAD = 8  # items, when prefetching their ancestors
_PROBES_PER_ITEM = 4
_ROUNDING = 1 + 1e-6  # far more than a computed distance can break the triangle inequality by
_PROBES = (0.0, 1.0, 0.5, 0.25)  # places in a cluster's run of items


class Candidates(NamedTuple):
    """The single-linkage tree. A node's items are `order[start[node]:][:size[node]]`.

    Attributes:
        height: The node's longest step. Its parent's is its distance to the nearest outsider.
        gate: The member at that distance.
        status: `INVALID`, `OPEN` or `VALID`. Threads only ever lower it to `INVALID`.
    """

    parent: Ints
    size: Ints
    gate: Ints
    start: Ints
    order: Ints
    height: Floats
    status: Ints


def candidates_from(edges: SpanningTree) -> Candidates:
    n, (parent, size, gate, start) = len(edges.length) + 1, single_linkage_tree(edges)
    start = sum_down(parent, start)
    height = np.concatenate([np.full(n, -np.inf), edges.length])
    status = np.full(len(parent), OPEN, np.int8)
    status[:n] = status[-1] = INVALID  # always in the tree, so never in question
    return Candidates(parent, size, gate, start, inverse(start[:n]), height, status)


def settle_by_lists(candidates: Candidates, lists: Lists, criterion: Criterion) -> None:
    """Decide the clusters that fit in their members' lists, and refute most of the others."""
    n, status = len(candidates.order), candidates.status
    run_spans(_walk_lists, n, _ITEMS_PER_TASK, candidates, lists, criterion)
    if np.isnan(lists.rest):
        run_spans(_close_by_lists, n - 1, _ITEMS_PER_TASK, candidates, lists, len(lists.index) // n)
    else:  # nothing is farther than an unlisted pair, so no valid cluster holds one
        fits = candidates.size <= 1 + first_item(candidates.parent, np.diff(lists.bounds))
        status[:] = np.where(fits & (status == OPEN), VALID, INVALID)


def refute_by_probes(candidates: Candidates, route: NeighborIndex, criterion: Criterion) -> None:
    """A cluster is invalid if some member is about as far from its gate as the nearest outsider."""
    parent, size, gate, start, order, height, status = candidates
    nodes = np.flatnonzero(status == OPEN)
    for place in _PROBES:
        members = order[start[nodes] + (place * (size[nodes] - 1)).astype(np.intp)]
        gates = gate[nodes].astype(np.intp)
        far = failing(criterion, gates, route.pairs(gates, members), height[parent[nodes]])
        far &= members != gates
        status[nodes[far]] = INVALID
        nodes = nodes[~far]


def settle_by_radius(candidates: Candidates, route: NeighborIndex, criterion: Criterion) -> None:
    """Probe with every member. Under a metric, that also accepts clusters that lie far apart."""
    parent, size, gate, start, order, height, status = candidates
    nodes = np.flatnonzero(status == OPEN)
    nodes = nodes[:: 1 + size[nodes].sum() // (_PROBES_PER_ITEM * len(order))]
    if not len(nodes):
        return
    owner, ends = np.repeat(np.arange(len(nodes)), size[nodes]), np.cumsum(size[nodes])
    members = order[np.arange(ends[-1]) + (start[nodes] + size[nodes] - ends)[owner]]
    gates = gate[nodes].astype(np.intp)
    reach = np.where(members == gates[owner], -np.inf, route.pairs(gates[owner], members))
    radius, way_out = np.maximum.reduceat(reach, ends - size[nodes]), height[parent[nodes]]
    if np.isfinite(route.stretch):
        diameter = route.stretch * _ROUNDING * radius
        status[nodes] = VALID
        status[nodes[owner[failing(criterion, members, diameter[owner], way_out[owner])]]] = OPEN
    status[nodes[failing(criterion, gates, radius, way_out)]] = INVALID


@kernel
def _walk_lists(
    candidates: Candidates, lists: Lists, criterion: Criterion, first: int, stop: int
) -> None:
    """A valid cluster of s items is each member with the first s − 1 of its list."""
    parent, size, _, start, _, height, status = candidates
    complete = not np.isnan(lists.rest)
    for item in range(first, stop):
        soon = parent[min(item + _AHEAD, stop - 1)]
        prefetch(size, soon)
        prefetch(start, soon)
        prefetch(parent, parent[min(item + 2 * _AHEAD, stop - 1)])
        prefetch(size, parent[soon])
        at, end = lists.bounds[item], lists.bounds[item + 1]
        lowest = highest = start[item]
        node = parent[item]
        while node != len(parent) - 1:
            last = lists.bounds[item] + size[node] - 1
            if last > end or (last == end and not complete):
                break
            while at < last:
                rank = start[lists.index[at]]
                lowest, highest = min(lowest, rank), max(highest, rank)
                at += 1
            outer = lists.distance[last] if last < end else lists.rest
            if criterion.is_global:
                outer = height[parent[node]]
            inside = lowest >= start[node] and highest < start[node] + size[node]
            if not (inside and passes(criterion, item, lists.distance[last - 1], outer)):
                status[node] = INVALID
            node = parent[node]


@kernel
def _close_by_lists(candidates: Candidates, lists: Lists, k: int, first: int, stop: int) -> None:
    """A larger cluster fails if an outsider is among its gate's k nearest: some member is not."""
    parent, size, gate, _, order, height, status = candidates
    for node in range(len(order) + first, len(order) + stop):
        if status[node] == OPEN:
            way_out = height[parent[node]]
            if size[node] <= k:
                status[node] = VALID
            elif way_out <= height[node] or way_out <= lists.distance[gate[node] * k + k - 1]:
                status[node] = INVALID
