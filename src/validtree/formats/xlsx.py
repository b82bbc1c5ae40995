"""A table as an Excel workbook of one sheet.

The sheet's XML is put together a column at a time, because a library's call for each cell is too
slow for a million rows. Text is stored as inline strings, which a spreadsheet never evaluates
or converts.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import partial
from html import escape
from operator import call
from typing import Any

import numpy as np

from validtree.formats.tables import ROWS_AT_ONCE, Column, Columns, row_count
from validtree.runtime.errors import TooLargeError
from validtree.runtime.workers import run_all, spans

_MOST_ROWS = 2**20 - 1  # under the header
_LONGEST_TEXT = 32_767

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-"
_LINK = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/{{}}" Target="{{}}"/></Relationships>'
)
_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
        '<Override PartName="/xl/workbook.xml" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.sheet.main+xml"/>'
        '<Override PartName="/xl/worksheets/sheet1.xml" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": _LINK.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _LINK.format("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        '<sheets><sheet name="tree" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
}
# What XML cannot hold is spelled _xHHHH_, and so is an underscore that would begin such a code.
_UNSPEAKABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def workbook_bytes(columns: Columns) -> bytes:
    """An .xlsx file."""
    n_rows = row_count(columns)
    if n_rows > _MOST_ROWS:
        raise TooLargeError(
            f"The table has {n_rows:,} rows, and a workbook holds {_MOST_ROWS:,}. "
            "Write .csv or .parquet."
        )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in _PARTS.items():
            archive.writestr(name, xml)
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            header = "".join(_text_cells(list(columns)))
            ready = f'<worksheet xmlns="{_MAIN}"><sheetData><row>{header}</row>'.encode()
            for span in spans(n_rows, ROWS_AT_ONCE):  # one block is spelled as the last is packed
                steps: list[Any] = [partial(sheet.write, ready), partial(_rows, columns, *span)]
                ready = run_all(call, steps)[1]
            sheet.write(ready + b"</sheetData></worksheet>")
    return buffer.getvalue()


def _rows(columns: Columns, start: int, stop: int) -> bytes:
    cells = (_cells(column[start:stop]) for column in columns.values())
    rows = "</row><row>".join(map("".join, zip(*cells, strict=True)))
    return f"<row>{rows}</row>".encode()


def _cells(column: Column) -> list[str]:
    if not isinstance(column, np.ndarray):
        return _text_cells(column)
    if column.dtype.kind == "b":
        return [f'<c t="b"><v>{value:d}</v></c>' for value in column.tolist()]
    cells = [f"<c><v>{value!r}</v></c>" for value in column.tolist()]
    for row in np.flatnonzero(~np.isfinite(column)).tolist():
        cells[row] = "<c/>" if np.isnan(column[row]) else _text_cells([str(column[row])])[0]
    return cells


def _text_cells(texts: Sequence[str]) -> list[str]:
    if len(longest := max(texts, key=len)) > _LONGEST_TEXT:
        raise TooLargeError(
            f"The text {longest[:20]!r}… is longer than a cell's {_LONGEST_TEXT:,} characters."
        )
    together = "".join(texts)
    if not together.isprintable() or any(part in together for part in ("&", "<", ">", "_x")):
        texts = [
            _UNSPEAKABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
            for text in texts
        ]
    return [f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' for text in texts]
