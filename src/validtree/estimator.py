"""`ValidClustering`: the verbs as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from validtree.data.base import rows_per_tile
from validtree.data.matrices import Distances
from validtree.data.metrics.registry import POOLED
from validtree.data.numbers import axis_labels, is_frame, is_sparse
from validtree.data.points import Points
from validtree.groups.robust import robust
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job, run_spans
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
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.metric = metric
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        check_choice("method", self.method, ("robust", "finest"))
        labels = axis_labels(X.index) if is_frame(X) else None
        X = validate_data(self, X, accept_sparse="csr")
        data: Distances | Points
        if self.metric == "precomputed":
            data = Distances(X, labels, symmetrize="min" if is_sparse(X) else None)
        else:
            data = Points(X, self.metric, labels, p=self.p)
        with job(self.n_jobs):
            self.tree_ = robust(data, alpha=self.alpha) if self.method == "robust" else finest(data)
        self.labels_ = self.tree_.groups()
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._rows = None if isinstance(data, Distances) else X.copy()
        return self

    def predict(self, X: Any) -> Ints:
        """The label of each row's nearest fitted item, or −1 if that is out of reach.

        A cluster reaches as far from its members as it is high: for `"robust"`, the mean distance
        within it. With precomputed distances, `X` has a column for each fitted item.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        nearest, distance = _least_in_rows(X) if self._rows is None else self._nearest(X)
        reach = self.tree_.height[self.tree_.parent[nearest]]
        return np.where(distance <= reach, self.labels_[nearest], -1)

    def _nearest(self, X: Any) -> tuple[Ints, Floats]:
        fitted: Any = self._rows
        if self.metric in POOLED:
            raise InputError(
                f"The {self.metric} metric changes with each new row, so it cannot predict. "
                "Scale the features in a Pipeline, and use the euclidean metric."
            )
        stack: Any = np.vstack
        if is_sparse(fitted) or is_sparse(X):
            fitted, X, stack = sparse.csr_array(fitted), sparse.csr_array(X), sparse.vstack
        source = Points(stack([fitted, X]), self.metric, p=self.p).source
        old, new = np.split(np.arange(source.n_items), [fitted.shape[0]])
        if self.metric == "euclidean" and not is_sparse(X):
            centre = fitted.mean(axis=0, dtype=float)  # its dot products lose digits far from 0
            search = NearestNeighbors(n_neighbors=1, n_jobs=self.n_jobs or -1).fit(fitted - centre)
            nearest = search.kneighbors(X - centre, return_distance=False)[:, 0]
        else:
            with job(self.n_jobs):
                parts = run_spans(
                    lambda start, stop: source.tile(new[start:stop], old).argmin(axis=1),
                    len(new),
                    rows_per_tile(source, len(old)),
                )
            nearest = np.concatenate(parts)
        return nearest, source.pairs(new, nearest)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _least_in_rows(distances: Any) -> tuple[Ints, Floats]:
    """Each row's least entry, and its column. A pair that is not stored is infinitely far."""
    if not is_sparse(distances):
        return distances.argmin(axis=1), distances.min(axis=1)
    n, count = distances.shape[0], np.diff(distances.indptr)
    order = np.lexsort([distances.data, np.repeat(np.arange(n), count)])
    best = order[distances.indptr[:-1][count > 0]]
    nearest, least = np.zeros(n, np.intp), np.full(n, np.inf)
    nearest[count > 0], least[count > 0] = distances.indices[best], distances.data[best]
    return nearest, least
