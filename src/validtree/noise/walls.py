"""The test of one border: is there a valley between these two groups?

The valley must show twice. Direct distances are sharp in any dimension, but see a valley between
the turns of one spiral. Distances along the neighbour graph follow the spiral, but in many
dimensions see one everywhere.
"""

from math import log
from typing import NamedTuple

import numpy as np

from validtree.noise.neighborhood import Neighborhood
from validtree.noise.paths import Paths
from validtree.noise.valleys import NO_VALLEY, Valley, deepest_valley
from validtree.noise.views import direct_views
from validtree.runtime.arrays import Floats, Ints

LEAST_GROUP = 6

_MOST_TESTED = 1024  # items of the smaller group; past that, a close-up and a sample are tested
_CLOSE_UP = 128
_POOL = 2**14
_LARGER_SIDE = 2  # of the larger group, only this many times the smaller one's items take part
_PROBES = 16


class Group(NamedTuple):
    """Linked items with one label.

    Attributes:
        pool: The members that samples are drawn from.
        sparsity: The sum of the members' sparsities.
    """

    label: int
    members: Ints
    pool: Ints
    sparsity: float


class Surveyor:
    """Finds the valleys between the groups of a labelling, which may change between calls."""

    def __init__(self, around: Neighborhood, label: Ints) -> None:
        self._around = around
        self._paths = Paths(around, label)
        self._scratch = np.full(len(label), np.nan)

    def group(self, label: int, members: Ints) -> Group:
        lot = self._around.lot
        pool = members[lot[members] * len(lot) < _POOL]
        return Group(label, members, pool, float(self._around.sparsity[members].sum()))

    def valley(
        self, small: Group, large: Group, strict: bool, floor: float, enough: float
    ) -> Valley:
        """The valley between two linked groups. If `strict`, it must show along the paths too.

        To save time, a strength up to `floor` may be overstated as far as `floor`, and one above
        `enough` understated as far as `enough`.
        """
        size = len(small.members)
        if size < LEAST_GROUP:
            return NO_VALLEY
        taken = size if size <= _MOST_TESTED else _CLOSE_UP
        items, depth = self._from_border(small, large, taken)
        valley = self._seen_directly(items, taken)
        if strict and valley.strength > floor:
            valley = min(valley, self._seen_along_paths(items, depth, taken))
        if taken == size or valley.strength > enough:
            return valley
        return max(valley, self._in_sample(small, large, strict, max(floor, valley.strength)))

    def _from_border(self, small: Group, large: Group, taken: int) -> tuple[Ints, Floats]:
        counts = taken, min(_LARGER_SIDE * taken, len(large.members))
        return self._paths.from_border(small.members, large.label, counts)

    def _in_sample(self, small: Group, large: Group, strict: bool, floor: float) -> Valley:
        lot = self._around.lot
        rate = min(_MOST_TESTED / len(small.members), _POOL / len(lot))
        first, second = (group.pool[lot[group.pool] < rate] for group in (small, large))
        if min(len(first), len(second)) < LEAST_GROUP:
            return NO_VALLEY
        first, second = first[np.argsort(lot[first])], second[np.argsort(lot[second])]
        if len(second) > _LARGER_SIDE * len(first):
            nearness = self._around.geometry.squares(second, first[:_PROBES]).min(axis=1)
            second = second[np.sort(np.argsort(nearness)[: _LARGER_SIDE * len(first)])]
        if len(first) > len(second):
            first = first[: len(second)]
        allowance = -log(rate)
        valley = self._seen_directly(np.concatenate([first, second]), len(first))
        if strict and valley.strength + allowance > floor:
            items, depth = self._from_border(small, large, len(small.members))
            drawn = lot[items] < rate
            split = int(drawn[: len(small.members)].sum())
            if drawn.sum() == split:
                return NO_VALLEY
            valley = min(valley, self._seen_along_paths(items[drawn], depth[drawn], split))
        return valley._replace(strength=valley.strength + allowance)

    def _seen_directly(self, items: Ints, split: int) -> Valley:
        views = direct_views(self._around.geometry, items, split)
        return max(self._deepest(items, position, split) for position in views)

    def _seen_along_paths(self, items: Ints, depth: Floats, split: int) -> Valley:
        """Depths that only count hops come in lumps, which averaging over neighbours evens out."""
        steps = self._steps(items, depth)
        drift = np.nansum(steps, axis=1) / (1 + np.count_nonzero(steps == steps, axis=1))
        return self._deepest(items, depth + self._around.blur * drift, split)

    def _deepest(self, items: Ints, position: Floats, split: int) -> Valley:
        """Tied distances mean rounded data, whose positions are only known to about a step."""
        resolution = 0.0
        if self._around.grain:
            steps = self._steps(items, position)[:, :4]
            if len(known := steps[steps == steps]):
                resolution = self._around.grain * float(np.sqrt(np.mean(known**2)))
        return deepest_valley(position, split, resolution)

    def _steps(self, items: Ints, position: Floats) -> Floats:
        """The change in position from each item to each neighbour; NaN for those not in `items`."""
        self._scratch[items] = position
        steps: Floats = self._scratch[self._around.neighbors.index[items]] - position[:, None]
        self._scratch[items] = np.nan
        return steps
