"""A table in a grid: its header and first rows, and then its columns as numbers or text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from validtree.data.metrics.registry import CODED
from validtree.formats.grids.cells import (
    is_number,
    is_word,
    match_number,
    to_number,
    to_numbers,
    unescape_formula,
    word_share,
)
from validtree.formats.grids.grid import Body, BodyRequest, Grid, Row
from validtree.formats.grids.texts import as_list
from validtree.formats.settings import Settings, split_commas
from validtree.formats.tables.decimal_separator import DecimalMark, refuse_split_decimals
from validtree.formats.tables.header_inference import (
    continues_header,
    heads_categories,
    is_from_qualtrics,
    is_header,
    joined_names,
    names_of_columns,
)
from validtree.formats.tables.patterns import column, filled_width, is_distinct
from validtree.formats.tables.titles import count_titles, footnotes
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 100, 10_000, 10
_BLOCK_CELLS = 2**16


class Table:
    """A table whose columns are numbered from 0.

    Attributes:
        header: A name for each column, if the table has them.
        sample: The first rows below the header, from which the columns' roles are judged.
        is_short: Whether `sample` is the whole table.
        width: The number of columns, without blank ones at either side.
        missing_codes: The texts that the settings declare to be missing values.
        notes: What a user should know of how the table was read.
    """

    def __init__(self, grid: Grid, settings: Settings) -> None:
        self.grid, self.settings = grid, settings
        self.notes: list[str] = []
        self.missing_codes = frozenset(split_commas(settings.na))
        self._missing_words = {x for x in self.missing_codes if not match_number(x, ".")}
        rows, self.is_short = _first_rows(grid)
        if below := footnotes(rows, grid.last_rows()):
            self.notes.append(f"Left out {_quoted(below, 'below')}.")
            grid.cut_off(below[0])
            rows, self.is_short = _first_rows(grid)
        if not rows:
            raise InputError("The file is empty.")
        refuse_split_decimals(rows, grid.delimiter, settings)
        self._margin = 0 if grid.has_header else _blank_margin(rows)
        rows = [self._indented(row) for row in rows]
        if is_from_qualtrics([row.cells for row in rows]):
            self.notes.append("Skipped the two rows that Qualtrics writes below the header.")
            del rows[1:3]
        elif not grid.has_header and (titles := count_titles(rows, settings.kind)):
            self.notes.append(f"Skipped {_quoted(rows[:titles], 'above')}.")
            rows = rows[titles:]
        if self._missing_words:
            rows[1:] = [Row(line, self._with_gaps(cells)) for line, cells in rows[1:]]
        self.header = self._header(rows)
        self._top_line = rows[0].line
        if self.header:
            rows = self._below_header(rows)
        if self.header and self._continues_header(self.header, rows):
            self.header = joined_names(self.header, self.unescaped(rows.pop(0).cells))
            if filled_width(rows[0].cells) == 1:  # pandas gives its index's name a row of its own
                self.header[0] = rows.pop(0).cells[0]
        if not rows:
            raise InputError("There is a header, and no data below it.")
        self._first_line = rows[0].line
        self.sample = [self._with_gaps(row.cells) for row in rows]
        if not settings.wants_matrix:  # so that a column of words and -99 is one of words
            self.sample = [self._with_gaps(cells, self.missing_codes) for cells in self.sample]
        self.width = self._width()
        self._mark = DecimalMark(chain.from_iterable(self.sample), grid.delimiter, settings)

    def _header(self, rows: list[Row]) -> list[str] | None:
        first, below = rows[0].cells, [row.cells for row in rows[1:]]
        found = self.grid.has_header or self.settings.header
        if found is None:
            found = is_header(self._with_gaps(first), below)
            if not found and self.settings.metric in CODED and word_share(first) == 1:
                found = heads_categories(first, below)
                if found is False and len(first) > 1 and is_distinct(first):
                    self.notes.append(
                        f"{self.grid.name_line(rows[0].line)} is taken for an item. If it names "
                        f"the columns, use {self.settings.spell('header', True)}."
                    )
        if found is None:
            raise InputError(
                f"{self.grid.name_line(rows[0].line)} could be data or the names of the columns: "
                f"{listed(first)}. Say which with {self.settings.spell('header', True, False)}."
            )
        return self.unescaped(names_of_columns(first, below)) if found else None

    def _below_header(self, rows: list[Row]) -> list[Row]:
        """Return the rows after the first, without its copies from files put end to end."""
        header, *below = rows
        others = [row for row in below if row.cells != header.cells]
        values = [row.cells for row in others]
        # Under a header such as 0, 1, 2 or A, B, C, a row may equal it by chance.
        is_unlike_data = any(
            is_word(name) and name not in column(values, at) for at, name in enumerate(header.cells)
        )
        if len(header.cells) > 2 and is_unlike_data and (count := self.grid.blank_repeats(header)):
            self.notes.append(f"Skipped {counted(count, 'repeat')} of the header.")
            return others
        return below

    def _continues_header(self, header: list[str], rows: list[Row]) -> bool:
        if self.grid.has_header or self.settings.header or len(rows) < 3:
            return False
        if not continues_header(header, rows[0].cells, [row.cells for row in rows[1:]]):
            return False
        self.notes.append(
            f"{self.grid.name_line(rows[0].line)} is taken for a second row of the header: "
            f"{listed(rows[0].cells)}. If it is an item, use {self.settings.spell('header', True)}."
        )
        return True

    def _width(self) -> int:
        if self.header and (named := filled_width(self.header)):
            # Blank cells at the header's end may be merged with its last name, or head labels.
            widths = sorted(map(filled_width, self.sample))
            return max(named, min(len(self.header), widths[(len(widths) - 1) // 2]))
        widths = list(map(filled_width, self.sample))
        if not self.settings.wants_matrix:
            lengths = sorted(map(len, self.sample))
            return min(max(widths), max(lengths[(len(lengths) - 1) // 2], len(self.sample[0])))
        if not self.is_short and widths[-1] > widths[0]:  # a triangle, widest at its foot
            return max(filled_width(row.cells) for row in self._rows())
        return max(widths)

    def column(self, index: int) -> list[str]:
        """Return a column's cells in `sample`."""
        return column(self.sample, index)

    def name(self, index: int) -> str:
        """Return a column's name, or else its number from 1."""
        return (self.header and self.header[index]) or f"column {index + 1}"

    def unused_name(self, index: int, taken: Collection[str]) -> str:
        """Return a column's name, with its number if that name is taken."""
        name = self.name(index)
        return f"{name} (column {index + 1})" if name in taken else name

    def _with_gaps(self, cells: list[str], codes: Collection[str] = ()) -> list[str]:
        """Return cells with NA for these codes; by default, for the words that mean missing."""
        codes = codes or self._missing_words
        return ["NA" if cell in codes else cell for cell in cells] if codes else cells

    def unescaped(self, texts: Iterable[str]) -> list[str]:
        """Return texts without the apostrophe that guards a formula from spreadsheets."""
        return list(map(unescape_formula, texts) if self.grid.delimiter else texts)

    # Reading the body

    def read(
        self, numbers: Sequence[int], texts: Sequence[int] = (), *, ragged: bool = False
    ) -> tuple[Array, dict[int, list[str]]]:
        """Return these columns, in full. With `ragged`, a short row ends in missing values."""
        values, columns = self.body(numbers, texts, ragged=ragged)
        repeats = {at: len(set(self.column(at))) < len(self.sample) for at in texts}
        return values, {at: as_list(columns[at], repeats[at]) for at in texts}

    def body(self, numbers: Sequence[int], texts: Sequence[int], *, ragged: bool = False) -> Body:
        """Return what `read` does, but leave texts in Arrow's arrays if they come so."""
        values, columns = self._body(numbers, texts, ragged)
        # By value, so that the code -99 also stands for -99.0.
        codes = [to_number(code, ".") for code in self.missing_codes - self._missing_words]
        return Body(np.where(np.isin(values, codes), np.nan, values) if codes else values, columns)

    def _body(self, numbers: Sequence[int], texts: Sequence[int], ragged: bool) -> Body:
        self._mark.infer_from([row[at] for row in self.sample for at in numbers if at < len(row)])
        request = BodyRequest(
            self._first_line,
            self.width,
            numbers,
            texts,
            self._mark.character,
            self.sample[0],
            ragged,
            self._missing_words,
        )
        body = None if self._margin else self.grid.body(request)
        if body and not self._mark.is_in_doubt(body.numbers):
            return body
        blocks: list[Array] = []
        found: dict[int, list[str]] = {index: [] for index in texts}
        rows = (self._filled(row, ragged) for row in self._rows())
        while block := list(islice(rows, 1 + _BLOCK_CELLS // self.width)):
            blocks.append(self._numbers(block, numbers))
            for index, cells in found.items():
                cells += self.unescaped(row.cells[index] for row in block)
        return Body(np.concatenate(blocks), found)

    def _rows(self) -> Iterator[Row]:
        rows = (row for row in self.grid.rows() if row.line >= self._first_line)
        return map(self._indented, rows) if self._margin else rows

    def _indented(self, row: Row) -> Row:
        return row if any(row.cells[: self._margin]) else Row(row.line, row.cells[self._margin :])

    def _filled(self, row: Row, ragged: bool) -> Row:
        """Return a row at the table's width, or refuse it if that would lose or invent cells."""
        count = len(row.cells)
        if count == self.width:
            return row
        if any(row.cells[self.width :]) or (count < self.width and not ragged):
            found = filled_width(row.cells) if count > self.width else count
            raise InputError(
                f"{self.grid.name_line(row.line)} has {counted(found, 'cell')}, and "
                f"the table has {counted(self.width, 'column')}. It begins with {row.cells[0]!r}."
            )
        return Row(row.line, row.cells[: self.width] + [""] * (self.width - count))

    def _numbers(self, rows: list[Row], columns: Sequence[int]) -> Array:
        if self._missing_words:
            rows = [Row(line, self._with_gaps(cells)) for line, cells in rows]
        cells = [row.cells[index] for row in rows for index in columns]
        self._mark.infer_from(cells)
        try:
            return to_numbers(cells, self._mark.character).reshape(len(rows), len(columns))
        except ValueError:
            for row in rows:
                for index in columns:
                    try:
                        to_number(row.cells[index], self._mark.character)
                    except ValueError:
                        raise self._bad_cell(row, index) from None
            raise

    # Messages

    def _place(self, row: Row, index: int) -> str:
        name = f" ({self.header[index]!r})" if self.header and self.header[index] else ""
        line = self.grid.name_line(row.line)
        return f"{line}, column {self._margin + index + 1}{name}"

    def _bad_cell(self, row: Row, index: int) -> InputError:
        cell, spell = row.cells[index], self.settings.spell
        message = f"{self._place(row, index)}: {cell[:80]!r} is not a number"
        if is_number(cell):
            return InputError(
                f"{message} with the decimal mark {self._mark.character!r} that the others have."
            )
        if self.header is None and row.line == self._first_line:
            return InputError(
                f"{message}. If this row names the columns, use {spell('header', True)}."
            )
        if self.settings.wants_matrix:
            return InputError(f"{message}.")
        message += (
            f". If the column is no feature, use {spell('label')} or {spell('annotate')}; "
            f"if this stands for a missing value, {spell('na')}"
        )
        if self.settings.metric == "gower":
            message += f"; if it is a category, {spell('categorical')} or {spell('ordered')}"
        elif word_share(row.cells) > 0.5:
            message += f". To cluster on words too, use {spell('metric', 'gower')}"
        return InputError(f"{message}.")

    def describe(self, number: int, index: int) -> str:
        """Return the place and text of a cell, by its row's number in the body and its column."""
        row = next(islice(self._rows(), number, None))
        if index >= len(row.cells):
            line = self.grid.name_line(row.line)
            return f"{line} ends after {counted(len(row.cells), 'cell')}"
        cell = row.cells[index]
        return f"{self._place(row, index)} is {repr(cell) if cell else 'blank'}"

    def note_empty_rows(self) -> None:
        """Point out skipped rows that may be items without values, if values may be missing."""
        allows_gaps = self.settings.missing or self.settings.metric in CODED
        if allows_gaps and self.grid.has_empty_rows(self._top_line):
            self.notes.append("Skipped the empty rows, so the items are numbered without them.")

    def check_widths(self) -> None:
        """Refuse any short row."""
        for row in self._rows():
            self._filled(row, ragged=False)


def _quoted(rows: Sequence[Row], side: str) -> str:
    """Return the number and the text of rows that stand on one side of the table."""
    texts = listed(" ".join(filter(None, row.cells)) for row in rows)
    return f"{counted(len(rows), 'row')} {side} the table: {texts}"


def _first_rows(grid: Grid) -> tuple[list[Row], bool]:
    """Return enough rows to judge a table by, and whether they are all."""
    rows: list[Row] = []
    cells = 0
    for row in grid.rows():
        if len(rows) >= (_FEWEST_SAMPLE_ROWS if cells > _SAMPLE_CELLS else _SAMPLE_ROWS):
            return rows, False
        rows.append(row)
        cells += len(row.cells)
    return rows, True


def _blank_margin(rows: list[Row]) -> int:
    """Return the number of blank columns at the left, where only a title may stand."""
    table = [row.cells for row in rows if sum(map(bool, row.cells)) > 1] or [rows[-1].cells]
    return min(next(at for at, cell in enumerate(cells) if cell) for cells in table)
