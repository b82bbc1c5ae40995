"""The distances between items when each feature counts a given number of times."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel

_EUCLIDEAN, _SQUARED, _COSINE, _CORRELATION, _UNSIGNED = range(5)
_BY_PRODUCTS = {
    "euclidean": _EUCLIDEAN,
    "sqeuclidean": _SQUARED,
    "cosine": _COSINE,
    "correlation": _CORRELATION,
    "abscorrelation": _UNSIGNED,
}
_CANCELLATION = 1e-6  # a difference this far below its terms has lost too many digits


class _Table(NamedTuple):
    """The centred values, a row for each feature, with 0 where `present` is not.

    Items with the same `twin` are copies of each other.
    """

    values: Floats
    present: Bools
    twin: Ints
    metric: int


class Resampler:
    """For the common metrics, one matrix product gives all distances, missing values or not.

    Other metrics, and any resample in which the product is inaccurate, are measured as new points.
    """

    def __init__(self, points: Points) -> None:
        self._points = points
        self._values, self._options = points.portable()
        metric = self._options["metric"]
        by_products = isinstance(metric, str) and metric in _BY_PRODUCTS
        dense = not is_sparse(self._values)
        self._table = _table(self._values, _BY_PRODUCTS[metric]) if by_products and dense else None

    def condensed(self, times: Ints) -> Floats:
        """The distances. Raises `InputError` if one is undefined on these features."""
        points, n = self._points, self._points.n_items
        if (table := self._table) is not None:
            drawn = np.flatnonzero(times)
            weighted, distances = np.empty((len(drawn), n)), np.empty(n * (n - 1) // 2)
            totals, lost = np.zeros((3, n)), np.zeros((n if points.incomplete else 1, 3, n))
            _weigh(table, drawn, times, weighted, np.empty((3, n)), totals, lost)
            products = weighted.T @ weighted
            if _from_products(table, products, totals, lost, times.sum(), distances):
                return distances
        columns = self._values[:, np.repeat(np.arange(len(times)), times)]
        labels = points.labels if points.has_labels else None
        return Points(columns, labels=labels, **self._options).condensed()


def _table(given: Array, metric: int) -> _Table:
    _, twin = np.unique(
        np.ascontiguousarray(given).view((np.void, given[0].nbytes)), return_inverse=True
    )
    values = given.T.astype(np.float64, order="C")
    present = ~np.isnan(values)
    if metric != _COSINE:
        axis = 1 if metric <= _SQUARED else 0  # whichever shift the metric ignores
        count = np.maximum(present.sum(axis, keepdims=True), 1)
        values -= np.nansum(values, axis, keepdims=True) / count
    return _Table(np.where(present, values, 0.0), present, twin.ravel(), metric)


@kernel
def _weigh(
    table: _Table,
    drawn: Ints,
    times: Ints,
    weighted: Floats,
    powers: Floats,
    totals: Floats,
    lost: Floats,
) -> None:
    """Sum each item's count, values and squares: in all, and over what each other item lacks."""
    for k in range(len(drawn)):
        row, present, weight = table.values[drawn[k]], table.present[drawn[k]], times[drawn[k]]
        for item in range(len(row)):
            weighted[k, item] = sqrt(weight) * row[item]
            powers[0, item] = weight * present[item]
            powers[1, item] = weight * row[item]
            powers[2, item] = weight * row[item] * row[item]
        _add(totals, powers)
        for item in range(len(lost)):
            if not present[item]:
                _add(lost[item], powers)


@helper
def _add(sums: Floats, terms: Floats) -> None:
    for power in range(3):
        for item in range(sums.shape[1]):
            sums[power, item] += terms[power, item]


@kernel
def _from_products(
    table: _Table, products: Floats, totals: Floats, lost: Floats, n_drawn: int, distances: Floats
) -> bool:
    """Fill in the condensed distances, unless one of them cannot be trusted."""
    at, last, metric = 0, len(lost) - 1, table.metric
    for i in range(len(products)):
        for j in range(i + 1, len(products)):
            of_i, of_j = lost[min(j, last)], lost[min(i, last)]
            count, xy = totals[0, i] - of_i[0, i], products[i, j]
            xx, yy = totals[2, i] - of_i[2, i], totals[2, j] - of_j[2, j]
            if metric <= _SQUARED:
                copies = table.twin[i] == table.twin[j]
                squared = 0.0 if copies else xx + yy - 2 * xy
                trusted = copies or squared > _CANCELLATION * (totals[2, i] + totals[2, j])
                squared *= n_drawn / count
                distances[at] = sqrt(abs(squared)) if metric == _EUCLIDEAN else squared
            else:
                if metric != _COSINE:
                    x, y = totals[1, i] - of_i[1, i], totals[1, j] - of_j[1, j]
                    xx, yy, xy = xx - x * x / count, yy - y * y / count, xy - x * y / count
                trusted = xx > _CANCELLATION * totals[2, i] and yy > _CANCELLATION * totals[2, j]
                r = xy / (sqrt(abs(xx)) * sqrt(abs(yy)))
                distances[at] = max(0.0, 1 - (abs(r) if metric == _UNSIGNED else r))
            if not (trusted and count):
                return False
            at += 1
    return True
