"""The generic linkage algorithm (Müllner, 2011) under a user's rule.

The rule may be plain Python, so each merge returns to Python once, with the distances to all other
clusters. That makes about n²/2 evaluations of the rule in all.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from validtree.agglomerate.matrix.blocked_triangle import read
from validtree.agglomerate.matrix.working_matrix import (
    WorkingMatrix,
    compact,
    is_active,
    is_tight,
    needs_compaction,
    record_merge,
    row_of_least_bound,
    search_row,
    set_bound,
    set_distances,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import progress_bar
from validtree.runtime.simd.vector import WIDTH, load, store

Update = Callable[[float, Floats, Floats, float, float, Floats], Floats]
"""A rule applied to every third cluster at once: `(d12, d13, d23, n1, n2, n3)`."""


class _Others(NamedTuple):
    """The clusters that are not in a merge, at the front of arrays with an entry for each slot."""

    slot: Ints
    d13: Floats
    d23: Floats
    n3: Floats


def rule_linkage(matrix: WorkingMatrix, update: Update) -> Floats:
    """Return the linkage matrix under a rule that takes and returns dissimilarities."""
    n = matrix.n_slots[0]
    d13, d23, n3 = np.zeros((3, len(matrix.size)))
    Z, others = np.empty((n - 1, 4)), _Others(np.empty(n, np.int64), d13, d23, n3)
    with progress_bar("Linkage", n - 1) as bar:
        for step in range(n - 1):
            row, n1, n2 = _begin_merge(matrix, Z, step, others)
            count = n - 2 - step
            updated = update(Z[step, 2], d13[:count], d23[:count], n1, n2, n3[:count])
            _end_merge(matrix, row, others.slot, updated, d13)
            bar.advance()
    return Z


@kernel
def _begin_merge(
    matrix: WorkingMatrix, Z: Floats, step: int, others: _Others
) -> tuple[int, float, float]:
    """Record the closest pair and list the other clusters; return the union's slot, n1 and n2."""
    if needs_compaction(matrix, len(Z) + 1 - step):
        compact(matrix)
    row = row_of_least_bound(matrix)
    while not is_tight(matrix, row):
        _tighten(matrix, row)
        row = row_of_least_bound(matrix)
    absorbed = record_merge(matrix, row, Z, step)
    slots, d13, d23, n3 = others
    for left in range(0, matrix.n_slots[0], WIDTH):
        store(d13, left, read(matrix.distances, row, left))
        store(d23, left, read(matrix.distances, absorbed, left))
    count = 0
    for slot in range(matrix.n_slots[0]):
        slots[count], n3[count] = slot, matrix.size[slot]
        d13[count], d23[count] = d13[slot], d23[slot]
        count += is_active(matrix, slot) & (slot != row)
    n1, matrix.size[row] = matrix.size[row], Z[step, 3]
    return row, n1, matrix.size[absorbed]


@kernel
def _end_merge(
    matrix: WorkingMatrix, row: int, slots: Ints, updated: Floats, scratch: Floats
) -> None:
    """Set the union's distances to these slots, and its bound."""
    for other in range(len(updated)):
        scratch[slots[other]] = updated[other]
    for left in range(0, matrix.n_slots[0], WIDTH):
        set_distances(matrix, row, left, load(scratch, left))
    _tighten(matrix, row)


@kernel
def _tighten(matrix: WorkingMatrix, row: int) -> None:
    bound, nearest = search_row(matrix, row, 0, matrix.n_slots[0])
    set_bound(matrix, row, bound, nearest)
