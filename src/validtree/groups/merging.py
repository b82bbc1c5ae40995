"""Merging linked groups, the best linked first, until a valley lies on every border."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np

from validtree.groups.boundary.boundary_test import LEAST_GROUP, Pair, Surveyor
from validtree.groups.boundary.level import Level
from validtree.groups.boundary.scan_statistic import Valley
from validtree.groups.graph.neighborhood import Neighborhood
from validtree.groups.graph_linkage import UNTESTED, Groups, Moves
from validtree.groups.members import Members
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.parallel import progress_bar

_LEAST_PATIENCE, _ITEMS_OF_PATIENCE = 16, 2**13
_TIES = 8  # equally linked borders that count as one less linked
_FINALISTS = 8  # among this few groups, a near miss is measured too


class Candidate(NamedTuple):
    """The group that came nearest to standing apart."""

    members: Ints
    p_value: float
    density: float


class Partition(NamedTuple):
    """Each item's group, from 0, and the evidence for each group: that of its weakest valley."""

    label: Ints
    p_value: Floats
    density: Floats
    rejected: Candidate | None


def partition(around: Neighborhood, alpha: float) -> Partition:
    """The groups that are left when every border without a valley has been merged away."""
    groups = Groups(around)
    judge = _Judge(groups, Surveyor(around), Level(alpha, len(groups), around.texture.dimension))
    with progress_bar("Testing borders", np.log(len(groups))) as progress:
        while len(groups) > 1:
            moves = groups.due(judge.walls())
            if not len(moves.border) and not judge.reopen():
                break
            judge.examine(moves)
            free, before = ~judge.walls()[groups.borders.test[moves.border]], len(groups)
            if free.any():
                groups.merge(moves.small[free], moves.large[free])
                progress.advance(np.log(before / len(groups)))
    return judge.result()


class _Judge:
    """Tests borders, and remembers their valleys: a wall falls when the bar rises past it."""

    def __init__(self, groups: Groups, surveyor: Surveyor, level: Level) -> None:
        self._groups, self._surveyor, self._level = groups, surveyor, level
        self._valleys: list[Valley] = []
        self._strengths = np.array([-inf])
        self._hasty, self._provisional = True, False
        self._best: tuple[Valley, Ints] | None = None
        self._open: dict[int, list[float]] = defaultdict(list)  # the grips that had no valley

    def walls(self) -> Bools:
        """For each test, and last for the untested, whether the border stands."""
        return self._strengths > self._level.bar(len(self._groups))

    def reopen(self) -> bool:
        """Have the walls tested again, along the paths too, unless all of them have been.

        Among many groups, most walls are gone when a side grows, so that can wait until now.
        """
        if not self._provisional:
            return False
        self._groups.borders.test[:] = UNTESTED
        self._provisional, self._hasty = False, False
        return True

    def examine(self, moves: Moves) -> None:
        """Test the borders that could be walls, the least linked first.

        Large data has too many to test. A border is passed over once many less linked ones, of
        groups of about its size, have had no valley.
        """
        borders, size = self._groups.borders, self._groups.size[moves.small]
        new = np.flatnonzero((size >= LEAST_GROUP) & (borders.test[moves.border] == UNTESTED))
        if not len(new):
            return
        grip = borders.weight[moves.border[new]] / np.sqrt(size[new])
        scale = 2 ** np.log2(size[new]).astype(int)
        queue = sorted(zip(grip.tolist(), scale.tolist(), new.tolist(), strict=True))
        members, known = Members(self._groups.label, self._groups.size), len(self._valleys)
        for held, items, move in queue:
            if self._may_stand(held, items):
                borders.test[moves.border[move]] = len(self._valleys)
                if not self._stands(members[moves.small[move]], members[moves.large[move]]):
                    insort(self._open[items], held)
        fresh = [valley.strength for valley in self._valleys[known:]]
        self._strengths = np.concatenate([self._strengths[:-1], fresh, [-inf]])

    def _may_stand(self, grip: float, size: int) -> bool:
        """On a lattice nearly all grips tie, so those count too, but for little."""
        grips, patience = self._open[size], _patience(size)
        return bisect_left(grips, grip) < patience and bisect_right(grips, grip) < _TIES * patience

    def _stands(self, small: Ints, large: Ints) -> bool:
        bar = self._level.bar(len(self._groups))
        record = self._best[0].strength if self._best else -inf
        floor = inf if self._hasty else bar
        if len(self._groups) <= _FINALISTS:
            floor = min(bar, record)
        pair = Pair(small, large, self._groups.label)
        valley = self._surveyor.valley(pair, floor, enough=self._level.bar(2))
        self._valleys.append(valley)
        if valley.strength > max(record, floor):
            self._best = valley, small
        self._provisional |= bar < valley.strength <= floor
        return valley.strength > bar

    def result(self) -> Partition:
        groups, level = self._groups, self._level
        strength, density = np.full((2, len(groups)), np.nan)
        first, second, *_, test = groups.borders
        for border in np.argsort(-self._strengths[test], kind="stable"):
            ends = [first[border], second[border]]
            strength[ends], density[ends] = self._valleys[test[border]]
        rejected = None
        if self._best:
            valley, members = self._best
            rejected = Candidate(members, float(level.p_value(valley.strength, 2)), valley.density)
        p_value = level.p_value(strength, max(2, len(groups)))
        return Partition(groups.label, p_value, density, rejected)


@cache
def _patience(size: int) -> int:
    """How many borders without a valley end the tests of groups of this size.

    A thin shape elsewhere in the data has weaker borders than a shallow valley here, so it takes
    many. But a small group needs an empty gap, whose border comes first, and a large one is costly.
    """
    return max(_LEAST_PATIENCE, min(2 * size, _ITEMS_OF_PATIENCE // size))
