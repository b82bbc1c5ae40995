"""Merging linked groups, the best linked first, until a valley lies on every border."""

import heapq
from math import inf
from typing import NamedTuple

import numpy as np

from validtree.noise.basins import Borders, basins, borders_of, components, pull
from validtree.noise.level import Level
from validtree.noise.neighborhood import Neighborhood
from validtree.noise.valleys import NO_VALLEY, Valley
from validtree.noise.walls import Group, Surveyor
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.workers import progress_bar

_MOST_GROUPS = 192  # above this, the best linked merge in bulk and only a few are tested
_SPOT_CHECKS = 8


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
    label = basins(around.neighbors, around.spacing)
    level = Level(alpha, int(label.max()) + 1)
    surveyor = Surveyor(around, label)
    borders = borders_of(label, around.neighbors, around.bridges, around.sparsity)
    while label.max() >= _MOST_GROUPS:
        merged = _merge_in_bulk(label, around.sparsity, borders, surveyor, level)
        if merged is None:
            break
        label[:], borders = merged[label], borders.between(merged)
    merger = _Merger(label, borders, surveyor, level)
    merger.run(strict=False)
    # Paths are consulted last, so that they cannot undo a border which is not yet in its place.
    merger.run(strict=True)
    return merger.result()


def _merge_in_bulk(
    label: Ints, sparsity: Floats, borders: Borders, surveyor: Surveyor, level: Level
) -> Ints | None:
    """New labels that join the better linked half of the groups to their best neighbours.

    The weakest of these borders are tested; if most have valleys, the result is `None`.
    """
    size, (first, second, *links) = np.bincount(label), borders
    mean = np.bincount(label, sparsity) / size
    smaller, sparser = np.minimum(size[first], size[second]), np.maximum(mean[first], mean[second])
    pulls, best = pull(links[0], links[1], smaller, sparser), np.full(len(size), -inf)
    for ends in first, second:
        np.maximum.at(best, ends, pulls)
    chosen = np.flatnonzero((pulls == best[first]) | (pulls == best[second]))
    chosen = chosen[np.argsort(-pulls[chosen], kind="stable")[: (len(size) + 1) // 2]]

    checked, bar = chosen[-_SPOT_CHECKS:], level.bar(len(size))
    wanted = np.zeros(len(size), bool)
    wanted[first[checked]] = wanted[second[checked]] = True
    items = np.flatnonzero(wanted[label])
    walls = []
    for border in checked:
        sides = sorted([int(first[border]), int(second[border])], key=size.__getitem__)
        small, large = (surveyor.group(side, items[label[items] == side]) for side in sides)
        if surveyor.valley(small, large, False, bar, bar).strength > bar:
            walls.append(border)
    if 2 * len(walls) > len(checked):
        return None
    chosen = chosen[~np.isin(chosen, walls)]
    leader = components(len(size), first[chosen], second[chosen])
    merged: Ints = (np.cumsum(leader == np.arange(len(size)), dtype=np.int32) - 1)[leader]
    return merged


class _Border(NamedTuple):
    """An entry of the queue. It is out of date once either group has another size."""

    slack: float
    small: int
    large: int
    sizes: tuple[int, int]


class _Merger:
    """Tests each border in turn. A wall is tested anew when a side grows, or the bar passes it."""

    def __init__(self, label: Ints, borders: Borders, surveyor: Surveyor, level: Level) -> None:
        self._label, self._surveyor, self._level = label, surveyor, level
        self._groups = {
            number: surveyor.group(number, members)
            for number, members in enumerate(members_by_label(label))
        }
        self._links: dict[int, dict[int, Floats]] = {number: {} for number in self._groups}
        self._queue: list[tuple[_Border, Valley | None]] = []
        self._walls: list[tuple[Valley, _Border]] = []
        self._best: tuple[Valley, Ints] | None = None
        sums = np.column_stack([borders.weight, borders.sparsity])
        for first, second, row in zip(
            borders.first.tolist(), borders.second.tolist(), sums, strict=True
        ):
            self._links[first][second] = self._links[second][first] = row

    def run(self, strict: bool) -> None:
        """Merge until every border is a wall."""
        self._queue, self._walls = [], []
        for first, others in self._links.items():
            for second in others:
                if first < second:
                    self._enqueue(first, second)
        with progress_bar("Testing borders", len(self._groups)) as progress:
            while self._queue and len(self._groups) > 1:
                border, valley = heapq.heappop(self._queue)
                if self._is_current(border) and not self._stands(border, valley, strict):
                    self._merge(self._groups[border.small], self._groups[border.large])
                    self._reopen_walls()
                    progress.advance()

    def _enqueue(self, first: int, second: int) -> None:
        (size, small), (other_size, large) = sorted(
            (len(self._groups[end].members), end) for end in (first, second)
        )
        sparser = max(
            self._groups[small].sparsity / size, self._groups[large].sparsity / other_size
        )
        weight, sparsity = self._links[first][second]
        slack = -float(pull(weight, sparsity, size, sparser))
        heapq.heappush(self._queue, (_Border(slack, small, large, (size, other_size)), None))

    def _is_current(self, border: _Border) -> bool:
        return all(
            end in self._groups and len(self._groups[end].members) == size
            for end, size in zip((border.small, border.large), border.sizes, strict=True)
        )

    def _stands(self, border: _Border, valley: Valley | None, strict: bool) -> bool:
        small, large = self._groups[border.small], self._groups[border.large]
        bar = self._level.bar(len(self._groups))
        record = self._best[0].strength if self._best else -inf
        limits = min(bar, record), self._level.bar(2)
        valley = valley or self._surveyor.valley(small, large, strict, *limits)
        if valley.strength > bar:
            heapq.heappush(self._walls, (valley, border))
            return True
        if valley.strength > record and not strict:
            valley = self._surveyor.valley(small, large, True, *limits)
        if valley.strength > record:
            self._best = valley, small.members
        return False

    def _merge(self, small: Group, large: Group) -> None:
        self._label[small.members] = large.label
        del self._groups[small.label]
        self._groups[large.label] = large._replace(
            members=np.concatenate([large.members, small.members]),
            pool=np.concatenate([large.pool, small.pool]),
            sparsity=large.sparsity + small.sparsity,
        )
        kept = self._links[large.label]
        for other, sums in self._links.pop(small.label).items():
            del self._links[other][small.label]
            if other != large.label:
                kept[other] = self._links[other][large.label] = kept.get(other, 0.0) + sums
        for other in kept:
            self._enqueue(large.label, other)

    def _reopen_walls(self) -> None:
        bar = self._level.bar(max(2, len(self._groups)))
        while self._walls and self._walls[0][0].strength <= bar:
            valley, border = heapq.heappop(self._walls)
            heapq.heappush(self._queue, (border, valley))

    def result(self) -> Partition:
        count = len(self._groups)
        weakest: dict[int, Valley] = {}
        for valley, border in sorted(self._walls, reverse=True):
            if self._is_current(border):
                weakest[border.small] = weakest[border.large] = valley
        valleys = [weakest.get(label, NO_VALLEY) for label in self._groups]
        number = np.zeros(max(self._groups) + 1, np.int32)
        number[list(self._groups)] = np.arange(count)
        rejected = None
        if self._best:
            valley, members = self._best
            rejected = Candidate(members, self._level.p_value(valley.strength, 2), valley.density)
        return Partition(
            number[self._label],
            np.array([self._level.p_value(valley.strength, max(2, count)) for valley in valleys]),
            np.array([valley.density for valley in valleys]),
            rejected,
        )


def members_by_label(label: Ints) -> list[Ints]:
    """The items with each label from 0 to the largest."""
    keys = label.astype(np.uint16) if label.max() < 2**16 else label  # for a radix sort
    return np.split(np.argsort(keys, kind="stable"), np.bincount(label).cumsum()[:-1])
