"""The passes that read coordinates, which run where the points are: here, or on a Dask cluster."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from validtree.data.metrics.rows import DenseRows
from validtree.data.metrics.vectors import MetricRows
from validtree.neighbors.approximate.scan import Cells, Rows, Visits, fill_squares, scan_cells
from validtree.neighbors.brute.knn_scan import KnnLists
from validtree.runtime.arrays import Floats, Ints

Result = TypeVar("Result")


class PointStore(Protocol):
    """Dense points under a metric that is a function of their squared distance."""

    def apply(self, function: Callable[..., Result], points: Ints, *args: Any) -> list[Result]:
        """Return `function(vectors, items, *args)` for some consecutive parts of sorted points."""

    def renumbered(self, order: Ints) -> "PointStore":
        """Return a store whose point i is this one's `order[i]`."""

    def scan(self, cells: Cells, visits: Visits, lists: KnnLists, title: str) -> None:
        """Do `scan_cells` on a list for each point."""

    def fill_squares(self, index: Ints, squares: Floats) -> None:
        """Compute each point's squared distances to those in its row of `index`."""


class LocalStore:
    """Some rows of a table in this process, which is read in place."""

    def __init__(self, vectors: MetricRows, items: Ints) -> None:
        self._vectors, self._rows = vectors, dense_rows(vectors, items)

    def apply(self, function: Callable[..., Result], points: Ints, *args: Any) -> list[Result]:
        return [function(self._vectors, self._rows.items[points], *args)]

    def renumbered(self, order: Ints) -> "LocalStore":
        return LocalStore(self._vectors, self._rows.items[order])

    def scan(self, cells: Cells, visits: Visits, lists: KnnLists, title: str) -> None:
        scan_cells(self._rows, self._rows, cells, visits, lists, title)

    def fill_squares(self, index: Ints, squares: Floats) -> None:
        fill_squares(self._rows, np.arange(len(index)), index, squares, "Distances")


def dense_rows(vectors: MetricRows, items: Ints) -> Rows:
    """Return some of the points, as the kernels take them."""
    assert isinstance(vectors.rows, DenseRows)
    return Rows(vectors.rows, items)
