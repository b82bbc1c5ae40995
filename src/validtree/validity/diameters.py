"""The widest pair in every cluster of a tree, from one read of a stored matrix along its rows."""

from threading import Lock

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.workers import run_spans
from validtree.tree.traversal import inverse, max_up


def joins(parent: Ints, start: Ints, n_items: int) -> Ints:
    """For each place in a tree's order, the node where its item meets the one before.

    Any two items meet at the highest of the joins between them. The root stands at both ends.
    """
    join, later = np.full(n_items + 1, len(parent) - 1), start != start[parent]
    join[start[later]] = parent[later]
    return join


def diameters(matrix: DenseMatrix, parent: Ints, start: Ints, with_root: bool) -> Floats:
    """Each node's largest dissimilarity. The root's is read only on request."""
    n, lock = matrix.n_items, Lock()
    tree = start, inverse(start[:n]), joins(parent, start, n), len(parent) - 1 + with_root
    widest = np.full(len(parent), -np.inf)

    def read(first: int, stop: int) -> None:
        found = np.full(len(parent), -np.inf)
        _widen(matrix, *tree, found, first, stop)
        with lock:
            np.maximum(widest, found, out=widest)

    run_spans(read, n - 1, 256, title="Validity")
    return max_up(parent, widest)


@kernel
def _widen(
    matrix: DenseMatrix,
    start: Ints,
    order: Ints,
    join: Ints,
    too_high: int,
    widest: Floats,
    first: int,
    stop: int,
) -> None:
    """An earlier item's pair is not in this row. The next item's stands in, with no effect."""
    for item in range(first, stop):
        offset = matrix.offsets[item]
        for way in -1, 1:
            node, place = 0, start[item] + way
            while 0 <= place < len(order):
                node = max(node, join[np.uint64(place + (way < 0))])
                if node >= too_high:
                    break
                other = order[np.uint64(place)]
                value = matrix.sign * matrix.values[np.uint64(offset + max(other, item + 1))]
                if (value > widest[np.uint64(node)]) & (other > item):
                    widest[node] = value
                place += way
