"""The definitions, written plainly. `D` is a square matrix of dissimilarities."""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components


def cluster_sets(tree):
    return {frozenset(members.tolist()) for members in tree.clusters()}


def is_valid(members, D, margin=0.0, rtol=0.0, separation="local"):
    inside = sorted(members)
    outside = sorted(set(range(len(D))) - set(inside))
    if len(inside) < 2 or not outside:
        return True
    farthest = [max(D[x, [y for y in inside if y != x]]) for x in inside]
    nearest = [min(D[x, outside]) for x in inside]
    if separation == "global":
        farthest, nearest = [max(farthest)], [min(nearest)]
    return all(
        far < near
        if np.isinf(far) or np.isinf(near)
        else near - far > margin + rtol * max(abs(far), abs(near))
        for far, near in zip(farthest, nearest, strict=True)
    )


def valid_clusters_by_enumeration(D, **settings):
    n = len(D)
    subsets = (c for size in range(2, n) for c in combinations(range(n), size))
    return {frozenset(c) for c in subsets if is_valid(c, D, **settings)}


def valid_clusters(D, **settings):
    """A valid cluster is each of its members together with that member's nearest items."""
    D = np.array(D, dtype=float)
    n = len(D)
    rank = np.argsort(np.argsort(np.where(np.eye(n), np.nan, D), axis=1), axis=1) + 1
    np.fill_diagonal(rank, 0)
    found = set()
    for size in range(2, n):
        balls = rank < size
        agreed = (balls == balls[balls.argmax(axis=1)]).all(axis=1)
        for first in np.flatnonzero(np.bincount(balls.argmax(axis=1)[agreed]) == size):
            found.add(frozenset(np.flatnonzero(balls[first]).tolist()))
    return {members for members in found if is_valid(members, D, **settings)}


def exact_order(X, metric):
    """A matrix that orders and ties the pairs of small whole-number points as the metric does."""
    if metric in ("cosine", "correlation"):
        X = X if metric == "cosine" else X.shape[1] * X - X.sum(axis=1, keepdims=True)
        dot = X @ X.T
        norms = np.outer(dot.diagonal(), dot.diagonal())
        return -dot * abs(dot) / norms  # equal ratios round alike
    return (abs(X[:, None] - X) ** (1 if metric == "cityblock" else 2)).sum(axis=2)


def connecting_step(members, D):
    """The least length such that steps no longer than it connect the members."""
    inner = D[np.ix_(sorted(members), sorted(members))]
    lengths = np.unique(inner[np.triu_indices(len(inner), 1)])
    low, high = 0, len(lengths) - 1
    while low < high:
        middle = (low + high) // 2
        if connected_components(inner <= lengths[middle], directed=False)[0] == 1:
            high = middle
        else:
            low = middle + 1
    return lengths[low]


def is_ultrametric(D):
    triples = (sorted([D[x, y], D[x, z], D[y, z]]) for x, y, z in combinations(range(len(D)), 3))
    return all(sides[1] == sides[2] for sides in triples)


def gap(members, D):
    outside = sorted(set(range(len(D))) - set(members))
    return min(min(D[x, outside]) - max(D[x, y] for y in members if y != x) for x in members)


def support(members, D):
    members, shares = set(members), []
    for x in members:
        others = sorted((D[x, y], y in members) for y in range(len(D)) if y != x)
        shares.append(np.mean([inside for _, inside in others[: len(members) - 1]]))
    return np.mean(shares)
