"""Merging a table's closest pair, again and again.

A row is searched only once its bound is the least of all and has gone out of date, as in the
generic algorithm of Müllner (2011), which assumes nothing about the rule. Searches and merges are
limited by what one core can fetch from memory, so long ones are shared out through a `desk`.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.lance_williams import updated_distance
from validtree.agglomerate.matrix.blocked_triangle import read, strip_of
from validtree.agglomerate.matrix.spin_barrier import (
    PATIENCE,
    await_parts,
    close,
    finish_part,
    has_parts,
    is_open,
    new_desk,
    post,
    take_part,
)
from validtree.agglomerate.matrix.working_matrix import (
    Table,
    close_gaps,
    has_gaps,
    is_exact,
    is_vacant,
    least_in_row,
    least_row,
    revise,
    set_bound,
    take_pair,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import WIDTH, load

SHARED_FROM = 2048
"""A sweep over fewer places is not worth sharing."""

_SEARCH_PARTS, _MERGE_PARTS = 2, 4


class Crew(NamedTuple):
    """What threads share: the posted sweep's `(row, joined, start, parts)`, and its results."""

    method: int
    desk: Ints
    sweep: Ints
    finds: Floats


@helper
def new_crew(method: int, shared: bool) -> Crew:
    return Crew(method, new_desk(shared), np.empty(4, np.int64), np.empty((_MERGE_PARTS, 2)))


@kernel
def merge_all(table: Table, crew: Crew, Z: Floats, step: int, sweeps: int) -> int:
    """Work out the linkage matrix from row `step` on, for so many sweeps; return the next row.

    A sweep makes a row's bound exact, after merging `joined` into it unless that is the row itself.
    """
    while step < len(Z) and sweeps:
        if has_gaps(table, len(Z) + 1 - step):
            close_gaps(table)
        row, sweeps = least_row(table), sweeps - 1
        joined = take_pair(table, row, Z, step) if is_exact(table, row) else row
        start = strip_of(row) if joined == row else 0
        if table.extent[0] - start < SHARED_FROM or not is_open(crew.desk):
            bound, near = sweep(table, crew.method, row, joined, start, table.extent[0])
        else:
            parts = _SEARCH_PARTS if joined == row else _MERGE_PARTS
            crew.sweep[0], crew.sweep[1], crew.sweep[2], crew.sweep[3] = row, joined, start, parts
            post(crew.desk, parts)
            _take_parts(table, crew)
            bound, near = _best_find(crew, parts)
        set_bound(table, row, bound, near)
        if joined != row:
            table.size[row], step = Z[step, 3], step + 1
    close(crew.desk)
    return step


@kernel
def assist(table: Table, crew: Crew) -> None:
    """Help another thread's `merge_all` until it ends, or falls silent.

    Silence may mean that both threads are on one core, where waiting would take the other's time.
    """
    looks = 0
    while is_open(crew.desk) and looks < PATIENCE:
        looks = 0 if has_parts(crew.desk) else looks + 1
        if looks == 0:
            _take_parts(table, crew)
    close(crew.desk)


@helper
def _best_find(crew: Crew, parts: int) -> tuple[float, int]:
    await_parts(crew.desk)
    best = 0
    for part in range(1, parts):
        if crew.finds[part, 0] < crew.finds[best, 0] or np.isnan(crew.finds[best, 0]):
            best = part
    return crew.finds[best, 0], int(crew.finds[best, 1])


@kernel
def _take_parts(table: Table, crew: Crew) -> None:
    while True:
        left_over = take_part(crew.desk)
        if left_over < 0:
            return
        row, joined, start, parts = crew.sweep
        part = parts - 1 - left_over  # the first parts lie in columns, and take longest
        width = strip_of((table.extent[0] - start) // parts) + WIDTH
        first, stop = start + part * width, min(start + (part + 1) * width, table.extent[0])
        found = sweep(table, crew.method, row, joined, first, stop)
        crew.finds[part, 0], crew.finds[part, 1] = found
        finish_part(crew.desk)


@kernel
def sweep(
    table: Table, method: int, row: int, joined: int, start: int, stop: int
) -> tuple[float, int]:
    """Within some strips: merge `joined` into the row, at its bound, and search the row."""
    if joined != row:
        d12, n1, n2 = table.bound[row], table.size[row], table.size[joined]
        for left in range(start, stop, WIDTH):
            if is_vacant(table, left):
                continue
            d13, d23 = read(table.cells, row, left), read(table.cells, joined, left)
            revise(
                table,
                row,
                left,
                updated_distance(method, d12, d13, d23, n1, n2, load(table.size, left)),
            )
    return least_in_row(table, row, start, stop)
