"""Which of the point and the comma is a table's decimal mark."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from validtree.formats.grids.cells import all_whole, is_number, match_number
from validtree.formats.grids.grid import Row
from validtree.formats.read.settings import Settings
from validtree.runtime.errors import InputError

_CLEAR_LEAD = 20  # votes


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of most of the numbers that only one mark can explain, if there are any."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = match_number(cell, "."), match_number(cell, ",")
            votes["." if point else ","] += bool(point) != bool(comma)
            if abs(votes["."] - votes[","]) > _CLEAR_LEAD:
                break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def likely_mark(cells: Sequence[str], delimiter: str, settings: Settings) -> str | None:
    """Decide between 1,234 and 1.234 where no number does; `None` if no number has a mark."""
    marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    commas = [cell for cell in marked if "," in cell]
    if not marked:
        return None
    if not commas and delimiter != ";":
        return "."
    has_plain = any(cell.strip("0") and all_whole([cell]) for cell in cells)
    if delimiter != ";" or has_plain or 0 < len(commas) < len(marked):
        raise _ask((commas or marked)[0], "the mark could separate decimals or thousands", settings)
    return "," if commas else "."


def refuse_split_decimals(rows: list[Row], delimiter: str | None, settings: Settings) -> None:
    """Rows such as "1,05", or "1,5" right under a single name, may be a single column."""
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
