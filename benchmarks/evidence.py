"""The verbs that judge a given tree or group, beside the nearest thing that SciPy offers.

python benchmarks/evidence.py
"""

from functools import partial

import fastcluster
import numpy as np
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import cdist, pdist

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, ratio, seconds


def on_tree(verb, method, name, n):
    """The yardstick is the cophenetic correlation, which gives one number for the whole tree."""
    X, metric = shapes.points(name, n)
    Z = vt.linkage(X, method, metric)
    return lambda: verb(Z, vt.Points(X, metric)), lambda: cophenet(Z, pdist(X, metric))


def on_group(verb, n):
    """A twentieth of the points and two strays. The yardstick only finds their least gap."""
    X = shapes.groups(n, 10)
    members = np.union1d(np.argsort(cdist(X[:1], X)[0])[: min(n // 20, 500)], [1, 2])

    def gap():
        D = cdist(X[members], X)
        return np.min(np.delete(D, members, axis=1).min(axis=1) - D[:, members].max(axis=1))

    return partial(verb, members, X), gap


def on_ultrametric(n):
    y = cophenet(vt.linkage(shapes.groups(n, 10), "ward"))
    return (
        lambda: vt.is_ultrametric(vt.Distances(y)),
        lambda: np.array_equal(cophenet(fastcluster.linkage(y, "single")), y),
    )


CASES = {
    "`audit`, Ward's tree of 32 features": partial(on_tree, vt.audit, "ward", "euclidean"),
    "`audit`, a tree that is a chain": partial(on_tree, vt.audit, "single", "chain"),
    "`audit`, average linkage of duplicates": partial(on_tree, vt.audit, "average", "duplicated"),
    "`prune`, Ward's tree of 32 features": partial(on_tree, vt.prune, "ward", "euclidean"),
    "`is_valid`, the same tree": partial(on_tree, vt.is_valid, "ward", "euclidean"),
    "`is_valid`, a group": partial(on_group, vt.is_valid),
    "`explain`, the same group": partial(on_group, vt.explain),
    "`is_ultrametric`, a matrix that is": on_ultrametric,
}


def rows():
    for name, case in CASES.items():
        ours, yardstick = case(10_000)
        ours()
        our_time, their_time = seconds(ours, yardstick, patience=1.0)
        yield name, duration(our_time), ratio(their_time, our_time), f"{peak_mib(ours):,.0f} MiB"


if __name__ == "__main__":
    print_table(["Job", "10,000 items", "Ratio", "Peak memory"], rows())
