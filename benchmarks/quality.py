"""How good the groups and trees are.

python benchmarks/quality.py classes FOLDER     known classes, beside the peers
python benchmarks/quality.py generated          the same on generated shapes
python benchmarks/quality.py sureness FOLDER    what distinct, stable and convenient are worth
python benchmarks/quality.py noise              false alarms on structureless data
python benchmarks/quality.py large_noise        the same at 20,000 and 100,000 points
python benchmarks/quality.py networks           LFR networks, beside igraph's Leiden
python benchmarks/quality.py costs FOLDER       Dasgupta's cost on each .mtx.gz, beside the peers'
python benchmarks/quality.py objectives FOLDER  which objective recovers known classes

FOLDER holds .npz files with `X`, `classes` and `metric`, or .csv files whose last column is the
class, with 0 for none.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import io
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import validtree as vt
from validtree.tree.sureness import sureness as words_for
from validtree.tree.traversal import sum_up

import peers
from harness import print_table, run_part
from labelled import LABELLED
from structureless import FAMILIES, PLAIN, alarms

METHODS = {
    "`cluster`": lambda X, metric: vt.cluster(vt.Points(X, metric)).groups(),
    "`robust`": lambda X, metric: vt.robust(vt.Points(X, metric)).groups(),
    "scanpy's Leiden": peers.scanpy_leiden,
    "The same, by silhouette": partial(peers.scanpy_leiden, resolutions=peers.RESOLUTIONS),
    "UMAP, then HDBSCAN": peers.umap_hdbscan,
    "Ward, by silhouette": peers.ward_by_silhouette,
    "EVoC": lambda X, metric: peers.evoc(X, seed=0) if X.shape[1] >= 4 else None,  # or it fails
    "HDBSCAN": peers.hdbscan,
}
ALARMS = {
    "`cluster`": lambda data: vt.cluster(data).values["distinct"].any(),
    "`robust`": lambda data: len(vt.robust(data).cluster_nodes) > 0,
}
LARGE = [*(name for name in PLAIN if "10" not in name), "S-curve", "Swiss roll", "Laplace 2-d"]


def labelled_sets(folder):
    """Yield each set's name, points, metric and classes, with −1 for none."""
    for path in (archives := sorted(folder.glob("*.npz"))):
        stored = np.load(path)
        classes = np.unique(stored["classes"], return_inverse=True)[1]
        yield path.stem, stored["X"].astype(np.float32), str(stored["metric"]), classes
    for path in [] if archives else sorted(folder.glob("*.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        yield path.stem, table[:, :-1], "euclidean", table[:, -1].astype(int) - 1


def jaccard(groups, classes):
    """Return the Jaccard index of each group with each class."""
    table = contingency_matrix(groups, classes)
    index = table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)
    return index[np.unique(groups) >= 0][:, np.unique(classes) >= 0]


def scores(groups, classes):
    """Return the ARI, in which an item without a group is alone, and the F1.

    The F1 is the harmonic mean of the best Jaccard index for each group and for each class. One
    group of all items scores 0.
    """
    if groups is None:
        return np.nan, np.nan
    alone = np.where(groups < 0, -1 - np.arange(len(groups)), groups)
    ari = adjusted_rand_score(classes[classes >= 0], alone[classes >= 0])
    if not np.ptp(groups) or not (index := jaccard(groups, classes)).any():
        return ari, 0.0
    return ari, 2 / (1 / index.max(axis=0).mean() + 1 / index.max(axis=1).mean())


def print_scores(sets):
    found = {}
    for name, X, metric, classes in sets:
        found[name] = [scores(method(X, metric), classes) for method in METHODS.values()]
    found[f"Mean of {len(found)}"] = np.mean(list(found.values()), axis=0)
    rows = ([name, *(f"{ari:.2f}, {f1:.2f}" for ari, f1 in row)] for name, row in found.items())
    print_table(["ARI, F1", *METHODS], rows)


def classes(folder):
    print_scores(labelled_sets(folder))


def generated():
    rng = np.random.default_rng(2)
    draws = ((name, *draw(rng)) for name, draw in LABELLED.items())
    print_scores((name, X, "euclidean", classes - 1) for name, X, classes in draws)


def sureness(folder):
    """Over all levels. Each set weighs the same within a kind, however many groups it has."""
    frames = []
    for name, X, metric, classes in labelled_sets(folder):
        tree = vt.cluster(vt.Points(X, metric))
        for index, groups in enumerate(tree.levels()):
            nodes, best = tree.group_nodes(index), jaccard(groups, classes).max(axis=1)
            columns = {"set": name, "node": nodes, "kind": words_for(tree.values)[nodes]}
            frames.append(pd.DataFrame({**columns, "jaccard": best}))
    clusters = pd.concat(frames).drop_duplicates(["set", "node"])
    means = clusters.groupby(["kind", "set"]).jaccard.mean().groupby("kind").mean()
    rows = ([kind, (clusters.kind == kind).sum(), f"{mean:.2f}"] for kind, mean in means.items())
    print_table(["Clusters", "Count", "Jaccard index with the best class"], rows)


def print_alarms(families, draws):
    """Print the families with any false alarm, and then all. `draws` has a count for each size."""

    def count(family, is_alarm):
        return sum(alarms(family, n, times, is_alarm) for n, times in draws.items())

    counts = {name: [count(FAMILIES[name], test) for test in ALARMS.values()] for name in families}
    each = sum(draws.values())
    rows = [[name, each, *row] for name, row in counts.items() if any(row)]
    total = [f"All {len(counts)} families", each * len(counts), *np.sum([*counts.values()], axis=0)]
    print_table(["False alarms", "Draws", *ALARMS], [*rows, total])


def noise():
    print_alarms(FAMILIES, {50: 10, 300: 10, 2000: 4})


def large_noise():
    print_alarms(LARGE, {20_000: 3, 100_000: 2})


def networks():
    import networkx as nx

    def cell(n, degree, largest, mixing):
        found = []
        for seed in 2, 3, 4:
            sizes = {"max_degree": 60, "min_community": 20, "max_community": largest}
            graph = nx.LFR_benchmark_graph(n, 2.5, 1.5, mixing, degree, **sizes, seed=seed)
            truth = [min(graph.nodes[node]["community"]) for node in graph]
            matrix = nx.to_scipy_sparse_array(graph, dtype=float)
            both = vt.cluster(vt.Similarities(matrix)).groups(), peers.leiden(matrix)
            found.append([adjusted_mutual_info_score(truth, groups) for groups in both])
        return "{:.3f}, {:.3f}".format(*np.mean(found, axis=0))

    mixings = 0.1, 0.3, 0.5
    rows = (
        [f"{n:,} nodes of degree {degree}", *(cell(n, degree, largest, m) for m in mixings)]
        for n, degree, largest in [(1000, 20, 100), (5000, 15, 300), (2000, 8, 400)]
    )
    print_table(["AMI: ours, Leiden's", *map(str, mixings)], rows)


def costs(folder):
    """The peers are Paris with either weighting, and average linkage."""

    def row(path):
        S = io.mmread(path)
        data = vt.Similarities(S)
        trees = peers.paris(S), peers.paris(S, "uniform"), vt.linkage(data, "average")
        best = min(vt.cost(tree, data) for tree in trees)
        name, share = path.name.partition(".")[0], vt.optimize(data).info["cost"] / best
        return name, f"{data.n_items:,}", f"{share:.2f}"

    print_table(
        ["Network", "Nodes", "Cost / best peer's"], map(row, sorted(folder.glob("*.mtx.gz")))
    )


def purity(tree, classes):
    """Over pairs of one class, the mean share of that class in their lowest common cluster."""
    total = pairs = 0.0
    for label in np.unique(classes):
        count = sum_up(tree.parent, np.pad(classes == label, (0, tree.n_items - 1)).astype(float))
        held = count * (count - 1) / 2
        meeting = held - np.bincount(tree.parent[:-1], held[:-1])
        total, pairs = total + meeting @ (count / tree.size), pairs + held[-1]
    return total / pairs


def objectives(folder):
    methods = {
        "Dasgupta": vt.optimize,
        "Quadratic": partial(vt.optimize, objective=vt.Objective.family(mu=1)),
        "Cubic": partial(vt.optimize, objective=vt.Objective.family(lam=1)),
        "Max-type ab": partial(vt.optimize, objective=vt.Objective.max_product()),
        "Average linkage": lambda data: vt.Tree.from_linkage(vt.linkage(data, "average")),
    }
    found = {}
    for name, X, metric, classes in labelled_sets(folder):
        data = vt.similarities(vt.Points(X, metric), neighbors=15)
        found[name] = [purity(method(data), classes) for method in methods.values()]
    found[f"Mean of {len(found)}"] = np.mean(list(found.values()), axis=0)
    rows = ([name, *np.round(row, 3)] for name, row in found.items())
    print_table(["Dendrogram purity", *methods], rows)


if __name__ == "__main__":
    parts = classes, generated, sureness, noise, large_noise, networks, costs, objectives
    run_part(__doc__, *parts)
