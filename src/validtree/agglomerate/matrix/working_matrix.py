"""The working matrix of a linkage: the distances between its clusters, and a bound on each row.

Each cluster has a *slot*, which is its row and its column. Slots are in the order of the clusters'
first items: a union takes the earlier slot, and the later one becomes *inactive*. As in the generic
algorithm of Müllner (2011), each row has a lower bound on its entries right of the diagonal, and a
candidate for its nearest neighbour there.

It takes 4n² bytes. A row's search or update is O(n), and so is finding the least bound.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.lance_williams import updated_distance
from validtree.agglomerate.matrix.blocked_triangle import (
    InputRows,
    block_start,
    copy_rows,
    keep_only,
    new_triangle,
    position,
    read,
    read_right,
    write,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_min
from validtree.runtime.simd.vector import WIDTH, Vector, broadcast, load, lowest_bit, minimum

_BLOCK_BOUNDS_FROM = 256  # slots; with fewer, scanning all the bounds is quicker
_COMPACT_BELOW = 0.65  # the share of active slots at which compaction pays for itself
_COMPACT_FROM = 32  # active slots
_LANE_MASKS = np.repeat([np.nan, 0.0], WIDTH)  # adding the window from 8 − k hides the first k


class WorkingMatrix(NamedTuple):
    """A linkage in progress. Arrays have an entry for each slot, and padding, unless noted.

    Attributes:
        distances: A blocked triangle.
        bound: No active entry of the row is less, nor equal and left of `candidate`. NaN if the
            row has none.
        candidate: The column in which the bound was last seen.
        block_bound: For each block of eight slots, their least bound.
        mask: 0 for an active slot, else NaN. Added to a row, it hides the inactive entries.
        size: The cluster's number of items.
        node: The cluster's number in the linkage matrix.
        n_slots: (1,) The number of slots, active or not.
        n_skipped: (1,) How many of those cost no time, since their whole block is inactive.
        old_slot, new_slot: Scratch for `compact`.
    """

    distances: Floats
    bound: Floats
    candidate: Ints
    block_bound: Floats
    mask: Floats
    size: Floats
    node: Ints
    n_slots: Ints
    n_skipped: Ints
    old_slot: Ints
    new_slot: Ints


def new_matrix(n: int) -> WorkingMatrix:
    """Return a matrix of n single items, whose distances `fill_rows` has yet to set."""
    padded = block_start(n) + WIDTH
    matrix = WorkingMatrix(
        distances=new_triangle(n),
        bound=np.empty(padded),
        candidate=np.empty(padded, np.int64),
        block_bound=np.empty(block_start(padded // WIDTH) + WIDTH),
        mask=np.empty(padded),
        size=np.empty(padded),
        node=np.empty(padded, np.int64),
        n_slots=np.empty(1, np.int64),
        n_skipped=np.empty(1, np.int64),
        old_slot=np.empty(padded, np.int64),
        new_slot=np.empty(padded + WIDTH, np.int64),
    )
    reset(matrix, n)
    return matrix


@kernel
def reset(matrix: WorkingMatrix, n: int) -> None:
    """Make the first n slots single items again."""
    matrix.n_slots[0], matrix.n_skipped[0] = n, 0
    for slot in range(len(matrix.bound)):
        matrix.bound[slot], matrix.mask[slot] = np.nan, 0.0 if slot < n else np.nan
        matrix.candidate[slot], matrix.size[slot], matrix.node[slot] = 0, 1.0, slot
    for block in range(len(matrix.block_bound)):
        matrix.block_bound[block] = np.inf


@kernel
def fill_rows(matrix: WorkingMatrix, rows: InputRows) -> None:
    """Copy in rows from a block's start on, and set their bounds. Threads may fill other rows."""
    n, bottom = matrix.n_slots[0], rows.top + len(rows.offsets)
    for start in range(rows.top, bottom, WIDTH):
        stop = min(start + WIDTH, bottom)
        copy_rows(matrix.distances, n, rows, start, stop)
        for row in range(start, stop):
            bound, nearest = search_row(matrix, row, 0, n)
            set_bound(matrix, row, bound, nearest)


@helper
def is_active(matrix: WorkingMatrix, slot: int) -> bool:
    """Return whether a slot holds a cluster."""
    return bool(matrix.mask[np.uint64(slot)] == 0)


@helper
def _is_inactive_block(matrix: WorkingMatrix, left: int) -> bool:
    active_lanes: int = load(matrix.mask, left) == 0
    return active_lanes == 0


@helper
def is_tight(matrix: WorkingMatrix, row: int) -> bool:
    """Return whether the row's bound is still its distance to its candidate."""
    column, bound = matrix.candidate[row], matrix.bound[row]
    return is_active(matrix, column) and not matrix.distances[position(row, column)] > bound


@helper
def search_row(matrix: WorkingMatrix, row: int, start: int, stop: int) -> tuple[float, int]:
    """Return the least active entry right of the diagonal, or NaN, and its first column.

    Only the blocks from column `start` to `stop` are searched.
    """
    distances, mask = matrix.distances, matrix.mask
    start = max(start, block_start(row + 1))
    n_hidden = max(0, row + 1 - start)
    best, hidden = broadcast(np.inf), load(_LANE_MASKS, WIDTH - n_hidden)
    for left in range(start, stop, WIDTH):
        best = minimum(read_right(distances, row, left) + load(mask, left) + hidden, best)
        hidden = broadcast(0.0)
    # Two plain passes beat one that keeps track of the column.
    least, wanted = reduce_min(best), -1 << n_hidden
    for left in range(start, stop, WIDTH):
        hits = wanted & (load(distances, position(row, left)) + load(mask, left) == least)
        if hits:
            return least, left + lowest_bit(hits)
        wanted = -1
    return np.nan, row


@kernel
def sweep_row(
    matrix: WorkingMatrix, method: int, row: int, absorbed: int, start: int, stop: int
) -> tuple[float, int]:
    """Update a row for a merge at its bound, and then return `search_row`, over these columns.

    `absorbed` is the other slot of the merge, or the row itself for a search alone.
    """
    if absorbed != row:
        d12, n1, n2 = matrix.bound[row], matrix.size[row], matrix.size[absorbed]
        for left in range(start, stop, WIDTH):
            if _is_inactive_block(matrix, left):
                continue
            d13, d23 = read(matrix.distances, row, left), read(matrix.distances, absorbed, left)
            updated = updated_distance(method, d12, d13, d23, n1, n2, load(matrix.size, left))
            set_distances(matrix, row, left, updated)
    return search_row(matrix, row, start, stop)


@helper
def set_distances(matrix: WorkingMatrix, slot: int, left: int, lanes: Vector) -> None:
    """Set a slot's distances to the block from `left`, and lower the earlier rows' bounds."""
    write(matrix.distances, slot, left, lanes)
    hits = (lanes <= load(matrix.bound, left)) & ((1 << max(0, min(WIDTH, slot - left))) - 1)
    while hits:
        row = left + lowest_bit(hits)
        value = matrix.distances[position(row, slot)]
        if value < matrix.bound[row] or slot < matrix.candidate[row]:
            set_bound(matrix, row, value, slot)
        hits &= hits - 1


@helper
def set_bound(matrix: WorkingMatrix, row: int, bound: float, candidate: int) -> None:
    """Set a row's bound and candidate, and the bound of its block."""
    matrix.bound[np.uint64(row)], matrix.candidate[np.uint64(row)] = bound, candidate
    if matrix.n_slots[0] > _BLOCK_BOUNDS_FROM:
        bounds = minimum(load(matrix.bound, block_start(row)), np.inf)
        matrix.block_bound[np.uint64(row >> 3)] = reduce_min(bounds)


@helper
def row_of_least_bound(matrix: WorkingMatrix) -> int:
    """Return the first row with the least bound."""
    start, stop = 0, matrix.n_slots[0]
    if stop > _BLOCK_BOUNDS_FROM:
        start = WIDTH * _nanargmin(matrix.block_bound, 0, (stop + WIDTH - 1) >> 3)
        stop = start + WIDTH
    return _nanargmin(matrix.bound, start, stop)


@helper
def _nanargmin(values: Floats, start: int, stop: int) -> int:
    """Return the first position of the least number in a range, which must hold one."""
    best = broadcast(np.inf)
    for left in range(start, stop, WIDTH):
        best = minimum(load(values, left), best)
    least, hits = reduce_min(best), 0
    while not hits:
        hits = load(values, start) == least
        start += WIDTH
    return start - WIDTH + lowest_bit(hits)


@helper
def record_merge(matrix: WorkingMatrix, row: int, Z: Floats, step: int) -> int:
    """Write a tight row's merge with its candidate to `Z[step]`; deactivate and return that slot.

    The caller then updates the row's distances and its size.
    """
    absorbed: int = matrix.candidate[row]
    first, second = matrix.node[row], matrix.node[absorbed]
    Z[step, 0], Z[step, 1] = min(first, second), max(first, second)
    Z[step, 2], Z[step, 3] = matrix.bound[row], matrix.size[row] + matrix.size[absorbed]
    matrix.node[row], matrix.mask[absorbed] = len(Z) + 1 + step, np.nan
    matrix.n_skipped[0] += (WIDTH - 1) * _is_inactive_block(matrix, block_start(absorbed))
    set_bound(matrix, absorbed, np.nan, absorbed)
    return absorbed


@helper
def needs_compaction(matrix: WorkingMatrix, n_active: int) -> bool:
    """Return whether so many slots are inactive that `compact` pays."""
    n_visited = matrix.n_slots[0] - matrix.n_skipped[0]
    return bool(_COMPACT_FROM < n_active < _COMPACT_BELOW * n_visited)


@helper
def compact(matrix: WorkingMatrix) -> None:
    """Move the clusters to the first slots, in order, and drop the inactive ones."""
    n_active, n_slots = 0, matrix.n_slots[0]
    for slot in range(n_slots + 1):  # a stale candidate can point just past the end
        matrix.new_slot[slot] = n_active
        matrix.old_slot[n_active] = slot
        n_active += is_active(matrix, slot)
    keep_only(matrix.distances, matrix.old_slot[:n_active], matrix.new_slot[n_slots + 1 :])
    for slot in range(n_active):
        old = matrix.old_slot[slot]
        matrix.size[slot], matrix.node[slot] = matrix.size[old], matrix.node[old]
        matrix.bound[slot] = matrix.bound[old]
        matrix.candidate[slot] = matrix.new_slot[matrix.candidate[old]]
    for slot in range(n_slots):
        matrix.mask[slot] = 0.0 if slot < n_active else np.nan
        matrix.bound[slot] += matrix.mask[slot]
    for left in range(0, n_slots, WIDTH):  # for the blocks' bounds
        set_bound(matrix, left, matrix.bound[left], matrix.candidate[left])
    matrix.n_slots[0], matrix.n_skipped[0] = n_active, 0
