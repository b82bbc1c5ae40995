"""Settling who belongs to which group, once the groups are known."""

from math import inf

import numpy as np

from validtree.groups.graph.neighborhood import Neighborhood
from validtree.groups.members import Members
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

STRAY = -1

_VOTES = 2
_FENCE = 6.0  # in steps from the lower quartile to the median, on a logarithmic scale
_LEAST_FENCE = 1.5  # times the median
_SHELL = 2.0  # times the lower quartile
_ITEMS_PER_TASK = 2**16


def settle(around: Neighborhood, label: Ints) -> Ints:
    """Let the items at borders follow their neighbours, and mark the strays. No group is lost."""
    index, settled = around.neighbors.index, label
    fence, background = np.array([_limits(around.spacing[each]) for each in Members(label)]).T
    weights = np.square(np.linspace(1, 0, index.shape[1], endpoint=False))
    for _ in range(_VOTES):
        before, settled = settled, settled.copy()
        run_spans(_vote, len(label), _ITEMS_PER_TASK, index, weights, before, settled)
    stray = around.spacing > fence[settled]
    stray[index[~stray]] = False  # the neighbours of the items inside the fence are the fringe
    stray |= around.spacing > background[settled]
    settled[stray] = STRAY
    return settled if np.bincount(settled[~stray], minlength=len(fence)).min() > 1 else label


def _limits(spacing: Floats) -> tuple[float, float]:
    """The spacing past which a group's items are lone strays, and that of any background.

    Both are taken from the denser half, since strays may be a large part of the rest. A group's own
    tail thins out from one shell of spacings to the next; a background piles up beyond it.
    """
    spacing = np.sort(spacing)
    quartile, median = spacing[len(spacing) // 4], spacing[len(spacing) // 2]
    inner, outer = spacing.searchsorted([_SHELL * quartile, _SHELL**2 * quartile])
    fence = median * max((median / quartile) ** _FENCE, _LEAST_FENCE)
    return fence, (inf if len(spacing) - outer <= outer - inner else 1.5 * _SHELL * quartile)


@kernel
def _vote(index: Ints, weights: Floats, before: Ints, after: Ints, start: int, stop: int) -> None:
    """An item's own label counts as much as its nearest neighbour's, and wins ties."""
    for item in range(start, stop):
        most = weights[0]
        for place in range(len(weights)):
            most += weights[place] * (before[index[item, place]] == before[item])
        for rival in index[item]:
            if before[rival] != before[item]:
                votes = 0.0
                for place in range(len(weights)):
                    votes += weights[place] * (before[index[item, place]] == before[rival])
                if votes > most:
                    most, after[item] = votes, before[rival]
