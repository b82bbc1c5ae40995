"""A file as a grid of cells: workbooks and Parquet, whose cells have types, or else text."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from validtree.formats.grids.delimited import Delimited
from validtree.formats.grids.grid import Body, Grid, Plan, Row
from validtree.formats.read.content import Source, damaged
from validtree.formats.read.settings import Settings
from validtree.runtime.errors import InputError


def open_grid(source: Source, settings: Settings) -> Grid:
    """The grid in a workbook, a Parquet file or UTF-8 text."""
    if source.container == "workbook":
        return _Workbook(source, settings)
    return _Parquet(source) if source.container == "parquet" else Delimited(source, settings)


class _Workbook(Grid):
    def __init__(self, source: Source, settings: Settings) -> None:
        try:
            from python_calamine import CalamineWorkbook
        except ImportError:
            raise InputError("This needs another library: pip install python-calamine") from None
        with damaged("workbook"), source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
            names = book.sheet_names
            if settings.sheet is not None:
                names = [settings.choose_sheet(names, "sheets")]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in names
            }
        # A sheet without a number holds notes, or nothing.
        names = [name for name in names if _has_numbers(sheets[name])] or names
        self._values: list[list[Any]] = sheets[settings.choose_sheet(names, "sheets")]

    def rows(self) -> Iterator[Row]:
        return _as_text(self._values, 1)


class _Parquet(Grid):
    has_header = True

    def __init__(self, source: Source) -> None:
        from pyarrow import parquet

        with damaged("Parquet file"), source.open() as stream:
            frame = parquet.ParquetFile(stream).read().to_pandas()
            if frame.index.names != [None] or not np.array_equal(
                frame.index, np.arange(len(frame))
            ):
                names = ["" if name is None else name for name in frame.index.names]
                frame = frame.reset_index(names=names, allow_duplicates=True)
        vectors = [name for name, column in frame.items() if _holds_vectors(column)]
        if vectors:  # such as embeddings, beside which a count or a score is no feature
            self.features = (f"{frame.shape[1] - len(vectors) + 1}:",)
        self._frame = reduce(_spread, vectors, frame)

    def rows(self) -> Iterator[Row]:
        yield Row(0, list(map(str, self._frame.columns)))
        step = 1 + 2**14 // max(1, self._frame.shape[1])
        for start in range(0, len(self._frame), step):
            block = self._frame[start : start + step].astype(object)
            values = block.where(block.notna(), "NA").to_numpy().tolist()
            yield from _as_text(values, start + 1)

    def body(self, plan: Plan) -> Body | None:
        import pyarrow

        numbers = self._frame.iloc[:, list(plan.numbers)]
        dtypes = set(numbers.dtypes)
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            return None
        try:
            texts = {at: self._frame.iloc[:, at].astype("string").fillna("NA") for at in plan.texts}
        except UnicodeDecodeError:  # a column of bytes
            return None
        return Body(
            numbers.to_numpy(np.float32 if dtypes == {np.dtype(np.float32)} else np.float64),
            {at: pyarrow.table({"": column.str.strip()})[0] for at, column in texts.items()},
        )


def _has_numbers(rows: list[list[Any]]) -> bool:
    return not {int, float}.isdisjoint(map(type, chain.from_iterable(rows)))


def _holds_vectors(column: Any) -> bool:
    first = next(iter(column.dropna()), None) if column.dtype == object else None
    return isinstance(first, np.ndarray) and first.dtype.kind in "biuf"


def _spread(frame: Any, name: str) -> Any:
    """A frame in which a column of lists of numbers has become its last columns."""
    import pandas as pd

    length = len(frame[name].dropna().iloc[0])
    for row, vector in enumerate(frame[name], 1):
        if vector is None or len(vector) != length:
            raise InputError(f"Row {row:,} of {name!r} is no list of {length:,} numbers.")
    numbers = pd.DataFrame(np.stack(frame[name]), frame.index, copy=False).add_prefix(f"{name}_")
    return pd.concat([frame.drop(columns=name), numbers], axis=1)


def _as_text(rows: list[list[Any]], first_line: int) -> Iterator[Row]:
    """Typed cells as a spreadsheet shows them: a whole number has no decimals."""
    for line, values in enumerate(rows, first_line):
        cells = [
            repr(value).removesuffix(".0") if type(value) is float else str(value).strip()
            for value in values
        ]
        if any(cells):
            yield Row(line, cells)
