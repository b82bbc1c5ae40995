"""`cluster` beside its peers.

python benchmarks/cluster.py classes FOLDER   .npz files with `X`, `classes` and `metric`
python benchmarks/cluster.py marks FOLDER     how well each kind of group matches a class
python benchmarks/cluster.py networks         LFR networks, beside igraph's Leiden
python benchmarks/cluster.py noise            false `distinct` marks on structureless data
python benchmarks/cluster.py speed X.npy CLASSES.npy METRIC   beside EVoC
python benchmarks/cluster.py large            points beside fast_hdbscan; a network beside Leiden
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import kneighbors_graph

import validtree as vt

from harness import duration, print_table, ratio
from structureless import print_alarms


def leiden(matrix) -> np.ndarray:
    import igraph

    random.seed(0)
    upper = sparse.triu(matrix + matrix.T, 1)
    graph = igraph.Graph(matrix.shape[0], np.c_[upper.row, upper.col])
    return np.array(graph.community_leiden("modularity").membership)


def labelled_sets(folder: Path) -> Iterator[tuple[str, np.ndarray, str, np.ndarray]]:
    for path in sorted(folder.glob("*.npz")):
        stored = np.load(path)
        yield path.stem, stored["X"].astype(np.float32), str(stored["metric"]), stored["classes"]


def agreement(groups_of: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> float:
    """Return the ARI between the groups of two random 90% samples, on the items in both."""
    masks = np.random.default_rng(0).random((2, len(points))) < 0.9
    labels = np.zeros(masks.shape, int)
    for row, mask in zip(labels, masks, strict=True):
        row[mask] = groups_of(points[mask])
    return adjusted_rand_score(*labels[:, masks.all(axis=0)])


def classes(folder: Path) -> None:
    """Leiden runs on the unweighted graph of 15 neighbours, at resolution 1."""
    rows = {}
    for name, points, metric, truth in labelled_sets(folder):

        def ours(rows, metric=metric):
            return vt.cluster(vt.Points(rows, metric)).groups()

        def theirs(rows, metric=metric):
            return leiden(kneighbors_graph(rows, min(15, len(rows) // 4), metric=metric))

        scores = [adjusted_rand_score(truth, method(points)) for method in (ours, theirs)]
        rows[name] = [*scores, agreement(ours, points), agreement(theirs, points)]
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    header = ["Data", "ARI", "Leiden's", "Agreement of samples", "Leiden's"]
    print_table(header, ([name, *np.round(row, 3)] for name, row in rows.items()))


def marks(folder: Path) -> None:
    """Each set weighs the same within a kind, however many groups it has."""
    frames = []
    for name, points, metric, truth in labelled_sets(folder):
        tree = vt.cluster(vt.Points(points, metric))
        for index, level in enumerate(tree.levels()):
            table, nodes = contingency_matrix(level, truth), tree.group_nodes(index)
            jaccard = table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)
            kind = np.where(tree.values["stability"][nodes] >= 0.85, "only stable", "convenient")
            kind = np.where(tree.values["distinct"][nodes], "distinct", kind)
            columns = {"set": name, "node": nodes, "kind": kind, "jaccard": jaccard.max(axis=1)}
            frames.append(pd.DataFrame(columns))
    clusters = pd.concat(frames).drop_duplicates(["set", "node"])
    means = clusters.groupby(["kind", "set"]).jaccard.mean().groupby("kind").mean()
    rows = ([kind, (clusters.kind == kind).sum(), f"{mean:.2f}"] for kind, mean in means.items())
    print_table(["Clusters", "Count", "Jaccard index with the best class"], rows)


def networks() -> None:
    import networkx as nx

    def row(n: int, degree: int, largest: int) -> list[str]:
        cells = [f"{n:,} nodes of degree {degree}"]
        for mixing in 0.1, 0.2, 0.3, 0.4, 0.5:
            scores = []
            for seed in 2, 3, 4:
                sizes = {"max_degree": 60, "min_community": 20, "max_community": largest}
                graph = nx.LFR_benchmark_graph(n, 2.5, 1.5, mixing, degree, **sizes, seed=seed)
                truth = [min(graph.nodes[node]["community"]) for node in graph]
                matrix = nx.to_scipy_sparse_array(graph, dtype=float)
                found = vt.cluster(vt.Similarities(matrix)).groups(), leiden(matrix)
                scores.append([adjusted_mutual_info_score(truth, groups) for groups in found])
            cells.append("{:.3f}, {:.3f}".format(*np.mean(scores, axis=0)))
        return cells

    rows = (row(*shape) for shape in [(1000, 20, 100), (5000, 15, 300), (2000, 8, 400)])
    print_table(["AMI: ours, Leiden's", "0.1", "0.2", "0.3", "0.4", "0.5"], rows)


def noise() -> None:
    print_alarms({50: 4, 300: 8, 2000: 2}, lambda data: vt.cluster(data).values["distinct"].any())


def timed_row(name: str, truth: np.ndarray, ours: Callable, theirs: Callable) -> list[str]:
    results = []
    for call in ours, theirs:
        start = time.perf_counter()
        groups = call()
        results.append((time.perf_counter() - start, adjusted_rand_score(truth, groups)))
    cells = [f"{duration(taken)}, ARI {score:.2f}" for taken, score in results]
    return [name, *cells, ratio(results[1][0], results[0][0])]


def speed(points: Path, classes: Path, metric: str) -> None:
    import evoc

    table = np.load(points)

    def ours(rows=table):
        return vt.cluster(vt.Points(rows, metric)).groups()

    def theirs(rows=table):
        return evoc.EVoC(random_state=None).fit_predict(rows.astype(np.float32, copy=False))

    for call in ours, theirs:
        call(table[:25_000])
    row = timed_row(points.stem, np.load(classes), ours, theirs)
    print_table(["Data", "cluster", "EVoC", "Ratio"], [row])


def planted_network(n: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Return communities of 500 nodes of degree 10, with a fifth of the links drawn at random."""
    rng = np.random.default_rng(0)
    first = np.arange(n).repeat(5)
    second = first // 500 * 500 + rng.integers(500, size=len(first))
    second = np.where(rng.random(len(first)) < 0.2, rng.integers(n, size=len(first)), second)
    number = rng.permutation(n)
    links = sparse.csr_array((np.ones(len(first)), (number[first], number[second])), (n, n))
    return (links + links.T).sign(), np.argsort(number) // 500


def large() -> None:
    import fast_hdbscan

    def rows(n: int) -> Iterator[list[str]]:
        points, truth = make_blobs(n, 2, centers=20, center_box=(-50, 50), random_state=1)
        peer = fast_hdbscan.HDBSCAN(min_cluster_size=10).fit_predict
        yield timed_row("Plane", truth, lambda: vt.cluster(points).groups(), lambda: peer(points))
        matrix, truth = planted_network(n)
        network = vt.Similarities(matrix)
        yield timed_row(
            "Network", truth, lambda: vt.cluster(network).groups(), lambda: leiden(matrix)
        )

    list(rows(20_000))
    print_table(["1,000,000 items", "cluster", "Peer", "Ratio"], rows(1_000_000))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    for run in classes, marks, networks, noise, speed, large:
        part = parts.add_parser(run.__name__)
        part.set_defaults(run=run)
        for name, kind in run.__annotations__.items():
            if name != "return":
                part.add_argument(name, type=kind)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
