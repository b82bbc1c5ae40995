"""Comparing points with the members of the cells that they probe, by float32 matrix products.

A BLAS adds in an order of its own, so ordinary products differ between processors and tile shapes.
Here each row, less the cell's centre, is rounded to a vector of whole numbers of length about
4,000. By Cauchy-Schwarz every partial sum of a product is then a whole number under 2²⁴, which
float32 holds exactly, so a pair has one value everywhere. The rounding moves a squared distance by
about 0.02% of the distance times the rows' length; pairs too near for that are computed in float64.

With v visits to cells of m members in d dimensions, a scan takes O(vmd) time and O(v) memory.
"""

import time
from math import sqrt
from typing import NamedTuple

import numpy as np

from validtree.data.metrics.rows import DenseRows, shift_and_scale
from validtree.neighbors.brute.gemm_bounds import ThreadBuffers
from validtree.neighbors.brute.knn_scan import KnnLists, offer
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.atomics import atomic_exchange
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_all, run_spans, spans
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load, lowest_bit, prefetch

_EXACT_LENGTH = 2**12
_TOO_NEAR = 2.0**-8  # of a query's squared distance from the centre
_TILE_ROWS, _TILE_COLUMNS, _TASK_ROWS = 512, 1024, 8192
_ENTRIES_PER_TASK = 2**24
_CACHE_LINE = 64
_MAX_SPINS, _NAP_SECONDS = 4096, 1e-4


class Rows(NamedTuple):
    """Some rows of a table, under new numbers: point i is its row `items[i]`."""

    table: DenseRows
    items: Ints


class Cells(NamedTuple):
    """Cell c has its centre at `centres[c]`, and holds the points `start[c]` to `stop[c]` − 1."""

    centres: Floats
    start: Ints
    stop: Ints


class Visits(NamedTuple):
    """The queries that probe each cell, in CSR form."""

    indptr: Ints
    queries: Ints

    @classmethod
    def of(cls, probes: Ints, n_cells: int, first_query: int = 0) -> "Visits":
        """Invert a table with a row of cells, or of −1, for each of some consecutive queries."""
        from scipy.sparse import csr_array

        used = probes >= 0
        indptr = np.concatenate([[0], np.cumsum(used.sum(axis=1))])
        entries = np.ones(indptr[-1], bool), probes[used], indptr
        by_cell = csr_array(entries, shape=(len(probes), n_cells)).tocsc()
        return cls(by_cell.indptr.astype(np.intp), by_cell.indices.astype(np.intp) + first_query)


class _Rounded(NamedTuple):
    """Point `points[r]`, less a centre, is about `unit[r] * whole[r]`, of squared length `norm[r]`.

    All but `points` are padded with zeros, to whole vectors.
    """

    points: Ints
    whole: Array
    unit: Floats
    norm: Floats


def scan_cells(
    queries: Rows, targets: Rows, cells: Cells, visits: Visits, lists: KnnLists, title: str = ""
) -> None:
    """Offer each cell's targets to the lists of the queries that visit it, at squared distances.

    A list never takes the target that `lists.items` names.
    """
    buffers, locks = ThreadBuffers(np.float32), np.zeros(len(lists.items), np.int64)
    n_features = cells.centres.shape[1]

    def rounded(name: str, rows: Rows, points: Ints, centre: Floats) -> _Rounded:
        padded = -(-len(points) // WIDTH) * WIDTH
        out = _Rounded(points, buffers.matrix(name, padded, n_features), *np.zeros((2, padded)))
        out.whole[len(points) :] = 0
        _round_rows(rows, centre, np.empty(n_features), out)
        return out

    def scan(task: tuple[int, Ints, Ints]) -> None:
        cell, visitors, members = task
        right = rounded("right", targets, members, cells.centres[cell])
        for start, stop in spans(len(visitors), _TILE_ROWS):
            left = rounded("left", queries, visitors[start:stop], cells.centres[cell])
            products = buffers.matrix("products", len(left.whole), len(right.whole))
            np.matmul(left.whole, right.whole.T, out=products)
            tile, row = (left, right, products), 0
            while (row := _offer_tile((queries, targets), tile, lists, locks, row)) >= 0:
                time.sleep(_NAP_SECONDS)  # the lock's holder may be waiting for this core

    tasks = []
    for cell in np.flatnonzero(np.diff(visits.indptr)).tolist():
        visitors = visits.queries[visits.indptr[cell] : visits.indptr[cell + 1]]
        members = np.arange(cells.start[cell], cells.stop[cell])
        tasks += [
            (cell, visitors[slice(*rows)], members[slice(*columns)])
            for rows in spans(len(visitors), _TASK_ROWS)
            for columns in spans(len(members), _TILE_COLUMNS)
        ]
    with single_threaded_blas():
        run_all(scan, tasks, title)


def fill_squares(rows: Rows, queries: Ints, others: Ints, squares: Floats, title: str = "") -> None:
    """Compute in float64 each query's squared distances to the points in its row of `others`."""
    step = 1 + _ENTRIES_PER_TASK // (others.shape[1] * rows.table.values.shape[1])
    run_spans(_fill_squares, len(queries), step, rows, queries, others, squares, title=title)


@helper
def _prefetch_row(rows: Rows, point: int) -> None:
    values = rows.table.values
    for f in range(0, values.shape[1], _CACHE_LINE // values.itemsize):
        prefetch(values, rows.items[point] * values.shape[1] + f)


@helper
def _sum_of_squares(row: Array) -> float:
    lanes, rest, d = broadcast(0.0), 0.0, len(row)
    for f in range(0, d - WIDTH + 1, WIDTH):
        lanes = lanes + load(row, f) * load(row, f)
    for f in range(d - d % WIDTH, d):
        rest += np.float64(row[f]) * row[f]
    return reduce_add(lanes) + rest


@helper
def _squared_distance(first: Rows, i: int, second: Rows, j: int) -> float:
    """Return what `rows.distance` sums, to within rounding, eight features at a time."""
    item_a, item_b = first.items[i], second.items[j]
    a, (shift_a, scale_a) = first.table.values[item_a], shift_and_scale(first.table, item_a)
    b, (shift_b, scale_b) = second.table.values[item_b], shift_and_scale(second.table, item_b)
    lanes, rest, d = broadcast(0.0), 0.0, len(a)
    for f in range(0, d - WIDTH + 1, WIDTH):
        gaps = (load(a, f) - shift_a) * scale_a - (load(b, f) - shift_b) * scale_b
        lanes = lanes + gaps * gaps
    for f in range(d - d % WIDTH, d):
        gap = (a[f] - shift_a) * scale_a - (b[f] - shift_b) * scale_b
        rest += gap * gap
    return reduce_add(lanes) + rest


@kernel
def _fill_squares(
    rows: Rows, queries: Ints, others: Ints, squares: Floats, start: int, stop: int
) -> None:
    k = others.shape[1]
    for r in range(start, stop):
        for c in range(k):
            _prefetch_row(rows, others[r, min(c + 1, k - 1)])
            squares[r, c] = _squared_distance(rows, queries[r], rows, others[r, c])


@kernel
def _round_rows(rows: Rows, centre: Floats, centred: Floats, out: _Rounded) -> None:
    """Fill in `out` for its points. `centred` is scratch space for one row."""
    count, d = len(out.points), len(centre)
    length = _EXACT_LENGTH - 1 - sqrt(d) / 2  # rounding may lengthen a row
    for r in range(count):
        _prefetch_row(rows, out.points[min(r + 2, count - 1)])
        item = rows.items[out.points[r]]
        shift, scale = shift_and_scale(rows.table, item)
        row, whole = rows.table.values[item], out.whole[r]
        for f in range(d):
            centred[f] = (row[f] - shift) * scale - centre[f]
        unit = sqrt(_sum_of_squares(centred)) / length
        factor = 1 / unit if unit else 0.0
        for f in range(d):
            whole[f] = np.rint(centred[f] * factor)
        out.unit[r], out.norm[r] = unit, _sum_of_squares(whole) * unit * unit


@kernel
def _offer_tile(
    sides: tuple[Rows, Rows],
    tile: tuple[_Rounded, _Rounded, Array],
    lists: KnnLists,
    locks: Ints,
    first_row: int,
) -> int:
    """Offer rows to their queries' lists. Return the first whose list stays locked, or else −1."""
    (queries, targets), (left, right, products) = sides, tile
    width, k = len(right.points), lists.index.shape[1]
    for r in range(first_row, len(left.points)):
        following = left.points[min(r + 2, len(left.points) - 1)]
        prefetch(lists.distance, following * k + k - 1)
        prefetch(locks, following)
        query, row, factor, norm = left.points[r], products[r], -2 * left.unit[r], left.norm[r]
        spins = 0
        while atomic_exchange(locks, query, 1):
            spins += 1
            if spins == _MAX_SPINS:
                return r
        limit, too_near = lists.distance[query, k - 1], _TOO_NEAR * norm
        for base in range(0, width, WIDTH):
            squares = load(row, base) * load(right.unit, base) * factor + load(right.norm, base)
            hits = squares + norm <= max(limit, too_near)
            while hits:
                c = base + lowest_bit(hits)
                hits &= hits - 1
                if c >= width or right.points[c] == lists.items[query]:
                    continue
                target, square = right.points[c], row[c] * right.unit[c] * factor + right.norm[c]
                square += norm
                if square <= too_near:
                    square = _squared_distance(queries, query, targets, target)
                if square <= limit:
                    limit = offer(lists, query, target, square)
        atomic_exchange(locks, query, 0)
    return -1
