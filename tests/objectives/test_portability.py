"""The solvers give the same trees as plain Python, and without NumPy's vector instructions."""

import os
import subprocess
import sys

import numpy as np

SCRIPT = """
import sys
import numpy as np
from scipy import sparse
import validtree as vt

n, rng = int(sys.argv[1]), np.random.default_rng(0)
upper = np.triu(rng.integers(1, 4, (n, n)) * (rng.random((n, n)) < 8 / n), 1)
kept = vt.Tree.from_clusters([range(7), range(7, 15)], n)
for form in np.asarray, sparse.csr_array:
    data = vt.Similarities(form(upper + upper.T))
"""
EVERY_KERNEL = """
    print(vt.optimize(data, "a*b", within=kept).parent.tolist())
    print(vt.optimize(data, lambda a, b: min(a, b), within=kept).parent.tolist())
    print(vt.optimize(data, method="sparsest-cut").parent.tolist())
    print(vt.cost(kept, data), vt.lower_bound(data))
    for objective in "dasgupta", "max-product":
        print(vt.optimize(data, objective, time_limit=0.3).is_binary)
"""
SEARCH = """
    print(vt.optimize(data).parent.tolist())
"""


def output(body, n, **environment):
    command = [sys.executable, "-c", SCRIPT + body, str(n)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_kernels_run_without_the_jit():
    assert output(EVERY_KERNEL, 20, NUMBA_DISABLE_JIT="1") == output(EVERY_KERNEL, 20)


def test_the_search_does_not_depend_on_numpys_vector_instructions():
    features = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    assert output(SEARCH, 300, NPY_DISABLE_CPU_FEATURES=features) == output(SEARCH, 300)
