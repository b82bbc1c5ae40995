"""`finest`, validity included, against the peers' single linkage alone.

python benchmarks/finest.py [matrices] [few] [ten] [many] [discs]
"""

import sys

import fastcluster
import genieclust
import numpy as np
import quitefastmst
from scipy.spatial.distance import pdist, squareform

import validtree as vt

from harness import peak_mib, print_table, seconds


def cloud(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def groups(n, d):
    """Twenty Gaussian groups, most of which are valid in ten dimensions or more."""
    rng = np.random.default_rng(1)
    return cloud(n, d) + 6 * rng.normal(size=(20, d))[rng.integers(20, size=n)]


def row(name, ours, peer_name, peer):
    ours()
    our_time, peer_time = seconds(ours, peer)
    times = f"{our_time:.2f} s", peer_name, f"{peer_time:.2f} s", f"{peer_time / our_time:.1f}×"
    return name, *times, f"{peak_mib(ours):,.0f} MiB"


def matrices():
    """The peer always gets condensed float64, its native form. Our time includes the checks."""
    for shape in cloud, groups:
        condensed = pdist(shape(20_000, 10))
        for form, dtype in [
            (f, t) for f in ("condensed", "square") for t in ("float64", "float32")
        ]:
            D = condensed.astype(dtype, copy=False)
            D = squareform(D) if form == "square" else D
            yield row(
                f"20,000 {form} {dtype}, {shape.__name__}",
                lambda D=D: vt.finest(vt.Distances(D)),
                "fastcluster",
                lambda y=condensed: fastcluster.linkage(y, "single"),
            )


def points(n, d, peer_name, peer):
    for shape in cloud, groups:
        X = shape(n, d)
        yield row(
            f"{n:,} × {d}, {shape.__name__}",
            lambda X=X: vt.finest(X),
            peer_name,
            lambda X=X: peer(X),
        )


def few():
    for d in 2, 3:
        yield from points(
            10**6, d, "genieclust", lambda X: genieclust.Genie(gini_threshold=1).fit(X)
        )


def ten():
    return points(100_000, 10, "quitefastmst", quitefastmst.mst_euclid)


def many():
    return points(20_000, 384, "quitefastmst", quitefastmst.mst_euclid)


def discs():
    """Two large valid clusters, with a gap of 1.05 diameters between them, against one disc."""
    rng = np.random.default_rng(2)
    angle, radius = rng.uniform(0, 2 * np.pi, 10**6), np.sqrt(rng.random(10**6))
    one = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    two = one + np.outer(np.arange(10**6) % 2, [4.1, 0])
    yield row(
        "two discs of 500,000", lambda: vt.finest(two), "ours, one disc", lambda: vt.finest(one)
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (matrices, few, ten, many, discs)}
    print_table(
        ["Input", "validtree", "Peer", "Peer's time", "Ratio", "Our peak memory"],
        (line for name in sys.argv[1:] or parts for line in parts[name]()),
    )
