"""Centres by k-means (Lloyd, 1982), and finding each point's nearest centres.

Many centres are themselves grouped into cells, of which a point probes a few, so that a search
takes about O(d log c) for c centres in d dimensions. Centres are (c, d) float64.
"""

import numpy as np

from validtree.data.metrics.kernels import PLAIN, Squares
from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.approximate.scan import Cells, Rows, Visits, scan_cells
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.lists import Neighbors
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.parallel import run_spans

_LLOYD_ROUNDS = 4
MAX_UNGROUPED = 512
_GROUP_SIZE, _MIN_GROUP_PROBES = 32, 4
_QUERIES_PER_TASK = 2**13


class Quantizer:
    """An index of centres, which it renumbers so that those of one group are consecutive."""

    def __init__(self, centres: Floats, max_ungrouped: int = MAX_UNGROUPED) -> None:
        self._coarser: Quantizer | None = None
        if len(centres) <= max_ungrouped:
            group_centres, sizes = centres.mean(axis=0, keepdims=True), np.array([len(centres)])
        else:
            rows = _as_rows(centres)
            self._coarser = k_means(rows.table, -(-len(centres) // _GROUP_SIZE))
            group, group_centres = self._coarser.nearest(rows, 1)[:, 0], self._coarser.centres
            centres = centres[np.argsort(group, kind="stable")]
            sizes = np.bincount(group, minlength=len(group_centres))
        self.centres: Floats = centres
        self._groups = Cells(group_centres, np.cumsum(sizes) - sizes, np.cumsum(sizes))

    def nearest(self, rows: Rows, count: int, title: str = "") -> Ints:
        """Return about the nearest `count` centres of each point, nearest first, padded with −1."""
        nearest = np.empty((len(rows.items), count), np.int32)

        def fill(start: int, stop: int) -> None:
            queries, nobody = Rows(rows.table, rows.items[start:stop]), np.full(stop - start, -1)
            if self._coarser is None:
                probes: Ints = np.zeros((stop - start, 1), np.int32)
            else:
                probes = self._coarser.nearest(queries, _MIN_GROUP_PROBES + count // 4)
            lists = KnnLists(nobody, nobody, *Neighbors.empty(stop - start, count))
            visits = Visits.of(probes, len(self._groups.start))
            scan_cells(queries, _as_rows(self.centres), self._groups, visits, lists)
            nearest[start:stop] = lists.index

        step = min(_QUERIES_PER_TASK, max(256, len(nearest) // 8))
        run_spans(fill, len(nearest), step, title=title)
        return nearest


def k_means(sample: DenseRows, count: int, max_ungrouped: int = MAX_UNGROUPED) -> Quantizer:
    """Return at most `count` centres, by a few of Lloyd's rounds from evenly spaced rows."""
    n, coordinates = len(sample.values), MetricRows(Squares(PLAIN), sample).coordinates
    centres = coordinates(np.arange(count) * n // count)
    for _ in range(_LLOYD_ROUNDS):
        cell = Quantizer(centres, max_ungrouped).nearest(Rows(sample, np.arange(n)), 1)[:, 0]
        order = np.argsort(cell, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(cell[order])) + 1)
        centres = np.array([coordinates(items).mean(axis=0) for items in members])
    return Quantizer(centres, max_ungrouped)


def _as_rows(centres: Floats) -> Rows:
    return Rows(DenseRows(frozen(centres), np.empty(0), np.empty(0)), np.arange(len(centres)))
