"""Objectives against Paris, average linkage and Higra.

python benchmarks/objectives.py graphs FOLDER     Dasgupta's cost on the folder's .mtx.gz graphs
python benchmarks/objectives.py large             large, generated inputs
python benchmarks/objectives.py coarsening        a large graph to a fiftieth, and a draft on that
python benchmarks/objectives.py odd               graphs of odd shapes
python benchmarks/objectives.py kernels           `similarities` against scikit-learn
python benchmarks/objectives.py scoring           `cost` against Higra
python benchmarks/objectives.py bounds FOLDER     sparsest cut and the lower bound
python benchmarks/objectives.py classes FOLDER    objectives on .csv points with a `label` column
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import higra
import numpy as np
import pandas as pd
from scipy import io, sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.neighbors import kneighbors_graph
from sknetwork.hierarchy import Paris

import validtree as vt
from validtree.objectives.inputs import affinity_of
from validtree.objectives.solvers.coarsening import coarsen
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.problem import Problem
from validtree.tree.traversal import sum_up

import shapes
from harness import duration, peak_mib, print_table, seconds

GRAPHS = ["football", "polblogs", "citeseer", "cora_ml", "openflight", "pubmed"]
TABLES = ["iris", "wine", "glass", "ecoli", "wdbc", "digits"]
Rows = Iterator[list[object]]


def timed(call: Callable[[], vt.Tree]) -> tuple[vt.Tree, str]:
    start = time.perf_counter()
    return call(), f"{time.perf_counter() - start:.2f}"


def read_graph(folder: Path, name: str) -> vt.Similarities:
    return vt.Similarities(io.mmread(folder / f"{name}.mtx.gz"))


def mixture(n: int, dimensions: int) -> np.ndarray:
    return shapes.groups(n, dimensions, apart=2.0)


def as_distances(data: vt.Similarities) -> np.ndarray:
    values = data.condensed()
    return np.subtract(values.max(), values, out=values)


def paris(data: vt.Similarities, weights: str) -> np.ndarray:
    adjacency = sparse.csr_matrix(data.source.matrix.copy())
    adjacency.data = adjacency.data.clip(1e-6)  # Paris divides by zero on far smaller weights
    adjacency.indices, adjacency.indptr = map(np.int32, (adjacency.indices, adjacency.indptr))
    return Paris(weights, reorder=False).fit_predict(adjacency)


def best_peer(data: vt.Similarities) -> float:
    trees = paris(data, "degree"), paris(data, "uniform"), linkage(as_distances(data), "average")
    return min(vt.cost(tree, data) for tree in trees)


def graphs(folder: Path) -> None:
    def rows() -> Rows:
        for name in GRAPHS:
            data = read_graph(folder, name)
            tree, taken = timed(partial(vt.optimize, data))
            ratio = f"{tree.info['cost'] / best_peer(data):.4f}"
            memory = f"{peak_mib(partial(vt.optimize, data)):.0f}"
            yield [name, f"{data.n_items:,}", ratio, taken, memory]

    print_table(["Graph", "Items", "Cost / best peer's", "Seconds", "MiB"], rows())


def large() -> None:
    def row(name: str, data: vt.Similarities, peer: object) -> list[object]:
        found = []  # tracing costs little here, so one run gives both time and memory
        memory = peak_mib(lambda: found.extend(timed(partial(vt.optimize, data))))
        return [
            name,
            f"{found[0].info['cost'] / vt.cost(peer, data):.4f}",
            found[1],
            f"{memory:.0f}",
        ]

    def rows() -> Rows:
        data = vt.similarities(mixture(5000, 10))
        yield row("5,000 dense", data, vt.linkage(data, "average"))
        data = vt.similarities(mixture(200_000, 8), neighbors=10)
        yield row("200,000 × 8, 10 neighbours", data, vt.linkage(data, "average"))
        for n in 5000, 100_000, 1_000_000:
            data = vt.similarities(np.random.default_rng(0).random((n, 2)), neighbors=15)
            yield row(f"{n:,} in a square, 15 neighbours", data, vt.linkage(data, "average"))

    print_table(["Input", "Cost / average linkage's", "Seconds", "MiB"], rows())


def coarsening() -> None:
    def rows() -> Rows:
        for n in 100_000, 1_000_000:
            inputs = {
                "neighbours": vt.similarities(mixture(n, 3), neighbors=15),
                "communities": vt.Similarities(shapes.graph("communities", n)),
            }
            for name, data in inputs.items():
                problem = Problem.of_items(affinity_of(data))
                call = partial(coarsen, problem, n // 50, 0)
                coarse = call()[1]
                cut = coarse.affinity.data.sum() / problem.affinity.data.sum()
                drafting = seconds(partial(draft, coarse, 0), repeats=1)[0]
                times = duration(seconds(call)[0]), f"{peak_mib(call):.0f}", duration(drafting)
                yield [f"{n:,} {name}", f"{coarse.n_parts:,}", f"{cut:.2f}", *times]

    print_table(["Graph", "Parts", "Weight cut", "coarsen", "MiB", "draft"], rows())


def odd() -> None:
    def rows() -> Rows:
        n = 10_000
        for name in shapes.GRAPHS:
            data = vt.Similarities(shapes.graph(name, n))
            best, searching = timed(partial(vt.optimize, data))
            ratio = best.info["cost"] / vt.cost(vt.linkage(data, "average"), data)
            others = (
                partial(vt.optimize, data, method="sparsest-cut"),
                partial(vt.lower_bound, data),
            )
            yield [f"{n:,} {name}", f"{ratio:.3f}", searching, *(timed(f)[1] for f in others)]

    times = "optimize (s)", "Sparsest cut (s)", "lower_bound (s)"
    print_table(["Graph", "Cost / average linkage's", *times], rows())


def kernels() -> None:
    def dense(X: np.ndarray) -> np.ndarray:
        distances = pdist(X)
        return np.exp(-0.5 * (distances / np.median(distances)) ** 2)

    def near(X: np.ndarray) -> sparse.csr_matrix:
        graph = kneighbors_graph(X, 10, mode="distance", n_jobs=-1)
        graph.data = np.exp(-0.5 * (graph.data / np.median(graph.data)) ** 2)
        return graph.maximum(graph.T)

    def rows() -> Rows:
        for n, k in (10_000, None), (10_000, 10), (200_000, 10):
            X = mixture(n, 5)
            own = partial(vt.similarities, X, neighbors=k)
            ours, theirs = seconds(own, partial(near if k else dense, X), patience=1.0)
            name = f"{n:,}, {f'{k} neighbours' if k else 'dense'}"
            yield [name, duration(ours), f"{theirs / ours:.1f}", f"{peak_mib(own):,.0f}"]

    print_table(["Points × 5", "validtree", "Times faster", "MiB"], rows())


def scoring() -> None:
    def rows() -> Rows:
        for n, k in (3000, None), (10_000, 10), (500_000, 10):
            points = mixture(n, 3)
            data = vt.similarities(points, neighbors=k)
            tree = vt.Tree.from_linkage(vt.linkage(points, "single" if k else "average"))
            if k is None:
                ends, values = np.triu_indices(n, 1), data.condensed()
            else:
                upper = sparse.triu(data.source.matrix)
                ends, values = (upper.row, upper.col), upper.data
            graph = higra.UndirectedGraph(n)
            graph.add_edges(*ends)
            with np.errstate(over="ignore"):
                weights, parent = 1 / values, tree.parent.copy()

            # Higra caches its answers on the tree, so each call is given a new one.
            def peer(parent=parent, weights=weights, graph=graph) -> float:
                return higra.dasgupta_cost(higra.Tree(parent), weights, graph)

            own = partial(vt.cost, tree, data)
            assert np.isclose(own(), peer(), rtol=1e-9)
            ours, theirs = seconds(own, peer, repeats=7)
            name = f"{n:,}, {'dense' if k is None else f'{k} neighbours'}"
            times = duration(ours), duration(theirs), f"{theirs / ours:.1f}"
            yield [name, *times, f"{peak_mib(own):.1f}"]

    print_table(["Items", "validtree", "Higra", "Times faster", "MiB"], rows())


def bounds(folder: Path) -> None:
    def rows() -> Rows:
        inputs = {name: read_graph(folder, name) for name in GRAPHS}
        inputs["2,000 dense"] = vt.similarities(mixture(2000, 10))
        for name, data in inputs.items():
            best = vt.optimize(data).info["cost"]
            cuts, cutting = timed(partial(vt.optimize, data, method="sparsest-cut"))
            bound, bounding = timed(partial(vt.lower_bound, data))
            phi = (
                f"{cuts.info['phi'] or np.inf:.3g}{'' if cuts.info['phi_certified'] else ' (est.)'}"
            )
            yield [
                name,
                f"{cuts.info['cost'] / best:.3f}",
                phi,
                cutting,
                f"{bound / best:.2f}",
                bounding,
            ]

    header = ["Input", "Sparsest cut / default", "φ", "Seconds", "Bound / default", "Seconds"]
    print_table(header, rows())


def purity(tree: vt.Tree, labels: np.ndarray) -> float:
    """Over pairs of one class, the mean share of that class in their lowest common cluster."""
    total = pairs = 0.0
    for label in np.unique(labels):
        count = sum_up(tree.parent, np.pad(labels == label, (0, tree.n_items - 1)).astype(float))
        held = count * (count - 1) / 2
        meeting = held - np.bincount(tree.parent[:-1], held[:-1])
        total, pairs = total + meeting @ (count / tree.size), pairs + held[-1]
    return total / pairs


def classes(folder: Path) -> None:
    objectives = {
        "Dasgupta": vt.Objective.dasgupta(),
        "Quadratic": vt.Objective.family(mu=1),
        "Cubic": vt.Objective.family(lam=1),
        "Max-type ab": vt.Objective.max_product(),
    }

    def rows() -> Rows:
        for name in TABLES:
            table = pd.read_csv(folder / f"{name}.csv")
            labels = table.pop("label").to_numpy()
            data = vt.similarities(table.to_numpy(), neighbors=15)
            trees = [vt.optimize(data, objective) for objective in objectives.values()]
            trees.append(vt.Tree.from_linkage(linkage(as_distances(data), "average")))
            yield [name, *(f"{purity(tree, labels):.3f}" for tree in trees)]

    print_table(["Data", *objectives, "Average linkage"], rows())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    for part in graphs, large, coarsening, odd, kernels, scoring, bounds, classes:
        options = parts.add_parser(part.__name__)
        options.set_defaults(part=part)
        if part in (graphs, bounds, classes):
            options.add_argument("folder", type=Path)
    arguments = vars(parser.parse_args())
    for neighbors in None, 5:  # load the compiled code
        data = vt.similarities(mixture(500, 5), neighbors=neighbors)
        vt.optimize(data), vt.optimize(data, method="sparsest-cut"), vt.lower_bound(data)
    vt.optimize(vt.similarities(mixture(12_000, 2), neighbors=5))
    arguments.pop("part")(**arguments)


if __name__ == "__main__":
    main()
