"""Finding a table's columns: by what the user calls them, and by whether they hold text."""

from collections.abc import Iterable, Sequence

from validtree.formats.grids.cells import word_share
from validtree.formats.tables.patterns import numbers_rows
from validtree.formats.tables.table import Table
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed

# Below these shares of words, a column holds numbers and its words are reported as bad cells.
_WORDS_IN_FIRST, _WORDS_IN_OTHERS = 0.5, 0.75


def is_text(table: Table, index: int) -> bool:
    """Return whether a column holds words, rather than numbers with perhaps some bad cells."""
    return word_share(table.column(index)) > (_WORDS_IN_OTHERS if index else _WORDS_IN_FIRST)


def has_numbered_labels(table: Table) -> bool:
    """Return whether the first column only numbers the labels in the second, as in `1: ash`."""
    return table.width > 2 and numbers_rows(table.column(0)) and is_text(table, 1)


def find_column(table: Table, name: str) -> int:
    """Return a column by its name, in any case, or by its number from 1."""
    header = table.header or []
    for fold in str, str.casefold:
        if found := [at for at, cell in enumerate(header) if fold(cell) == fold(name)]:
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are named {name!r}. Give its number.")
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= table.width:
        return int(name) - 1
    known = f"are {listed(header[: table.width])}" if header else f"go from 1 to {table.width:,}"
    raise InputError(f"There is no column {name!r}. The columns {known}.")


def find_columns(table: Table, lists: Sequence[str]) -> list[int]:
    """Return the columns in lists such as `a,b,c` and `first:last`, in the table's order."""
    header = set(table.header or ())

    def expand(part: str) -> Iterable[int]:
        first, colon, last = part.partition(":")
        if part in header or not colon:
            return [find_column(table, part)]
        low = find_column(table, first) if first else 0
        high = find_column(table, last) if last else table.width - 1
        return range(min(low, high), max(low, high) + 1)

    parts = (part for text in lists for part in ([text] if text in header else text.split(",")))
    return sorted({index for part in parts for index in expand(part.strip())})
