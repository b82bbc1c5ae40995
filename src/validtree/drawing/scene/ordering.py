"""The order of siblings, which a tree leaves open."""

import numpy as np

from validtree.agglomerate.leaf_order import optimally_ordered
from validtree.data.base import Data
from validtree.data.matrices import Distances
from validtree.drawing.scene.blocks import block_means
from validtree.drawing.scene.collapse import Sketch
from validtree.runtime.arrays import Floats, Ints
from validtree.tree.parent_arrays import from_linkage_matrix
from validtree.tree.traversal import inverse, sizes, starts, sum_up

_SAMPLE = 8
_MOST_SAMPLED = 400


def leaf_order(sketch: Sketch, data: Data | None) -> Ints:
    """The sketch's leaves from first to last: by similarity if there is data, or else by size."""
    by_size = _largest_first(sketch)
    if data is None or len(by_size) < 3:
        return by_size
    order = _closest_adjacent(sketch, _apartness(sketch, data))
    # An order is as good backwards. This way round, large clusters come early.
    counts, places = sketch.counts, inverse(order)
    agreement = np.cov(places, inverse(by_size), aweights=counts)[0, 1]
    return order if agreement >= 0 else order[::-1]


def _largest_first(sketch: Sketch) -> Ints:
    """Clusters by size, then single items, then the remainder."""
    shape, n = sketch.shape, sketch.shape.n_items
    counts = sum_up(shape.parent, np.pad(sketch.counts, (0, shape.n_nodes - n)))
    sequence = np.argsort(np.where(sketch.is_remainder, 0, -counts), kind="stable")
    return inverse(starts(shape.parent, shape.size, sequence)[:n])


def _apartness(sketch: Sketch, data: Data) -> Floats:
    """The leaves' mean dissimilarities, condensed, and moved to lie from 0 to 1."""
    counts = sketch.counts
    sample = int(np.clip(_MOST_SAMPLED // len(counts), 1, _SAMPLE))
    items, bounds = np.argsort(sketch.leaf_of, kind="stable"), np.cumsum([0, *counts])
    means = block_means(data, items, bounds, sample)[np.triu_indices(len(counts), 1)]
    finite = means[np.isfinite(means)]
    low, spread = (finite.min(), np.ptp(finite) or 1.0) if len(finite) else (0.0, 1.0)
    return np.asarray(np.nan_to_num((means - low) / spread / 2, nan=1, posinf=1, neginf=0))


def _closest_adjacent(sketch: Sketch, apartness: Floats) -> Ints:
    """The order of least distance between neighbours, of those that a binary refinement allows."""
    shape, n = sketch.shape, sketch.shape.n_items
    if shape.is_binary:
        Z = shape.to_linkage()
    else:
        # SciPy's takes milliseconds at this size, and ours would take seconds to compile.
        from scipy.cluster.hierarchy import linkage

        # Pairs that meet at a later node are farther apart than any that meet at an earlier one,
        # so average linkage rebuilds the tree, and joins each node's children by similarity.
        # A remainder is a little like everything. It joins last, so as to part no two siblings.
        mixed = np.logical_or(*sketch.is_remainder[np.stack(np.triu_indices(n, 1))])
        meeting = shape.replace(height=np.arange(shape.n_nodes)).cophenetic()
        Z = linkage(4 * meeting + 2 * mixed + apartness, "average")
    Z = optimally_ordered(Z, Distances(apartness).source)
    parent = from_linkage_matrix(Z)[0]
    return inverse(starts(parent, sizes(parent, n), Z[:, :2].astype(np.int64).ravel())[:n])
