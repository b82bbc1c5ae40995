"""`choose` beside scikit-learn's silhouettes and R's dynamicTreeCut, and on 100,000 × 50 points."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances, silhouette_score

import validtree as vt

from harness import duration, print_table, ratio, seconds

DYNAMIC = """d <- dist(read.table("x")); h <- hclust(d, "average"); D <- as.matrix(d)
cat(system.time(dynamicTreeCut::cutreeHybrid(h, D, verbose = 0))[["elapsed"]])"""


def blobs(n, method):
    X = make_blobs(n, 50, centers=30, cluster_std=3, random_state=0)[0]
    return X, vt.linkage(X, method)


def rows():
    X, Z = blobs(2_000, "average")
    counts = vt.choose(Z, X).info["cut"]["n_groups"]

    def peer():
        D = pairwise_distances(X)
        return [
            silhouette_score(D, fcluster(Z, k, "maxclust"), metric="precomputed") for k in counts
        ]

    ours, theirs = seconds(lambda: vt.choose(Z, X), peer, repeats=1)
    yield "silhouette", "2,000", duration(ours), duration(theirs), ratio(theirs, ours)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "x"), X)
        theirs = float(subprocess.check_output(["Rscript", "-e", DYNAMIC], cwd=folder))
    (ours,) = seconds(lambda: vt.choose(Z, X, "dynamic"))
    yield "dynamic", "2,000", duration(ours), duration(theirs), ratio(theirs, ours)
    X, Z = blobs(100_000, "single")
    groups = pd.Series(fcluster(Z, 20_000, "maxclust"))
    for name, call in {
        "silhouette": lambda: vt.choose(Z, X),
        "dynamic": lambda: vt.choose(Z, X, "dynamic"),
        "keep_names": lambda: vt.keep_names(groups, groups[:90_000] // 2),
    }.items():
        yield name, "100,000", duration(*seconds(call, repeats=1)), "", ""


if __name__ == "__main__":
    print_table(["Call", "Items", "Time", "Peer", "Ratio"], rows())
