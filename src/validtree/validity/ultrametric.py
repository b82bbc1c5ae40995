"""Whether the data is an ultrametric, and so exactly a tree (Johnson, 1967).

Single linkage gives the greatest ultrametric under the data. So the data is one exactly if no pair
is farther apart than the height at which single linkage joins it. That takes O(n²) to confirm, but
a few items, or the neighbour lists, refute most data.
"""

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.coerce import as_data
from validtree.data.matrix.dense import square_of
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import NeighborLists
from validtree.neighbors.prim import prim_order
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.runtime.simd.vector import maximum
from validtree.tree.intervals.lca import adjacent_lcas
from validtree.validity.criterion import Criterion, criterion_for, failing, passes
from validtree.validity.hierarchy.candidates import Candidates, candidates_from
from validtree.validity.hierarchy.small import MAX_SMALL_ITEMS

_TRIED_FIRST = 8  # items
_ITEMS_PER_TASK = 2**16


def is_ultrametric(
    data: Data | ArrayLike,
    *,
    rtol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> bool:
    """Return whether, in every triple of items, the two pairs that are farthest apart tie.

    That holds exactly when no pair is farther apart than the height at which single linkage joins
    it. `finest` then reproduces the data: its `cophenetic()` is the matrix. The arguments are
    those of `finest`.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        criterion, first = criterion_for(data, rtol=rtol), np.arange(_TRIED_FIRST)
        if data.n_items <= MAX_SMALL_ITEMS:
            return _square_fits(square_of(data), criterion)
        if not _square_fits(data.source.tile(first, first), criterion):
            return False
        return fits_single_linkage(index_for(data), criterion)


def fits_single_linkage(index: NeighborIndex, criterion: Criterion) -> bool:
    """Return whether no pair is clearly farther apart than its single-linkage height."""
    n, criterion, lists = index.source.n_items, criterion.renumbered(index.items), index.lists()
    linkage = candidates_from(index.minimum_spanning_tree(lists))
    if not all(run_spans(_lists_fit, n, _ITEMS_PER_TASK, linkage, lists, criterion)):
        return False
    if not np.isnan(lists.unlisted):  # the lists cover every pair
        return True
    if (diameter := index.diameters(linkage.tree, linkage.height)) is not None:
        return bool(failing(criterion, linkage.order[1:], linkage.height[n:], diameter[n:]).all())
    return _all_pairs_fit(linkage, index.source, criterion)


def _square_fits(square: Floats, criterion: Criterion) -> bool:
    order, steps = prim_order(square)
    return _rows_fit(square[np.ix_(order, order)], order, steps, criterion)


def _all_pairs_fit(linkage: Candidates, source: Source, criterion: Criterion) -> bool:
    order, steps, fits = linkage.order, linkage.height[adjacent_lcas(linkage.tree)], True

    def compare(start: int, stop: int) -> None:
        nonlocal fits
        if fits:
            tile = source.tile(order[start:stop], order[start:])
            if not _rows_fit(tile, order[start:], steps[start:], criterion):
                fits = False

    n = len(order)
    run_spans(compare, n, rows_per_tile(source, n), title="Comparing all pairs")
    return fits


@kernel
def _lists_fit(
    linkage: Candidates, lists: NeighborLists, criterion: Criterion, first: int, stop: int
) -> bool:
    """Return whether, in each cluster of s items, these members' s − 1 nearest fit its height."""
    parent, size, _ = linkage.tree
    for item in range(first, stop):
        node = item
        while parent[node] != node:
            node = parent[node]
            last = lists.indptr[item] + size[node] - 2
            listed = last < lists.indptr[item + 1]
            inner = lists.distance[last] if listed else lists.unlisted  # NaN passes nothing
            if passes(criterion, item, linkage.height[node], inner):
                return False
            if not listed:
                break
    return True


@kernel
def _rows_fit(tile: Floats, items: Ints, steps: Floats, criterion: Criterion) -> bool:
    """Return whether the first items' rows fit their heights against all later items.

    `items` stand in single linkage's order, and item k joins the one before at `steps[k]`.
    """
    for r in range(len(tile)):
        height, row = -np.inf, tile[r]
        for c in range(r + 1, len(items)):
            height = maximum(steps[c], height)
            if row[c] > height and passes(criterion, items[r], height, row[c]):
                return False
    return True
