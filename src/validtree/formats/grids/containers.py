"""The choice of a grid for a file."""

from validtree.formats.grids.delimited import Delimited
from validtree.formats.grids.grid import Grid
from validtree.formats.grids.parquet import Parquet
from validtree.formats.grids.workbook import Workbook
from validtree.formats.read.content import Source
from validtree.formats.read.settings import Settings


def open_grid(source: Source, settings: Settings) -> Grid:
    """Return the grid in a workbook, a Parquet file or UTF-8 text."""
    if source.container == "workbook":
        return Workbook(source, settings)
    return Parquet(source) if source.container == "parquet" else Delimited(source, settings)
