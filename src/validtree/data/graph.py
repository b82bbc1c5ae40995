"""A sparse matrix of distances or similarities."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from validtree.data.entries import EntryRules, largest_finite
from validtree.data.numbers import as_numbers, for_kernels
from validtree.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy import sparse


class Graph:
    """A `Source` over the stored pairs; all the others share one value, the worst.

    Attributes:
        matrix: Symmetric CSR in the data's own units, with sorted indices, no diagonal, and no
            entry that equals the absent value.
        absent: The dissimilarity of a pair that is not stored.
    """

    cost = 5.0

    def __init__(self, matrix: sparse.csr_array[np.float64], sign: float) -> None:
        self.matrix, self.sign = matrix, sign
        self.n_items: int = matrix.shape[0]
        self.absent = np.inf if sign > 0 else -0.0

    @cached_property
    def _slots(self) -> Any:
        """Each stored pair's place in `_values`, so that SciPy's 0 finds the absent value."""
        places = np.arange(1, self.matrix.nnz + 1)
        return type(self.matrix)(
            (places, self.matrix.indices, self.matrix.indptr), self.matrix.shape
        )

    @cached_property
    def _values(self) -> Floats:
        return np.concatenate([[self.absent], self.sign * self.matrix.data])

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return np.take(self._values, self._slots[first, second]) if len(first) else np.empty(0)

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        tile: Floats = self._values[self._slots[rows][:, columns].toarray()]
        return tile


def graph(given: Any, sign: float, rules: EntryRules) -> Graph:
    """Check a square sparse matrix, and store each of its pairs both ways."""
    from scipy import sparse

    unstored = np.inf if sign > 0 else 0.0
    entries = sparse.csr_array(given, copy=True)
    entries.sum_duplicates()
    values = np.concatenate([[unstored], for_kernels(as_numbers(entries.data))])

    # One sum merges the two patterns, and leaves each way's place in `values` in half of the bits.
    entries.data = np.arange(1, entries.nnz + 1, dtype=np.int64)
    merged = sparse.csr_array(entries + entries.T * 2**32).tocoo()
    apart = merged.row != merged.col
    rows, columns, places = merged.row[apart], merged.col[apart], merged.data[apart]
    forth, back = places & (2**32 - 1), places >> 32
    if rules.symmetrize is not None:  # a pair stored one way only keeps its value
        forth, back = np.where(forth, forth, back), np.where(back, back, forth)
    forth, back = values[forth], values[back]
    values = rules.reconcile(forth, back, largest_finite(forth), lambda k: (rows[k], columns[k]))

    kept = values != unstored
    return Graph(sparse.csr_array((values[kept], (rows[kept], columns[kept])), given.shape), sign)
