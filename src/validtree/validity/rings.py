"""Deciding the open clusters from rows of distances, in quadratic time however deep they nest.

The open clusters around an item cut the other items into *rings*. One row gives the nearest and
the farthest item in each ring, and so in(x) and out(x) for all those clusters at once. Three
sweeps go from cheap to dear, each over the items that the last left in doubt: the inside of the
clusters, by bounds; all items, by bounds; all items, exactly.
"""

from typing import NamedTuple

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.data.dense import DenseMatrix, entry
from validtree.data.vectors import Vectors
from validtree.neighbors.panels import ScreenedPanels
from validtree.neighbors.scan import BlockRoute, MatrixRoute
from validtree.runtime.arrays import Array, Bools, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.lanes import WIDTH, greatest, least, load, repeat, store
from validtree.runtime.workers import run_all, run_spans, spans
from validtree.tree.traversal import contract, inverse, nearest_marked, starts, sum_down
from validtree.validity.candidates import INVALID, OPEN, VALID, Candidates
from validtree.validity.criterion import Criterion, passes


class Nest(NamedTuple):
    """The tree of the open clusters alone, with the items that are in none placed last.

    Attributes:
        node: Each node's number among the candidates.
        way_out: Each node's distance to its nearest outsider.
    """

    parent: Ints
    start: Ints
    size: Ints
    node: Ints
    way_out: Floats


class Rings(NamedTuple):
    """For each row, the extremes of each ring, from the innermost cluster outwards."""

    nearest: Floats
    farthest: Floats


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
    """The nest, and its items from left to right."""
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
        self._depth = sum_down(parent, np.ones(len(parent), np.int64))[:n] - 1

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
        shape = len(rows), self._depth[rows].max()
        rings = Rings(np.full(shape, np.inf), np.full(shape, -np.inf))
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
            _widen_rings(self._nest, rows, tile, scale, start, lanes, rings)

        if self._exact:
            low, high = rings, Rings(rings.nearest.copy(), rings.farthest)
        else:
            assert isinstance(source, Vectors)
            low, high = (
                Rings._make(_distances(source, side + extra) for side in rings)
                for extra in (0.0, spread[:, None])
            )
        doubtful = np.zeros(len(rows), dtype=bool)
        _judge(self._nest, self._criterion, rows, low, high, self._whole, self._status, doubtful)
        return rows[doubtful]


def _distances(vectors: Vectors, sums: Floats) -> Floats:
    """Bounds on sums of squares as bounds on distances; an empty ring's infinity stays."""
    return np.where(np.isinf(sums), sums, vectors.finished(np.maximum(sums, 0.0)))


@helper
def _ring_side(nest: Nest, node: int, right: int) -> tuple[int, int]:
    """The ranks that a node's parent adds on the node's left or right."""
    above = nest.parent[node]
    if right:
        return nest.start[node] + nest.size[node], nest.start[above] + nest.size[above]
    return nest.start[above], nest.start[node]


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
                start, end = _ring_side(nest, node, side)
                for other in order[start:end]:
                    if other > item:
                        inner = greatest(entry(matrix, item, other), inner)
            node = nest.parent[node]
            if not passes(criterion, item, inner, nest.way_out[node]):
                narrow[node] = False


@kernel
def _widen_rings(
    nest: Nest, rows: Ints, tile: Array, scale: float, left: int, lanes: Floats, rings: Rings
) -> None:
    """Take in a tile whose columns are the items from rank `left` on."""
    for r in range(len(rows)):
        node, ring, row = rows[r], 0, tile[r]
        while nest.parent[node] != node:
            for side in range(2):
                start, stop = _ring_side(nest, node, side)
                low, high = _extremes(row, max(start - left, 0), min(stop - left, len(row)), lanes)
                rings.nearest[r, ring] = least(scale * low, rings.nearest[r, ring])
                rings.farthest[r, ring] = greatest(scale * high, rings.farthest[r, ring])
            node, ring = nest.parent[node], ring + 1


@helper
def _extremes(row: Array, start: int, stop: int, lanes: Floats) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    if stop - start >= 2 * WIDTH:
        lows, highs = repeat(low), repeat(high)
        while start + WIDTH <= stop:
            lows, highs = least(load(row, start), lows), greatest(load(row, start), highs)
            start += WIDTH
        store(lanes, 0, lows)
        for value in lanes:
            low = least(value, low)
        store(lanes, 0, highs)
        for value in lanes:
            high = greatest(value, high)
    for at in range(start, stop):
        low, high = least(row[at], low), greatest(row[at], high)
    return low, high


@kernel
def _judge(
    nest: Nest,
    criterion: Criterion,
    rows: Ints,
    low: Rings,
    high: Rings,
    whole: bool,
    status: Ints,
    doubtful: Bools,
) -> None:
    """Refute a cluster that fails at best; doubt an item that passes only at best."""
    root = len(nest.parent) - 1
    for r in range(len(rows)):
        item, top, last = rows[r], rows[r], 0
        while nest.parent[top] != root:
            top, last = nest.parent[top], last + 1
        if not whole:  # the last ring was read in part at most
            low.nearest[r, last] = nest.way_out[top]
        for ring in range(last - 1, 0, -1):
            low.nearest[r, ring] = least(low.nearest[r, ring], low.nearest[r, ring + 1])
            high.nearest[r, ring] = least(high.nearest[r, ring], high.nearest[r, ring + 1])
        node, inner_low, inner_high = item, -np.inf, -np.inf
        for ring in range(last):
            node = nest.parent[node]
            inner_low = greatest(low.farthest[r, ring], inner_low)
            inner_high = greatest(high.farthest[r, ring], inner_high)
            outer_low = outer_high = nest.way_out[node]
            if not criterion.is_global:
                outer_low = greatest(low.nearest[r, ring + 1], outer_low)
                outer_high = high.nearest[r, ring + 1]
            if not passes(criterion, item, inner_low, outer_high):
                status[nest.node[node]] = INVALID
            elif not passes(criterion, item, inner_high, outer_low):
                doubtful[r] = True
