"""Linkage of a small condensed matrix in one compiled call, where Python's overhead would show."""

from math import isqrt
from typing import Any

import numpy as np

from validtree.agglomerate.lance_williams import CODES, SINGLE, is_geometric
from validtree.agglomerate.matrix.generic import merge_all, new_crew
from validtree.agglomerate.matrix.working_matrix import fill_rows, new_table
from validtree.data.base import row_offset
from validtree.data.dense import DenseMatrix
from validtree.data.matrices import Distances
from validtree.data.metrics.kernels import ROOT, Squares, finish, step
from validtree.data.numbers import as_numbers, for_kernels, is_frame
from validtree.data.points import Points
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import allocating_kernel, kernel
from validtree.runtime.simd.vector import WIDTH, broadcast, load, minimum, store

SMALL = 1000
"""Up to this many items, one call takes a few milliseconds and threads do not pay."""

_SMALL_LENGTHS = frozenset(n * (n - 1) // 2 for n in range(2, SMALL + 1))
_NUMBERS = "dfilB?"
_SMALL_WORK = 2**24
_TINY, _HUGE = 1e-100, 1e100  # between these, squares and their sums stay in range


def condensed_linkage(condensed: Floats, method: str) -> Floats:
    """The linkage matrix of `frozen`, C-ordered float64 distances. Nothing is checked."""
    Z, code = np.empty((isqrt(2 * len(condensed)), 4)), CODES[method]
    if not (code == SINGLE and _link_singly(condensed, Z)):
        _link(condensed, code, Z)
    return Z


def quick_linkage(y: Any, method: object, metric: object) -> Floats | None:
    """The same for what a user passes, or `None` if that is large or needs a closer look."""
    if type(method) is not str or method not in CODES or type(metric) is not str:
        return None
    values = y if type(y) is np.ndarray else _unwrapped(y, metric)
    if values is None or values.dtype.char not in _NUMBERS:
        return None
    if values.ndim == 2 and metric == "euclidean":
        values = quick_distances(values)
    elif values.ndim == 2 and _are_few_points(*values.shape) and not is_geometric(CODES[method]):
        values = Points(y, metric).condensed()
    if values is None or values.ndim != 1 or len(values) not in _SMALL_LENGTHS:
        return None
    values = _as_floats(values)
    return condensed_linkage(values, method) if _is_ordinary(values, False) else None


def quick_distances(X: Any) -> Floats | None:
    """A bare array's condensed Euclidean distances, if it is small and needs no closer look."""
    plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.char in _NUMBERS
    distances = _distances(_as_floats(X)) if plain and _are_few_points(*X.shape) else np.empty(0)
    return distances if len(distances) else None


def _unwrapped(y: Any, metric: str) -> Array | None:
    """The array that would give the same result bare."""
    if is_frame(y):
        return as_numbers(y) if _are_few_points(*y.shape) else None
    if isinstance(y, Points) and y.metric == metric == "euclidean":
        return y.values if type(y.values) is np.ndarray else None
    if isinstance(y, Distances) and isinstance(y.source, DenseMatrix):
        return y.source.values if len(y.source.values) != y.n_items**2 else None
    return None


def _as_floats(values: Array) -> Floats:
    exact = for_kernels(values) if values.dtype.kind == "i" else values
    return frozen(np.ascontiguousarray(exact, np.float64))


def _are_few_points(n: int, d: int) -> bool:
    """A square table may be a matrix."""
    return 0 < n * n * d <= _SMALL_WORK and n <= SMALL and n != d


@allocating_kernel
def _distances(points: Floats) -> Floats:
    """Condensed Euclidean distances, to the bit as `Points` has them; none for strange points."""
    (n, d), fold = points.shape, Squares(ROOT)
    if not _is_ordinary(points.reshape(-1), True):
        return np.empty(0)
    features, sums = np.zeros((d, n + WIDTH)), np.empty(n * (n - 1) // 2 + WIDTH)
    for item in range(n):
        for f in range(d):
            features[f, item] = points[item, f]
    at = 0
    for item in range(n):
        for left in range(item + 1, n, WIDTH):
            total = broadcast(0.0), broadcast(0.0)
            for f in range(d):
                total = step(fold, total, points[item, f], load(features, f * (n + WIDTH) + left))
            store(sums, at, total[0])
            at += min(WIDTH, n - left)
    for pair in range(at):
        sums[pair] = finish(fold, sums[pair], 0.0)
    return sums[:at]


@allocating_kernel
def _link(condensed: Floats, method: int, Z: Floats) -> None:
    n = len(Z) + 1
    table, offsets = new_table(n), np.empty(n, np.int64)
    for item in range(n):
        offsets[item] = row_offset(n, item)
    fill_rows(table, 0, condensed, offsets, 1.0, is_geometric(method))
    merge_all(table, new_crew(method, False), Z, 0, n * n)
    for row in range(n - 1 if is_geometric(method) else 0):
        Z[row, 2] = np.sqrt(Z[row, 2])


@allocating_kernel
def _link_singly(condensed: Floats, Z: Floats) -> bool:
    """Single linkage, unless two merges tie."""
    n = len(Z) + 1
    steps, room = np.empty(n), np.empty((4, n), np.int64)
    offsets, order, by_rank, far_end = room[0], room[1], room[2], room[3]
    for item in range(n):
        offsets[item], steps[item], by_rank[item] = row_offset(n, item), np.inf, -1
        order[item] = far_end[item] = item
    return _walk(condensed, offsets, order, steps) and _join_runs(order, steps, by_rank, far_end, Z)


@kernel
def _is_ordinary(values: Floats, signed: bool) -> bool:
    strange = 0
    for at in range(len(values)):
        value = abs(values[at]) if signed else values[at]
        strange += not ((value >= _TINY) & (value <= _HUGE) | (value == 0))
    return strange == 0


@kernel
def _walk(condensed: Floats, offsets: Ints, order: Ints, steps: Floats) -> bool:
    """Prim's algorithm: put the items in the order of its visits, with the step that reached each.

    Every single-linkage cluster is then a run of that order. Gives up if two steps in a row tie.
    """
    n = len(order)
    for done in range(1, n):
        last, shortest, nearest = order[done - 1], np.inf, done
        for at in range(np.uint64(done), np.uint64(n)):
            low, high = min(last, order[at]), max(last, order[at])
            steps[at] = reach = minimum(
                condensed[np.uint64(offsets[np.uint64(low)] + high)], steps[at]
            )
            nearest = int(np.int64(at)) if reach < shortest else nearest
            shortest = minimum(reach, shortest)
        order[done], order[nearest] = order[nearest], order[done]
        steps[done], steps[nearest] = steps[nearest], steps[done]
        if shortest == steps[done - 1]:
            return False
    return True


@kernel
def _join_runs(node: Ints, steps: Floats, by_rank: Ints, far_end: Ints, Z: Floats) -> bool:
    """Join neighbouring runs, shortest step first. Give up at a tie, which the walk cannot settle.

    `node` and `far_end` describe each run at both of its ends.
    """
    inner = steps[1:]
    for at in range(len(inner)):
        rank = 0
        for other in range(len(inner)):
            rank += inner[other] < inner[at]
        if by_rank[rank] >= 0:
            return False
        by_rank[rank] = at
    for row in range(len(Z)):
        at = by_rank[row]
        first, last = far_end[at], far_end[at + 1]
        Z[row, 0], Z[row, 1] = min(node[at], node[at + 1]), max(node[at], node[at + 1])
        Z[row, 2], Z[row, 3] = inner[at], last + 1 - first
        far_end[first], far_end[last] = last, first
        node[first] = node[last] = len(node) + row
    return True
