"""Data without clusters, on which anything that `robust` reports is a false alarm."""

from collections.abc import Callable
from math import isqrt

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from scipy.stats import qmc
from sklearn.neighbors import kneighbors_graph

import validtree as vt

Family = Callable[[np.random.Generator, int], object]


def _sphere(rng, n, d):
    points = rng.normal(size=(n, d))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _spiral(rng, n):
    angle = np.sqrt(rng.uniform(9, 250, n))
    return angle[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def _swiss_roll(rng, n):
    angle = 1.5 * np.pi * (1 + 2 * rng.random(n))
    return np.c_[angle * np.cos(angle), 21 * rng.random(n), angle * np.sin(angle)]


def _s_curve(rng, n):
    angle = 3 * np.pi * (rng.random(n) - 0.5)
    return np.c_[np.sin(angle), 2 * rng.random(n), np.sign(angle) * (np.cos(angle) - 1)]


def _in_noise(rng, points, d, spread):
    return np.pad(points, [(0, 0), (0, d - points.shape[1])]) + rng.normal(
        0, spread, (len(points), d)
    )


def _random_graph(rng, n, degree):
    upper = sparse.triu(sparse.random_array((n, n), density=degree / n, rng=rng), 1)
    return vt.Similarities((upper + upper.T).sign())


def _neighbor_graph(points, kind, mode):
    return kind(kneighbors_graph(points, 15, mode=mode), symmetrize="max")


PLAIN: dict[str, Family] = {
    "uniform 1-d": lambda rng, n: rng.random((n, 1)),
    "uniform 2-d": lambda rng, n: rng.random((n, 2)),
    "uniform 5-d": lambda rng, n: rng.random((n, 5)),
    "normal 2-d": lambda rng, n: rng.normal(size=(n, 2)),
    "normal 10-d": lambda rng, n: rng.normal(size=(n, 10)),
    "stretched 100-d": lambda rng, n: rng.normal(size=(n, 100)) / np.arange(1, 101),
    "lognormal 5-d": lambda rng, n: rng.lognormal(size=(n, 5)),
    "rounded 2-d": lambda rng, n: np.round(3 * rng.normal(size=(n, 2))),
    "strip": lambda rng, n: rng.random((n, 2)) * [20, 1],
    "circle": lambda rng, n: _sphere(rng, n, 2),
    "thick ring": lambda rng, n: _sphere(rng, n, 2) + 0.1 * rng.normal(size=(n, 2)),
    "sphere": lambda rng, n: _sphere(rng, n, 3),
}
"""Plain shapes, and rings."""

ODD: dict[str, Family] = {
    "Laplace 2-d": lambda rng, n: rng.laplace(size=(n, 2)),
    "Cauchy 2-d": lambda rng, n: rng.standard_cauchy((n, 2)),
    "gamma 1-d": lambda rng, n: rng.gamma(2, size=(n, 1)),
    "simplex 4-d": lambda rng, n: rng.dirichlet(np.ones(5), n),
    "mixed scales 6-d": lambda rng, n: rng.random((n, 6)) * 3.0 ** np.arange(6),
    "correlated 30-d": lambda rng, n: rng.normal(size=(n, 30)) + rng.normal(size=(n, 1)),
    "parabola": lambda rng, n: rng.uniform(-1, 1, (n, 1)) ** [1, 2],
    "ratings 8-d": lambda rng, n: rng.integers(1, 6, (n, 8)),
    "resampled rows": lambda rng, n: rng.random((n, 3))[rng.integers(n // 2, size=n)],
    "cosine 20-d": lambda rng, n: vt.Points(rng.exponential(size=(n, 20)), "cosine"),
    "cityblock 3-d": lambda rng, n: vt.Points(rng.random((n, 3)), "cityblock"),
    "random matrix": lambda rng, n: vt.Distances(rng.random(n * (n - 1) // 2)),
    "Poisson counts 12-d": lambda rng, n: rng.poisson(np.geomspace(0.3, 30, 12), (n, 12)),
    "sparse binary": lambda rng, n: vt.Points(rng.random((n, 200)) < 0.05, "jaccard"),
    "low rank 50-d": lambda rng, n: (
        rng.random((n, 2)) @ rng.normal(size=(2, 50)) + rng.normal(0, 0.1, (n, 50))
    ),
    "Halton 2-d": lambda rng, n: qmc.Halton(2, seed=rng).random(n),
    "jittered grid": lambda rng, n: (
        np.c_[np.divmod(np.arange(n), isqrt(n))] + 0.6 * rng.random((n, 2))
    ),
    "correlations": lambda rng, n: vt.Similarities(np.corrcoef(rng.normal(size=(n, 40)))),
}
"""Heavy tails, ties, other metrics and matrices."""

FOLDED: dict[str, Family] = {
    "spiral": _spiral,
    "S-curve": _s_curve,
    "Swiss roll": _swiss_roll,
    "ring in 20-d noise": lambda rng, n: _in_noise(rng, _sphere(rng, n, 2), 20, 0.1),
    "S-curve in 20-d noise": lambda rng, n: _in_noise(rng, _s_curve(rng, n), 20, 0.15),
    "random graph, degree 4": lambda rng, n: _random_graph(rng, n, 4),
    "random graph, degree 20": lambda rng, n: _random_graph(rng, n, 20),
    "plane's neighbours, distances": lambda rng, n: _neighbor_graph(
        rng.random((n, 2)), vt.Distances, "distance"
    ),
    "plane's neighbours, similarities": lambda rng, n: _neighbor_graph(
        rng.random((n, 2)), vt.Similarities, "connectivity"
    ),
}
"""Folded shapes and graphs."""

ROUNDED: dict[str, Family] = {
    "ages": lambda rng, n: np.c_[rng.normal(45, 10, n).round(), rng.normal(26, 4, n)],
    "weights": lambda rng, n: np.c_[50 * rng.normal(80, 15, n).round(), rng.normal(40, 5, n)],
    "counts": lambda rng, n: np.c_[rng.poisson(4, n), rng.normal(size=(n, 2))],
}
"""One rounded column beside continuous ones, as points and as distances."""
ROUNDED |= {
    f"{name}, as distances": lambda rng, n, draw=draw: vt.Distances(pdist(draw(rng, n)))
    for name, draw in ROUNDED.items()
}

FAMILIES = PLAIN | ODD | FOLDED | ROUNDED


def alarms(family: Family, n: int, draws: int, is_alarm: Callable[[object], bool]) -> int:
    """Return the number of draws in which a cluster is reported."""
    rng = np.random.default_rng([0, n])
    return sum(is_alarm(family(rng, n)) for _ in range(draws))
