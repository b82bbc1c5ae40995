"""A block of pairs as the scanning kernels read it, and the three ways to get one."""

from math import isqrt
from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, pairs_per_task
from validtree.data.dense import DenseMatrix
from validtree.data.metrics.kernels import ROUND_TRIP, Cityblock, Squares, unfinish
from validtree.data.metrics.rows import DenseRows, distance
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.gemm_bounds import DenseGemmBounds, SparseScreen, spread_sample
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.jit import by_type, variant
from validtree.runtime.simd.vector import Vector, maximum

FEW_ITEMS = 256  # up to this, nothing repays setting up lists, a screen or a k-d tree
_CHEAP_PAIR = 2.0  # nanoseconds
_NEAR = 3  # a rank in a sample; one central item could be everyone's nearest
_MOST_RECOMPUTED = 0.1  # of the pairs: alone, one takes ten times as long as in a tile


class Exact(NamedTuple):
    """Marks a panel whose entries are the dissimilarities themselves."""

    unused: bool = True


class Panel(NamedTuple):
    """Entry (r, c) is `scale * values[offsets[r] + c]`, for c from `firsts[r]`.

    Attributes:
        rows, columns: The items.
        vectors: If the entries are only lower bounds on a fold's sums, what they bound.
    """

    values: Array
    offsets: Ints
    firsts: Ints
    scale: float
    rows: Ints
    columns: Ints
    vectors: MetricRows | Exact


@by_type
def settle(vectors: MetricRows | Exact, entry: float, first: int, second: int) -> float:
    """A pair's dissimilarity, given its entry."""
    return entry


@variant(settle, MetricRows)
def _recompute(vectors: MetricRows, entry: float, first: int, second: int) -> float:
    return distance(vectors.rows, vectors.fold, first, second)


@by_type
def floor_entry(vectors: MetricRows | Exact, entry: Vector) -> Vector:
    """An entry raised to the least that is possible, so that duplicates tie without a recount."""
    return entry


@variant(floor_entry, MetricRows)
def _not_negative(vectors: MetricRows, entry: Vector) -> Vector:
    return maximum(entry, 0.0)


@by_type
def entry_limit(vectors: MetricRows | Exact, dissimilarity: float) -> float:
    """A value that the entry of no pair at this dissimilarity, or nearer, exceeds."""
    return dissimilarity


@variant(entry_limit, MetricRows)
def _sum_limit(vectors: MetricRows, dissimilarity: float) -> float:
    return unfinish(vectors.fold, dissimilarity) * (1 + ROUND_TRIP)


class Panels:
    """Exact panels from any source."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.side = min(512, isqrt(pairs_per_task(source)))
        """The most items along a panel's side."""

    def panel(self, rows: Ints, columns: Ints, upper: bool) -> Panel:
        """With `upper`, rows and columns are the same, and only the pairs r < c count."""
        return _tile_panel(self.source.tile(rows, columns), 1.0, rows, columns, upper, Exact())


class ScreenedPanels(Panels):
    """Lower bounds from a screen."""

    source: MetricRows

    def __init__(self, vectors: MetricRows) -> None:
        super().__init__(vectors)
        dense = isinstance(vectors.rows, DenseRows)
        self.screen = DenseGemmBounds(vectors) if dense else SparseScreen(vectors)
        self.side = min(1024, isqrt(4 * pairs_per_task(vectors))) if dense else 1024

    def panel(self, rows: Ints, columns: Ints, upper: bool) -> Panel:
        lower, scale, _ = self.screen.bounds(rows, columns)
        return _tile_panel(lower, scale, rows, columns, upper, self.source)

    def repays(self) -> bool:
        """Not if many pairs tie with a near one, as among one-hot rows: all are recomputed."""
        sample = spread_sample(self.source.n_items)
        exact = self.source.tile(sample, sample)
        with single_threaded_blas():
            lower, scale, _ = self.screen.bounds(sample, sample)
        bounds = self.source.finished(np.maximum(scale * lower.astype(np.float64), 0.0))
        near = np.sort(np.where(exact > 0, exact, np.inf))[:, _NEAR, None]
        return bool(np.mean((exact > 0) & (bounds <= near)) <= _MOST_RECOMPUTED)


def panels_for(source: Source) -> Panels:
    """Screened panels where the metric allows them and they are quicker, else exact ones."""
    if isinstance(source, MetricRows) and source.n_items > FEW_ITEMS:
        if isinstance(source.rows, DenseRows):
            suits = isinstance(source.fold, Squares) and source.cost > _CHEAP_PAIR
        else:
            suits = isinstance(source.fold, Squares | Cityblock)
        if suits and (panels := ScreenedPanels(source)).screen.is_sharp and panels.repays():
            return panels
    return Panels(source)


def pair_cost(vectors: MetricRows) -> float:
    """Roughly the nanoseconds that a scan spends on one pair of dense rows."""
    d: int = vectors.rows.values.shape[1]
    return 1 + (d / 45 if isinstance(vectors.fold, Squares) else vectors.cost)


def stored_panel(matrix: DenseMatrix, rows: Ints, columns: Ints) -> Panel:
    """The pairs of these rows with the later ones of consecutive columns, read in place."""
    firsts, offsets = np.maximum(rows + 1 - columns[0], 0), matrix.offsets[rows] + columns[0]
    return Panel(matrix.values, offsets, firsts, matrix.sign, rows, columns, Exact())


def _tile_panel(
    tile: Floats, scale: float, rows: Ints, columns: Ints, upper: bool, vectors: MetricRows | Exact
) -> Panel:
    places = np.arange(len(rows))
    offsets, firsts = places * len(columns), (places + 1) * upper
    return Panel(frozen(tile.reshape(-1)), offsets, firsts, scale, rows, columns, vectors)
