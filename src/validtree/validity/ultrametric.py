"""Whether the data is exactly a tree."""

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, Source, rows_per_tile
from validtree.data.coerce import as_data
from validtree.data.dense import DenseMatrix, square_of
from validtree.neighbors.brute.prim import prim_walk
from validtree.neighbors.lists import Lists
from validtree.neighbors.select import index_for
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.parallel import job, run_spans
from validtree.runtime.simd.vector import maximum
from validtree.validity.criterion import Criterion, criterion_for, failing, passes
from validtree.validity.evidence.diameters import diameters, joins
from validtree.validity.hierarchy.candidates import Candidates, candidates_from
from validtree.validity.hierarchy.small import FEW_ITEMS

_TRIED_FIRST = 8  # items, which are enough to refute most data


def is_ultrametric(
    data: Data | ArrayLike,
    *,
    rtol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> bool:
    """Whether, in every triple of items, the two pairs that are farthest apart tie.

    That holds exactly when no pair is farther apart than the height at which single linkage joins
    it. `finest` then reproduces the data: its `cophenetic()` is the matrix. `rtol` is as there.
    """
    with job(n_jobs, progress):
        data = as_data(data)
        criterion, n = criterion_for(data, rtol=rtol), data.n_items
        if n <= FEW_ITEMS:
            return _square_fits(square_of(data), criterion)
        first = np.arange(min(n, _TRIED_FIRST))
        if not _square_fits(data.source.tile(first, first), criterion):
            return False
        route = index_for(data)
        criterion, lists = criterion.renumbered(route.items), route.lists()
        tree = candidates_from(route.span(lists))
        if not all(run_spans(_lists_fit, n, 2**16, tree, lists, criterion)):
            return False
        return not np.isnan(lists.rest) or _all_pairs_fit(tree, route.source, criterion)


def _square_fits(square: Floats, criterion: Criterion) -> bool:
    order, steps = prim_walk(square)
    return _rows_fit(square, order, order, order, steps, criterion)


def _all_pairs_fit(tree: Candidates, source: Source, criterion: Criterion) -> bool:
    n, order = source.n_items, tree.order
    if isinstance(source, DenseMatrix):
        widest = diameters(source, tree.parent, tree.start, tree.height)[n:]
        return bool(failing(criterion, order[1:], tree.height[n:], widest).all())
    steps, places, fits = tree.height[joins(tree.parent, tree.start, n)], np.arange(n), True

    def compare(start: int, stop: int) -> None:
        nonlocal fits
        if fits:
            tile = source.tile(order[start:stop], order[start:])
            if not _rows_fit(
                tile, places[: stop - start], places, order[start:], steps[start:], criterion
            ):
                fits = False

    run_spans(compare, n, rows_per_tile(source, n), title="Comparing all pairs")
    return fits


@kernel
def _lists_fit(tree: Candidates, lists: Lists, criterion: Criterion, first: int, stop: int) -> bool:
    """In a cluster of s items, each member's first s − 1 neighbours are within its height."""
    for item in range(first, stop):
        node = item
        while tree.parent[node] != node:
            node = tree.parent[node]
            last = lists.bounds[item] + tree.size[node] - 2
            listed = last < lists.bounds[item + 1]
            inner = lists.distance[last] if listed else lists.rest  # NaN passes nothing
            if passes(criterion, item, tree.height[node], inner):
                return False
            if not listed:
                break
    return True


@kernel
def _rows_fit(
    tile: Floats, rows: Ints, columns: Ints, items: Ints, steps: Floats, criterion: Criterion
) -> bool:
    """`items` stand in single linkage's order, and `steps[k]` joins item k to the one before."""
    for r in range(len(rows)):
        height, row = -np.inf, tile[rows[r]]
        for c in range(r + 1, len(items)):
            height = maximum(steps[c], height)
            if row[columns[c]] > height and passes(criterion, items[r], height, row[columns[c]]):
                return False
    return True
