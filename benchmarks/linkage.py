"""`vt.linkage` beside fastcluster and SciPy.

python benchmarks/linkage.py [PART ...] [--sizes N ...]
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from functools import partial

import fastcluster
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import validtree as vt

from harness import peak_mib, print_table, seconds

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
Rows = Iterator[list[object]]


def points(shape: str, n: int, d: int) -> np.ndarray:
    rng = np.random.default_rng(n)
    cloud = rng.normal(size=(n, d))
    return (
        cloud
        if shape == "cloud"
        else cloud + 6 * rng.normal(size=(20, d))[rng.integers(20, size=n)]
    )


def condensed(shape: str, n: int) -> np.ndarray:
    rank = np.arange(n, dtype=float)
    rows = {
        "all equal": lambda i: np.ones(n - 1 - i),
        "chain": lambda i: rank[i + 1 :] ** 2 - i**2,
        "reversed chain": lambda i: (n - i) ** 2 - (n - rank[i + 1 :]) ** 2,
        "star": lambda i: 2 * n - i - rank[i + 1 :],
    }
    if shape in rows:
        return np.concatenate([rows[shape](i) for i in range(n)])
    return vt.Points(points(shape, n, 100 if shape == "cloud" else 10)).condensed()


def race(ours: Callable[[], object], peer: Callable[[], object], **options: float) -> list[str]:
    own, other = seconds(ours, peer, **options)
    return [f"{own:.3g}", f"{other:.3g}", f"{other / own:.1f}"]


def matrices(sizes: list[int], shapes: tuple[str, ...] = ("grouped", "cloud")) -> None:
    """Times faster than fastcluster, with our seconds in brackets."""

    def rows() -> Rows:
        for n, shape in itertools.product(sizes, shapes):
            y, cells = condensed(shape, n), []
            for method in METHODS:
                calls = partial(vt.linkage, y, method), partial(fastcluster.linkage, y, method)
                own, _, ratio = race(*calls, patience=1.0)
                cells.append(f"{ratio} ({own} s)")
            peak = peak_mib(partial(vt.linkage, y, "ward"))
            yield [f"{n:,} {shape}", *cells, f"{peak:,.0f} / {y.nbytes / 2**20:,.0f}"]

    print_table(["Condensed matrix", *METHODS, "Peak MiB / fastcluster's copy"], rows())


def degenerate(sizes: list[int]) -> None:
    matrices(sizes[:1], ("all equal", "chain", "reversed chain", "star"))


def small(_: list[int]) -> None:
    """Times faster than fastcluster over 50 different inputs, with our microseconds in brackets."""

    def each(function: Callable[..., object], inputs: list[np.ndarray], method: str) -> None:
        for y in inputs:
            function(y, method)

    def rows() -> Rows:
        for shape, d in ("grouped", 4), ("cloud", 50):
            tables = np.split(points(shape, 50 * 100, d), 50)
            for form, inputs in ("condensed", list(map(pdist, tables))), (f"× {d}", tables):
                cells = []
                for method in METHODS:
                    calls = (
                        partial(each, f, inputs, method) for f in (vt.linkage, fastcluster.linkage)
                    )
                    own, other = seconds(*calls, repeats=5)
                    cells.append(f"{other / own:.1f} ({own / 50 * 1e6:.0f} µs)")
                yield [f"{shape}, {form}", *cells]

    print_table(["100 items", *METHODS], rows())


def against(
    title: str, cases: list[tuple[str, int, int, str]], peer: Callable[..., object]
) -> None:
    def rows() -> Rows:
        for shape, n, d, method in cases:
            X = points(shape, n, d)
            ours = partial(vt.linkage, X, method)
            times = race(ours, partial(peer, X, method), patience=2.0)
            yield [f"{method}, {n:,} × {d} {shape}", *times, f"{peak_mib(ours):,.0f}"]

    print_table(["Points", "validtree (s)", f"{title} (s)", "Times faster", "Peak MiB"], rows())


def few_features(_: list[int]) -> None:
    cases = [("grouped", 50_000, 2, method) for method in ("ward", "centroid", "median")]
    against(
        "linkage_vector", [*cases, ("cloud", 10_000, 20, "centroid")], fastcluster.linkage_vector
    )
    print()
    against("our single", [("grouped", 10**6, 2, "ward")], lambda X, _: vt.linkage(X))


def many_features(_: list[int]) -> None:
    cases = [("cloud", 20_000, 384, "ward"), ("grouped", 20_000, 384, "average")]
    against("fastcluster.linkage", cases, fastcluster.linkage)


def extras(_: list[int]) -> None:
    y = condensed("grouped", 2000)
    large = condensed("grouped", 10_000)

    def rule(d12: float, d13: float, d23: float, n1: int, n2: int, n3: int) -> float:
        return (n1 * d13 + n2 * d23) / (n1 + n2)

    def rows() -> Rows:
        ours, peer = (
            partial(f, y, "average", optimal_ordering=True) for f in (vt.linkage, hierarchy.linkage)
        )
        yield ["Optimal ordering, 2,000 items; SciPy", *race(ours, peer), f"{peak_mib(ours):,.0f}"]
        ours, peer = partial(vt.linkage, large, rule), partial(fastcluster.average, large)
        title = "Average as a Python rule, 10,000 items; fastcluster's own"
        yield [title, *race(ours, peer), f"{peak_mib(ours):,.0f}"]

    print_table(["Task; peer", "validtree (s)", "Peer (s)", "Times faster", "Peak MiB"], rows())


def warm_up() -> None:
    for method, d in itertools.product(METHODS, (2, 40)):
        X = points("grouped", 1200, d)
        for y in X, pdist(X), X[:50], pdist(X[:50]):
            vt.linkage(y, method)
    vt.linkage(X[:50], lambda *values: values[1], optimal_ordering=True)


if __name__ == "__main__":
    parts = {
        f.__name__: f for f in (matrices, degenerate, small, few_features, many_features, extras)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; default: all"
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 10_000, 20_000])
    arguments = parser.parse_args()
    warm_up()
    for name in arguments.parts or parts:
        parts[name](arguments.sizes)
        print()
