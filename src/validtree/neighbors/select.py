"""Picking the fastest back end for the data. All the exact ones give the same distances."""

from math import log2
from typing import Any

import numpy as np

from validtree.data.base import Data, Source
from validtree.data.matrix.dense import DenseMatrix
from validtree.data.matrix.graph import Graph
from validtree.data.metrics.kernels import Cityblock, Norm, Squares
from validtree.data.metrics.rows import DenseRows, rows_of
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.neighbors.approximate.search import ApproximateSearch
from validtree.neighbors.approximate.store import LocalStore
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.gemm_bounds import even_sample
from validtree.neighbors.brute.tiles import tiles_for
from validtree.neighbors.dask.index import DaskIndex
from validtree.neighbors.dask.store import DaskStore
from validtree.neighbors.index import NeighborIndex, NeighborSearch
from validtree.neighbors.kdtree.index import KDTreeIndex
from validtree.neighbors.lists import Neighbors
from validtree.neighbors.matrix.index import MatrixIndex
from validtree.neighbors.matrix.square import SquareIndex
from validtree.neighbors.sparse import SparseIndex
from validtree.runtime.errors import InputError, TooLargeError, check_choice
from validtree.runtime.memory import fits_in_memory, require_memory
from validtree.runtime.parallel import current_client

SEARCHES = ("auto", "exact", "approximate")
_MAX_ITEMS = 2**30  # nodes are numbered in 32 bits
_MAX_SQUARE_ITEMS = 256
_MAX_SQUARE_NEIGHBOR_ITEMS = 2500  # for neighbours alone, the square is as quick up to here
_MAX_KD_FEATURES = 64
_MIN_SPARSE_FEATURES, _MAX_SPARSE_DENSITY = 300, 0.05
_BYTES_PER_ENTRY = 40  # while a table is made sparse
_BYTES_PER_ITEM, _BYTES_PER_NEIGHBOR = 240, 32
_MIN_APPROXIMATED_ITEMS = 20_000
_MANY_FEATURES, _MIN_APPROXIMATED_WIDE_ITEMS = 256, 10_000
_ALWAYS_EXACT = 8  # features, up to which the k-d tree is as quick as cells on any data
_APPROXIMATE_QUERY_COST = 15_000  # the `query_cost` at which a k-d tree takes as long as cells
_APPROXIMATED_METRICS = (
    *("correlation", "cosine", "euclidean", "haversine", "mahalanobis", "seuclidean"),
    *("spearman", "sqeuclidean"),
)
_ADVICE = "Work on a sample of them."


def search_neighbors(
    data: Data, k: int, neighbors: str = "auto", seed: int = 0
) -> tuple[Neighbors, dict[str, Any]]:
    """Return each item's k nearest others, for k < n, and a report for a tree's `info`.

    The lists are in the data's own numbering. The report has the `method`, "exact" or
    "approximate", and for the latter the `recall` that was measured on a sample. The search is
    exact, even if `neighbors` is "approximate", wherever that is the cheaper way to enough recall.
    """
    check_choice("neighbors", neighbors, SEARCHES)
    obstacle = _obstacle_to_approximation(data)
    if neighbors == "approximate" and obstacle:
        raise InputError(f'The approximate search needs {obstacle}. Use "auto" or "exact".')
    if not k:  # the kernels compare with a list's last entry
        return Neighbors.empty(data.n_items, 0), {"method": "exact"}
    if obstacle or neighbors == "exact":
        return nearest_neighbors(data, k), {"method": "exact"}
    assert isinstance(data, Points)
    n, d = data.n_items, data.n_features
    least = _MIN_APPROXIMATED_WIDE_ITEMS if d >= _MANY_FEATURES else _MIN_APPROXIMATED_ITEMS
    if neighbors == "auto" and (n < least or d <= _ALWAYS_EXACT):
        return nearest_neighbors(data, k), {"method": "exact"}
    _check_size(n, _BYTES_PER_ITEM + k * _BYTES_PER_NEIGHBOR)
    if neighbors == "auto" and (index := _kd_tree_if_as_quick_as_cells(data)) is not None:
        return index.neighbors_in_data_order(k), {"method": "exact"}
    search = _approximate_search(data, seed)
    found = search.neighbors(k)
    if search.recall is None:
        return found, {"method": "exact"}
    return found, {"method": "approximate", "recall": round(search.recall, 3)}


def nearest_neighbors(data: Data, k: int) -> Neighbors:
    """Return each item's k nearest others, for k < n, in the data's own numbering."""
    return (_quick_to_compile(data) or index_for(data)).neighbors_in_data_order(k)


def index_for(data: Data) -> NeighborIndex:
    """Return an exact index. A brute-force search of points runs on the job's Dask client."""
    source, n, client = data.source, data.n_items, current_client()
    _check_size(n, _BYTES_PER_ITEM)
    if isinstance(source, Graph):
        return SparseIndex(source)
    if n <= _MAX_SQUARE_ITEMS:
        return SquareIndex(data.loaded() if isinstance(data, Points) else data)
    if isinstance(source, DenseMatrix):
        return MatrixIndex(source)
    assert isinstance(data, Points)
    if client is None or _has_few_dimensions(data):
        source = data.loaded().source
    if isinstance(source, MetricRows) and (index := _kd_tree_if_faster(source, data)) is not None:
        return index
    if client is not None:
        return DaskIndex(data, client)
    return BlockIndex(tiles_for(_sparse_if_faster(source)))


def _quick_to_compile(data: Data) -> NeighborSearch | None:
    """Return the one search that a few dense points need. A trial would compile two."""
    source, is_small = data.source, _MAX_SQUARE_ITEMS < data.n_items <= _MAX_SQUARE_NEIGHBOR_ITEMS
    if not (is_small and isinstance(source, MetricRows) and isinstance(source.rows, DenseRows)):
        return None
    assert isinstance(data, Points)
    if _has_few_dimensions(data) and isinstance(source.fold, Norm):
        return KDTreeIndex(source)
    return SquareIndex(data)


def _check_size(n: int, bytes_per_item: int) -> None:
    if n > _MAX_ITEMS:
        raise TooLargeError(f"The limit is {_MAX_ITEMS:,} items, and there are {n:,}.")
    require_memory(n * bytes_per_item, f"Searching {n:,} items", _ADVICE)


def _obstacle_to_approximation(data: Data) -> str | None:
    """Return what the approximate search needs and this data lacks, if anything."""
    if not isinstance(data, Points):
        return f"points, and these are {data.kind}"
    if data.metric not in _APPROXIMATED_METRICS:
        name = getattr(data.metric, "__name__", data.metric)
        return f"one of the metrics {', '.join(_APPROXIMATED_METRICS)}, and this is {name}"
    if is_sparse(data.values):
        return "dense points, and these are sparse"
    return "complete points, and these may have missing values" if data.incomplete else None


def _approximate_search(points: Points, seed: int) -> ApproximateSearch:
    if (client := current_client()) is not None:
        remote = DaskIndex(points, client)
        return ApproximateSearch(DaskStore(remote.shards), remote, seed)
    vectors = points.loaded().source
    assert isinstance(vectors, MetricRows)
    store = LocalStore(vectors, np.arange(points.n_items))
    return ApproximateSearch(store, BlockIndex(tiles_for(_sparse_if_faster(vectors))), seed)


def _kd_tree_if_as_quick_as_cells(points: Points) -> KDTreeIndex | None:
    """Return a k-d tree, if a few trial searches show that approximation would gain nothing.

    The approximate search compares each point with a few cells, whatever the data. A tree's search
    grows with the data's intrinsic dimension, which the number of features does not tell. With more
    features than the tree has levels, it wins too seldom to repay building and compiling it.
    """
    n, d = points.n_items, points.n_features
    if d > log2(n):
        return None
    require_memory(_kd_tree_bytes(points), f"Searching {n:,} points", _ADVICE)
    vectors = points.loaded().source
    assert isinstance(vectors, MetricRows)
    index = KDTreeIndex(vectors)
    return index if index.query_cost <= _APPROXIMATE_QUERY_COST else None


def _kd_tree_bytes(points: Points) -> int:
    """Return the memory for a search of a k-d tree, which holds two float64 copies."""
    return points.n_items * (16 * points.n_features + _BYTES_PER_ITEM)


def _has_few_dimensions(points: Points) -> bool:
    """Return whether 2ᵈ, the points that a k-d tree's search may visit, are few of the n."""
    return points.n_features <= log2(points.n_items) - 3


def _sparse_if_faster(source: Source) -> Source:
    """Return a sparse copy of a wide table of nearly all zeros, such as one-hot rows."""
    if not (isinstance(source, MetricRows) and isinstance(source.fold, Squares | Cityblock)):
        return source
    fold, rows = source
    is_wide = isinstance(rows, DenseRows) and rows.values.shape[1] >= _MIN_SPARSE_FEATURES
    if not is_wide or rows.shift.any():
        return source
    density = np.mean(rows.values[even_sample(source.n_items)] != 0)
    n_bytes = _BYTES_PER_ENTRY * density * rows.values.size
    if density > _MAX_SPARSE_DENSITY or not fits_in_memory(n_bytes):
        return source
    from scipy.sparse import csr_array

    return MetricRows(fold, rows_of(csr_array(rows.values), rows.shift, rows.scale))


def _kd_tree_if_faster(vectors: MetricRows, points: Points) -> KDTreeIndex | None:
    """Return a k-d tree, if a few trial searches show that it beats comparing all pairs.

    Points on a thin surface let it win in many dimensions, and the trial is cheap for large n.
    """
    n, d = points.n_items, points.n_features
    is_norm = isinstance(vectors.fold, Norm) and isinstance(vectors.rows, DenseRows)
    worth_a_trial = _has_few_dimensions(points) or d <= min(_MAX_KD_FEATURES, n / 256)
    if not (is_norm and worth_a_trial):
        return None
    n_bytes = _kd_tree_bytes(points)
    if _has_few_dimensions(points):
        require_memory(n_bytes, f"Searching {n:,} points", _ADVICE)
    elif not fits_in_memory(n_bytes):
        return None
    index = KDTreeIndex(vectors)
    return index if index.beats_brute_force(index.query_cost) else None
