"""Breadth-first search, to find a cut between components or else a guess at the Fiedler vector.

The guess is the number of hops from a pseudo-peripheral vertex (George and Liu, 1979), which rises
along the graph's longest direction. Two searches take O(n + m) time. Arrays are (n,).
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.affinity import Affinity, index_shift
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel


class Connectivity(NamedTuple):
    """What the search tells of a graph.

    Attributes:
        zero_cut: One side of a cut of weight 0, or `None` if the graph is connected.
        guess: For a connected graph, a first guess at the Fiedler vector.
    """

    zero_cut: Bools | None
    guess: Floats


def search_graph(affinity: Affinity, random: np.random.Generator) -> Connectivity:
    """Search from a random vertex and, if that reaches all, again from the farthest one."""
    n = affinity.n_rows
    queue, hops = np.empty(n, np.int64), np.empty(n)
    if boundary := _breadth_first(affinity, int(random.integers(n)), queue, hops):
        side = np.zeros(n, bool)
        side[queue[:boundary]] = True
        return Connectivity(side, hops)
    _breadth_first(affinity, int(queue[-1]), queue, hops)
    return Connectivity(None, hops + 2 * random.random(n))


@kernel
def _breadth_first(affinity: Affinity, source: int, queue: Ints, hops: Floats) -> int:
    """Visit all components in turn, filling `queue` and `hops`.

    Returns the most central index of `queue` at which a later component begins, or else 0.
    """
    n, n_queued, boundary = len(queue), 0, 0
    for part in range(n):
        hops[part] = -1.0
    for head in range(n):
        if head == n_queued:
            if abs(2 * head - n) < abs(2 * boundary - n):
                boundary = head
            while hops[source] >= 0:
                source = (source + 1) % n
            queue[n_queued], hops[source], n_queued = source, 0.0, n_queued + 1
        if n_queued == n:
            break
        part = queue[head]
        shift = index_shift(affinity, part)
        for k in range(affinity.indptr[part], affinity.indptr[part + 1]):
            other = affinity.indices[k - shift]
            if hops[other] < 0 and affinity.data[k] > 0:
                queue[n_queued], hops[other], n_queued = other, hops[part] + 1, n_queued + 1
    return boundary
