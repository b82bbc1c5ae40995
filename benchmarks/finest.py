"""`finest`, validity included, against the peers' single linkage alone.

python benchmarks/finest.py [large] [shapes] [first]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import genieclust
import numpy as np
import peers
from scipy.spatial.distance import pdist, squareform

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, ratio, seconds

TRIAL_ITEMS = 1500
LIKE_JACCARD = ("dice", "rogerstanimoto", "russellrao", "sokalsneath")  # but for a last formula


def on_points(X, metric="euclidean"):
    return lambda: vt.finest(vt.Points(X, metric)), peers.for_points(X, metric)


def on_matrix(y):
    return lambda: vt.finest(vt.Distances(y)), peers.for_matrix(y)


def on_graph(S):
    return lambda: vt.finest(vt.Similarities(S)), peers.for_graph(S)


def contenders(calls):
    """Return the peers within twice the time of the fastest, and one that can grow more slowly."""
    times = dict(zip(calls, seconds(*calls.values(), patience=1.0), strict=True))
    near = 2 * min(times.values())
    return [peer for peer in calls if times[peer] < near or peer == "quitefastmst"]


def race(ours, calls):
    """Return our time, and our ratio to the fastest peer, and its name."""
    ours()
    our_time, *times = seconds(ours, *calls.values(), patience=1.0)
    peer_time, peer = min(zip(times, calls, strict=True))
    return duration(our_time), ratio(peer_time, our_time), peer


def large_cases():
    y = pdist(shapes.groups(20_000, 10))
    ours, calls = on_matrix(y)
    yield "20,000 condensed float64, groups", ours, calls
    D = squareform(y.astype(np.float32))
    yield "20,000 square float32, groups", lambda: vt.finest(vt.Distances(D)), calls
    D = y = ours = calls = None
    yield "20,000 condensed float64, nested", *on_matrix(shapes.matrix("nested", 20_000))
    for name, X in (
        ("× 2, groups", shapes.groups(10**6, 2)),
        ("× 3, duplicated", shapes.duplicated(10**6, 3)),
        ("× 2, uneven", shapes.uneven(10**6, 2)),
        ("× 8, answers", shapes.answers(10**6, 8)),
    ):
        ours, calls = on_points(X)
        calls["genieclust"] = partial(genieclust.Genie(gini_threshold=1).fit, X)
        yield f"1,000,000 {name}", ours, calls
    yield "100,000 × 10, groups", *on_points(shapes.groups(100_000, 10))
    ours, calls = on_points(shapes.groups(20_000, 384))
    yield "20,000 × 384, groups", ours, {name: calls[name] for name in calls if "scikit" in name}
    yield "30,000 × 32, cityblock", *on_points(*shapes.points("cityblock", 30_000))
    yield "20,000 documents, sparse cosine", *on_points(*shapes.points("sparse cosine", 20_000))
    yield "1,000,000 nodes, communities", *on_graph(shapes.graph("communities", 10**6))


def large():
    def rows():
        for name, ours, calls in large_cases():
            ours()
            our_time, *times = seconds(ours, *calls.values(), patience=1.5)
            theirs = (
                f"{peer}: {duration(t)}, {ratio(t, our_time)}"
                for peer, t in zip(calls, times, strict=True)
            )
            yield name, duration(our_time), f"{peak_mib(ours):,.0f} MiB", "; ".join(theirs)

    print_table(["Input", "validtree", "Peak memory", "Peer: time, ratio"], rows())


def shape_cases():
    for name in shapes.POINTS:
        if name not in LIKE_JACCARD:
            yield name, lambda n, name=name: on_points(*shapes.points(name, n))
    for name in *shapes.MATRICES, "duplicated", "chain":
        yield f"matrix: {name}", lambda n, name=name: on_matrix(shapes.matrix(name, n))
    for name in shapes.GRAPHS:
        yield f"graph: {name}", lambda n, name=name: on_graph(shapes.graph(name, n))


def every_shape():
    """Race on 10,000 items, against only the contenders of a smaller trial."""

    def rows():
        for name, case in shape_cases():
            kept = contenders(case(TRIAL_ITEMS)[1])
            ours, calls = case(10_000)
            yield name, *race(ours, {peer: calls[peer] for peer in kept})

    print_table(["Shape", "10,000 items", "Ratio", "Peer"], rows())


FIRST_CALLS = {
    "up to 1,000 points": "shapes.groups(500, 10)",
    "a larger matrix": "vt.Distances(shapes.matrix('euclidean', 2000))",
    "more points, by matrix products": "shapes.groups(3000, 100)",
    "more points, by the k-d tree": "shapes.uneven(3000, 2)",
    "more points, by both": "shapes.groups(10_000, 32)",
}


def first():
    def cold(data):
        with tempfile.TemporaryDirectory() as cache:
            subprocess.run(
                [sys.executable, "-c", f"import validtree as vt, shapes; vt.finest({data})"],
                cwd=Path(__file__).parent,
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                check=True,
            )

    times = (seconds(partial(cold, data), repeats=1)[0] for data in FIRST_CALLS.values())
    print_table(["First call on", "Time"], zip(FIRST_CALLS, map(duration, times), strict=True))


if __name__ == "__main__":
    parts = {"large": large, "shapes": every_shape, "first": first}
    for part in sys.argv[1:] or parts:
        parts[part]()
