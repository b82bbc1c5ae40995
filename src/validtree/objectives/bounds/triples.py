"""Sums over items' ranked neighbours and over triangles, for the lower bound."""

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.objectives.affinity import Affinity, from_rows
from validtree.runtime.arrays import Floats
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load, minimum

_ROWS_PER_TASK = 8
_SPARSE_STEP_COST = 10


def ranked_totals(affinity: Affinity) -> Floats:
    """For each k from 0, the sum over items of their k-th largest similarity."""
    n = affinity.n_items
    if affinity.dense:
        square, step = affinity.square(), 1 + TILE_ENTRIES // n
        sums = run_spans(lambda start, stop: np.sort(square[start:stop]).sum(axis=0), n, step)
        return np.asarray(np.sum(sums, axis=0)[::-1])
    rows = affinity.rows()
    ranked = affinity.values[np.lexsort((-affinity.values, rows))]
    return np.bincount(np.arange(len(rows)) - affinity.bounds[rows], ranked, n).astype(np.float64)


def triangle_minima(affinity: Affinity, most_steps: float) -> float | None:
    """The sum over all triples of their least similarity, unless that takes too many steps."""
    n = affinity.n_items
    if affinity.dense:
        if n**3 / 6 > most_steps:
            return None
        return sum(run_spans(_dense, n, _ROWS_PER_TASK, affinity.square(), title="Triples"))
    # With edges pointing to the busier end, no hub has a long row.
    rows, count = affinity.rows(), np.diff(affinity.bounds)
    ahead = count[rows] * n + rows < count[affinity.columns] * n + affinity.columns
    bounds = np.searchsorted(rows[ahead], np.arange(n + 1))
    graph = from_rows(bounds, affinity.columns[ahead], affinity.values[ahead])
    if _SPARSE_STEP_COST * np.diff(bounds)[graph.columns].sum() > most_steps:
        return None
    return sum(run_spans(lambda *span: _sparse(graph, np.zeros(n), *span), n, 1 + n // 64))


@kernel
def _dense(square: Floats, start: int, stop: int) -> float:
    n, total, lanes = len(square), 0.0, broadcast(0.0)
    for middle in range(start + 1, n):
        for first in range(start, min(stop, middle)):  # these few rows stay in the cache
            pair, last, partial = square[first, middle], middle + 1, broadcast(0.0)
            while last + WIDTH <= n:
                lesser = minimum(load(square, first * n + last), load(square, middle * n + last))
                partial, last = partial + minimum(lesser, pair), last + WIDTH
            lanes = lanes + partial
            for third in range(last, n):
                total += min(pair, square[first, third], square[middle, third])
    return total + reduce_add(lanes)


@kernel
def _sparse(graph: Affinity, row: Floats, start: int, stop: int) -> float:
    bounds, columns, values, _ = graph
    total = 0.0
    for first in range(start, stop):
        for at in range(bounds[first], bounds[first + 1]):
            row[columns[at]] = values[at]
        for at in range(bounds[first], bounds[first + 1]):
            for on in range(bounds[columns[at]], bounds[columns[at] + 1]):
                total += min(values[at], values[on], row[columns[on]])
        for at in range(bounds[first], bounds[first + 1]):
            row[columns[at]] = 0.0
    return total
