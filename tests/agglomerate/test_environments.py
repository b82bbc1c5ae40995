"""Tied linkages and bootstraps are the same on any processor, and without the compiler."""

import os
import subprocess
import sys

import numpy as np

PRELUDE = """
import hashlib
import numpy as np, validtree as vt
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from validtree.agglomerate.lance_williams import CODES, METHODS

random = np.random.default_rng(0)

def show(name, values):
    print(name, hashlib.sha256(np.ascontiguousarray(values)).hexdigest())

def show_bootstrap(name, *given, **settings):
    values = vt.bootstrap(*given, **settings).values
    show(name, np.round([values["bp"], values["valid_share"]], 9))
"""

LARGE = """
grid, ratings = random.integers(40, size=(1500, 2)), random.integers(1, 4, (1100, 30))
for method in METHODS:
    for name, y in {"grid": grid, "ratings": ratings, "matrix": pdist(grid)}.items():
        show((name, method), vt.linkage(y, method))
graph = vt.Similarities(sparse.csr_array(squareform(1.0 * (pdist(grid) == 1))))
for method in METHODS[:4]:
    show(("graph", method), vt.linkage(graph, method))
show("order", vt.linkage(grid[:300], "ward", optimal_ordering=True))
for metric in "euclidean", "correlation":
    show_bootstrap(metric, vt.Points(ratings[:30] / 10, metric), 50)
"""

SMALL = """
from validtree.agglomerate.centroids.linkage import link_centroids
from validtree.agglomerate.matrix.linkage import merge_by_chain
from validtree.agglomerate.sparse import link_graph

X = random.integers(6, size=(45, 3))
y = pdist(X)
for method in METHODS:
    show(method, vt.linkage(y, method))
star = [(22, item) for item in range(150)]
for method in "single", "average", "ward":
    show(("ordered", method), vt.linkage(y, method, connectivity="ordered"))
show("star", vt.linkage(random.integers(30, size=(150, 2)), "ward", connectivity=star))
show("prim", vt.linkage(random.random(45)))
show("order", vt.linkage(y, "average", optimal_ordering=True))
show("rule", vt.linkage(y, vt.lance_williams(0.6, 0.6, -0.2)))
show("chain", merge_by_chain(vt.Distances(y).source, CODES["average"], np.ones(45, int)).cost)
for method in METHODS[4:]:
    show(("centroids", method), link_centroids(X, CODES[method]))
for kind in vt.Distances, vt.Similarities:
    graph = kind(sparse.csr_array(squareform(y * (y < 3)))).source
    show(kind.kind, link_graph(graph, CODES["average"]))
show_bootstrap("bootstrap", vt.Points(X.T[[0, 1, 2, 0]] + np.eye(4, 45), "correlation"), 3)
"""


def digests(script, **environment):
    command = [sys.executable, "-W", "error", "-c", PRELUDE + script]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


def test_an_older_processor_breaks_ties_alike():
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    older = {"NPY_DISABLE_CPU_FEATURES": " ".join(found), "OPENBLAS_CORETYPE": "Nehalem"}
    assert digests(LARGE, **older) == digests(LARGE)


def test_every_algorithm_runs_as_plain_python():
    assert digests(SMALL, NUMBA_DISABLE_JIT="1") == digests(SMALL)
