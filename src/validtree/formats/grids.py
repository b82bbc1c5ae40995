"""Rows of cells, from delimited text, a workbook or a Parquet file."""

from __future__ import annotations

import csv
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from validtree.formats.cells import MISSING_TEXTS, TRUTHS, is_number, is_word
from validtree.formats.extras import require
from validtree.formats.settings import Settings
from validtree.formats.source import LARGE_BYTES, Source, damaged
from validtree.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_DELIMITERS = "\t;,| "  # in the order of preference; the space stands for any run of blanks
_LINES_SNIFFED, _CHARACTERS_SNIFFED = 40, 500
_END = "\uffff"  # no character: it follows the last line, and an open quote swallows it


class Row(NamedTuple):
    """A row that is not blank, with the spaces around its cells removed."""

    line: int
    cells: list[str]


class Plan(NamedTuple):
    """What a table's first rows have told of its body."""

    line: int
    width: int
    texts: set[int]
    mark: str
    sample: list[list[str]]


class Grid(ABC):
    """A file of rows and columns, before anything is known about their roles."""

    delimiter: str | None = None
    """`None` unless the file is text."""
    has_header: bool | None = None
    """`None` unless the format says."""

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows, from the top."""

    def frame(self, plan: Plan) -> Any:
        """The table's body as a data frame, where there is a quick way to get one."""
        return None

    def name_line(self, line: int) -> str:
        """A line as a message names it."""
        return f"{'line' if self.delimiter else 'row'} {line:,}"


def open_grid(source: Source, settings: Settings) -> Grid:
    """The grid in a workbook, a Parquet file or UTF-8 text."""
    if source.container == "workbook":
        return _Workbook(source, settings)
    return _Parquet(source) if source.container == "parquet" else _Delimited(source, settings)


class _Delimited(Grid):
    delimiter: str

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        filled = (line[:_CHARACTERS_SNIFFED] for line in source.lines() if not line.isspace())
        lines = list(islice(filled, _LINES_SNIFFED))
        self.delimiter = settings.delimiter or _sniff(lines)
        self._is_padded = any(f"{self.delimiter} " in line for line in lines)
        if self.delimiter == "," == settings.decimal and not settings.delimiter:
            # A comma cannot be both, unless the numbers are quoted.
            self.delimiter = "," if source.content.find(b',"') >= 0 else " "

    def rows(self) -> Iterator[Row]:
        reader = _split(chain(self._source.lines(), [_END]), self.delimiter)
        line = 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith(_END):
                    if cells != [_END]:
                        raise InputError(f"A quote on line {line:,} is never closed.")
                elif any(cells := list(map(str.strip, cells))):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"Line {line:,} has a stray quote or a huge cell: {error}.") from None

    def frame(self, plan: Plan) -> Any:
        if len(self._source.content) <= LARGE_BYTES:
            return None
        import pandas as pd

        seen = MISSING_TEXTS.intersection(chain.from_iterable(plan.sample))
        missing = sorted(seen | {"", "NA"})
        read: Any = partial(
            pd.read_csv,
            sep=r"\s+" if self.delimiter == " " else self.delimiter,
            skiprows=plan.line - 1,
            header=None,
            names=range(plan.width),
            index_col=False,
            decimal=plan.mark,
            keep_default_na=False,
            skipinitialspace=self._is_padded,
            compression=None,
        )
        texts = sorted(plan.texts)
        cells = [cell for row in plan.sample for at in texts for cell in row[at : at + 1]]
        # Reading row by row finds the cause of any complaint.
        with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings(action="error"):
            if all(is_word(cell) and cell.lower() not in TRUTHS for cell in cells):
                # pandas is twice as fast with no options for single columns, and words need none.
                frame = read(self._source.path or self._source.open(), na_values=missing)
                if all(frame[at].dtype.kind == "O" and not frame[at].hasnans for at in texts):
                    return frame
            return read(
                self._source.path or self._source.open(),
                dtype=dict.fromkeys(texts, str),
                na_values=dict.fromkeys(set(range(plan.width)) - plan.texts, missing),
            )
        return None


def _split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _sniff(lines: list[str]) -> str:
    """The delimiter that sets numbers apart on the most lines, and leaves the least text."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [[cell.strip() for cell in next(_split([line], delimiter), [])] for line in lines]
        split = [cells for cells in rows if len(cells) > 1]
        words = (cell for cells in rows for cell in cells if is_word(cell))
        return (
            len(split) + sum(any(map(is_number, cells)) for cells in split),
            -sum(len(re.split("[;,]", word)) for word in words),
        )

    # Spaces split any title, so the first lines have a say only where there are few others.
    lines = [line for line in lines if line[0] != "#"] or lines
    lines = lines[min(len(lines) // 2, max(0, len(lines) - 2)) :]
    present = [mark for mark in _DELIMITERS if any(mark in line for line in lines)]
    return max(present, key=merit) if len(present) > 1 else (present or ["\t"])[0]


class _Workbook(Grid):
    def __init__(self, source: Source, settings: Settings) -> None:
        calamine = require("python_calamine", "excel")
        with damaged("workbook"), source.open() as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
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
        names = [name for name in names if float in map(type, chain(*sheets[name]))] or names
        self._values: list[list[object]] = sheets[settings.choose_sheet(names, "sheets")]

    def rows(self) -> Iterator[Row]:
        return _as_text(self._values, 1)


class _Parquet(Grid):
    has_header = True

    def __init__(self, source: Source) -> None:
        parquet = require("pyarrow.parquet", "parquet")
        with damaged("Parquet file"), source.open() as stream:
            frame = parquet.ParquetFile(stream).read().to_pandas()
            if frame.index.names != [None] or list(frame.index[:2]) != [0, 1][: len(frame)]:
                names = ["" if name is None else name for name in frame.index.names]
                frame = frame.reset_index(names=names, allow_duplicates=True)
        self._frame: pd.DataFrame = frame

    def rows(self) -> Iterator[Row]:
        yield Row(0, list(map(str, self._frame.columns)))
        step = 1 + 2**14 // max(1, self._frame.shape[1])
        for start in range(0, len(self._frame), step):
            block = self._frame[start : start + step].astype(object)
            values = block.where(block.notna(), "NA").to_numpy().tolist()
            yield from _as_text(values, start + 1)

    def frame(self, plan: Plan) -> Any:
        frame = self._frame.set_axis(range(self._frame.shape[1]), axis=1)
        for column in plan.texts:
            frame[column] = frame[column].astype(str).fillna("NA")
        return frame


def _as_text(rows: list[list[object]], first_line: int) -> Iterator[Row]:
    """Typed cells as a spreadsheet shows them: a whole number has no decimals."""
    for line, values in enumerate(rows, first_line):
        cells = [
            repr(value).removesuffix(".0") if type(value) is float else str(value).strip()
            for value in values
        ]
        if any(cells):
            yield Row(line, cells)
