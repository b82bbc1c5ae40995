"""Settling who belongs to which group, once the groups are known."""

import numpy as np

from validtree.noise.basins import rank_weights
from validtree.noise.merging import members_by_label
from validtree.noise.neighborhood import Neighborhood
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.workers import run_spans

STRAY = -1

_VOTES = 2
_FENCE = 6.0  # in steps from the lower quartile to the median, on a logarithmic scale
_LEAST_FENCE = 1.5  # times the median
_ITEMS_PER_TASK = 2**16


def settle(around: Neighborhood, label: Ints) -> Ints:
    """Let the items at borders follow their neighbours, and mark the strays. No group is lost."""
    index, settled = around.neighbors.index, label
    fence = np.array([_fence(around.spacing[members]) for members in members_by_label(label)])
    weights = rank_weights(index.shape[1])
    for _ in range(_VOTES):
        before, settled = settled, settled.copy()
        run_spans(_vote, len(label), _ITEMS_PER_TASK, index, weights, before, settled)
    stray = around.spacing > fence[settled]
    stray[index[~stray]] = False  # the neighbours of the items inside the fence are the fringe
    settled[stray] = STRAY
    return settled if np.bincount(settled[~stray], minlength=len(fence)).min() > 1 else label


def _fence(spacing: Floats) -> float:
    """Taken from the denser half, since strays may be a large part of the rest."""
    quartile, median = np.quantile(spacing, [0.25, 0.5])
    return float(median * max((median / quartile) ** _FENCE, _LEAST_FENCE))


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
