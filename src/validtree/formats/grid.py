"""What every format of rows and columns offers to a `Sheet`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A row that is not blank, with the spaces around its cells removed."""

    line: int
    cells: list[str]


class Plan(NamedTuple):
    """What a table's first rows have told of its body."""

    line: int
    width: int
    texts: set[int]
    mark: str
    sample: list[list[str]]
    ragged: bool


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

    def frame(self, plan: Plan) -> Any:
        """The table's body as a data frame, where there is a quick way to get one."""
        return None

    def name_line(self, line: int) -> str:
        """A line as a message begins with it."""
        return f"{'Line' if self.delimiter else 'Row'} {line:,}"
