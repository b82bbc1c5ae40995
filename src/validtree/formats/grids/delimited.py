"""Delimited text as a grid: row by row with `csv`, and large regular files in bulk."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from validtree.formats.content import LARGE_BYTES, FileContent
from validtree.formats.grids.cells import is_number, is_word
from validtree.formats.grids.grid import Body, BodyRequest, Grid, Row
from validtree.formats.settings import Settings
from validtree.runtime.errors import InputError

_DELIMITERS = "\t;,| "  # in the order of preference; the space stands for any run of blanks
_LINES_SNIFFED, _CHARACTERS_SNIFFED, _CELLS_SNIFFED, _TITLE_LINES = 40, 500, 10_000, 10
_COLUMNS_PER_MIB = 500  # with more, setting up Arrow's columns costs more than it saves
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**22, 2**12
_LAST_BYTES = 2**13
_END = "\uffff"  # no character: it follows the last line, and an open quote swallows it


class Delimited(Grid):
    """CSV and its relatives, in UTF-8.

    Args:
        block_bytes: Parse in bulk, in blocks of this size. By default, only a large text is.
    """

    delimiter: str

    def __init__(
        self, file: FileContent, settings: Settings, block_bytes: int | None = None
    ) -> None:
        self._file, self._block_bytes = file, block_bytes
        self.delimiter = settings.delimiter or _detect_delimiter(file)
        if self.delimiter == "," == settings.decimal and not settings.delimiter:
            # A comma cannot be both, unless the numbers are quoted.
            self.delimiter = "," if file.buffer.find(b',"') >= 0 else " "

    def rows(self) -> Iterator[Row]:
        reader = _split(chain(self._file.lines(), [_END]), self.delimiter)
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

    def estimate_rows(self) -> int:
        lines = list(islice(self._file.lines(), _LINES_SNIFFED))
        return len(self._file.buffer) * len(lines) // sum(map(len, lines))

    def last_rows(self) -> list[Row]:
        rows: list[Row] = []
        for number, line in enumerate(reversed(self._last_lines()), 1):
            if line.count(b'"') % 2:  # a cell spans lines
                break
            cells: list[str] = next(_split([line.decode()], self.delimiter), [])
            if any(cells := list(map(str.strip, cells))):
                rows.append(Row(-number, cells))
        return rows[::-1]

    def cut_off(self, row: Row) -> None:
        n_bytes = sum(map(len, self._last_lines()[row.line :]))
        self._file = FileContent(self._file.buffer[:-n_bytes].rstrip(b"\r\n"))

    def blank_repeats(self, row: Row) -> int:
        *above, line = islice(self._file.lines(), row.line)
        copy, content = b"\n" + line.encode(), self._file.buffer
        start = len("".join([*above, line]).encode())
        if line.count('"') % 2 or content.find(copy, start) < 0:
            return 0
        parts = content[start:].split(copy)
        self._file = FileContent(content[:start] + b"\n\n".join(parts))
        return len(parts) - 1

    def has_empty_rows(self, first_line: int) -> bool:
        mark, content = re.escape(self.delimiter).encode(), self._file.buffer
        empty = re.compile(rb"\n%b+\r?\n[%b\r\n]*" % (mark, mark))
        found = empty.search(content, self._offset(first_line) - 1)
        return found is not None and found.end() < len(content)

    def _offset(self, line: int) -> int:
        """Return the number of bytes above a line."""
        return len("".join(islice(self._file.lines(), line - 1)).encode())

    def _last_lines(self) -> list[bytes]:
        is_cut = len(self._file.buffer) > _LAST_BYTES
        return self._file.buffer[-_LAST_BYTES:].splitlines(keepends=True)[is_cut:]

    def body(self, request: BodyRequest) -> Body | None:
        content = self._file.buffer
        is_large = len(content) > LARGE_BYTES * (1 + request.width // _COLUMNS_PER_MIB)
        if not (is_large or self._block_bytes) or set(request.numbers) & set(request.texts):
            return None
        from validtree.formats.grids.bulk import read_body

        start = self._offset(request.first_line)
        step = self._block_bytes or max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * request.width)
        try:
            return read_body(content, start, step, self.delimiter, request)
        except (ValueError, OverflowError):
            return None


def _split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (x.replace("\t", " ").strip() + x[len(x.rstrip("\r\n")) :] for x in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _detect_delimiter(file: FileContent) -> str:
    """Return the only delimiter that gives even rows, or else the likeliest."""
    even = "".join(mark for mark in _DELIMITERS if _gives_even_rows(file, mark))
    if even in ("\t", "\t "):  # a tab is a blank too
        return "\t"
    filled = (line[:_CHARACTERS_SNIFFED] for line in file.lines() if not line.isspace())
    lines = list(islice(filled, _LINES_SNIFFED))
    # A triangle's rows are uneven, and each of its labels may hold a comma.
    return even if even in (";", ",") and not _are_tabbed(lines) else _likeliest_delimiter(lines)


def _are_tabbed(lines: list[str]) -> bool:
    return 2 * sum("\t" in line for line in lines) > len(lines)


def _gives_even_rows(file: FileContent, delimiter: str) -> bool:
    """Return whether the first rows all have as many cells, and several. Prose gives none such."""
    rows = filter(any, _split(file.lines(), delimiter))
    try:
        width = len(next(rows, []))
        below = islice(rows, min(_LINES_SNIFFED, 2 + _CELLS_SNIFFED // max(width, 1)))
        return width > 1 and {width} == set(map(len, below))
    except csv.Error:
        return False


def _likeliest_delimiter(lines: list[str]) -> str:
    """Return the delimiter that sets numbers apart on the most lines, and leaves the least text."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [[cell.strip() for cell in next(_split([line], delimiter), [])] for line in lines]
        split = [cells for cells in rows if len(cells) > 1]
        words = (cell for cells in rows for cell in cells if is_word(cell))
        return (
            len(split) + sum(any(map(is_number, cells)) for cells in split),
            -sum(len(re.split("[;,|\t]", word)) for word in words),
        )

    # Spaces split any title, so the first lines have no say.
    lines = [line for line in lines if line[0] != "#"] or lines
    lines = lines[min(len(lines) // 3, _TITLE_LINES) :]
    if any(re.match(r'\s*"[^"]*" +[-\w]', line) for line in lines):  # as R's `write.table`
        return " "
    present = [mark for mark in _DELIMITERS if any(mark in line for line in lines)]
    if _are_tabbed(lines):  # spaces are then part of the labels
        present = [mark for mark in present if mark != " "]
    return max(present, key=merit) if len(present) > 1 else (present or ["\t"])[0]
