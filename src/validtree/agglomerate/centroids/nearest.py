"""Each cluster's nearest neighbour by merge cost: in a k-d tree, or by matrix products.

For n clusters in d dimensions, a query takes about O(log n) in the tree if d is small, and O(nd) at
worst or by products. Of equal neighbours, the one with the earlier first item wins. The two
searches agree to the bit.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from validtree.agglomerate.centroids.clusters import Clusters, merge_cost
from validtree.data.metrics.kernels import PLAIN, Squares
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.gemm_bounds import DenseGemmBounds
from validtree.neighbors.kdtree.dynamic import (
    WeightedTree,
    harmonic_mean,
    is_nearer,
    nearest_neighbor,
)
from validtree.neighbors.kdtree.search import Stack, new_stack
from validtree.neighbors.kdtree.tree import KDTree
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_all, run_spans, spans
from validtree.runtime.simd.vector import WIDTH, load, lowest_bit

_TILE_SIDE = 1024
_TRIAL_QUERIES = 16
_FEATURES_PER_CALL = 2**28  # if no search could skip anything


class Nearest(NamedTuple):
    """For each query, its nearest neighbour's slot and the cost of merging with it."""

    slot: Ints
    cost: Floats


def choose_search(tree: KDTree, clusters: Clusters) -> "TreeSearch | GemmSearch":
    """Return the tree's search, unless it prunes little and products tell near centroids apart."""
    by_tree, d = TreeSearch(tree, clusters), clusters.centroid.shape[1]
    # Nanoseconds for a pair: in a leaf of the tree, and by matrix products.
    if is_high_dimensional(clusters) and by_tree.scanned_share() * (2 + d / 3) > 0.9 + d / 40:
        by_products = GemmSearch(clusters)
        return by_products if by_products.is_sharp else by_tree
    return by_tree


def is_high_dimensional(clusters: Clusters) -> bool:
    """Return whether there are too many features for a k-d tree to be sure of pruning well."""
    n, d = clusters.centroid.shape
    return bool(d > np.log2(n) - 3 and n > 256)


def searches_per_call(clusters: Clusters) -> int:
    """Return how many tree searches are sure to end within a fraction of a second."""
    return max(16, _FEATURES_PER_CALL // clusters.centroid.size)


def weighted_tree(tree: KDTree, clusters: Clusters) -> WeightedTree:
    """Return the tree with the clusters' weights. Merges keep it true, as weights only grow."""
    return WeightedTree(tree, clusters.weight, clusters.first_item, clusters.weight.min())


class TreeSearch:
    """For few dimensions, thin shapes and separate groups: a k-d tree of the centroids."""

    def __init__(self, tree: KDTree, clusters: Clusters) -> None:
        self._tree, self._clusters = tree, clusters

    def nearest(self, queries: Ints) -> Nearest:
        """Return the nearest neighbours of these slots."""
        return self._search(queries)[0]

    def scanned_share(self) -> float:
        """Return the share of the clusters that a search scans, judged by a few."""
        n = len(self._clusters.size)
        queries = np.arange(0, n, 1 + n // _TRIAL_QUERIES)
        return self._search(queries)[1] / len(queries) / n

    def _search(self, queries: Ints) -> tuple[Nearest, int]:
        found = Nearest(np.empty(len(queries), np.int64), np.empty(len(queries)))
        index = weighted_tree(self._tree, self._clusters)

        def search(start: int, stop: int) -> int:
            part = slice(start, stop)
            out = Nearest(found.slot[part], found.cost[part])
            return _search_tree(index, new_stack(), queries[part], out)

        d = self._clusters.centroid.shape[1]
        step = max(min(searches_per_call(self._clusters), 1 + len(queries) // 8), 2**15 >> d, 16)
        return found, sum(run_spans(search, len(queries), step))


@kernel
def _search_tree(index: WeightedTree, stack: Stack, queries: Ints, found: Nearest) -> int:
    """Fill `found`, and return the number of clusters scanned."""
    total = 0
    for at, query in enumerate(queries):
        found.slot[at], found.cost[at], n_scanned = nearest_neighbor(index, stack, query)
        total += n_scanned
    return total


class _BoundTile(NamedTuple):
    """`scale * lower[r, c]` is at most the squared distance of `queries[r]` and `columns[c]`."""

    queries: Ints
    columns: Ints
    column_weight: Floats
    lower: Array
    scale: float


class GemmSearch:
    """For many dimensions: matrix products bound every cost, and few are then computed exactly.

    Use it under `single_threaded_blas`.
    """

    def __init__(self, clusters: Clusters) -> None:
        rows = DenseRows(frozen(clusters.centroid), np.empty(0), np.empty(0))
        self._clusters, self._gemm = clusters, DenseGemmBounds(MetricRows(Squares(PLAIN), rows))
        self._by_first_item = np.argsort(clusters.first_item, kind="stable")
        self.is_sharp = self._gemm.is_sharp

    def nearest(self, queries: Ints) -> Nearest:
        """Return the nearest neighbours of these slots."""
        clusters = self._clusters
        active = self._by_first_item[clusters.size[self._by_first_item] > 0]
        bands = [active[start:stop] for start, stop in spans(len(active), _TILE_SIDE)]
        shape = len(bands), len(queries)
        slots, costs = np.empty(shape, np.int64), np.empty(shape)

        def search(task: tuple[int, slice]) -> None:
            columns, rows = bands[task[0]], queries[task[1]]
            lower, scale, _ = self._gemm.bounds(rows, columns)
            tile = _BoundTile(rows, columns, clusters.weight[columns], lower, scale)
            scratch = np.full(_TILE_SIDE, np.nan)
            _search_tile(clusters, tile, scratch, Nearest(slots[task], costs[task]))

        parts = [slice(*span) for span in spans(len(queries), _TILE_SIDE)]
        run_all(search, list(product(range(len(bands)), parts)))
        best = costs.argmin(axis=0), np.arange(len(queries))  # ties go to the earliest items
        return Nearest(slots[best], costs[best])


@kernel
def _search_tile(clusters: Clusters, tile: _BoundTile, bounds: Floats, found: Nearest) -> None:
    """Fill `found` with each query's nearest column. `bounds` is scratch, padded with NaN.

    The column with the least bound is measured first, and its cost rules out nearly all others.
    """
    queries, columns, column_weight, lower, scale = tile
    for r, query in enumerate(queries):
        weight, row = clusters.weight[query], lower[r]
        for c in range(len(columns)):
            bound = harmonic_mean(weight, column_weight[c]) * (scale * row[c])
            bounds[c] = np.nan if columns[c] == query else bound
        likeliest, least = query, np.inf
        for left in range(0, len(columns), WIDTH):
            if load(bounds, left) < least:
                for c in range(left, left + WIDTH):
                    if bounds[c] < least:
                        likeliest, least = columns[c], bounds[c]
        nearest = likeliest
        best = merge_cost(clusters, query, likeliest) if least < np.inf else np.inf
        for left in range(0, len(columns), WIDTH):
            hits = load(bounds, left) <= best
            while hits:
                slot = columns[left + lowest_bit(hits)]
                cost = np.inf if slot == likeliest else merge_cost(clusters, query, slot)
                if is_nearer(clusters.first_item, cost, slot, best, nearest):
                    nearest, best = slot, cost
                hits &= hits - 1
        found.slot[r], found.cost[r] = nearest, best
