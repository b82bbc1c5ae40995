"""The same results without NumPy's vectorised sorts, and without the JIT."""

import os
import subprocess
import sys

import numpy as np

TIED_RESULTS = """
import hashlib, numpy as np, validtree as vt
from scipy import sparse
from validtree.neighbors.select import nearest_neighbors

rng = np.random.default_rng(0)
plane, wide = rng.integers(0, 30, (1500, 2)) * 1.0, rng.integers(0, 3, (2500, 12)) * 1.0
wide[:, 0] += 9 * rng.integers(0, 6, 2500)
inputs = [vt.Points(plane), vt.Points(wide), vt.Distances(vt.Points(plane).condensed())]
for density in 0.001, 0.4:
    upper = np.triu(rng.integers(1, 4, (1500, 1500)) * (rng.random((1500, 1500)) < density), 1)
    inputs.append(vt.Similarities(sparse.csr_array(upper + upper.T)))
results = [vt.explain(range(0, 1500, 50), plane).remove]
for data in inputs:
    results += [vt.linkage(data), nearest_neighbors(data, 5).index]
for result in results:
    print(hashlib.sha256(np.array(result).tobytes()).hexdigest())
"""

EVERY_BACK_END = """
import numpy as np, validtree as vt
from scipy import sparse
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.cell_bounds import Pruning
from validtree.neighbors.brute.tiles import GemmTiles, Tiles
from validtree.neighbors.kdtree.index import KDTreeIndex
from validtree.neighbors.matrix.index import MatrixIndex
from validtree.neighbors.matrix.square import SquareIndex
from validtree.neighbors.sparse import SparseIndex
from validtree.validity.criterion import criterion_for
from validtree.validity.hierarchy.finest import valid_hierarchy
from validtree.validity.ultrametric import fits_single_linkage

rng = np.random.default_rng(0)
X = rng.integers(0, 5, (140, 2)) + rng.random((140, 1)).round(1) + 11 * rng.integers(0, 2, (140, 2))
points = vt.Points(X)
matrix = vt.Distances(points.condensed())
graph = vt.Distances(sparse.csr_array(points.source.tile(np.arange(140), np.arange(140))))
for data, index in [
    (points, KDTreeIndex(points.source)),
    (points, BlockIndex(Tiles(points.source))),
    (points, BlockIndex(GemmTiles(points.source), Pruning(0, 8))),
    (matrix, MatrixIndex(matrix.source)),
    (matrix, SquareIndex(matrix)),
    (graph, SparseIndex(graph.source)),
]:
    criterion = criterion_for(data)
    print(valid_hierarchy(index, criterion, np.inf)[0].tolist(), index.neighbors(3).index.tolist())
    print(fits_single_linkage(index, criterion))
tree = vt.Tree.from_clusters([range(9), range(30), range(40, 90)], 140)
print(vt.finest(X).parent.tolist(), vt.prune(tree, X).parent.tolist(), vt.is_ultrametric(X))
print(vt.audit(tree, X).to_frame().to_csv(), vt.explain(range(5), np.r_[X, X + 3]))
"""

APPROXIMATE = """
import hashlib, numpy as np, validtree as vt
from validtree.neighbors.approximate.search import ApproximateSearch, Effort
from validtree.neighbors.approximate.store import LocalStore
from validtree.neighbors.brute.blocks import BlockIndex
from validtree.neighbors.brute.tiles import Tiles

rng = np.random.default_rng(0)
X = (rng.random(({n}, {d})) + 2 * rng.random((9, {d}))[np.arange({n}) % 9]).astype(np.float32)
X[::4] = X[0]
source = vt.Points(X, "cosine").source
effort = Effort(n_checked=20, cell_size=6, max_ungrouped=20)
search = ApproximateSearch(LocalStore(source, np.arange({n})), BlockIndex(Tiles(source)), 0, effort)
print(hashlib.sha256(np.array(search.neighbors(3)).tobytes()).hexdigest(), float(search.recall))
"""


def output_of(script, **environment):
    command, env = [sys.executable, "-c", script], os.environ | environment
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_no_result_depends_on_the_processor():
    features = " ".join(np.show_config(mode="dicts")["SIMD Extensions"].get("found", []))
    assert output_of(TIED_RESULTS, NPY_DISABLE_CPU_FEATURES=features) == output_of(TIED_RESULTS)


def test_approximate_lists_do_not_depend_on_the_processor():
    script = APPROXIMATE.format(n=3000, d=300)
    features = " ".join(np.show_config(mode="dicts")["SIMD Extensions"].get("found", []))
    oldest = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": features}
    assert output_of(script, **oldest) == output_of(script)


def test_the_approximate_search_runs_as_plain_python():
    script = APPROXIMATE.format(n=200, d=11)
    assert output_of(script, NUMBA_DISABLE_JIT="1") == output_of(script)


def test_every_kernel_runs_as_plain_python():
    assert output_of(EVERY_BACK_END, NUMBA_DISABLE_JIT="1") == output_of(EVERY_BACK_END)
