"""Matrix products that bound Euclidean distances, so that few have to be computed exactly.

|x − y|² = |x|² + |y|² − 2x·y is fast and inexact. Over K terms with unit roundoff u, a dot product
in any order errs by at most Ku / (1 − Ku) times the sum of the terms' magnitudes, which here is at
most 2(|x|² + |y|²). Rounding the coordinates and norms adds under 8u(|x|² + |y|²). So an item's
*doubt* is a fixed share of its squared norm, and a pair errs by less than the sum of its doubts.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from validtree.data.folds import PLAIN, Squares
from validtree.data.vectors import DenseRows, SparseRows, Vectors, standard
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.lanes import WIDTH, load, repeat, store

_SAMPLE = 256
_TOLERABLE_DOUBT = 0.01  # of a typical squared distance to a near item


class Bounds(NamedTuple):
    """Pair (r, c) has a squared distance from `scale * lower[r, c]` to that plus `spread[r]`."""

    lower: Array
    scale: float
    spread: Floats


class DenseScreen:
    """Products of centred rows, in float32 unless tight groups far apart need float64."""

    def __init__(self, vectors: Vectors) -> None:
        assert isinstance(vectors.rows, DenseRows)
        self._rows = rows = vectors.rows
        n, d = rows.values.shape
        sample = np.unique(np.linspace(0, n - 1, _SAMPLE).astype(np.intp))
        points = vectors.coordinates(sample)
        self._centre = np.median(points, axis=0)
        largest = (
            1.0 if len(rows.scale) else max(float(rows.values.max()), -float(rows.values.min()))
        )
        self._shrink = 2.0 ** -int(np.frexp(largest)[1])  # exact, and keeps squares in range

        squares = Vectors(Squares(PLAIN), rows).tile(sample, sample)
        nearest = np.min(squares, axis=1, where=squares > 0, initial=np.inf)
        doubts = _doubt_share(d, np.float32) * np.square(points - self._centre).sum(axis=1)
        coarse = np.mean(doubts > _TOLERABLE_DOUBT * nearest) > 0.1
        self._dtype = np.float64 if coarse or d > 2**20 else np.float32
        self._buffers = threading.local()

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        """The result holds until this thread's next call."""
        left, row_doubt = self._packed(rows, "left")
        right, column_doubt = self._packed(columns, "right")
        left[:, :-2] *= -2
        left[:, -2:] = left[:, :-3:-1]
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
        """Rows of (x, 1, |x|² − doubt), so that a single product gives the whole lower bound."""
        d = len(self._centre)
        packed, norms = self._buffer(side, len(items), d + 2), np.empty(len(items))
        _centre_rows(self._rows, frozen(items.astype(np.intp)), self._centre, self._shrink, packed)
        _square_norms(packed, d, np.empty(WIDTH), norms)
        underflow = 8 * (d + 2) * float(np.finfo(self._dtype).tiny)
        doubt = _doubt_share(d, self._dtype) * norms + underflow
        packed[:, -2], packed[:, -1] = 1, norms - doubt
        return packed, doubt


class SparseScreen:
    """Sparse products in float64. Centring would fill the rows, so it is subtracted afterwards."""

    def __init__(self, vectors: Vectors) -> None:
        from scipy.sparse import csr_array

        rows = vectors.rows
        assert isinstance(rows, SparseRows)
        values, self._means = rows.values.astype(np.float64), np.zeros(vectors.n_items)
        if len(rows.scale):
            values *= np.repeat(rows.scale, np.diff(rows.indptr))
            self._means = np.sqrt(rows.n_features) * rows.shift * rows.scale
        # Features that no item has would only lengthen every transposed block.
        used, indices = np.unique(rows.indices, return_inverse=True)
        shape = vectors.n_items, max(1, len(used))
        self._matrix = csr_array((values, indices.astype(rows.indptr.dtype), rows.indptr), shape)
        norms = (self._matrix * self._matrix).sum(axis=1)
        self._doubt = 8 * _doubt_share(rows.n_features, np.float64) * norms
        self._norms = norms - self._doubt

    def bounds(self, rows: Ints, columns: Ints) -> Bounds:
        lower = (-2 * self._matrix[rows] @ self._matrix[columns].T).toarray(order="C")
        lower += self._norms[rows, None]
        lower += self._norms[columns]
        if self._means.any():
            lower -= np.square(self._means[rows, None] - self._means[columns])
        return Bounds(lower, 1.0, 2 * (self._doubt[rows] + self._doubt[columns].max()))


def _doubt_share(n_features: int, dtype: Any) -> float:
    """2Ku for the product, as much again in float64 for the exact fold, and 8u, with room."""
    terms, roundoff = n_features + 2, float(np.finfo(dtype).eps) / 2
    return 1.1 * ((2 * terms + 8) * roundoff + 4 * terms * 2.0**-53)


@kernel
def _centre_rows(rows: DenseRows, items: Ints, centre: Floats, shrink: float, out: Array) -> None:
    for r in range(len(items)):
        shift, scale = standard(rows, items[r])
        row, packed = rows.values[items[r]], out[r]
        for f in range(len(centre)):
            packed[f] = ((row[f] - shift) * scale - centre[f]) * shrink


@kernel
def _square_norms(packed: Array, d: int, scratch: Floats, norms: Floats) -> None:
    for r in range(len(packed)):
        row, lanes, total = packed[r], repeat(0.0), 0.0
        for f in range(0, d - WIDTH + 1, WIDTH):
            lanes = lanes + load(row, f) * load(row, f)
        store(scratch, 0, lanes)
        for value in scratch:
            total += value
        for f in range(d - d % WIDTH, d):
            total += np.float64(row[f]) ** 2
        norms[r] = total
