"""Each command from start to exit, beside the script that a user would otherwise write.

python benchmarks/commands.py warm     with the kernels compiled
python benchmarks/commands.py first    the first run after installing

Both sides read the same CSV file and write their result to a file. Peak memory comes from GNU time.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv

import validtree as vt

import shapes
from harness import duration, print_table, ratio, run_part, timed

READ = """import numpy as np, pandas as pd
frame = pd.read_csv('data.csv', index_col=0); X = frame.to_numpy()
"""
WRITE = "\npd.Series(groups, frame.index).to_csv('out.csv')"
CUT = """from scipy.cluster.hierarchy import fcluster
Z = np.load('tree.npy'); groups = fcluster(Z, 20, 'maxclust')
"""
SCRIPTS = {
    "scanpy's Leiden": """import scanpy; cells = scanpy.AnnData(X)
scanpy.pp.neighbors(cells, use_rep='X'); scanpy.tl.leiden(cells, flavor='igraph', n_iterations=2)
groups = cells.obs.leiden.to_numpy()"""
    + WRITE,
    "scikit-learn's HDBSCAN": """from sklearn.cluster import HDBSCAN
groups = HDBSCAN(10, copy=True).fit_predict(X)"""
    + WRITE,
    "fast_hdbscan": """from fast_hdbscan import HDBSCAN
groups = HDBSCAN(min_cluster_size=10).fit_predict(X.copy())"""
    + WRITE,
    "fastcluster's single": "import fastcluster; np.save('out.npy', fastcluster.linkage_vector(X))",
    "fastcluster": "import fastcluster; np.save('out.npy', fastcluster.linkage(X, 'average'))",
    "SciPy's fcluster": CUT + WRITE,
    "pandas' means": CUT + "frame.groupby(groups).mean().to_csv('out.csv')",
    "scikit-learn's neighbours": CUT
    + """from sklearn.neighbors import KNeighborsClassifier
frame = pd.read_csv('new.csv', index_col=0)
groups = KNeighborsClassifier(10).fit(X, groups).predict(frame.to_numpy())"""
    + WRITE,
    "seaborn": """import seaborn
seaborn.clustermap(frame, rasterized=True).savefig('out.pdf', dpi=200)""",
}


class Case(NamedTuple):
    command: str
    n: int
    d: int
    peer: str


CASES = [
    Case("cluster data.csv -o out.csv", 2_000, 50, "scanpy's Leiden"),
    Case("cluster data.csv -o out.csv", 70_000, 50, "scanpy's Leiden"),
    Case("robust data.csv -o out.csv", 10_000, 2, "scikit-learn's HDBSCAN"),
    Case("robust data.csv -o out.csv", 10**6, 2, "fast_hdbscan"),
    Case("finest data.csv -o out.npy", 100, 2, "fastcluster's single"),
    Case("linkage data.csv -m average -o out.npy", 20_000, 2, "fastcluster"),
    Case("cut tree.npy --k 20 -o out.csv", 100_000, 2, "SciPy's fcluster"),
    Case("describe tree.npy data.csv --k 20 -o out.csv", 100_000, 50, "pandas' means"),
    Case(
        "assign tree.npy data.csv new.csv --k 20 -o out.csv",
        100_000,
        50,
        "scikit-learn's neighbours",
    ),
    Case("heatmap data.csv -o out.pdf", 200, 50, "seaborn"),
    Case("heatmap data.csv -o out.pdf", 10_000, 200, "seaborn"),
]
FIRST_CASES = [CASES[index] for index in (0, 2, 4, 5, 9)]


def save_inputs(case):
    X = shapes.blobs(case.n + case.n // 10, case.d, 50 if case.d == 2 else 2)[0].round(6)
    for path, rows in ("data.csv", X[: case.n]), ("new.csv", X[case.n :]):
        columns = {"name": [f"{path[0]}{item}" for item in range(len(rows))]}
        columns |= {f"x{at}": column for at, column in enumerate(rows.T)}
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table(columns), path, options)
    if "tree.npy" in case.command:
        np.save("tree.npy", vt.linkage(X[: case.n, :4], "ward"))


def run(*words, **variables):
    """Run Python, and return its peak MiB."""
    meter = ["/usr/bin/time", "--format=%M", "--output=peak.txt", sys.executable]
    environment = os.environ | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    done = subprocess.run([*meter, *words], capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(done.stderr)
    return int(Path("peak.txt").read_text().split()[-1]) / 1024


def ours(case, **variables):
    return run("-m", "validtree", *case.command.split(), **variables)


def names(case):
    return f"`{case.command.split()[0]}`", f"{case.n:,} × {case.d}"


def warm():
    def row(case):
        save_inputs(case)
        ours(case)
        times, peaks = timed(partial(ours, case), partial(run, "-c", READ + SCRIPTS[case.peer]))
        cells = duration(times[0]), f"{case.peer}: {duration(times[1])}", ratio(*times[::-1])
        return *names(case), *cells, "{:,.0f} / {:,.0f}".format(*peaks)

    header = ["Command", "Input", "validtree", "Peer's script", "Times faster", "Peak MiB"]
    print_table(header, map(row, CASES))


def first():
    def row(case):
        save_inputs(case)
        with tempfile.TemporaryDirectory() as cache:
            [taken], _ = timed(partial(ours, case, NUMBA_CACHE_DIR=cache), repeats=1)
        return *names(case), duration(taken)

    print_table(["Command", "Input", "First run"], map(row, FIRST_CASES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        run_part(__doc__, warm, first)
