"""A table as the bytes of an Excel workbook, by XlsxWriter."""

import io
from collections.abc import Iterable
from itertools import chain
from math import isfinite
from typing import Any

import numpy as np

from validtree.formats.write.tables import Columns, row_count
from validtree.runtime.errors import TooLargeError

_MOST_ROWS = 2**20 - 1  # under the header
_LONGEST_TEXT = 2**15 - 1
_TEXT_WIDTH = 24


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and a float needs up to 17 to read back."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def workbook_bytes(columns: Columns) -> bytes:
    """Return an .xlsx file of one sheet, in which text stays text and a missing number is blank."""
    from xlsxwriter import Workbook

    _check_size(columns)
    with Workbook(buffer := io.BytesIO(), {"constant_memory": True}) as book:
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


def _check_size(columns: Columns) -> None:
    if (n_rows := row_count(columns)) > _MOST_ROWS:
        raise TooLargeError(
            f"The table has {n_rows:,} rows, and a workbook holds {_MOST_ROWS:,}. "
            "Write .csv or .parquet."
        )
    texts = (column for column in columns.values() if not isinstance(column, np.ndarray))
    if len(longest := max(chain(columns, *texts), key=len)) > _LONGEST_TEXT:
        raise TooLargeError(f"The text {longest[:20]!r}… is too long for a workbook's cell.")


def _write_cell(sheet: Any, row: int, column: int, value: str | float) -> None:
    """Write a value by its type. XlsxWriter's own `write` would take some text for a formula."""
    if isinstance(value, str):
        if value.startswith("<r>"):  # XlsxWriter would pass this on as its own markup
            sheet.write_rich_string(row, column, "<", "r", value[2:])
        else:
            sheet.write_string(row, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isfinite(value):
        sheet.write_number(row, column, _ExactFloat(value) if isinstance(value, float) else value)
    elif value == value:
        sheet.write_string(row, column, repr(value))
