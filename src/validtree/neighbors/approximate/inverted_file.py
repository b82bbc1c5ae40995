"""An inverted file (Sivic and Zisserman, 2003), and the neighbour lists that probing it fills.

Each item belongs to the cell of its nearest centre, and is compared with the members of the cells
that it *probes*. Inside, items are renumbered cell by cell, and then called points.
"""

import numpy as np

from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.data.numbers import for_kernels
from validtree.neighbors.approximate.copies import surplus_copies
from validtree.neighbors.approximate.quantizer import Quantizer
from validtree.neighbors.approximate.scan import Cells, Visits
from validtree.neighbors.approximate.store import PointStore, dense_rows
from validtree.neighbors.approximate.votes import most_voted_cells
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.neighbors.index import NeighborIndex
from validtree.neighbors.lists import NO_NEIGHBOR, Neighbors
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.parallel import progress_bar, run_spans, spans
from validtree.tree.traversal import inverse

FIRST_PROBES = 4
_CROWDED = 4  # times the intended size of a cell
_PROBES_AT_ONCE = 2**22
_ROWS_PER_TASK = 2**14
_TITLE = "Nearest neighbours"


class InvertedFile:
    """Takes and gives items in the data's own numbering. No point probes a cell twice.

    Attributes:
        cell: Each item's cell.
        sizes: The number of items that a probe of each cell compares.
    """

    def __init__(
        self, store: PointStore, exact: NeighborIndex, quantizer: Quantizer, k: int, cell_size: int
    ) -> None:
        n, n_cells = exact.source.n_items, len(quantizer.centres)
        nearest = _nearest_cells(store, quantizer, np.arange(n), FIRST_PROBES, "Cells")
        self.cell = nearest[:, 0].copy()
        self._surplus = surplus_copies(exact, self.cell, k, _CROWDED * cell_size)
        is_surplus = np.zeros(n, bool)
        is_surplus[self._surplus.items] = True
        self._order = np.lexsort((is_surplus, self.cell))
        self._point = inverse(self._order)
        self.sizes = np.bincount(self.cell[~is_surplus], minlength=n_cells)
        start = np.searchsorted(self.cell[self._order], np.arange(n_cells))
        self._cells = Cells(quantizer.centres, start, start + self.sizes)
        self._store, self._quantizer = store.renumbered(self._order), quantizer
        self._probed = nearest[self._order]
        self._lists = KnnLists.empty(np.arange(n), np.zeros(n, np.int32), k)

    def nearest_cells(self, items: Ints, count: int) -> Ints:
        """Return the cells of about the `count` nearest centres to each item, padded with −1."""
        points = self._point[items]
        order = np.argsort(points)
        return _nearest_cells(self._store, self._quantizer, points[order], count)[inverse(order)]

    def probe_first(self) -> None:
        """Probe each point's own cell, which gives its list a tight limit, then the next few."""
        self._scan(self._probed[:, :1])
        self._scan(self._probed[:, 1:])

    def probe_by_votes(self, count: int) -> None:
        """Probe up to `count` more cells for each point: those of its neighbours' neighbours."""
        probes = most_voted_cells(self._lists.index, self.cell[self._order], self._probed, count)
        self._scan(probes)
        self._probed = np.hstack([self._probed, probes])

    def probe_last(self, count: int) -> None:
        """Probe what is left of each point's `count` nearest cells. These are too many to keep."""
        n, stride = len(self.cell), len(self.sizes) + 1
        with progress_bar(_TITLE, n) as bar:
            for start, stop in spans(n, max(1, _PROBES_AT_ONCE // count)):
                points = np.arange(start, stop)
                probes, keys = self.nearest_cells(self._order[points], count), stride * points
                known = np.isin(keys[:, None] + probes, keys[:, None] + self._probed[start:stop])
                self._scan(np.where(known, -1, probes), start, title="")
                bar.advance(stop - start)

    def listed(self, items: Ints) -> Ints:
        """Return the neighbours found so far for some items."""
        index = self._lists.index[self._point[items]]
        return np.where(index == NO_NEIGHBOR, NO_NEIGHBOR, self._order[index])

    def finish(self) -> tuple[Neighbors, Ints]:
        """Return the lists, at float64 squared distances, and the items whose list is not full."""
        index, squares = self._lists.index, self._lists.distance
        unfilled = index[:, -1] == NO_NEIGHBOR
        index[unfilled] = 0
        self._store.fill_squares(index, squares)
        found = Neighbors(np.empty_like(index), np.empty_like(squares))

        def fill(start: int, stop: int) -> None:
            items, ranks = self._order[start:stop], squares[start:stop].argsort(kind="stable")
            found.index[items] = self._order[np.take_along_axis(index[start:stop], ranks, 1)]
            found.distance[items] = np.take_along_axis(squares[start:stop], ranks, 1)

        run_spans(fill, len(index), _ROWS_PER_TASK)
        self._surplus.link(found.index)
        return found, np.sort(self._order[unfilled])

    def _scan(self, probes: Ints, first_point: int = 0, title: str = _TITLE) -> None:
        visits = Visits.of(probes, len(self.sizes), first_point)
        self._store.scan(self._cells, visits, self._lists, title)


def sample_of(store: PointStore, points: Ints) -> MetricRows:
    """Return a copy of some sorted points."""
    parts = store.apply(_copied, points)
    values, shift, scale = map(np.concatenate, zip(*(part.rows for part in parts), strict=True))
    return MetricRows(parts[0].fold, DenseRows(frozen(for_kernels(values)), shift, scale))


def _copied(vectors: MetricRows, items: Ints) -> MetricRows:
    def taken(column: Floats) -> Floats:
        return column[items] if len(column) else column

    return MetricRows(vectors.fold, DenseRows(*map(taken, vectors.rows[:3])))


def _nearest_cells(
    store: PointStore, quantizer: Quantizer, points: Ints, count: int, title: str = ""
) -> Ints:
    return np.concatenate(store.apply(_quantize, points, quantizer, count, title))


def _quantize(
    vectors: MetricRows, items: Ints, quantizer: Quantizer, count: int, title: str
) -> Ints:
    return quantizer.nearest(dense_rows(vectors, items), count, title)
