"""The distances between n items when each of d features counts a given number of times.

For the Euclidean, cosine and correlation metrics, one Gram matrix gives them all, in O(n²d). With
missing values, each pair's sums of values and squares are the item's own sums, less those over the
features that the other item lacks.

How a matrix product rounds depends on the processor, and would decide between tied distances. So
values with few decimals, such as counts and ratings, are scaled to whole numbers, whose products
are then rounded to their exact values.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel

_GRAM_METRICS = ("euclidean", "sqeuclidean", "cosine", "correlation", "abscorrelation")
_EUCLIDEAN, _SQEUCLIDEAN, _COSINE, _CORRELATION, _ABSCORRELATION = range(len(_GRAM_METRICS))
_CANCELLATION = 1e-6  # a difference this far below its terms has lost too many digits
_MAX_DECIMALS = 3


class _Features(NamedTuple):
    """The data, prepared for Gram matrices.

    Attributes:
        values: (d, n) Centred as far as the metric allows, and 0 where missing.
        present: (d, n) Whether each value is there.
        copy_class: (n,) Equal for items that are copies of each other.
        metric: Its code.
        scale: What the data was multiplied by.
        is_whole: Whether all values are whole numbers.
    """

    values: Floats
    present: Bools
    copy_class: Ints
    metric: int
    scale: float
    is_whole: bool


class _Moments(NamedTuple):
    """Each item's weighted count of values, their sum, and the sum of their squares.

    Attributes:
        total: (3, n) Over all features.
        lacked: (n, 3, n) Over the features that each other item lacks; (1, 3, n) zeros if none do.
        term: (3, n) Scratch, for one feature.
    """

    total: Floats
    lacked: Floats
    term: Floats


class WeightedDistances:
    """Resampled distances, from a Gram matrix where that is accurate, and else as of new points."""

    def __init__(self, points: Points) -> None:
        self._points = points
        values, options = points.portable()
        metric, self._features = options["metric"], None
        if metric in _GRAM_METRICS and not is_sparse(values):
            self._features = _prepare(values, _GRAM_METRICS.index(metric))

    def condensed(self, weights: Ints) -> Floats:
        """Return the distances with feature f taken `weights[f]` times.

        Raises:
            InputError: If one is undefined on these features.
        """
        points, n = self._points, self._points.n_items
        if (features := self._features) is not None:
            drawn = weights.nonzero()[0]
            weighted, distances = np.empty((len(drawn), n)), np.empty(n * (n - 1) // 2)
            lacked = np.zeros((n if points.incomplete else 1, 3, n))
            moments = _Moments(np.zeros((3, n)), lacked, np.empty((3, n)))
            n_drawn = _apply_weights(features, drawn, weights, weighted, moments)
            if _fill_distances(features, weighted.T @ weighted, moments, n_drawn, distances):
                return distances
        return points.with_features(np.repeat(np.arange(len(weights)), weights)).condensed()


def _prepare(given: Array, metric: int) -> _Features:
    rows = np.ascontiguousarray(given).view((np.void, given[0].nbytes))
    copy_class = np.unique(rows, return_inverse=True)[1].ravel()
    values = given.T.astype(np.float64, order="C")
    present = ~np.isnan(values)
    values[~present] = 0.0
    scale = _scale_to_whole(values)
    if scale is not None:
        values = np.rint(scale * values)
    if metric != _COSINE:
        axis = 1 if metric <= _SQEUCLIDEAN else 0  # whichever shift the metric ignores
        mean = values.sum(axis, keepdims=True) / np.maximum(present.sum(axis, keepdims=True), 1)
        values -= present * (mean if scale is None else np.rint(mean))
    return _Features(values, present, copy_class, metric, scale or 1.0, scale is not None)


def _scale_to_whole(values: Floats) -> float | None:
    """Return the least power of ten that makes all values whole, if a small one does."""
    for decimals in range(_MAX_DECIMALS + 1):
        # The first row alone rules out most data.
        if all(np.array_equal(part.round(decimals), part) for part in (values[0], values)):
            return 10.0**decimals
    return None


@kernel
def _apply_weights(
    features: _Features, drawn: Ints, weights: Ints, weighted: Floats, moments: _Moments
) -> int:
    """Fill `weighted`, (drawn, n), and add up the moments; return the sum of the weights."""
    (total, lacked, term), n_drawn = moments, 0
    for k in range(len(drawn)):
        row, present = features.values[drawn[k]], features.present[drawn[k]]
        weight = weights[drawn[k]]
        for item in range(len(row)):
            weighted[k, item] = sqrt(weight) * row[item]
            term[0, item] = weight * present[item]
            term[1, item] = weight * row[item]
            term[2, item] = weight * row[item] * row[item]
        _add(total, term)
        for item in range(len(lacked)):
            if not present[item]:
                _add(lacked[item], term)
        n_drawn += weight
    return n_drawn


@helper
def _add(sums: Floats, terms: Floats) -> None:
    for power in range(3):
        for item in range(sums.shape[1]):
            sums[power, item] += terms[power, item]


@kernel
def _fill_distances(
    features: _Features, gram: Floats, moments: _Moments, n_drawn: int, distances: Floats
) -> bool:
    """Fill in the condensed distances; return whether all are defined and accurate."""
    (total, lacked, _), metric = moments, features.metric
    at, last, unscale = 0, len(lacked) - 1, 1 / features.scale**2
    # With gaps, as many shared features as `IncompleteRows` asks for.
    fewest = 1 if last == 0 or metric <= _SQEUCLIDEAN else 2 if metric == _COSINE else 3
    for i in range(len(gram)):
        for j in range(i + 1, len(gram)):
            of_i, of_j = lacked[min(j, last)], lacked[min(i, last)]
            count = total[0, i] - of_i[0, i]
            if count < fewest:
                return False
            xx, yy = total[2, i] - of_i[2, i], total[2, j] - of_j[2, j]
            xy = np.rint(gram[i, j]) if features.is_whole else gram[i, j]
            if metric <= _SQEUCLIDEAN:
                are_copies = features.copy_class[i] == features.copy_class[j]
                squared = 0.0 if are_copies else xx + yy - 2 * xy
                if not (are_copies or squared > _CANCELLATION * (total[2, i] + total[2, j])):
                    return False
                squared *= n_drawn / count * unscale
                distances[at] = sqrt(abs(squared)) if metric == _EUCLIDEAN else squared
            else:
                if metric != _COSINE:
                    x, y = total[1, i] - of_i[1, i], total[1, j] - of_j[1, j]
                    xx, yy, xy = xx - x * x / count, yy - y * y / count, xy - x * y / count
                if not (xx > _CANCELLATION * total[2, i] and yy > _CANCELLATION * total[2, j]):
                    return False
                r = xy / (sqrt(abs(xx)) * sqrt(abs(yy)))
                distances[at] = max(0.0, 1 - (abs(r) if metric == _ABSCORRELATION else r))
            at += 1
    return True
