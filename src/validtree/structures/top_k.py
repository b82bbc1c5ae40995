"""The k least of a stream of values, kept as a sorted list by insertion.

A list is `items` and `values`, both (k,), least first; unfilled places hold infinity. An insertion
takes O(k), but few values of a long stream beat the last, and the caller tests that first.
"""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper
from validtree.runtime.simd.strided import select
from validtree.runtime.simd.vector import WIDTH, Vector, broadcast, load, maximum, minimum, store


@helper
def insert(items: Ints, values: Floats, item: int, value: float) -> int:
    """Drop the last entry, put an item behind all that are no greater, and return its place."""
    at, one = np.uint64(len(items) - 1), np.uint64(1)  # unsigned indices skip a test for negatives
    while at and value < values[at - one]:
        items[at], values[at] = items[at - one], values[at - one]
        at -= one
    items[at], values[at] = item, value
    return int(np.int64(at))


@helper
def offer_to_lanes(items: Floats, values: Floats, item: int, offered: Vector) -> None:
    """Offer one item to eight lists at once, at a value for each, without a branch.

    The lists are the columns of `items` and `values`, both (k, 8). The item passes down them all,
    and each keeps the lesser value at each place.
    """
    carried = broadcast(item)
    for place in range(len(values)):
        listed, holder = load(values, place * WIDTH), load(items, place * WIDTH)
        store(values, place * WIDTH, minimum(offered, listed) + 0.0)  # 0 averts a masked store
        store(items, place * WIDTH, select(offered < listed, carried, holder))
        offered, carried = maximum(offered, listed), select(offered < listed, holder, carried)
