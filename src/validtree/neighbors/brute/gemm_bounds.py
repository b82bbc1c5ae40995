"""Quick bounds on a fold's sums, so that few distances have to be computed exactly.

|x − y|² = |x|² + |y|² − 2x·y is fast and inexact. Over K terms with unit roundoff u, a dot product
in any order errs by at most Ku / (1 − Ku) times the sum of the terms' magnitudes, which here is at
most 2(|x|² + |y|²). Rounding the coordinates and norms adds under 8u(|x|² + |y|²). So an item's
*doubt* is a fixed share of its squared norm, and a pair errs by less than the sum of its doubts.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from validtree.data.metrics.inverted_index import quick_sums, sums_alone
from validtree.data.metrics.kernels import PLAIN, Squares
from validtree.data.metrics.rows import DenseRows, SparseRows, standard
from validtree.data.metrics.vectors import MetricRows
from validtree.runtime.arrays import Array, Floats, Ints, as_items
from validtree.runtime.jit import kernel
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load

_SAMPLE = 256
_TOLERABLE_DOUBT = 0.01  # of a typical squared distance to a near item


class Bounds(NamedTuple):
    """Pair (r, c) has a sum from `scale * lower[r, c]` to that plus `spread[r]`."""

    lower: Array
    scale: float
    spread: Floats


def spread_sample(n_items: int) -> Ints:
    """A few items, by which a screen is judged."""
    return np.unique(np.linspace(0, n_items - 1, _SAMPLE).astype(np.intp))


class DenseGemmBounds:
    """Products of centred rows, in float32 unless tight groups far apart need float64.

    Attributes:
        is_sharp: Whether the bounds can tell most items' near neighbours apart.
    """

    def __init__(self, vectors: MetricRows) -> None:
        assert isinstance(vectors.rows, DenseRows)
        self._rows = rows = vectors.rows
        d, sample = rows.values.shape[1], spread_sample(vectors.n_items)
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
            return bool(np.mean(_doubt_share(d, dtype) * norms > _TOLERABLE_DOUBT * nearest) <= 0.1)

        self._dtype = np.float32 if d <= 2**20 and suffices(np.float32) else np.float64
        self.is_sharp = suffices(self._dtype)
        self._buffers = threading.local()

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        """The result holds until this thread's next call."""
        left, row_doubt = self._packed(rows, "left")
        right, column_doubt = self._packed(columns, "right")
        scale = self._shrink**-2
        lower = np.matmul(left, right.T, out=self._buffer("lower", len(rows), len(columns)))
        return Bounds(lower, scale, 2 * scale * (row_doubt + column_doubt.max()))

    def _buffer(self, name: str, height: int, width: int) -> Array:
        """Memory that this thread reuses: touching fresh pages can cost as much as the product."""
        held: dict[str, Array] = vars(self._buffers)
        if name not in held or held[name].size < height * width:
            held[name] = np.empty(height * width, self._dtype)
        return held[name][: height * width].reshape(height, width)

    def _packed(self, items: Ints, side: str) -> tuple[Array, Floats]:
        """Rows of (−2x, |x|² − doubt, 1) or (y, 1, |y|² − doubt), whose product is the bound."""
        d, factor = len(self._centre), -2.0 if side == "left" else 1.0
        packed, norms = self._buffer(side, len(items), d + 2), np.empty(len(items))
        _centre_rows(
            self._rows, as_items(items), self._centre, factor * self._shrink, packed, norms
        )
        norms /= factor**2
        underflow = 8 * (d + 2) * float(np.finfo(self._dtype).tiny)
        doubt = _doubt_share(d, self._dtype) * norms + underflow
        packed[:, -2], packed[:, -1] = (norms - doubt, 1) if side == "left" else (1, norms - doubt)
        return packed, doubt


class SparseScreen:
    """Shifting would fill the rows, so its effect on a sum of squares is subtracted afterwards."""

    is_sharp = True

    def __init__(self, vectors: MetricRows) -> None:
        self._fold, rows = vectors
        assert isinstance(rows, SparseRows)
        self._rows = rows._replace(shift=np.zeros_like(rows.shift), shifted=False)
        self._means = np.sqrt(rows.n_features) * rows.shift * rows.scale if rows.shifted else None
        own = sums_alone(self._fold, self._rows)
        self._doubt = 8 * _doubt_share(rows.n_features, np.float64) * own
        self._own = own - self._doubt

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        lower = quick_sums(self._fold, self._rows, self._own, rows, columns)
        if self._means is not None:
            lower -= np.square(self._means[rows, None] - self._means[columns])
        return Bounds(lower, 1.0, 2 * (self._doubt[rows] + self._doubt[columns].max()))


def _doubt_share(n_features: int, dtype: Any) -> float:
    """2Ku for the product, as much again in float64 for the exact fold, and 8u, with room."""
    terms, roundoff = n_features + 2, float(np.finfo(dtype).eps) / 2
    return 1.1 * ((2 * terms + 8) * roundoff + 4 * terms * 2.0**-53)


@kernel
def _centre_rows(
    rows: DenseRows, items: Ints, centre: Floats, factor: float, out: Array, norms: Floats
) -> None:
    d = len(centre)
    for r in range(len(items)):
        shift, scale = standard(rows, items[r])
        row, packed = rows.values[items[r]], out[r]
        for f in range(d):
            packed[f] = ((row[f] - shift) * scale - centre[f]) * factor
        lanes, rest = broadcast(0.0), 0.0
        for f in range(0, d - WIDTH + 1, WIDTH):
            lanes = lanes + load(packed, f) * load(packed, f)
        for f in range(d - d % WIDTH, d):
            rest += np.float64(packed[f]) * packed[f]
        norms[r] = reduce_add(lanes) + rest
