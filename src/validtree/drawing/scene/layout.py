"""Where a collapsed tree's nodes stand along the leaf axis, whose unit is one label's width."""

from typing import NamedTuple

import numpy as np

from validtree.drawing.scene.collapse import CollapsedTree
from validtree.runtime.arrays import Floats, Ints

WEDGE_SPACE = 0.5
"""The extra length that wedges share by size, as a fraction of the most leaves allowed."""
CELLS_PER_LEAF = 6
"""Widths are whole numbers of a heatmap's cells."""
_MAX_MEAN_WIDTH = 3
_LEAVES_OF_A_PAGE = 66  # a longer figure gets no more space for its wedges


class Layout(NamedTuple):
    """Positions along the leaf axis.

    Attributes:
        edges: (leaves + 1,) Leaf k lies between `edges[k]` and `edges[k + 1]`.
        along: (nodes,) Where each node's stem stands: midway between its outer children's.
        low, high: (nodes,) The outer edges of each node's leaves.
    """

    edges: Floats
    along: Floats
    low: Floats
    high: Floats


def lay_out(collapsed: CollapsedTree, max_leaves: int) -> Layout:
    """Return the positions of all nodes."""
    topology, sizes = collapsed.topology, collapsed.leaf_sizes
    extra = WEDGE_SPACE * min(max_leaves, _LEAVES_OF_A_PAGE)
    length = min(max_leaves + extra, _MAX_MEAN_WIDTH * len(sizes), sizes.sum())
    edges = np.concatenate([[0], np.cumsum(_leaf_widths(sizes, length))])
    low, high = edges[topology.start], edges[topology.start + topology.size]
    along = (low + high) / 2
    for node in range(topology.n_items, topology.n_nodes):
        along[node] = along[topology.children(node)[[0, -1]]].mean()
    return Layout(edges, along, low, high)


def _leaf_widths(sizes: Ints, length: float) -> Floats:
    """Return widths that are in proportion to the sizes but at least 1, and fit in `length`."""
    # If the k largest leaves are in proportion, they share what the others leave.
    largest = np.cumsum(np.sort(sizes)[::-1])
    per_item = np.min((length - np.arange(len(sizes))[::-1]) / largest)
    cells = np.floor(CELLS_PER_LEAF * per_item * sizes + 1e-9)
    return np.asarray(np.maximum(1, cells / CELLS_PER_LEAF))
