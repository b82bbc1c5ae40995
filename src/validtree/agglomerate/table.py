"""The clusters of a linkage in progress, with all their distances, and the search for the next pair.

Clusters stand in the order of their first items, and a union takes the earlier place. Each row keeps
a lower bound on its entries, and the column where that was last seen; the row is searched again only
once its bound is the least of all (Müllner, "Modern hierarchical, agglomerative clustering
algorithms", 2011). That assumes nothing about the rule.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.formulas import updated
from validtree.agglomerate.strips import (
    cell,
    cell_count,
    copy_rows,
    keep_only,
    line_start,
    read,
    strip_of,
    write,
)
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, Lanes, least, load, lowest_bit

_FULLNESS = 0.7  # below this share of live places, closing the gaps pays for itself
_FEW = 16


class Table(NamedTuple):
    """Indexed by place, unless said otherwise.

    Attributes:
        cells: The distances, laid out as in `strips`.
        bound: No live entry of the row is less, nor equal and left of `near`. NaN if there is none.
        near: The column in which the bound was last seen.
        floor: For each eight places, their least bound.
        alive: For each eight places, a bit mask of those that hold a cluster.
        size: The cluster's number of items.
        node: The cluster's number in the linkage matrix.
        extent: One number: how many places there are, live or not.
        kept, moved: Room for closing gaps: each new place's old one, and the reverse.
    """

    cells: Floats
    bound: Floats
    near: Ints
    floor: Floats
    alive: Ints
    size: Floats
    node: Ints
    extent: Ints
    kept: Ints
    moved: Ints


@helper
def new_table(n: int) -> Table:
    """A table of n single items, whose rows `fill_rows` has yet to set."""
    places, cells = strip_of(n) + WIDTH, np.empty(cell_count(n))
    alive = np.full(places // WIDTH, 2**WIDTH - 1)
    alive[-1] = 2 ** (n % WIDTH) - 1
    return Table(
        cells[line_start(cells) :],
        np.full(places, np.nan),
        np.zeros(places, np.int64),
        np.full(strip_of(len(alive)) + WIDTH, np.nan),
        alive,
        np.ones(places),
        np.arange(places),
        np.full(1, n),
        np.empty(places, np.int64),
        np.empty(places + WIDTH, np.int64),
    )


@kernel
def fill_rows(
    table: Table, top: int, values: Array, offsets: Ints, factor: float, squared: bool
) -> None:
    """Take some rows as `copy_rows` does. Threads may share a table if `top` is a multiple of 8."""
    for r in range(0, len(offsets), WIDTH):
        batch = offsets[r : r + WIDTH]
        copy_rows(table.cells, table.extent[0], top + r, values, batch, factor, squared)
        for row in range(top + r, top + r + len(batch)):
            search_row(table, row)


@kernel
def merge_all(table: Table, method: int, Z: Floats, start: int, stop: int) -> None:
    """Work out rows `start` to `stop` of the linkage matrix under a built-in rule."""
    for step in range(start, stop):
        low, high = take_closest_pair(table, Z, step)
        d12, n1, n2 = Z[step, 2], table.size[low], table.size[high]
        for left in range(0, table.extent[0], WIDTH):  # dead places too, which spares a branch
            d13, d23 = read(table.cells, low, left), read(table.cells, high, left)
            revise(table, low, left, updated(method, d12, d13, d23, n1, n2, load(table.size, left)))
        table.size[low] = Z[step, 3]
        search_row(table, low)


@helper
def take_closest_pair(table: Table, Z: Floats, step: int) -> tuple[int, int]:
    """Record the next merge and free its later place. The earlier one's distances are then due."""
    if _FEW < len(Z) + 1 - step < _FULLNESS * table.extent[0]:
        _close_gaps(table)
    while True:
        low = _least_row(table)
        high = table.near[low]
        if is_alive(table, high) and not table.cells[cell(low, high)] > table.bound[low]:
            break
        search_row(table, low)
    first, second = table.node[low], table.node[high]
    Z[step, 0], Z[step, 1] = min(first, second), max(first, second)
    Z[step, 2], Z[step, 3] = table.bound[low], table.size[low] + table.size[high]
    table.node[low] = len(Z) + 1 + step
    table.alive[high >> 3] &= ~(1 << (high & 7))
    _set_bound(table, high, np.nan, high)
    return low, high


@helper
def is_alive(table: Table, place: int) -> bool:
    return bool(table.alive[np.uint64(place >> 3)] >> (place & 7) & 1)


@kernel
def search_row(table: Table, row: int) -> None:
    """Make a row's bound exact."""
    best, near = np.inf, row
    wanted = -1 << ((row + 1) & 7)
    for left in range(strip_of(row + 1), table.extent[0], WIDTH):
        at, live = cell(row, left), table.alive[np.uint64(left >> 3)] & wanted
        hits = live if near == row else live & (read(table.cells, row, left) < best)
        while hits:
            lane = lowest_bit(hits)
            value = table.cells[np.uint64(at + lane)]
            near = left + lane if (value < best) | (near == row) else near
            best = least(value, best)
            hits &= hits - 1
        wanted = -1
    _set_bound(table, row, best if near > row else np.nan, near)


@helper
def revise(table: Table, place: int, left: int, lanes: Lanes) -> None:
    """Set a place's distances to the eight from `left`, and keep the earlier rows' bounds true."""
    write(table.cells, place, left, lanes)
    hits = lanes <= load(table.bound, left) if left < place else 0
    while hits:
        row = left + lowest_bit(hits)
        if row < place and (table.cells[cell(row, place)], place) < (
            table.bound[row],
            table.near[row],
        ):
            _set_bound(table, row, table.cells[cell(row, place)], place)
        hits &= hits - 1


@helper
def _set_bound(table: Table, row: int, bound: float, near: int) -> None:
    table.bound[np.uint64(row)], table.near[np.uint64(row)] = bound, near
    table.floor[np.uint64(row >> 3)] = _least_of_eight(table.bound, strip_of(row))


@helper
def _least_of_eight(values: Floats, start: int) -> float:
    """NaN is passed over; eight of them give infinity."""
    lowest = np.inf
    for lane in range(WIDTH):
        lowest = least(values[np.uint64(start + lane)], lowest)
    return lowest


@helper
def _least_row(table: Table) -> int:
    """The first row with the least bound."""
    groups, lowest = (table.extent[0] + WIDTH - 1) >> 3, np.inf
    for start in range(0, groups, WIDTH):
        if load(table.floor, start) < lowest:
            lowest = _least_of_eight(table.floor, start)
    for start in range(0, groups, WIDTH):
        found = load(table.floor, start) == lowest
        while found:
            top = WIDTH * (start + lowest_bit(found))
            rows = load(table.bound, top) == lowest
            if rows:
                return top + lowest_bit(rows)
            found &= found - 1
    return 0


@kernel
def _close_gaps(table: Table) -> None:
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
    for place in range(count, extent):
        table.bound[place] = np.nan
    for left in range(0, extent, WIDTH):
        table.alive[left >> 3] = (1 << max(0, min(WIDTH, count - left))) - 1
        table.floor[left >> 3] = _least_of_eight(table.bound, left)
    table.extent[0] = count
