"""`describe`, `assign`, `compare` and `consensus`, beside their peers.

python benchmarks/answers.py large    # every verb on 100,000 items × 50 features
python benchmarks/answers.py peers    # times and differences; R needs ape and dendextend
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cophenet
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier

import validtree as vt

from harness import duration, peak_mib, print_table, ratio, seconds

APE_DISTANCE = """
library(ape)
rooted <- lapply(texts, function(x) read.tree(text = paste0("(", sub(";", "", x), ",out);")))
taken <- system.time(value <- dist.topo(unroot(rooted[[1]]), unroot(rooted[[2]])))
"""
APE_CONSENSUS = """
library(ape)
trees <- read.tree(text = texts)
taken <- system.time(value <- consensus(trees, p = 0.5, rooted = TRUE)$Nnode - 1)
"""
DENDEXTEND = """
library(ape); suppressMessages(library(dendextend))
trees <- lapply(texts, function(x) as.dendrogram(as.hclust(read.tree(text = x))))
taken <- system.time(value <- cor_cophenetic(trees[[1]], trees[[2]]))
"""


def blobs(n, k=20, d=50, seed=0):
    classes = np.random.default_rng(seed).integers(k, size=n)
    centres = 2 * np.random.default_rng(k).normal(size=(k, d))
    return centres[classes] + np.random.default_rng(seed + 1).normal(size=(n, d)), classes


def noisy_trees(X, count):
    """Ward's trees of two of the features, which are quick to build at any size."""
    noise = np.random.default_rng(0).normal(size=(count, len(X), 2)) / len(X) ** 0.5
    labels = [f"s{item}" for item in range(len(X))]
    return [vt.Tree.from_linkage(vt.linkage(X[:, :2] + e, "ward"), labels) for e in noise]


def large():
    X, classes = blobs(100_000)
    new, trees = blobs(10_000, seed=2)[0], noisy_trees(X, 10)
    tree, many = trees[0], trees[0].cut(max_size=10)
    shuffled = trees[1].reorder(np.random.default_rng(0).permutation(tree.labels).tolist())
    calls = {
        "describe, 20 groups": partial(vt.describe, tree, X, groups=classes),
        f"describe, {many.max() + 1:,} groups": partial(vt.describe, tree, X, groups=many),
        "describe, choosing the cut": partial(vt.describe, tree, X),
        "assign 10,000, 20 groups": partial(vt.assign, tree, X, new, groups=classes),
        f"assign 10,000, {many.max() + 1:,} groups": partial(vt.assign, tree, X, new, groups=many),
        "compare two trees": partial(vt.compare, tree, shuffled),
        "compare with 20 classes": partial(vt.compare, tree, classes),
        "compare with 1,000 classes": partial(vt.compare, tree, trees[1].cut(1000)),
        "consensus of 10": partial(vt.consensus, trees),
    }
    rows = (
        [name, duration(*seconds(call)), f"{memory:.0f}"]
        for name, call in calls.items()
        for memory in [(call(), peak_mib(call))[1]]
    )
    print_table(["100,000 items × 50 features", "Time", "Peak MiB"], rows)


def by_hand(X, classes):
    """The medoids and Cohen's d, as one would get them from scikit-learn and pandas."""
    frame, medoids, effects = pd.DataFrame(X), [], []
    for group, inside in frame.groupby(classes):
        sums = metrics.pairwise_distances_chunked(inside, reduce_func=lambda D, _: D.sum(axis=1))
        medoids.append(inside.index[np.concatenate(list(sums)).argmin()])
        outside = frame[classes != group]
        squares = inside.var() * (len(inside) - 1) + outside.var() * (len(outside) - 1)
        effects.append((inside.mean() - outside.mean()) / np.sqrt(squares / (len(X) - 2)))
    return np.array(medoids)


def in_r(script, trees):
    """Return a script's `value` and the seconds that it has `taken`, without reading the trees."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trees.nwk")
        path.write_text("".join(tree.to_newick() + "\n" for tree in trees))
        start = "texts <- readLines(commandArgs(TRUE))"
        end = 'cat(format(c(value, taken[["elapsed"]]), digits = 15))'
        Path(folder, "run.R").write_text("\n".join([start, script, end]))
        printed = subprocess.check_output(["Rscript", Path(folder, "run.R"), path], text=True)
    return tuple(map(float, printed.split()))


def peer_rows():
    def row(job, ours, peer, theirs, trees=None):
        if trees is None:
            values, times = (ours(), theirs()), seconds(ours, theirs)
        else:
            value, taken = in_r(theirs, trees)
            values, times = (ours(), value), [*seconds(ours), taken]
        difference = f"{np.max(abs(np.subtract(*values))):.1g}"
        return [job, duration(times[0]), peer, duration(times[1]), ratio(*times[::-1]), difference]

    X, classes = blobs(100_000)
    new, star = blobs(10_000, seed=2)[0], vt.Tree.from_clusters([], len(X))
    yield row(
        "describe 100,000 items",
        lambda: vt.describe(star, X, groups=classes).representative.astype(int),
        "pandas and scikit-learn",
        lambda: by_hand(X, classes),
    )
    yield row(
        "assign 10,000 to 100,000",
        lambda: vt.assign(star, X, new, groups=classes).group,
        "KNeighborsClassifier",
        lambda: KNeighborsClassifier(10).fit(X, classes).predict(new),
    )
    groups = np.where(X[:, 0] > 0, classes, classes + 20)
    yield row(
        "compare 100,000 with classes",
        lambda: [(found := vt.compare(star, classes, groups=groups)).ari, found.ami],
        "scikit-learn",
        lambda: [
            metrics.adjusted_rand_score(classes, groups),
            metrics.adjusted_mutual_info_score(classes, groups),
        ],
    )
    a, b = (tree.to_linkage() for tree in noisy_trees(X[:10_000], 2))
    yield row(
        "compare two trees of 10,000",
        lambda: vt.compare(a, b).cophenetic_correlation,
        "SciPy's cophenet",
        lambda: cophenet(a, cophenet(b))[0],
    )
    if shutil.which("Rscript"):
        trees = noisy_trees(X[:2000], 20)
        two, job = trees[:2], "compare two trees of 2,000"
        yield row(
            job, lambda: vt.compare(*two).cophenetic_correlation, "dendextend", DENDEXTEND, two
        )
        yield row(job, lambda: vt.compare(*two).robinson_foulds, "ape", APE_DISTANCE, two)
        job = "consensus of 20 trees of 2,000"
        yield row(job, lambda: len(vt.consensus(trees).cluster_nodes), "ape", APE_CONSENSUS, trees)


def peers():
    print_table(["Job", "validtree", "Peer", "Its time", "Faster", "Difference"], peer_rows())


if __name__ == "__main__":
    for name in sys.argv[1:] or ["large", "peers"]:
        {"large": large, "peers": peers}[name]()
