"""The generic linkage algorithm (Müllner, 2011), on a working matrix.

The row with the least bound holds the closest pair if that bound is tight. If not, the row is
searched, and the next one tried. Nothing is assumed of the method. Each search or merge is a
*sweep* of O(n); ordinary data takes up to five for each item, and the worst O(n).

A sweep is limited by what one core can fetch from memory, so threads share the long ones.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.matrix.blocked_triangle import block_start
from validtree.agglomerate.matrix.spin_barrier import (
    MAX_SPINS,
    claim_part,
    close,
    finish_part,
    fork,
    has_parts,
    is_open,
    join,
    new_barrier,
)
from validtree.agglomerate.matrix.working_matrix import (
    WorkingMatrix,
    compact,
    is_tight,
    needs_compaction,
    record_merge,
    row_of_least_bound,
    set_bound,
    sweep_row,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import progress_bar, run_all, thread_count, usable_cores
from validtree.runtime.simd.vector import WIDTH

_ENTRIES_PER_CALL = 2**24
_SHARED_FROM = 2048  # slots; a shorter sweep is not worth sharing
_MAX_THREADS = 4  # enough to use all that the memory can deliver
_SEARCH_PARTS, _MERGE_PARTS = 2, 4


class WorkerState(NamedTuple):
    """What the threads of one linkage share.

    Attributes:
        method: The method's code.
        barrier: A spin barrier.
        sweep: (4,) The forked sweep's row, absorbed slot, first column and number of parts.
        results: (parts, 2) Each part's least entry, and its column.
    """

    method: int
    barrier: Ints
    sweep: Ints
    results: Floats


def new_worker_state(method: int, shared: bool) -> WorkerState:
    """Return the state for `run_sweeps`, which works alone unless it is `shared`."""
    sweep, results = np.empty(4, np.int64), np.empty((_MERGE_PARTS, 2))
    return WorkerState(method, new_barrier(shared), sweep, results)


def generic_linkage(matrix: WorkingMatrix, method: int, sweep_limit: float) -> Floats | None:
    """Return the linkage matrix, or give up at `sweep_limit` sweeps for each item and merge."""
    n = matrix.n_slots[0]
    Z, step, spent = np.empty((n - 1, 4)), 0, 0
    with progress_bar("Linkage", n - 1) as bar:
        while step < n - 1:
            if spent > sweep_limit * (n + step):
                return None
            n_sweeps = min(n, 1 + _ENTRIES_PER_CALL // matrix.n_slots[0])
            before, step = step, _run_on_threads(matrix, method, Z, step, n_sweeps)
            spent += n_sweeps
            bar.advance(step - before)
    return Z


def _run_on_threads(matrix: WorkingMatrix, method: int, Z: Floats, step: int, n_sweeps: int) -> int:
    def work(thread: int) -> int | None:
        return _assist(matrix, state) if thread else run_sweeps(matrix, state, Z, step, n_sweeps)

    n_threads = 1
    if matrix.n_slots[0] > _SHARED_FROM:
        n_threads = min(thread_count(), usable_cores(), _MAX_THREADS)
    state = new_worker_state(method, n_threads > 1)
    return run_all(work, range(n_threads))[0] or 0


@kernel
def run_sweeps(
    matrix: WorkingMatrix, state: WorkerState, Z: Floats, step: int, n_sweeps: int
) -> int:
    """Fill the linkage matrix from row `step` on, for up to `n_sweeps`; return the next row."""
    while step < len(Z) and n_sweeps:
        if needs_compaction(matrix, len(Z) + 1 - step):
            compact(matrix)
        row, n_sweeps = row_of_least_bound(matrix), n_sweeps - 1
        absorbed = record_merge(matrix, row, Z, step) if is_tight(matrix, row) else row
        start, stop = block_start(row) if absorbed == row else 0, matrix.n_slots[0]
        if stop - start < _SHARED_FROM or not is_open(state.barrier):
            bound, nearest = sweep_row(matrix, state.method, row, absorbed, start, stop)
        else:
            bound, nearest = _share_sweep(matrix, state, row, absorbed, start)
        set_bound(matrix, row, bound, nearest)
        if absorbed != row:
            matrix.size[row], step = Z[step, 3], step + 1
    close(state.barrier)
    return step


@helper
def _share_sweep(
    matrix: WorkingMatrix, state: WorkerState, row: int, absorbed: int, start: int
) -> tuple[float, int]:
    """Return `sweep_row` from column `start` on, worked out in parts by all threads."""
    _, barrier, sweep, results = state
    n_parts = _SEARCH_PARTS if absorbed == row else _MERGE_PARTS
    sweep[0], sweep[1], sweep[2], sweep[3] = row, absorbed, start, n_parts
    fork(barrier, n_parts)
    _run_parts(matrix, state)
    join(barrier)
    best = 0
    for part in range(1, n_parts):
        if results[part, 0] < results[best, 0] or np.isnan(results[best, 0]):
            best = part
    return results[best, 0], int(results[best, 1])


@kernel
def _assist(matrix: WorkingMatrix, state: WorkerState) -> None:
    """Run parts of the leader's sweeps until it ends, or forks none for a while.

    A pause may mean that both threads are on one core, where spinning would take the other's time.
    """
    spins = 0
    while is_open(state.barrier) and spins < MAX_SPINS:
        spins = 0 if has_parts(state.barrier) else spins + 1
        if spins == 0:
            _run_parts(matrix, state)
    close(state.barrier)


@helper
def _run_parts(matrix: WorkingMatrix, state: WorkerState) -> None:
    """Claim and run parts of the forked sweep until none is left."""
    while True:
        n_left = claim_part(state.barrier)
        if n_left < 0:
            return
        row, absorbed, first, n_parts = state.sweep
        part = n_parts - 1 - n_left  # the first parts lie in columns, and take longest
        width = block_start((matrix.n_slots[0] - first) // n_parts) + WIDTH
        start, stop = first + part * width, min(first + (part + 1) * width, matrix.n_slots[0])
        result = sweep_row(matrix, state.method, row, absorbed, start, stop)
        state.results[part, 0], state.results[part, 1] = result
        finish_part(state.barrier)
