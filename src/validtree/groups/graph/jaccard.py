"""Shared-neighbour weights (Jarvis and Patrick, 1973), as PhenoGraph and Seurat use them.

A link weighs the Jaccard index of its ends' neighbourhoods, each with its own vertex in it. Links
inside a group share many neighbours, and those that leap from one group to another few.
For m lists of k neighbours the time is O(m k²). In a network, each link costs its lesser degree.
"""

import numpy as np
from scipy import sparse

from validtree.groups.constants import NEIGHBORS
from validtree.objectives.affinity import Affinity, from_csr
from validtree.runtime.arrays import Bools, Floats
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import run_spans

_ROWS_PER_TASK = 2**15


def jaccard_graph(lists: Affinity, pruned: float = 0.0) -> Affinity:
    """Return the symmetric graph of some lists, each weight times its link's Jaccard index.

    Links that then weigh less than `pruned` times the mean are dropped, but each list's first.
    The lists must be symmetric unless they are no longer than `NEIGHBORS`.
    """
    n, weights = lists.n_rows, np.zeros(len(lists.data))

    def weigh(start: int, stop: int) -> None:
        _weigh_links(lists, np.zeros(n, bool), weights, start, stop)

    run_spans(weigh, n, _ROWS_PER_TASK, title="Shared neighbours")
    is_light = weights < pruned * weights.sum() / max(1, np.count_nonzero(weights))
    is_light[lists.indptr[:-1][np.diff(lists.indptr) > 0]] = False
    weights[is_light] = 0.0
    indptr = lists.indptr.astype(sparse.get_index_dtype(maxval=2 * len(weights)))
    once = sparse.csr_array((weights, lists.indices.copy(), indptr), (n, n))
    once.eliminate_zeros()
    once.sort_indices()  # and so are those of the sum, as average linkage needs
    matrix = once + once.T
    return from_csr(matrix.indptr, matrix.indices, matrix.data)


@kernel
def _weigh_links(lists: Affinity, listed: Bools, weights: Floats, start: int, stop: int) -> None:
    """Weigh each link of some rows once: a mutual one in the longer row, or else in the first."""
    indptr, indices = lists.indptr, lists.indices
    for row in range(start, stop):
        own = indices[indptr[row] : indptr[row + 1]]
        for other in own:
            listed[np.uint32(other)] = True
        for place, other in enumerate(own):
            theirs = indices[indptr[other] : indptr[other + 1]]
            if len(theirs) > max(len(own), NEIGHBORS):
                continue
            shared, is_mutual = 1, False
            for third in theirs:
                shared += listed[np.uint32(third)]
                is_mutual |= third == row
            if not is_mutual or (len(own), other) > (len(theirs), row):
                shared += is_mutual
                at = indptr[row] + place
                weights[at] = lists.data[at] * shared / (len(own) + len(theirs) + 2 - shared)
        for other in own:
            listed[np.uint32(other)] = False
