"""Whether the data is exactly a tree."""

import numpy as np
from numpy.typing import ArrayLike

from validtree.data.base import Data, rows_per_tile
from validtree.data.coerce import as_data
from validtree.neighbors.lists import Lists
from validtree.neighbors.routes import route_for
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.workers import job, run_spans
from validtree.validity.candidates import Candidates, candidates_from
from validtree.validity.criterion import Criterion, criterion_for, passes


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
        if n < 3:
            return True
        route = route_for(data)
        criterion, lists = criterion.renumbered(route.items), route.lists()
        tree = candidates_from(route.span(lists))
        if not all(run_spans(_lists_fit, n, 2**16, tree, lists, criterion)):
            return False
        if not np.isnan(lists.rest):
            return True

        # Two items meet at the highest of the joins between the neighbours that lie between them.
        order, join = tree.order, np.full(n + 1, -np.inf)
        right = tree.start != tree.start[tree.parent]
        join[tree.start[right]] = tree.height[tree.parent[right]]
        fits = True

        def compare(start: int, stop: int) -> None:
            nonlocal fits
            if fits:
                tile = route.source.tile(order[start:stop], order[start:])
                if not _rows_fit(tile, order[start:], join[start:], criterion):
                    fits = False

        run_spans(compare, n, rows_per_tile(route.source, n), title="Comparing all pairs")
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
def _rows_fit(tile: Floats, items: Ints, join: Floats, criterion: Criterion) -> bool:
    for row in range(len(tile)):
        height = -np.inf
        for column in range(row + 1, len(items)):
            height = max(height, join[column])
            if tile[row, column] > height and passes(
                criterion, items[row], height, tile[row, column]
            ):
                return False
    return True
