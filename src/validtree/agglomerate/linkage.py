"""`linkage`: SciPy's function, for every kind of data and any rule.

This module checks the input and picks the algorithm:

    with a connectivity                         `constrained`
    single linkage of over 1,000 items          the neighbour index's minimum spanning tree
    Ward, centroid, median of Euclidean points  `centroids`
    a sparse matrix with few entries            `sparse`
    points that are mostly duplicates           `duplicates`
    all else                                    `matrix`
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.agglomerate.centroids.linkage import link_centroids
from validtree.agglomerate.constrained.connectivity import is_ordered
from validtree.agglomerate.constrained.linkage import link_neighbors
from validtree.agglomerate.duplicates import link_distinct
from validtree.agglomerate.lance_williams import CODES, SINGLE, WEIGHTED, is_geometric, is_reducible
from validtree.agglomerate.leaf_order import optimally_ordered, require_room_to_order
from validtree.agglomerate.matrix.linkage import SMALL, link_by_rule, link_matrix, matrix_bytes
from validtree.agglomerate.matrix.prim import untied_single_linkage
from validtree.agglomerate.merge_log import linkage_along
from validtree.agglomerate.rules import Rule, as_update, check_method, name_of
from validtree.agglomerate.sparse import link_graph
from validtree.data.arrow import is_arrow_table
from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.matrices import Distances
from validtree.data.matrix.dense import DenseMatrix, square_of
from validtree.data.matrix.graph import Graph
from validtree.data.numbers import as_numbers, is_frame, is_sparse
from validtree.data.points import Points
from validtree.neighbors.spanning import minimum_spanning_tree
from validtree.runtime.arrays import Floats, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.memory import fits_in_memory
from validtree.runtime.parallel import job
from validtree.tree.heights import item_height, rising_heights
from validtree.tree.matching import tree_for
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.tree import Tree

_PAIRS_PER_EDGE = 40  # a stored entry takes as long as this many in a full matrix
_SPARSE_OVERHEAD = 500  # setting up takes as long as this many stored entries
_MANY_FEATURES, _LARGEST_OPTIONAL_MATRIX = 256, 20_000


def linkage(
    y: Any,
    method: str | Rule = "single",
    metric: str | Callable[..., float] = "euclidean",
    optimal_ordering: bool = False,
    *,
    connectivity: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Floats:
    """Merge the two closest clusters until one is left, as `scipy.cluster.hierarchy.linkage` does.

    Of equally close pairs, the one with the earliest item merges first, and then the one whose
    other cluster has the earliest item. (Single linkage of over 1,000 items, or with a
    connectivity, takes equal merges as its spanning tree lists them.)

    Single linkage needs only linear memory. So do Ward, centroid and median on Euclidean points,
    and complete and average on a sparse matrix. All else works on one copy of the distances, 4n²
    bytes. The input is never changed. To keep only the valid clusters, pass the result to `prune`.

    Args:
        y: Condensed distances, a table of points, or `Points`, `Distances` or `Similarities`.
        method: `"single"`, `"complete"`, `"average"`, `"weighted"`, `"ward"`, `"centroid"` or
            `"median"`; also `"upgma"`, `"wpgma"`, and R's `"mcquitty"` and `"ward.D2"`. Ward,
            centroid and median need points or dense distances, and run their formulas on the
            squared distances of any metric. Or a rule `f(d12, d13, d23, n1, n2, n3)`: the value
            between the union of clusters 1 and 2 and a cluster 3, from the data's own, unsquared
            values and the sizes. See `lance_williams`.
        metric: The metric for a bare table of points; see `Points`.
        optimal_ordering: Swap children so that neighbouring items are, in sum, as close as the
            tree allows. This takes cubic time, and 12n² bytes.
        connectivity: Let only neighbouring clusters merge. `"ordered"` makes the items a sequence.
            A graph is a square matrix whose non-zero entries are the neighbours, a NetworkX graph,
            `Similarities`, pairs of labels, or a mapping from each label to its neighbours. It is
            matched by label if it has labels. Single linkage then measures only the graph's edges,
            and the other methods all pairs, in 4n² bytes except for Ward on Euclidean points. A
            merge can be lower than an earlier one; the rows keep the order of the merges.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        An (n − 1, 4) array. Row k joins nodes `Z[k, 0]` and `Z[k, 1]` at height `Z[k, 2]` into node
        n + k, of `Z[k, 3]` items. Heights that are similarities, infinite or negative are mapped as
        by `Tree.rising_height`, so that SciPy accepts them.

    Raises:
        InputError: For bad data, for a bare symmetric square matrix, which is ambiguous, and for a
            connectivity that is in several pieces.
        TooLargeError: At once, if the distances are needed and cannot fit in memory.
    """
    with job(n_jobs, progress):
        check_method(method)
        data = _as_data(y, metric)
        if optimal_ordering:
            if is_ordered(connectivity):
                raise InputError("A sequence keeps its own order; leave optimal_ordering out.")
            require_room_to_order(data.n_items)
        Z = _link(data, method, connectivity)
        if data.sign < 0 or not ((Z[:, 2] >= 0) & (Z[:, 2] < np.inf)).all():
            _make_heights_rise(Z, data)
        return optimally_ordered(Z, data.source) if optimal_ordering else Z


def linkage_tree(data: Data, method: str | Rule, connectivity: Any = None) -> Tree:
    """Return the merges of `linkage` as a labelled tree, with heights in the data's own units."""
    check_method(method)
    data.validate()
    info = {"verb": "linkage", "method": name_of(method)}
    if connectivity is not None:
        info["connectivity"] = "ordered" if is_ordered(connectivity) else "graph"
    return tree_for(data, *from_linkage_matrix(_link(data, method, connectivity)), info)


def check_fit(method: str | Rule, kind: str) -> None:
    """Refuse a method that has no meaning for this kind of data."""
    if kind == "similarities" and isinstance(method, str) and is_geometric(CODES[method]):
        raise InputError(
            f"The {method} method needs points or dense distances, not similarities. "
            "Single, complete, average and weighted linkage take any data."
        )


def _as_data(y: Any, metric: str | Callable[..., float]) -> Data:
    if isinstance(y, Points) and metric not in ("euclidean", y.metric):
        raise InputError("These Points have a metric of their own; leave metric out.")
    if not (isinstance(y, Data) or is_frame(y) or is_arrow_table(y) or is_sparse(y)):
        y = as_numbers(y)
        if y.ndim == 1:
            return Distances(y)
    return as_data(y, metric=metric)


def _link(data: Data, method: str | Rule, connectivity: Any) -> Floats:
    """Return the linkage matrix, with heights in the data's own units."""
    check_fit(method, data.kind)
    if isinstance(method, str) and is_geometric(CODES[method]) and isinstance(data.source, Graph):
        raise InputError(
            f"The {method} method needs points or dense distances, not a sparse matrix. "
            "Single, complete, average and weighted linkage take any data."
        )
    if connectivity is not None:
        Z = link_neighbors(data, method, connectivity)
    elif callable(method):
        Z = link_by_rule(data.source, as_update(method, data.sign, data.n_items**2 // 2))
    elif CODES[method] == SINGLE:
        Z = _link_single(data)
    elif is_geometric(CODES[method]):
        Z = _link_geometric(data, method)
    else:
        Z = _link_by_pairs(data, CODES[method])
    Z[:, 2] *= data.sign
    return Z


def _link_single(data: Data) -> Floats:
    n = data.n_items
    if n > SMALL:
        return linkage_along(minimum_spanning_tree(data))
    square = square_of(data)
    if (Z := untied_single_linkage(square)) is not None:
        return Z
    return link_matrix(DenseMatrix(frozen(square.ravel()), frozen(n * np.arange(n)), 1.0), SINGLE)


def _link_by_pairs(data: Data, method: int) -> Floats:
    """Return complete, average or weighted linkage."""
    if isinstance(data.source, Graph) and _stays_sparse(data.source, method):
        return link_graph(data.source, method)
    Z = link_distinct(data, method) if isinstance(data, Points) and data.n_items > SMALL else None
    return link_matrix(data.source, method) if Z is None else Z


def _stays_sparse(graph: Graph, method: int) -> bool:
    """Return whether a sparse matrix is quicker to link as it is than as a full one."""
    if method == WEIGHTED and graph.sign < 0:  # each merge would halve all of a hub's edges
        return False
    return bool((graph.matrix.nnz + _SPARSE_OVERHEAD) * _PAIRS_PER_EDGE < graph.n_items**2)


def _link_geometric(data: Data, method: str) -> Floats:
    """Return Ward, centroid or median linkage."""
    if isinstance(data, Points) and _suits_centroids(data, CODES[method]):
        return link_centroids(data.values, CODES[method])
    return link_matrix(data.source, CODES[method])


def _suits_centroids(points: Points, method: int) -> bool:
    """Return whether centroids give these points' linkage, and beat the working matrix.

    With very many features, the matrix is no larger than the centroids would be. Centroid and
    median linkage search for one neighbour at a time, which no matrix product can speed up, so
    they take the matrix sooner.
    """
    n, d = points.n_items, points.n_features
    if points.metric != "euclidean" or points.incomplete or n <= max(SMALL, 4 * d):
        return False
    if is_reducible(method) or d < _MANY_FEATURES:
        return True
    return n > _LARGEST_OPTIONAL_MATRIX or not fits_in_memory(matrix_bytes(n))


def _make_heights_rise(Z: Floats, data: Data) -> None:
    """Map the heights, in place, to the finite and non-negative ones that SciPy needs."""
    parent, height = from_linkage_matrix(Z)
    n = data.n_items
    height[:n] = item_height(height[n:], "similarities" if data.sign < 0 else "distances")
    Z[:, 2] = rising_heights(parent, height, data.sign)[n:]
