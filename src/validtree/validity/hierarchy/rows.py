"""Deciding the open clusters from rows of distances, in quadratic time however deep they nest.

Three sweeps go from cheap to dear, each over the items that the last left in doubt: the inside of
the clusters, by bounds, unless that is most of a row; all items, by bounds; all items, exactly.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from validtree.data.base import rows_per_tile
from validtree.data.dense import DenseMatrix
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.brute.index import BlockRoute, MatrixRoute
from validtree.neighbors.brute.scan import ScanRoute
from validtree.neighbors.brute.tiles import ScreenedPanels
from validtree.neighbors.dask.index import ShardRoute, Share
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans, spans
from validtree.tree.traversal import contract, inverse, max_up, nearest_marked, starts
from validtree.validity.criterion import Criterion, failing
from validtree.validity.evidence.diameters import diameters
from validtree.validity.hierarchy.candidates import INVALID, OPEN, VALID, Candidates
from validtree.validity.rings import Nest, Rings, judge, widen_rings

Result = TypeVar("Result")

_SCOUTS = 32
_WIDEST_TILE = 4096
_SKIPPED_COLUMNS = 256  # a shorter gap between two runs of columns is cheaper to read


class _Sweep(NamedTuple):
    """Whether rows reach beyond the outermost cluster, and whether bounds will not do."""

    whole: bool
    exact: bool


def settle_by_rows(candidates: Candidates, route: ScanRoute, criterion: Criterion) -> None:
    """Decide every open cluster."""
    status, n = candidates.status, len(candidates.order)
    if isinstance(route, MatrixRoute) and (status == OPEN).any():
        _settle_by_diameter(candidates, route.source, criterion)
    doubtful = np.arange(n)
    # A few rows refute most of the large clusters that the probes missed.
    _sweep(candidates, route, criterion, doubtful, _Sweep(False, False), _SCOUTS)
    if candidates.size[status == OPEN].max(initial=0) <= n // 2:
        doubtful = _sweep(candidates, route, criterion, doubtful, _Sweep(False, False), n)
    for exact in False, True:
        sweep = _Sweep(not criterion.is_global, exact)
        doubtful = _sweep(candidates, route, criterion, doubtful, sweep, n)
    status[status == OPEN] = VALID


def _sweep(
    candidates: Candidates,
    route: ScanRoute,
    criterion: Criterion,
    items: Ints,
    sweep: _Sweep,
    most: int,
) -> Ints:
    """Refute what the rows of at most so many items can, and return those still in doubt."""
    if not len(items) or not (candidates.status == OPEN).any():
        return items[:0]
    nest, order = _open_nest(candidates)
    items = items[nest.parent[items] != len(nest.parent) - 1]
    if not len(items):
        return np.empty(0, np.intp)
    items = np.ascontiguousarray(items[:: -(-len(items) // most)])

    def weigh(rows: Ints, low: Rings, high: Rings) -> Ints:
        doubtful = np.zeros(len(rows), dtype=bool)
        judge(nest, criterion, rows, low, high, sweep.whole, candidates.status, doubtful)
        return np.compress(doubtful, rows)

    if isinstance(route, ShardRoute):
        return weigh(items, *_read_remotely(route, nest, order, sweep, items))
    assert isinstance(route, BlockRoute)
    return np.sort(np.concatenate(_Reader(route, nest, order, sweep).read(items, weigh)))


def _open_nest(candidates: Candidates) -> tuple[Nest, Ints]:
    """The tree of the open clusters, and its items from left to right, those in none last."""
    n = len(candidates.order)
    parent, node = contract(candidates.parent, n, candidates.status == OPEN)
    size, way_out = candidates.size[node], candidates.height[candidates.parent[node]]
    start = starts(parent, size, np.r_[len(parent) - 1 : n - 1 : -1, 0:n])
    return Nest(parent, start, size, node, way_out), inverse(start[:n])


class _Reader:
    """Reads rows against `order`, whose runs the nest describes, into bounds on their rings."""

    def __init__(self, route: BlockRoute, nest: Nest, order: Ints, sweep: _Sweep) -> None:
        self._route, self._nest, self._order, self._whole = route, nest, order, sweep.whole
        panels = route.panels
        self._screen = (
            panels.screen if isinstance(panels, ScreenedPanels) and not sweep.exact else None
        )
        self._outermost = nearest_marked(nest.parent, nest.parent == len(nest.parent) - 1)
        self._depth = nest.ring_counts()

    def read(self, items: Ints, use: Callable[[Ints, Rings, Rings], Result]) -> list[Result]:
        """`use(rows, low, high)` for each batch. Small clusters share one, and so their columns."""
        if not self._whole:
            items = items[np.argsort(self._nest.start[self._outermost[items]], kind="stable")]
        height = 256 if self._screen else rows_per_tile(self._route.source, _WIDEST_TILE)
        if isinstance(self._route, MatrixRoute):
            height = 64
        with self._route.blas():
            return run_spans(
                lambda start, stop: use(items[start:stop], *self._rings(items[start:stop])),
                len(items),
                height,
                title="Validity",
            )

    def _columns(self, rows: Ints) -> list[tuple[int, int]]:
        """Runs of the order that cover what these rows have to be compared with."""
        nest, runs = self._nest, [(0, len(self._order))]
        if not self._whole:
            tops = np.unique(self._outermost[rows])[::-1]
            begin, end = nest.start[tops], nest.start[tops] + nest.size[tops]
            gaps = np.flatnonzero(begin[1:] > end[:-1] + _SKIPPED_COLUMNS)
            runs = list(
                zip(begin[np.r_[0, gaps + 1]].tolist(), end[np.r_[gaps, -1]].tolist(), strict=True)
            )
        # A stored row is read once, whole. Walking the rings must not outweigh a tile, either.
        width = max(_WIDEST_TILE, self._depth[rows].max())
        if isinstance(self._route, MatrixRoute):
            width = len(self._order)
        return [
            (start + a, start + b) for start, stop in runs for a, b in spans(stop - start, width)
        ]

    def _rings(self, rows: Ints) -> tuple[Rings, Rings]:
        rings, source = Rings.empty(len(rows), self._depth[rows].max()), self._route.source
        spread = np.zeros(len(rows))
        for start, stop in self._columns(rows):
            columns = self._order[start:stop]
            if self._screen is None:
                tile, scale = source.tile(rows, columns), 1.0
            else:
                tile, scale, doubt = self._screen.bounds(rows, columns)
                spread = np.maximum(spread, doubt)
            widen_rings(self._nest, rows, tile, scale, start, rings)
        if self._screen is None:
            return rings, Rings(rings.nearest.copy(), rings.farthest)
        assert isinstance(source, MetricRows)
        low, high = (
            Rings._make(_distances(source, side + extra) for side in rings)
            for extra in (0.0, spread[:, None])
        )
        return low, high


def _distances(vectors: MetricRows, sums: Floats) -> Floats:
    """Bounds on sums of squares as bounds on distances; an empty ring's infinity stays."""
    return np.where(np.isinf(sums), sums, vectors.finished(np.maximum(sums, 0.0)))


def _read_remotely(
    route: ShardRoute, nest: Nest, order: Ints, sweep: _Sweep, items: Ints
) -> tuple[Rings, Rings]:
    """Each task reads some rows against one shard, with the nest cut down to that shard."""
    n, depth = len(order), int(nest.ring_counts()[items].max())
    require_memory(
        32 * len(items) * depth, f"Checking clusters {depth:,} deep", "Run without a client."
    )
    bounds = Rings.empty(len(items), depth), Rings.empty(len(items), depth)

    def prepare(share: Share) -> tuple[Any, ...]:
        assert share.columns is not None  # places in `order`, and so ranks
        nodes = np.concatenate([share.items, np.arange(n, len(nest.parent))])
        parent, start, size, node, way_out = (column[nodes] for column in nest)
        start, stop = np.searchsorted(share.columns, [start, start + size])
        part = Nest(parent - n + len(share.items), start, stop - start, node, way_out)
        return (
            _read_share,
            part,
            share.local(order[share.columns]),
            sweep,
            share.local(items[share.rows]),
        )

    def absorb(share: Share, batches: list[tuple[Ints, Rings, Rings]]) -> None:
        for rows, *found in batches:
            for total, part in zip(bounds, found, strict=True):
                at = np.searchsorted(items, share.items[rows]), slice(part.nearest.shape[1])
                total.nearest[at] = np.minimum(total.nearest[at], part.nearest)
                total.farthest[at] = np.maximum(total.farthest[at], part.farthest)

    clustered = np.count_nonzero(nest.parent[:n] != len(nest.parent) - 1)
    route.spread(items, order if sweep.whole else order[:clustered], prepare, absorb, "Validity")
    return bounds


def _read_share(
    route: BlockRoute, nest: Nest, order: Ints, sweep: _Sweep, rows: Ints
) -> list[tuple[Ints, Rings, Rings]]:
    return _Reader(route, nest, order, sweep).read(rows, lambda *batch: batch)


def _settle_by_diameter(candidates: Candidates, matrix: DenseMatrix, criterion: Criterion) -> None:
    """Accept the clusters whose every pair passes. This needs only the stored half of each row."""
    nest, order = _open_nest(candidates)
    # Just under what would fail. A matrix has no slack, so any item stands for all.
    floor = nest.way_out.clip(-1e300, 1e300)
    floor = np.nextafter(floor - 1.01 * (criterion.margin + criterion.rtol * abs(floor)), -np.inf)
    floor[: len(order)], floor[-1] = -np.inf, np.inf
    widest = diameters(matrix, nest.parent, nest.start, floor := max_up(nest.parent, floor))
    wide = failing(criterion, np.zeros_like(nest.node), widest, nest.way_out)
    status = np.where(wide, np.where(criterion.is_global & (widest > floor), INVALID, OPEN), VALID)
    candidates.status[nest.node[len(order) : -1]] = status[len(order) : -1]
