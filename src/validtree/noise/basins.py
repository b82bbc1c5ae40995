"""The pieces that the search starts from, and how strongly two groups are linked."""

from typing import Any, NamedTuple

import numpy as np

from validtree.neighbors.forest import find
from validtree.neighbors.lists import Neighbors, SpanningTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel

_CLIMBING_NEIGHBORS = 5
_BRIDGE_WEIGHT = 1e-4


class Borders(NamedTuple):
    """The pairs of linked groups, `first < second`.

    Attributes:
        weight: The sum of the weights of the links between them.
        sparsity: The sum of each link's weight times the sparsity at its ends.
    """

    first: Ints
    second: Ints
    weight: Floats
    sparsity: Floats

    def between(self, label: Ints) -> "Borders":
        """The borders that remain when each group g becomes `label[g]`."""
        from scipy.sparse import csr_array

        first, second, count = label[self.first], label[self.second], int(label.max()) + 1
        apart = first != second
        ends = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
        both = self.weight[apart] + 1j * self.sparsity[apart]  # so that one pass sums the two
        table = csr_array((both, ends), shape=(count, count)).tocoo()
        return Borders(table.row, table.col, table.data.real, table.data.imag)


def pull(weight: Any, sparsity: Any, size: Any, sparser_group: Any) -> Any:
    """How soon to merge across borders, given the smaller size and the larger mean sparsity.

    Between compact groups in a plane, weight grows as the root of the size. A border that is
    sparser than both groups comes late, so that groups grow from their peaks outwards and meet in
    the valleys; that counts for more as the groups grow, and their densities become certain.
    """
    dip = sparsity / weight - sparser_group
    return np.log(weight / np.sqrt(size)) - np.sqrt(size) * dip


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


def borders_of(
    label: Ints, neighbors: Neighbors, bridges: SpanningTree, sparsity: Floats
) -> Borders:
    """The borders between labelled items."""
    k = neighbors.index.shape[1]
    items, places = np.divmod(np.flatnonzero(label[neighbors.index] != label[:, None]), k)
    first = np.concatenate([items, bridges.first])
    second = np.concatenate([neighbors.index[items, places], bridges.second])
    weight = np.concatenate([rank_weights(k)[places], np.full(len(bridges.first), _BRIDGE_WEIGHT)])
    at_ends = (sparsity[first] + sparsity[second]) / 2
    return Borders(first, second, weight, weight * at_ends).between(label)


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
