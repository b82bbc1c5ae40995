"""Counting how often the clusters of one linkage tree recur, and are valid, in resamples.

A resample takes O(n²) memory for its distances, and the time of those and of their linkage. Its
clusters are then matched to the tree's by Day's algorithm (1985), in O(n). Their best matches by
the Jaccard index (Hennig, 2007) take O(n²), and are found at scale 1 only.
"""

from typing import NamedTuple, Self

import numpy as np

from validtree.agglomerate.linkage import linkage
from validtree.agglomerate.repeated import RepeatedLinkage
from validtree.agglomerate.rules import Rule
from validtree.data.matrix.dense import DenseMatrix, condensed_offsets
from validtree.data.points import Points
from validtree.resampling.valid_clusters import valid_clusters
from validtree.resampling.weighted_distances import WeightedDistances
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import helper, kernel
from validtree.tree.intervals.cluster_table import (
    NO_MATCH,
    ClusterTable,
    cluster_table,
    find_cluster,
)
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.tree import Tree
from validtree.validity.criterion import criterion_for

_MIN_RTOL = 1e-12  # a linkage's own arithmetic rounds, even where the distances are exact
JACCARD_UNIT = 2**32  # whole numbers add up alike in any order, and so on any number of threads


class Batch(NamedTuple):
    """Resamples `start` to `stop` of those that draw `size` blocks of features."""

    size: int
    start: int
    stop: int


class Support(NamedTuple):
    """The counts over some resamples.

    Attributes:
        recurred: For each node, the resamples whose tree has it.
        valid: For each node, the resamples at scale 1 in which it is valid.
        jaccard: For each cluster, the sum over those of its best Jaccard index, in `JACCARD_UNIT`s.
        undefined: For each resample that had no distances, the reason.
    """

    recurred: Ints
    valid: Ints
    jaccard: Ints
    undefined: list[str]

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        recurred, valid, jaccard = np.zeros((3, n_nodes), np.int64)
        return cls(recurred, valid, jaccard, [])

    def add(self, other: Self) -> None:
        """Add the counts of more resamples, in place."""
        self.recurred[:] += other.recurred
        self.valid[:] += other.valid
        self.jaccard[:] += other.jaccard
        self.undefined.extend(other.undefined)


class SupportCounter:
    """Builds the tree of the data as it is; a call counts its clusters' support in a batch.

    Args:
        block_of: For each feature, the block that it is drawn with.
        n_trees: The number of resamples in all, which decides whether a rule is compiled.

    Attributes:
        tree: The linkage tree, with nested merges that tie as one node.
    """

    def __init__(
        self, points: Points, method: str | Rule, block_of: Ints, seed: int, n_trees: int
    ) -> None:
        self._distances, self._criterion = WeightedDistances(points), criterion_for(points)
        self._linkage = RepeatedLinkage(method, points.n_items, n_trees)
        self._block_of, self._seed = block_of, seed
        self._tolerance = max(self._criterion.rtol, _MIN_RTOL), self._criterion.unit
        tree = Tree.from_linkage(linkage(points.condensed(), method))
        heights = zip(tree.height, tree.height[tree.parent], strict=True)
        self.tree = tree.restrict([not _are_tied(self._tolerance, *pair) for pair in heights])

    def __call__(self, batch: Batch) -> Support:
        n, n_blocks = self.tree.n_items, int(self._block_of.max()) + 1
        intervals, offsets = LeafIntervals.of(self.tree), frozen(condensed_offsets(n))
        clusters, link = cluster_table(intervals), self._linkage.linker()
        support = Support.empty(self.tree.n_nodes)
        shuffled, extent = np.empty(n * (n - 1) // 2), np.empty((2, 2 * n - 1), np.int64)
        for resample in range(batch.start, batch.stop):
            random = np.random.default_rng([self._seed, batch.size, resample])
            draws = np.bincount(random.integers(n_blocks, size=batch.size), minlength=n_blocks)
            try:
                condensed = self._distances.condensed(draws[self._block_of])
            except InputError as error:
                support.undefined.append(str(error))
                continue
            if batch.size == n_blocks:
                source = DenseMatrix(frozen(condensed), offsets, 1.0)
                support.valid[:] += valid_clusters(self.tree, source, self._criterion)
            # The order of the items breaks ties, so a fixed one would favour some clusters.
            order = random.permutation(n)
            _permute(condensed, offsets, order, shuffled)
            extent[:, :n] = intervals.start[order]
            Z = link(shuffled)
            _count_clusters(Z, self._tolerance, clusters, extent, support.recurred)
            if batch.size == n_blocks:
                _add_best_jaccard(Z, self._tolerance, intervals, extent, support.jaccard)
        return support


@helper
def _are_tied(tolerance: tuple[float, float], lower: float, upper: float) -> bool:
    rtol, unit = tolerance
    return abs(upper - lower) <= rtol * max(abs(lower), unit)


@kernel
def _permute(condensed: Floats, offsets: Ints, order: Ints, permuted: Floats) -> None:
    """Write the condensed matrix whose item k is `order[k]`."""
    at = 0
    for row in range(len(order)):
        for column in range(row + 1, len(order)):
            low, high = min(order[row], order[column]), max(order[row], order[column])
            permuted[at], at = condensed[np.uint64(offsets[np.uint64(low)] + high)], at + 1


@kernel
def _count_clusters(
    Z: Floats, tolerance: tuple[float, float], clusters: ClusterTable, extent: Ints, counts: Ints
) -> None:
    """Add 1 for each cluster of the table that Z has too, unless it ties with its parent there.

    `extent` is (2, 2n − 1): the least and the greatest rank under each node of Z. It comes with
    the items' entries filled in.
    """
    n = len(Z) + 1
    for row in range(n - 1):
        a, b = int(Z[row, 0]), int(Z[row, 1])
        extent[0, n + row] = min(extent[0, a], extent[0, b])
        extent[1, n + row] = max(extent[1, a], extent[1, b])
        for child in a, b:
            first, last = extent[0, child], extent[1, child]
            if child < n or last + 1 - first != Z[child - n, 3]:
                continue
            node = find_cluster(clusters, first, last)
            if node != NO_MATCH and not _are_tied(tolerance, Z[child - n, 2], Z[row, 2]):
                counts[node] += 1


@kernel
def _add_best_jaccard(
    Z: Floats, tolerance: tuple[float, float], tree: LeafIntervals, extent: Ints, sums: Ints
) -> None:
    """Add each of the tree's clusters' greatest Jaccard index with a cluster of Z.

    Neither the root of Z nor a node that ties with its parent is a cluster. `extent` is as for
    `_count_clusters`; its second row is overwritten with each node's overlap.
    """
    n, rank, overlap = len(Z) + 1, extent[0], extent[1]
    for cluster in range(n, len(sums) - 1):
        start, size, best = tree.start[cluster], tree.size[cluster], 0.0
        for item in range(n):
            overlap[item] = start <= rank[item] < start + size
        for row in range(n - 1):
            a, b = int(Z[row, 0]), int(Z[row, 1])
            overlap[n + row] = overlap[a] + overlap[b]
            for child in a, b:
                if overlap[child] > best * size and child >= n:
                    index = overlap[child] / (size + Z[child - n, 3] - overlap[child])
                    if index > best and not _are_tied(tolerance, Z[child - n, 2], Z[row, 2]):
                        best = index
        sums[cluster] += int(best * JACCARD_UNIT)
