"""Columns of text, which are lists or Arrow's arrays, as lists or factorized into codes."""

from collections import defaultdict
from itertools import chain, count
from typing import Any
from unicodedata import normalize

import numpy as np

from validtree.data.labels import repeated
from validtree.runtime.arrays import Ints

_BETWEEN = "\uffff"  # no character


def as_list(column: Any, has_repeats: bool) -> list[str]:
    """Return a column's texts. Where many are equal, those share one string."""
    if isinstance(column, list):
        return column
    if not has_repeats:
        return column.to_pylist()  # type: ignore[no-any-return]
    names, numbers = factorize(column)
    return list(np.array(names, dtype=object)[numbers])


def factorize(*columns: Any) -> tuple[list[str], Ints]:
    """Return the columns' distinct texts as they appear, row by row, and each cell's code."""
    if isinstance(columns[0], list):
        number: dict[str, int] = defaultdict(count().__next__)
        cells = chain.from_iterable(zip(*columns, strict=True))
        numbers = np.fromiter(map(number.__getitem__, cells), np.int32)
        return list(number), numbers
    import pyarrow as pa

    # Arrow's own conversions from and to NumPy would import pandas.
    together = pa.concat_arrays([chunk for column in columns for chunk in column.chunks])
    places = np.arange(len(together)).reshape(len(columns), -1).T.ravel()
    by_rows = pa.Array.from_buffers(pa.int64(), len(places), [None, pa.py_buffer(places)])
    coded = together.take(by_rows).dictionary_encode()
    return coded.dictionary.to_pylist(), np.asarray(np.from_dlpack(coded.indices), np.int32)


def look_alikes(labels: list[str]) -> tuple[list[str], int]:
    """Return two labels that differ only in case, `_` or `.`, and how many differ by more."""
    text = _BETWEEN.join(labels)
    folded = normalize("NFKC", text).casefold().replace("_", " ")
    if folded == text and "." not in text:
        return [], len(labels)
    keys = [key.strip(".") for key in folded.split(_BETWEEN)]
    if len(keys) > len(labels) or (key := repeated(tuple(keys))) is None:
        return [], len(labels)
    alike = [label for label, own in zip(labels, keys, strict=True) if own == key]
    return alike[:2], len(set(keys))
