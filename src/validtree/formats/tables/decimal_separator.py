"""Which of the point and the comma is a table's decimal mark."""

import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from validtree.formats.grids.cells import all_whole, is_number, match_number
from validtree.formats.grids.grid import Row
from validtree.formats.settings import Settings
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import run_spans

_CLEAR_LEAD = 20  # votes
_BLOCK_VALUES = 2**16


class DecimalMark:
    """The decimal mark, which is inferred from a table's numbers as they are read.

    Most numbers, such as 0.5 and 1,25, can have only one reading, and prove the mark. A number
    such as 1.200 has two. If all are of that kind, the delimiter shows the file's convention, but
    a bare whole number beside them suggests separated thousands, and the user is asked.
    """

    def __init__(
        self, first_cells: Iterable[str], delimiter: str | None, settings: Settings
    ) -> None:
        self._delimiter, self._settings = delimiter, settings
        self._mark = settings.decimal or _proven_mark(first_cells)
        self._has_whole_numbers = False

    @property
    def character(self) -> str:
        """The mark; a point until a number shows otherwise."""
        return self._mark or "."

    def infer_from(self, cells: list[str]) -> None:
        """Take more of the table's numbers into account."""
        self._mark = self._mark or _proven_mark(cells)
        if self._mark or not self._delimiter:
            return
        self._has_whole_numbers = self._has_whole_numbers or any(
            cell.strip("0") and all_whole([cell]) for cell in cells
        )
        marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
        if not marked:
            return
        usual = "," if self._delimiter == ";" else "."
        unusual = [cell for cell in marked if usual not in cell]
        if unusual or (self._has_whole_numbers and self._delimiter != ","):
            doubt = "the mark could separate decimals or thousands"
            raise _ask((unusual or marked)[0], doubt, self._settings)
        self._mark = usual

    def is_in_doubt(self, values: Array) -> bool:
        """Return whether numbers, read before any showed the mark, may have had thousands."""
        if self._mark or self._delimiter in (None, ","):
            return False

        def fractions(start: int, stop: int) -> tuple[bool, bool]:
            block = values[start:stop]
            if (is_whole := block == np.rint(block)).all():
                return False, False
            sizes = abs(block[~is_whole])
            return bool((sizes > 0).any()), bool(((sizes < 1) | (sizes > 1000)).any())

        step = 1 + _BLOCK_VALUES // max(1, values.shape[1])
        has_fractions, is_proven = np.any(
            [(0, 0), *run_spans(fractions, len(values), step)], axis=0
        )
        return bool(has_fractions and not is_proven)


def _proven_mark(cells: Iterable[str]) -> str | None:
    """Return the mark of most of the numbers that only one mark can explain, if there are any."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = match_number(cell, "."), match_number(cell, ",")
            votes["." if point else ","] += bool(point) != bool(comma)
            if abs(votes["."] - votes[","]) > _CLEAR_LEAD:
                break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def refuse_split_decimals(rows: list[Row], delimiter: str | None, settings: Settings) -> None:
    """Ask about rows such as "1,05", or "1,5" under a single name: they may be one column."""
    names = list(takewhile(lambda row: len(row.cells) == 1, rows))
    body = rows[len(names) :]
    if delimiter != "," or settings.decimal or len(body) < 2:
        return
    if all(len(row.cells) == 2 and all_whole(row.cells) for row in body) and (
        (names and names[-1].line + 1 == body[0].line)
        or any(re.match(r"0\d", row.cells[1]) for row in body)
    ):
        raise _ask(
            ",".join(body[0].cells), "the comma could separate decimals or columns", settings
        )


def _ask(text: str, doubt: str, settings: Settings) -> InputError:
    choices = settings.spell("decimal", ".", ",")
    return InputError(f"In {text!r}, {doubt}. Name the decimal mark with {choices}.")
