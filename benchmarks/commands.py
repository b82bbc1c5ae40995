"""Each command from start to exit, beside the script that a user would otherwise write.

python benchmarks/commands.py [NAME ...] [--most ITEMS] [--repeats N]

A row is run if its command or its input holds one of the names. Both sides read the same files and
write their result to one. A first run of ours caches its kernels, and is not timed. Peak memory
comes from GNU time.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import validtree as vt

import shapes
from harness import print_table

PATIENCE = 3.0  # seconds, after which a side is not run again

# The peers' scripts, in parts: reading, the work, and writing.
POINTS = (
    "import pandas as pd; frame = pd.read_csv('data.csv', index_col=0); X = frame.to_numpy(float)\n"
)
MATRIX = POINTS + "from scipy.spatial.distance import squareform; X = squareform(X, checks=False)\n"
GRAPH = """import pandas as pd; from scipy import sparse
edges = pd.read_csv('data.csv'); ends, names = pd.factorize(pd.concat([edges.source, edges.target]))
A = sparse.csr_matrix((edges.weight, ends.reshape(2, -1)), (len(names),) * 2); A = A + A.T
"""
TREE = "import numpy as np; Z = np.load('tree.npy')\n"
SAVE = "import numpy as np; np.save('out.npy', Z)\n"
GROUPS = "pd.Series(groups, frame.index).to_csv('out.csv')\n"
FASTCLUSTER = "import fastcluster; Z = fastcluster.{}\n" + SAVE
GENIECLUST = (
    "import genieclust; model = genieclust.Genie(2, gini_threshold=1).fit(X)\n"
    "Z = model.children_, model.distances_; import numpy as np; np.savez('out.npz', *Z)\n"
)
HDBSCAN = "from {} import HDBSCAN; groups = HDBSCAN(min_cluster_size=20).fit_predict(X.copy())\n"
COPHENET = (
    "from scipy.cluster.hierarchy import cophenet; from scipy.spatial.distance import pdist\n"
    "print(cophenet(Z, pdist(X))[0])\n"
)
MARGINS = """from scipy.spatial.distance import cdist
inside = frame.index.isin(['s0', 's1', 's2']); D = cdist(X[inside], X)
print(D[:, ~inside].min(axis=1) - D[:, inside].max(axis=1))
"""
PARIS = "from sknetwork.hierarchy import Paris; Z = Paris().fit_predict(A)\n" + SAVE
DASGUPTA = """import higra
graph = higra.UndirectedGraph(len(names)); graph.add_edges(*ends.reshape(2, -1))
tree = higra.scipy_linkage_matrix_to_binary_hierarchy(Z)[0]
print(higra.dasgupta_cost(tree, edges.weight.to_numpy(), graph, "similarity"))
"""
DENDROGRAM = """from matplotlib import pyplot; from scipy.cluster.hierarchy import dendrogram
figure = pyplot.figure(figsize=(5, 10 if len(Z) < 100 else 7))
dendrogram(Z, 46, "lastp" if len(Z) >= 100 else None, orientation="left")
figure.savefig('out.png', dpi=200, bbox_inches='tight')
"""
PVCLUST = """table <- t(read.csv('data.csv', row.names = 1))
fit <- pvclust::pvclust(table, method.dist = 'correlation', nboot = 100, parallel = 2L)
write.csv(fit$edges, 'out.csv')
"""


def save_table(columns):
    options = pyarrow.csv.WriteOptions(quoting_style="none", batch_size=2**14)
    pyarrow.csv.write_csv(pyarrow.table(columns), "data.csv", options)


def names(items):
    return [f"s{item}" for item in items]


def points(make, n, with_tree=False):
    X = make(n)
    X = X.astype(int) if X.dtype == bool else X
    save_table({"name": names(range(n)), **{f"x{at}": x for at, x in enumerate(X.T)}})
    if with_tree:
        np.save("tree.npy", vt.linkage(X, "ward"))


def matrix(make, n):
    labels = names(range(n))
    save_table({"": labels, **dict(zip(labels, squareform(make(n).round(6)), strict=True))})


def graph(shape, n, with_tree=False):
    edges = sparse.triu(shapes.graph(shape, n)).tocoo()
    save_table({"source": names(edges.row), "target": names(edges.col), "weight": edges.data})
    if with_tree:
        np.save("tree.npy", vt.linkage(shapes.cloud(n, 2), "ward"))


class Case(NamedTuple):
    command: str
    input: str
    n: int
    make: object
    peer: str
    script: str


def cases():
    plane = partial(points, partial(shapes.groups, d=2))
    wide = partial(points, partial(shapes.groups, d=384))
    with_tree = partial(plane, with_tree=True)
    distances = partial(matrix, lambda n: pdist(shapes.groups(n, 5)))
    network = partial(graph, "communities")
    finest, square = "finest data.csv -o out.npy", "data.csv --kind distances -o out.npy"
    single = POINTS + FASTCLUSTER.format("linkage_vector(X)")

    for n in 100, 10_000:  # the first is the time that any command takes to start
        yield Case(finest, "2 features", n, plane, "fastcluster", single)
    yield Case(finest, "2 features", 10**6, plane, "genieclust", POINTS + GENIECLUST)
    yield Case(finest, "384 features", 10_000, wide, "genieclust", POINTS + GENIECLUST)
    script = MATRIX + FASTCLUSTER.format("linkage(X)")
    yield Case(f"finest {square}", "matrix", 5_000, distances, "fastcluster", script)
    for n in 10_000, 20_000:
        script = POINTS + FASTCLUSTER.format("linkage(X, 'average')")
        command = "linkage data.csv -m average -o out.npy"
        yield Case(command, "2 features", n, plane, "fastcluster", script)
    for n, peer in (10_000, "sklearn.cluster"), (10**6, "fast_hdbscan"):
        script = POINTS + HDBSCAN.format(peer) + GROUPS
        yield Case("robust data.csv -o out.csv", "2 features", n, plane, peer, script)
    for verb in "prune", "audit":
        command, script = f"{verb} tree.npy data.csv -o out.json", POINTS + TREE + COPHENET
        yield Case(command, "2 features", 10_000, with_tree, "cophenet", script)  # 3 GiB
    for n in 10_000, 10**6:
        yield Case("explain data.csv s0 s1 s2", "2 features", n, plane, "cdist", POINTS + MARGINS)
    command = "bootstrap data.csv --metric correlation --resamples 100 -o out.csv --table clusters"
    for n in 100, 200:
        yield Case(command, "384 features", n, wide, "pvclust", PVCLUST)
    for n in 10_000, 200_000:
        command = "cost tree.npy data.csv --kind similarities"
        make = partial(network, with_tree=True)
        yield Case(command, "network", n, make, "Higra", GRAPH + TREE + DASGUPTA)
    for n in 10_000, 50_000:
        command = "optimize data.csv --kind similarities -o out.npy"
        yield Case(command, "network", n, network, "Paris", GRAPH + PARIS)
    for n in 100, 10_000, 10**6:
        yield Case("plot tree.npy -o out.png", "tree", n, with_tree, "SciPy", TREE + DENDROGRAM)

    for shape in "duplicated", "answers", "uneven", "chain", "star", "cosine", "jaccard":
        make, metric = shapes.POINTS[shape]
        script = POINTS + FASTCLUSTER.format(f"linkage_vector(X, metric='{metric}')")
        command = f"{finest} --metric {metric}"
        yield Case(command, f"shape: {shape}", 20_000, partial(points, make), "fastcluster", script)
    for shape in "all equal", "nested":
        make, script = (
            partial(matrix, shapes.MATRICES[shape]),
            MATRIX + FASTCLUSTER.format("linkage(X)"),
        )
        yield Case(f"finest {square}", f"shape: {shape}", 5_000, make, "fastcluster", script)
    script = GRAPH + "from scipy.sparse.csgraph import minimum_spanning_tree as span\n"
    script += "sparse.save_npz('out.npz', span(-A), compressed=False)"
    for shape in shapes.GRAPHS:
        command = "finest data.csv --kind similarities -o out.npy"
        yield Case(command, f"shape: {shape}", 200_000, partial(graph, shape), "csgraph", script)


def run(words):
    """A process's seconds and peak MiB."""
    meter = ["/usr/bin/time", "--format=%M", "--output=peak.txt"]
    start = time.perf_counter()
    done = subprocess.run([*meter, *words], capture_output=True, text=True)
    taken = time.perf_counter() - start
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return taken, int(Path("peak.txt").read_text().split()[-1]) / 1024


def rows(chosen, repeats):
    for case in chosen:
        case.make(case.n)
        ours = [sys.executable, "-m", "validtree", *case.command.split()]
        theirs = ["Rscript", "-e"] if case.script is PVCLUST else [sys.executable, "-c"]
        sides = ours, [*theirs, case.script]
        run(ours)
        runs = [[], []]
        for _ in range(repeats):
            for words, done in zip(sides, runs, strict=True):
                if sum(taken for taken, _ in done) < PATIENCE:
                    done.append(run(words))
        (mine, memory), (other, its_memory) = map(min, runs)
        yield (
            f"`{case.command.split()[0]}`",
            case.input,
            f"{case.n:,}",
            f"{mine:.2f}",
            case.peer,
            f"{other:.2f}",
            f"{other / mine:.1f}",
            f"{memory:,.0f} / {its_memory:,.0f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--most", type=int, default=10**6, help="skip inputs of more items")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    chosen = [
        case
        for case in cases()
        if case.n <= arguments.most
        and any(name in f"{case.command.split()[0]} {case.input}" for name in arguments.names)
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        header = [
            "Command",
            "Input",
            "Items",
            "Seconds",
            "Peer",
            "Its seconds",
            "Ratio",
            "Peak MiB",
        ]
        print_table(header, rows(chosen, arguments.repeats))
