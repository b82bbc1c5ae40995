"""New coordinates, for the metrics that are a plainer one on a transformed table.

Each takes an n × d array and returns one of float64. No bit of the result depends on the order of
the rows.
"""

from collections.abc import Callable
from math import inf, sqrt
from typing import Any

import numpy as np

from validtree.data.numbers import epsilon
from validtree.runtime.arrays import Array, Floats
from validtree.runtime.errors import InputError


def row_ranks(table: Array, incomplete: bool) -> Floats:
    """Return ranks from 0 within each row, whose correlation is Spearman's.

    Ties share their mean rank. If `incomplete` they share a whole number, with none skipped, so
    that each pair's common features can be ranked again by counting.
    """
    from scipy.stats import rankdata

    ties: Any = "dense" if incomplete else "average"
    return np.ascontiguousarray(rankdata(table, ties, axis=1, nan_policy="omit") - 1.0)


def unit_variance(
    table: Array, fitted: Array, incomplete: bool, name_feature: Callable[[int], str]
) -> Floats:
    """Divide each column by its deviation in `fitted`, for the standardised Euclidean distance."""
    ordered = fitted.astype(np.float64, order="F")
    ordered.sort(axis=0)
    varies = (np.fmax.reduce(ordered) if incomplete else ordered[-1]) > ordered[0]
    if not varies[feature := int(varies.argmin())]:
        raise InputError(f"There is no scale for {name_feature(feature)}: it is constant.")
    if incomplete:
        return np.asarray(table / np.nanstd(ordered, axis=0, ddof=1))
    ordered -= ordered.sum(axis=0) / len(ordered)
    return np.asarray(table / np.sqrt(np.square(ordered).sum(axis=0) / (len(ordered) - 1)))


def whitened(table: Array, fitted: Array) -> Floats:
    """Return coordinates whose Euclidean distance is Mahalanobis' for `fitted`'s covariance."""
    (n, d), fitted = fitted.shape, fitted.astype(np.float64)
    ordered = fitted[fitted.view(f"V{8 * d}")[:, 0].argsort()]
    centred = ordered - ordered.sum(axis=0) / n
    spread = np.sqrt(np.square(centred).sum(axis=0))
    triangle: Any = np.linalg.qr(centred / np.where(spread, spread, 1.0), mode="r")
    inverse = np.linalg.inv(triangle) if n > d and triangle.diagonal().all() else np.array(inf)
    if not abs(inverse).max() < 1 / (sqrt(d) * n * epsilon(fitted.dtype)):
        raise InputError(
            "The features' covariance is singular, so there is no mahalanobis distance. "
            "Drop constant or dependent features, or add items."
        )
    inverse *= (sqrt(n - 1) / spread)[:, None]
    return np.asarray(np.einsum("ij,jk->ik", np.ascontiguousarray(table, np.float64), inverse))


def on_unit_sphere(table: Array) -> Floats:
    """Turn latitudes and longitudes in radians into unit vectors."""
    angles = table.astype(np.float64).T
    (cos_lat, cos_lon), (sin_lat, sin_lon) = np.cos(angles), np.sin(angles)
    return np.column_stack([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])
