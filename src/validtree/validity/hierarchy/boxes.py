"""Verifying candidates a whole box of members at a time, by bisection.

If a box passes with its farthest possible member and its nearest possible outsider, so does every
point in it. If not, it is halved; a box of one point is the exact test. A large cluster that is
well apart thus costs a few searches, and none costs more than about four for each member.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.kdtree.box_bounds import (
    BoxBounds,
    BoxQuery,
    Cluster,
    RankedPoints,
    bounding_box,
    extreme_distance,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.validity.criterion import Criterion, passes
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates

_CLUSTERS_PER_TASK = 64
_MAX_HALVINGS = 64


class _Batch(NamedTuple):
    """Some `members` of the open `nodes`, grouped by their `owner`, a position in `nodes`."""

    nodes: Ints
    boxes: Floats
    owner: Ints
    members: Ints


def verify_by_boxes(candidates: Candidates, bounds: BoxBounds, criterion: Criterion) -> None:
    """Decide every open cluster."""
    nodes, (n, d) = candidates.open_nodes(), bounds.tree.points.shape
    if not len(nodes):
        return
    tree, boxes = candidates.tree, np.empty((len(nodes), 2, d))
    ranked, ends = bounds.ranked(tree.start[:n]), np.cumsum(tree.size[nodes])
    clusters = bounds.tree.points, candidates.order, tree.start[nodes], tree.size[nodes], boxes
    run_spans(_bound_clusters, len(nodes), _CLUSTERS_PER_TASK, clusters)

    def check(start: int, stop: int) -> None:
        """Check a stretch of the open clusters' members, laid end to end."""
        positions = np.arange(start, stop)
        owner = np.searchsorted(ends, positions, side="right")
        ranks = tree.start[nodes[owner]] + ends[owner] - positions - 1
        members = np.sort(owner * n + candidates.order[ranks]) % n  # near points come together
        batch, stops = _Batch(nodes, boxes, owner, members), np.empty(_MAX_HALVINGS, np.int64)
        _bisect(ranked, candidates, criterion, batch, bounds.new_query(), stops)

    run_spans(check, int(ends[-1]), bounds.queries_per_task, title="Validity")
    candidates.status[candidates.status == OPEN] = VALID


@kernel
def _bound_clusters(
    clusters: tuple[Floats, Ints, Ints, Ints, Floats], first: int, stop: int
) -> None:
    """Fill in the bounding boxes of some clusters."""
    points, order, start, size, boxes = clusters
    for k in range(first, stop):
        bounding_box(points, order[start[k] : start[k] + size[k]], boxes[k])


@kernel
def _bisect(
    ranked: RankedPoints,
    candidates: Candidates,
    criterion: Criterion,
    batch: _Batch,
    query: BoxQuery,
    stops: Ints,
) -> None:
    """Refute each cluster that one of the batch's members fails.

    `stops` is a stack of the ends of the runs of members still to pass; the next starts at `first`.
    """
    (nodes, boxes, owner, members), tree = batch, candidates.tree
    first = depth = 0
    while first < len(members):
        if depth == 0:
            stops[0], depth = first + 1, 1
            while stops[0] < len(members) and owner[stops[0]] == owner[first]:
                stops[0] += 1
        node, run = nodes[owner[first]], members[first : stops[depth - 1]]
        cluster = Cluster(tree.start[node], tree.start[node] + tree.size[node], boxes[owner[first]])
        separation = candidates.height[tree.parent[node]]
        if candidates.status[node] == INVALID:
            first, depth = stops[0], 0
        elif _all_pass(ranked, criterion, cluster, separation, run, query):
            first, depth = stops[depth - 1], depth - 1
        elif len(run) == 1:
            candidates.status[node] = INVALID
        else:
            stops[depth], depth = first + len(run) // 2, depth + 1


@helper
def _all_pass(
    ranked: RankedPoints,
    criterion: Criterion,
    cluster: Cluster,
    separation: float,
    members: Ints,
    query: BoxQuery,
) -> bool:
    """Return whether the bounds of these members' box show that all of them pass."""
    bounding_box(ranked.tree.points, members, query.box)
    hardest = members[0]
    if len(criterion.slack):
        for member in members:
            if criterion.slack[member] > criterion.slack[hardest]:
                hardest = member
    inner, outer = -np.inf, separation  # no outsider is nearer, and that is often enough
    for inside in True, False:  # a loop, so that the search is compiled once
        found = extreme_distance(ranked, cluster, query, inside)
        inner, outer = (found, outer) if inside else (inner, found)
        if passes(criterion, hardest, inner, outer):
            return True
        if criterion.is_global:
            break
    return False
