"""Where a scene's leaves and nodes stand, counted in leaves."""

from typing import NamedTuple

import numpy as np

from validtree.drawing.scene.collapse import Sketch
from validtree.runtime.arrays import Floats, Ints

SPREAD = 0.5
"""The room that wedges share by size, as a part of that which the most leaves would take."""
CELLS_PER_LEAF = 6
"""Widths are whole numbers of a heatmap's cells."""
_WIDEST_MEAN = 3


class Layout(NamedTuple):
    edges: Floats
    """Leaf k lies between `edges[k]` and `edges[k + 1]`."""
    along: Floats
    """The middle of each node of the sketch."""
    low: Floats
    high: Floats
    """The outer edges of each node."""


def lay_out(sketch: Sketch, max_leaves: int) -> Layout:
    """A node stands midway between its outer children."""
    shape, counts = sketch.shape, sketch.counts
    room = min((1 + SPREAD) * max_leaves, _WIDEST_MEAN * len(counts), counts.sum())
    edges = np.concatenate([[0], np.cumsum(_widths(counts, room))])
    low, high = edges[shape.start], edges[shape.start + shape.size]
    along = (low + high) / 2
    for node in range(shape.n_items, shape.n_nodes):
        along[node] = along[shape.children(node)[[0, -1]]].mean()
    return Layout(edges, along, low, high)


def _widths(counts: Ints, room: float) -> Floats:
    """In proportion to the counts, but that each leaf has room for its label."""
    # If the k largest leaves are in proportion, they share what the others leave.
    largest = np.cumsum(np.sort(counts)[::-1])
    per_item = np.min((room - np.arange(len(counts))[::-1]) / largest)
    cells = np.floor(CELLS_PER_LEAF * per_item * counts + 1e-9)
    return np.asarray(np.maximum(1, cells / CELLS_PER_LEAF))
