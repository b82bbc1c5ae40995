"""The choice of a grid for a file."""

from validtree.formats.content import FileContent
from validtree.formats.grids.delimited import Delimited
from validtree.formats.grids.grid import Grid
from validtree.formats.grids.parquet import Parquet
from validtree.formats.grids.workbook import Workbook
from validtree.formats.settings import Settings
from validtree.runtime.errors import InputError


def open_grid(file: FileContent, settings: Settings) -> Grid:
    """Return the grid in a workbook, a Parquet file or UTF-8 text."""
    if file.container == "hdf5":
        raise InputError("This is HDF5, which is read only as the data of an .h5ad file.")
    if file.container == "workbook":
        return Workbook(file, settings)
    return Parquet(file) if file.container == "parquet" else Delimited(file, settings)
