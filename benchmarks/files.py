"""Reading beside `pandas.read_csv`, and writing a million-item tree in each format.

python benchmarks/files.py [read] [write] [--scale 0.1] [--memory]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from scipy.spatial.distance import pdist, squareform

import validtree as vt

from harness import peak_mib, print_table, seconds

OUTPUTS = [
    (".nwk", None),
    (".json", None),
    (".npy", None),
    *(
        (suffix, table)
        for suffix in (".csv", ".parquet")
        for table in ("items", "clusters", "linkage")
    ),
    (".xlsx", "items"),
]


def inputs(scale):
    """Each input's name, columns and kind."""
    rng = np.random.default_rng(0)
    n = int(5000 * scale**0.5)
    names = [f"s{item}" for item in range(n)]
    matrix = squareform(pdist(rng.random((n, 5))).round(6))
    yield f"{n:,} × {n:,} matrix", {"": names, **dict(zip(names, matrix, strict=True))}, "distances"
    n = int(1_000_000 * scale)
    features = {f"x{column}": rng.normal(size=n) for column in range(10)}
    yield f"{n:,} × 10", features, "points"
    yield f"{n:,} × 10, labelled", {"name": [f"s{item}" for item in range(n)], **features}, "points"


def by_hand(path):
    """What a user of pandas goes on to do, to get what `read` returns."""
    frame = pd.read_csv(path)
    labels = frame.pop(frame.columns[0]) if frame.dtypes.iloc[0].kind == "O" else None
    wrap = vt.Distances if frame.shape[0] == frame.shape[1] else vt.Points
    return wrap(frame.to_numpy(), labels=labels)


def reading(folder, scale):
    path = folder / "data.csv"
    for name, columns, kind in inputs(scale):
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table(columns), path, options)
        calls = partial(vt.read, path, kind), partial(pd.read_csv, path), partial(by_hand, path)
        memory = peak_mib(calls[0])
        ours, parsed, wrapped = seconds(*calls, repeats=5)
        yield (
            name,
            f"{ours:.2f} s",
            f"{parsed:.2f} s",
            f"{ours / parsed:.2f}",
            f"{wrapped:.2f} s",
            f"{ours / wrapped:.2f}",
            f"{memory:,.0f} MiB",
        )


def random_tree(n, n_values):
    """A binary tree, which has the most nodes, with labels and values that need 17 digits."""
    rng = np.random.default_rng(0)
    parent, level, next_node = np.full(2 * n - 1, 2 * n - 2), np.arange(n), n
    while len(level) > 1:
        rng.shuffle(level)
        count = max(1, len(level) // 3)
        merged = next_node + np.arange(count)
        parent[level[: 2 * count]] = merged.repeat(2)
        level, next_node = np.concatenate([level[2 * count :], merged]), next_node + count
    height, *columns = rng.random((1 + n_values, 2 * n - 1))
    values = {f"value{at}": column for at, column in enumerate(columns)}
    return vt.Tree(parent, np.sort(height), [f"s{item}" for item in range(n)], values=values)


def writing(folder, scale, with_memory):
    n = int(1_000_000 * scale)
    trees = random_tree(n, 1), random_tree(n, 6)
    for suffix, table in OUTPUTS:
        path = (folder / "tree").with_suffix(suffix)
        vt.write(random_tree(9, 1), path, table)
        # A copy has none of the traversals that the last format worked out.
        calls = [partial(vt.write, tree.replace(), path, table) for tree in trees]
        holds_values = suffix in (".nwk", ".json") or table == "clusters"
        times = [f"{taken:.1f} s" for taken in seconds(*calls[: 1 + holds_values], repeats=1)]
        memory = f"{peak_mib(calls[holds_values]):,.0f} MiB" if with_memory else ""
        yield suffix, table or "", times[0], times[-1] * holds_values, memory


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["read", "write"])
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--memory", action="store_true", help="trace the writers, which is slow")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if "read" in arguments.parts:
            header = ["CSV", "read", "read_csv", "Ratio", "read_csv, wrapped", "Ratio", "Peak"]
            print_table(header, reading(Path(name), arguments.scale))
        if "write" in arguments.parts:
            rows = writing(Path(name), arguments.scale, arguments.memory)
            print_table(["Format", "Table", "One value", "Six values", "Peak"], rows)
