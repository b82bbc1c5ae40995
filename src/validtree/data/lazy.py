"""Points in a Dask array, which no single process has to hold."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np

from validtree.data.base import Data, Rounding, Source
from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Array, Floats, Ints


class LazyRows:
    """A `Source` that fetches the rows that it is asked about. Scans go to the cluster instead.

    Args:
        make_points: Makes points of some rows and their labels.
    """

    def __init__(self, table: Any, make_points: Callable[[Array, Any], Data]) -> None:
        self._table, self._make_points = table, make_points
        self.n_items: int = table.shape[0]
        self.cost: float = table.shape[1]

    def pairs(self, first: Ints, second: Ints) -> Floats:
        if not len(first):
            return np.empty(0)
        source, first, second = self._fetch(first, second)
        return source.pairs(first, second)

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        source, rows, columns = self._fetch(rows, columns)
        return source.tile(rows, columns)

    def _fetch(self, first: Ints, second: Ints) -> tuple[Source, Ints, Ints]:
        """Return a source over just these items, and their numbers in it."""
        items, local = np.unique(np.concatenate([first, second]), return_inverse=True)
        source = self._make_points(self._table[items].compute(), items).source
        return source, local[: len(first)], local[len(first) :]


def with_dense_chunks(table: Any) -> Any:
    """Return a Dask array whose chunks are NumPy's. A lazy `AnnData` has sparse ones."""
    from dask.array.utils import meta_from_array

    if not is_sparse(meta_from_array(table)):
        return table
    return table.map_blocks(methodcaller("toarray"), meta=np.empty((0, 0), table.dtype))


def check_chunks(
    table: Any, labels: tuple[str, ...] | None, check: Callable[[Array, Any], Rounding]
) -> Rounding:
    """Call `check(rows, labels)` on each chunk, where it lies, and put their rounding together."""
    import dask

    table = table.rechunk({1: -1})
    stops = np.cumsum(table.chunks[0]).tolist()
    names = range(table.shape[0]) if labels is None else labels
    tasks = [
        dask.delayed(check)(chunk, dask.delayed(names[start:stop], traverse=False))
        for chunk, start, stop in zip(table.to_delayed().flat, [0, *stops], stops, strict=False)
        if stop > start
    ]
    parts: tuple[Rounding, ...] = dask.compute(*tasks)
    slack = np.concatenate([part.slack for part in parts])
    return parts[0]._replace(rtol=max(part.rtol for part in parts), slack=slack)
