"""The order of siblings, which a tree leaves open."""

import numpy as np

from validtree.data.base import Data
from validtree.drawing.blocks import block_means
from validtree.drawing.folding import Sketch
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.traversal import inverse, starts, sum_up

_SAMPLE = 8


def leaf_order(sketch: Sketch, data: Data | None) -> Ints:
    return _largest_first(sketch)


def _largest_first(sketch: Sketch) -> Ints:
    """Clusters by size, then single items, then the remainder."""
    shape, n = sketch.shape, sketch.shape.n_items
    counts = sum_up(shape.parent, np.pad(sketch.counts, (0, shape.n_nodes - n)))
    sequence = np.argsort(np.where(sketch.is_remainder, 0, -counts), kind="stable")
    return inverse(starts(shape.parent, shape.size, sequence)[:n])
