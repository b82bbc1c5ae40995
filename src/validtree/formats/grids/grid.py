"""The interface that every format of rows and columns offers to a `Table`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from validtree.runtime.arrays import Array


class Row(NamedTuple):
    """A row that is not blank, with the spaces around its cells removed."""

    line: int
    cells: list[str]


class BodyRequest(NamedTuple):
    """The columns to read from a table's body, and what its first rows have shown of it."""

    first_line: int
    width: int
    numbers: Sequence[int]
    texts: Sequence[int]
    decimal_mark: str
    first_row: list[str]
    ragged: bool
    missing_codes: Collection[str]


class Body(NamedTuple):
    """The columns that were asked for. Each of `texts` is a list, or Arrow's array."""

    numbers: Array
    texts: dict[int, Any]


class Grid(ABC):
    """A file of rows and columns, before anything is known about their roles."""

    delimiter: str | None = None
    """`None` unless the file is text."""
    has_header: bool | None = None
    """`None` unless the format says."""
    features: tuple[str, ...] = ()
    """The columns to cluster on by default, if the file sets some apart."""
    declared_texts: Collection[int] = ()
    """The columns that the file declares to be text, categories or an index."""
    declared_orders: Mapping[int, list[str]] = {}
    """The levels of the columns that the file declares to be ordered categories."""

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Yield the rows, from the top."""

    @abstractmethod
    def estimate_rows(self) -> int:
        """Return about how many rows there are, without reading them."""

    def last_rows(self) -> list[Row]:
        """Return the last few rows, if they can be footnotes. Their lines count up to −1."""
        return []

    def cut_off(self, row: Row) -> None:
        """Remove one of `last_rows`, and all below it."""
        raise NotImplementedError

    def blank_repeats(self, row: Row) -> int:
        """Blank out later copies of a row, as in files put end to end; return their number."""
        return 0

    def has_empty_rows(self, first_line: int) -> bool:
        """Return whether a row of empty cells stands at or after this line, and above others."""
        return False

    def body(self, request: BodyRequest) -> Body | None:
        """Return the table's body, if there is a quicker way to it than row by row."""
        return None

    def name_line(self, line: int) -> str:
        """Return a line's name, as a message begins with it."""
        return f"{'Line' if self.delimiter else 'Row'} {line:,}"


def typed_rows(rows: list[list[Any]], first_line: int) -> Iterator[Row]:
    """Yield rows of typed cells as a spreadsheet shows them: a whole number has no decimals."""
    for line, values in enumerate(rows, first_line):
        cells = [
            repr(value).removesuffix(".0") if type(value) is float else str(value).strip()
            for value in values
        ]
        if any(cells):
            yield Row(line, cells)
