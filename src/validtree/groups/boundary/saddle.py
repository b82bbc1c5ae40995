"""Whether a long boundary is sparser than both of its groups, as Hartigan's clusters require.

In a large sample, the bend of a thick curve shows as a valley in any projection, and a front that
runs ahead along its sparse edges overstates the inner cuts. But there the density on the boundary
can be measured, and a boundary that crosses a ridge is as dense as the ridge.
"""

from math import sqrt

import numpy as np

from validtree.groups.atoms import Atoms
from validtree.groups.boundary.bottleneck import Crossing
from validtree.groups.constants import CHANCE_SADDLE, FLAT, LONG_BOUNDARY, SAMPLE, STRAIGHT
from validtree.runtime.arrays import Ints


def crosses_ridge(
    atoms: Atoms, small: Ints, large: Ints, crossing: Crossing, straightness: float
) -> bool:
    """Return whether the boundary of large groups is long, and about as dense as one of them."""
    ends, graph = np.union1d(crossing.first, crossing.second), atoms.graph
    if atoms.size[small].sum() <= SAMPLE or len(ends) < LONG_BOUNDARY:
        return False
    saddle, *peaks = (
        np.quantile(graph.radius[vertices], 0.25) ** -graph.dimension
        for vertices in (ends, atoms.sample(small, SAMPLE), atoms.sample(large, SAMPLE))
    )
    by_chance = CHANCE_SADDLE[0] - CHANCE_SADDLE[1] / sqrt(len(ends))
    return bool(saddle > (by_chance if straightness < STRAIGHT else FLAT) * min(peaks))
