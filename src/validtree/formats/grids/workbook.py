"""A sheet of an Excel or OpenDocument workbook as a grid."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from validtree.formats.content import FileContent, damaged
from validtree.formats.grids.grid import Grid, Row, typed_rows
from validtree.formats.settings import Settings
from validtree.runtime.errors import InputError

_LAST_ROWS = 40


class Workbook(Grid):
    """The sheet that the settings name, or else the only one that holds numbers."""

    def __init__(self, file: FileContent, settings: Settings) -> None:
        try:
            from python_calamine import CalamineWorkbook
        except ImportError:
            raise InputError("This needs another library: pip install python-calamine") from None
        with damaged("workbook"), file.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
            names = book.sheet_names
            if settings.as_new_rows and settings.sheet not in names:  # it was the old rows' sheet
                settings = replace(settings, sheet=None)
            if settings.sheet is not None:
                names = [settings.choose_sheet(names, "sheets")]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in names
            }
        # A sheet without a number holds notes, or nothing.
        names = [name for name in names if _has_numbers(sheets[name])] or names
        self._values: list[list[Any]] = sheets[settings.choose_sheet(names, "sheets")]

    def rows(self) -> Iterator[Row]:
        return typed_rows(self._values, 1)

    def estimate_rows(self) -> int:
        return len(self._values)

    def has_empty_rows(self, first_line: int) -> bool:
        is_filled = [any(value != "" for value in row) for row in self._values[first_line - 1 :]]
        return (False, True) in pairwise(is_filled)

    def last_rows(self) -> list[Row]:
        last = self._values[-_LAST_ROWS:]
        return list(typed_rows(last, -len(last)))

    def cut_off(self, row: Row) -> None:
        del self._values[row.line :]


def _has_numbers(rows: list[list[Any]]) -> bool:
    return not {int, float}.isdisjoint(map(type, chain.from_iterable(rows)))
