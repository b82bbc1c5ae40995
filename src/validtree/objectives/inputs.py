"""Checking that data is what objectives need: similarities that are finite and not negative."""

from typing import Any

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.data.coerce import as_data
from validtree.data.matrices import Similarities
from validtree.data.matrix.dense import DenseMatrix
from validtree.objectives.affinity import Affinity, from_csr, from_square
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans


def as_similarities(data: Any) -> Similarities:
    """Return the data as `Similarities`, or refuse data of another kind."""
    data = as_data(data)
    if not isinstance(data, Similarities):
        raise InputError(
            f"An objective needs similarities, and these are {data.kind}. Convert them with "
            "similarities(data), or with --kernel gaussian on the command line."
        )
    return data


def stored_matrix(data: Similarities) -> Affinity | DenseMatrix:
    """Return the similarities as they are stored, without copying or checking the values."""
    if isinstance(data.source, DenseMatrix):
        return data.source
    matrix = data.source.matrix
    return from_csr(matrix.indptr, matrix.indices, matrix.data)


def affinity_of(data: Similarities) -> Affinity:
    """Return the checked similarities. Dense ones are copied to a square of float64."""
    stored = stored_matrix(data)
    affinity = _square_copy(stored) if isinstance(stored, DenseMatrix) else stored
    if not 0 <= affinity.data.min(initial=0.0) <= affinity.data.max(initial=0.0) < np.inf:
        raise similarity_error(data)
    return affinity


def _square_copy(matrix: DenseMatrix) -> Affinity:
    n = matrix.n_items
    require_memory(
        8 * n * n, f"A square matrix of {n:,} items", "Use similarities(data, neighbors=15)."
    )
    square = np.empty((n, n))

    def fill(start: int, stop: int) -> None:  # a source gives negated similarities
        np.negative(matrix.tile(np.arange(start, stop), np.arange(n)), square[start:stop])

    run_spans(fill, n, max(16, TILE_ENTRIES // n))
    np.fill_diagonal(square, 0.0)
    return from_square(square)


def similarity_error(data: Similarities) -> InputError:
    """Return the error that names the first negative or infinite pair, or else an overflow."""
    stored = stored_matrix(data)
    for item in range(data.n_items - 1):
        if isinstance(stored, Affinity):
            others, row = stored.row_entries(item)
        else:
            others = np.arange(item + 1, data.n_items)
            row = -stored.pairs(np.full(len(others), item), others)
        if not (unusable := (row < 0) | np.isinf(row)).any():
            continue
        other, value = others[unusable][0], row[unusable][0]
        pair = f"The similarity between {data.name_item(item)} and {data.name_item(other)}"
        if np.isinf(value):
            return InputError(f"{pair} is infinite, and an objective needs finite ones.")
        return InputError(
            f"{pair} is negative: {value:g}. An objective needs 0 or more. Convert them with "
            'similarities(data, kernel="shift"), or with --kernel shift on the command line.'
        )
    return overflow_error()


def overflow_error() -> InputError:
    """Return the error for a cost that float64 cannot hold."""
    return InputError("The cost is out of float64's range. Scale the similarities or g down.")
