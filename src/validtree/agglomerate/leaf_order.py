"""Optimal leaf ordering (Bar-Joseph, Gifford and Jaakkola, 2001).

Of all ways to flip a binary tree's nodes, it finds the one with the least sum of distances between
adjacent items. `best[i, j]` is the least sum for an order, from item i to item j, of their lowest
common ancestor. Each node's entries are two (min, +) matrix products: through its left child and
across to the right one, and then through that. It takes O(n³) time and 12n² bytes.

Items are numbered by their rank in the given tree, so that every node is an interval.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import Source, rows_per_tile
from validtree.data.matrix.dense import condensed_offsets
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar, run_spans
from validtree.runtime.simd.vector import WIDTH, broadcast, load, minimum, store
from validtree.tree.intervals.leaf_intervals import LeafIntervals

_SUMS_PER_CALL = 2**27
_ROWS = 4  # of a product at once, so that each number loaded serves several sums
_DEPTH = 8  # rows of the right factor at once: few enough for the processor to stream them all

_Range = tuple[int, int]


class _BinaryTree(NamedTuple):
    """Each node's interval of ranks, `start` to `stop`.

    Attributes:
        middle: Where the right child begins; for an item, `stop`.
        children: (n − 1, 2) As in the linkage matrix.
    """

    start: Ints
    middle: Ints
    stop: Ints
    children: Ints


class _Matrix(NamedTuple):
    """Entry (i, j) is `values[offsets[i] + j]`. The values are padded for a last whole vector."""

    values: Floats
    offsets: Ints


class _Problem(NamedTuple):
    """The tree, the (n, n) matrix `best`, and the condensed distances between ranks."""

    tree: _BinaryTree
    best: _Matrix
    distances: _Matrix


def require_room_to_order(n: int) -> None:
    """Raise `TooLargeError` unless the optimal order of n items fits in memory."""
    require_memory(12 * n * n, f"The optimal order of {n:,} items", "Leave optimal_ordering off.")


def optimally_ordered(Z: Floats, source: Source) -> Floats:
    """Return a copy of a linkage matrix, with children swapped so that its order is optimal."""
    n, Z = len(Z) + 1, Z.copy()
    if n < 3:
        return Z
    require_room_to_order(n)
    tree, order = _lay_out(Z)
    best = _Matrix(np.zeros(n * n + WIDTH), n * np.arange(n))
    problem = _Problem(tree, best, _distances_in_order(source, order))
    _fill_best(problem)
    _trace_back(problem, np.empty((2 * n - 1, 2), np.int64), Z)
    return Z


def _lay_out(Z: Floats) -> tuple[_BinaryTree, Ints]:
    """Return the tree of a linkage matrix, with first columns on the left, and its leaf order."""
    n, children = len(Z) + 1, Z[:, :2].astype(np.int64, order="C")
    root = 2 * n - 2
    parent, size = np.full(root + 1, root), np.ones(root + 1, np.int64)
    parent[children], size[n:] = np.arange(n, root + 1)[:, None], Z[:, 3]
    intervals = LeafIntervals.from_parents(parent, size, np.append(children, root))
    start, stop = intervals.start, intervals.start + size
    middle = np.concatenate([stop[:n], start[children[:, 1]]])
    return _BinaryTree(start, middle, stop, children), intervals.order()


def _distances_in_order(source: Source, order: Ints) -> _Matrix:
    n = len(order)
    values, offsets = np.zeros(n * (n - 1) // 2 + WIDTH), condensed_offsets(n)

    def fill(start: int, stop: int) -> None:
        above = np.arange(start, stop)[:, None] < np.arange(start, n)
        pairs = source.tile(order[start:stop], order[start:])[above]
        values[offsets[start] + start + 1 :][: len(pairs)] = pairs

    run_spans(fill, n, rows_per_tile(source, n), title="Distances")
    if np.isinf([values.min(), values.max()]).any():  # one infinite step outweighs all finite ones
        limit = 2 * n * (np.max(abs(values), where=np.isfinite(values), initial=0.0) or 1.0)
        values.clip(-limit, limit, out=values)
    return _Matrix(values, offsets)


def _fill_best(problem: _Problem) -> None:
    """Fill `best`, children first. Runs of small nodes share a call; threads share a large one."""
    tree, n = problem.tree, len(problem.best.offsets)
    left, right = (tree.middle - tree.start)[n:], (tree.stop - tree.middle)[n:]
    work = left * right * (left + right)
    done = np.concatenate([[0], work.cumsum()])

    def fill(first: int, last: int, start: int, stop: int) -> None:
        offsets = (n + WIDTH) * np.arange(_ROWS)
        crossed, totals = (_Matrix(np.empty(_ROWS * (n + WIDTH)), offsets) for _ in range(2))
        _fill_nodes(problem, (n + first, n + last), (start, stop), crossed, totals)

    with progress_bar("Ordering", done[-1]) as bar:
        first = 0
        while first < n - 1:
            last = int(done.searchsorted(done[first] + _SUMS_PER_CALL, "right")) - 1
            if last > first:
                fill(first, last, 0, n)
            else:
                last = first + 1
                rows = _ROWS * (1 + _SUMS_PER_CALL * left[first] // work[first] // _ROWS)
                run_spans(fill, left[first], rows, first, last)
            bar.advance(done[last] - done[first])
            first = last


@helper
def _opposite_ends(tree: _BinaryTree, node: int, end: int) -> _Range:
    """Return the ranks at which a node's order can stop if it begins at `end`."""
    start, middle, stop = tree.start[node], tree.middle[node], tree.stop[node]
    return (middle, stop) if end < middle < stop else (start, middle)


@kernel
def _fill_nodes(
    problem: _Problem, nodes: _Range, rows: _Range, crossed: _Matrix, totals: _Matrix
) -> None:
    """Fill `best` for these nodes' orders that begin at these rows of the left child.

    The last two are scratch for four rows. `crossed` gets the least sums through the left child and
    on to each item of the right one, and `totals` those from there through the right child.
    """
    tree, best, distances = problem
    n = len(best.offsets)
    for node in range(nodes[0], nodes[1]):
        left, right = tree.children[node - n, 0], tree.children[node - n, 1]
        middle, stop = tree.middle[node], tree.stop[node]
        top, bottom = tree.start[node] + rows[0], min(tree.start[node] + rows[1], middle)
        while top < bottom:
            same_grandchild = tree.middle[left] if top < tree.middle[left] else middle
            count = min(_ROWS, same_grandchild - top, bottom - top)
            through = _Matrix(best.values, best.offsets[top : top + count])
            _min_plus(through, distances, _opposite_ends(tree, left, top), (middle, stop), crossed)
            through = _Matrix(crossed.values, crossed.offsets[:count])
            for ends in (middle, tree.middle[right]), (tree.middle[right], stop):
                _min_plus(through, best, _opposite_ends(tree, right, ends[0]), ends, totals)
            for j in range(middle, stop):
                for r in range(count):
                    total = totals.values[totals.offsets[r] + j]
                    best.values[best.offsets[top + r] + j] = total
                    best.values[best.offsets[j] + top + r] = total
            top += count


@kernel
def _min_plus(left: _Matrix, right: _Matrix, inner: _Range, columns: _Range, out: _Matrix) -> None:
    """Set `out[r, j]` to the least `left[r, k] + right[k, j]` over k in `inner`.

    `left` has one to four rows, and its last stands in for those that it lacks.
    """
    values, rows = left
    last = len(rows) - 1
    one, two, three, four = rows[0], rows[min(1, last)], rows[min(2, last)], rows[last]
    sums, width = out.values, out.offsets[1]
    for top in range(inner[0], inner[1], _DEPTH):
        for j in range(columns[0], columns[1], WIDTH):
            a = b = c = d = broadcast(np.inf)
            if top > inner[0]:
                a, b = load(sums, j), load(sums, width + j)
                c, d = load(sums, 2 * width + j), load(sums, 3 * width + j)
            for k in range(top, min(top + _DEPTH, inner[1])):
                lanes = load(right.values, right.offsets[np.uint64(k)] + j)
                a = minimum(values[np.uint64(one + k)] + lanes, a)
                b = minimum(values[np.uint64(two + k)] + lanes, b)
                c = minimum(values[np.uint64(three + k)] + lanes, c)
                d = minimum(values[np.uint64(four + k)] + lanes, d)
            for r, lanes in enumerate((a, b, c, d)):
                store(sums, r * width + j, lanes)


@kernel
def _trace_back(problem: _Problem, ends: Ints, Z: Floats) -> None:
    """Swap the children in Z, from the root down. `ends` gets each node's first and last rank."""
    tree, (best, best_row), (distances, distance_row) = problem
    n, least = len(best_row), np.inf
    ends[-1, 0], ends[-1, 1] = 0, n - 1
    for i in range(tree.middle[-1]):
        for j in range(tree.middle[-1], n):
            if best[best_row[i] + j] < least:
                least, ends[-1, 0], ends[-1, 1] = best[best_row[i] + j], i, j
    for row in range(n - 2, -1, -1):
        left, right = tree.children[row, 0], tree.children[row, 1]
        flipped = int(ends[n + row, 0] > ends[n + row, 1])
        i, j = ends[n + row, flipped], ends[n + row, 1 - flipped]
        lefts, rights = _opposite_ends(tree, left, i), _opposite_ends(tree, right, j)
        least, inner = np.inf, (lefts[0], rights[0])
        for h in range(*lefts):
            for k in range(*rights):
                crossed = best[best_row[i] + h] + distances[distance_row[h] + k]
                if crossed + best[best_row[j] + k] < least:
                    least, inner = crossed + best[best_row[j] + k], (h, k)
        ends[left, flipped], ends[left, 1 - flipped] = i, inner[0]
        ends[right, flipped], ends[right, 1 - flipped] = inner[1], j
        Z[row, flipped], Z[row, 1 - flipped] = left, right
