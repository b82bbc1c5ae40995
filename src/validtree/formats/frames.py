"""A data frame's columns as an array of numbers, or as lists of text."""

from collections.abc import Callable
from typing import Any

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.workers import run_spans

_BLOCK_CELLS = 2**16
_NARROW = 64  # columns


def numbers_of(frame: Any, columns: list[int]) -> Array | None:
    """Some columns, in rising order, as one array; `None` unless all hold numbers."""
    dtypes = set(frame.dtypes.to_numpy()[columns])
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return None
    dtype = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
    if not 0 < len(columns) <= _NARROW:
        is_run = columns and columns[-1] - columns[0] < len(columns)  # a slice saves a copy
        chosen = slice(columns[0], columns[-1] + 1) if is_run else columns
        return np.asarray(frame.iloc[:, chosen].to_numpy(dtype))
    # pandas would lay the columns end to end, and points are read by rows.
    parts = [frame[index].to_numpy() for index in columns]
    values = np.empty((len(frame), len(parts)), dtype)

    def fill(start: int, stop: int) -> None:
        np.stack([part[start:stop] for part in parts], axis=1, out=values[start:stop])

    run_spans(fill, len(values), _BLOCK_CELLS // len(parts))
    return values


def texts_of(series: Any, has_repeats: bool, clean: Callable[[list[str]], list[str]]) -> list[str]:
    """A column of text, trimmed. `clean` is needed only where a text begins with an apostrophe."""
    if has_repeats:  # which then share one string
        codes, distinct = series.factorize()
        return list(np.array(texts_of(distinct, False, clean), dtype=object)[codes])
    series = series.str.strip()
    texts: list[str] = series.tolist()
    return clean(texts) if series.str.startswith("'").any() else texts
