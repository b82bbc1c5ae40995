"""A block of pairs as the scanning kernels read it: exact, or lower bounds to filter and refine.

A tile's *entries* are either distances, or lower bounds on the sums that a metric finishes into
distances. With bounds, a kernel computes exactly only the few pairs that it cannot rule out.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, pairs_per_task
from validtree.data.matrix.dense import DenseMatrix
from validtree.data.metrics.kernels import ROUND_TRIP, Cityblock, Squares, unfinish
from validtree.data.metrics.rows import DenseRows, distance
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.gemm_bounds import (
    Bounds,
    DenseGemmBounds,
    SparseGemmBounds,
    even_sample,
)
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.jit import by_type, variant
from validtree.runtime.simd.vector import Vector, maximum

_MIN_BOUNDED_ITEMS = 257  # fewer do not repay setting up the bounds
_CHEAP_PAIR = 2.0  # nanoseconds
_NEAR_RANK = 3  # in a sample; one central item could be everyone's nearest
_MAX_RECOMPUTED_SHARE = 0.1  # of the pairs: alone, one takes ten times as long as in a tile


class Exact(NamedTuple):
    """Marks a tile whose entries are the distances themselves. Numba needs it to have a field."""

    unused: bool = True


class DistanceTile(NamedTuple):
    """Entry (r, c) is `scale * values[offsets[r] + c]`, for c from `first_column[r]` on.

    Attributes:
        rows, columns: The items.
        vectors: If the entries are only lower bounds on a metric's sums, the points.
    """

    values: Array
    offsets: Ints
    first_column: Ints
    scale: float
    rows: Ints
    columns: Ints
    vectors: MetricRows | Exact


@by_type
def exact_distance(vectors: MetricRows | Exact, entry: float, first: int, second: int) -> float:
    """Return a pair's distance, given its entry."""
    return entry


@variant(exact_distance, MetricRows)
def _recompute(vectors: MetricRows, entry: float, first: int, second: int) -> float:
    return distance(vectors.rows, vectors.fold, first, second)


@by_type
def clip_entry(vectors: MetricRows | Exact, entry: Vector) -> Vector:
    """Return an entry raised to the least possible, so that duplicates tie without recomputing."""
    return entry


@variant(clip_entry, MetricRows)
def _not_negative(vectors: MetricRows, entry: Vector) -> Vector:
    return maximum(entry, 0.0)


@by_type
def entry_limit(vectors: MetricRows | Exact, length: float) -> float:
    """Return an upper bound on the entry of any pair at this distance or nearer."""
    return length


@variant(entry_limit, MetricRows)
def _sum_limit(vectors: MetricRows, length: float) -> float:
    return unfinish(vectors.fold, length) * (1 + ROUND_TRIP)


class Tiles:
    """Tiles of distances, from any source.

    Attributes:
        side: The most items along a tile's side.
    """

    are_exact = True

    def __init__(self, source: Source) -> None:
        self.source, self.side = source, min(512, isqrt(pairs_per_task(source)))
        self._vectors: MetricRows | Exact = Exact()

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        """Return the entries of these rows against these columns, and their greatest error."""
        return Bounds(self.source.tile(rows, columns), 1.0, np.zeros(len(rows)))

    def as_distances(self, entries: Floats) -> Floats:
        """Return the distances that these entries stand for."""
        return entries

    def tile(self, rows: Ints, columns: Ints, upper: bool) -> DistanceTile:
        """Return a tile. With `upper`, rows and columns are the same, and only r < c count."""
        (entries, scale, _), places = self.bounds(rows, columns), np.arange(len(rows))
        layout = frozen(entries.reshape(-1)), places * len(columns), (places + 1) * upper
        return DistanceTile(*layout, scale, rows, columns, self._vectors)


class GemmTiles(Tiles):
    """Tiles of lower bounds, from matrix products."""

    are_exact = False
    source: MetricRows

    def __init__(self, vectors: MetricRows) -> None:
        super().__init__(vectors)
        dense, self._vectors = isinstance(vectors.rows, DenseRows), vectors
        self._products = DenseGemmBounds(vectors) if dense else SparseGemmBounds(vectors)
        self.side = min(1024, isqrt(4 * pairs_per_task(vectors))) if dense else 1024

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        return self._products.bounds(rows, columns)

    def as_distances(self, entries: Floats) -> Floats:
        return self.source.finished(np.maximum(entries, 0.0))

    def rule_out_most_pairs(self) -> bool:
        """Return whether the bounds are of use. Pairs that tie with a near one are recomputed."""
        if not self._products.is_sharp:
            return False
        sample = even_sample(self.source.n_items)
        exact = self.source.tile(sample, sample)
        with single_threaded_blas():
            lower, scale, _ = self.bounds(sample, sample)
        bounds = self.as_distances(scale * lower.astype(np.float64))
        near = np.sort(np.where(exact > 0, exact, np.inf))[:, _NEAR_RANK, None]
        return bool(np.mean((exact > 0) & (bounds <= near)) <= _MAX_RECOMPUTED_SHARE)


def tiles_for(source: Source) -> Tiles:
    """Return tiles of bounds where the metric allows them and they are quicker, else exact ones."""
    if isinstance(source, MetricRows) and source.n_items >= _MIN_BOUNDED_ITEMS:
        if isinstance(source.rows, DenseRows):
            suits = isinstance(source.fold, Squares) and source.cost > _CHEAP_PAIR
        else:
            suits = isinstance(source.fold, Squares | Cityblock)
        if suits and (tiles := GemmTiles(source)).rule_out_most_pairs():
            return tiles
    return Tiles(source)


def pair_cost(vectors: MetricRows) -> float:
    """Return roughly the nanoseconds that brute force spends on one pair of dense rows."""
    d: int = vectors.rows.values.shape[1]
    return 1 + (d / 45 if isinstance(vectors.fold, Squares) else vectors.cost)


def stored_tile(matrix: DenseMatrix, rows: Ints, columns: Ints) -> DistanceTile:
    """Return the pairs of these rows with the later ones of consecutive columns, in place."""
    first_column, offsets = np.maximum(rows + 1 - columns[0], 0), matrix.offsets[rows] + columns[0]
    return DistanceTile(matrix.values, offsets, first_column, matrix.sign, rows, columns, Exact())
