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
MULTILEVEL = """
    from validtree.objectives.inputs import affinity_of
    from validtree.objectives.scaling import Linear
    from validtree.objectives.solvers import annealing, draft, problem
    from validtree.objectives.solvers.multilevel import coarsening
    from validtree.objectives.solvers.multilevel.cycle import refine
    from validtree.runtime.parallel import progress_bar

    whole = problem.Problem.of_items(affinity_of(data))
    print([coarsening.coarsen(whole, max_parts, 0)[0].tolist() for max_parts in (2, n // 2)])
    bar = progress_bar("", 0)
    context = annealing.SearchContext(whole, vt.Objective.dasgupta(), Linear(), np.inf, bar)
    if not whole.affinity.dense:
        print(refine(context, draft.draft(whole, 0), 3e5, rng).parent.tolist())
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


def test_the_multilevel_steps_run_without_the_jit():
    assert output(MULTILEVEL, 60, NUMBA_DISABLE_JIT="1") == output(MULTILEVEL, 60)


def test_the_search_does_not_depend_on_numpys_vector_instructions():
    features = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    body = SEARCH + MULTILEVEL
    assert output(body, 300, NPY_DISABLE_CPU_FEATURES=features) == output(body, 300)
