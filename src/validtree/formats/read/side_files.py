"""Files that go with a data file: the items' labels, and a table of metadata about them."""

from collections.abc import Iterator
from contextlib import contextmanager

from validtree.data.labels import repeated
from validtree.formats.content import FileContent, naming, open_file
from validtree.formats.grids.cells import as_seen
from validtree.formats.grids.containers import open_grid
from validtree.formats.settings import Settings
from validtree.formats.tables.patterns import column, counts_up, is_distinct
from validtree.formats.tables.table import Table
from validtree.formats.write.targets import protect
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed


@contextmanager
def _opened(path: str, settings: Settings, notes: list[str]) -> Iterator[FileContent]:
    """Yield a file's content, and put its name before any error or note about it."""
    own: list[str] = []
    with naming(path) as name:
        file, status = open_file(path)
        if file.container not in ("text", "workbook", "parquet"):
            raise InputError("It must be text, a workbook or Parquet.")
        yield file.as_utf8(settings, own) if file.container == "text" else file
    notes += [f"{name}: {note}" for note in own]
    if status is not None:
        protect(status)


def read_labels(path: str, n_items: int, settings: Settings, notes: list[str]) -> list[str]:
    """Return a name for each item: a file's lines, or its first column of distinct names."""
    with _opened(path, settings, notes) as file:
        delimiter = _delimiter_of_names(file) if file.container == "text" else None
        rows = [row.cells for row in open_grid(file, Settings(delimiter=delimiter)).rows()]
        if len(rows) == n_items + 1:
            notes.append(f"The first row of {path} is taken for a header: {listed(rows.pop(0))}.")
        if len(rows) != n_items:
            raise InputError(f"It has {counted(len(rows), 'name')} for {n_items:,} items.")
    columns = [column(rows, at) for at in range(len(rows[0]))]
    return max(columns, key=lambda cells: (is_distinct(cells), not counts_up(cells)))


def _delimiter_of_names(file: FileContent) -> str:
    """Return a mark that divides every line, unless a space follows it, as in `Smith, Ann`."""
    lines = [line for line in file.lines() if not line.isspace()]
    for mark in "\t;,":
        if all(mark in line.replace(", ", "") for line in lines):
            return mark
    return "\t"


def read_metadata(
    path: str, labels: list[str] | None, settings: Settings, notes: list[str]
) -> dict[str, list[str]]:
    """Return a table's columns in the items' order, joined by the one that holds their labels."""
    if labels is None:
        raise InputError(
            f"The items have no labels to join the metadata by. Name their column with "
            f"{settings.spell('label')}, or a file of them with {settings.spell('labels')}."
        )
    seen = list(map(as_seen, labels))
    wanted = set(seen)
    with _opened(path, settings, notes) as file:
        own = Settings(header=True, as_flags=settings.as_flags)
        table = Table(open_grid(file, own), own)
        texts = table.read([], range(table.width), ragged=True)[1]
        key = max(texts, key=lambda at: len(wanted.intersection(map(as_seen, set(texts[at])))))
        keys = list(map(as_seen, texts.pop(key)))
        if wanted.isdisjoint(keys):
            raise InputError(f"No column holds any of the items' labels, such as {labels[0]!r}.")
        if (twice := repeated(tuple(filter(wanted.__contains__, keys)))) is not None:
            raise InputError(f"{keys.count(twice):,} rows are about {twice!r}. Keep one.")

    row_of = {label: row for row, label in enumerate(keys)}
    if absent := [label for label in seen if label not in row_of]:
        notes.append(f"{path} has no row for {counted(len(absent), 'item')}: {listed(absent)}.")
    if unused := [label for label in keys if label not in wanted]:
        notes.append(f"{path} has {counted(len(unused), 'row')} for no item: {listed(unused)}.")
    rows = [row_of.get(label) for label in seen]
    joined: dict[str, list[str]] = {}
    for at, cells in texts.items():
        joined[table.unused_name(at, joined)] = ["" if row is None else cells[row] for row in rows]
    return joined
