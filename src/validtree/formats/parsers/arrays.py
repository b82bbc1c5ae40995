"""NumPy's .npy and .npz, and SciPy's sparse .npz. Nothing is ever unpickled."""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from validtree.data.labels import repeated
from validtree.data.numbers import as_numbers
from validtree.formats.content import FileContent, damaged
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory

_SPARSE_KEYS = {"format", "shape", "data"}


class StoredArray(NamedTuple):
    """An array, and text for its items."""

    array: Any
    labels: list[str] | None
    annotations: dict[str, list[str]]


def read_array(file: FileContent, settings: Settings, *, mapped: bool = False) -> StoredArray:
    """Return a dense or sparse array, and the text that was stored with it.

    Args:
        mapped: Map a large .npy file, which must then stay as it is while the array is in use.
    """
    with damaged("NumPy file"), file.open() as stream:
        if file.container == "npy":
            mode: Any = "r" if mapped and file.path else None
            array = np.load(file.path or stream, mode, allow_pickle=False)
            return StoredArray(as_numbers(array), None, {})
        archive = np.load(stream, allow_pickle=False)
        if _SPARSE_KEYS.issubset(archive.files):
            return StoredArray(_sparse(file), None, {})
        return _from_archive(_arrays_in(archive, settings), settings)


def _arrays_in(archive: Any, settings: Settings) -> dict[str, Array]:
    """Return an archive's arrays, but not its single values, such as a seed or a model's name."""
    arrays = {}
    for name in archive.files:
        try:
            arrays[name] = archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            if settings.sheet in (None, name):
                raise InputError(
                    f"The array {name!r} holds Python objects, which are never unpickled. Save "
                    f"text with dtype=str, or choose another array with {settings.spell('sheet')}."
                ) from None
    return {name: array for name, array in arrays.items() if array.ndim}


def _from_archive(arrays: dict[str, Array], settings: Settings) -> StoredArray:
    """Return the array of numbers to read, with the others as its labels and annotations."""
    texts = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "US" or (name == "labels" and len(arrays) > 1)
    }
    numbers = {name: array for name, array in arrays.items() if name not in texts}
    classes = {name: array for name, array in numbers.items() if _are_classes(array, numbers)}
    tables = [name for name in numbers if name not in classes or name == settings.sheet]
    chosen = settings.choose_sheet(tables, "arrays")
    stored = _with_texts(as_numbers(arrays[chosen]), texts)
    for name, array in classes.items():
        if name != chosen and len(array) == len(stored.array):
            stored.annotations[name] = array.astype(str).tolist()
    return stored


def _are_classes(array: Array, arrays: dict[str, Array]) -> bool:
    """Return whether an array has a whole number for each row of a table that is stored with it."""
    is_whole = array.ndim == 1 and array.dtype.kind in "biu"
    return is_whole and any(each.ndim == 2 and len(each) == len(array) for each in arrays.values())


def _with_texts(array: Array, arrays: dict[str, Array]) -> StoredArray:
    """Attach the texts for the items: `labels`, or else the first without repeats, names them."""
    n_items = len(array) if array.ndim > 1 else (1 + isqrt(1 + 8 * array.size)) // 2
    lists = {name: texts.astype(str).tolist() for name, texts in arrays.items() if texts.ndim == 1}
    fitting = {name: texts for name, texts in lists.items() if len(texts) in (n_items, len(array))}
    distinct = (name for name, texts in fitting.items() if repeated(texts) is None)
    # Where no text fits, the first is taken all the same, and its wrong length is reported.
    chosen = "labels" if "labels" in lists else next(distinct if fitting else iter(lists), "")
    annotations = {name: texts for name, texts in fitting.items() if name != chosen}
    return StoredArray(array, lists.get(chosen), annotations)


def _sparse(file: FileContent) -> Any:
    from scipy.sparse import load_npz

    with file.open() as stream:
        matrix: Any = load_npz(stream)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # or an index out of range would be followed
    require_room(matrix.shape, matrix.nnz)
    return matrix


def require_room(shape: tuple[int, ...], n_entries: int) -> None:
    """Refuse a sparse matrix whose stated size cannot fit in memory."""
    size = " × ".join(f"{length:,}" for length in shape)
    require_memory(32 * (max(shape) + n_entries), f"A matrix of {size}", "Check its stated size.")
