"""`Distances` and `Similarities`: data given pair by pair."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from math import isqrt
from typing import Any

import numpy as np

from validtree.data.arrow import from_arrow
from validtree.data.base import Data, Rounding
from validtree.data.labels import positions_of, repeated
from validtree.data.matrix.dense import DenseMatrix, dense_matrix
from validtree.data.matrix.entries import SYMMETRIZERS, EntryRules
from validtree.data.matrix.graph import Graph, graph
from validtree.data.numbers import (
    as_numbers,
    axis_labels,
    default_rtol,
    is_frame,
    is_instance_of,
    is_sparse,
)
from validtree.data.sparse import csr_arrays
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError, check_choice


class _Matrix(Data):
    source: DenseMatrix | Graph

    def __init__(
        self,
        matrix: Any,
        labels: Iterable[object] | None = None,
        symmetrize: str | None = None,
        *,
        annotations: Mapping[str, Iterable[object]] | None = None,
    ) -> None:
        if symmetrize is not None:
            check_choice("symmetrize", symmetrize, SYMMETRIZERS)
        from_frame = is_frame(matrix)
        matrix, own_labels = self._unwrap(from_arrow(matrix))
        super().__init__(
            count_items(matrix.shape),
            own_labels if labels is None else labels,
            annotations,
            from_frame,
        )
        if self.has_labels and (twice := repeated(self.labels)) is not None:
            raise InputError(f"The label {twice!r} names two items of the matrix.")

        self._dtype = matrix.dtype
        self._prepare(matrix, symmetrize)

    def _prepare(self, matrix: Any, symmetrize: str | None = None) -> None:
        noun, sparse = "distance" if self.sign > 0 else "similarity", is_sparse(matrix)
        signed = self.sign < 0 and not sparse
        rules = EntryRules(noun, signed, symmetrize, self._dtype, self.name_item)
        self.rounding = Rounding(default_rtol(self._dtype))
        if sparse:
            self.source = graph(matrix, self.sign, rules)
        else:
            self.source = dense_matrix(matrix, self.n_items, self.sign, rules)
        self._record_checksum()

    def _watched_arrays(self) -> tuple[Array, ...]:
        source = self.source
        return csr_arrays(source.matrix) if isinstance(source, Graph) else (source.sample(),)

    def __getstate__(self) -> dict[str, Any]:
        source = self.source
        matrix = source.matrix if isinstance(source, Graph) else source.array()
        return {**super().__getstate__(), "matrix": matrix}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare(vars(self).pop("matrix"))

    def _unwrap(self, matrix: Any) -> tuple[Any, Iterable[object] | None]:
        """Return the numbers, and the labels that came with them."""
        if is_frame(matrix):
            return _align(matrix)
        if is_sparse(matrix):
            if matrix.ndim != 2:
                raise InputError("A sparse matrix must be square, not one-dimensional.")
            return matrix, None
        return as_numbers(matrix), None

    def __repr__(self) -> str:
        stored = ""
        if isinstance(self.source, Graph):
            stored = f", {self.source.matrix.nnz // 2:,} stored pairs"
        return f"{type(self).__name__}({self.n_items:,} items{stored})"


class Distances(_Matrix):
    """Distances between items: smaller is closer. They need not obey the triangle inequality.

    The matrix is read in place. If it changes, make the `Distances` again.

    Args:
        matrix: A square or condensed array, data frame, memory map or sparse matrix. The diagonal
            is ignored. A pair that a sparse matrix does not store is farther than any that it does.
            A frame's columns are matched to its rows by label.
        labels: A name for each item. By default, a frame's index.
        symmetrize: `"mean"`, `"min"` or `"max"`, to settle pairs whose two entries differ by more
            than rounding. A sparse pair that is stored one way only then keeps that value.
        annotations: Named columns of text about the items, for tables and plots. A Series or a
            mapping is matched to the items by label.

    Raises:
        InputError: For a NaN, a negative distance, an asymmetric pair, a pair that a sparse
            matrix lists twice, or a repeated label.
    """

    kind = "distances"


class Similarities(_Matrix):
    """Similarities between items: larger is closer.

    Takes what `Distances` takes, and a NetworkX graph, whose edges count as their `weight` or 1.
    Dense similarities may be negative. Sparse ones may not, because an absent pair is 0.
    """

    kind = "similarities"
    sign = -1.0

    def _unwrap(self, matrix: Any) -> tuple[Any, Iterable[object] | None]:
        if not is_instance_of(matrix, "networkx", "Graph"):
            return super()._unwrap(matrix)
        if len(matrix) == 0:
            raise InputError("The graph has no nodes.")
        try:
            return import_module("networkx").to_scipy_sparse_array(matrix), list(matrix)
        except (TypeError, ValueError):
            raise InputError("The weights of the graph's edges must be numbers.") from None


def count_items(shape: tuple[int, ...]) -> int:
    """Return the number of items in a square or condensed matrix."""
    if len(shape) == 2 and shape[0] == shape[1]:
        return shape[0]
    if len(shape) != 1:
        raise InputError(
            f"A matrix must be square or condensed, and this one has shape {shape}. "
            "If each row holds an item's features, these are points."
        )
    n = (1 + isqrt(1 + 8 * shape[0])) // 2
    if n * (n - 1) // 2 != shape[0]:
        raise InputError(
            f"{shape[0]:,} values are not a condensed matrix: {n:,} items have "
            f"{n * (n - 1) // 2:,} pairs, and {n + 1:,} have {n * (n + 1) // 2:,}."
        )
    return n


def _align(frame: Any) -> tuple[Array, list[str] | None]:
    """Return a frame's values with its columns in the order of its rows, and their labels."""
    values = as_numbers(frame)
    count_items(values.shape)
    rows, columns = (tuple(map(str, axis.tolist())) for axis in frame.axes)
    named_rows, named_columns = map(axis_labels, frame.axes)
    if rows != columns and ((named_rows and named_columns) or set(rows) == set(columns)):
        order = positions_of(rows, columns, "the matrix's rows", "its columns")
        return np.take(values, order, axis=1), named_rows
    return values, named_rows or named_columns
