"""Slices of a table's first rows, and the patterns that show what they hold."""

import re
from collections.abc import Sequence

Cells = Sequence[str]

_ORDINAL = re.compile(r"[\[(#]?(\d+)[,\]):.]*")


def filled_width(cells: Cells) -> int:
    """Return the number of cells up to the last one that is not blank."""
    return next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)


def column(rows: Sequence[Cells], index: int) -> list[str]:
    """Return a column's cells; blank in rows that are too short."""
    return [cells[index] if index < len(cells) else "" for cells in rows]


def diagonal(rows: Sequence[Cells], offset: int = 0) -> list[str]:
    """Return the cells that stand `offset` to the right of the diagonal, as far as it goes."""
    width = max(map(len, rows))
    return [column([cells], at)[0] for at, cells in enumerate(rows, offset) if at < width]


def is_constant(cells: Cells) -> bool:
    """Return whether there are several cells and all are alike, as on a matrix's diagonal."""
    return len(cells) > 1 and len({re.sub(r"[.,]0*$", "", cell) for cell in cells}) == 1


def is_distinct(cells: Cells) -> bool:
    """Return whether no cell repeats another."""
    return len(set(cells)) == len(cells)


def counts_up(cells: Cells) -> bool:
    """Return whether cells read 0, 1, 2, … or 1, 2, 3, …"""
    start = int(bool(cells) and cells[0] == "1")
    return len(cells) > 1 and all(cell == str(number) for number, cell in enumerate(cells, start))


def numbers_rows(cells: Cells) -> bool:
    """Return whether cells count up, with or without punctuation as in `1:`, `1.` and `[1]`."""
    return counts_up([found[1] if (found := _ORDINAL.fullmatch(cell)) else "" for cell in cells])
