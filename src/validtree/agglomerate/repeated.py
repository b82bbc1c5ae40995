"""Linkage of thousands of condensed matrices of one size, as resampling needs.

The results are those of `linkage`. What it would do afresh for each matrix is done once: compiling
a rule and, for small matrices, the checks and allocations that take longer than the merges.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from validtree.agglomerate.lance_williams import CODES, SINGLE, is_geometric
from validtree.agglomerate.linkage import linkage
from validtree.agglomerate.matrix.blocked_triangle import InputRows
from validtree.agglomerate.matrix.generic import WorkerState, new_worker_state, run_sweeps
from validtree.agglomerate.matrix.linkage import SMALL, link_by_rule
from validtree.agglomerate.matrix.prim import untied_single_linkage
from validtree.agglomerate.matrix.working_matrix import WorkingMatrix, fill_rows, new_matrix, reset
from validtree.agglomerate.rules import Rule, as_update
from validtree.data.matrix.dense import DenseMatrix, condensed_offsets
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import kernel

Linker = Callable[[Floats], Floats]
"""A function from condensed distances, C-ordered float64 and never NaN, to their linkage matrix."""

_TINY, _HUGE = 1e-100, 1e100  # between these, squares and their sums stay in range


class RepeatedLinkage:
    """A method or rule, prepared for `n_runs` matrices. Threads and processes may share it."""

    def __init__(self, method: str | Rule, n_items: int, n_runs: int) -> None:
        self._offsets = condensed_offsets(n_items)
        n_calls = n_runs * n_items**2 // 2
        self._method = method if isinstance(method, str) else as_update(method, 1.0, n_calls)
        by_prim = isinstance(method, str) and CODES[method] == SINGLE and n_items <= SMALL
        self._pair_at = _square_positions(self._offsets) if by_prim else None

    def linker(self) -> Linker:
        """Return a linker, for one thread. A rule's heights are left as the rule gives them."""
        method, offsets, n = self._method, frozen(self._offsets), len(self._offsets)
        if not isinstance(method, str):
            return lambda values: link_by_rule(DenseMatrix(frozen(values), offsets, 1.0), method)
        if n > SMALL:
            return partial(linkage, method=method)
        code, squared, pair_at = CODES[method], is_geometric(CODES[method]), self._pair_at
        matrix, state = new_matrix(n), new_worker_state(code, shared=False)

        def link(condensed: Floats) -> Floats:
            Z = None if pair_at is None else untied_single_linkage(condensed.take(pair_at))
            if Z is not None and Z[-1, 2] < np.inf:
                return Z
            values, Z = frozen(condensed), np.empty((n - 1, 4))
            if not _are_ordinary(values):
                return linkage(values, method)
            _link(matrix, state, InputRows(0, values, offsets, 1.0, squared), Z)
            return Z

        return link


def _square_positions(offsets: Ints) -> Ints:
    """Return where each entry of the square matrix is in the condensed one; 0 on the diagonal."""
    upper: Ints = np.triu(offsets[:, None] + np.arange(len(offsets)), 1)
    return upper + upper.T


@kernel
def _link(matrix: WorkingMatrix, state: WorkerState, rows: InputRows, Z: Floats) -> None:
    """Fill Z by the generic algorithm, in a matrix that may have been used before."""
    n = len(Z) + 1
    reset(matrix, n)
    fill_rows(matrix, rows)
    run_sweeps(matrix, state, Z, 0, n * n)
    if rows.squared:
        for step in range(n - 1):
            Z[step, 2] = np.sqrt(Z[step, 2])


@kernel
def _are_ordinary(distances: Floats) -> bool:
    """Return whether all distances are 0 or of a size that needs neither checks nor scaling."""
    n_extreme = 0
    for at in range(len(distances)):
        distance = distances[at]
        n_extreme += not ((distance >= _TINY) & (distance <= _HUGE) | (distance == 0))
    return n_extreme == 0
