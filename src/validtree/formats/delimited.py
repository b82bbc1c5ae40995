"""Delimited text as a grid: row by row with `csv`, and large regular files with pandas."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from validtree.formats.cells import MISSING_TEXTS, TRUTHS, is_number, is_word
from validtree.formats.grid import Grid, Plan, Row
from validtree.formats.settings import Settings
from validtree.formats.source import LARGE_BYTES, Source
from validtree.runtime.errors import InputError
from validtree.runtime.workers import run_spans

_DELIMITERS = "\t;,| "  # in the order of preference; the space stands for any run of blanks
_LINES_SNIFFED, _CHARACTERS_SNIFFED, _TITLE_LINES = 40, 500, 10
_END = "\uffff"  # no character: it follows the last line, and an open quote swallows it


class Delimited(Grid):
    """CSV and its relatives, in UTF-8."""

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
        try:
            with warnings.catch_warnings(action="error"):
                frame = self._parsed(plan)
        except (ValueError, OverflowError, Warning):  # reading row by row finds the cause
            return None
        return frame if self._is_regular(frame, plan) else None

    def _parsed(self, plan: Plan) -> Any:
        import pandas as pd

        missing = sorted(MISSING_TEXTS.intersection(chain(*plan.sample, ["", "NA"])))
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
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            # Its quick converter stops after 17 digits, and counts leading zeros among them.
            read = partial(read, float_precision="round_trip")
        cells = [cell for row in plan.sample for at in plan.texts for cell in row[at : at + 1]]
        if all(is_word(cell) and cell.lower() not in TRUTHS for cell in cells):
            # pandas is twice as fast with no options for single columns, and words need none.
            frame = read(self._source.path or self._source.open(), na_values=missing)
            if all(_is_all_text(frame[at]) for at in plan.texts):
                return frame
        return read(
            self._source.path or self._source.open(),
            dtype=dict.fromkeys(plan.texts, str),
            na_values=dict.fromkeys(set(range(plan.width)) - plan.texts, missing),
        )

    def _is_regular(self, frame: Any, plan: Plan) -> bool:
        """Whether no row is short or blank, either of which pandas would fill without a word."""
        doubtful = _is_blank(frame[plan.width - 1])
        if not doubtful.any():
            return True
        if _is_blank(frame[0][doubtful]).any() and _is_blank(frame[doubtful]).all(axis=1).any():
            return False
        if plan.ragged or self.delimiter == " " or not self.delimiter.isascii():
            return plan.ragged
        content = np.frombuffer(self._source.content, np.uint8)
        counts = run_spans(
            lambda start, stop: np.count_nonzero(content[start:stop] == ord(self.delimiter)),
            len(content),
            LARGE_BYTES,
        )
        above = "".join(islice(self._source.lines(), plan.line - 1)).count(self.delimiter)
        quoted = sum(frame[at].str.count(re.escape(self.delimiter)).sum() for at in plan.texts)
        return bool(sum(counts) == above + quoted + len(frame) * (plan.width - 1))


def _is_blank(cells: Any) -> Any:
    return (cells.isna() | (cells == "")).to_numpy()


def _is_all_text(series: Any) -> bool:
    from pandas.api.types import is_string_dtype

    return is_string_dtype(series) and not series.hasnans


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

    # Spaces split any title, so the first lines have no say.
    lines = [line for line in lines if line[0] != "#"] or lines
    lines = lines[min(len(lines) // 3, _TITLE_LINES) :]
    if any(re.match(r'\s*"[^"]*" +[-\w]', line) for line in lines):  # as R's `write.table`
        return " "
    present = [mark for mark in _DELIMITERS if any(mark in line for line in lines)]
    if all("\t" in line for line in lines):  # any spaces are then part of the labels
        present = [mark for mark in present if mark != " "]
    return max(present, key=merit) if len(present) > 1 else (present or ["\t"])[0]
