"""The largest inputs, a Dask cluster, and how each verb grows.

python benchmarks/scale.py [points] [embeddings] [mapped] [dask] [growth]

`mapped` writes a 9.1 GiB file to the temporary folder. Memory is measured as on Linux.
"""

import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import validtree as vt
from validtree.runtime.parallel import run_all, spans

from harness import peak_mib, print_table, seconds
from shapes import cloud, groups

HEADER = ["Job", "Time", "Yardstick", "Its time", "Ours / yardstick", "Memory"]


def row(name, ours, yardstick, theirs, memory=""):
    return name, f"{ours:.1f} s", yardstick, f"{theirs:.1f} s", f"{ours / theirs:.2f}", memory


def timed_peak(call):
    start = time.perf_counter()
    memory = peak_mib(call)
    return time.perf_counter() - start, f"{memory:,.0f} MiB allocated"


def points():
    import quitefastmst

    X = cloud(10**7, 2)
    vt.finest(X[:100_000])
    [ours] = seconds(lambda: vt.finest(X), repeats=1)
    process = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    [theirs] = seconds(lambda: quitefastmst.mst_euclid(X), repeats=1)
    yield row(
        "10,000,000 × 2",
        ours,
        "quitefastmst's bare tree",
        theirs,
        f"{process:.2f} GiB, whole process",
    )


def products(X):
    """Each unordered pair's dot product once, on all cores, and nothing else."""
    blocks = [X[start:stop] for start, stop in spans(len(X), 2048)]
    pairs = [(a, b.copy() if a is b else b) for k, a in enumerate(blocks) for b in blocks[k:]]
    with threadpool_limits(1):
        run_all(lambda pair: (pair[0] @ pair[1].T).size, pairs)


def embeddings():
    vt.finest(groups(4000, 384, np.float32))
    X = groups(200_000, 384, np.float32)
    [one_pass] = seconds(partial(products, X), repeats=1)
    ours, memory = timed_peak(lambda: vt.finest(X))
    yield row("200,000 × 384 float32, groups", ours, "one pass of products", one_pass, memory)


def mapped(n=70_000):
    X = groups(n, 10)
    vt.finest(vt.Distances(vt.Points(X[:3000]).condensed().astype(np.float32)))
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "condensed")).open("wb") as file:
            for item in range(n - 1):
                cdist(X[item : item + 1], X[item + 1 :]).astype(np.float32).tofile(file)
        D = np.memmap(path, np.float32, "r")
        D.min()  # brings the file into the page cache, for both
        [one_pass] = seconds(D.min)
        ours, memory = timed_peak(lambda: vt.finest(vt.Distances(D)))
    yield row(f"{n:,} items, mapped float32", ours, "one pass, one thread", one_pass, memory)


def dask():
    from distributed import Client

    X = groups(100_000, 384, np.float32)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        vt.finest(X[:8000], client=client)
        vt.finest(X[:8000])
        times = seconds(lambda: vt.finest(X, client=client), lambda: vt.finest(X, n_jobs=2))
    yield row("100,000 × 384, groups, two Dask workers", times[0], "two local threads", times[1])


def plane(n):
    return vt.Points(groups(n, 2))


def graph(n):
    return vt.similarities(plane(n), neighbors=10)


def with_tree(make):
    return lambda n: (vt.linkage(data := make(n)), data)


VERBS = [
    ("finest, 2 features", 100_000, lambda n: [plane(n)]),
    ("finest, 384 features", 3000, lambda n: [groups(n, 384)]),
    ("finest, matrix", 2000, lambda n: [vt.Distances(plane(n).condensed())]),
    ("finest, graph", 100_000, lambda n: [graph(n)]),
    ("prune, 2 features", 100_000, with_tree(plane)),
    ("linkage, Ward, 2 features", 100_000, lambda n: [plane(n), "ward"]),
    ("linkage, average, matrix", 2000, lambda n: [plane(n).condensed(), "average"]),
    ("audit, 2 features", 2000, with_tree(plane)),
    ("explain, 100 members", 10_000, lambda n: [range(0, 2000, 20), plane(n)]),
    ("robust, 2 features", 100_000, lambda n: [plane(n)]),
    ("bootstrap, 200 features", 40, lambda n: [groups(n, 200)]),
    ("cost, graph", 100_000, with_tree(graph)),
    ("optimize, graph", 2000, lambda n: [graph(n)]),
]


def growth():
    for name, n, make in VERBS:
        cells = []
        for size in n, 10 * n:
            call = partial(getattr(vt, name.split(",")[0]), *make(size))
            call()
            cells += [f"{seconds(call, patience=2)[0]:.3g} s", f"{peak_mib(call):,.0f} MiB"]
        yield name, f"{n:,}", *cells


if __name__ == "__main__":
    parts = {part.__name__: part for part in (points, embeddings, mapped, dask)}
    names = sys.argv[1:] or [*parts, "growth"]
    if chosen := [parts[name] for name in names if name != "growth"]:
        print_table(HEADER, (line for part in chosen for line in part()))
    if "growth" in names:
        print_table(
            ["Verb", "n", "Time at n", "Memory at n", "Time at 10n", "Memory at 10n"], growth()
        )
