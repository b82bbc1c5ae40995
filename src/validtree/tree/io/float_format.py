"""Numbers as the shortest text that reads back the same, which is most of the work of writing.

Python's `repr` takes 0.5 µs for a float. Arrow's CSV writer takes 0.1 µs and lets other threads
run, but needs 30 ms to load, so only long columns go to it.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.parallel import run_all

Text = TypeVar("Text")

_LONG_COLUMN = 2**14


def in_blocks(format_block: Callable[[slice], Text], start: int, stop: int) -> list[Text]:
    """Format a range of rows in long blocks, on the job's threads. That bounds the memory too."""
    if start >= stop:
        return []
    n_blocks = max(1, (stop - start) // _LONG_COLUMN)
    bounds = [start + (stop - start) * block // n_blocks for block in range(n_blocks + 1)]
    return run_all(format_block, [slice(*pair) for pair in pairwise(bounds)])


def format_numbers(column: Array) -> list[str]:
    """Return each number or boolean as `repr` writes it, but NaN as a blank."""
    if column.dtype.kind == "b" or len(column) < _LONG_COLUMN:
        return _by_repr(column)
    texts = _by_arrow([column]).decode().split("\n")
    if column.dtype.kind != "f":
        return texts
    # Arrow writes 1 for 1.0, and switches to an exponent at other sizes than Python does.
    size = abs(column.astype(np.float64))
    unlike = np.flatnonzero(~((size >= 1e-4) & (size < 1e10) & (size != np.floor(size))))
    distinct, which = np.unique(column[unlike], return_inverse=True)
    mended = _by_repr(distinct)
    for row, index in zip(unlike.tolist(), which.tolist(), strict=True):
        texts[row] = mended[index]
    return texts


def format_integer_rows(columns: Sequence[Array], delimiter: str) -> list[str]:
    """Return each row of some columns of integers as one text."""
    if len(columns[0]) < _LONG_COLUMN:
        return list(map(delimiter.join, zip(*map(_by_repr, columns), strict=True)))
    return _by_arrow(columns, delimiter).decode().split("\n")


def join_numbers(column: Array) -> bytes:
    """Return numbers with commas between them. Those not finite are `nan`, `inf` and `-inf`."""
    if len(column) < _LONG_COLUMN:
        return ",".join(map(repr, column.tolist())).encode()
    return _by_arrow([column]).replace(b"\n", b",")


def _by_repr(column: Array) -> list[str]:
    return [repr(value) if value == value else "" for value in column.tolist()]


def _by_arrow(columns: Sequence[Array], delimiter: str = ",") -> bytes:
    """Return a line for each row, without a final line break."""
    import pyarrow
    from pyarrow import csv

    arrays = []
    for column in columns:  # by its buffer, because `pyarrow.array` would load pandas
        wide = np.ascontiguousarray(column, f"{column.dtype.kind}8")
        kind, buffers = pyarrow.from_numpy_dtype(wide.dtype), [None, pyarrow.py_buffer(wide)]
        arrays.append(pyarrow.Array.from_buffers(kind, len(wide), buffers))
    options = csv.WriteOptions(include_header=False, batch_size=len(wide), delimiter=delimiter)
    batch = pyarrow.RecordBatch.from_arrays(arrays, [""] * len(arrays))
    csv.write_csv(batch, lines := pyarrow.BufferOutputStream(), options)
    return bytes(lines.getvalue()[:-1])
