"""`finest` on the largest inputs, and on a Dask cluster.

python benchmarks/scale.py points    ten million points
python benchmarks/scale.py mapped    a matrix in a file of 9.1 GiB, in the temporary folder
python benchmarks/scale.py dask      two local workers, beside two threads
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import validtree as vt

from harness import duration, peak_mib, print_table, run_part, timed
from shapes import cloud, groups


def report(name, ours, yardstick, theirs):
    memory = peak_mib(ours)
    own, other = map(duration, timed(ours, theirs, repeats=1)[0])
    row = name, own, f"{yardstick}: {other}", f"{memory:,.0f}"
    print_table(["Input", "`finest`", "Yardstick", "Peak MiB"], [row])


def points():
    from quitefastmst import mst_euclid

    X = cloud(10**7, 2)
    report("10,000,000 × 2", partial(vt.finest, X), "quitefastmst", partial(mst_euclid, X))


def mapped():
    X = groups(70_000, 10)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "condensed")).open("wb") as file:
            for item in range(len(X) - 1):
                cdist(X[item : item + 1], X[item + 1 :]).astype(np.float32).tofile(file)
        D = np.memmap(path, np.float32, "r")
        name = f"a mapped matrix of {len(X):,}"
        report(name, lambda: vt.finest(vt.Distances(D)), "one pass over it", D.min)


def dask():
    from distributed import Client

    X = groups(40_000, 384, np.float32)
    vt.finest(X[:8000])
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        ours, local = partial(vt.finest, X, client=client), partial(vt.finest, X, n_jobs=2)
        report("40,000 × 384, on two Dask workers", ours, "two threads", local)


if __name__ == "__main__":
    run_part(__doc__, points, mapped, dask)
