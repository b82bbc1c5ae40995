"""Similarities as the optimisers read them: row by row, dense or sparse."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from validtree.data.dense import DenseMatrix
from validtree.runtime.arrays import Array, Floats, Ints, frozen
from validtree.runtime.jit import helper, kernel

if TYPE_CHECKING:
    from scipy import sparse


class Affinity(NamedTuple):
    """A symmetric matrix with a zero diagonal, in one form for dense and sparse kernels alike.

    Row x holds `values[bounds[x]:bounds[x + 1]]`. Dense rows share one list of `columns`.
    """

    bounds: Ints
    columns: Ints
    values: Floats
    dense: bool

    @property
    def n_items(self) -> int:
        return len(self.bounds) - 1

    def matrix(self) -> Floats | sparse.csr_array[np.float64]:
        """The same numbers as a square or a sparse array, without a copy."""
        shape = self.n_items, self.n_items
        if self.dense:
            return self.values.reshape(shape)
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.bounds), shape)

    def square(self) -> Floats:
        """The same numbers as a square array."""
        n = self.n_items
        if self.dense:
            return self.values.reshape(n, n)
        square = np.zeros((n, n))
        square[self.rows(), self.columns] = self.values
        return square

    def source(self) -> DenseMatrix:
        """The same numbers, if they are dense, as a `Source`."""
        return DenseMatrix(self.values, self.bounds[:-1], -1.0)

    def links(self, item: int) -> tuple[Ints, Floats]:
        """The columns and values of one row."""
        entries = slice(*self.bounds[item : item + 2])
        return self.columns if self.dense else self.columns[entries], self.values[entries]

    def row(self, item: int) -> Floats:
        """One item's similarity to every item."""
        row, (columns, values) = np.zeros(self.n_items), self.links(item)
        row[columns] = values
        return row

    def rows(self) -> Ints:
        """The row of each entry of a sparse matrix."""
        return np.repeat(np.arange(self.n_items), np.diff(self.bounds))

    def among(self, items: Ints) -> Affinity:
        """The rows and columns of these items."""
        if self.dense:
            return from_square(self.square()[np.ix_(items, items)])
        place = np.full(self.n_items, -1)
        place[items] = np.arange(len(items))
        room = (self.bounds[items + 1] - self.bounds[items]).sum()
        bounds, columns = np.zeros(len(items) + 1, np.int64), np.empty(room, np.int64)
        values = np.empty(room)
        _copy_rows(self, items, place, bounds, columns, values)
        return from_rows(bounds, columns[: bounds[-1]], values[: bounds[-1]])


def from_square(square: Floats) -> Affinity:
    n = len(square)
    return Affinity(
        frozen(n * np.arange(n + 1)), frozen(np.arange(n)), frozen(square.ravel()), True
    )


def from_rows(bounds: Array, columns: Array, values: Floats) -> Affinity:
    bounds, columns = (frozen(index.astype(np.int64, copy=False)) for index in (bounds, columns))
    return Affinity(bounds, columns, frozen(values), False)


@helper
def shared_columns(affinity: Affinity, row: int) -> int:
    """What to take from the place of one of this row's values to get that of its column."""
    return affinity.bounds[row] if affinity.dense else 0


@helper
def combine(maximum: bool, first: float, second: float) -> float:
    """The similarity of two sets of pairs together, for a max-type or a sum-type objective."""
    return max(first, second) if maximum else first + second


@kernel
def _copy_rows(
    affinity: Affinity, items: Ints, place: Ints, bounds: Ints, columns: Ints, values: Floats
) -> None:
    count = 0
    for row, item in enumerate(items):
        for at in range(affinity.bounds[item], affinity.bounds[item + 1]):
            columns[count], values[count] = place[affinity.columns[at]], affinity.values[at]
            count += columns[count] >= 0
        bounds[row + 1] = count
