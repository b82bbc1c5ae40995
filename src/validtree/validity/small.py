"""The finest valid hierarchy of a few items, for which setting up a route would cost the most."""

import numpy as np

from validtree.data.base import Data
from validtree.data.dense import square_of
from validtree.neighbors.prim import prim_walk
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import greatest, least
from validtree.validity.criterion import Criterion, passes

FEW_ITEMS = 1000


def small_hierarchy(data: Data, criterion: Criterion) -> tuple[Ints, Floats]:
    """The parents and heights, from all pairs at once."""
    n, square = data.n_items, square_of(data)
    parent, height = np.empty(2 * n, np.int64), np.zeros(2 * n)
    scratch = np.empty((5, n), np.int64), np.empty((2, n))
    count = _keep_valid_runs(square, *prim_walk(square), criterion, *scratch, parent, height)
    return parent[:count], height[:count]


@kernel
def _keep_valid_runs(
    square: Floats,
    order: Ints,
    steps: Floats,
    criterion: Criterion,
    whole: Ints,
    real: Floats,
    parent: Ints,
    height: Floats,
) -> int:
    """A candidate is a run whose steps are all shorter than those at its two ends.

    Runs that are still growing wait on a stack, so they are finished from the inside out. The kept
    node that starts at place p is `top[p]`, and ends at `end[p]`. Returns the number of nodes.
    """
    starts, top, end, low, high = whole[0], whole[1], whole[2], whole[3], whole[4]
    longest, inner = real[0], real[1]
    n = count = len(order)
    depth = 0
    for stop in range(1, n + 1):
        start = stop - 1
        top[start], end[start] = order[start], stop
        low[start], high[start], inner[start] = start, stop, -np.inf
        while depth and (stop == n or longest[depth - 1] < steps[stop]):
            depth -= 1
            start = starts[depth]
            way_out = least(steps[start], steps[stop] if stop < n else np.inf)
            place = stop if stop - start == n else start
            while place < stop:
                # The member's farthest fellow is already known over the places `low` to `high`.
                item, row = order[place], square[order[place]]
                for side in range(2):
                    for other in order[high[place] : stop] if side else order[start : low[place]]:
                        inner[place] = greatest(row[other], inner[place])
                low[place], high[place] = start, stop
                if not _is_clear(criterion, item, row, order, start, stop, inner[place], way_out):
                    break
                place += 1
            if place == stop:
                place = start
                while place < stop:
                    parent[top[place]], place = count, end[place]
                top[start], end[start], height[count] = count, stop, longest[depth]
                count += 1
        if stop < n and (depth == 0 or longest[depth - 1] > steps[stop]):
            starts[depth], longest[depth] = start, steps[stop]
            depth += 1
    parent[count - 1] = count - 1
    return count


@helper
def _is_clear(
    criterion: Criterion,
    item: int,
    row: Floats,
    order: Ints,
    start: int,
    stop: int,
    inner: float,
    way_out: float,
) -> bool:
    """Whether a member passes. Outsiders next to the run are the likeliest to fail it."""
    if passes(criterion, item, inner, way_out):
        return True
    outer = way_out if criterion.is_global else np.inf
    before, after = start - 1, stop
    while outer > greatest(inner, way_out) and (before >= 0 or after < len(order)):
        if before >= 0:
            outer = least(row[order[before]], outer)
        if after < len(order):
            outer = least(row[order[after]], outer)
        before, after = before - 1, after + 1
    return passes(criterion, item, inner, outer)
