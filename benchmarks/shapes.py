"""Seeded inputs of many shapes, by name and size.

    X, metric = points("duplicated", 10_000)   # any name in POINTS
    y = matrix("all equal", 10_000)            # any name in MATRICES or POINTS; condensed
    S = graph("hub", 10_000)                   # any name in GRAPHS; sparse similarities

Metrics have SciPy's names, so a peer can be given the same pair, but for those in `OURS_ONLY`.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs

GROUPS = 20
NUMERIC = (
    *("sqeuclidean", "seuclidean", "mahalanobis", "cityblock", "chebyshev"),
    *("cosine", "correlation", "canberra", "spearman", "abscorrelation"),
)
BINARY = ("jaccard", "hamming", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OURS_ONLY = ("spearman", "abscorrelation", "haversine")


def cloud(n, d, dtype=np.float64):
    return np.random.default_rng(0).standard_normal((n, d), dtype)


def groups(n, d, dtype=np.float64, apart=6.0):
    """Twenty Gaussian groups, most of which are valid in ten dimensions or more."""
    rng = np.random.default_rng(1)
    X = cloud(n, d, dtype)
    X += (apart * rng.standard_normal((GROUPS, d), dtype))[rng.integers(GROUPS, size=n)]
    return X


def shares(n, d):
    """Positive rows, like abundances."""
    return np.exp(groups(n, d, apart=1.0))


def globe(n):
    """Latitude and longitude in radians, around twenty towns."""
    return np.clip(groups(n, 2, apart=20.0) / 50, -1.5, 1.5)


def boolean(n, d):
    """Fingerprints: twenty patterns with a fifth of their bits set, and a twentieth flipped."""
    rng = np.random.default_rng(2)
    patterns = rng.random((GROUPS, d)) < 0.2
    return patterns[rng.integers(GROUPS, size=n)] ^ (rng.random((n, d), np.float32) < 0.05)


def documents(n, d=20_000, words=50):
    """Sparse word weights: frequencies fall as a power of rank, and half the words are topical."""
    rng = np.random.default_rng(3)
    rank = (d ** rng.random((n, words))).astype(np.int32)
    rank[:, ::2] += rng.integers(GROUPS, size=(n, 1), dtype=np.int32) * (d // GROUPS)
    rows = np.arange(n, dtype=np.int32).repeat(words)
    return sparse.csr_array((0.5 + rng.random(n * words), (rows, rank.ravel() % d)), shape=(n, d))


def duplicated(n, d):
    """About a hundred copies of each point."""
    distinct = max(5, n // 100)
    return cloud(distinct, d)[np.random.default_rng(4).integers(distinct, size=n)]


def answers(n, d):
    """A questionnaire on a scale of 1 to 5: few distinct distances."""
    return np.random.default_rng(5).integers(1, 6, size=(n, d)).astype(np.float64)


def one_hot(n, d, variables=3):
    """Categories with many levels, as a dense table: nearly all distances are equal."""
    levels = np.random.default_rng(10).integers(d // variables, size=(n, variables))
    return np.eye(d // variables)[levels].reshape(n, -1)


def uneven(n, d):
    """Twenty groups whose widths span eight orders of magnitude."""
    rng = np.random.default_rng(6)
    group = rng.integers(GROUPS, size=n)
    return (
        rng.normal(size=(GROUPS, d))[group] + cloud(n, d) * np.logspace(-8, 0, GROUPS)[group, None]
    )


def chain(n, d):
    """Points along a line in ever longer steps, shuffled: single linkage adds one at a time."""
    along = np.cumsum(np.linspace(1, 2, n))
    return np.outer(np.random.default_rng(7).permutation(along), np.full(d, d**-0.5))


def star(n, d):
    """A centre, and points on a sphere round it. In many dimensions it is everyone's nearest."""
    X = cloud(n, d)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X[n // 2] = 0
    return X


def _under(metric, make, **options):
    return partial(make, **options), metric


POINTS = {
    "duplicated": _under("euclidean", duplicated, d=3),
    "duplicated, 64 features": _under("euclidean", duplicated, d=64),
    "answers": _under("euclidean", answers, d=8),
    "one-hot": _under("euclidean", one_hot, d=900),
    "uneven": _under("euclidean", uneven, d=2),
    "uneven, 64 features": _under("euclidean", uneven, d=64),
    "chain": _under("euclidean", chain, d=2),
    "chain, 64 features": _under("euclidean", chain, d=64),
    "star": _under("euclidean", star, d=3),
    "star, 64 features": _under("euclidean", star, d=64),
    "far groups": _under("euclidean", groups, d=384, apart=1e8),
    **{metric: _under(metric, groups, d=32) for metric in ("euclidean", *NUMERIC)},
    **{metric: _under(metric, shares, d=32) for metric in ("braycurtis", "jensenshannon")},
    "haversine": _under("haversine", globe),
    **{metric: _under(metric, boolean, d=256) for metric in BINARY},
    **{
        f"sparse {metric}": _under(metric, documents)
        for metric in ("cosine", "euclidean", "cityblock", "jaccard")
    },
}


def points(name, n):
    """A table of `n` rows, and its metric's name."""
    make, metric = POINTS[name]
    return make(n), metric


def _by_pair(distance, n):
    """Condensed distances from a function of an item and the items after it."""
    return np.concatenate([distance(item, np.arange(item + 1, n)) for item in range(n - 1)])


MATRICES = {
    "all equal": lambda n: np.ones(n * (n - 1) // 2),
    "random": lambda n: np.random.default_rng(8).random(n * (n - 1) // 2),
    "few values": lambda n: np.ceil(5 * np.random.default_rng(8).random(n * (n - 1) // 2)),
    # In the next two, every node of the single-linkage tree is valid.
    "nested": partial(_by_pair, lambda item, later: later * 1.0),
    "balanced": partial(_by_pair, lambda item, later: np.floor(np.log2(item ^ later)) + 1),
    "hub": partial(_by_pair, lambda item, later: 2 + (item > 0) + (item + later) / later.max()),
}


def matrix(name, n):
    """Condensed float64 distances: one of `MATRICES`, or those between dense `POINTS`."""
    return MATRICES[name](n) if name in MATRICES else pdist(*points(name, n))


def _graph(ends, n):
    rng = np.random.default_rng(9)
    first, second = ends(n, rng)
    keep = first != second
    stored = sparse.csr_array((0.5 + rng.random(keep.sum()), (first[keep], second[keep])), (n, n))
    return stored.maximum(stored.T)


def _communities(n, rng, size=50, degree=5):
    first = np.arange(n).repeat(degree)
    within = np.minimum(first // size * size + rng.integers(size, size=len(first)), n - 1)
    return first, np.where(rng.random(len(first)) < 0.9, within, rng.integers(n, size=len(first)))


GRAPHS = {
    "communities": _communities,
    "path": lambda n, rng: (np.arange(n - 1), np.arange(1, n)),
    "hub": lambda n, rng: (np.zeros(n, int), np.arange(n)),
}


def graph(name, n):
    """Symmetric sparse similarities between 0.5 and about 2."""
    return _graph(GRAPHS[name], n)


def blobs(n, d, spread):
    """Twenty Gaussian groups whose centres lie within ±`spread`, and each point's group."""
    return make_blobs(n, d, centers=GROUPS, center_box=(-spread, spread), random_state=1)


def planted_network(n):
    """Communities of 500 nodes of degree 10, a fifth of the links at random; and each node's."""
    rng = np.random.default_rng(0)
    first = np.arange(n).repeat(5)
    second = np.minimum(first // 500 * 500 + rng.integers(500, size=len(first)), n - 1)
    second = np.where(rng.random(len(first)) < 0.2, rng.integers(n, size=len(first)), second)
    number = rng.permutation(n)
    links = sparse.csr_array((np.ones(len(first)), (number[first], number[second])), (n, n))
    return (links + links.T).sign(), np.argsort(number) // 500


def alleles(n, n_loci):
    """Allele calls in which each isolate descends from an earlier one, by a few new alleles."""
    rng = np.random.default_rng(0)
    calls, n_alleles = np.ones((n, n_loci)), np.ones(n_loci)
    for isolate in range(1, n):
        share = 0.5 if rng.random() < 0.02 else 0.003  # some found a lineage
        changed = rng.random(n_loci) < share
        n_alleles += changed
        calls[isolate] = np.where(changed, n_alleles, calls[rng.integers(isolate)])
    return calls


def survey(n):
    """Ten numbers and ten categories, with 2% gaps."""
    rng = np.random.default_rng(11)
    X = groups(n, 20, apart=1.0)
    words = np.array(["never", "seldom", "often", "always"])[np.digitize(X[:, 10:], [-1, 0, 1])]
    frame = pd.DataFrame(X[:, :10]).add_prefix("x").join(pd.DataFrame(words).add_prefix("q"))
    return frame.mask(rng.random(frame.shape) < 0.02)
