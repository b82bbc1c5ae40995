"""Each verb through Python, side by side with its peer.

python benchmarks/speed.py [WORD ...] [--folder FOLDER] [--shrink FACTOR]

A row is run if its verb, input or peer holds one of the words. FOLDER adds a row for `cluster` on
each NAME.npy that has a NAME_classes.npy; embeddings.py makes such files. The peers in R need
`Rscript` with pvclust, cluster, dynamicTreeCut and ape.
"""

import argparse
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fastcluster
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.neighbors import KNeighborsClassifier

import validtree as vt

import peers
import shapes
from harness import duration, peak_mib, print_table, ratio, timed


class Race(NamedTuple):
    """A row. `prepare(n)` returns our call, the peer's and, if results differ, what scores them."""

    verb: str
    input: str
    n: int
    peer: str
    prepare: Callable
    n_to_compile: int = 0
    """The size at which a peer that compiles is run beforehand."""


def on_groups(verb, make, wrap, peer):
    def prepare(n):
        data, classes = make(n)
        return (
            lambda: verb(wrap(data)).groups(),
            partial(peer, data),
            lambda groups: f"ARI {metrics.adjusted_rand_score(classes, groups):.2f}",
        )

    return prepare


def grouping_races(folder):
    def blobs(verb, d, spread, peer):
        return on_groups(verb, partial(shapes.blobs, d=d, spread=spread), vt.Points, peer)

    for n in 2_000, 70_000:
        prepare = blobs(vt.cluster, 50, 1.5, peers.scanpy_leiden)
        yield Race("cluster", "{} × 50", n, "scanpy's Leiden", prepare, min(n, 10_000))
    for path in sorted(folder.glob("*_classes.npy")) if folder else ():
        name = path.name.removesuffix("_classes.npy")
        X, classes = np.load(folder / f"{name}.npy", "r"), np.load(path)

        def head(n, X=X, classes=classes):
            return np.array(X[:n]), classes[:n]

        prepare = on_groups(vt.cluster, head, vt.Points, peers.evoc)
        yield Race(
            "cluster",
            f"{name.partition('_')[0]}, {{}} × {X.shape[1]}",
            len(X),
            "EVoC",
            prepare,
            5_000,
        )
    prepare = blobs(vt.cluster, 2, 50, peers.fast_hdbscan)
    yield Race("cluster", "{} × 2", 10**6, "fast_hdbscan", prepare, 5_000)
    for n in 20_000, 10**6:
        prepare = on_groups(vt.cluster, shapes.planted_network, vt.Similarities, peers.leiden)
        yield Race("cluster", "a network of {}", n, "igraph's Leiden", prepare)
    for n, d, spread in (10_000, 2, 50), (10**6, 2, 50), (100_000, 10, 10):
        prepare = blobs(vt.robust, d, spread, peers.fast_hdbscan)
        yield Race("robust", f"{{}} × {d}", n, "fast_hdbscan", prepare, 5_000)
    yield Race("bootstrap", "{} × 1,000, 200 resamples a scale", 75, "pvclust", bootstrap)


def bootstrap(n):
    X = shapes.groups(n, 1000, apart=0.3)
    prepare = "x <- t(read.csv(path)); cores <- parallel::makeCluster(parallel::detectCores())"
    call = "pvclust::pvclust(x, nboot = 200, parallel = cores, quiet = TRUE)"
    return (
        lambda: vt.bootstrap(vt.Points(X, "correlation"), 200),
        partial(peers.in_r, prepare, call, pd.DataFrame(X).to_csv(index=False)),
    )


def finest_of_points(d, peer, n):
    X = shapes.groups(n, d)
    return partial(vt.finest, X), peers.single_linkage(X, "euclidean")[peer]


def finest_of_matrix(make, n):
    y = make(n)
    return lambda: vt.finest(vt.Distances(y)), partial(fastcluster.single, y)


def finest_of_network(n):
    S = shapes.graph("communities", n)
    return lambda: vt.finest(vt.Similarities(S)), partial(peers.spanning_tree, S)


def distances(n):
    return pdist(shapes.groups(n, 10))


def linkage(make, method, peer, n):
    y = make(n)
    return partial(vt.linkage, y, method), partial(peer, y, method)


def outbreak(n):
    calls = shapes.alleles(n, 2000)
    return (
        lambda: vt.linkage(vt.Points(calls, "mismatches", missing="pairwise"), "single"),
        lambda: fastcluster.single(pdist(calls, "hamming")),
    )


def gower(n):
    frame = shapes.survey(n)
    prepare = 'x <- read.csv(path, stringsAsFactors = TRUE, na.strings = "")'
    call = 'hclust(cluster::daisy(x, "gower"), "average")'
    return (
        lambda: vt.linkage(vt.Points(frame, "gower"), "average"),
        partial(peers.in_r, prepare, call, frame.to_csv(index=False)),
    )


def constrained(n):
    side = round(n**0.5)
    X, grid = shapes.cloud(side**2, 3), grid_to_graph(side, side)
    peer = AgglomerativeClustering(1, connectivity=grid)
    return partial(vt.linkage, X, "ward", connectivity=grid), partial(peer.fit, X)


def audit(n):
    X = shapes.groups(n, 32)
    Z = vt.linkage(X, "ward")
    return partial(vt.audit, Z, X), lambda: hierarchy.cophenet(Z, pdist(X))


def optimize(n):
    S = shapes.graph("communities", n)
    data = vt.Similarities(S)
    return (
        partial(vt.optimize, data),
        partial(peers.paris, S),
        lambda tree: f"cost {vt.cost(tree, data) / 1e6:.0f} M",
    )


def tree_races():
    for n, d, peer in [
        (10_000, 2, "quitefastmst"),
        (10**6, 2, "quitefastmst"),
        (100_000, 10, "quitefastmst"),
        (20_000, 384, "scikit-learn, fastcluster"),
    ]:
        yield Race("finest", f"{{}} × {d}", n, peer, partial(finest_of_points, d, peer))
    for name, n, make in ("", 20_000, distances), (", with a hub", 10_000, shapes.MATRICES["hub"]):
        prepare = partial(finest_of_matrix, make)
        yield Race("finest", "a matrix of {}" + name, n, "fastcluster", prepare)
    yield Race("finest", "a network of {}", 10**6, "SciPy's spanning tree", finest_of_network)
    for n in 5_000, 20_000:
        prepare = partial(linkage, distances, "average", fastcluster.linkage)
        yield Race("linkage", "average, a matrix of {}", n, "fastcluster", prepare)
    for n, d, peer in (50_000, 2, fastcluster.linkage_vector), (10_000, 384, fastcluster.linkage):
        prepare = partial(linkage, partial(shapes.groups, d=d), "ward", peer)
        yield Race("linkage", f"Ward, {{}} × {d}", n, "fastcluster", prepare)
    yield Race("linkage", "single, {} × 2,000 alleles", 5_000, "SciPy, fastcluster", outbreak)
    yield Race("linkage", "average, Gower, {} × 20", 5_000, "R's daisy, hclust", gower)
    yield Race("linkage", "Ward, a grid of {}", 90_000, "scikit-learn", constrained)
    yield Race("audit", "{} × 32", 10_000, "SciPy's cophenet", audit)
    yield Race("optimize", "a network of {}", 50_000, "Paris", optimize)


def choose_by_silhouette(n):
    X = shapes.blobs(n, 50, 3)[0]
    Z = vt.linkage(X, "average")
    counts = vt.choose(Z, X).info["cut"]["n_groups"]
    return partial(vt.choose, Z, X), partial(peers.silhouettes, Z, X, counts)


def choose_dynamic(n):
    X = shapes.blobs(n, 50, 3)[0]
    prepare = 'd <- dist(read.csv(path)); tree <- hclust(d, "average"); D <- as.matrix(d)'
    call = "dynamicTreeCut::cutreeHybrid(tree, D, verbose = 0)"
    return (
        partial(vt.choose, vt.linkage(X, "average"), X, "dynamic"),
        partial(peers.in_r, prepare, call, pd.DataFrame(X).to_csv(index=False)),
    )


def describe(n):
    X, groups = shapes.blobs(n, 50, 3)
    ours = partial(vt.describe, vt.Tree.from_clusters([], n), X, groups=groups)
    return ours, partial(peers.medoids_and_effects, X, groups)


def assign(d, n):
    X, groups = shapes.blobs(n + n // 10, d, 3)
    old, new, groups = X[:n], X[n:], groups[:n]
    ours = partial(vt.assign, vt.Tree.from_clusters([], n), old, new, groups=groups)
    return ours, lambda: KNeighborsClassifier(10).fit(old, groups).predict(new)


def similar_trees(n, count):
    noise = np.random.default_rng(0).normal(size=(count, n, 2)) / n**0.5
    return [vt.linkage(shapes.groups(n, 2) + shift, "ward") for shift in noise]


def compare(n):
    a, b = similar_trees(n, 2)
    return partial(vt.compare, a, b), lambda: hierarchy.cophenet(a, hierarchy.cophenet(b))


def consensus(n):
    labels = [f"s{item}" for item in range(n)]
    trees = [vt.Tree.from_linkage(Z, labels) for Z in similar_trees(n, 20)]
    script = "library(ape); trees <- read.tree(path)", "consensus(trees, p = 0.5, rooted = TRUE)"
    newick = "".join(tree.to_newick() + "\n" for tree in trees)
    return partial(vt.consensus, trees), partial(peers.in_r, *script, newick)


def heatmap(n):
    X = shapes.groups(n, 200, apart=1.0)

    def ours():
        figure = Figure()
        vt.heatmap(X, figure=figure)
        with matplotlib.rc_context(peers.PICTURE_SETTINGS):
            figure.savefig(io.BytesIO(), format="pdf")

    return ours, partial(peers.clustermap, X)


def answer_races():
    yield Race("choose", "silhouette, {} × 50", 2_000, "scikit-learn", choose_by_silhouette)
    yield Race("choose", "dynamic, {} × 50", 2_000, "dynamicTreeCut", choose_dynamic)
    yield Race("describe", "{} × 50", 100_000, "pandas, scikit-learn", describe)
    for n, d in (100_000, 50), (20_000, 384):
        name = f"{{}} × {d}, and a tenth as many new"
        yield Race("assign", name, n, "scikit-learn's neighbours", partial(assign, d))
    yield Race("compare", "two trees of {}", 10_000, "SciPy's cophenet", compare)
    yield Race("consensus", "20 trees of {}", 2_000, "ape", consensus)
    for n in 200, 10_000:
        yield Race("heatmap", "{} × 200, to PDF", n, "seaborn", heatmap)


def row(race, n):
    if race.n_to_compile:
        race.prepare(min(n, race.n_to_compile))[1]()
    ours, theirs, *score = race.prepare(n)
    if n < 10**6:  # otherwise tracing the memory is the run that loads the kernels
        ours()
    memory = peak_mib(ours)
    times, results = timed(ours, theirs)
    own, other = (
        ", ".join([duration(taken), *(of(result) for of in score)])
        for taken, result in zip(times, results, strict=True)
    )
    cells = own, f"{race.peer}: {other}", ratio(*times[::-1]), f"{memory:,.0f}"
    return f"`{race.verb}`", race.input.format(f"{n:,}"), *cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--folder", type=Path)
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide every size, for a quick trial"
    )
    options = parser.parse_args()
    matplotlib.use("agg")
    races = [*grouping_races(options.folder), *tree_races(), *answer_races()]
    rows = (
        row(race, max(race.n // options.shrink, min(race.n, 500)))
        for race in races
        if any(
            word in f"{race.verb} {race.input.format(race.n)} {race.peer}" for word in options.words
        )
    )
    print_table(["Verb", "Input", "validtree", "Peer", "Times faster", "Peak MiB"], rows)
