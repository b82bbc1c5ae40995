"""`ValidClustering`: the verbs as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from validtree.data.base import Data, rows_per_tile
from validtree.data.coerce import as_data
from validtree.data.matrices import Distances
from validtree.data.metrics.registry import POOLED
from validtree.data.numbers import as_numbers, axis_labels, is_frame, is_sparse
from validtree.data.points import Points
from validtree.groups.robust import robust
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job, run_spans, thread_count
from validtree.validity.hierarchy.finest import finest


class ValidClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clustering that reports only the groups that the data supports, and may report none.

    Args:
        method: `"robust"` for the groups that noise cannot explain, or `"finest"` for every valid
            cluster, exactly.
        alpha: The false-alarm level of `"robust"`.
        metric: Any that `Points` takes, or `"precomputed"` for a dense or sparse matrix of
            distances. A sparse one may hold each pair one way only, as a neighbour graph does.
        p: The exponent of the `"minkowski"` metric.
        missing: `"error"`, or `"pairwise"` to compare two rows on the features that both have.
        n_jobs: The number of threads; by default, one for each usable core.

    Attributes:
        tree_: The whole hierarchy, with the evidence for each cluster.
        labels_: Each item's innermost cluster, from 0, or −1 if it is in none.
        n_clusters_: The number of those clusters.
    """

    def __init__(
        self,
        method: str = "robust",
        *,
        alpha: float = 0.01,
        metric: str | Callable[..., float] = "euclidean",
        p: float | None = None,
        missing: str = "error",
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.metric = metric
        self.p = p
        self.missing = missing
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored.

        `X` may also be `Points`, `Distances` or `Similarities`, which bring their own measure.
        """
        check_choice("method", self.method, ("robust", "finest"))
        data = self._adopted(X) if isinstance(X, Data) else self._as_data(X)
        with job(self.n_jobs):
            self.tree_ = robust(data, alpha=self.alpha) if self.method == "robust" else finest(data)
        self.labels_ = self.tree_.groups()
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._fitted = _Rows.of(data) if isinstance(data, Points) else None
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        """Apply scikit-learn's checks of shape and names. NaN and infinity are left to the data."""
        if isinstance(X, np.ma.MaskedArray):  # scikit-learn would take what lies under the mask
            X = as_numbers(X)
        return validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, reset=reset)

    def _as_data(self, X: Any) -> Data:
        labels = axis_labels(X.index) if is_frame(X) else None
        table = self._checked(X, reset=True)
        data: Data
        if self.metric == "precomputed":
            data = Distances(table, labels, symmetrize="min" if is_sparse(table) else None)
        else:
            data = as_data(table, metric=self.metric, labels=labels, missing=self.missing, p=self.p)
        if is_frame(X) and labels is None:
            data.match_by = "index"
        return data

    def _adopted(self, data: Data) -> Data:
        """Record the shape of data that is already wrapped, whose measure must not be contested."""
        own = data.metric if isinstance(data, Points) else "precomputed"
        if self.metric not in ("euclidean", own):
            raise InputError(
                f"These {data.kind} have their own measure, which is not {self.metric!r}. "
                "Leave metric at its default, or give a bare table."
            )
        self.n_features_in_ = data.n_features if isinstance(data, Points) else data.n_items
        if isinstance(data, Points) and data.features:
            self.feature_names_in_ = np.array(data.features, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return data

    def predict(self, X: Any) -> Ints:
        """Return the label of each row's nearest fitted item, or −1 if that is out of reach.

        A cluster reaches as far from its members as it is high: for `"robust"`, the mean distance
        within it. After a fit to distances or similarities, `X` has a column for each fitted item.
        """
        check_is_fitted(self)
        if isinstance(X, Points):
            X = _as_frame(X) if hasattr(self, "feature_names_in_") else X.loaded().values
        X, tree = self._checked(X, reset=False), self.tree_
        if self._fitted is None:
            nearest, distance = _least_in_rows(X if tree.sign > 0 else -X.astype(float))
        else:
            with job(self.n_jobs):
                nearest, distance = self._fitted.nearest(X)
        reach = tree.sign * tree.height[tree.parent[nearest]]
        return np.where((distance <= reach) & (distance < np.inf), self.labels_[nearest], -1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "pairwise"
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


class _Rows(NamedTuple):
    """A copy of the fitted points, and the keywords of `Points` that measure them."""

    table: Any
    measure: dict[str, Any]

    @classmethod
    def of(cls, points: Points) -> Self:
        measure = {"metric": points.metric, "p": points.p, "missing": points.missing}
        return cls(points.values.copy(), measure)

    def nearest(self, X: Any) -> tuple[Ints, Floats]:
        """Return each new row's nearest fitted row, and the distance to it."""
        fitted, metric = self.table, self.measure["metric"]
        if metric in POOLED:
            raise InputError(
                f"The {metric} metric changes with each new row, so it cannot predict. "
                "Scale the features in a Pipeline, and use the euclidean metric."
            )
        stack: Any = np.vstack
        if is_sparse(fitted) or is_sparse(X):
            fitted, X, stack = sparse.csr_array(fitted), sparse.csr_array(X), sparse.vstack
        else:
            fitted = np.asarray(fitted)  # a Dask array is loaded only now
        old, new = np.split(np.arange(fitted.shape[0] + X.shape[0]), [fitted.shape[0]])
        if self.measure["missing"] == "error":
            assert_all_finite(X, input_name="X")
        points = Points(stack([fitted, X]), **self.measure)
        if metric == "euclidean" and not is_sparse(X) and not points.incomplete:
            centre = fitted.mean(axis=0, dtype=float)  # its dot products lose digits far from 0
            search = NearestNeighbors(n_neighbors=1, n_jobs=thread_count()).fit(fitted - centre)
            nearest = search.kneighbors(X - centre, return_distance=False)[:, 0]
        else:
            parts = run_spans(
                lambda start, stop: points.source.tile(new[start:stop], old).argmin(axis=1),
                len(new),
                rows_per_tile(points.source, len(old)),
            )
            nearest = np.concatenate(parts)
        return nearest, points.source.pairs(new, nearest)


def _as_frame(points: Points) -> Any:
    """Return points as a table whose column names scikit-learn can compare with the fitted ones."""
    import pandas as pd

    table = points.loaded().values
    return table if points.features is None else pd.DataFrame(table, columns=points.features)


def _least_in_rows(distances: Any) -> tuple[Ints, Floats]:
    """Return the column of each row's least entry, and that entry. An absent pair is infinite."""
    if np.isnan(distances.data if is_sparse(distances) else distances).any():
        raise InputError("A value between a new item and a fitted one is missing (NaN).")
    if not is_sparse(distances):
        return distances.argmin(axis=1), distances.min(axis=1)
    n, count = distances.shape[0], np.diff(distances.indptr)
    order = np.lexsort([distances.data, np.repeat(np.arange(n), count)])
    best = order[distances.indptr[:-1][count > 0]]
    nearest, least = np.zeros(n, np.intp), np.full(n, np.inf)
    nearest[count > 0], least[count > 0] = distances.indices[best], distances.data[best]
    return nearest, least
