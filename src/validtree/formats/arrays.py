"""NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market. Nothing is ever unpickled."""

import io
import re
from typing import Any

import numpy as np

from validtree.data.numbers import as_numbers
from validtree.formats.settings import Settings
from validtree.formats.source import Source, damaged
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory

_SPARSE_KEYS = {"format", "shape", "data"}


def is_matrix_market(source: Source) -> bool:
    """Whether a text begins with Matrix Market's banner."""
    return source.content[:14].lower() == b"%%matrixmarket"


def read_array(source: Source, settings: Settings) -> tuple[Any, list[str] | None]:
    """A dense or sparse array, and the labels that were stored with it."""
    if source.container == "text":
        return _matrix_market(source), None
    with damaged("NumPy file"), source.open() as stream:
        if source.container == "npy":
            mode: Any = "r" if source.path else None
            return as_numbers(np.load(source.path or stream, mode, allow_pickle=False)), None
        archive = np.load(stream, allow_pickle=False)
        if _SPARSE_KEYS.issubset(archive.files):
            return _sparse(source), None
        arrays = {name: archive[name] for name in archive.files if settings.sheet in (None, name)}
        if "labels" in archive.files and len(archive.files) > 1:
            arrays["labels"] = archive["labels"].astype(str)
    texts = [array.tolist() for array in arrays.values() if array.dtype.kind == "U" and array.ndim]
    names = [name for name in archive.files if name not in arrays or arrays[name].dtype.kind != "U"]
    if len(texts) > 1:
        texts = [arrays["labels"].tolist()] if "labels" in arrays else []
    return as_numbers(arrays[settings.choose_sheet(names, "arrays")]), texts[0] if texts else None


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
            n_entries = n_rows * (n_rows + 1) // 2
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
