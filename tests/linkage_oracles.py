"""The rules of linkage written plainly, and a check of any result against them."""

import math

import numpy as np
from scipy.spatial.distance import squareform

GEOMETRIC = ["ward", "centroid", "median"]
PLAIN = ["single", "complete", "average", "weighted"]
FORMULAS = {
    "single": lambda d12, d13, d23, n1, n2, n3: np.minimum(d13, d23),
    "complete": lambda d12, d13, d23, n1, n2, n3: np.maximum(d13, d23),
    "average": lambda d12, d13, d23, n1, n2, n3: (n1 * d13 + n2 * d23) / (n1 + n2),
    "weighted": lambda d12, d13, d23, n1, n2, n3: (d13 + d23) / 2,
    "ward": lambda d12, d13, d23, n1, n2, n3: np.sqrt(
        ((n1 + n3) * d13**2 + (n2 + n3) * d23**2 - n3 * d12**2) / (n1 + n2 + n3)
    ),
    "centroid": lambda d12, d13, d23, n1, n2, n3: np.sqrt(
        (n1 * d13**2 + n2 * d23**2) / (n1 + n2) - n1 * n2 * d12**2 / (n1 + n2) ** 2
    ),
    "median": lambda d12, d13, d23, n1, n2, n3: np.sqrt(d13**2 / 2 + d23**2 / 2 - d12**2 / 4),
}


def replay(Z, condensed, rule, first_of_ties=False):
    """Assert that each merge joins a closest pair, at its distance."""
    n = len(Z) + 1
    D = squareform(np.asarray(condensed, float)) + np.diag(np.full(n, np.inf))
    place, size = dict(enumerate(range(n))), np.ones(n)
    for row, (left, right, height, count) in enumerate(Z):
        a, b = sorted([place.pop(left), place.pop(right)])
        assert math.isclose(D[a, b], D.min(), rel_tol=1e-9, abs_tol=1e-12)
        assert math.isclose(height, D[a, b], rel_tol=1e-9, abs_tol=1e-12)
        assert not first_of_ties or (a, b) == divmod(D.argmin(), n)
        assert left < right
        assert count == size[a] + size[b]
        rest = list(place.values())
        D[a, rest] = D[rest, a] = rule(D[a, b], D[a, rest], D[b, rest], *size[[a, b]], size[rest])
        D[b] = D[:, b] = np.inf
        place[n + row], size[a] = a, count


def assert_same(Z, expected):
    np.testing.assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9)


def grouped(n, d, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, d)) + 4 * random.normal(size=(5, d))[random.integers(5, size=n)]
