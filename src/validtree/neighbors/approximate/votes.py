"""Choosing the next cells to probe: those that hold the most neighbours of a point's neighbours.

This is the step of NN-descent (Dong, Charikar and Li, 2011), taken a cell at a time, since a matrix
product compares a whole cell in the time that a few scattered pairs take. For (n, k) lists it takes
O(nk²) time and reads no coordinates.
"""

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans
from validtree.structures.top_k import insert

_MAX_VOTERS = 24  # of a list, so that long lists do not cost their square
_POINTS_PER_TASK = 2**14


def most_voted_cells(index: Ints, cell: Ints, probed: Ints, count: int) -> Ints:
    """Return up to `count` cells for each point that its row of `probed` lacks, padded with −1."""
    index, n_cells = np.ascontiguousarray(index[:, :_MAX_VOTERS]), int(cell.max()) + 1
    ballots = np.append(cell, np.int32(n_cells))[index]  # an unfilled place votes for no real cell
    chosen = np.full((len(index), count), -1, np.int32)

    def fill(start: int, stop: int) -> None:
        scratch = np.zeros(n_cells + 1, np.int32), np.empty(count)
        _count_votes((index, ballots, probed), scratch, chosen, start, stop)

    run_spans(fill, len(index), _POINTS_PER_TASK)
    return chosen


@kernel
def _count_votes(
    tables: tuple[Ints, Ints, Ints],
    scratch: tuple[Ints, Floats],
    chosen: Ints,
    start: int,
    stop: int,
) -> None:
    """Fill some rows of `chosen`. All `votes` are 0 between points."""
    (index, ballots, probed), (votes, negated) = tables, scratch
    for point in range(start, stop):
        for neighbor in index[point]:
            for cell in ballots[neighbor if neighbor >= 0 else point]:
                votes[cell] += 1
        votes[-1] = 0
        for cell in probed[point]:
            votes[cell] = 0
        for place in range(len(negated)):
            negated[place] = 0
        for neighbor in index[point]:
            for cell in ballots[neighbor if neighbor >= 0 else point]:
                if -votes[cell] < negated[-1]:
                    insert(chosen[point], negated, cell, -votes[cell])
                votes[cell] = 0
