"""Linkage on the full matrix of distances: any data, and any rule."""

from collections.abc import Callable
from math import frexp

import numpy as np

from validtree.agglomerate.formulas import is_geometric
from validtree.agglomerate.merging import (
    SHARED_FROM,
    Crew,
    assist,
    merge_all,
    new_crew,
    take_closest_pair,
)
from validtree.agglomerate.strips import cell_count, read, strip_of
from validtree.agglomerate.table import (
    Table,
    fill_rows,
    is_alive,
    least_in_row,
    new_table,
    revise,
    set_bound,
)
from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.dense import DenseMatrix
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel
from validtree.runtime.lanes import WIDTH, load, store
from validtree.runtime.memory import require_memory
from validtree.runtime.workers import (
    progress_bar,
    run_all,
    run_spans,
    spans,
    thread_count,
    usable_cores,
)

Update = Callable[[float, Floats, Floats, float, float, Floats], Floats]
"""A rule applied to every third cluster at once: `(d12, d13, d23, n1, n2, n3)`."""

_ENTRIES_PER_CALL = 2**22
_LARGEST_CREW = 4  # enough to use all that the memory can deliver


def merge_by_method(data: Data, method: int) -> Floats:
    """The linkage matrix under a built-in rule, with dissimilarities for heights."""
    n, squared = data.n_items, is_geometric(method)
    scale = _unit_scale(data.source) if squared else 1.0
    table, Z = _table(data.source, scale, squared), np.empty((n - 1, 4))
    with progress_bar("Linkage", n - 1) as bar:
        for start, stop in spans(n - 1, max(1, _ENTRIES_PER_CALL // n)):
            _merge_span(table, method, Z, start, stop)
            bar.advance(stop - start)
    if squared:
        if not np.isfinite(Z[:, 2]).all():
            raise InputError(
                "Ward, centroid and median linkage need finite distances within a range that can "
                "be squared. Single, complete, average and weighted linkage take any."
            )
        Z[:, 2] = np.sqrt(Z[:, 2]) / scale
    return Z


def merge_by_rule(data: Data, update: Update) -> Floats:
    """The same under a rule that takes and returns dissimilarities."""
    n = data.n_items
    table, Z = _table(data.source, 1.0, False), np.empty((n - 1, 4))
    crew = new_crew(0, False)  # for searches only, so its method plays no part
    places, (d13, d23, n3) = np.empty(n, np.int64), np.zeros((3, len(table.size)))
    with progress_bar("Linkage", n - 1) as bar:
        for step in range(n - 1):
            low, n1, n2 = _begin_merge(table, crew, Z, step, places, d13, d23, n3)
            rest = n - 2 - step
            values = update(Z[step, 2], d13[:rest], d23[:rest], n1, n2, n3[:rest])
            _end_merge(table, low, places, values, d13)
            bar.advance()
    return Z


def _merge_span(table: Table, method: int, Z: Floats, start: int, stop: int) -> None:
    def work(rank: int) -> None:
        if rank == 0:
            merge_all(table, crew, Z, start, stop)
        else:
            assist(table, crew)

    threads = min(thread_count(), usable_cores(), _LARGEST_CREW)
    threads = threads if table.extent[0] > SHARED_FROM else 1
    crew = new_crew(method, threads > 1)
    run_all(work, range(threads))


def _unit_scale(source: Source) -> float:
    """A power of two that brings the distances near 1, so that their squares stay in range."""
    first_row = source.tile(np.arange(1), np.arange(1, source.n_items))
    return 2.0 ** -max(-1000, frexp(first_row.max(initial=0.0))[1])


def _table(source: Source, scale: float, squared: bool) -> Table:
    n = source.n_items
    require_memory(
        8 * cell_count(n),
        f"This linkage of {n:,} items works on all their distances, and",
        "Single linkage and finest need no such matrix, nor do Ward, centroid and median linkage "
        "of points. Otherwise, work on a sample of the items.",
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
def _begin_merge(
    table: Table,
    crew: Crew,
    Z: Floats,
    step: int,
    places: Ints,
    d13: Floats,
    d23: Floats,
    n3: Floats,
) -> tuple[int, float, float]:
    """Take the next pair, and list the other clusters; return the union's place, n1 and n2."""
    low, high = take_closest_pair(table, crew, Z, step)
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
    bound, near = least_in_row(table, low, 0, table.extent[0])
    set_bound(table, low, bound, near)
