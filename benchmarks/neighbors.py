"""The approximate search for 15 neighbours, and its peers: CPU time on one thread, and recall.

python benchmarks/neighbors.py FILE.npy [faiss_ivf] [faiss_hnsw] [usearch] [pynndescent]

The metric is Euclidean; embeddings.py makes inputs. Each search includes building its index, and
runs first on a few rows so that compilation is left out.
"""

import sys
import time

import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import validtree as vt
from validtree.neighbors.select import search_neighbors
from validtree.runtime.parallel import job

from harness import duration, print_table

K = 15


def validtree(X):
    with job(1):
        return search_neighbors(vt.Points(X), K, "approximate")[0].index


def faiss_ivf(X):
    import faiss

    index = faiss.index_factory(X.shape[1], f"IVF{len(X) // 256},Flat")
    index.cp.niter, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 4, 16, 1
    index.nprobe = 4
    faiss.omp_set_num_threads(1)
    index.train(X)
    index.add(X)
    return index.search(X, K + 1)[1]


def faiss_hnsw(X):
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], 16)
    index.hnsw.efConstruction, index.hnsw.efSearch = 40, 24
    faiss.omp_set_num_threads(1)
    index.add(X)
    return index.search(X, K + 1)[1]


def usearch(X):
    from usearch.index import Index

    index = Index(ndim=X.shape[1], metric="l2sq", expansion_add=40, expansion_search=24)
    index.add(None, X, threads=1)
    return index.search(X, K + 1, threads=1).keys


def pynndescent(X):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=K + 1, n_jobs=1, random_state=0).neighbor_graph[0]


def rows(X, searches):
    sample = np.arange(0, len(X), len(X) // 1000)
    exact = NearestNeighbors(n_neighbors=K + 1, algorithm="brute").fit(X)
    true = exact.kneighbors(X[sample], return_distance=False)[:, 1:]
    for search in searches:
        with threadpool_limits(1):
            search(X[:: max(1, len(X) // 15_000)].copy())
            start = time.process_time()
            found = search(X)
            taken = time.process_time() - start
        recall = (found[sample][:, :, None] == true[:, None]).any(axis=1).mean()
        yield search.__name__, duration(taken), f"{recall:.3f}"


if __name__ == "__main__":
    path, *peers = sys.argv[1:]
    known = {peer.__name__: peer for peer in (faiss_ivf, faiss_hnsw, usearch, pynndescent)}
    X = np.load(path).astype(np.float32, copy=False)
    print_table(["Search", "CPU time", "Recall"], rows(X, [validtree, *map(known.get, peers)]))
