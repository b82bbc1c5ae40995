"""Clusters given by their centroids, and what it costs to merge two.

The cost is the squared distance of the centroids times the harmonic mean of the clusters' weights.
Ward's weights are the sizes; for centroid and median linkage they are all 1.
"""

from typing import NamedTuple

from validtree.agglomerate.lance_williams import WARD, weight_in_union
from validtree.agglomerate.merge_log import MergeLog, record
from validtree.neighbors.kdtree.dynamic import harmonic_mean, move_between, remove
from validtree.neighbors.kdtree.tree import KDTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper


class Clusters(NamedTuple):
    """One cluster in each *slot*. A union takes the slot of one of its parts.

    Attributes:
        centroid: (n, d) While there is a k-d tree, these are its points, and only it moves them.
        size: (n,) The number of items; 0 once the slot is inactive.
        weight: (n,) The weight in merge costs.
        first_item: (n,) The earliest item, which breaks ties.
        own_cost: (n,) The cost of the merge that made the cluster.
    """

    centroid: Floats
    size: Floats
    weight: Floats
    first_item: Ints
    own_cost: Floats

    def take(self, slots: Ints) -> "Clusters":
        """Return a copy of the clusters in these slots."""
        return Clusters._make(column.take(slots, axis=0) for column in self)


@helper
def merge_cost(clusters: Clusters, first: int, second: int) -> float:
    """Return the cost of merging two slots, rounded exactly as the k-d tree's search rounds it."""
    one, two, total = clusters.centroid[first], clusters.centroid[second], 0.0
    for f in range(len(one)):
        total += (one[f] - two[f]) * (one[f] - two[f])
    return float(harmonic_mean(clusters.weight[first], clusters.weight[second]) * total)


@helper
def merge(tree: KDTree, clusters: Clusters, log: MergeLog, kept: int, absorbed: int) -> None:
    """Merge two clusters into the slot `kept`, and log that."""
    _, size, weight, first_item, own_cost = clusters
    cost = merge_cost(clusters, kept, absorbed)
    if log.method == WARD:
        cost = max(cost, own_cost[kept], own_cost[absorbed])  # lest rounding sort it before them
        weight[kept] += weight[absorbed]
    record(log, first_item[kept], first_item[absorbed], cost)
    # Starting from the earlier part makes the rounding independent of which slot is kept.
    start, end = (kept, absorbed) if first_item[kept] < first_item[absorbed] else (absorbed, kept)
    move_between(tree, kept, start, end, weight_in_union(log.method, size[end], size[start]))
    remove(tree, absorbed)
    size[kept], size[absorbed] = size[kept] + size[absorbed], 0
    first_item[kept], own_cost[kept] = first_item[start], cost
