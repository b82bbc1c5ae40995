"""Each cluster's cheapest partner, for clusters that are given by their centres.

Merging clusters of weights a and b costs `2ab / (a + b)` times the squared distance of their
centres. Ward's weights are the sizes; for centroid and median linkage they are all 1. Of equal
partners, the one with the earlier first item wins. Both searches here agree to the bit.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from validtree.data.metrics.kernels import PLAIN, Squares
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.gemm_bounds import DenseGemmBounds
from validtree.neighbors.kdtree.search import Stack, new_stack, push
from validtree.neighbors.kdtree.tree import NO_CELL, KDTree
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_all, run_spans, spans
from validtree.runtime.simd.vector import (
    WIDTH,
    Vector,
    broadcast,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
)

_SCREEN_SIDE = 1024
_TRIALS = 16
_FEATURES_PER_TASK = 2**28  # if no search could skip anything


class Clusters(NamedTuple):
    """Indexed by place. `item` is a cluster's first, and `formed` the cost at which it was made.

    A place whose cluster has been merged away has size 0.
    """

    centre: Floats
    size: Floats
    weight: Floats
    item: Ints
    formed: Floats

    def take(self, places: Array) -> "Clusters":
        return Clusters._make(column.take(places, axis=0) for column in self)


@helper
def factor(weight: float, other: Vector) -> Vector:
    return 2 * weight * other / (weight + other)


@helper
def cost_of(clusters: Clusters, first: int, second: int) -> float:
    one, two, total = clusters.centre[first], clusters.centre[second], 0.0
    for f in range(len(one)):
        total += (one[f] - two[f]) * (one[f] - two[f])
    return float(factor(clusters.weight[first], clusters.weight[second]) * total)


@helper
def _beats(clusters: Clusters, cost: float, place: int, best: float, holder: int) -> bool:
    return cost < best or (cost == best and clusters.item[place] < clusters.item[holder])


def has_many_dimensions(clusters: Clusters) -> bool:
    n, d = clusters.centre.shape
    return bool(d > np.log2(n) - 3 and n > 256)


def search_for(tree: KDTree, clusters: Clusters) -> "TreeSearch | ScreenedSearch":
    """The tree, unless it rules out too little and products can tell near centres apart."""
    search, d = TreeSearch(tree, clusters), clusters.centre.shape[1]
    # Nanoseconds for a pair: in a leaf of the tree, and by matrix products.
    if has_many_dimensions(clusters) and search.scanned_share() * (2 + d / 3) > 0.9 + d / 40:
        screened = ScreenedSearch(clusters)
        return screened if screened.is_sharp else search
    return search


def steps_per_call(clusters: Clusters) -> int:
    """How many tree searches are sure to end within a fraction of a second."""
    return max(16, _FEATURES_PER_TASK // clusters.centre.size)


class TreeSearch:
    """For few dimensions, thin shapes and separate groups: a k-d tree of the centres."""

    def __init__(self, tree: KDTree, clusters: Clusters) -> None:
        self._tree, self._clusters = tree, clusters

    def partners(self, queries: Ints) -> tuple[Ints, Floats]:
        return self._search(queries)[:2]

    def scanned_share(self) -> float:
        """The share of the clusters that a search looks at, judged by a few."""
        n = len(self._clusters.size)
        queries = np.arange(0, n, 1 + n // _TRIALS)
        return self._search(queries)[2] * self._tree.cells.leaf_size / len(queries) / n

    def _search(self, queries: Ints) -> tuple[Ints, Floats, int]:
        places, costs = np.empty(len(queries), np.int64), np.empty(len(queries))
        shared = self._tree, self._clusters, self._clusters.weight.min()

        def search(start: int, stop: int) -> int:
            part = slice(start, stop)
            return _search_each(*shared, new_stack(), queries[part], places[part], costs[part])

        d = self._clusters.centre.shape[1]
        step = max(min(steps_per_call(self._clusters), 1 + len(queries) // 8), 2**15 >> d, 16)
        return places, costs, sum(run_spans(search, len(queries), step))


@kernel
def _search_each(
    tree: KDTree,
    clusters: Clusters,
    lightest: float,
    stack: Stack,
    queries: Ints,
    places: Ints,
    costs: Floats,
) -> int:
    leaves = 0
    for at, query in enumerate(queries):
        places[at], costs[at], scanned = partner_in_tree(tree, clusters, lightest, stack, query)
        leaves += scanned
    return leaves


@kernel
def partner_in_tree(
    tree: KDTree, clusters: Clusters, lightest: float, stack: Stack, query: int
) -> tuple[int, float, int]:
    """The partner, its cost, and the leaves scanned. No cluster weighs less than `lightest`."""
    cells, least_factor = tree.cells, factor(clusters.weight[query], lightest)
    own, holder, best, leaves = query // cells.leaf_size, query, np.inf, 0
    stack.cell[0], stack.bound[0], height = own, 0.0, 1
    while height or own != NO_CELL:
        if height:
            height -= 1
            cell = stack.cell[height]
            first, mask = cells.first_child[cell], -1
            if stack.bound[height] > best:
                continue
            if first == NO_CELL:
                holder, best = _scan_leaf(
                    tree, clusters, least_factor, stack.lanes, query, cell, holder, best
                )
                leaves += 1
                continue
        else:
            first, mask = own & -WIDTH, ~(1 << (own & (WIDTH - 1)))
            own = cells.parent[own >> 3]
        bounds = least_factor * _to_boxes(tree, clusters.centre[query], first)
        height = push(stack, height, first, bounds, mask & (bounds <= best) & (bounds < np.inf))
    return holder, best, leaves


@helper
def _to_boxes(tree: KDTree, point: Floats, first_cell: int) -> Vector:
    total = broadcast(0.0)
    for f in range(len(point)):
        at, here = first_cell * len(point) + f * WIDTH, broadcast(point[f])
        gap = here - minimum(maximum(here, load(tree.low, at)), load(tree.high, at))
        total = total + gap * gap
    return total


@helper
def _scan_leaf(
    tree: KDTree,
    clusters: Clusters,
    least_factor: float,
    lanes: Floats,
    query: int,
    leaf: int,
    holder: int,
    best: float,
) -> tuple[int, float]:
    point, size = clusters.centre[query], tree.cells.leaf_size
    own = clusters.weight[query]
    for first in range(leaf * size, (leaf + 1) * size, WIDTH):
        total = broadcast(0.0)
        for f in range(len(point)):
            gap = point[f] - load(tree.blocks, first * len(point) + f * WIDTH)
            total = total + gap * gap
        store(lanes, 0, total)
        hits = least_factor * total <= best
        while hits:
            place = first + lowest_bit(hits)
            cost = factor(own, clusters.weight[place]) * lanes[place - first]
            if place != query and _beats(clusters, cost, place, best, holder):
                holder, best = place, cost
            hits &= (hits - 1) & (least_factor * total <= best)
    return holder, best


class ScreenedSearch:
    """For many dimensions: matrix products bound every cost, and few are then worked out.

    Use it under `single_threaded_blas`.
    """

    def __init__(self, clusters: Clusters) -> None:
        rows = DenseRows(frozen(clusters.centre), np.empty(0), np.empty(0))
        self._clusters, self._screen = clusters, DenseGemmBounds(MetricRows(Squares(PLAIN), rows))
        self.is_sharp = self._screen.is_sharp
        self._by_item = np.argsort(clusters.item)

    def partners(self, queries: Ints) -> tuple[Ints, Floats]:
        clusters = self._clusters
        live = self._by_item[clusters.size[self._by_item] > 0]
        blocks = [live[start:stop] for start, stop in spans(len(live), _SCREEN_SIDE)]
        shape = len(blocks), len(queries)
        places, costs = np.empty(shape, np.int64), np.empty(shape)

        def search(task: tuple[int, slice]) -> None:
            block, part = task
            lower, scale, _ = self._screen.bounds(queries[part], blocks[block])
            found, room = (places[task], costs[task]), np.full(_SCREEN_SIDE, np.nan)
            weights = clusters.weight[blocks[block]]
            _sift(clusters, queries[part], blocks[block], weights, lower, scale, room, *found)

        parts = [slice(*span) for span in spans(len(queries), _SCREEN_SIDE)]
        run_all(search, list(product(range(len(blocks)), parts)))
        winners = costs.argmin(axis=0), np.arange(len(queries))
        return places[winners], costs[winners]


@kernel
def _sift(
    clusters: Clusters,
    queries: Ints,
    columns: Ints,
    weights: Floats,
    lower: Array,
    scale: float,
    bounds: Floats,
    places: Ints,
    costs: Floats,
) -> None:
    """The least bound is settled first, and its true cost then rules out nearly all the others."""
    for r, query in enumerate(queries):
        own, row = clusters.weight[query], lower[r]
        for c in range(len(columns)):
            bound = factor(own, weights[c]) * (scale * row[c])
            bounds[c] = np.nan if columns[c] == query else bound
        likeliest, lowest = query, np.inf
        for left in range(0, len(columns), WIDTH):
            if load(bounds, left) < lowest:
                for c in range(left, left + WIDTH):
                    if bounds[c] < lowest:
                        likeliest, lowest = columns[c], bounds[c]
        holder, best = likeliest, cost_of(clusters, query, likeliest) if lowest < np.inf else np.inf
        for left in range(0, len(columns), WIDTH):
            hits = load(bounds, left) <= best
            while hits:
                place = columns[left + lowest_bit(hits)]
                cost = np.inf if place == likeliest else cost_of(clusters, query, place)
                if _beats(clusters, cost, place, best, holder):
                    holder, best = place, cost
                hits &= hits - 1
        places[r], costs[r] = holder, best
