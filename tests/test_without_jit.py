"""With `NUMBA_DISABLE_JIT=1` every verb runs, so that kernels can be stepped through.

Each case runs here, compiled, and in another process as plain Python. To debug one:
`NUMBA_DISABLE_JIT=1 python tests/test_without_jit.py NAME`.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import validtree as vt


def points(n=24, d=3):
    """Three groups, far enough apart to be valid."""
    return 1 + np.random.default_rng(0).random((n, d)) + 6 * np.eye(3, d)[np.arange(n) % 3]


def distances(n=24):
    return vt.Distances(squareform(pdist(points(n))))


def similarities(n=24):
    return vt.Similarities(np.exp(-pdist(points(n))))


def graph(kind, n=24):
    near = squareform(pdist(points(n)))
    return kind(sparse.csr_array(np.where(near < 7.5, near, 0)))


def with_gaps(metric):
    table = points(12, 8)
    table[np.arange(8), np.arange(8)] = np.nan
    return vt.Points(table, metric, missing="pairwise")


def under(metric, form=np.asarray, **options):
    table = points(12, 8)
    table[table < 1.3] = 0
    return vt.Points(form(table), metric, **options)


def tree(n=24):
    return vt.linkage(points(n), "average")


def saved(suffix):
    with tempfile.TemporaryDirectory() as folder:
        vt.write(tree(), path := Path(folder, f"tree{suffix}"))
        return vt.read_tree(path) if suffix in (".json", ".nwk") else path.stat().st_size > 0


def table_file():
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "points.csv"), points(), delimiter=",")
        return vt.read(path).condensed()


def picture():
    vt.plot(vt.audit(tree(), points()), points()).figure.savefig(image := io.BytesIO())
    return image.tell() > 0


def mean_rule(d12, d13, d23, n1, n2, n3):
    return (d13 + d23) / 2


def condensed(make, *args, **options):
    return lambda: make(*args, **options).condensed()


def linked(make, method, **options):
    return lambda: vt.linkage(make(), method, **options)


METRICS = ["euclidean", "chebyshev", "correlation", "braycurtis", "jensenshannon", "jaccard"]
METHODS = ["single", "complete", "average", "ward", "centroid"]
CASES = {
    **{f"dense {name}": condensed(under, name) for name in METRICS},
    **{f"sparse {name}": condensed(under, name, sparse.csr_array) for name in METRICS},
    **{f"gaps {name}": condensed(with_gaps, name) for name in ("euclidean", "cosine", "spearman")},
    "float32 minkowski": condensed(under, "minkowski", np.float32, p=3),
    "uint8 cityblock": condensed(under, "cityblock", np.uint8),
    "finest of points": lambda: vt.finest(points()),
    "finest of many points": lambda: vt.finest(points(1100, 2)),
    "finest of wide points": lambda: vt.finest(points(300, 40)),
    "finest of distances": lambda: vt.finest(distances()),
    "finest of many distances": lambda: vt.finest(distances(300)),
    "finest of a graph": lambda: vt.finest(graph(vt.Distances)),
    "prune": lambda: vt.prune(tree(), points()),
    "is_valid": lambda: bool(vt.is_valid(range(0, 24, 3), points())),
    "is_ultrametric": lambda: bool(vt.is_ultrametric(distances())),
    "audit": lambda: vt.audit(tree(), points()),
    "explain": lambda: list(str(vt.explain([0, 1, 3], points())).encode()),
    **{f"{method} linkage of points": linked(points, method) for method in METHODS},
    **{f"{method} linkage of distances": linked(distances, method) for method in METHODS},
    "linkage of many distances": linked(partial(distances, 300), "average"),
    "linkage of many points": linked(partial(points, 300), "ward"),
    "linkage of a graph": linked(partial(graph, vt.Similarities), "average"),
    "linkage by a rule": linked(distances, mean_rule),
    "lance_williams": lambda: vt.linkage(distances(), vt.lance_williams(0.625, 0.625, -0.25, 0)),
    "optimal ordering": linked(points, "average", optimal_ordering=True),
    "check_rule": lambda: bool(vt.check_rule(mean_rule)),
    "similarities": condensed(lambda: vt.similarities(points())),
    "cost": lambda: vt.cost(tree(), similarities()),
    "node_costs": lambda: vt.node_costs(tree(), graph(vt.Similarities)),
    "lower_bound": lambda: vt.lower_bound(similarities()),
    "optimize a few items": lambda: vt.optimize(similarities(7)),
    "optimize": lambda: vt.optimize(similarities(21)).n_items,
    "generating_tree": lambda: vt.generating_tree(vt.Similarities([2, 1, 1])),
    "generates": lambda: bool(vt.generates(tree(), similarities())),
    "bootstrap": lambda: vt.bootstrap(points(9, 12), n_resamples=5),
    "cluster": lambda: vt.cluster(points(90)).levels(),
    "robust": lambda: vt.robust(points(90)).groups(),
    "ValidClustering": lambda: vt.ValidClustering().fit_predict(points(60)),
    "cut": lambda: vt.finest(points()).cut(3),
    "read": table_file,
    **{f"write {end}": partial(saved, end) for end in (".json", ".nwk", ".csv", ".txt", ".html")},
    "plot": picture,
}


def outcome(name):
    """A case's result as numbers; of a tree, the parents."""
    result = CASES[name]()
    return np.asarray(getattr(result, "parent", result)).tolist()


def test_plain_python_gives_what_machine_code_gives():
    """One test, so that a parallel run starts one process."""
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([sys.executable, __file__], env=settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for name, plain in zip(CASES, map(json.loads, run.stdout.splitlines()), strict=True):
        np.testing.assert_allclose(plain, outcome(name), rtol=1e-12, err_msg=name)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(name, file=sys.stderr)
        print(json.dumps(outcome(name)))
