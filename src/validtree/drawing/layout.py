"""Where a scene's leaves and nodes stand, counted in leaves."""

from typing import NamedTuple

import numpy as np

from validtree.drawing.folding import Sketch
from validtree.runtime.arrays import Floats

SPREAD = 0.5
"""The room that wedges share by size, as a part of that which all leaves get alike."""
CELLS_PER_LEAF = 6
"""Widths are whole numbers of a heatmap's cells."""


class Layout(NamedTuple):
    edges: Floats
    """Leaf k lies between `edges[k]` and `edges[k + 1]`."""
    along: Floats
    """The middle of each node of the sketch."""
    low: Floats
    high: Floats
    """The outer edges of each node."""


def lay_out(sketch: Sketch) -> Layout:
    """Each leaf has room for one label. A node stands midway between its outer children."""
    shape, folded = sketch.shape, sketch.counts - 1
    extra = SPREAD * shape.n_items * folded / max(1, folded.sum())
    widths = 1 + np.floor(np.minimum(extra, folded) * CELLS_PER_LEAF) / CELLS_PER_LEAF
    edges = np.concatenate([[0], np.cumsum(widths)])
    low, high = edges[shape.start], edges[shape.start + shape.size]
    along = (low + high) / 2
    for node in range(shape.n_items, shape.n_nodes):
        along[node] = along[shape.children(node)[[0, -1]]].mean()
    return Layout(edges, along, low, high)
