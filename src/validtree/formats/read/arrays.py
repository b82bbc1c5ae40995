"""NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market. Nothing is ever unpickled."""

import io
import re
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.data.labels import repeated
from validtree.data.numbers import as_numbers
from validtree.formats.read.content import Source, damaged
from validtree.formats.read.settings import Settings
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory

_SPARSE_KEYS = {"format", "shape", "data"}


class Stored(NamedTuple):
    """An array, and text for its items."""

    array: Any
    labels: list[str] | None
    annotations: dict[str, list[str]]


def is_matrix_market(source: Source) -> bool:
    """Whether a text begins with Matrix Market's banner."""
    return source.content[:14].lower() == b"%%matrixmarket"


def read_array(source: Source, settings: Settings) -> Stored:
    """A dense or sparse array, and the text that was stored with it."""
    if source.container == "text":
        return Stored(_matrix_market(source), None, {})
    with damaged("NumPy file"), source.open() as stream:
        if source.container == "npy":
            mode: Any = "r" if source.path else None
            array = np.load(source.path or stream, mode, allow_pickle=False)
            return Stored(as_numbers(array), None, {})
        archive = np.load(stream, allow_pickle=False)
        if _SPARSE_KEYS.issubset(archive.files):
            return Stored(_sparse(source), None, {})
        arrays = {}
        for name in archive.files:
            # With the array chosen, others may hold objects, which only unpickling could read.
            try:
                arrays[name] = archive[name]
            except ValueError:
                if settings.sheet in (None, name):
                    raise
        texts = {
            name: array
            for name, array in arrays.items()
            if array.dtype.kind in "US" or (name == "labels" and len(arrays) > 1)
        }
        chosen = settings.choose_sheet([name for name in arrays if name not in texts], "arrays")
        return _with_texts(as_numbers(arrays[chosen]), texts)


def _with_texts(array: Array, arrays: dict[str, Array]) -> Stored:
    """Of the texts for the items, `labels` or else the first without repeats names them."""
    n_items = len(array) if array.ndim > 1 else (1 + isqrt(1 + 8 * array.size)) // 2
    lists = {name: texts.astype(str).tolist() for name, texts in arrays.items() if texts.ndim == 1}
    notes = {name: texts for name, texts in lists.items() if len(texts) in (n_items, len(array))}
    distinct = (name for name, texts in notes.items() if repeated(texts) is None)
    # Where no text fits, the first is taken all the same, and its wrong length is reported.
    naming = "labels" if "labels" in lists else next(distinct if notes else iter(lists), "")
    return Stored(array, lists.get(naming), {name: notes[name] for name in notes if name != naming})


def _sparse(source: Source) -> Any:
    from scipy.sparse import load_npz

    with source.open() as stream:
        matrix: Any = load_npz(stream)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # or an index out of range would be followed
    _require_room(matrix.shape, matrix.nnz)
    return matrix


def _matrix_market(source: Source) -> Any:
    from scipy.io import mminfo, mmread

    content = source.content[:] + b"\n"
    with damaged("Matrix Market file"):
        n_rows, n_columns, n_entries, form, _, symmetry = mminfo(io.BytesIO(content))
        if form == "array" and symmetry != "general":  # SciPy would fill a short one with zeros
            n_entries = n_rows * (n_rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
            if len(re.sub(rb"%.*", b"", content).split()) - 2 != n_entries:
                raise ValueError(f"it should have {n_entries:,} entries")
        if n_entries > len(content) or not n_rows * n_columns:
            raise ValueError(f"it announces {n_entries:,} entries")
        _require_room((n_rows, n_columns), n_entries)
        matrix: Any = mmread(io.BytesIO(content), spmatrix=False)
    if not isinstance(matrix, np.ndarray) and matrix.tocsr().nnz < matrix.nnz:
        places, counts = np.unique(np.stack(matrix.coords), axis=1, return_counts=True)
        row, column = places[:, counts.argmax()] + 1
        raise InputError(f"The entry in row {row:,} and column {column:,} is listed twice.")
    return matrix


def _require_room(shape: tuple[int, ...], n_entries: int) -> None:
    size = " × ".join(f"{length:,}" for length in shape)
    require_memory(32 * (max(shape) + n_entries), f"A matrix of {size}", "Check its stated size.")
