"""The pieces that the search starts from, and how strongly two groups are linked."""

from typing import NamedTuple

import numpy as np

from validtree.neighbors.forest import find
from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel

_CLIMBING_NEIGHBORS = 5
_BRIDGE_WEIGHT = 1e-4


class Borders(NamedTuple):
    """The pairs of linked groups, `first < second`, and the weight of the links between them."""

    first: Ints
    second: Ints
    weight: Floats

    def between(self, label: Ints) -> "Borders":
        """The borders that remain when each group g becomes `label[g]`."""
        from scipy.sparse import csr_array

        first, second, count = label[self.first], label[self.second], int(label.max()) + 1
        apart = first != second
        ends = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
        table = csr_array((self.weight[apart], ends), shape=(count, count)).tocoo()
        return Borders(table.row, table.col, table.data)


def rank_weights(k: int) -> Floats:
    """What a link to the first, second, … neighbour weighs. The far ones often leap a valley."""
    return np.square(np.arange(k, 0, -1) / k)


def basins(neighbors: Neighbors, spacing: Floats) -> Ints:
    """Each item follows its nearest denser neighbour up to a peak; return the peaks' numbers.

    The peaks are numbered from the densest, so that the order of the items does not matter.
    """
    peak = np.arange(len(spacing))
    _climb(neighbors.index, spacing, peak)
    peaks = np.flatnonzero(peak == np.arange(len(peak)))
    number = np.empty(len(peak), np.int32)
    number[peaks[np.argsort(spacing[peaks], kind="stable")]] = np.arange(len(peaks))
    return number[peak]


def borders_of(label: Ints, neighbors: Neighbors, bridges: SpanningTree) -> Borders:
    """The borders between labelled items."""
    k = neighbors.index.shape[1]
    items, places = np.divmod(np.flatnonzero(label[neighbors.index] != label[:, None]), k)
    return Borders(
        np.concatenate([items, bridges.first]),
        np.concatenate([neighbors.index[items, places], bridges.second]),
        np.concatenate([rank_weights(k)[places], np.full(len(bridges.first), _BRIDGE_WEIGHT)]),
    ).between(label)


def components(count: int, first: Ints, second: Ints) -> Ints:
    """For each of `count` nodes, the least node that the edges connect it to."""
    leader = np.arange(count)
    _unite(first.astype(np.intp), second.astype(np.intp), leader)
    return leader


@kernel
def _climb(index: Ints, spacing: Floats, peak: Ints) -> None:
    for item in range(len(peak)):
        for near in index[item, :_CLIMBING_NEIGHBORS]:
            if spacing[near] < spacing[item] or (spacing[near] == spacing[item] and near < item):
                peak[item] = near
                break
    for item in range(len(peak)):
        peak[item] = find(peak, item)


@kernel
def _unite(first: Ints, second: Ints, leader: Ints) -> None:
    for edge in range(len(first)):
        a, b = find(leader, first[edge]), find(leader, second[edge])
        leader[max(a, b)] = min(a, b)
    for node in range(len(leader)):
        leader[node] = find(leader, node)
