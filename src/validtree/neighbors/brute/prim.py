"""Prim's algorithm on a square matrix that fits in the cache."""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.strided import reduce_min
from validtree.runtime.simd.vector import WIDTH, broadcast, load, lowest_bit, minimum, store


def prim_walk(square: Floats) -> tuple[Ints, Floats]:
    """The items in the order of their visits, and the length of the step that reached each.

    The walk finishes a single-linkage cluster before it leaves it, so each is a run of the order.
    """
    order, steps = np.empty(len(square), np.int64), np.empty(len(square))
    _walk(square, np.empty(len(square) + WIDTH), order, steps)
    return order, steps


@kernel
def _walk(square: Floats, reach: Floats, order: Ints, steps: Floats) -> None:
    """A visited item's reach is NaN, which `minimum` keeps there and skips elsewhere."""
    n, item, step = len(square), 0, np.inf
    for at in range(len(reach)):
        reach[at] = np.inf if at < n else np.nan
    for visit in range(n):
        order[visit], steps[visit], reach[item] = item, step, np.nan
        row, shortest = square[item], broadcast(np.inf)
        for at in range(n - n % WIDTH, n):
            reach[at] = minimum(row[at], reach[at])
        for at in range(0, n, WIDTH):
            lanes = load(reach, at)
            if at + WIDTH <= n:
                lanes = minimum(load(row, at), lanes)
                store(reach, at, lanes)
            shortest = minimum(lanes, shortest)
        step = reduce_min(shortest)
        for at in range(0, n, WIDTH):
            hits = load(reach, at) == step
            if hits:
                item = at + lowest_bit(hits)
                break
