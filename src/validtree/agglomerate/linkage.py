"""`linkage`: SciPy's function, for every kind of data and any rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.agglomerate.centroids.linkage import merge_centres
from validtree.agglomerate.duplicates import merge_distinct
from validtree.agglomerate.lance_williams import CODES, SINGLE, WEIGHTED, is_geometric, is_reducible
from validtree.agglomerate.leaf_order import optimally_ordered, require_room_to_order
from validtree.agglomerate.matrix.blocked_triangle import cell_count
from validtree.agglomerate.matrix.linkage import merge_by_method, merge_by_rule
from validtree.agglomerate.merge_log import cheapest_first, linkage_along
from validtree.agglomerate.rules import Rule, as_update, check_method, name_of
from validtree.agglomerate.small import SMALL, condensed_linkage, quick_linkage
from validtree.agglomerate.sparse import merge_graph
from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.dense import DenseMatrix
from validtree.data.graph import Graph
from validtree.data.matrices import Distances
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
_EDGES_TO_START = 500  # and setting out takes as long as this many stored entries
_WIDE, _MODEST = 256, 20_000  # features, and items


def linkage(
    y: Any,
    method: str | Rule = "single",
    metric: str | Callable[..., float] = "euclidean",
    optimal_ordering: bool = False,
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Floats:
    """Merge the two closest clusters until one is left, as `scipy.cluster.hierarchy.linkage` does.

    Of equally close pairs, the one with the earliest item merges first, and then the one whose
    other cluster has the earliest item. (Single linkage of over 1,000 items takes equal merges as
    its spanning tree lists them.) `prune(linkage(data, method), data)` keeps the valid clusters.

    Single linkage needs only linear memory. So do Ward, centroid and median on points, and complete
    and average on a sparse matrix. All else works on one copy of the distances, 4n² bytes. The
    input is never changed.

    Args:
        y: Condensed distances, a table of points, or `Points`, `Distances` or `Similarities`.
        method: `"single"`, `"complete"`, `"average"`, `"weighted"`, `"ward"`, `"centroid"` or
            `"median"`; the last three need Euclidean points or dense distances. Or a rule
            `f(d12, d13, d23, n1, n2, n3)`: the value between the union of clusters 1 and 2 and a
            cluster 3, from the data's own, unsquared values and the sizes. See `lance_williams`.
        metric: The metric for a bare table of points; see `Points`.
        optimal_ordering: Swap children so that neighbouring items are, in sum, as close as the
            tree allows. This takes cubic time, and 12n² bytes.
        n_jobs: The number of threads; by default, one for each usable core.
        progress: Whether to show a bar for slow steps; by default, on a terminal or in a notebook.

    Returns:
        An (n − 1, 4) array. Row k joins nodes `Z[k, 0]` and `Z[k, 1]` at height `Z[k, 2]` into node
        n + k, of `Z[k, 3]` items. Heights that are similarities, infinite or negative are mapped as
        by `Tree.rising_height`, so that SciPy accepts them.

    Raises:
        InputError: For bad data, and for a bare symmetric square matrix, which is ambiguous.
        TooLargeError: At once, if the distances are needed and cannot fit in memory.
    """
    if not optimal_ordering and n_jobs is None:
        Z = quick_linkage(y, method, metric)
        if Z is not None:
            return Z
    with job(n_jobs, progress):
        check_method(method)
        data = _as_data(y, metric)
        if optimal_ordering:
            require_room_to_order(data.n_items)
        Z = _merges(data, method)
        if data.sign < 0 or not ((Z[:, 2] >= 0) & (Z[:, 2] < np.inf)).all():
            _make_heights_rise(Z, data)
        return optimally_ordered(Z, data.source) if optimal_ordering else Z


def linkage_tree(data: Data, method: str | Rule) -> Tree:
    """The same merges as a labelled tree, with heights in the data's own units."""
    check_method(method)
    info = {"verb": "linkage", "method": name_of(method)}
    return tree_for(data, *from_linkage_matrix(_merges(data, method)), info)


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
    if not (isinstance(y, Data) or is_frame(y) or is_sparse(y)):
        y = as_numbers(y)
        if y.ndim == 1:
            return Distances(y)
    return as_data(y, metric=metric)


def _merges(data: Data, method: str | Rule) -> Floats:
    """The linkage matrix by the fastest route, with heights in the data's own units."""
    n = data.n_items
    if callable(method):
        Z = merge_by_rule(data.source, as_update(method, data.sign, n * n // 2))
    elif is_geometric(CODES[method]):
        Z = _geometric_merges(data, method)
    elif isinstance(graph := data.source, Graph) and _keeps_sparse(graph, CODES[method]):
        rows = graph.matrix.indptr, graph.matrix.indices, graph.matrix.data
        Z = linkage_along(cheapest_first(merge_graph(*rows, data.sign, CODES[method], np.ones(n))))
    elif n <= SMALL:
        Z = condensed_linkage(frozen(data.sign * data.condensed()), method)
    elif CODES[method] == SINGLE:
        Z = linkage_along(minimum_spanning_tree(data))
    else:
        found = merge_distinct(data, CODES[method]) if isinstance(data, Points) else None
        Z = merge_by_method(data.source, CODES[method]) if found is None else found
    Z[:, 2] *= data.sign
    return Z


def _keeps_sparse(graph: Graph, method: int) -> bool:
    """Weighted linkage of similarities halves all of a hub's edges at each merge."""
    few = (graph.matrix.nnz + _EDGES_TO_START) * _PAIRS_PER_EDGE < graph.n_items**2
    return few and method != SINGLE and not (method == WEIGHTED and graph.sign < 0)


def _geometric_merges(data: Data, method: str) -> Floats:
    check_fit(method, data.kind)
    if isinstance(data, Points):
        if data.metric != "euclidean":
            raise InputError(
                f"The {method} method is defined for the euclidean metric only. To run its formula "
                "on other distances all the same, pass them as a matrix."
            )
        if _suits_centres(data, CODES[method]):
            return merge_centres(data.values, CODES[method])
    elif not isinstance(data.source, DenseMatrix):
        raise InputError(
            f"The {method} method needs points or dense distances, not a sparse matrix. "
            "Single, complete, average and weighted linkage take any data."
        )
    return merge_by_method(data.source, CODES[method])


def _suits_centres(points: Points, method: int) -> bool:
    """With very many features, the matrix is no larger than the centres would be.

    Centroid and median linkage search for one partner at a time, which no matrix product can speed
    up. So they take the matrix sooner, while it is modest.
    """
    n, d = points.n_items, points.n_features
    if points.incomplete or n <= max(SMALL, 4 * d):
        return False
    return is_reducible(method) or d < _WIDE or n > _MODEST or not fits_in_memory(8 * cell_count(n))


def _make_heights_rise(Z: Floats, data: Data) -> None:
    parent, height = from_linkage_matrix(Z)
    n = data.n_items
    height[:n] = item_height(height[n:], "similarities" if data.sign < 0 else "distances")
    Z[:, 2] = rising_heights(parent, height, data.sign)[n:]
