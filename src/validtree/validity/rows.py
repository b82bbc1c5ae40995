"""Deciding the open clusters from rows of distances, in quadratic time however deep they nest.

Three sweeps go from cheap to dear, each over the items that the last left in doubt: the inside of
the clusters, by bounds; all items, by bounds; all items, exactly.
"""


import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.data.dense import DenseMatrix, entry
from validtree.data.vectors import Vectors
from validtree.neighbors.panels import ScreenedPanels
from validtree.neighbors.scan import BlockRoute, MatrixRoute
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.jit import kernel
from validtree.runtime.lanes import WIDTH, greatest
from validtree.runtime.workers import run_all, run_spans, spans
from validtree.tree.traversal import contract, inverse, nearest_marked, starts
from validtree.validity.candidates import OPEN, VALID, Candidates
from validtree.validity.criterion import Criterion, passes
from validtree.validity.rings import Nest, Rings, judge, ring_side, widen_rings


def settle_by_rows(candidates: Candidates, route: BlockRoute, criterion: Criterion) -> None:
    """Decide every open cluster."""
    status = candidates.status
    screened = isinstance(route.panels, ScreenedPanels)

    def sweep(items: Ints, whole: bool, exact: bool) -> Ints:
        if not len(items) or not (status == OPEN).any():
            return items[:0]
        return _Sweep(candidates, route, criterion, whole, exact).over(items)

    # One row from its gate refutes most of what the probes missed, and shrinks the nest.
    sweep(np.unique(candidates.gate[status == OPEN]).astype(np.intp), False, not screened)
    if isinstance(route, MatrixRoute) and (status == OPEN).any():
        _accept_by_diameter(candidates, route.source, criterion)
    doubtful = sweep(np.arange(len(candidates.order)), False, not screened)
    if screened and not criterion.is_global:
        doubtful = sweep(doubtful, True, False)
    sweep(doubtful, not criterion.is_global, True)
    status[status == OPEN] = VALID


def _open_nest(candidates: Candidates) -> tuple[Nest, Ints]:
    """The tree of the open clusters, and its items from left to right: those in none come last."""
    n = len(candidates.order)
    parent, node = contract(candidates.parent, n, candidates.status == OPEN)
    size, way_out = candidates.size[node], candidates.height[candidates.parent[node]]
    start = starts(parent, size, np.r_[len(parent) - 1 : n - 1 : -1, 0:n])
    return Nest(parent, start, size, node, way_out), inverse(start[:n])


def _accept_by_diameter(candidates: Candidates, matrix: DenseMatrix, criterion: Criterion) -> None:
    """Accept the clusters whose every pair passes. This needs only the stored half of each row."""
    nest, order = _open_nest(candidates)
    narrow = np.ones(len(nest.parent), dtype=bool)
    run_spans(_mark_wide, len(order), 256, matrix, nest, order, criterion, narrow, title="Validity")
    candidates.status[nest.node[len(order) : -1][narrow[len(order) : -1]]] = VALID


class _Sweep:
    def __init__(
        self,
        candidates: Candidates,
        route: BlockRoute,
        criterion: Criterion,
        whole: bool,
        exact: bool,
    ) -> None:
        self._route, self._criterion, self._status = route, criterion, candidates.status
        self._whole, self._exact = whole, exact
        n = len(candidates.order)
        self._nest, self._order = _open_nest(candidates)
        parent = self._nest.parent
        self._outermost = nearest_marked(parent, parent == len(parent) - 1)[:n]
        self._depth = self._nest.ring_counts()[:n]

    def over(self, items: Ints) -> Ints:
        """Refute what these items refute, and return those that are left in doubt."""
        items = items[self._outermost[items] >= len(self._order)]
        if not len(items):
            return items
        if not self._whole:
            items = items[np.argsort(self._nest.start[self._outermost[items]], kind="stable")]
        with self._route.blas():
            return np.sort(np.concatenate(run_all(self._check, self._batches(items), "Validity")))

    def _batches(self, items: Ints) -> list[Ints]:
        """Small clusters share a batch, whose columns then cover them all."""
        height = 64 if isinstance(self._route, MatrixRoute) else 128 if self._exact else 256
        return [items[start:stop] for start, stop in spans(len(items), height)]

    def _columns(self, rows: Ints) -> list[tuple[int, int]]:
        """Runs of `_order` that cover what these rows have to be compared with."""
        nest, tops = self._nest, np.unique(self._outermost[rows])[::-1]
        starts, stops = nest.start[tops], nest.start[tops] + nest.size[tops]
        if self._whole:
            starts, stops = np.array([0]), np.array([len(self._order)])
        apart = np.flatnonzero(starts[1:] > stops[:-1] + 256)
        runs = zip(
            starts[np.r_[0, apart + 1]].tolist(), stops[np.r_[apart, -1]].tolist(), strict=True
        )
        # A stored row is read once, whole. Walking the rings must not outweigh a tile, either.
        stored = isinstance(self._route, MatrixRoute)
        width = len(self._order) if stored else max(TILE_ENTRIES // 256, self._depth[rows].max())
        return [
            (start + a, start + b) for start, stop in runs for a, b in spans(stop - start, width)
        ]

    def _check(self, rows: Ints) -> Ints:
        rings = Rings.empty(len(rows), self._depth[rows].max())
        spread, lanes = np.zeros(len(rows)), np.empty(WIDTH)
        panels, source = self._route.panels, self._route.source
        for start, stop in self._columns(rows):
            columns = self._order[start:stop]
            if self._exact:
                tile, scale = source.tile(rows, columns), 1.0
            else:
                assert isinstance(panels, ScreenedPanels)
                tile, scale, doubt = panels.screen.bounds(rows, columns)
                spread = np.maximum(spread, doubt)
            widen_rings(self._nest, rows, tile, scale, start, lanes, rings)

        if self._exact:
            low, high = rings, Rings(rings.nearest.copy(), rings.farthest)
        else:
            assert isinstance(source, Vectors)
            low, high = (
                Rings._make(_distances(source, side + extra) for side in rings)
                for extra in (0.0, spread[:, None])
            )
        doubtful = np.zeros(len(rows), dtype=bool)
        judge(self._nest, self._criterion, rows, low, high, self._whole, self._status, doubtful)
        return rows[doubtful]


def _distances(vectors: Vectors, sums: Floats) -> Floats:
    """Bounds on sums of squares as bounds on distances; an empty ring's infinity stays."""
    return np.where(np.isinf(sums), sums, vectors.finished(np.maximum(sums, 0.0)))


@kernel
def _mark_wide(
    matrix: DenseMatrix,
    nest: Nest,
    order: Ints,
    criterion: Criterion,
    narrow: Bools,
    first: int,
    stop: int,
) -> None:
    for item in range(first, stop):
        node, inner = item, -np.inf
        while nest.parent[node] != len(nest.parent) - 1:
            for side in range(2):
                start, end = ring_side(nest, node, side)
                for other in order[start:end]:
                    if other > item:
                        inner = greatest(entry(matrix, item, other), inner)
            node = nest.parent[node]
            if not passes(criterion, item, inner, nest.way_out[node]):
                narrow[node] = False
