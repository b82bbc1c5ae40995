"""Seeded inputs that are hard on exact algorithms."""

import numpy as np


def cloud(rng, n, d):
    return rng.normal(size=(n, d))


def grid(rng, n, d):
    """Ties and duplicates everywhere."""
    return rng.integers(0, max(2, round((2 * n) ** (1 / d))), (n, d)).astype(float)


def groups(rng, n, d):
    """Groups of many sizes, some just valid and some just not."""
    count = rng.integers(2, max(3, n // 12))
    which = rng.choice(count, n, p=rng.dirichlet(np.ones(count)))
    return rng.random((n, d)) + rng.uniform(1, 4) * count ** (1 / d) * rng.random((count, d))[which]


def far_apart(rng, n, d):
    """Tight groups at distances where dot products lose every digit."""
    return groups(rng, n, d) + 1e8 * rng.integers(0, 3, (n, 1))


def nested(rng, n, d):
    """Groups within groups, with ties between siblings."""
    levels = (rng.integers(0, 3, (n, 1)) * 4.0**level for level in range(4))
    return sum(step * rng.integers(1, 3, d) for step in levels) + rng.integers(0, 2, (n, d)) / 2


def chain(rng, n, d):
    """Nearly every prefix is valid."""
    return rng.permutation((2.1 ** (np.arange(n) % 150))[:, None] * np.ones(d))


def repeats(rng, n, d):
    return rng.normal(size=(7, d))[rng.integers(0, 7, n)]


SHAPES = [cloud, grid, groups, far_apart, nested, chain, repeats]


def tied_matrix(rng, n, levels=4):
    """Symmetric small integers that obey no triangle inequality, with some planted structure."""
    noise = np.triu(rng.integers(0, levels, (n, n)), 1)
    group = rng.integers(0, 3, (2, n))
    apart = sum(g[:, None] != g for g in (group[0], 3 * group[0] + group[1]))
    return noise + noise.T + rng.integers(0, levels + 1) * apart
