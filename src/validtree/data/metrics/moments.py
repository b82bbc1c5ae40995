"""The few sums of each row that standardising it, and bounding its rounding, need."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.runtime.arrays import Array, Floats, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

_ENTRIES_PER_TASK = 2**19


class Moments(NamedTuple):
    """Per row: Σ|x|, and the Euclidean length about the mean, which is 0 unless centring."""

    total: Floats
    mean: Floats
    length: Floats


def row_moments(matrix: Any, centre: bool, limit: float) -> tuple[Moments, int]:
    """The moments of the rows of a C-ordered array or a CSR matrix.

    With them comes the first row whose total is neither 0 nor between `1 / limit` and `limit`, or
    else a number past the last.
    """
    n, d = matrix.shape
    if isinstance(matrix, np.ndarray):
        values, indptr = matrix.reshape(-1), np.arange(0, n * d + 1, d)
    else:
        values, indptr = matrix.data, matrix.indptr.astype(np.intp)
    table, step = np.empty((3, n)), 1 + _ENTRIES_PER_TASK * n // (1 + len(values))
    faults = run_spans(_fill, n, step, frozen(values), indptr, d, centre, limit, table)
    return Moments(table[0], table[1], table[2]), min(faults)


@kernel
def all_finite(values: Array) -> bool:
    faults = 0
    for at in range(len(values)):
        faults += values[at] * 0.0 != 0.0
    return faults == 0


@kernel
def _fill(
    values: Array,
    indptr: Array,
    n_features: int,
    centre: bool,
    limit: float,
    moments: Floats,
    start: int,
    stop: int,
) -> int:
    """The mean is taken about the first value, so that a constant row has length exactly 0."""
    for item in range(start, stop):
        row = values[indptr[item] : indptr[item + 1]]
        n_zeros, mean = n_features - len(row), 0.0
        if centre and len(row):
            origin = np.float64(row[0])
            for value in row:
                mean += value - origin
            mean = origin + (mean - n_zeros * origin) / n_features
        total, squares = 0.0, n_zeros * mean * mean
        for value in row:
            total += abs(np.float64(value))
            squares += (value - mean) * (value - mean)
        if total > limit or 0 < total < 1 / limit:
            return item
        moments[0, item], moments[1, item], moments[2, item] = total, mean, sqrt(squares)
    return len(indptr)
