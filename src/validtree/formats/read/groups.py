"""An earlier run's table of items, read back so that this run's groups keep its names."""

from validtree.analysis.cutting.names import LEVEL_COLUMN, EarlierRun, by_item
from validtree.formats.content import naming, open_file
from validtree.formats.grids.cells import as_seen, unescape_formula
from validtree.formats.grids.containers import open_grid
from validtree.formats.settings import Settings
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed


def read_earlier_run(path: StrPath) -> EarlierRun:
    """Read a table whose items are in the column `item`, or else in its first."""
    with naming(path):
        file = open_file(path)[0]
        if file.container in ("npy", "npz"):
            raise InputError("This is no table of items and their groups.")
        grid = open_grid(file.as_utf8() if file.container == "text" else file, Settings())
        header, *rows = [list(map(unescape_formula, row.cells)) for row in grid.rows()] or [[]]
        if not any(map(LEVEL_COLUMN.fullmatch, header)):
            raise InputError(f"The table has no column 'group'. Its columns are {listed(header)}.")
        columns = {
            name: [row[at] if at < len(row) else "" for row in rows]
            for at, name in enumerate(header)
        }
        items = tuple(map(as_seen, columns["item" if "item" in columns else header[0]]))
        by_item(items, items, "the table")
    return EarlierRun(items, columns)
