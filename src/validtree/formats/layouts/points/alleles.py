"""A table of calls, such as alleles at loci, and the codes of chewBBACA and EnteroBase."""

import re
from dataclasses import replace
from itertools import filterfalse, islice

import numpy as np

from validtree.data.labels import repeated
from validtree.formats.content import FileContent
from validtree.formats.grids.cells import (
    MISSING_TEXTS,
    all_whole,
    as_integer,
    is_number,
    is_word,
    missing_answers,
)
from validtree.formats.grids.containers import open_grid
from validtree.formats.grids.grid import Grid
from validtree.formats.layouts.columns import find_column, find_columns, is_text
from validtree.formats.layouts.points.features import FeatureTable, labelled, without_summary_rows
from validtree.formats.layouts.points.roles import Roles
from validtree.formats.settings import Settings
from validtree.formats.tables import column_names
from validtree.formats.tables.patterns import is_distinct
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted

_NO_CALL = ("LNF", "PLNF", "PLOT3", "PLOT5", "LOTSC", "NIPH", "NIPHEM", "PAMA", "ALM", "ASM")
_NEW_ALLELE, _CORNER = "INF-", "FILE"
_ALLELE = re.compile(r"(INF-)?([*~]?\d[\d.,;?]*|[0-9a-f]{32,})")  # a number, or a hash
_TYPE = re.compile(r"#?((cg|wg|r)?ST(_id)?|CC|clonal[_ ]complex|HC\d+.*|FILE)", re.IGNORECASE)
_PROFILES = re.compile(  # the first two names in a table of allele profiles
    r"(?i:#ST(_id)?|#?[cw]gST)\t.*|#.*\t(?i:ST)|.*\t[cw]gST"
)
_COMMON_CORNERS = (_CORNER, "#Strain")  # of profiles, but of other tables too
_SIDE_COLUMNS = 3
_FEWEST_LOCI = 7  # of a scheme for MLST
_MOST_CATEGORIES = 20  # more different numbers than this are alleles, and no coded answers
_MOST_CODES = 3  # for a missing call
_BELOW_ONE = re.compile(r"0|-\d+")
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 30, 500
_SHARE_OF_ALLELES = 0.8
_LONGEST_EXACT = 15  # digits, that a float holds


def open_table(file: FileContent, settings: Settings) -> Table:
    """Return the table in a file, under the settings that alleles in it imply."""
    grid = open_grid(file, settings)
    if not _is_from_chewbbaca(grid, settings):
        table = Table(grid, settings)
        if settings.metric is None and not settings.wants_matrix and _holds_profiles(table):
            table.settings = replace(settings, metric="mismatches")
        return table
    implied = replace(
        settings, metric=settings.metric or "mismatches", na=(*settings.na, *_NO_CALL)
    )
    if grid.delimiter:  # then all are numbers, which are far quicker to read
        prefix = (grid.delimiter + _NEW_ALLELE).encode()
        grid = open_grid(FileContent(file.buffer[:].replace(prefix, prefix[:1])), settings)
    return Table(grid, implied)


def _heads_profiles(table: Table) -> bool:
    return bool(_PROFILES.fullmatch("\t".join((table.header or [])[:2])))


def _has_sequence_types(table: Table) -> bool:
    """Return whether a column at either side is named `ST`, and holds no states or measurements."""
    names = table.header or []
    if "ST" not in [*names[:_SIDE_COLUMNS], *names[-_SIDE_COLUMNS:]]:
        return False
    cells = list(map(as_integer, table.column(names.index("ST"))))
    return any(map(str.isdigit, "".join(cells))) and all_whole(filter(is_number, cells))


def _holds_profiles(table: Table) -> bool:
    """Return whether a header shows that the whole numbers below it are alleles, or ask."""
    is_sure, corner = _heads_profiles(table), table.name(0)
    hint = corner if corner in _COMMON_CORNERS else "ST" if _has_sequence_types(table) else None
    if not (is_sure or (hint and table.width > _FEWEST_LOCI)):
        return False
    cells = [x for row in table.sample for x in row[1:_COLUMNS_SAMPLED] if x not in MISSING_TEXTS]
    n_calls = sum(all_whole([as_integer(cell)]) for cell in cells)
    if hint == "ST" and not is_sure:  # many zeros are then counts or flags
        n_calls -= cells.count("0")
    if n_calls <= _SHARE_OF_ALLELES * len(cells):
        return False
    spell = table.settings.spell
    if not is_sure:
        raise InputError(
            f"The column {hint!r} suggests that these numbers name alleles. If they do, use "
            f"{spell('metric', 'mismatches')}; if they measure, {spell('metric', 'euclidean')}."
        )
    table.notes.append(f"By its header, these numbers name alleles. If not, use {spell('metric')}.")
    return True


def _is_from_chewbbaca(grid: Grid, settings: Settings) -> bool:
    """Return whether the first rows are nearly all alleles and chewBBACA's codes.

    With no metric, a code must be among them to show that the numbers are no measurements.
    """
    if settings.wants_matrix or settings.metric not in (None, "mismatches", "hamming"):
        return False
    rows = islice(grid.rows(), 1, _ROWS_SAMPLED)
    cells = [x for row in rows for x in row.cells[1:_COLUMNS_SAMPLED] if x not in MISSING_TEXTS]
    codes = [cell for cell in cells if cell in _NO_CALL or cell.startswith(_NEW_ALLELE)]
    if settings.metric is None and not codes:
        return False
    n_calls = sum(cell in _NO_CALL or bool(_ALLELE.fullmatch(cell)) for cell in cells)
    if settings.metric is not None:
        return 2 * n_calls > len(cells)
    # One column of class names, such as "ALM", does not make a table of counts one of alleles.
    corner = next(grid.rows()).cells[0]
    return n_calls > _SHARE_OF_ALLELES * len(cells) and (corner == _CORNER or len(set(codes)) > 2)


def read_calls(table: Table) -> FeatureTable:
    """Return a table whose features are all categories: numbers if they can be, or else text."""
    roles = _roles(table)
    values, texts = _as_numbers(table, roles) or _as_texts(table, roles)
    if values.dtype.kind == "f":
        values, texts, _ = without_summary_rows(values, texts, table)
        if np.nanmax(values, initial=0) > 1:  # as presence and absence are not
            values = _without_masked_calls(values, values <= 0, table)
    names = list(map(table.name, roles.features)) if table.header else None
    found = labelled(FeatureTable(values, None, names, metric="mismatches"), table, roles, texts)
    if (twice := repeated(tuple(found.labels or ()))) is not None:
        table.notes.append(f"More than one row is labelled {twice!r}. Each is an item.")
    return found


def _without_masked_calls(values: Array, masked: Bools, table: Table) -> Array:
    """Return alleles without the `masked` calls, which are 0 or below, if the header says so.

    Under another header these may be values, such as a number of repeats, and are asked about.
    """
    if not masked.any():
        return values
    calls, are_texts = counted(int(masked.sum()), "call"), values.dtype == object
    if _heads_profiles(table) or table.name(0) == _CORNER:
        table.notes.append(f"Took {calls} of 0 or below for missing alleles.")
        return np.where(masked, "" if are_texts else np.nan, values)
    codes = [x if are_texts else f"{x:g}" for x in np.unique(values[masked])]
    are_many = len(np.unique(values[:_ROWS_SAMPLED])) > _MOST_CATEGORIES
    if are_many and len(codes) <= _MOST_CODES and table.missing_codes.issubset(_NO_CALL):
        spell = table.settings.spell
        raise InputError(
            f"It has {calls} of 0 or below. If those are missing alleles, use "
            f"{spell('na', ','.join(codes))}; if they are values, {spell('na', 'NA')}."
        )
    return values


def _roles(table: Table) -> Roles:
    """Return the roles. Beside numbered alleles, words and sequence types are annotations."""
    settings = table.settings
    annotated, chosen = (find_columns(table, x) for x in (settings.annotate, settings.features))
    label = None if settings.label is None else find_column(table, settings.label)
    if label is None and 0 not in chosen and _begins_with_labels(table):
        label = 0
    free = sorted(set(range(table.width)).difference([label], annotated, chosen))
    words = {at for at in free if is_text(table, at) and not _holds_alleles(table, at)}
    notes = {at for at in free if table.header and _TYPE.fullmatch(table.header[at])}
    if chosen or 2 * len(words) <= len(free):
        notes |= words
    if label is None:
        label = next((at for at in sorted(notes & words) if is_distinct(table.column(at))), None)
    features = [at for at in chosen or free if at != label and at not in notes]
    if not (features := sorted(set(features).difference(annotated))):
        raise InputError("No column holds calls to compare.")
    return Roles(label, sorted({*annotated, *notes} - {label}), features)


def _holds_alleles(table: Table, index: int) -> bool:
    return any(map(_ALLELE.fullmatch, table.column(index)))


def _begins_with_labels(table: Table) -> bool:
    name, cells = table.header[0] if table.header else None, table.column(0)
    if name is not None and (not name or column_names.names_rows(name) or _TYPE.fullmatch(name)):
        return True
    others = {cell for row in table.sample for cell in row[1:]}
    return is_text(table, 0) and is_distinct(cells) and others.isdisjoint(cells)


def _as_numbers(table: Table, roles: Roles) -> tuple[Array, dict[int, list[str]]] | None:
    cells = {cell for at in roles.features for cell in table.column(at)}
    if any(is_word(cell) or len(cell) > _LONGEST_EXACT for cell in cells):
        return None
    try:
        values, texts = table.read(roles.features, roles.beside)
    except InputError:  # a later cell is text; any other fault is found again
        return None
    return None if np.isinf(values).any() else (values, texts)


def _as_texts(table: Table, roles: Roles) -> tuple[Array, dict[int, list[str]]]:
    texts = table.read([], [*roles.beside, *roles.features])[1]
    blank = MISSING_TEXTS | table.missing_codes
    first = [x for at in roles.features for x in table.column(at) if x not in blank]
    are_alleles = sum(map(bool, map(_ALLELE.fullmatch, first))) > _SHARE_OF_ALLELES * len(first)
    if not are_alleles:
        blank = missing_answers(first) | table.missing_codes
    columns, masks = [], set[str]()
    for at in roles.features:
        cells = texts.pop(at)
        calls = set(cells) - blank
        if are_alleles:
            masks.update(filter(_BELOW_ONE.fullmatch, calls))
            if strays := list(filterfalse(_ALLELE.fullmatch, calls - masks)):
                raise InputError(
                    f"{table.describe(min(map(cells.index, strays)), at)}, which is no allele. "
                    f"If it stands for a missing call, name it with {table.settings.spell('na')}."
                )
        meaning = dict.fromkeys(blank, "") | {
            x: as_integer(x.removeprefix(_NEW_ALLELE)) for x in calls
        }
        columns.append(list(map(meaning.__getitem__, cells)))
    values = np.array(columns, dtype=object).T
    return _without_masked_calls(values, np.isin(values, list(masks)), table), texts
