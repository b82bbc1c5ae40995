"""`vt.linkage` beside fastcluster, SciPy, scikit-learn and scikit-network.

python benchmarks/linkage.py [PART ...]

A cell says how many times faster validtree is, and has its time in brackets.
"""

import argparse
from functools import partial

import fastcluster
import numpy as np
from objectives import as_distances, paris
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import pairwise_distances

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, seconds

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
SOME = ("single", "average", "ward", "centroid")


def race(ours, peer):
    own, other = seconds(ours, peer, patience=0.5)
    return f"{other / own:.1f} ({duration(own)})"


def on_matrix(y, methods):
    return [race(partial(vt.linkage, y, m), partial(fastcluster.linkage, y, m)) for m in methods]


def matrices():
    def rows():
        for n in 5000, 20_000:
            for make, d in (shapes.groups, 10), (shapes.cloud, 100):
                y = vt.Points(make(n, d)).condensed()
                memory = (
                    f"{peak_mib(partial(vt.linkage, y, 'ward')):,.0f} / {y.nbytes / 2**20:,.0f}"
                )
                yield f"{n:,} {make.__name__}", *on_matrix(y, METHODS), memory

    print_table(["Condensed matrix", *METHODS, "Peak MiB / fastcluster's copy"], rows())


def last_hub(n):
    """The last item is everyone's nearest, so each merge outdates all that was known."""
    first, second = np.triu_indices(n, 1)
    return np.where(second == n - 1, 1, 2) - first * 1e-9


def odd_matrices():
    sizes, methods = (5000, 10_000), ("single", "average", "centroid")
    makers = {name: partial(shapes.matrix, name) for name in (*shapes.MATRICES, "chain")}

    def rows():
        for name, make in (makers | {"last hub": last_hub}).items():
            yield name, *(cell for n in sizes for cell in on_matrix(make(n), methods))

    print_table(["Matrix", *(f"{method}, {n:,}" for n in sizes for method in methods)], rows())


def peer_for(X, method, metric):
    """The fastest way to the same tree with fastcluster."""
    if sparse.issparse(X):
        return lambda: fastcluster.linkage(
            squareform(pairwise_distances(X, metric=metric), checks=False), method
        )
    lean = method != "average" and X.shape[1] <= 10
    return partial(fastcluster.linkage_vector if lean else fastcluster.linkage, X, method, metric)


def on_points(X, method, metric):
    if method in SOME[2:] and (metric != "euclidean" or sparse.issparse(X)):
        return ""
    return race(partial(vt.linkage, X, method, metric), peer_for(X, method, metric))


def points():
    """Single linkage of points is the spanning tree, which `finest.py` times."""
    names = [
        *("euclidean", "duplicated", "answers", "uneven", "uneven, 64 features", "chain"),
        *("chain, 64 features", "star", "star, 64 features", "far groups", "one-hot"),
        *("seuclidean", "cityblock", "cosine", "correlation", "canberra", "braycurtis"),
        *("hamming", "jaccard", "sparse cosine", "sparse euclidean", "sparse cityblock"),
    ]

    def rows():
        for name in names:
            X, metric = shapes.points(name, 10_000)
            vt.linkage(X[:100], "average", metric)  # compiles the metric
            yield name, *(on_points(X, method, metric) for method in SOME[1:])

    print_table(["10,000 points", *SOME[1:]], rows())


def graphs():
    """With uniform weights, Paris is average linkage. On a hub the full matrix is quicker."""

    def cell(name, n):
        data = vt.Similarities(shapes.graph(name, n))
        ours = partial(vt.linkage, data, "average")
        if name != "hub":
            return race(ours, partial(paris, data, "uniform"))
        if n <= 10_000:
            return race(ours, partial(fastcluster.average, as_distances(data)))
        return f"({duration(*seconds(ours))})"

    sizes = 10_000, 200_000
    rows = ([name, *(cell(name, n) for n in sizes)] for name in shapes.GRAPHS)
    print_table(["Average linkage of a graph", *(f"{n:,}" for n in sizes)], rows)


def constrained():
    """scikit-learn's Ward and single linkage give the same trees."""

    def row(name, X, graph, method):
        ours = partial(vt.linkage, X, method, connectivity=graph)
        peer = AgglomerativeClustering(1, linkage=method, connectivity=graph)
        return f"{method}, {name}", race(ours, partial(peer.fit, X)), f"{peak_mib(ours):,.0f}"

    def rows():
        for method in "ward", "single":
            yield row("500 × 500 grid", shapes.cloud(500**2, 3), grid_to_graph(500, 500), method)
        path = sparse.eye_array(100_000, k=1, format="csr")
        yield row("sequence of 100,000", shapes.cloud(100_000, 3), path, "ward")
        yield row("hub of 2,000", shapes.cloud(2000, 3), star(2000), "ward")

    print_table(["With a connectivity", "Times faster than scikit-learn", "Peak MiB"], rows())


def star(n):
    return sparse.csr_array((np.ones(n), np.arange(n), np.minimum(np.arange(n + 1), 1) * n))


def large():
    def row(name, peer_name, ours, peer):
        return name, peer_name, race(ours, peer), f"{peak_mib(ours):,.0f}"

    def mean(d12, d13, d23, n1, n2, n3):
        return (n1 * d13 + n2 * d23) / (n1 + n2)

    def rows():
        for make, n, d, method in [
            (shapes.groups, 50_000, 2, "ward"),
            (shapes.groups, 50_000, 2, "centroid"),
            (shapes.cloud, 20_000, 384, "ward"),
        ]:
            X, name = make(n, d), f"{method}, {n:,} × {d} {make.__name__}"
            ours, peer = partial(vt.linkage, X, method), peer_for(X, method, "euclidean")
            yield row(name, f"fastcluster.{peer.func.__name__}", ours, peer)
        X = shapes.groups(10**6, 2)
        ours, peer = (partial(vt.linkage, X, method) for method in ("ward", "single"))
        yield row("ward, 1,000,000 × 2 groups", "our single linkage", ours, peer)
        y = vt.Points(shapes.groups(2000, 10)).condensed()
        ours, peer = (
            partial(f, y, "average", optimal_ordering=True) for f in (vt.linkage, hierarchy.linkage)
        )
        yield row("optimal ordering, 2,000 items", "SciPy", ours, peer)
        y = vt.Points(shapes.groups(10_000, 10)).condensed()
        ours, peer = partial(vt.linkage, y, mean), partial(fastcluster.average, y)
        yield row("average as a Python rule, 10,000 items", "fastcluster's own", ours, peer)

    print_table(["Task", "Peer", "Times faster", "Peak MiB"], rows())


def warm_up():
    for d in 2, 40:
        X = shapes.cloud(1200, d)
        for method in SOME:
            for y in X, vt.Points(X).condensed(), X[:50]:
                vt.linkage(y, method)
    vt.linkage(last_hub(1200), "average")
    for method in "single", "ward":
        vt.linkage(X, method, connectivity=star(1200))
    vt.linkage(vt.Similarities(shapes.graph("path", 1200)), "average")
    vt.linkage(X[:50], lambda *values: values[1], optimal_ordering=True)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (matrices, odd_matrices, points, graphs, constrained, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}, or all")
    chosen = parser.parse_args().parts or parts
    warm_up()
    for name in chosen:
        parts[name]()
        print()
