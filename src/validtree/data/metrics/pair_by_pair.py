"""Sources that may find no distance for a pair, such as a user's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.data.numbers import is_sparse
from validtree.runtime.arrays import Floats, Ints, frozen
from validtree.runtime.errors import InputError

_NEGATIVE_NOISE = 1e-15


class PairByPair(ABC):
    """A `Source` that always puts the earlier item first, and refuses what is no distance."""

    def __init__(self, matrix: Any, name_item: Callable[[int], str]) -> None:
        self._matrix, self._name_item = matrix, name_item
        self.n_items: int = matrix.shape[0]

    @abstractmethod
    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        """Return the distances of the pairs `low[k] < high[k]`, with NaN where there is none."""

    @abstractmethod
    def _cause(self, value: float) -> str:
        """Return why a pair got this value, which is no distance."""

    def pairs(self, first: Ints, second: Ints) -> Floats:
        apart = first != second
        low, high = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
        values = self._evaluate(low.astype(np.intp), high.astype(np.intp))
        if (wrong := ~(values >= -_NEGATIVE_NOISE)).any():
            k = wrong.argmax()
            pair = f"{self._name_item(low[k])} and {self._name_item(high[k])}"
            raise InputError(f"There is no distance between {pair}: {self._cause(values[k])}.")
        distances = np.zeros(len(first))
        distances[apart] = np.maximum(values, 0.0)
        return distances

    def tile(self, rows: Ints, columns: Ints) -> Floats:
        if rows is columns:
            tile = np.zeros((len(rows), len(rows)))
            above, below = np.triu_indices(len(rows), 1)
            tile[above, below] = tile[below, above] = self.pairs(rows[above], rows[below])
            return tile
        flat = self.pairs(np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
        return flat.reshape(len(rows), len(columns))

    def _checked(self, tile: Floats, rows: Ints, columns: Ints) -> Floats:
        """Return a tile that a kernel filled, with NaN where a pair has no distance."""
        if np.isnan(tile.min(initial=0.0)):
            r, c = np.nonzero(np.isnan(tile))
            tile[r, c] = self.pairs(rows[r], columns[c])  # raises, but for an item and itself
        return tile


class CustomMetric(PairByPair):
    """Distances from a Python function of two objects, or of two rows.

    Rows are float64, whose arithmetic cannot wrap around.
    """

    def __init__(
        self, matrix: Any, name_item: Callable[[int], str], function: Callable[..., float]
    ) -> None:
        table = matrix if matrix.ndim == 1 else matrix.astype(np.float64, copy=False)
        super().__init__(table if is_sparse(table) else frozen(table), name_item)
        self._function = function
        self.cost = 2e4

    def _evaluate(self, low: Ints, high: Ints) -> Floats:
        matrix = self._matrix
        row = (lambda i: matrix[[i]].toarray()[0]) if is_sparse(matrix) else matrix.__getitem__
        values = map(self._function, map(row, low.tolist()), map(row, high.tolist()))
        return np.fromiter(values, np.float64, len(low))

    def _cause(self, value: float) -> str:
        return f"the metric returned {value:g}"
