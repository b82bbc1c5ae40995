"""The few sums of each row that standardising it, and bounding its rounding, need."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.runtime.arrays import Array, Floats, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.workers import run_spans

_ENTRIES_PER_TASK = 2**19


class Moments(NamedTuple):
    """Per row: Σ|x|, and the Euclidean length about the mean, which is 0 unless centring."""

    total: Floats
    mean: Floats
    length: Floats


def row_moments(matrix: Any, centre: bool) -> Moments:
    """The moments of the rows of a C-ordered array or a CSR matrix."""
    n, d = matrix.shape
    if isinstance(matrix, np.ndarray):
        values, indptr = matrix.reshape(-1), np.arange(0, n * d + 1, d)
    else:
        values, indptr = matrix.data, matrix.indptr.astype(np.intp)
    moments = Moments(np.empty(n), np.zeros(n), np.empty(n))
    step = max(1, _ENTRIES_PER_TASK * n // max(1, len(values)))
    run_spans(_fill, n, step, frozen(values), indptr, d, centre, *moments)
    return moments


@kernel
def all_finite(values: Array) -> bool:
    faults = 0
    for at in range(len(values)):
        faults += values[at] * 0.0 != 0.0
    return faults == 0


@kernel
def first_out_of_range(sizes: Floats, limit: float) -> int:
    """The first place whose size is neither 0 nor between `1 / limit` and `limit`, or else −1."""
    for at in range(len(sizes)):
        if sizes[at] > limit or 0 < sizes[at] < 1 / limit:
            return at
    return -1


@helper
def _mean_and_length(row: Array, n_features: int, centre: bool) -> tuple[float, float]:
    """The mean is taken about the first value, so that a constant row has length exactly 0."""
    n_zeros = n_features - len(row)
    mean = 0.0
    if centre and len(row):
        origin = np.float64(row[0])
        for value in row:
            mean += value - origin
        mean = origin + (mean - n_zeros * origin) / n_features
    squares = n_zeros * mean * mean
    for value in row:
        squares += (value - mean) * (value - mean)
    return mean, sqrt(squares)


@kernel
def _fill(
    values: Array,
    indptr: Array,
    n_features: int,
    centre: bool,
    totals: Floats,
    means: Floats,
    lengths: Floats,
    start: int,
    stop: int,
) -> None:
    for item in range(start, stop):
        row = values[indptr[item] : indptr[item + 1]]
        total = 0.0
        for value in row:
            total += abs(np.float64(value))
        totals[item] = total
        mean, lengths[item] = _mean_and_length(row, n_features, centre)
        if centre:
            means[item] = mean
