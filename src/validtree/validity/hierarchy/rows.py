"""Verifying clusters by rows of distances, in O(n²) however deep they nest.

A row's `LevelExtremes` give its item's in(x) and out(x) in all its clusters. Passes go from cheap
to dear, each over the items that the last left undecided: the inside of the clusters, by bounds,
unless that is most of a row; whole rows, by bounds; whole rows, exactly.
"""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.level_extremes import (
    ExtremesBounds,
    ExtremesQuery,
    ExtremesReader,
)
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import maximum, minimum
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.traversal import contract, max_up
from validtree.validity.criterion import Criterion, failing, passes
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates

_SAMPLED_ROWS = 32


class _OpenClusters(NamedTuple):
    """The tree of the open candidates.

    Attributes:
        node: Each node's position in `status`.
        separation: Each node's least distance from a member to an outsider.
    """

    tree: LeafIntervals
    node: Ints
    separation: Floats
    status: Ints


def verify_by_diameters(candidates: Candidates, index: NeighborIndex, criterion: Criterion) -> None:
    """Accept the open clusters whose diameter passes, if the index finds diameters quickly."""
    if not len(candidates.open_nodes()):
        return
    (tree, node, separation, status), n = _open_clusters(candidates), len(candidates.order)
    passing = separation.clip(-1e300, 1e300)  # to be just under the least diameter that fails
    passing -= 1.01 * (criterion.margin + criterion.rtol * abs(passing))
    passing = np.nextafter(passing, -np.inf)
    passing[:n], passing[-1] = -np.inf, np.inf
    at_least = max_up(tree.parent, passing)
    if (diameter := index.diameters(tree, at_least)) is None:
        return
    # Only matrices come this far. They have no slack, so any item stands for all.
    fails = failing(criterion, np.zeros_like(node), diameter, separation)
    refuted = criterion.is_global & (diameter > at_least)
    status[node[n:-1]] = np.where(fails, np.where(refuted, INVALID, OPEN), VALID)[n:-1]


def verify_by_rows(candidates: Candidates, reader: ExtremesReader, criterion: Criterion) -> None:
    """Decide every open cluster."""
    status, n = candidates.status, len(candidates.order)

    def read(items: Ints, whole_rows: bool, exact: bool, max_rows: int = n) -> Ints:
        """Refute what the rows of so many of these items can; return those still undecided."""
        if not len(items) or not (status == OPEN).any():
            return items[:0]
        clusters = _open_clusters(candidates)
        tree = clusters.tree
        items = items[tree.parent[items] != len(tree.parent) - 1]
        if not len(items):
            return np.empty(0, np.intp)
        items = np.ascontiguousarray(items[:: -(-len(items) // max_rows)])
        undecided: list[Ints] = reader.read_extremes(
            ExtremesQuery(tree, tree.order(), items, whole_rows, exact),
            lambda bounds: _apply_bounds(clusters, criterion, bounds, whole_rows),
        )
        return np.sort(np.concatenate(undecided))

    items = np.arange(n)
    # A few rows refute most of the large clusters that the probes missed.
    read(items, whole_rows=False, exact=False, max_rows=_SAMPLED_ROWS)
    if candidates.tree.size[status == OPEN].max(initial=0) <= n // 2:
        items = read(items, whole_rows=False, exact=False)
    for exact in False, True:
        items = read(items, whole_rows=not criterion.is_global, exact=exact)
    status[status == OPEN] = VALID


def _open_clusters(candidates: Candidates) -> _OpenClusters:
    """Return the tree of the open clusters, in the order that an `ExtremesQuery` asks for."""
    n, status = len(candidates.order), candidates.status
    parent, node = contract(candidates.tree.parent, n, status == OPEN)
    sequence = np.r_[len(parent) - 1 : n - 1 : -1, 0:n]
    tree = LeafIntervals.from_parents(parent, candidates.tree.size[node], sequence)
    return _OpenClusters(tree, node, candidates.separation(node), status)


def _apply_bounds(
    clusters: _OpenClusters, criterion: Criterion, bounds: ExtremesBounds, whole_rows: bool
) -> Ints:
    """Refute the clusters that fail even at best; return the items that pass only at best."""
    undecided, outer = np.zeros(len(bounds.items), bool), np.empty((2, bounds.low.nearest.shape[1]))
    _test_levels(clusters, criterion, bounds, whole_rows, outer, undecided)
    return np.compress(undecided, bounds.items)


@kernel
def _test_levels(
    clusters: _OpenClusters,
    criterion: Criterion,
    bounds: ExtremesBounds,
    whole_rows: bool,
    outer: Floats,
    undecided: Bools,
) -> None:
    """Go inwards through an item's levels to bound out(x), and then outwards to bound in(x)."""
    (items, low, high), parent = bounds, clusters.tree.parent
    for r in range(len(items)):
        item, outermost, n_clusters = items[r], np.uint64(items[r]), 0
        while parent[outermost] != len(parent) - 1:
            outermost, n_clusters = np.uint64(parent[outermost]), n_clusters + 1
        outer_low = outer_high = np.inf
        for level in range(n_clusters, 0, -1):
            was_read = whole_rows or level < n_clusters
            nearest = low.nearest[r, level] if was_read else clusters.separation[outermost]
            outer[0, level - 1] = outer_low = minimum(nearest, outer_low)
            outer[1, level - 1] = outer_high = minimum(high.nearest[r, level], outer_high)
        node, inner_low, inner_high = np.uint64(item), -np.inf, -np.inf
        for level in range(n_clusters):
            node = np.uint64(parent[node])
            inner_low = maximum(low.farthest[r, level], inner_low)
            inner_high = maximum(high.farthest[r, level], inner_high)
            outer_low = outer_high = clusters.separation[node]
            if not criterion.is_global:
                outer_low, outer_high = maximum(outer[0, level], outer_low), outer[1, level]
            if not passes(criterion, item, inner_high, outer_low):
                if passes(criterion, item, inner_low, outer_high):
                    undecided[r] = True
                else:
                    clusters.status[clusters.node[node]] = INVALID
