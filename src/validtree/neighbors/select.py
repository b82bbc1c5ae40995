"""Picking the fastest route for the data. All of them give the same answers."""

from math import log2

import numpy as np

from validtree.data.base import Data, Source
from validtree.data.dense import DenseMatrix
from validtree.data.graph import Graph
from validtree.data.metrics.kernels import Cityblock, Norm, Squares
from validtree.data.metrics.rows import DenseRows, rows_of
from validtree.data.metrics.vectors import MetricRows
from validtree.data.points import Points
from validtree.neighbors.brute.gemm_bounds import spread_sample
from validtree.neighbors.brute.index import BlockRoute, MatrixRoute
from validtree.neighbors.brute.square import SquareRoute
from validtree.neighbors.brute.tiles import FEW_ITEMS, panels_for
from validtree.neighbors.dask.index import ShardRoute
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.kdtree.index import KDRoute
from validtree.neighbors.lists import Neighbors
from validtree.neighbors.sparse import SparseRoute
from validtree.runtime.errors import TooLargeError
from validtree.runtime.memory import fits_in_memory, require_memory
from validtree.runtime.parallel import current_client

_MOST_ITEMS = 2**30  # nodes are numbered in 32 bits
_MOST_DIMENSIONS = 64
_WIDE, _THIN = 300, 0.05  # features, and the share of them that are not 0
_BYTES_PER_ENTRY = 40  # while a table is made sparse
_BYTES_PER_ITEM = 240
_SAMPLE = "Work on a sample of them."


def index_for(data: Data) -> NeighborIndex:
    """The job's Dask client, if it has one, takes the routes that compute all pairs."""
    source, n, client = data.source, data.n_items, current_client()
    if n > _MOST_ITEMS:
        raise TooLargeError(f"The limit is {_MOST_ITEMS:,} items, and there are {n:,}.")
    require_memory(n * _BYTES_PER_ITEM, f"Searching {n:,} items", _SAMPLE)
    if isinstance(source, Graph):
        return SparseRoute(source)
    if n <= FEW_ITEMS:
        return SquareRoute(data.loaded() if isinstance(data, Points) else data)
    if isinstance(source, DenseMatrix):
        return MatrixRoute(source)
    assert isinstance(data, Points)
    if client is None or _has_few_dimensions(data):
        source = data.loaded().source
    if isinstance(source, MetricRows) and (route := _kd_route(source, data)) is not None:
        return route
    scan = BlockRoute(panels_for(_thinned(source))) if client is None else ShardRoute(data, client)
    scan.stretch = data.stretch
    return scan


def nearest_neighbors(data: Data, k: int) -> Neighbors:
    """Each item's k nearest others, for k < n, in the data's own numbering."""
    route = index_for(data)
    found = route.neighbors(k)
    if route.items is None:
        return found
    own = Neighbors(np.empty_like(found.index), np.empty_like(found.distance))
    own.index[route.items] = route.items.astype(np.int32)[found.index]
    own.distance[route.items] = found.distance
    return own


def _has_few_dimensions(points: Points) -> bool:
    """A search of a k-d tree visits about 2ᵈ points at worst, which should be few of the n."""
    return points.n_features <= log2(points.n_items) - 3


def _thinned(source: Source) -> Source:
    """A wide table of nearly all zeros, such as one-hot rows, as the sparse one that it is."""
    if isinstance(source, MetricRows) and isinstance(source.fold, Squares | Cityblock):
        fold, rows = source
        if isinstance(rows, DenseRows) and rows.values.shape[1] >= _WIDE and not rows.shift.any():
            share = np.mean(rows.values[spread_sample(source.n_items)] != 0)
            if share <= _THIN and fits_in_memory(_BYTES_PER_ENTRY * share * rows.values.size):
                from scipy.sparse import csr_array

                return MetricRows(fold, rows_of(csr_array(rows.values), rows.shift, rows.scale))
    return source


def _kd_route(vectors: MetricRows, points: Points) -> KDRoute | None:
    """A k-d tree, if a few trial searches show that it beats comparing all pairs.

    Points on a thin surface let it win in many dimensions, and the trial is cheap for large n.
    """
    n, d = points.n_items, points.n_features
    boxable = isinstance(vectors.fold, Norm) and isinstance(vectors.rows, DenseRows)
    worth_a_trial = _has_few_dimensions(points) or d <= min(_MOST_DIMENSIONS, n / 256)
    if not (boxable and worth_a_trial):
        return None
    n_bytes = n * (16 * d + _BYTES_PER_ITEM)
    if _has_few_dimensions(points):
        require_memory(n_bytes, f"Searching {n:,} points", _SAMPLE)
    elif not fits_in_memory(n_bytes):
        return None
    route = KDRoute(vectors)
    return route if route.beats_scan(route.cost) else None
