"""Parent arrays: checking one, and making one from a linkage matrix or a list of clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError


def checked_parent(given: Any) -> tuple[Ints, int]:
    """A parent array as int64, and its number of items."""
    parent = np.asarray(given)
    if parent.ndim != 1 or parent.dtype.kind not in "iu" or not len(parent):
        raise InputError("A tree's parent array must be a list of whole numbers.")
    parent, root = parent.astype(np.int64, copy=False), len(parent) - 1
    if parent[root] != root or parent.max() > root or (parent[:root] <= np.arange(root)).any():
        raise InputError("Each parent must follow its children, and the root be its own, and last.")
    n_items = int(parent[:root].min(initial=root + 1))
    for node in np.flatnonzero(np.bincount(parent[:root], minlength=root + 1)[n_items:] < 2)[:1]:
        raise InputError(f"Node {n_items + node} is no item, yet has fewer than two children.")
    return parent, n_items


def from_linkage_matrix(given: Any) -> tuple[Ints, Floats]:
    """The parents and heights of a SciPy linkage matrix."""
    try:
        Z = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        Z = np.empty(0)
    if Z.ndim != 2 or Z.shape[1] != 4:
        got = f"shape {Z.shape}" if Z.size else type(given).__name__
        raise InputError(f"Expected a Tree, or a linkage matrix with four columns; got {got}.")
    n, joined = len(Z) + 1, Z[:, :2]
    formed = (joined == np.floor(joined)) & (joined >= 0) & (joined < n + np.arange(n - 1)[:, None])
    for row in np.flatnonzero(~formed.all(axis=1) | np.isnan(Z[:, 2]))[:1]:
        raise InputError(f"Row {row} of the linkage matrix is no merge of two earlier nodes.")
    children = joined.astype(np.int64).ravel()
    for node in np.flatnonzero(np.bincount(children) > 1)[:1]:
        raise InputError(f"The linkage matrix merges node {node} twice.")
    parent = np.full(2 * n - 1, 2 * n - 2)
    parent[children] = np.repeat(np.arange(n, 2 * n - 1), 2)
    return parent, np.concatenate([np.zeros(n), Z[:, 2]])


def from_member_lists(clusters: Sequence[Sequence[int]], n_items: int) -> Ints:
    """The parents of the tree with these clusters. Single items and the root are implied."""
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
