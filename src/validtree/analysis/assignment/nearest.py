"""Each new item's nearest old ones, as (m, k) lists, nearest first. The search is exact.

Points in few dimensions are looked up in a k-d tree. Others are compared with all n old items, in
O(mn) time and O(m + n) memory.
"""

from math import log2
from typing import Any

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.data.metrics.kernels import Squares
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import as_numbers, is_sparse
from validtree.data.points import Points
from validtree.data.sparse import canonical_csr
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.brute.tiles import tiles_for
from validtree.neighbors.lists import Neighbors
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans

N_NEIGHBORS = 10
_FEWEST_QUERIES = 200  # fewer do not repay building a k-d tree
_QUERIES_PER_TASK = 2**12


def nearest_points(points: Points, rows: Any) -> Neighbors:
    """Return the lists of new rows, which are prepared and measured as the points were."""
    stacked, n_old = points.with_new(rows), points.n_items
    stacked.validate()
    both = stacked.source
    old, new = np.split(np.arange(both.n_items), [n_old])
    k = min(N_NEIGHBORS, n_old)
    if isinstance(both, MetricRows) and _suits_kd_tree(both, n_old):
        return _by_kd_tree(both, old, new, k)
    side = (np.arange(both.n_items) >= n_old).astype(np.int32)
    lists = KnnLists.empty(new, side, k)
    BlockIndex(tiles_for(both)).fill_lists(lists, KnnLists.closed(old, side), "Nearest items")
    return Neighbors(lists.index, lists.distance)


def _suits_kd_tree(both: MetricRows, n_old: int) -> bool:
    is_euclidean = isinstance(both.fold, Squares) and isinstance(both.rows, DenseRows)
    is_worth_it = both.n_items - n_old >= _FEWEST_QUERIES
    return is_euclidean and is_worth_it and both.rows.values.shape[1] <= log2(n_old) - 7


def _by_kd_tree(both: MetricRows, old: Ints, new: Ints, k: int) -> Neighbors:
    from scipy.spatial import KDTree

    tree = KDTree(both.coordinates(old), 32, compact_nodes=False, balanced_tree=False)
    found = Neighbors.empty(len(new), k)

    def search(start: int, stop: int) -> None:
        index = np.asarray(tree.query(both.coordinates(new[start:stop]), k)[1])
        found.index[start:stop] = index
        lengths = both.pairs(new[start:stop].repeat(k), index.ravel())
        found.distance[start:stop] = lengths.reshape(-1, k)

    run_spans(search, len(new), _QUERIES_PER_TASK, title="Nearest items")
    return found


def nearest_in_rows(matrix: Any, sign: float) -> Neighbors:
    """Return the lists in an (m, n) matrix of distances or, if `sign` is −1, of similarities.

    What a sparse one does not store is no neighbour, and neither is a sparse similarity of 0.
    """
    matrix = canonical_csr(matrix) if is_sparse(matrix) else as_numbers(matrix)
    found = Neighbors.empty(matrix.shape[0], min(N_NEIGHBORS, matrix.shape[1]))
    k = found.index.shape[1]

    def keep_nearest(row: Ints, column: Ints, value: Floats) -> None:
        order = np.lexsort([value, row])
        place = np.arange(len(row)) - row.searchsorted(row)
        best, place = order[place < k], place[place < k]
        found.index[row[best], place], found.distance[row[best], place] = column[best], value[best]

    def search(start: int, stop: int) -> None:
        values = _dissimilarities(matrix[start:stop], sign)
        row, column = np.nonzero(values <= np.partition(values, k - 1)[:, k - 1, None])
        keep_nearest(start + row, column, values[row, column])

    if is_sparse(matrix):
        pairs = matrix.tocoo()
        kept = (pairs.data != 0) | (sign > 0)
        keep_nearest(pairs.row[kept], pairs.col[kept], _dissimilarities(pairs.data[kept], sign))
    else:
        run_spans(search, len(matrix), 1 + TILE_ENTRIES // matrix.shape[1])
    return found


def _dissimilarities(given: Any, sign: float) -> Floats:
    values: Floats = sign * given.astype(np.float64)
    if np.isnan(values).any():
        raise InputError("A value between a new item and an old one is missing (NaN).")
    if sign > 0 and (values < 0).any():
        raise InputError("A distance between a new item and an old one is negative.")
    return values
