"""Points in a Dask array, which no single process has to hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.data.base import Data, Rounding, Source
from validtree.runtime.arrays import Array, Floats, Ints

MakePoints = Callable[[Array, Any], Data]
"""Makes points of some rows and their labels."""


class LazyRows:
    """A `Source` that fetches the rows that it is asked about. Scans go to the cluster instead."""

    def __init__(self, table: Any, make: MakePoints) -> None:
        self._table, self._make = table, make
        self.n_items: int = table.shape[0]
        self.cost: float = table.shape[1]

    def checked_rounding(self, labels: tuple[str, ...] | None) -> Rounding:
        """Check each chunk as points, where it lies, and put their rounding together."""
        import dask

        table = self._table.rechunk({1: -1})
        stops = np.cumsum(table.chunks[0]).tolist()
        names = range(self.n_items) if labels is None else labels
        parts: tuple[Rounding, ...] = dask.compute(
            *(
                dask.delayed(_rounding)(
                    self._make, chunk, dask.delayed(names[start:stop], traverse=False)
                )
                for chunk, start, stop in zip(
                    table.to_delayed().flat, [0, *stops], stops, strict=False
                )
                if stop > start
            )
        )
        return parts[0]._replace(slack=np.concatenate([part.slack for part in parts]))

    def pairs(self, first: Ints, second: Ints) -> Floats:
        if not len(first):
            return np.empty(0)
        source, first, second = self._fetch(first, second)
        return source.pairs(first, second)

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        source, rows, columns = self._fetch(rows, columns)
        return source.tile(rows, columns)

    def _fetch(self, first: Ints, second: Ints) -> tuple[Source, Ints, Ints]:
        items, local = np.unique(np.concatenate([first, second]), return_inverse=True)
        source = self._make(self._table[items].compute(), items).source
        return source, local[: len(first)], local[len(first) :]


def _rounding(make: MakePoints, chunk: Array, labels: Any) -> Rounding:
    return make(chunk, labels).rounding
