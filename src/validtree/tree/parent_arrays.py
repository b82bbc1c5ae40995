"""Making a parent array from a linkage matrix or a list of clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError
from validtree.runtime.jit import kernel


def from_linkage_matrix(given: Any) -> tuple[Ints, Floats]:
    """Return the parents and heights of a SciPy linkage matrix."""
    try:
        Z = np.asarray(given, np.float64, order="C")
    except (TypeError, ValueError):
        Z = np.empty(0)
    if Z.ndim != 2 or Z.shape[1] != 4:
        got = f"shape {Z.shape}" if Z.size else type(given).__name__
        raise InputError(f"Expected a Tree, or a linkage matrix with four columns; got {got}.")
    count = 2 * len(Z) + 1
    parent, height = np.zeros(count, np.int64), np.zeros(count)
    row, twice = _fill_parents(frozen(Z), parent, height)
    if twice >= 0:
        raise InputError(f"The linkage matrix merges node {twice} twice.")
    if row >= 0:
        raise InputError(f"Row {row} of the linkage matrix is no merge of two earlier nodes.")
    return parent, height


@kernel
def _fill_parents(Z: Floats, parent: Ints, height: Floats) -> tuple[int, int]:
    """Fill both arrays. Return the first bad row and the node that it merges again, or −1."""
    for row in range(len(Z)):
        node = len(Z) + 1 + row
        height[node] = Z[row, 2]
        for side in range(2):
            child = int(Z[row, side]) if 0 <= Z[row, side] < node else 0
            if child != Z[row, side] or Z[row, 2] != Z[row, 2]:
                return row, -1
            if parent[child]:
                return row, child
            parent[child] = node
    parent[-1] = len(parent) - 1
    return -1, -1


def from_member_lists(clusters: Sequence[Sequence[int]], n_items: int) -> Ints:
    """Return the parents of the tree with these clusters. Single items and the root are implied."""
    distinct = {frozenset(members) for members in clusters if len(set(members)) > 1}
    nested = sorted(distinct | {frozenset(range(n_items))}, key=len) if n_items > 1 else []
    root = n_items + len(nested) - 1
    parent = np.full(root + 1, root)
    for index in reversed(range(len(nested) - 1)):  # largest first, each inside one earlier cluster
        members = np.fromiter(nested[index], np.int64)
        holders = np.unique(parent[members])
        if len(holders) > 1:
            first, second = (_brief(c) for c in (nested[index], nested[holders[0] - n_items]))
            raise InputError(f"Clusters {first} and {second} overlap in part, so form no tree.")
        parent[n_items + index], parent[members] = holders[0], n_items + index
    return parent


def _brief(members: frozenset[int]) -> str:
    return np.array2string(np.sort(list(members)), separator=", ", threshold=8)
