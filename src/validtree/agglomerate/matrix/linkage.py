"""Linkage on the full matrix of distances: any data, and any rule."""

from collections.abc import Callable
from math import frexp

import numpy as np

from validtree.agglomerate.lance_williams import is_geometric, is_reducible
from validtree.agglomerate.matrix.blocked_triangle import cell, cell_count, read, strip_of
from validtree.agglomerate.matrix.generic import SHARED_FROM, assist, merge_all, new_crew, sweep
from validtree.agglomerate.matrix.nn_chain import Chain, closes, new_chain, tip_of
from validtree.agglomerate.matrix.working_matrix import (
    Table,
    close_gaps,
    fill_rows,
    has_gaps,
    is_alive,
    is_exact,
    least_in_row,
    least_row,
    new_table,
    revise,
    set_bound,
    take_pair,
)
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log, record
from validtree.data.base import Source, rows_per_tile
from validtree.data.dense import DenseMatrix
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import (
    progress_bar,
    run_all,
    run_spans,
    thread_count,
    usable_cores,
)
from validtree.runtime.simd.vector import WIDTH, load, store

Update = Callable[[float, Floats, Floats, float, float, Floats], Floats]
"""A rule applied to every third cluster at once: `(d12, d13, d23, n1, n2, n3)`."""

_ENTRIES_PER_CALL = 2**24
_SWEEPS_PER_ITEM = 8  # ordinary data takes five at most
_LARGEST_CREW = 4  # enough to use all that the memory can deliver


def merge_by_method(source: Source, method: int) -> Floats:
    """The linkage matrix under a built-in rule, with dissimilarities for heights."""
    squared = is_geometric(method)
    scale = _unit_scale(source) if squared else 1.0
    Z = _by_bounds(_table(source, scale, squared), method)
    if Z is None:
        Z = linkage_along(cheapest_first(_by_chain(_table(source, scale, squared), method)))
    if squared:
        Z[:, 2] = np.sqrt(Z[:, 2]) / scale
        _check_squares(Z, source)
    return Z


def merge_by_chain(source: Source, method: int, size: Ints) -> MergeLog:
    """The merges of clusters of these sizes, under a rule that is not geometric.

    This runs longer than `merge_by_method`, and compiles seconds sooner.
    """
    table = _table(source, 1.0, False)
    table.size[: len(size)] = size
    return _by_chain(table, method)


def merge_by_rule(source: Source, update: Update) -> Floats:
    """The linkage matrix under a rule that takes and returns dissimilarities."""
    n = source.n_items
    table, Z = _table(source, 1.0, False), np.empty((n - 1, 4))
    places, (d13, d23, n3) = np.empty(n, np.int64), np.zeros((3, len(table.size)))
    with progress_bar("Linkage", n - 1) as bar:
        for step in range(n - 1):
            low, n1, n2 = _begin_merge(table, Z, step, places, d13, d23, n3)
            rest = n - 2 - step
            values = update(Z[step, 2], d13[:rest], d23[:rest], n1, n2, n3[:rest])
            _end_merge(table, low, places, values, d13)
            bar.advance()
    return Z


def _by_bounds(table: Table, method: int) -> Floats | None:
    """`None` once merges outdate so many bounds that a chain, if the rule allows one, is sooner."""
    n = table.extent[0]
    Z, step, spent = np.empty((n - 1, 4)), 0, 0
    with progress_bar("Linkage", n - 1) as bar:
        while step < n - 1:
            if is_reducible(method) and spent > _SWEEPS_PER_ITEM * (n + step):
                return None
            sweeps = min(n, 1 + _ENTRIES_PER_CALL // table.extent[0])
            before, step = step, _sweep_together(table, method, Z, step, sweeps)
            spent += sweeps
            bar.advance(step - before)
    return Z


def _sweep_together(table: Table, method: int, Z: Floats, step: int, sweeps: int) -> int:
    def work(rank: int) -> int | None:
        return assist(table, crew) if rank else merge_all(table, crew, Z, step, sweeps)

    threads = min(thread_count(), usable_cores(), _LARGEST_CREW)
    threads = threads if table.extent[0] > SHARED_FROM else 1
    crew = new_crew(method, threads > 1)
    return run_all(work, range(threads))[0] or 0


def _by_chain(table: Table, method: int) -> MergeLog:
    """Quadratic time at worst, but each search reads a column too. Places stay those of items."""
    n = table.extent[0]
    chain, log = new_chain(n), new_log(method, n)
    with progress_bar("Linkage", n - 1) as bar:
        while (before := log.done[0]) < n - 1:
            _follow(table, chain, log, 1 + _ENTRIES_PER_CALL // n)
            bar.advance(log.done[0] - before)
    return log


def _unit_scale(source: Source) -> float:
    """A power of two that keeps squares in range, from 1e-200 to 1e90 of the first row's top."""
    first_row = source.tile(np.arange(1), np.arange(1, source.n_items))
    return 2.0 ** min(1000, 200 - frexp(first_row.max(initial=0.0))[1])


def _check_squares(Z: Floats, source: Source) -> None:
    """One that overflowed shows in some height, and one that vanished in that of two items."""
    of_items = Z[Z[:, 1] < source.n_items]
    given = source.pairs(*of_items[:, :2].T.astype(np.int64))
    if not (np.isfinite(Z[:, 2]).all() and (abs(of_items[:, 2] - given) <= 1e-9 * given).all()):
        raise InputError(
            "Ward, centroid and median linkage need finite distances within a range that can "
            "be squared. Single, complete, average and weighted linkage take any."
        )


def _table(source: Source, scale: float, squared: bool) -> Table:
    n = source.n_items
    require_memory(
        8 * cell_count(n),
        f"This linkage of {n:,} items works on all their distances, and",
        "Single linkage and finest need no such matrix, nor do Ward, centroid and median linkage "
        "of points, or complete and average linkage of a sparse matrix. Otherwise, work on a "
        "sample of the items.",
    )
    table = new_table(n)

    def fill(start: int, stop: int) -> None:
        if isinstance(source, DenseMatrix):
            values, offsets, sign = source.values, source.offsets[start:stop], source.sign
        else:
            values, sign = source.tile(np.arange(start, stop), np.arange(start, n)).ravel(), 1.0
            offsets = (n - start) * np.arange(stop - start) - start
        fill_rows(table, start, frozen(values), offsets.copy(), sign * scale, squared)

    run_spans(fill, n, strip_of(2 * rows_per_tile(source, n)), title="Distances")
    return table


@kernel
def _follow(table: Table, chain: Chain, log: MergeLog, searches: int) -> None:
    while searches and log.done[0] < len(log.cost):
        tip, searches = tip_of(chain, 0), searches - 1
        least, near = least_in_row(table, tip, 0, table.extent[0])
        for place in range(tip - 1, -1, -1):
            if is_alive(table, place) and not table.cells[cell(place, tip)] > least:
                least, near = table.cells[cell(place, tip)], place
        if closes(chain, near):
            low, high = min(tip, near), max(tip, near)
            record(log, low, high, least)
            table.bound[low], table.gone[high] = least, np.nan
            sweep(table, log.method, low, high, 0, table.extent[0])
            table.size[low] += table.size[high]


@kernel
def _begin_merge(
    table: Table,
    Z: Floats,
    step: int,
    places: Ints,
    d13: Floats,
    d23: Floats,
    n3: Floats,
) -> tuple[int, float, float]:
    """Take the next pair, and list the other clusters; return the union's place, n1 and n2."""
    if has_gaps(table, len(Z) + 1 - step):
        close_gaps(table)
    low = least_row(table)
    while not is_exact(table, low):
        _search(table, low)
        low = least_row(table)
    high = take_pair(table, low, Z, step)
    for left in range(0, table.extent[0], WIDTH):
        store(d13, left, read(table.cells, low, left))
        store(d23, left, read(table.cells, high, left))
    count = 0
    for place in range(table.extent[0]):
        places[count], n3[count] = place, table.size[place]
        d13[count], d23[count] = d13[place], d23[place]
        count += is_alive(table, place) & (place != low)
    n1, table.size[low] = table.size[low], Z[step, 3]
    return low, n1, table.size[high]


@kernel
def _end_merge(table: Table, low: int, places: Ints, values: Floats, row: Floats) -> None:
    for k in range(len(values)):
        row[places[k]] = values[k]
    for left in range(0, table.extent[0], WIDTH):
        revise(table, low, left, load(row, left))
    _search(table, low)


@kernel
def _search(table: Table, row: int) -> None:
    bound, near = least_in_row(table, row, 0, table.extent[0])
    set_bound(table, row, bound, near)
