"""The cut weight of each node of a tree: the sum or maximum over the pairs whose LCA it is.

The matrix is read once. A sparse one takes an LCA query for each of its m entries, in
O(m + n log n) time. Each row of a dense one is permuted to the leaf order, in which the pairs
that meet at one ancestor are two intervals; that takes O(n²) time and O(n) memory.
"""

import numpy as np

from validtree.data.matrix.dense import DenseMatrix
from validtree.objectives.affinity import Affinity, combine
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.parallel import run_spans
from validtree.runtime.simd.strided import reduce_add, reduce_max
from validtree.runtime.simd.vector import WIDTH, broadcast, load, maximum
from validtree.tree.intervals.lca import lca_of_ranks, lca_table
from validtree.tree.intervals.leaf_intervals import LeafIntervals, sibling_ranges

_ENTRIES_PER_TASK = 2**19
_MAX_DENSE_TASKS, _MAX_SPARSE_TASKS = 32, 4  # each has its own array of weights


def cut_weights(matrix: Affinity | DenseMatrix, tree: LeafIntervals, is_max: bool) -> Floats:
    """Return each node's cut weight. A negative entry of a dense matrix makes the root's NaN."""
    n = tree.n_items
    if isinstance(matrix, Affinity) and matrix.dense:
        matrix = matrix.to_source()
    if isinstance(matrix, Affinity):
        lcas = lca_table(tree)
        n_tasks = min(_MAX_SPARSE_TASKS, len(matrix.data) // _ENTRIES_PER_TASK)
    else:
        n_tasks = min(_MAX_DENSE_TASKS, n * n // 2 // _ENTRIES_PER_TASK)

    def weigh_rows(start: int, stop: int) -> Floats:
        weights = np.zeros(len(tree.parent))
        if isinstance(matrix, Affinity):
            _add_sparse_rows(matrix, (start, stop), tree.start, lcas, is_max, weights)
        else:
            _add_dense_rows(matrix, (start, stop), tree, is_max, np.zeros(n), weights)
        return weights

    # The tasks depend on the input alone, so the sums round alike on any number of threads.
    weights, *others = run_spans(weigh_rows, n, n // max(1, n_tasks) + 1)
    for other in others:
        (np.maximum if is_max else np.add)(weights, other, out=weights)
    return weights


def side_sizes(parent: Ints, size: Ints) -> tuple[Ints, Ints]:
    """Return the sizes of the two children of each inner node of a binary tree."""
    n, side = (len(parent) + 1) // 2, np.zeros(len(parent), np.int64)
    side[parent[:-1]] = size[:-1]
    return side[n:], size[n:] - side[n:]


@kernel
def _add_sparse_rows(
    graph: Affinity, rows: tuple[int, int], rank: Ints, lcas: Ints, is_max: bool, weights: Floats
) -> None:
    """Add these rows' pairs with earlier items to the `weights`."""
    for item in range(rows[0], rows[1]):
        for k in range(graph.indptr[item], graph.indptr[item + 1]):
            other = graph.indices[np.uint64(k)]
            if other > item:  # indices are sorted, and each pair is stored both ways
                break
            node = np.uint64(lca_of_ranks(lcas, rank[item], rank[np.uint64(other)]))
            weights[node] = combine(is_max, weights[node], graph.data[np.uint64(k)])


@kernel
def _add_dense_rows(
    matrix: DenseMatrix,
    rows: tuple[int, int],
    tree: LeafIntervals,
    is_max: bool,
    by_rank: Floats,
    weights: Floats,
) -> None:
    """Add these rows' pairs with later items to the `weights`. `by_rank` is (n,) zeros."""
    # Rows get longer towards the first, so each overwrites all that the last left in `by_rank`.
    for item in range(rows[1] - 1, rows[0] - 1, -1):
        ranks, is_negative = tree.start[item + 1 : len(by_rank)], False
        row = matrix.values[matrix.offsets[item] + item + 1 :]
        for k in range(len(ranks)):
            by_rank[np.uint64(ranks[k])] = row[k]
            is_negative |= row[k] < 0
        if is_negative:
            weights[-1] = np.nan
            return
        node = item
        while node < len(weights) - 1:
            left_start, left_stop, right_start, right_stop = sibling_ranges(tree, node)
            node = tree.parent[np.uint64(node)]
            weight = _reduce(by_rank, left_start, left_stop, is_max, weights[np.uint64(node)])
            weights[np.uint64(node)] = _reduce(by_rank, right_start, right_stop, is_max, weight)


@helper
def _reduce(values: Floats, start: int, stop: int, is_max: bool, total: float) -> float:
    """Return `total` combined with `values[start:stop]`."""
    if stop - start >= 2 * WIDTH:
        lanes = broadcast(0.0)
        while start + WIDTH <= stop:
            lanes = maximum(lanes, load(values, start)) if is_max else lanes + load(values, start)
            start += WIDTH
        total = combine(is_max, total, reduce_max(lanes) if is_max else reduce_add(lanes))
    while start < stop:
        total = combine(is_max, total, values[np.uint64(start)])
        start += 1
    return total
