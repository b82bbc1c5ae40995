"""The test of one border: is there a valley between these two groups?

The valley must show twice. Direct distances are sharp in any dimension, but see a valley between
the turns of one spiral. Distances along the neighbour graph follow the spiral, but exaggerate every
chance gap.
"""

from math import inf, log
from typing import NamedTuple

import numpy as np

from validtree.groups.boundary.paths import Front, Paths
from validtree.groups.boundary.scan_statistic import NO_VALLEY, Chance, Valley, deepest_valley
from validtree.groups.boundary.steps import Steps
from validtree.groups.boundary.views import Anchors, curved_view, straight_view
from validtree.groups.graph.neighborhood import Neighborhood
from validtree.runtime.arrays import Floats, Ints
from validtree.structures.sorting import stable_argsort

LEAST_GROUP = 6

_MOST_TESTED = 1024  # items of the smaller group; past that, its front and a sample are tested
_FRONT = 256
_CLOSE_UP = 24  # anchors are too few to follow a long, winding border
_LARGER_SIDE = 1.5  # of the larger group, only this many times the smaller one's items take part
_MOST_DRAWN = 2**14
_PROBES = 16
_FEW_LINKS = 2
_OUTLYING = 10  # times the upper quartile of the distances to the border
_CHANCE_TIES = 1e-3
_ANCHORS, _PATH_ANCHORS = 48, 16


class Pair(NamedTuple):
    """Two linked groups, by their members, and each item's label."""

    small: Ints
    large: Ints
    label: Ints


class _Line(NamedTuple):
    """Items to line up, sampled at some rate. The first `split` are in the first group."""

    items: Ints
    split: int
    rate: float = 1.0


class _Draw(NamedTuple):
    """Some places in a front, and their items."""

    front: Front
    places: Ints
    line: _Line


class Surveyor:
    """Finds the valleys between groups of items."""

    def __init__(self, around: Neighborhood) -> None:
        self._around, self._texture = around, around.texture
        self._paths = Paths(around)
        self._steps = Steps(around.neighbors.index)

    def valley(self, pair: Pair, floor: float = -inf, enough: float = inf) -> Valley:
        """The valley between two groups.

        To save time, a strength up to `floor` may be overstated as far as `floor`, and one above
        `enough` understated as far as `enough`.
        """
        taken = len(pair.small) if len(pair.small) <= _MOST_TESTED else _FRONT
        front = self._front(pair, taken)
        items, split, _ = line = self._draw(front, 1.0).line
        valley = self._seen_directly(line)
        may_wind = not (self._texture.network or self._texture.has_many_dimensions)
        if may_wind and taken > _LARGER_SIDE * _CLOSE_UP and valley.strength <= enough:
            items = np.concatenate([items[:_CLOSE_UP], items[split:][:_CLOSE_UP]])
            valley = max(valley, self._seen_directly(_Line(items, _CLOSE_UP), straight=False))
        valley = self._confirmed(valley, pair, front, 1.0, floor, enough)
        if taken == len(pair.small) or valley.strength > enough:
            return valley
        return max(valley, self._in_sample(pair, max(floor, valley.strength), enough))

    def _front(self, pair: Pair, taken: int, firm: bool = False) -> Front:
        counts = taken, min(int(_LARGER_SIDE * taken), len(pair.large))
        return self._paths.front(pair.label, pair.small, pair.label[pair.large[0]], counts, firm)

    def _in_sample(self, pair: Pair, floor: float, enough: float) -> Valley:
        lot = self._around.lot
        rate = min(_MOST_TESTED / len(pair.small), _MOST_DRAWN / len(pair.large))
        first, second = (group[lot[group] < rate] for group in (pair.small, pair.large))
        if min(len(first), len(second)) < LEAST_GROUP:
            return NO_VALLEY
        first, second = first[stable_argsort(lot[first])], second[stable_argsort(lot[second])]
        if self._texture.network and self._are_strangers(first):
            return NO_VALLEY
        most = int(_LARGER_SIDE * len(first))
        if len(second) > most:
            nearness = self._around.geometry.squares(first[:_PROBES], second).min(axis=0)
            second = second[np.sort(stable_argsort(nearness)[:most])]
        first = first[: len(second)]
        valley = self._seen_directly(_Line(np.concatenate([first, second]), len(first), rate))
        gain = -log(rate)  # each item of a window stands for several
        if valley.strength + gain > floor:
            front = self._front(pair, len(pair.small))
            valley = self._confirmed(valley, pair, front, rate, floor - gain, enough - gain)
        return valley._replace(strength=valley.strength + gain)

    def _are_strangers(self, items: Ints) -> bool:
        """Whether most pairs are at the greatest distance, as in a network when no walks meet.

        Their positions would crowd on either side of 0, with a valley between.
        """
        squares = self._around.geometry.squares(items[:_PROBES], items)
        return bool(np.isclose(np.median(squares), squares.max()))

    def _seen_directly(self, line: _Line, straight: bool = True) -> Valley:
        items, anchors = line.items, Anchors.among(len(line.items), line.split, _ANCHORS)
        every = len(anchors.places) == len(items)  # one list against itself costs half
        squares = self._around.geometry.squares(items if every else items[anchors.places], items)
        views = [straight_view(squares, anchors)] if straight else []
        views.append(curved_view(squares, anchors))
        return max(self._deepest(line, view, 1.0) for view in views if view is not None)

    def _confirmed(
        self, valley: Valley, pair: Pair, front: Front, rate: float, floor: float, enough: float
    ) -> Valley:
        """The valley, but no stronger than paths show it: along all links, and along firm ones.

        Unrolling costs a search from every anchor, so it is tried only where depths fall short.
        Large groups need it only in many dimensions, where depths are held to a lower floor. Firm
        links are too few there to find a way by.
        """
        if valley.strength <= floor:
            return valley
        many = self._texture.has_many_dimensions
        may_unroll = front.split == len(pair.small) and (rate == 1 or many)
        fronts = [front] if many else [front, self._front(pair, front.split, firm=True)]
        draws = [self._draw(each, rate) for each in fronts]
        if any(min(line.split, len(line.items) - line.split) < 2 for *_, line in draws):
            return NO_VALLEY
        along = [self._seen_in_depth(draw) for draw in draws]
        for at, draw in enumerate(draws):
            if may_unroll and min(along).strength < min(valley.strength, enough):
                unrolled = self._seen_unrolled(draw)
                if draw.front is front and unrolled >= valley:  # so no fold had a part in it
                    return valley
                along[at] = max(along[at], unrolled)
                may_unroll = along[at].strength > floor
        return min(valley, *along)

    def _draw(self, front: Front, rate: float) -> _Draw:
        """A sample at this rate, without outliers: as anchors, they would spoil every position."""
        drawn, start = self._around.lot.take(front.items) <= rate, 0
        for stop in front.split, len(drawn):
            limit = _OUTLYING * front.distance[(start + 3 * stop) // 4]
            if front.distance[stop - 1] > limit:
                drawn[start:stop] &= front.distance[start:stop] <= limit
            start = stop
        places = drawn.nonzero()[0]
        split = int(places.searchsorted(front.split))
        return _Draw(front, places, _Line(front.items.take(places), split, rate))

    def _seen_in_depth(self, draw: _Draw) -> Valley:
        depth = self._paths.depths(draw.front).take(draw.places)
        return self._along_paths(draw.line, depth, self._texture.floor(1.0))

    def _seen_unrolled(self, draw: _Draw) -> Valley:
        """The straight view, with the lengths of paths in place of direct ones.

        A group that is only a few links across cannot be folded, so any valley will do for it.
        """
        front, places, (items, split, _) = draw
        anchors = Anchors.among(len(places), split, _PATH_ANCHORS)
        squares = self._paths.squares(front, places[anchors.places]).take(places, axis=1)
        position = straight_view(squares, anchors)
        if position is None:
            return NO_VALLEY
        link = self._around.spacing[items[:split]].mean()
        compact = np.sqrt(squares[: anchors.edge, :split]).mean() < _FEW_LINKS * link
        return self._along_paths(draw.line, position, self._texture.floor(0.0 if compact else 0.5))

    def _along_paths(self, line: _Line, position: Floats, lowest: float) -> Valley:
        """Lengths that only count hops come in lumps, which averaging over neighbours evens out."""
        drift = self._steps.drift(line.items, position)
        return self._deepest(line, position + self._texture.blur * drift, lowest)

    def _deepest(self, line: _Line, position: Floats, lowest: float) -> Valley:
        """Tied distances mean rounded data, whose positions are only known to about a step.

        However even the data, the counts of a thin sample vary as those of independent draws.
        """
        texture, resolution = self._texture, 0.0
        if texture.grain > _CHANCE_TIES:
            resolution = texture.grain * self._steps.size(line.items, position)
        dispersion = 1 - line.rate * (1 - texture.dispersion)
        return deepest_valley(position, line.split, Chance(resolution, dispersion, lowest))
