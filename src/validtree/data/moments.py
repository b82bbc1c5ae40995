"""The few sums of each row that standardising it, and bounding its rounding, need."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.runtime.arrays import Array, Floats
from validtree.runtime.jit import helper, kernel
from validtree.runtime.workers import run_spans

_ENTRIES_PER_TASK = 2**19


class Moments(NamedTuple):
    """Per row: Σ|x|, and the Euclidean length about the mean, which is 0 unless centring."""

    total: Floats
    mean: Floats
    length: Floats


def row_moments(values: Array, indptr: Array, n_features: int, centre: bool) -> Moments:
    """The moments of the rows `values[indptr[i]:indptr[i + 1]]`, padded with zeros."""
    n = len(indptr) - 1
    moments = Moments(np.empty(n), np.zeros(n), np.empty(n))
    step = max(1, _ENTRIES_PER_TASK * n // max(1, len(values)))
    run_spans(_fill, n, step, values, indptr, n_features, centre, moments)
    return moments


@helper
def mean_and_length(row: Array, n_features: int, centre: bool) -> tuple[float, float]:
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
    moments: Moments,
    start: int,
    stop: int,
) -> None:
    for item in range(start, stop):
        row = values[indptr[item] : indptr[item + 1]]
        total = 0.0
        for value in row:
            total += abs(np.float64(value))
        moments.total[item] = total
        mean, moments.length[item] = mean_and_length(row, n_features, centre)
        if centre:
            moments.mean[item] = mean
