"""Files that go with a data file: the items' labels, and a table of metadata about them."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from validtree.data.labels import repeated
from validtree.formats.content import FileContent, naming, open_file
from validtree.formats.grids.cells import all_whole, as_seen, is_word, word_share
from validtree.formats.grids.containers import open_grid
from validtree.formats.layouts.matrices.matrix import Matrix
from validtree.formats.layouts.points.features import FeatureTable
from validtree.formats.layouts.points.gaps import without_codes
from validtree.formats.settings import Settings, split_commas
from validtree.formats.tables.column_names import names_identifier
from validtree.formats.tables.patterns import column, counts_up, is_distinct
from validtree.formats.tables.table import Table
from validtree.formats.write.targets import protect
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

Found = Matrix | FeatureTable

_CELLS_JUDGED = 100


@contextmanager
def _opened(path: str, settings: Settings, notes: list[str]) -> Iterator[FileContent]:
    """Yield a file's content, and put its name before any error or note about it."""
    own: list[str] = []
    with naming(path) as name:
        file, status = open_file(path)
        if file.container not in ("text", "workbook", "parquet"):
            raise InputError("It must be text, a workbook or Parquet.")
        if file.container == "text":  # `encoding` is the data's, and need not be this file's
            file = file.as_utf8(None if settings.encoding and file.is_utf8() else settings, own)
        yield file
    notes += [f"{name}: {note}" for note in own]
    if status is not None:
        protect(status)


def read_labels(path: str, n_items: int, settings: Settings, notes: list[str]) -> list[str]:
    """Return a name for each item: a file's lines, or the column that best tells them apart."""
    with _opened(path, settings, notes) as file:
        if file.container == "text":
            rows = _rows_of_names(list(file.lines()))
        else:
            rows = [row.cells for row in open_grid(file, Settings()).rows()]
        rows = _without_blank_lines(rows, n_items)
        if len(rows) == n_items + 1:
            notes.append(f"The first row of {path} is taken for a header: {listed(rows.pop(0))}.")
        if len(rows) != n_items:
            raise InputError(f"It has {counted(len(rows), 'name')} for {n_items:,} items.")

    def merit(cells: list[str]) -> tuple[bool, int]:
        n_distinct = len(set(cells))
        return 2 * n_distinct > n_items and not counts_up(cells), n_distinct

    columns = (list(map(str.strip, column(rows, at))) for at in range(max(1, *map(len, rows))))
    return max(columns, key=merit)


def _rows_of_names(lines: list[str]) -> list[list[str]]:
    """Return lines as a table if they are valid as one, and else as they are; `[]` if blank."""
    one_column = None
    for mark in "\t;,":
        with suppress(csv.Error):
            rows = list(csv.reader(lines, delimiter=mark, strict=True))
            rows = [row if row == [""] or "".join(row).strip() else [] for row in rows]
            # A space follows the comma in `Smith, Ann`, and in a sentence.
            is_table = all(any(x[:1] != " " for x in row[1:]) for row in filter(None, rows))
            if is_table:
                return rows
            if max(map(len, rows)) == 1:
                one_column = rows
    return one_column or [[] if line.isspace() else line.split("\t") for line in lines]


def _without_blank_lines(rows: list[list[str]], n_items: int) -> list[list[str]]:
    """Return the rows that are filled, unless the blank ones must be items without a name."""
    filled = list(filter(None, rows))
    return rows if len(filled) < n_items <= len(rows) <= n_items + 1 else filled


def with_metadata(found: Found, path: str, settings: Settings, notes: list[str]) -> Found:
    """Return the items with a table's columns as annotations, joined by label or else by position.

    Items without labels take those of the table's first column of distinct names, if it has one.
    """
    with _opened(path, settings, notes) as file:
        names, texts = _columns_of(file, found, settings)
        if found.labels is not None:
            texts = _join_by_label(found, texts, path, settings, notes)
        else:
            _check_positions(found, names, texts, settings)
            notes.append(f"The items have no labels, so the rows of {path} are taken in order.")
            key = next((at for at in texts if _can_label(names[at], texts[at])), None)
            found = found if key is None else replace(found, labels=texts.pop(key))
    annotations = dict(found.annotations)
    for at, cells in texts.items():
        name = names[at] or f"column {at + 1}"
        is_index = at == 0 and not names[0] and all_whole(filter(None, cells))
        if any(cells) and not is_index and cells != found.annotations.get(name):
            name += " (metadata)" if name in found.annotations else ""
            name += f" (column {at + 1})" if name in annotations else ""
            annotations[name] = cells
    # A number that means missing in the data, such as allele 0, may be a value in this other file.
    words = filter(is_word, split_commas(settings.na))
    return replace(found, annotations=without_codes(annotations, words))


def _check_positions(
    found: Found, names: list[str], texts: dict[int, list[str]], settings: Settings
) -> None:
    """Refuse metadata whose length or columns show that its rows are not the items' in order."""
    if len(texts[0]) != found.n_items:
        raise InputError(
            f"The items have no labels to join it by, and it has "
            f"{counted(len(texts[0]), 'row')} below its header for {found.n_items:,} items."
        )
    for at, cells in texts.items():
        own = found.annotations.get(names[at], cells)
        if own != cells and sorted(own) == sorted(cells):
            raise InputError(
                f"Its column {names[at]!r} is in another order than the data's, and the items have "
                f"no labels to join it by. Name their column with {settings.spell('label')}."
            )


def _columns_of(
    file: FileContent, found: Found, settings: Settings
) -> tuple[list[str], dict[int, list[str]]]:
    """Return the names and cells of metadata: a table, or a text for each item without a label."""
    if found.labels is None and file.container == "text":
        lines = _rows_of_names(list(file.lines()))
        rows = _without_blank_lines(lines, found.n_items)
        cells = list(map(str.strip, column(rows, 0)))
        if {0, 1}.issuperset(map(len, rows)):
            if len(lines) == len(rows) + 1 == found.n_items + 1 and lines[0]:
                raise InputError(
                    f"Line {lines.index([]) + 1:,} is blank. If it is an item's missing value and "
                    'the first line is a header, write "" there; otherwise delete it.'
                )
            if len(cells) == found.n_items:
                return ["text"], {0: cells}
            if len(cells) == found.n_items + 1 and "," not in cells[0]:
                return cells[:1], {0: cells[1:]}
    own = Settings(header=True, as_flags=settings.as_flags)
    table = Table(open_grid(file, own), own)
    return table.header or [], table.read([], range(table.width), ragged=True)[1]


def _can_label(name: str, cells: list[str]) -> bool:
    is_name = names_identifier(name) or word_share(cells[:_CELLS_JUDGED]) > 0.5
    return is_name and is_distinct(cells) and not counts_up(cells)


def _join_by_label(
    found: Found, texts: dict[int, list[str]], path: str, settings: Settings, notes: list[str]
) -> dict[int, list[str]]:
    """Return the columns in the items' order, without the one that holds their labels."""
    given = list(map(as_seen, found.labels or ()))
    cells_of = {at: set(map(as_seen, set(cells))) for at, cells in texts.items()}
    known = set().union(*cells_of.values()) - {""}
    labels = next((each for each in _spellings(given) if not known.isdisjoint(each)), None)
    if labels is None:
        message = f"No column holds any of the items' labels, such as {given[0]!r}."
        if isinstance(found, FeatureTable) and not known.isdisjoint(found.features or ()):
            advice = settings.spell("transpose", not settings.transpose)
            message += f" It names the features: to cluster those, use {advice}."
        raise InputError(message)
    if labels is not given:
        notes.append(f"Joined {path} by short names: {labels[0]!r} for {given[0]!r}.")
    wanted = set(labels)
    key = max(texts, key=lambda at: len(wanted & cells_of[at]))
    keys = list(map(as_seen, texts[key]))
    others = {at: cells for at, cells in texts.items() if at != key}
    if keys == labels:  # and then they may repeat
        return others
    if (twice := repeated(tuple(filter(wanted.__contains__, keys)))) is not None:
        raise InputError(f"{keys.count(twice):,} rows are about {twice!r}. Keep one.")

    row_of = {label: row for row, label in enumerate(keys)}
    if absent := [label for label in labels if label not in row_of]:
        notes.append(f"{path} has no row for {counted(len(absent), 'item')}: {listed(absent)}.")
    if unused := [label for label in keys if label not in wanted]:
        notes.append(f"{path} has {counted(len(unused), 'row')} for no item: {listed(unused)}.")
    rows = [row_of.get(label) for label in labels]
    return {at: ["" if x is None else cells[x] for x in rows] for at, cells in others.items()}


def _spellings(labels: list[str]) -> Iterator[list[str]]:
    """Yield labels as they are, and then as files' names without folders and shared endings."""
    yield labels
    names = [re.split(r"[/\\]", label)[-1] for label in labels]
    if len(set(names)) < len(set(labels)):
        return
    yield names
    for mark in reversed(list(re.finditer("[._]", names[0]))):
        ending = names[0][mark.start() :]
        if all(name.endswith(ending) for name in names):
            yield [name.removesuffix(ending) for name in names]
