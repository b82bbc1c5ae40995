"""Prim's algorithm (1957) on an (n, n) matrix that fits in the cache, in O(n²)."""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.strided import reduce_min
from validtree.runtime.simd.vector import WIDTH, broadcast, load, lowest_bit, minimum, store


def prim_order(square: Floats) -> tuple[Ints, Floats]:
    """Return the items in the order of their visits, and the length of the edge that reached each.

    The first length is infinite. The algorithm finishes a single-linkage cluster before it leaves
    it, so each is an interval of the order, and two items merge at the longest step between them.
    """
    order, steps = np.empty(len(square), np.int64), np.empty(len(square))
    _visit_all(square, np.empty(len(square) + WIDTH), order, steps)
    return order, steps


@kernel
def _visit_all(square: Floats, key: Floats, order: Ints, steps: Floats) -> None:
    """Fill `order` and `steps`. A visited item's key is NaN, which `minimum` keeps or skips."""
    n, item, step = len(square), 0, np.inf
    for at in range(len(key)):
        key[at] = np.inf if at < n else np.nan
    for visit in range(n):
        order[visit], steps[visit], key[item] = item, step, np.nan
        row, shortest = square[item], broadcast(np.inf)
        for at in range(n - n % WIDTH, n):
            key[at] = minimum(row[at], key[at])
        for at in range(0, n, WIDTH):
            lanes = load(key, at)
            if at + WIDTH <= n:
                lanes = minimum(load(row, at), lanes)
                store(key, at, lanes)
            shortest = minimum(lanes, shortest)
        step = reduce_min(shortest)
        for at in range(0, n, WIDTH):
            hits = load(key, at) == step
            if hits:
                item = at + lowest_bit(hits)
                break
