"""A lower bound on Dasgupta's cost from triples (after Wang and Wang, 2018).

The cost is twice the total similarity plus, for each three items, the two pairs that are not joined
first: at best, the triple's least and middle values. The lesser of two pairs at an item, summed
over all items and pairs, counts each middle value once and each least twice, and takes only a sort.
What is left is to sum the least values: O(n³) time if dense, and O(m^1.5) for m sparse entries.
"""

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.objectives.affinity import Affinity, from_csr
from validtree.runtime.arrays import Floats
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.strided import reduce_add
from validtree.runtime.simd.vector import WIDTH, broadcast, load, minimum

_ROWS_PER_TASK = 8
_MAX_STEPS = 2e10
_STEPS_PER_SPARSE_STEP = 10


def sums_by_rank(affinity: Affinity) -> Floats:
    """Return, for each k from 0, the sum over items of their k-th largest similarity."""
    n = affinity.n_rows
    if affinity.dense:
        square, step = affinity.to_square(), 1 + TILE_ENTRIES // n
        sums = run_spans(lambda start, stop: np.sort(square[start:stop]).sum(axis=0), n, step)
        return np.asarray(np.sum(sums, axis=0)[::-1])
    rows = affinity.entry_rows()
    ranked = affinity.data[np.lexsort((-affinity.data, rows))]
    return np.bincount(np.arange(len(rows)) - affinity.indptr[rows], ranked, n).astype(np.float64)


def two_least_of_triples(affinity: Affinity, by_rank: Floats) -> float:
    """Return the sum over triples of their two least similarities, or 0 if that takes too long.

    `by_rank` is from `sums_by_rank`.
    """
    minima = _triangle_minima(affinity)
    return 0.0 if minima is None else float(by_rank @ np.arange(len(by_rank)) - minima)


def _triangle_minima(affinity: Affinity) -> float | None:
    """Return the sum over triples of their least similarity, unless that takes too many steps."""
    n = affinity.n_rows
    if affinity.dense:
        if n**3 / 6 > _MAX_STEPS:
            return None
        square = affinity.to_square()
        return sum(run_spans(_dense_minima, n, _ROWS_PER_TASK, square, title="Triples"))
    # With each edge oriented towards the end that has more, no hub has a long row.
    rows, n_edges = affinity.entry_rows(), np.diff(affinity.indptr)
    forward = n_edges[rows] * n + rows < n_edges[affinity.indices] * n + affinity.indices
    indptr = np.searchsorted(rows[forward], np.arange(n + 1))
    oriented = from_csr(indptr, affinity.indices[forward], affinity.data[forward])
    if _STEPS_PER_SPARSE_STEP * np.diff(indptr)[oriented.indices].sum() > _MAX_STEPS:
        return None
    return sum(
        run_spans(lambda *span: _sparse_minima(oriented, np.zeros(n), *span), n, 1 + n // 64)
    )


@kernel
def _dense_minima(square: Floats, start: int, stop: int) -> float:
    """Return the sum for the triples whose first item is from `start` up to `stop`."""
    n, total, lanes = len(square), 0.0, broadcast(0.0)
    for second in range(start + 1, n):
        for first in range(start, min(stop, second)):  # these few rows stay in the cache
            pair, third, partial = square[first, second], second + 1, broadcast(0.0)
            while third + WIDTH <= n:
                lesser = minimum(load(square, first * n + third), load(square, second * n + third))
                partial, third = partial + minimum(lesser, pair), third + WIDTH
            lanes = lanes + partial
            for rest in range(third, n):
                total += min(pair, square[first, rest], square[second, rest])
    return total + reduce_add(lanes)


@kernel
def _sparse_minima(oriented: Affinity, row: Floats, start: int, stop: int) -> float:
    """Return the same for an acyclic graph, whose triangles each have one first item."""
    indptr, indices, data, _ = oriented
    total = 0.0
    for first in range(start, stop):
        for k in range(indptr[first], indptr[first + 1]):
            row[indices[k]] = data[k]
        for k in range(indptr[first], indptr[first + 1]):
            for onward in range(indptr[indices[k]], indptr[indices[k] + 1]):
                total += min(data[k], data[onward], row[indices[onward]])
        for k in range(indptr[first], indptr[first + 1]):
            row[indices[k]] = 0.0
    return total
