"""The order of a collapsed tree's leaves, which the tree leaves open among siblings.

With data, it is the optimal leaf ordering of Bar-Joseph et al. (2001), on the mean dissimilarities
between the k leaves, in O(k³) time. Without data, siblings stand largest first.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from validtree.agglomerate.leaf_order import optimally_ordered
from validtree.data.base import Data
from validtree.data.matrices import Distances
from validtree.drawing.scene.block_means import block_means
from validtree.drawing.scene.collapse import CollapsedTree
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.errors import InputError, check_choice
from validtree.tree.intervals.leaf_intervals import LeafIntervals
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.traversal import inverse, min_over_items, sizes, sum_up
from validtree.tree.tree import Tree

Order: TypeAlias = str | Iterable[int | str]

_MAX_SAMPLE_PER_LEAF = 8
_MAX_SAMPLE = 400


def fixed_order(tree: Tree, order: Order) -> Ints | None:
    """Return the items in the order that is asked for, or `None` if the picture may choose.

    A tree of a sequence, in which only neighbours could merge, keeps that sequence.
    """
    if isinstance(order, str):
        check_choice("order", order, ("auto", "items"))
        items = np.arange(tree.n_items)
        if order == "auto":
            return items if _is_of_sequence(tree) and not len(_parted(tree, items)) else None
    elif len(items := np.array(tree.index_of(order), np.int64)) != tree.n_items:
        raise InputError(f"order lists {len(items):,} of the tree's {tree.n_items:,} items.")
    if len(parted := _parted(tree, items)):
        inside = np.sort(inverse(items)[tree.members(parted[0])])
        gap = int(np.argmax(np.diff(inside) > 1))
        ranks = inside[gap], inside[gap] + 1, inside[gap + 1]
        one, between, other = (tree.name_item(items[rank]) for rank in ranks)
        raise InputError(
            f"In this order the branches would cross: {between} stands between {one} and {other}, "
            "and is not in their cluster."
        )
    return items


def _is_of_sequence(tree: Tree) -> bool:
    info = tree.info
    while "source" in info and "connectivity" not in info:
        info = info["source"] if isinstance(info["source"], dict) else {}
    # A linkage matrix does not say how it was made.
    return info.get("connectivity") == "ordered" or info.get("verb") == "from_linkage"


def _parted(tree: Tree, items: Ints) -> Ints:
    """Return the clusters that are no runs of these items."""
    rank = inverse(items)
    first, last = min_over_items(tree.parent, rank), -min_over_items(tree.parent, -rank)
    return np.flatnonzero(last - first >= tree.size)


def sorted_by_rank(tree: Tree, rank: Ints) -> LeafIntervals:
    """Return the tree with siblings in the order of their items' mean ranks."""
    totals = sum_up(tree.parent, np.pad(rank, (0, tree.n_nodes - tree.n_items)))
    sequence = np.argsort(totals / tree.size, kind="stable")
    return LeafIntervals.from_parents(tree.parent, tree.size, sequence)


def leaf_order(collapsed: CollapsedTree, data: Data | None) -> Ints:
    """Return the leaves from first to last: by similarity if there is data, or else by size."""
    by_size = _largest_first(collapsed)
    if data is None or len(by_size) < 3:
        return by_size
    order = _optimal_order(collapsed, _leaf_distances(collapsed, data))
    # An order is as good backwards. Take the way round in which large clusters come early: that of
    # a positive covariance, in whole numbers so that rounding decides no tie.
    weight, x, y = collapsed.leaf_sizes, inverse(order), inverse(by_size)
    agrees = int(weight.sum()) * int(weight @ (x * y)) >= int(weight @ x) * int(weight @ y)
    return order if agrees else order[::-1]


def _largest_first(collapsed: CollapsedTree) -> Ints:
    """Return the order with clusters by size, then single items, then the remainder."""
    topology = collapsed.topology
    n_inner = topology.n_nodes - topology.n_items
    n_items = sum_up(topology.parent, np.pad(collapsed.leaf_sizes, (0, n_inner)))
    sequence = np.argsort(np.where(collapsed.is_remainder, 0, -n_items), kind="stable")
    return LeafIntervals.from_parents(topology.parent, topology.size, sequence).order()


def _leaf_distances(collapsed: CollapsedTree, data: Data) -> Floats:
    """Return the leaves' mean dissimilarities, condensed, and mapped into the range 0 to 1."""
    leaf_sizes = collapsed.leaf_sizes
    sample = int(np.clip(_MAX_SAMPLE // len(leaf_sizes), 1, _MAX_SAMPLE_PER_LEAF))
    items, indptr = np.argsort(collapsed.leaf_of, kind="stable"), np.cumsum([0, *leaf_sizes])
    means = block_means(data, items, indptr, sample)[np.triu_indices(len(leaf_sizes), 1)]
    finite = means[np.isfinite(means)]
    low, spread = (finite.min(), np.ptp(finite) or 1.0) if len(finite) else (0.0, 1.0)
    return np.asarray(np.nan_to_num((means - low) / spread / 2, nan=1, posinf=1, neginf=0))


def _optimal_order(collapsed: CollapsedTree, distances: Floats) -> Ints:
    """Return the order of least distance between neighbours that a binary refinement allows."""
    topology, n = collapsed.topology, collapsed.topology.n_items
    Z = topology.to_linkage() if topology.is_binary else _binary_refinement(collapsed, distances)
    Z = optimally_ordered(Z, Distances(distances).source)
    parent, sequence = from_linkage_matrix(Z)[0], Z[:, :2].astype(np.int64).ravel()
    return LeafIntervals.from_parents(parent, sizes(parent, n), sequence).order()


def _binary_refinement(collapsed: CollapsedTree, distances: Floats) -> Floats:
    """Return a linkage matrix with the tree's clusters, and each node's children by similarity."""
    # SciPy's takes milliseconds at this size, and ours would take seconds to compile.
    from scipy.cluster.hierarchy import linkage

    # Pairs that meet at a later node are made farther apart than any that meet at an earlier one,
    # so average linkage rebuilds the tree. A remainder is a little like everything: it joins last,
    # so as to part no two siblings.
    topology = collapsed.topology
    pairs = np.stack(np.triu_indices(topology.n_items, 1))
    has_remainder = np.logical_or(*collapsed.is_remainder[pairs])
    lca = topology.replace(height=np.arange(topology.n_nodes)).cophenetic()
    return linkage(4 * lca + 2 * has_remainder + distances, "average")
