"""The finest valid hierarchy of a few items, for which setting up a route would cost the most."""

import numpy as np

from validtree.data.base import Data
from validtree.data.dense import square_of
from validtree.neighbors.brute.prim import prim_walk
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.simd.vector import maximum, minimum
from validtree.validity.criterion import Criterion, passes

FEW_ITEMS = 1000


def small_hierarchy(data: Data, criterion: Criterion) -> tuple[Ints, Floats]:
    """The parents and heights, from all pairs at once."""
    n, square = data.n_items, square_of(data)
    parent, height = np.empty(2 * n, np.int64), np.zeros(2 * n)
    scratch = np.empty((5, n), np.int64), np.empty((n + 2, n))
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
    longest, inner, beyond = real[0], real[1], real[2:]
    n = count = len(order)
    depth = 0
    for stop in range(1, n + 1):
        start = stop - 1
        top[start], end[start] = order[start], stop
        low[start], high[start], inner[start] = start, stop, -np.inf
        beyond[start, start] = np.nan
        while depth and (stop == n or longest[depth - 1] < steps[stop]):
            depth -= 1
            start = starts[depth]
            way_out = minimum(steps[start], steps[stop] if stop < n else np.inf)
            place = stop if stop - start == n else start
            while place < stop:
                # The member's farthest fellow is already known over the places `low` to `high`.
                item, row = order[place], square[order[place]]
                farthest, left, right = inner[place], low[place], high[place]
                while left > start:
                    farthest, left = maximum(row[order[left - 1]], farthest), left - 1
                while right < stop:
                    farthest, right = maximum(row[order[right]], farthest), right + 1
                inner[place], low[place], high[place] = farthest, start, stop
                if not passes(criterion, item, farthest, way_out):
                    if criterion.is_global:
                        break
                    outer = _way_out(row, order, beyond[place], place, start, stop, farthest)
                    if not passes(criterion, item, farthest, outer):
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
def _way_out(
    row: Floats, order: Ints, beyond: Floats, own: int, start: int, stop: int, inner: float
) -> float:
    """A member's distance to the nearest outsider, or `inner` if one is no farther than that.

    `beyond` has the least distance from each place outwards, unless its `own` entry is NaN.
    """
    n = len(order)
    if np.isnan(beyond[own]):
        for place in start - 1, stop:  # the likeliest to fail it
            if 0 <= place < n and row[order[place]] <= inner:
                return inner
        for first, end, way in (0, start, 1), (n - 1, stop - 1, -1):
            beyond[own] = nearest = np.inf
            for place in range(first, end, way):
                beyond[place] = nearest = minimum(row[order[place]], nearest)
    return float(
        minimum(beyond[start - 1] if start else np.inf, beyond[stop] if stop < n else np.inf)
    )
