"""`robust` beside HDBSCAN.

python benchmarks/robust.py classes FOLDER   CSV files of points, with a last column of classes
python benchmarks/robust.py generated        the same scores on generated shapes
python benchmarks/robust.py noise            false alarms on structureless data
python benchmarks/robust.py large-noise      the same at 100,000 points
python benchmarks/robust.py speed            beside fast_hdbscan
python benchmarks/robust.py odd              the same on odd shapes, other metrics and networks
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from labelled import LABELLED
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.metrics.cluster import contingency_matrix

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, ratio, seconds
from structureless import PLAIN, alarms, print_alarms

DRAWS = {50: 20, 300: 20, 2000: 5}
LARGE = ["uniform 1-d", "uniform 2-d", "normal 2-d", "rounded 2-d", "strip", "circle", "sphere"]


def f1(found: np.ndarray, truth: np.ndarray) -> float:
    """The harmonic mean of the best Jaccard index per group and per class. Class 0 is none."""
    table = contingency_matrix(found, truth)
    jaccard = table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)
    jaccard = jaccard[np.unique(found) >= 0][:, np.unique(truth) != 0]
    if not jaccard.any():
        return 0.0
    return 2 / (1 / jaccard.max(axis=0).mean() + 1 / jaccard.max(axis=1).mean())


def scores_on(points: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    peer = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(points)
    return f1(vt.robust(points).groups(), truth), f1(peer, truth)


def classes(folder: Path) -> None:
    scores = {}
    for path in sorted(folder.glob("*.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        scores[path.stem] = scores_on(table[:, :-1], table[:, -1].astype(int))
    print_scores(scores)


def generated() -> None:
    rng = np.random.default_rng(2)
    draws = {name: [scores_on(*draw(rng)) for _ in range(3)] for name, draw in LABELLED.items()}
    print_scores({name: np.mean(scores, axis=0) for name, scores in draws.items()})


def print_scores(scores: dict) -> None:
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = ((name, f"{ours:.3f}", f"{peer:.3f}") for name, (ours, peer) in scores.items())
    print_table(["Data", "robust", "HDBSCAN"], rows)


def noise() -> None:
    print_alarms(DRAWS)


def large_noise() -> None:
    rows = ((name, alarms(PLAIN[name], 100_000, 5)) for name in LARGE)
    print_table(["False alarms", "n = 100,000 (of 5)"], rows)


def speed() -> None:
    import fast_hdbscan

    peer = fast_hdbscan.HDBSCAN(min_cluster_size=10).fit_predict

    def row(n: int, d: int, spread: float) -> list[str]:
        points = make_blobs(n, d, centers=20, center_box=(-spread, spread), random_state=1)[0]
        calls = [vt.robust, peer] if d <= 10 else [vt.robust]  # a k-d tree is no use beyond
        for call in calls:
            call(points[:25_000])
        ours, *theirs = seconds(*(partial(call, points) for call in calls))
        compared = [duration(theirs[0]), ratio(theirs[0], ours)] if theirs else ["", ""]
        memory = peak_mib(partial(vt.robust, points))
        return [f"{n:,} × {d}", duration(ours), *compared, f"{memory:,.0f} MiB"]

    sizes = [(n, 2, 50) for n in (10_000, 1_000_000)] + [(100_000, 10, 10), (100_000, 384, 1)]
    header = ["20 Gaussian groups", "robust", "fast_hdbscan", "Ratio", "Peak memory"]
    print_table(header, (row(*size) for size in sizes))


def odd() -> None:
    """The peer is fast_hdbscan where a k-d tree helps, and else scikit-learn on a full matrix."""
    import fast_hdbscan

    def by_matrix(points: np.ndarray, metric: str) -> None:
        matrix = pairwise_distances(points, metric=metric)
        HDBSCAN(min_cluster_size=10, metric="precomputed", copy=False).fit(matrix)

    def cell(name: str, n: int) -> str:
        if name in shapes.GRAPHS:
            data = vt.Similarities(shapes.graph(name, n))
            return duration(*seconds(partial(vt.robust, data), patience=1))
        points, metric = shapes.points(name, n)
        peer = partial(by_matrix, points, metric)
        if points.shape[1] <= 10:
            peer = partial(fast_hdbscan.HDBSCAN(min_cluster_size=10).fit, points)
        elif n > 10_000:
            return ""
        ours, theirs = seconds(lambda: vt.robust(vt.Points(points, metric)), peer, patience=1)
        return f"{duration(ours)}, {ratio(theirs, ours)}"

    names = [
        *("duplicated", "answers", "uneven", "chain", "star", "uneven, 64 features", "cosine"),
        *("cityblock", "hamming", "sparse cosine", "communities", "path"),
    ]
    for name in names:
        cell(name, 2500)
    sizes = 10_000, 100_000
    rows = ([name, *(cell(name, n) for n in sizes)] for name in names)
    print_table(["Shape", *(f"{n:,} items" for n in sizes)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    for run in classes, generated, noise, large_noise, speed, odd:
        part = parts.add_parser(run.__name__.replace("_", "-"))
        part.set_defaults(run=run)
        if run is classes:
            part.add_argument("folder", type=Path)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
