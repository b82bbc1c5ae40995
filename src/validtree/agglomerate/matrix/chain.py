"""The nearest-neighbour chain algorithm (Murtagh, 1983) on a working matrix.

It needs a reducible method, and takes O(n²) at worst. Each search reads a column as well as a row,
so on ordinary data the generic algorithm is quicker. The matrix is never compacted: a cluster's
slot is its first item.
"""

import numpy as np

from validtree.agglomerate.matrix.blocked_triangle import position
from validtree.agglomerate.matrix.working_matrix import (
    WorkingMatrix,
    is_active,
    search_row,
    sweep_row,
)
from validtree.agglomerate.merge_log import MergeLog, new_log, record
from validtree.agglomerate.nn_chain import Chain, extend, new_chain, tip_of
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar

_ENTRIES_PER_CALL = 2**24


def chain_merges(matrix: WorkingMatrix, method: int) -> MergeLog:
    """Return all merges, in the order in which the chain finds them."""
    n = matrix.n_slots[0]
    chain, log = new_chain(n), new_log(method, n)
    with progress_bar("Linkage", n - 1) as bar:
        while (before := log.done[0]) < n - 1:
            _follow_chain(matrix, chain, log, 1 + _ENTRIES_PER_CALL // n)
            bar.advance(log.done[0] - before)
    return log


@kernel
def _follow_chain(matrix: WorkingMatrix, chain: Chain, log: MergeLog, n_searches: int) -> None:
    n = matrix.n_slots[0]
    while n_searches and log.done[0] < n - 1:
        tip, n_searches = tip_of(chain, 0), n_searches - 1
        least, nearest = search_row(matrix, tip, 0, n)
        for slot in range(tip - 1, -1, -1):
            if is_active(matrix, slot) and not matrix.distances[position(slot, tip)] > least:
                least, nearest = matrix.distances[position(slot, tip)], slot
        if not extend(chain, nearest):
            row, absorbed = min(tip, nearest), max(tip, nearest)
            record(log, row, absorbed, least)
            matrix.bound[row], matrix.mask[absorbed] = least, np.nan
            sweep_row(matrix, log.method, row, absorbed, 0, n)
            matrix.size[row] += matrix.size[absorbed]
