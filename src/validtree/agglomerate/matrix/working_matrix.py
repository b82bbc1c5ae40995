"""A linkage in progress: its clusters, all their distances, and a bound on each row of these.

Clusters stand in the order of their first items, and a union takes the earlier place. A row's bound
covers its entries right of the diagonal.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.matrix.blocked_triangle import (
    cell,
    cell_count,
    copy_rows,
    keep_only,
    line_start,
    read_right,
    strip_of,
    write,
)
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.strided import reduce_min
from validtree.runtime.simd.vector import WIDTH, Vector, broadcast, load, lowest_bit, minimum

_MANY = 256  # with more places than this, `floor` is kept up
_FULLNESS = 0.65  # below this share of live places, closing the gaps pays for itself
_FEW = 32
_SKIP = np.repeat([np.nan, 0.0], WIDTH)  # a window on this hides the first few lanes


class Table(NamedTuple):
    """Indexed by place, unless said otherwise.

    Attributes:
        cells: The distances, laid out as in `strips`.
        bound: No live entry of the row is less, nor equal and left of `near`. NaN if none is left.
        near: The column in which the bound was last seen.
        floor: For each eight places, their least bound.
        gone: 0 where there is a cluster, else NaN: added to a row, it hides the dead entries.
        size: The cluster's number of items.
        node: The cluster's number in the linkage matrix.
        extent: How many places there are, live or not, and how many of these cost a sweep no time.
        kept, moved: Room for closing gaps: each new place's old one, and the reverse.
    """

    cells: Floats
    bound: Floats
    near: Ints
    floor: Floats
    gone: Floats
    size: Floats
    node: Ints
    extent: Ints
    kept: Ints
    moved: Ints


@helper
def new_table(n: int) -> Table:
    """A table of n single items, whose rows `fill_rows` has yet to set."""
    places, cells = strip_of(n) + WIDTH, np.empty(cell_count(n))
    table = Table(
        cells[line_start(cells) :],
        np.empty(places),
        np.empty(places, np.int64),
        np.empty(strip_of(places // WIDTH) + WIDTH),
        np.empty(places),
        np.empty(places),
        np.empty(places, np.int64),
        np.empty(2, np.int64),
        np.empty(places, np.int64),
        np.empty(places + WIDTH, np.int64),
    )
    _begin(table, n)  # which compiles far sooner than `np.zeros`, `np.full` and `np.arange`
    return table


@kernel
def _begin(table: Table, n: int) -> None:
    table.extent[0], table.extent[1] = n, 0
    for place in range(len(table.bound)):
        table.bound[place], table.gone[place] = np.nan, 0.0 if place < n else np.nan
        table.near[place], table.size[place], table.node[place] = 0, 1.0, place
    for strip in range(len(table.floor)):
        table.floor[strip] = np.inf


@kernel
def fill_rows(
    table: Table, top: int, values: Array, offsets: Ints, factor: float, squared: bool
) -> None:
    """Take some rows as `copy_rows` does. Threads may share a table if `top` is a multiple of 8."""
    n = table.extent[0]
    for r in range(0, len(offsets), WIDTH):
        batch = offsets[r : r + WIDTH]
        copy_rows(table.cells, n, top + r, values, batch, factor, squared)
        for row in range(top + r, top + r + len(batch)):
            bound, near = least_in_row(table, row, 0, n)
            set_bound(table, row, bound, near)


@helper
def is_alive(table: Table, place: int) -> bool:
    return bool(table.gone[np.uint64(place)] == 0)


@helper
def is_vacant(table: Table, left: int) -> bool:
    """Whether none of the eight places from `left` is alive."""
    alive: int = load(table.gone, left) == 0
    return alive == 0


@helper
def is_exact(table: Table, row: int) -> bool:
    """Whether the row's bound is still one of its entries."""
    near = table.near[row]
    return is_alive(table, near) and not table.cells[cell(row, near)] > table.bound[row]


@helper
def least_in_row(table: Table, row: int, start: int, stop: int) -> tuple[float, int]:
    """Within some strips, the least live entry right of the diagonal, and its column; or NaN."""
    start = max(start, strip_of(row + 1))
    hidden = max(0, row + 1 - start)
    best, skip = broadcast(np.inf), load(_SKIP, WIDTH - hidden)
    for left in range(start, stop, WIDTH):
        best = minimum(read_right(table.cells, row, left) + load(table.gone, left) + skip, best)
        skip = broadcast(0.0)
    # Two plain passes beat one that keeps track of the column.
    bound, wanted = reduce_min(best), -1 << hidden
    for left in range(start, stop, WIDTH):
        hits = wanted & (load(table.cells, cell(row, left)) + load(table.gone, left) == bound)
        if hits:
            return bound, left + lowest_bit(hits)
        wanted = -1
    return np.nan, row


@helper
def revise(table: Table, place: int, left: int, lanes: Vector) -> None:
    """Set a place's distances to the eight from `left`, and keep the earlier rows' bounds true."""
    write(table.cells, place, left, lanes)
    hits = (lanes <= load(table.bound, left)) & ((1 << max(0, min(WIDTH, place - left))) - 1)
    while hits:
        row = left + lowest_bit(hits)
        value = table.cells[cell(row, place)]
        if value < table.bound[row] or place < table.near[row]:
            set_bound(table, row, value, place)
        hits &= hits - 1


@helper
def set_bound(table: Table, row: int, bound: float, near: int) -> None:
    table.bound[np.uint64(row)], table.near[np.uint64(row)] = bound, near
    if table.extent[0] > _MANY:
        table.floor[np.uint64(row >> 3)] = reduce_min(
            minimum(load(table.bound, strip_of(row)), np.inf)
        )


@helper
def least_row(table: Table) -> int:
    """The first row with the least bound."""
    start, stop = 0, table.extent[0]
    if stop > _MANY:
        start = WIDTH * _first_least(table.floor, 0, (stop + WIDTH - 1) >> 3)
        stop = start + WIDTH
    return _first_least(table.bound, start, stop)


@helper
def _first_least(values: Floats, start: int, stop: int) -> int:
    """The position of the least number, NaN aside. There must be one."""
    best = broadcast(np.inf)
    for left in range(start, stop, WIDTH):
        best = minimum(load(values, left), best)
    smallest, hits = reduce_min(best), 0
    while not hits:
        hits = load(values, start) == smallest
        start += WIDTH
    return start - WIDTH + lowest_bit(hits)


@helper
def take_pair(table: Table, low: int, Z: Floats, step: int) -> int:
    """Record the merge of an exact row and free its later place, which is returned.

    The earlier place's distances and size are then due.
    """
    high: int = table.near[low]
    first, second = table.node[low], table.node[high]
    Z[step, 0], Z[step, 1] = min(first, second), max(first, second)
    Z[step, 2], Z[step, 3] = table.bound[low], table.size[low] + table.size[high]
    table.node[low], table.gone[high] = len(Z) + 1 + step, np.nan
    table.extent[1] += (WIDTH - 1) * is_vacant(table, strip_of(high))
    set_bound(table, high, np.nan, high)
    return high


@helper
def has_gaps(table: Table, n_live: int) -> bool:
    return bool(_FEW < n_live < _FULLNESS * (table.extent[0] - table.extent[1]))


@kernel
def close_gaps(table: Table) -> None:
    """Move the live clusters up, so that no more time goes on dead places."""
    count, extent = 0, table.extent[0]
    for place in range(extent + 1):  # a stale `near` can point just past the end
        table.moved[place] = count
        table.kept[count] = place
        count += is_alive(table, place)
    keep_only(table.cells, table.kept[:count], table.moved[extent + 1 :])
    for place in range(count):
        old = table.kept[place]
        table.size[place], table.node[place] = table.size[old], table.node[old]
        table.bound[place] = table.bound[old]
        table.near[place] = table.moved[table.near[old]]
    for place in range(extent):
        table.gone[place] = 0.0 if place < count else np.nan
        table.bound[place] += table.gone[place]
    for top in range(0, extent, WIDTH):
        set_bound(table, top, table.bound[top], table.near[top])
    table.extent[0], table.extent[1] = count, 0
