"""Strays: the vertices that are far sparser than the rest of their group."""

import numpy as np

from validtree.groups.constants import FENCE, SHELL
from validtree.groups.graph.neighbor_graph import NeighborGraph
from validtree.runtime.arrays import Bools, Floats, Ints


def fence(radius: Floats) -> float:
    """Return the radius past which a group's vertices are outliers: Tukey's fence, on logarithms.

    It is taken from the denser half, since outliers may be a large part of the rest.
    """
    ranks = len(radius) // 4, len(radius) // 2
    quartile, median = np.partition(radius, ranks)[list(ranks)]
    return float(median * max((median / quartile) ** FENCE[0], FENCE[1]))


def find_strays(graph: NeighborGraph, groups: list[Ints]) -> Bools:
    """Return which vertices are outliers beyond their group's fringe, or part of a background."""
    limit, background = np.full((2, graph.n_vertices), np.inf)
    ratio = SHELL ** max(1.0, 2 / graph.dimension)  # on a line, the same fall in density
    for members in groups:
        radius = graph.radius[members]
        limit[members], background[members] = fence(radius), _background_radius(radius, ratio)
    outliers = np.flatnonzero(graph.radius > limit)
    is_stray: Bools = (graph.radius > background) | (graph.degree == 0)
    if len(outliers):  # the fringe is within about the reach of a vertex inside the fence
        is_stray[outliers] |= graph.spacing[outliers] > limit[outliers]
    return is_stray


def _background_radius(radius: Floats, ratio: float) -> float:
    """Return the radius past which a background begins, or infinity if there is none."""
    quartile = np.partition(radius, len(radius) // 4)[len(radius) // 4]
    shell, beyond = np.histogram(radius / quartile, [ratio, ratio**2, np.inf])[0]
    return float(ratio**1.5 * quartile) if beyond > shell else np.inf
