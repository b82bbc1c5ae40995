"""The cheapest tree, by the recurrence over subsets, in time 3^n.

A subset is a bit mask, with a *low* half and a *high* half. For two fixed high halves, all that
the low halves need lies in a few short rows, which stay in the cache.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import combine
from validtree.objectives.scale import Scale, factor
from validtree.objectives.solvers.problem import Problem, out_of_range
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import lowest_bit

MAX_PARTS = 20
_LOW_BITS = 6
_STEPS_PER_TASK = 2**21


class _Subsets(NamedTuple):
    """By subset: its items, its least cost, and one side of the split that attains that."""

    mass: Ints
    best: Floats
    side: Ints


def cheapest(problem: Problem, scale: Scale) -> Ints:
    """The parent array of a cheapest tree."""
    n, square = problem.n_parts, frozen(problem.affinity.square())
    bits = min(n, _LOW_BITS)
    subsets = _Subsets(np.zeros(1 << n, np.int64), np.full(1 << n, np.inf), np.zeros(1 << n, int))
    among_low = np.zeros((1 << bits, 1 << bits))
    _prepare(square, frozen(problem.mass), scale.maximum, subsets, among_low)

    def solve(highs: Ints, first: int, stop: int) -> None:
        _solve(square, scale, among_low, subsets, np.zeros((2, 1 << bits)), highs[first:stop])

    highs = np.arange(1 << (n - bits)) << bits
    with progress_bar("Trying every tree", 3 ** (n - bits)) as bar:
        for count in range(n - bits + 1):  # subsets need smaller ones only
            layer = highs[np.bitwise_count(highs) == count]
            run_spans(solve, len(layer), 1 + (_STEPS_PER_TASK >> count) // 3**bits, layer)
            bar.advance(len(layer) << count)
    if not np.isfinite(subsets.best[1:]).all():
        raise out_of_range()
    return _unfold(subsets.side, n)


def _unfold(side: Ints, n: int) -> Ints:
    parent, node = np.empty(2 * n - 1, np.int64), 2 * n - 2
    pending = [((1 << n) - 1, node)]
    for subset, above in pending:
        if subset.bit_count() == 1:
            parent[subset.bit_length() - 1] = above
        else:
            parent[node] = above
            pending += (int(side[subset]), node), (subset ^ int(side[subset]), node)
            node -= 1
    return parent


@kernel
def _prepare(
    square: Floats, mass: Ints, maximum: bool, subsets: _Subsets, among_low: Floats
) -> None:
    for subset in range(1, len(subsets.mass)):
        rest = subset & (subset - 1)
        subsets.mass[subset] = subsets.mass[rest] + mass[lowest_bit(subset)]
        if rest == 0:
            subsets.best[subset] = 0.0
    for subset in range(len(among_low)):
        _fill_links(square, maximum, subset, among_low[subset])


@helper
def _link(square: Floats, maximum: bool, subset: int, part: int) -> float:
    total = 0.0
    while subset:
        total = combine(maximum, total, square[part, lowest_bit(subset)])
        subset &= subset - 1
    return total


@helper
def _fill_links(square: Floats, maximum: bool, subset: int, links: Floats) -> None:
    """The similarity across a subset and each low half."""
    for part in range(lowest_bit(len(links))):
        link = _link(square, maximum, subset, part)
        for low in range(1 << part):
            links[low | 1 << part] = combine(maximum, links[low], link)


@kernel
def _solve(
    square: Floats, scale: Scale, among_low: Floats, subsets: _Subsets, links: Floats, highs: Ints
) -> None:
    for high in highs:
        right = high
        while True:  # ends with an empty right half, the one case that needs this high's own costs
            left = high ^ right
            if right <= left:
                between = 0.0
                for part in range(len(square)):
                    if right >> part & 1:
                        link = _link(square, scale.maximum, left, part)
                        between = combine(scale.maximum, between, link)
                _fill_links(square, scale.maximum, left, links[0])
                _fill_links(square, scale.maximum, right, links[1])
                _try_splits(scale, among_low, subsets, links, left, right, between)
            if right == 0:
                break
            right = (right - 1) & high


@helper
def _try_splits(
    scale: Scale,
    among_low: Floats,
    subsets: _Subsets,
    links: Floats,
    left: int,
    right: int,
    between: float,
) -> None:
    """Every split with these high halves. An empty side costs infinity, and so never wins."""
    mass, best, side = subsets
    maximum = scale.maximum
    for low in range(len(among_low)):
        whole, share = left | right | low, low
        least, choice = best[whole], side[whole]
        while True:
            mine, other = np.uint64(share), np.uint64(low ^ share)
            first, second = np.uint64(left | share), np.uint64(right | low ^ share)
            outer = combine(maximum, links[0, other], links[1, mine])
            crossing = combine(maximum, outer, combine(maximum, between, among_low[mine, other]))
            cost = best[first] + best[second] + crossing * factor(scale, mass[first], mass[second])
            if cost < least:
                least, choice = cost, left | share
            if share == 0:
                break
            share = (share - 1) & low
        best[whole], side[whole] = least, choice
