"""How users of other libraries do each job. Slow imports wait until they are needed."""

import io
import random
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.cluster.hierarchy import fcluster
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from harness import OwnTime

MOST_FOR_A_MATRIX = 20_000
RESOLUTIONS = np.geomspace(0.05, 4, 10)
PICTURE_SETTINGS = {"pdf.fonttype": 42, "savefig.dpi": 200}  # as validtree's

# Groups


def leiden(matrix):
    """igraph's Leiden on a network's links, without their weights."""
    import igraph

    random.seed(0)
    upper = sparse.triu(matrix + matrix.T, 1)
    graph = igraph.Graph(matrix.shape[0], np.c_[upper.row, upper.col])
    return np.array(graph.community_leiden("modularity").membership)


def scanpy_leiden(X, metric="euclidean", resolutions=(1.0,)):
    """scanpy's neighbours and Leiden. Of several resolutions, the silhouette picks one."""
    import scanpy

    cells = scanpy.AnnData(np.asarray(X, np.float32))
    scanpy.pp.neighbors(cells, min(15, len(X) - 1), use_rep="X", metric=metric)

    def at(resolution):
        scanpy.tl.leiden(cells, resolution, flavor="igraph", n_iterations=2)
        return cells.obs["leiden"].cat.codes.to_numpy()

    return _best_by_silhouette(X, metric, [at(resolution) for resolution in resolutions])


def ward_by_silhouette(X, metric):
    Z = fastcluster.linkage(_euclidean(X, metric), "ward")
    counts = np.unique(np.geomspace(2, min(200, len(X) // 4), 25).round())
    return _best_by_silhouette(X, metric, [fcluster(Z, k, "maxclust") for k in counts])


def hdbscan(X, metric):
    from sklearn.cluster import HDBSCAN

    model = HDBSCAN(min_cluster_size=10, metric="precomputed", copy=False)
    return model.fit_predict(metrics.pairwise_distances(X.astype(float), metric=metric))


def fast_hdbscan(X):
    from fast_hdbscan import HDBSCAN

    return HDBSCAN(min_cluster_size=10).fit_predict(X)


def umap_hdbscan(X, metric):
    """BERTopic's recipe."""
    from umap import UMAP

    with warnings.catch_warnings(action="ignore"):  # a seed means one thread
        model = UMAP(15, 5, metric, min_dist=0.0, random_state=0)
        return hdbscan(model.fit_transform(X), "euclidean")


def evoc(X, seed=None):
    from evoc import EVoC

    return EVoC(random_state=seed).fit_predict(X.astype(np.float32, copy=False))


def _euclidean(X, metric):
    """Return rows whose Euclidean distances rank as the metric's do."""
    centred = X - X.mean(axis=1, keepdims=True) if metric == "correlation" else X
    return X if metric == "euclidean" else normalize(centred)


def _best_by_silhouette(X, metric, partitions):
    if len(partitions) == 1:
        return partitions[0]
    D = metrics.pairwise_distances(X, metric=metric)
    np.fill_diagonal(D, 0)
    divided = [groups for groups in partitions if np.ptp(groups)]
    return max(divided, key=partial(metrics.silhouette_score, D, metric="precomputed"))


def neighbor_graph(X, k):
    graph = kneighbors_graph(X, k, mode="distance", n_jobs=-1)
    graph.data = np.exp(-0.5 * (graph.data / np.median(graph.data)) ** 2)
    return graph.maximum(graph.T)


# Trees


def single_linkage(X, metric):
    """Return the calls by name, without those whose matrix would be too large."""
    from quitefastmst import mst_euclid

    calls = {}
    if X.shape[0] <= MOST_FOR_A_MATRIX:
        if sparse.issparse(X) or metric in ("euclidean", "cosine", "haversine"):
            calls["scikit-learn, fastcluster"] = partial(_through, _sklearn_matrix, X, metric)
        if sparse.issparse(X) or metric == "haversine":
            return calls
        calls["SciPy, fastcluster"] = partial(_through, _scipy_matrix, X, metric)
    if metric == "euclidean":
        calls["quitefastmst"] = partial(mst_euclid, X)
    if metric in ("spearman", "abscorrelation", "jensenshannon"):
        return calls
    if X.shape[0] <= MOST_FOR_A_MATRIX or not calls:
        spelled = metric.replace("chebyshev", "chebychev")
        calls["fastcluster"] = partial(fastcluster.linkage_vector, X, "single", spelled)
    return calls


def spanning_tree(S):
    return minimum_spanning_tree(-S)


def paris(S, weights="degree"):
    from sknetwork.hierarchy import Paris

    adjacency = sparse.csr_matrix(S, copy=True)
    adjacency.data = adjacency.data.clip(1e-6)  # Paris divides by zero on far smaller weights
    adjacency.indices, adjacency.indptr = map(np.int32, (adjacency.indices, adjacency.indptr))
    return Paris(weights, reorder=False).fit_predict(adjacency)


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
    return squareform(metrics.pairwise_distances(X, metric=metric), checks=False)


def _through(matrix, X, metric):
    return fastcluster.linkage(matrix(X, metric), "single", preserve_input=False)


# Answers and pictures


def medoids_and_effects(X, groups):
    """Each group's medoid and Cohen's d, from scikit-learn and pandas."""
    frame, found = pd.DataFrame(X), []
    for group, inside in frame.groupby(groups):
        sums = metrics.pairwise_distances_chunked(inside, reduce_func=lambda D, _: D.sum(axis=1))
        outside = frame[groups != group]
        squares = inside.var() * (len(inside) - 1) + outside.var() * (len(outside) - 1)
        effect = (inside.mean() - outside.mean()) / np.sqrt(squares / (len(X) - 2))
        found.append((inside.index[np.concatenate(list(sums)).argmin()], effect))
    return found


def silhouettes(Z, X, counts):
    return _best_by_silhouette(X, "euclidean", [fcluster(Z, k, "maxclust") for k in counts])


def clustermap(X):
    """seaborn makes its trees with fastcluster, and is told to rasterise its cells."""
    import seaborn
    from matplotlib import pyplot

    grid = seaborn.clustermap(X, rasterized=True)
    with pyplot.rc_context(PICTURE_SETTINGS):
        grid.savefig(io.BytesIO(), format="pdf")
    pyplot.close(grid.figure)


def in_r(prepare, timed, text):
    """Return the time of R's expression `timed`, once `prepare` has read `text` from `path`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_text(text)
        script = f'path <- "input"; {prepare}; cat(system.time({timed})[["elapsed"]])'
        return OwnTime(subprocess.check_output(["Rscript", "-e", script], cwd=folder))
