"""What every format of rows and columns offers to a `Sheet`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from validtree.runtime.arrays import Array


class Row(NamedTuple):
    """A row that is not blank, with the spaces around its cells removed."""

    line: int
    cells: list[str]


class Plan(NamedTuple):
    """What a table's first rows have told of its body, and the columns to read from it."""

    line: int
    width: int
    numbers: Sequence[int]
    texts: Sequence[int]
    mark: str
    sample: list[list[str]]
    ragged: bool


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

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows, from the top."""

    def body(self, plan: Plan) -> Body | None:
        """The table's body, where there is a quicker way to it than row by row."""
        return None

    def name_line(self, line: int) -> str:
        """A line as a message begins with it."""
        return f"{'Line' if self.delimiter else 'Row'} {line:,}"
