"""Merging a table's closest pair, again and again.

A row is searched only once its bound is the least of all and has gone out of date, as in the
generic algorithm of Müllner (2011), which assumes nothing about the rule. Searches and merges are
limited by what one core can fetch from memory, so long ones are shared out through a `desk`.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.desk import (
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
from validtree.agglomerate.formulas import updated
from validtree.agglomerate.strips import read, strip_of
from validtree.agglomerate.table import (
    Table,
    close_gaps,
    is_exact,
    least_in_row,
    least_row,
    revise,
    set_bound,
)
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, load

SHARED_FROM = 2048
"""A sweep over fewer places is not worth sharing."""

_FULLNESS = 0.65  # below this share of live places, closing the gaps pays for itself
_FEW = 32
_SEARCH_PARTS, _MERGE_PARTS = 2, 4


class Crew(NamedTuple):
    """What threads share: the posted sweep's `(row, joined, start, parts)`, and its results."""

    method: int
    desk: Ints
    sweep: Ints
    finds: Floats


@helper
def new_crew(method: int, shared: bool) -> Crew:
    return Crew(method, new_desk(shared), np.zeros(4, np.int64), np.empty((_MERGE_PARTS, 2)))


@kernel
def merge_all(table: Table, crew: Crew, Z: Floats, start: int, stop: int) -> None:
    """Work out rows `start` to `stop` of the linkage matrix under a built-in rule."""
    for step in range(start, stop):
        low, high = take_closest_pair(table, crew, Z, step)
        _sweep(table, crew, low, high)
        table.size[low] = Z[step, 3]
    close(crew.desk)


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
def take_closest_pair(table: Table, crew: Crew, Z: Floats, step: int) -> tuple[int, int]:
    """Record the next merge and free its later place. The earlier one's distances are then due."""
    if _FEW < len(Z) + 1 - step < _FULLNESS * table.extent[0]:
        close_gaps(table)
    low = least_row(table)
    while not is_exact(table, low):
        _sweep(table, crew, low, low)
        low = least_row(table)
    high = table.near[low]
    first, second = table.node[low], table.node[high]
    Z[step, 0], Z[step, 1] = min(first, second), max(first, second)
    Z[step, 2], Z[step, 3] = table.bound[low], table.size[low] + table.size[high]
    table.node[low], table.gone[high] = len(Z) + 1 + step, np.nan
    set_bound(table, high, np.nan, high)
    return low, high


@kernel
def _sweep(table: Table, crew: Crew, row: int, joined: int) -> None:
    """Make a row's bound exact, after merging `joined` into it unless that is the row itself."""
    start = strip_of(row) if joined == row else 0
    if table.extent[0] - start < SHARED_FROM or not is_open(crew.desk):
        bound, near = _sweep_part(table, crew.method, row, joined, start, table.extent[0])
    else:
        bound, near = _sweep_together(table, crew, row, joined, start)
    set_bound(table, row, bound, near)


@kernel
def _sweep_together(
    table: Table, crew: Crew, row: int, joined: int, start: int
) -> tuple[float, int]:
    parts = _SEARCH_PARTS if joined == row else _MERGE_PARTS
    crew.sweep[0], crew.sweep[1], crew.sweep[2], crew.sweep[3] = row, joined, start, parts
    post(crew.desk, parts)
    _take_parts(table, crew)
    await_parts(crew.desk)
    bound, near = np.nan, row
    for part in range(parts):
        if crew.finds[part, 0] < bound or np.isnan(bound):
            bound, near = crew.finds[part, 0], int(crew.finds[part, 1])
    return bound, near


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
        found = _sweep_part(table, crew.method, row, joined, first, stop)
        crew.finds[part, 0], crew.finds[part, 1] = found
        finish_part(crew.desk)


@kernel
def _sweep_part(
    table: Table, method: int, row: int, joined: int, start: int, stop: int
) -> tuple[float, int]:
    if joined != row:
        d12, n1, n2 = table.bound[row], table.size[row], table.size[joined]
        for left in range(start, stop, WIDTH):  # dead places too, which spares a branch
            d13, d23 = read(table.cells, row, left), read(table.cells, joined, left)
            revise(table, row, left, updated(method, d12, d13, d23, n1, n2, load(table.size, left)))
    return least_in_row(table, row, start, stop)
