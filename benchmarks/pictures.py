"""Writing a tree as a picture, against SciPy's dendrogram and seaborn's clustermap.

python benchmarks/pictures.py

Peers write the same format at the same resolution, with the same font embedding, on a figure of
our size. Above 100 items SciPy is told to truncate to 46 leaves, about as many as we show.
"""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib as mpl
import numpy as np
import seaborn
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.drawing.figure_file import figure_files
from validtree.drawing.pictures import picture_bytes

from harness import peak_mib, print_table, seconds

SUFFIXES = (".png", ".svg", ".pdf", ".html")
PEER_SETTINGS = {"pdf.fonttype": 42, "svg.fonttype": "none", "savefig.dpi": 200}


def sample(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 3)) + 4 * rng.normal(size=(12, 3))[rng.integers(0, 12, n)]
    return vt.Points(X, labels=[f"sample_{item}" for item in range(n)])


def chain(n):
    merged = np.r_[0, n + np.arange(n - 2)]
    return np.c_[merged, np.arange(1, n), np.arange(1, n), np.arange(2, n + 1)].astype(float)


def size_of(tree, data=None):
    return vt.plot(tree, data, Figure()).figure.get_size_inches()


def with_scipy(Z, labels, size, suffix):
    figure = Figure(figsize=size)
    cutoff = {"truncate_mode": "lastp", "p": 46} if len(labels) > 100 else {}
    dendrogram(Z, labels=labels, orientation="left", ax=figure.add_subplot(), **cutoff)
    with mpl.rc_context(PEER_SETTINGS):
        figure.savefig(io.BytesIO(), format=suffix[1:], bbox_inches="tight")


def with_seaborn(Z, square, size):
    grid = seaborn.clustermap(square, row_linkage=Z, col_linkage=Z, figsize=size)
    with mpl.rc_context(PEER_SETTINGS):
        grid.savefig(io.BytesIO(), format="png")
    pyplot.close(grid.figure)


def row(name, ours, peer_name, peer):
    mine, theirs = seconds(ours, peer, repeats=5, patience=2)
    ratio = f"{theirs / mine:.1f}×"
    return name, f"{mine:.2f}", peer_name, f"{theirs:.2f}", ratio, f"{peak_mib(ours):.0f}"


def against_peers():
    for n in 20, 80, 2_000, 100_000:
        data = sample(n)
        Z = linkage(data.values, "average") if n < 10_000 else vt.linkage(data.values, "single")
        tree = vt.Tree.from_linkage(Z, data.labels)
        for suffix in SUFFIXES[:3] if n == 80 else SUFFIXES[:1]:
            peer = partial(with_scipy, Z, list(data.labels), size_of(tree), suffix)
            yield row(
                f"{n:,} items, {suffix}", partial(picture_bytes, tree, suffix[1:]), "SciPy", peer
            )
        if n in (80, 2_000):
            peer = partial(with_seaborn, Z, squareform(data.condensed()), size_of(tree, data))
            ours = partial(picture_bytes, tree, "png", data)
            yield row(f"{n:,} items with heatmap, .png", ours, "seaborn", peer)


def heatmaps():
    """Both make their own trees. seaborn has fastcluster, and is told to rasterise its cells."""
    rng = np.random.default_rng(0)
    for n in 2_000, 20_000:
        X = rng.normal(size=(n, 200)) + rng.normal(size=(10, 200))[rng.integers(10, size=n)]

        def ours(X=X):
            return figure_files(["pdf"], lambda figure: vt.heatmap(X, figure=figure))[0]

        def peer(X=X):
            grid = seaborn.clustermap(X, rasterized=True)
            with mpl.rc_context(PEER_SETTINGS):
                grid.savefig(io.BytesIO(), format="pdf")
            pyplot.close(grid.figure)

        yield row(
            f"`heatmap`, {n:,} × 200, .pdf of {len(ours()) / 1e6:.1f} MB", ours, "seaborn", peer
        )


def large_trees(folder):
    data = sample(100_000)
    cases = {
        "5,000 levels deep": (vt.Tree.from_linkage(chain(5_001)), None),
        "100,000 items, `finest`, with data": (vt.finest(data), data),
        "100,000 items, binary, six values a cluster": (with_values(data), None),
    }
    for name, (tree, shown) in cases.items():
        vt.write(tree, saved := folder / "tree.json")
        command = [sys.executable, "-m", "validtree", "plot", saved]
        if shown is not None:
            np.save(folder / "points.npy", shown.values)
            command += ["--data", folder / "points.npy"]
        for suffix in SUFFIXES:
            path = folder / f"tree{suffix}"
            write = partial(vt.write, tree, path, data=shown)
            run = partial(subprocess.run, [*command, "-o", path], check=True, capture_output=True)
            times = (f"{time:.2f}" for time in seconds(write, run, repeats=2, patience=1.5))
            yield name, suffix, *times, f"{path.stat().st_size / 1e6:.2f}", f"{peak_mib(write):.0f}"


def with_values(data):
    """Random numbers do not compress, so this is the largest page of its size."""
    tree = vt.Tree.from_linkage(vt.linkage(data.values, "single"), data.labels)
    names = "bp", "au", "si", "gap", "support", "diameter"
    rng = np.random.default_rng(0)
    return tree.replace(values={name: rng.random(tree.n_nodes) for name in names})


if __name__ == "__main__":
    mpl.use("agg")
    print_table(
        ["Picture", "Seconds", "Peer", "Its seconds", "Ratio", "Peak MiB"],
        [*against_peers(), *heatmaps()],
    )
    print()
    with tempfile.TemporaryDirectory() as temporary:
        header = ["Tree", "File", "`vt.write`, s", "`validtree plot`, s", "MB", "Peak MiB"]
        print_table(header, large_trees(Path(temporary)))
