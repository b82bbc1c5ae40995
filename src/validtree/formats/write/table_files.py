"""A table as the bytes of a CSV, TSV or Parquet file."""

import io
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from validtree.formats.grids.cells import escape_formulas
from validtree.formats.write.tables import Column, OutputTable, encodable, row_count
from validtree.tree.io.float_format import format_integer_rows, format_numbers, in_blocks

# A semicolon too: where it is the list separator, a spreadsheet would start a cell after it.
_NEEDS_QUOTES = re.compile('[,;\t\r\n"]')
_SIGNED_NUMBER = re.compile(r"[-+](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?", re.ASCII)


def delimited_bytes(columns: OutputTable, delimiter: str) -> bytes:
    """Return UTF-8 text in which no cell is a formula, and a missing number is blank."""

    def lines(rows: slice) -> bytes:
        cells = _cells([column[rows] for column in columns.values()], delimiter)
        return _encoded("\n".join(map(delimiter.join, zip(*cells, strict=True))))

    header = _encoded(delimiter.join(_text_cells(list(columns))))
    return b"\n".join([header, *in_blocks(lines, 0, row_count(columns)), b""])


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _cells(columns: list[Any], delimiter: str) -> list[list[str]]:
    """Return the columns' cells. Adjacent columns of integers come already joined, as one."""
    cells = []
    for are_integers, run in groupby(columns, _holds_integers):
        if are_integers:
            cells.append(format_integer_rows(list(run), delimiter))
        else:
            cells += [
                format_numbers(column) if isinstance(column, np.ndarray) else _text_cells(column)
                for column in run
            ]
    return cells


def _holds_integers(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iu"


def _text_cells(column: Sequence[str]) -> list[str]:
    """Return texts as cells. A signed number starts as a formula does, but stays a number."""
    texts = escape_formulas(column)
    if texts != list(column):
        texts = [
            given if escaped != given and _SIGNED_NUMBER.fullmatch(given) else escaped
            for given, escaped in zip(column, texts, strict=True)
        ]
    if not _NEEDS_QUOTES.search("".join(texts)):
        return texts
    return ['"' + x.replace('"', '""') + '"' if _NEEDS_QUOTES.search(x) else x for x in texts]


def parquet_bytes(columns: OutputTable) -> bytes:
    """Return a Parquet file, in which a missing number is null."""
    import pyarrow
    from pyarrow import parquet

    arrays = {
        name: pyarrow.array(column, from_pandas=True)
        if isinstance(column, np.ndarray)
        else pyarrow.array(column, pyarrow.string())
        for name, column in encodable(columns).items()
    }
    parquet.write_table(pyarrow.table(arrays), buffer := io.BytesIO())
    return buffer.getvalue()
