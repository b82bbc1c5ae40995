"""Lower bounds from the Laplacian's eigenvalues λ₁ ≤ λ₂ ≤ … (Donath and Hoffman, 1973).

A partition into sets of sizes m₁ ≥ m₂ ≥ … cuts a weight of at least ½ Σ λᵢ mᵢ. All eigenvalues
of k items take O(k³) time, so a large matrix is split into diagonal blocks of close items: a
tree's cuts weigh at least the sum of their weights within those. Iterative solvers would reach
larger blocks, but they overestimate, and so bound nothing.
"""

from typing import Any

import numpy as np

from validtree.objectives.affinity import Affinity, from_square
from validtree.objectives.solvers.agglomerative import average_linkage
from validtree.objectives.solvers.cuts.fiedler import eigenvalue_error
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.parallel import run_all, spans
from validtree.tree.tree import Tree

_MIN_BLOCK, _MAX_BLOCK, _TOTAL_STEPS = 200, 2400, 6e10


def affordable_block_size(n: int) -> int:
    """Return a block size at which the eigenvalues for n items take a few seconds."""
    return int(np.clip(np.sqrt(_TOTAL_STEPS / n), _MIN_BLOCK, _MAX_BLOCK))


def block_spectra(affinity: Affinity, block_size: int) -> list[Floats]:
    """Return each block's Laplacian eigenvalues, rising, less their rounding error."""
    from scipy.linalg import eigvalsh

    n = affinity.n_rows
    fits = n <= block_size
    order = np.arange(n) if fits else Tree(average_linkage(Problem.of_items(affinity))).order
    # To take each sparse block by `submatrix` would cost O(n) a block.
    ordered: Any = None if affinity.dense else affinity.submatrix(order).to_matrix()

    def spectrum(span: tuple[int, int]) -> Floats:
        if affinity.dense:
            block = affinity.submatrix(order[slice(*span)])
        else:
            block = from_square(ordered[slice(*span), slice(*span)].toarray())
        degree = block.degrees()
        values = eigvalsh(np.diag(degree) - block.to_square(), overwrite_a=True, check_finite=False)
        return (values - eigenvalue_error(degree)).clip(0.0).astype(np.float64)

    with single_threaded_blas():
        return run_all(spectrum, spans(n, block_size), "Eigenvalues")


def partition_bounds(spectrum: Floats) -> Floats:
    """Return, for t from 1 to n − 1, a bound on the cut into sets of at most t items."""
    limit = np.arange(1, len(spectrum))
    n_full, rest = np.divmod(len(spectrum), limit)
    twice: Floats = limit * np.cumsum(spectrum)[n_full - 1] + rest * np.append(spectrum, 0)[n_full]
    return twice / 2


def dasgupta_bound(spectrum: Floats) -> float:
    """Return a bound on Dasgupta's cost: that of uniform similarity λ₂/n, and one on the rest."""
    n = len(spectrum)
    if n < 2:
        return 0.0
    rest = partition_bounds(np.maximum(spectrum - spectrum[1], 0.0))
    return float(spectrum[1] * (n * n - 1) / 3 + rest[0] + rest.sum())
