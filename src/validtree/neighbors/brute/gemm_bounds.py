"""Bounds on squared distances from matrix products (GEMM), so that few are computed exactly.

|x − y|² = |x|² + |y|² − 2x·y is fast and inexact. Over K terms with unit roundoff u, a dot product
in any order errs by at most Ku / (1 − Ku) times the sum of the terms' magnitudes (Higham, 2002,
§3.1), which here is at most 2(|x|² + |y|²). Rounding the coordinates and norms adds under
8u(|x|² + |y|²). So an item's *error bound* is a fixed share of its squared norm, and a pair errs by
less than the sum of its two. A tile of r rows and c columns in d dimensions takes O(rcd).
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from validtree.data.metrics.inverted_index import quick_sums, sums_alone
from validtree.data.metrics.kernels import PLAIN, Squares
from validtree.data.metrics.rows import DenseRows, SparseRows, shift_and_scale
from validtree.data.metrics.vectors import MetricRows
from validtree.runtime.arrays import Array, Floats, Ints, as_items
from validtree.runtime.jit import kernel
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load

_SAMPLE_SIZE = 256
_TOLERABLE_ERROR = 0.01  # of a typical squared distance to a near item


class Bounds(NamedTuple):
    """Pair (r, c) has a sum from `scale * lower[r, c]` to that plus `error[r]`."""

    lower: Array
    scale: float
    error: Floats


class ThreadBuffers:
    """Memory that each thread reuses, since fresh pages can cost as much as a product."""

    def __init__(self, dtype: Any) -> None:
        self._dtype, self._local = dtype, threading.local()

    def matrix(self, name: str, height: int, width: int) -> Array:
        """Return a matrix that this thread's next call with the same name overwrites."""
        held: dict[str, Array] = vars(self._local)
        if name not in held or held[name].size < height * width:
            held[name] = np.empty(height * width, self._dtype)
        return held[name][: height * width].reshape(height, width)


def even_sample(n_items: int) -> Ints:
    """Return a few evenly spaced items, by which to judge the data."""
    return np.unique(np.linspace(0, n_items - 1, _SAMPLE_SIZE).astype(np.intp))


class DenseGemmBounds:
    """Products of centred rows, in float32 unless tight groups far apart need float64.

    Attributes:
        is_sharp: Whether the bounds can tell most items' near neighbours apart.
    """

    def __init__(self, vectors: MetricRows) -> None:
        assert isinstance(vectors.rows, DenseRows)
        self._rows = rows = vectors.rows
        d, sample = rows.values.shape[1], even_sample(vectors.n_items)
        points = vectors.coordinates(sample)
        self._centre = np.median(points, axis=0)
        largest = (
            1.0 if len(rows.scale) else max(float(rows.values.max()), -float(rows.values.min()))
        )
        self._shrink = 2.0 ** -int(np.frexp(largest)[1])  # exact, and keeps squares in range

        squares = MetricRows(Squares(PLAIN), rows).tile(sample, sample)
        nearest = np.min(squares, axis=1, where=squares > 0, initial=np.inf)
        norms = np.square(points - self._centre).sum(axis=1)

        def suffices(dtype: Any) -> bool:
            too_rough = _relative_error(d, dtype) * norms > _TOLERABLE_ERROR * nearest
            return bool(np.mean(too_rough) <= 0.1)

        self._dtype = np.float32 if d <= 2**20 and suffices(np.float32) else np.float64
        self.is_sharp = suffices(self._dtype)
        self._buffers = ThreadBuffers(self._dtype)

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        """Return bounds on a tile's sums, in memory that this thread's next call overwrites."""
        left, row_error = self._packed(rows, "left")
        right, column_error = self._packed(columns, "right")
        scale = self._shrink**-2
        lower = np.matmul(left, right.T, out=self._buffers.matrix("lower", len(rows), len(columns)))
        return Bounds(lower, scale, 2 * scale * (row_error + column_error.max()))

    def _packed(self, items: Ints, side: str) -> tuple[Array, Floats]:
        """Return rows of (−2x, |x|² − e, 1) or (y, 1, |y|² − e), and their error bounds e."""
        d, factor = len(self._centre), -2.0 if side == "left" else 1.0
        packed, norms = self._buffers.matrix(side, len(items), d + 2), np.empty(len(items))
        _centre_rows(
            self._rows, as_items(items), self._centre, factor * self._shrink, packed, norms
        )
        norms /= factor**2
        underflow = 8 * (d + 2) * float(np.finfo(self._dtype).tiny)
        error_bound = _relative_error(d, self._dtype) * norms + underflow
        least = norms - error_bound
        packed[:, -2], packed[:, -1] = (least, 1) if side == "left" else (1, least)
        return packed, error_bound


class SparseGemmBounds:
    """Sums over the features that two sparse rows share, from an inverted index.

    Shifting would fill the rows, so its effect on a sum of squares is subtracted afterwards.
    """

    is_sharp = True

    def __init__(self, vectors: MetricRows) -> None:
        self._fold, rows = vectors
        assert isinstance(rows, SparseRows)
        self._rows = rows._replace(shift=np.zeros_like(rows.shift), shifted=False)
        self._means = np.sqrt(rows.n_features) * rows.shift * rows.scale if rows.shifted else None
        own = sums_alone(self._fold, self._rows)
        self._error = 8 * _relative_error(rows.n_features, np.float64) * own
        self._own = own - self._error

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        """Return bounds on a tile's sums."""
        lower = quick_sums(self._fold, self._rows, self._own, rows, columns)
        if self._means is not None:
            lower -= np.square(self._means[rows, None] - self._means[columns])
        return Bounds(lower, 1.0, 2 * (self._error[rows] + self._error[columns].max()))


def _relative_error(n_features: int, dtype: Any) -> float:
    """Return an item's error bound as a share of its squared norm.

    That is 2Ku for the product, as much again in float64 for the exact sum, and 8u, with room.
    """
    terms, roundoff = n_features + 2, float(np.finfo(dtype).eps) / 2
    return 1.1 * ((2 * terms + 8) * roundoff + 4 * terms * 2.0**-53)


@kernel
def _centre_rows(
    rows: DenseRows, items: Ints, centre: Floats, factor: float, out: Array, norms: Floats
) -> None:
    """Write `factor` times each item's centred coordinates to `out`, and their squared `norms`."""
    d = len(centre)
    for r in range(len(items)):
        shift, scale = shift_and_scale(rows, items[r])
        row, packed = rows.values[items[r]], out[r]
        for f in range(d):
            packed[f] = ((row[f] - shift) * scale - centre[f]) * factor
        lanes, rest = broadcast(0.0), 0.0
        for f in range(0, d - WIDTH + 1, WIDTH):
            lanes = lanes + load(packed, f) * load(packed, f)
        for f in range(d - d % WIDTH, d):
            rest += np.float64(packed[f]) * packed[f]
        norms[r] = reduce_add(lanes) + rest
