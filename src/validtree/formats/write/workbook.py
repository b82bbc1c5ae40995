"""A table as the bytes of an Excel workbook, by XlsxWriter."""

import io
from collections.abc import Iterable
from itertools import chain
from math import isfinite
from typing import Any

import numpy as np

from validtree.formats.write.tables import OutputTable, encodable, row_count
from validtree.runtime.errors import TooLargeError

_MOST_ROWS = 2**20 - 1  # under the header
_MOST_COLUMNS = 2**14
_LONGEST_TEXT = 2**15 - 1  # in UTF-16 code units, of which an emoji takes two
_TEXT_WIDTH = 24


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and a float needs up to 17 to read back."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def workbook_bytes(columns: OutputTable) -> bytes:
    """Return an .xlsx file of one sheet, in which text stays text and a missing number is blank."""
    from xlsxwriter import Workbook

    _check_size(columns := encodable(columns))
    with Workbook(buffer := io.BytesIO(), {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet("tree")
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        cells: list[Iterable[Any]] = []
        for index, (name, column) in enumerate(columns.items()):
            if isinstance(column, np.ndarray):
                cells.append([name, *column.tolist()])
            else:
                cells.append([name, *column])
                sheet.set_column(index, index, _TEXT_WIDTH)
        for row, values in enumerate(zip(*cells, strict=True)):
            for index, value in enumerate(values):
                _write_cell(sheet, row, index, value)
    return buffer.getvalue()


def _check_size(columns: OutputTable) -> None:
    """Refuse what a sheet cannot hold, which XlsxWriter would drop or cut short in silence."""
    sizes = (row_count(columns), _MOST_ROWS, "rows"), (len(columns), _MOST_COLUMNS, "columns")
    for size, most, noun in sizes:
        if size > most:
            raise TooLargeError(
                f"The table has {size:,} {noun}, and a workbook holds {most:,}. "
                "Write .csv or .parquet."
            )
    texts = (column for column in columns.values() if not isinstance(column, np.ndarray))
    for text in chain(columns, *texts):
        if len(text.encode("utf-16-le")) > 2 * _LONGEST_TEXT:
            raise TooLargeError(f"The text {text[:20]!r}… is too long for a workbook's cell.")


def _write_cell(sheet: Any, row: int, column: int, value: str | float) -> None:
    """Write a value by its type. XlsxWriter's own `write` would take some text for a formula."""
    if isinstance(value, str):
        if value.startswith("<r>"):  # older versions of XlsxWriter pass this on as markup
            sheet.write_rich_string(row, column, "<", "r", value[2:])
        elif value:
            sheet.write_string(row, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isfinite(value) and float(value) == value:
        sheet.write_number(row, column, _ExactFloat(value) if isinstance(value, float) else value)
    elif value == value:  # an infinity, or an integer that a cell's float would round
        sheet.write_string(row, column, repr(value))
