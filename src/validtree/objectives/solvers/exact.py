"""The cheapest tree, by dynamic programming over subsets.

The least cost of a subset is the minimum, over its splits, of the two sides' least costs and the
split's own (the cluster trellis of Greenberg et al., 2021). For n parts that takes O(3^n) time and
three arrays of 2^n entries.

A subset is a bit mask, with a *low* half of 6 bits and a *high* half. For two fixed high halves,
all that the low halves need lies in a few short rows, which stay in the cache.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import combine
from validtree.objectives.inputs import overflow_error
from validtree.objectives.scaling import Scaling, factor
from validtree.objectives.solvers.problem import Problem
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import lowest_bit

MAX_PARTS = 20
_LOW_BITS = 6
_STEPS_PER_TASK = 2**21


class _Trellis(NamedTuple):
    """The tables of the recurrence.

    Attributes:
        mass: (2^n,) Each subset's number of items.
        cost: (2^n,) Its least cost so far. The empty set keeps infinity, and so is never a side.
        side: (2^n,) One side of the split that attains that cost.
        low_weights: (2^6, 2^6) The cut weight between each two low halves.
    """

    mass: Ints
    cost: Floats
    side: Ints
    low_weights: Floats


def cheapest_tree(problem: Problem, scaling: Scaling) -> Ints:
    """Return the parent array of a cheapest tree."""
    n, square = problem.n_parts, frozen(problem.affinity.to_square())
    bits = min(n, _LOW_BITS)
    trellis = _Trellis(
        mass=np.zeros(1 << n, np.int64),
        cost=np.full(1 << n, np.inf),
        side=np.zeros(1 << n, np.int64),
        low_weights=np.zeros((1 << bits, 1 << bits)),
    )
    _initialize(square, frozen(problem.mass), scaling.is_max, trellis)

    def solve(highs: Ints, start: int, stop: int) -> None:
        _solve(square, scaling, trellis, np.zeros((2, 1 << bits)), highs[start:stop])

    highs = np.arange(1 << (n - bits)) << bits
    with progress_bar("Trying every tree", 3 ** (n - bits)) as bar:
        for count in range(n - bits + 1):  # high halves of one size do not need each other
            layer = highs[np.bitwise_count(highs) == count]
            run_spans(solve, len(layer), 1 + (_STEPS_PER_TASK >> count) // 3**bits, layer)
            bar.advance(len(layer) << count)
    if not np.isfinite(trellis.cost[1:]).all():
        raise overflow_error()
    return _backtrack(trellis.side, n)


def _backtrack(side: Ints, n: int) -> Ints:
    """Follow the best splits down from the whole set, and return the parent array."""
    parent, node = np.empty(2 * n - 1, np.int64), 2 * n - 2
    queue = [((1 << n) - 1, node)]
    for subset, above in queue:
        if subset.bit_count() == 1:
            parent[subset.bit_length() - 1] = above
        else:
            parent[node] = above
            queue += (int(side[subset]), node), (subset ^ int(side[subset]), node)
            node -= 1
    return parent


@kernel
def _initialize(square: Floats, mass: Ints, is_max: bool, trellis: _Trellis) -> None:
    """Fill in the masses, the low halves' weights, and the cost of single parts."""
    for subset in range(1, len(trellis.mass)):
        rest = subset & (subset - 1)
        trellis.mass[subset] = trellis.mass[rest] + mass[lowest_bit(subset)]
        if rest == 0:
            trellis.cost[subset] = 0.0
    for subset in range(len(trellis.low_weights)):
        _fill_weights(square, is_max, subset, trellis.low_weights[subset])


@helper
def _weight_to_part(square: Floats, is_max: bool, subset: int, part: int) -> float:
    """Return the cut weight between a subset and one part."""
    weight = 0.0
    while subset:
        weight = combine(is_max, weight, square[part, lowest_bit(subset)])
        subset &= subset - 1
    return weight


@helper
def _fill_weights(square: Floats, is_max: bool, subset: int, weights: Floats) -> None:
    """Fill in the cut weight between a subset and each low half."""
    for part in range(lowest_bit(len(weights))):
        weight = _weight_to_part(square, is_max, subset, part)
        for low in range(1 << part):
            weights[low | 1 << part] = combine(is_max, weights[low], weight)


@kernel
def _solve(
    square: Floats, scaling: Scaling, trellis: _Trellis, weights: Floats, highs: Ints
) -> None:
    """Solve every subset whose high half is among `highs`. `weights` is (2, 2^6) work space."""
    for high in highs:
        right = high
        while True:  # ends with an empty right half, the one case that needs this high's own costs
            left = high ^ right
            if right <= left:
                high_weight = 0.0
                for part in range(len(square)):
                    if right >> part & 1:
                        weight = _weight_to_part(square, scaling.is_max, left, part)
                        high_weight = combine(scaling.is_max, high_weight, weight)
                _fill_weights(square, scaling.is_max, left, weights[0])
                _fill_weights(square, scaling.is_max, right, weights[1])
                _try_splits(scaling, trellis, left, right, high_weight, weights)
            if right == 0:
                break
            right = (right - 1) & high


@helper
def _try_splits(
    scaling: Scaling, trellis: _Trellis, left: int, right: int, high_weight: float, weights: Floats
) -> None:
    """Try every split whose sides have the high halves `left` and `right`.

    `high_weight` is the cut weight between these two, and the rows of `weights` hold that between
    each of them and each low half.
    """
    mass, cost, side, low_weights = trellis
    is_max = scaling.is_max
    for low in range(len(low_weights)):
        whole, submask = left | right | low, low
        least, best_side = cost[whole], side[whole]
        while True:
            left_low, right_low = np.uint64(submask), np.uint64(low ^ submask)
            first, second = np.uint64(left | submask), np.uint64(right | low ^ submask)
            mixed = combine(is_max, weights[0, right_low], weights[1, left_low])
            alike = combine(is_max, high_weight, low_weights[left_low, right_low])
            own = combine(is_max, mixed, alike) * factor(scaling, mass[first], mass[second])
            total = cost[first] + cost[second] + own
            if total < least:
                least, best_side = total, left | submask
            if submask == 0:
                break
            submask = (submask - 1) & low
        cost[whole], side[whole] = least, best_side
