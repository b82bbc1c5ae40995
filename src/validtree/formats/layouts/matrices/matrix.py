"""From the numbers of a matrix, in whatever layout they came, to `Distances` or `Similarities`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from validtree.data.base import Data
from validtree.data.coerce import is_padded_with_zeros
from validtree.data.matrices import Distances, Similarities, count_items
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Array


@dataclass(frozen=True)
class Matrix:
    """A square, condensed or sparse matrix, and the form that it had in its file."""

    values: Any
    form: str
    labels: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)
    is_pair_list: bool = False
    """If so, the diagonal is not the file's."""

    @property
    def n_items(self) -> int:
        """The number of items."""
        return count_items(self.values.shape)


def as_matrix(matrix: Matrix, settings: Settings, notes: list[str]) -> Data:
    """Return the matrix as data of the kind that the settings name."""
    values = matrix.values
    is_square = isinstance(values, np.ndarray) and values.ndim == 2 and len(values) == len(values.T)
    is_grid = is_square and len(values) > 2 and not matrix.is_pair_list
    # Similarities that hold one way only may be a directed graph, as `symmetrize` then says.
    may_be_padded = settings.kind == "distances" or settings.symmetrize is None
    if is_grid and may_be_padded and is_padded_with_zeros(values):
        notes.append("One triangle holds only zeros, and is taken for blank.")
        values = np.where(values == 0, values.T, values)
    wrap = Distances if settings.kind == "distances" else Similarities
    data = wrap(values, matrix.labels, settings.symmetrize, annotations=matrix.annotations)
    if is_grid and data.sign * values[0, 0] > (data.sign * values[0, 1:]).max():
        notes.append(f"Check the kind: by its diagonal, this is no matrix of {data.kind}.")
    return data


def with_exact_integers(values: Array) -> Array:
    """Return whole numbers as integers, if they are so large that a tolerance would tie some."""
    if not (values[0] == np.floor(values[0])).all() or not 10**8 <= values.max() <= 2**53:
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else values
