"""Columns of text, which are lists or Arrow's arrays, as lists or as numbered names."""

from collections import defaultdict
from itertools import chain, count
from typing import Any

import numpy as np

from validtree.runtime.arrays import Ints


def as_list(column: Any, has_repeats: bool) -> list[str]:
    """A column's texts. Where many are equal, those share one string."""
    if isinstance(column, list):
        return column
    if not has_repeats:
        return column.to_pylist()  # type: ignore[no-any-return]
    names, numbers = numbered(column)
    return list(np.array(names, dtype=object)[numbers])


def numbered(*columns: Any) -> tuple[list[str], Ints]:
    """The distinct texts of some columns, and the number of each cell's, column after column."""
    if isinstance(columns[0], list):
        number: dict[str, int] = defaultdict(count().__next__)
        numbers = np.fromiter(map(number.__getitem__, chain(*columns)), np.int64)
        return list(number), numbers
    import pyarrow

    cells = pyarrow.chunked_array([chunk for column in columns for chunk in column.chunks])
    chunks = cells.dictionary_encode().chunks
    # Arrow's own `to_numpy` would import pandas.
    numbers = np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks])
    return chunks[-1].dictionary.to_pylist(), numbers
