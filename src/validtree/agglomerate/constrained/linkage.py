"""Contiguity-constrained linkage (Lebart, 1978; Grimm, 1987): the choice of algorithm.

Two clusters are neighbours if an edge joins them, and the closest neighbours merge.

    single                      Kruskal's algorithm on the m edges, in O(m log m)
    Ward of Euclidean points    `generic` on centroids, in O(nd + m) memory
    all else                    `generic` on all distances, in 4n² bytes and O(n²) time
"""

from math import frexp, inf
from typing import Any

import numpy as np

from validtree.agglomerate.centroids.linkage import centered
from validtree.agglomerate.constrained.connectivity import Edges, as_edges, is_ordered
from validtree.agglomerate.constrained.generic import merge_neighbors
from validtree.agglomerate.constrained.stores import BY_RULE, Centroids, Condensed
from validtree.agglomerate.lance_williams import CODES, SINGLE, WARD, is_geometric
from validtree.agglomerate.matrix.linkage import check_squares
from validtree.agglomerate.merge_log import linkage_along
from validtree.agglomerate.rules import Rule, as_update
from validtree.data.base import Data, Source, pairs_per_task
from validtree.data.matrix.dense import condensed_offsets
from validtree.data.points import Points
from validtree.neighbors.lists import SpanningTree
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans
from validtree.structures.sorting import stable_argsort
from validtree.structures.union_find import forest_edges
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.traversal import min_over_items


def link_neighbors(data: Data, method: str | Rule, connectivity: Any) -> Floats:
    """Return the linkage matrix, in the order of the merges, with dissimilarities for heights."""
    data = data.loaded() if isinstance(data, Points) else data
    edges = as_edges(connectivity, data)
    if callable(method):
        update = as_update(method, data.sign, data.n_items**2 // 2)
        Z = linkage_along(merge_neighbors(edges, _matrix(data, BY_RULE), update))
    elif CODES[method] == SINGLE:
        Z = linkage_along(_spanning_tree(data.source, edges))
    elif CODES[method] == WARD and isinstance(data, Points) and _suits_centroids(data):
        centroids = Centroids(np.ones(data.n_items), centered(data.values))
        Z = linkage_along(merge_neighbors(edges, centroids))
    elif is_geometric(CODES[method]):
        Z = _link_squares(data, edges, CODES[method])
    else:
        Z = linkage_along(merge_neighbors(edges, _matrix(data, CODES[method])))
    if is_ordered(connectivity):
        _put_earlier_left(Z)
    return Z


def _spanning_tree(source: Source, edges: Edges) -> SpanningTree:
    """Return the graph's minimum spanning tree. Equal edges go in the order of their items."""
    (low, high), length = edges, np.empty(len(edges.low))

    def measure(start: int, stop: int) -> None:
        length[start:stop] = source.pairs(low[start:stop], high[start:stop])

    run_spans(measure, len(length), pairs_per_task(source), title="Distances")
    order = stable_argsort(length)
    order = order[forest_edges(low[order], high[order], source.n_items)]
    return SpanningTree(low[order], high[order], length[order])


def _suits_centroids(points: Points) -> bool:
    """Return whether centroids give Ward's costs, and take less room than the matrix."""
    is_euclidean = points.metric == "euclidean" and not points.incomplete
    return is_euclidean and 2 * points.n_features < points.n_items


def _link_squares(data: Data, edges: Edges, method: int) -> Floats:
    """Return Ward, centroid or median linkage, from the squares of all distances."""
    store = _matrix(data, method)
    if (largest := store.values.max(initial=0.0)) == inf:
        raise InputError("Ward, centroid and median linkage need finite distances.")
    scale = 2.0 ** min(1000, 400 - frexp(largest)[1])  # leaves room for sums of squares
    np.square(np.multiply(store.values, scale, out=store.values), out=store.values)
    merges = merge_neighbors(edges, store)
    # Ward's formula can go below 0 on distances that are not Euclidean.
    Z = linkage_along(merges._replace(length=np.sqrt(np.maximum(merges.length, 0.0)) / scale))
    check_squares(Z, data.source)
    return Z


def _matrix(data: Data, method: int) -> Condensed:
    n = data.n_items
    require_memory(
        4 * n * n,
        f"This linkage of {n:,} items works on all their distances, and",
        "With a connectivity, single linkage needs no such matrix, nor does Ward linkage of "
        "Euclidean points.",
    )
    values = data.condensed()
    values *= data.sign
    return Condensed(np.ones(n), values, condensed_offsets(n), method)


def _put_earlier_left(Z: Floats) -> None:
    """Swap children in place, so that SciPy's dendrogram shows a sequence in its order."""
    first_item = min_over_items(from_linkage_matrix(Z)[0], np.arange(len(Z) + 1))
    left, right = first_item[Z[:, :2].T.astype(np.int64)]
    Z[left > right, :2] = Z[left > right, 1::-1]
