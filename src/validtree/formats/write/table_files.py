"""A table as the bytes of a CSV, TSV, Parquet or Excel file."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from validtree.formats.grids.cells import escape_formulas
from validtree.formats.write.tables import Columns
from validtree.runtime.errors import TooLargeError
from validtree.runtime.parallel import spans
from validtree.tree.float_format import ROWS_AT_ONCE, format_floats

# A semicolon too: where it is the list separator, a spreadsheet would start a cell after it.
_NEEDS_QUOTES = re.compile('[,;\t\r\n"]')
_WORKBOOK_ROWS = 2**20 - 1  # under the header
_LONGEST_TEXT = 2**15 - 1
_TEXT_WIDTH = 24


def _row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def delimited_bytes(columns: Columns, delimiter: str) -> bytes:
    """UTF-8 text in which no cell is a formula, and a missing number is blank."""
    blocks = [delimiter.join(_text_cells(list(columns)))]
    for start, stop in spans(_row_count(columns), ROWS_AT_ONCE):
        parts = (column[start:stop] for column in columns.values())
        cells = (format_floats(p) if isinstance(p, np.ndarray) else _text_cells(p) for p in parts)
        blocks.append("\n".join(map(delimiter.join, zip(*cells, strict=True))))
    return "\n".join([*blocks, ""]).encode(errors="backslashreplace")


def _text_cells(column: Sequence[str]) -> Iterable[str]:
    texts = escape_formulas(column)
    if not _NEEDS_QUOTES.search("".join(texts)):
        return texts
    return ['"' + x.replace('"', '""') + '"' if _NEEDS_QUOTES.search(x) else x for x in texts]


def _arrow_table(columns: Columns) -> Any:
    import pyarrow

    arrays = {
        name: column if isinstance(column, np.ndarray) else pyarrow.array(column, pyarrow.string())
        for name, column in columns.items()
    }
    return pyarrow.table(arrays)


def parquet_bytes(columns: Columns) -> bytes:
    """A Parquet file."""
    from pyarrow import parquet

    parquet.write_table(_arrow_table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def workbook_bytes(columns: Columns) -> bytes:
    """An .xlsx file of one sheet, in which text stays text and a missing number is blank."""
    from rustpy_xlsxwriter import write_worksheet

    if (n_rows := _row_count(columns)) > _WORKBOOK_ROWS:
        raise TooLargeError(
            f"The table has {n_rows:,} rows, and a workbook holds {_WORKBOOK_ROWS:,}. "
            "Write .csv or .parquet."
        )
    texts = {name: column for name, column in columns.items() if not isinstance(column, np.ndarray)}
    if len(longest := max(chain(columns, *texts.values()), key=len)) > _LONGEST_TEXT:
        raise TooLargeError(f"The text {longest[:20]!r}… is too long for a workbook's cell.")
    write_worksheet(
        _arrow_table(columns),
        buffer := io.BytesIO(),
        sheet_name="tree",
        freeze_row=1,
        bold_headers=True,
        column_widths=dict.fromkeys(texts, _TEXT_WIDTH),
        inf_value="inf",
    )
    return buffer.getvalue()
