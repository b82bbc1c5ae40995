"""`ValidClustering`: the verbs as a scikit-learn estimator."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from validtree.analysis.assignment.nearest import nearest_in_rows, nearest_points
from validtree.analysis.assignment.placement import candidate_groups, member_strength, place
from validtree.analysis.assignment.reach import group_reach
from validtree.analysis.grouping import Grouping
from validtree.analysis.medoids import representatives
from validtree.data.base import Data
from validtree.data.coerce import as_data
from validtree.data.features.columns import Columns, matching_columns
from validtree.data.matrices import Distances
from validtree.data.metrics.registry import CODED
from validtree.data.numbers import as_numbers, axis_labels, is_frame, is_lazy, is_sparse
from validtree.data.points import Points
from validtree.data.sparse import check_structure
from validtree.groups.cluster import cluster
from validtree.groups.robust import robust
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.parallel import job
from validtree.tree.tree import Tree
from validtree.validity.hierarchy.finest import finest


class ValidClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clustering that reports only the groups that the data supports, and may report none.

    Args:
        method: `"robust"` for the groups that noise cannot explain, `"cluster"` for a group for
            every item, or `"finest"` for every valid cluster, exactly.
        n_clusters: For `"cluster"`, the number of groups; by default, the data decides.
        min_size: For `"cluster"`, the fewest items in a group.
        alpha: The false-alarm level of `"robust"` and `"cluster"`.
        neighbors: Their search: `"auto"`, `"exact"` or `"approximate"`.
        metric: Any that `Points` takes, or `"precomputed"` for a dense or sparse matrix of
            distances. A sparse one may hold each pair one way only, as a neighbour graph does.
        p: The exponent of the `"minkowski"` metric.
        missing: `"error"`, `"mean"` or `"pairwise"`, as for `Points`.
        random_state: The seed of `"cluster"`.
        n_jobs: The number of threads; by default, one for each usable core.

    Attributes:
        tree_: The whole hierarchy, with the evidence for each cluster.
        labels_: Each item's group, from 0, or −1 if it is in none.
        n_clusters_: The number of groups.
    """

    def __init__(
        self,
        method: str = "robust",
        *,
        n_clusters: int | None = None,
        min_size: int | None = None,
        alpha: float = 0.01,
        neighbors: str = "auto",
        metric: str | Callable[..., float] = "euclidean",
        p: float | None = None,
        missing: str = "error",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.n_clusters = n_clusters
        self.min_size = min_size
        self.alpha = alpha
        self.neighbors = neighbors
        self.metric = metric
        self.p = p
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored.

        `X` may also be `Points`, `Distances` or `Similarities`, which bring their own measure.
        """
        check_choice("method", self.method, ("robust", "cluster", "finest"))
        if self.method != "cluster" and (self.n_clusters, self.min_size) != (None, None):
            # Not an error: scikit-learn's tools set n_clusters on any estimator that has it.
            warnings.warn('n_clusters and min_size need method="cluster".', stacklevel=2)
        data = self._adopted(X) if isinstance(X, Data) else self._as_data(X)
        with job(self.n_jobs):
            self.tree_ = self._tree_of(data)
            self._fitted = _Fitted(self.tree_, data)
        self._takes_any_table = isinstance(X, Points) or self.metric in CODED
        self.labels_ = self.tree_.groups()
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def predict(self, X: Any) -> Ints:
        """Return each row's group as `assign` does, or −1 if that is out of reach.

        After a fit to distances or similarities, `X` has a column for each fitted item.
        """
        check_is_fitted(self)
        if not (isinstance(X, Points) or self._takes_any_table):
            X = self._checked(X, reset=False)
            if self.missing == "error" and isinstance(self._fitted.data, Points):
                assert_all_finite(X, input_name="X")
        with job(self.n_jobs):
            return self._fitted.predict(X)

    @property
    def probabilities_(self) -> Floats:
        """How firmly each item belongs to its group, from 0 to 1; 0 for an item in none."""
        check_is_fitted(self)
        with job(self.n_jobs):
            return self._fitted.strength

    @property
    def medoid_indices_(self) -> Ints:
        """The number of each group's most central item."""
        check_is_fitted(self)
        with job(self.n_jobs):
            return self._fitted.medoids

    @property
    def medoids_(self) -> Any:
        """Those items' rows, as they were given. A fit to distances or similarities has none."""
        items = self.medoid_indices_
        if not isinstance(points := self._fitted.data, Points):
            raise AttributeError("A matrix has no features, so no medoids_. See medoid_indices_.")
        table = points.given.table
        return table.iloc[items] if is_frame(table) else table[items]

    def _tree_of(self, data: Data) -> Tree:
        if self.method == "finest":
            return finest(data)
        if self.method == "robust":
            return robust(data, alpha=self.alpha, neighbors=self.neighbors)
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return cluster(
            data, self.n_clusters, self.min_size, self.alpha, seed, neighbors=self.neighbors
        )

    def _checked(self, X: Any, reset: bool) -> Any:
        """Apply scikit-learn's checks of shape and names. NaN and infinity are left to the data.

        Ours come first: it would follow a malformed sparse matrix out of bounds, take what lies
        under a mask, and make a number of the code "001".
        """
        if is_sparse(X):
            if X.ndim == 2:
                check_structure(X)
        elif isinstance(X, np.ma.MaskedArray):
            X = as_numbers(X)
        elif is_frame(X) or (not is_lazy(X) and np.asarray(X).dtype.kind in "OSU"):
            _refuse_text(X)
        return validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, reset=reset)

    def _as_data(self, X: Any) -> Data:
        if self.metric in CODED:  # categories and text, which scikit-learn would refuse
            validate_data(self, X, skip_check_array=True)
            return Points(X, self.metric, missing=self.missing, p=self.p)
        labels = axis_labels(X.index) if is_frame(X) else None
        table = self._checked(X, reset=True)
        data: Data
        if self.metric != "precomputed":
            data = as_data(table, metric=self.metric, labels=labels, missing=self.missing, p=self.p)
        elif is_sparse(X):  # as given: converting it has added up any pair that it lists twice
            data = Distances(X, symmetrize="min")
        else:
            data = Distances(table, labels)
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _refuse_text(X: Any) -> None:
    """Refuse text and categories. Other objects are left to scikit-learn's own error."""
    if is_frame(X) or any(isinstance(value, str | bytes) for value in np.asarray(X).flat):
        as_numbers(X)


class _Fitted:
    """What a fit keeps of its data: a copy of points; of a matrix, only what is asked later."""

    def __init__(self, tree: Tree, data: Data) -> None:
        self._tree, self._grouping = tree, Grouping.of(tree.groups())
        self.data: Data | None = deepcopy(data) if isinstance(data, Points) else data
        if not isinstance(data, Points):
            self._reach = group_reach(data, self._grouping)
            _ = self.strength, self.medoids  # cached while the matrix is at hand
            self.data = None

    def _loaded(self) -> Data:
        assert self.data is not None
        return self.data.loaded() if isinstance(self.data, Points) else self.data

    @cached_property
    def strength(self) -> Floats:
        if "strength" in self._tree.values:
            return self._tree.values["strength"][: self._tree.n_items]
        return member_strength(self._loaded(), self._grouping)

    @cached_property
    def medoids(self) -> Ints:
        return representatives(self._tree, self._loaded().source, self._grouping).items

    def predict(self, X: Any) -> Ints:
        grouping = self._grouping
        if self.data is None:
            table = X.given.table if isinstance(X, Points) else X
            table = matching_columns(Columns(table), None, self._tree.n_items)
            return place(grouping, nearest_in_rows(table, self._tree.sign), self._reach)[0]
        points = self._loaded()
        assert isinstance(points, Points)
        near = nearest_points(points, X)
        reach = group_reach(points, grouping, candidate_groups(grouping, near))
        return place(grouping, near, reach)[0]
