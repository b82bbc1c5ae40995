"""Delimited text as a grid: row by row with `csv`, and large regular files in bulk."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from validtree.formats.grids.cells import is_number, is_word
from validtree.formats.grids.grid import Body, Grid, Plan, Row
from validtree.formats.read.content import LARGE_BYTES, Source
from validtree.formats.read.settings import Settings
from validtree.runtime.errors import InputError

_DELIMITERS = "\t;,| "  # in the order of preference; the space stands for any run of blanks
_LINES_SNIFFED, _CHARACTERS_SNIFFED, _TITLE_LINES = 40, 500, 10
_COLUMNS_PER_MIB = 500  # with more, setting up Arrow's columns costs more than it saves
_END = "\uffff"  # no character: it follows the last line, and an open quote swallows it


class Delimited(Grid):
    """CSV and its relatives, in UTF-8."""

    delimiter: str

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        filled = (line[:_CHARACTERS_SNIFFED] for line in source.lines() if not line.isspace())
        lines = list(islice(filled, _LINES_SNIFFED))
        self.delimiter = settings.delimiter or _sniff(lines)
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

    def body(self, plan: Plan) -> Body | None:
        least = LARGE_BYTES * (1 + plan.width // _COLUMNS_PER_MIB)
        if len(self._source.content) <= least or set(plan.numbers) & set(plan.texts):
            return None
        from validtree.formats.grids.bulk import read_body

        above = "".join(islice(self._source.lines(), plan.line - 1))
        try:
            return read_body(self._source.content, len(above.encode()), self.delimiter, plan)
        except (ValueError, OverflowError):
            return None


def _split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (x.replace("\t", " ").strip() + x[len(x.rstrip("\r\n")) :] for x in lines)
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
