"""The index of a stored matrix: brute force in place, along the rows of its upper triangle.

Reading a column misses the cache at every entry, so the items keep their stored order.
"""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from validtree.data.matrix.dense import DenseMatrix
from validtree.neighbors.brute.blocks import BlockIndex, EdgeTask, Span, block_pairs
from validtree.neighbors.brute.cell_bounds import NO_PRUNING, PairSet
from validtree.neighbors.brute.tiles import DistanceTile, Tiles, stored_tile
from validtree.neighbors.level_extremes import ExtremesQuery
from validtree.neighbors.matrix.diameters import cluster_diameters
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.parallel import spans
from validtree.tree.intervals.leaf_intervals import LeafIntervals

_STORED_SIDE, _COPIED_SIDE = 4096, 1024  # of a tile
_EDGE_TASK_ROWS, _EXTREMES_TASK_ROWS = 256, 64


class MatrixIndex(BlockIndex):
    """It allocates O(n), so the matrix may be mapped from a file."""

    source: DenseMatrix
    max_searched_share = 1 / 64

    def __init__(self, matrix: DenseMatrix) -> None:
        super().__init__(Tiles(matrix), NO_PRUNING)
        self.tiles.side = _STORED_SIDE

    def diameters(self, tree: LeafIntervals, at_least: Floats) -> Floats:
        return cluster_diameters(self.source, tree, at_least)

    def _blas_limit(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _scan_order(self, component: Ints) -> Ints:
        return np.arange(len(component))

    def _tile(self, rows: Ints, columns: Ints, within: bool, diagonal: bool) -> DistanceTile:
        if within:
            return stored_tile(self.source, rows, columns)
        return super()._tile(rows, columns, within, diagonal)

    def _block_pairs(self, left: Ints, right: Ints | None) -> list[tuple[Span, Span]]:
        if right is None:
            return super()._block_pairs(left, right)
        return block_pairs(left, right, lambda count: spans(count, _COPIED_SIDE))

    def _edge_tasks(self, component: Ints, pairs: PairSet) -> list[EdgeTask]:
        """Return bands of whole rows. Without pruning, `pairs` is always all of them."""
        columns = np.arange(len(component))
        bands = spans(len(columns), _EDGE_TASK_ROWS)
        return [EdgeTask(pairs.rows[start:stop], columns, False) for start, stop in bands]

    def _extremes_tile_shape(self, query: ExtremesQuery) -> tuple[int, int]:
        return _EXTREMES_TASK_ROWS, len(query.order)
