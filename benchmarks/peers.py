"""The ways in which a user of other libraries gets single linkage, for each kind of input."""

from functools import partial

import fastcluster
import numpy as np
import quitefastmst
from scipy import sparse, stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances

MOST_FOR_A_MATRIX = 20_000


def _scipy_matrix(X, metric):
    if metric == "spearman":
        return pdist(stats.rankdata(X, axis=1), "correlation")
    if metric == "abscorrelation":
        return 1 - abs(1 - pdist(X, "correlation"))
    return pdist(X, metric)


def _sklearn_matrix(X, metric):
    if metric == "jaccard":  # scikit-learn has none for sparse rows
        present = (X != 0).astype(np.float32)
        both, counts = (present @ present.T).toarray(), present.sum(axis=1)
        return squareform(1 - both / (counts[:, None] + counts - both), checks=False)
    return squareform(pairwise_distances(X, metric=metric), checks=False)


def _through(matrix, X, metric):
    return fastcluster.linkage(matrix(X, metric), "single", preserve_input=False)


def for_points(X, metric):
    """Calls by name. Those that need the whole matrix are left out where it is too large."""
    calls = {}
    if X.shape[0] <= MOST_FOR_A_MATRIX:
        if sparse.issparse(X) or metric in ("euclidean", "cosine", "haversine"):
            calls["scikit-learn, fastcluster"] = partial(_through, _sklearn_matrix, X, metric)
        if sparse.issparse(X) or metric == "haversine":
            return calls
        calls["SciPy, fastcluster"] = partial(_through, _scipy_matrix, X, metric)
    if metric == "euclidean":
        calls["quitefastmst"] = partial(quitefastmst.mst_euclid, X)
    if metric in ("spearman", "abscorrelation", "jensenshannon"):
        return calls
    if X.shape[0] <= MOST_FOR_A_MATRIX or not calls:
        spelled = metric.replace("chebyshev", "chebychev")
        calls["fastcluster"] = partial(fastcluster.linkage_vector, X, "single", spelled)
    return calls


def for_matrix(y):
    return {"fastcluster": partial(fastcluster.linkage, y, "single")}


def for_graph(S):
    return {"SciPy": lambda: minimum_spanning_tree(-S)}
