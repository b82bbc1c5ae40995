"""A Parquet file as a grid. pandas' index comes first, and lists of numbers last."""

import re
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from validtree.formats.content import FileContent, damaged
from validtree.formats.grids.grid import Body, BodyRequest, Grid, Row, typed_rows
from validtree.runtime.errors import InputError

_BLOCK_CELLS = 2**14


class Parquet(Grid):
    """A table whose columns have names and types."""

    has_header = True

    def __init__(self, file: FileContent) -> None:
        from pyarrow import parquet

        with damaged("Parquet file"), file.open() as stream:
            frame, n_levels, categories = _with_index_first(parquet.ParquetFile(stream).read())
        vectors = [name for name, column in frame.items() if _holds_vectors(column)]
        if vectors:  # such as embeddings, beside which a count or a score is no feature
            self.features = (f"{frame.shape[1] - len(vectors) + 1}:",)
        self._frame = reduce(_spread, vectors, frame)
        self.declared_texts = {
            at for at, name in enumerate(self._frame.columns) if at < n_levels or name in categories
        }
        self.declared_orders = {
            at: list(map(str, dtype.categories))
            for at, dtype in enumerate(self._frame.dtypes)
            if getattr(dtype, "ordered", False)
        }

    def rows(self) -> Iterator[Row]:
        yield Row(0, list(map(str, self._frame.columns)))
        step = 1 + _BLOCK_CELLS // max(1, self._frame.shape[1])
        for start in range(0, len(self._frame), step):
            block = self._frame[start : start + step].astype(object)
            values = block.where(block.notna(), "NA").to_numpy().tolist()
            yield from typed_rows(values, start + 1)

    def estimate_rows(self) -> int:
        return len(self._frame)

    def body(self, request: BodyRequest) -> Body | None:
        numbers = self._frame.iloc[:, list(request.numbers)]
        dtypes = set(numbers.dtypes)
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            return None
        try:
            texts = {at: _as_texts(self._frame.iloc[:, at]) for at in request.texts}
        except UnicodeDecodeError:  # a column of bytes
            return None
        dtype = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
        return Body(numbers.to_numpy(dtype), texts)


def _with_index_first(table: Any) -> tuple[Any, int, set[str]]:
    """Return a table as a frame, the number of its index's columns, and its columns of text.

    pandas cannot rebuild every type that it records, so only the index is taken from its record.
    """
    import pyarrow as pa

    record = table.schema.pandas_metadata or {}
    names, levels = table.column_names, record.get("index_columns", [])
    texts = {
        x["field_name"] for x in record.get("columns", []) if x["pandas_type"] == "categorical"
    }
    text_types = pa.string(), pa.large_string(), pa.string_view()
    texts |= {
        x.name for x in table.schema if x.type in text_types or pa.types.is_dictionary(x.type)
    }
    stored = [names.index(level) for level in levels if level in names]
    table = table.select([*stored, *sorted(set(range(len(names))).difference(stored))])
    frame = table.to_pandas(ignore_metadata=True)
    frame.columns = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    for level in levels:
        if isinstance(level, dict):  # a range, of which only the ends are stored
            index = np.arange(level["start"], level["stop"], level["step"])
            if len(index) == len(frame):
                frame.insert(0, str(level["name"] or ""), index, allow_duplicates=True)
                stored.append(0)
    is_unnamed = len(stored) == 1 and frame.columns[0] == ""
    if is_unnamed and np.array_equal(frame.iloc[:, 0], np.arange(len(frame))):
        return frame.iloc[:, 1:], 0, texts
    return frame, len(stored), texts


def _as_texts(column: Any) -> Any:
    """Return a column as Arrow's array of the texts that `typed_rows` gives."""
    import pyarrow as pa

    texts = column.astype("string").fillna("NA")
    is_float = column.dtype.kind == "f"
    return pa.table({"": texts.str.removesuffix(".0") if is_float else texts.str.strip()})[0]


def _holds_vectors(column: Any) -> bool:
    first = next(iter(column.dropna()), None) if column.dtype == object else None
    return isinstance(first, np.ndarray) and first.dtype.kind in "biuf"


def _spread(frame: Any, name: str) -> Any:
    """Return a frame in which a column of lists of numbers has become its last columns."""
    import pandas as pd

    length = len(frame[name].dropna().iloc[0])
    for row, vector in enumerate(frame[name], 1):
        if vector is None or len(vector) != length:
            raise InputError(f"Row {row:,} of {name!r} is no list of {length:,} numbers.")
    numbers = pd.DataFrame(np.stack(frame[name]), frame.index, copy=False).add_prefix(f"{name}_")
    return pd.concat([frame.drop(columns=name), numbers], axis=1)
