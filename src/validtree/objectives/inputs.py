"""Data as objectives need it: similarities that are finite and not negative."""

from typing import Any

import numpy as np

from validtree.data.base import TILE_ENTRIES
from validtree.data.coerce import as_data
from validtree.data.dense import DenseMatrix
from validtree.data.graph import Graph
from validtree.data.matrices import Similarities
from validtree.objectives.affinity import Affinity, from_rows, from_square
from validtree.objectives.solvers.problem import out_of_range
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans


def as_similarities(data: Any) -> Similarities:
    """The data, if it is similarities."""
    data = as_data(data)
    if not isinstance(data, Similarities):
        raise InputError(
            f"An objective needs similarities, and these are {data.kind}. Convert them with "
            "similarities(data), or with --kernel gaussian on the command line."
        )
    return data


def stored(data: Similarities) -> Affinity | DenseMatrix:
    """The similarities where they lie, not yet checked."""
    if isinstance(data.source, Graph):
        matrix = data.source.matrix
        return from_rows(matrix.indptr, matrix.indices, matrix.data)
    return data.source


def affinity_of(data: Similarities) -> Affinity:
    """The checked similarities; dense ones are copied to a square of float64."""
    n, given = data.n_items, stored(data)
    if isinstance(given, DenseMatrix):
        require_memory(
            8 * n * n, f"A square matrix of {n:,} items", "Use similarities(data, neighbors=15)."
        )
        square = np.empty((n, n))

        def fill(start: int, stop: int) -> None:
            np.negative(data.source.tile(np.arange(start, stop), np.arange(n)), square[start:stop])

        run_spans(fill, n, max(16, TILE_ENTRIES // n))
        np.fill_diagonal(square, 0.0)
        given = from_square(square)
    if not 0 <= given.values.min(initial=0.0) <= given.values.max(initial=0.0) < np.inf:
        raise unusable(data)
    return given


def unusable(data: Similarities) -> InputError:
    """The error for similarities that no cost can be made of, naming the first such pair."""
    for item in range(data.n_items - 1):
        if isinstance(data.source, Graph):
            matrix = data.source.matrix
            others: Ints = matrix.indices[matrix.indptr[item] : matrix.indptr[item + 1]]
        else:
            others = np.arange(item + 1, data.n_items)
        row = -data.source.pairs(np.full(len(others), item), others)
        for k in np.flatnonzero((row < 0) | np.isinf(row))[:1]:
            pair = f"The similarity between {data.name_item(item)} and {data.name_item(others[k])}"
            if np.isinf(row[k]):
                return InputError(f"{pair} is infinite, and an objective needs finite ones.")
            return InputError(
                f"{pair} is negative: {row[k]:g}. An objective needs 0 or more. Convert them with "
                'similarities(data, kernel="shift"), or with --kernel shift on the command line.'
            )
    return out_of_range()
