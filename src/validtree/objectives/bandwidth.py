"""The median heuristic for a Gaussian kernel's bandwidth, by Floyd and Rivest's selection.

Two quantiles of a sample bracket the median. One pass counts the distances outside the bracket and
copies the 2% inside, and only those are partitioned. This takes O(m) time for m distances, and
spares a copy of a matrix that may fill most of the memory. The result is exact: if the bracket
misses, all distances are partitioned.
"""

import numpy as np

from validtree.runtime.arrays import Floats
from validtree.runtime.parallel import run_spans

_BRACKET = 0.49, 0.51
_DISTANCES_PER_TASK = 2**16


def median_bandwidth(distances: Floats, sample_size: int = 2**16) -> float:
    """Return the median of the finite distances above 0, or 1 if there are none."""
    if len(distances) > sample_size:
        sample = _finite_positive(distances[:: 1 + len(distances) // sample_size])
        if len(sample) and (median := _median_between(distances, *np.quantile(sample, _BRACKET))):
            return median
    return _median(0, _finite_positive(distances), 0) or 1.0


def _finite_positive(distances: Floats) -> Floats:
    return distances[(distances > 0) & (distances < np.inf)]


def _median_between(distances: Floats, low: float, high: float) -> float | None:
    """Return the median of the finite distances above 0, if it lies from `low` to `high`."""

    def classify(start: int, stop: int) -> tuple[int, Floats, int]:
        block = distances[start:stop]
        below, above = block < low, block > high
        n_below = int(np.count_nonzero(below & (block > 0)))
        return n_below, block[~(below | above)], int(np.count_nonzero(above & (block < np.inf)))

    blocks = run_spans(classify, len(distances), _DISTANCES_PER_TASK)
    n_below, inside, n_above = zip(*blocks, strict=True)
    return _median(sum(n_below), np.concatenate(inside), sum(n_above))


def _median(n_below: int, inside: Floats, n_above: int) -> float | None:
    """Return the median of `inside` and so many lesser and greater numbers, if it is `inside`."""
    count = n_below + len(inside) + n_above
    lower, upper = (count - 1) // 2 - n_below, count // 2 - n_below
    if lower < 0 or upper >= len(inside):
        return None
    inside.partition(upper)  # at one index, which is several times quicker than at two
    return float(inside[: lower + 1].max() / 2 + inside[upper] / 2)
