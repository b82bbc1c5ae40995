"""The finest valid hierarchy of a few items, from their (n, n) matrix, in O(n²).

This exists for its short first call: it compiles two small kernels, where an index and the steps of
`valid_hierarchy` compile over a dozen. In Prim's order, every candidate is an interval whose inner
steps are all shorter than those at its two ends. Each item tests itself in all those around it.
"""

import numpy as np

from validtree.data.base import Data
from validtree.data.matrix.dense import square_of
from validtree.neighbors.prim import prim_order
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.simd.vector import maximum, minimum
from validtree.validity.criterion import Criterion, passes

MAX_SMALL_ITEMS = 1000


def small_hierarchy(data: Data, criterion: Criterion) -> tuple[Ints, Floats]:
    """Return the parents and heights of the finest valid hierarchy."""
    n, square = data.n_items, square_of(data)
    order, steps = prim_order(square)
    passed = np.zeros((n + 1, n), np.int16)
    _count_passes(square, order, np.append(steps, np.inf), criterion, np.empty(n + 1), passed)
    passed[n, 0] = n if n > 1 else 0  # the root
    found = np.flatnonzero(passed[1:] == np.arange(1, n + 1, dtype=np.int16)[:, None])
    sizes, starts = found // n + 1, found % n
    parent, height = np.full(n + len(found), n + len(found) - 1), np.zeros(n + len(found))
    innermost = np.full(n, len(parent) - 1)  # for each rank, as the clusters get smaller
    for k in reversed(range(len(found))):
        start, stop = starts[k], starts[k] + sizes[k]
        parent[n + k], height[n + k] = innermost[start], steps[start + 1 : stop].max()
        innermost[start:stop] = n + k
    parent[order] = innermost
    return parent, height


@kernel
def _count_passes(
    square: Floats, order: Ints, steps: Floats, criterion: Criterion, beyond: Floats, passed: Ints
) -> None:
    """Count in `passed[size, start]` the members that pass in each candidate.

    `beyond[edge]` is an item's least distance past the edge between ranks `edge − 1` and `edge`.
    """
    n = len(order)
    for rank in range(n):
        item, row = order[rank], square[order[rank]]
        beyond[0] = beyond[n] = np.inf
        for at in range(rank):
            beyond[at + 1] = minimum(row[order[at]], beyond[at])
        for at in range(n - 1, rank, -1):
            beyond[at] = minimum(row[order[at]], beyond[at + 1])
        start, stop, inner = rank, rank + 1, -np.inf
        while stop - start < n:
            height = minimum(steps[start], steps[stop])
            while start > 0 and steps[start] <= height:
                start, inner = start - 1, maximum(row[order[start - 1]], inner)
            while stop < n and steps[stop] <= height:
                stop, inner = stop + 1, maximum(row[order[stop]], inner)
            outer = minimum(beyond[start], beyond[stop])
            if criterion.is_global:
                outer = minimum(steps[start], steps[stop])
            if passes(criterion, item, inner, outer):
                passed[stop - start, start] += 1
