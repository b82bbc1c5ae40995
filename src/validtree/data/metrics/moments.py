"""The few sums of each row that standardising it, and bounding its rounding, need."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.runtime.arrays import Array, Floats, frozen
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

_ENTRIES_PER_TASK = 2**19


class Moments(NamedTuple):
    """For each row: Σ|x|, the mean, which is 0 unless centring, and the length about the mean."""

    total: Floats
    mean: Floats
    length: Floats


def row_moments(table: Any, centre: bool = False) -> Moments:
    """Return the moments of the rows of a C-ordered array or a CSR matrix."""
    n, d = table.shape
    if isinstance(table, np.ndarray):
        values, indptr = table.reshape(-1), np.arange(0, n * d + 1, d)
    else:
        values, indptr = table.data, table.indptr.astype(np.intp)
    moments, step = np.empty((3, n)), 1 + _ENTRIES_PER_TASK * n // (1 + len(values))
    run_spans(_fill_moments, n, step, (frozen(values), indptr, d), centre, moments)
    return Moments(*moments)


@kernel
def _fill_moments(
    rows: tuple[Array, Array, int], centre: bool, moments: Floats, start: int, stop: int
) -> None:
    """Sum some rows. The mean is taken about the first value, so a constant row has length 0."""
    values, indptr, n_features = rows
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
            number = np.float64(value)
            total += abs(number)
            squares += (number - mean) * (number - mean)
        moments[0, item], moments[1, item], moments[2, item] = total, mean, sqrt(squares)
