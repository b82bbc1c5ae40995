"""The role of each column in a table of points: label, annotation or feature.

A column of numbers is a feature unless it is a *code*: numbers that identify, class or locate the
items and measure nothing. A name alone never makes a code; the values must fit it too.
"""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from validtree.formats.grids.cells import (
    MISSING_TEXTS,
    TRUTHS,
    all_whole,
    any_number,
    as_integer,
    is_date,
    is_number,
    word_share,
)
from validtree.formats.layouts.columns import find_column, find_columns, is_text
from validtree.formats.layouts.points.summaries import names_summary
from validtree.formats.tables import column_names
from validtree.formats.tables.column_names import names_class, names_identifier, words_of
from validtree.formats.tables.patterns import counts_up, is_distinct, numbers_rows
from validtree.formats.tables.table import Table
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

_FEWEST_ROW_NUMBERS, _FEWEST_POSITIONS, _FEWEST_RISING = 4, 8, 20
_FEWEST_DISTINCT_NAMES, _MOST_ANSWERS = 8, 5
_MOST_ANNOTATIONS, _MOST_ANNOTATION_CELLS = 50, 2**21  # annotations are held as text
_SHARE_OF_NAMES = 0.9
_TIME_OF_DAY = re.compile(r"[T ](?!00:00)\d\d:")
_SIDE_COLUMNS = 20  # farther from both sides, a column may count a word such as "name" or "type"
_LEADING_ZERO = re.compile(r"0[0-9]+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.\s]\d{3})+")  # as a spreadsheet may show an identifier
_SEQUENCE = re.compile(r"#?(chr|chrom|chromosome|seqnames?|contig|scaffold)", re.IGNORECASE)
_POSITION = re.compile(r"(chrom|tx)?[_ ]?(start|end|stop)|pos|position|bp|cm", re.IGNORECASE)
_EXTENT = re.compile(r"strand|width|(eff(ective)?|gene)?[_ ]?length", re.IGNORECASE)


class Roles(NamedTuple):
    """Columns, by their numbers from 0."""

    label: int | None
    annotations: list[int]
    features: list[int]

    @property
    def beside(self) -> list[int]:
        """The columns that are no features."""
        return self.annotations if self.label is None else [self.label, *self.annotations]


def choose_roles(table: Table, categories: Collection[int] | None = None) -> Roles:
    """Return the roles that the settings give, and infer those of the other columns.

    Args:
        categories: For a metric that takes words too, the columns that are said to be categories.
    """
    settings = table.settings
    label = None if settings.label is None else find_column(table, settings.label)
    annotated = find_columns(table, settings.annotate)
    chosen = find_columns(table, settings.features or table.grid.features)
    taken = {label, *annotated}
    free = sorted(set(range(table.width)).difference(taken, chosen))
    texts = {at for at in free if is_text(table, at)}
    codes = {at for at in free if at not in texts and _is_code(table, at)}
    if loci := _loci(table).intersection(free) - texts:
        codes |= loci if chosen or set(free) - texts - codes - loci else set()
    if categories is not None and not chosen:
        usable = _categories(table, texts | codes.intersection(table.grid.declared_texts), label)
        texts, codes = (kind.difference(usable, categories) for kind in (texts, codes))

    features = [at for at in chosen or sorted(set(free) - texts - codes) if at not in taken]
    if not features and not chosen:  # then TRUE and FALSE are the data, and no annotations
        features = sorted(at for at in texts if _is_logical(table.column(at)))
        texts.difference_update(features)
    if not features:
        raise _no_features(table, sorted(codes))
    numbers = [at for at in features if at not in (categories or ())]
    if not chosen:
        _refuse_row_numbers(table, numbers)
    else:
        annotated += _other_numbers(table, sorted(set(free) - texts - codes))
    if label is None:
        label = _best_label(table, sorted(texts | codes))
    if label is None and not chosen:  # rows that have names are just sorted
        _refuse_positions(table, numbers)
    # Labels under a blank cell or an identifier's name are what anyone expects.
    expected = {at for at in codes if at == label and _names_labels(table, at)}
    if not (chosen or settings.transpose) and (inferred := sorted(codes - expected)):
        table.notes.append(
            f"These numbers seem to identify, class or locate the items, and are no features: "
            f"{listed(map(table.name, inferred))}. {settings.spell('features')} can choose them."
        )
    return Roles(label, sorted({*texts, *codes, *annotated} - {label}), features)


def _other_numbers(table: Table, columns: list[int]) -> list[int]:
    """Return the numbers beside the chosen features to keep as annotations: all, unless many."""
    settings, n_cells = table.settings, len(columns) * table.grid.estimate_rows()
    is_few = len(columns) <= _MOST_ANNOTATIONS and n_cells <= _MOST_ANNOTATION_CELLS
    if not columns or (is_few and not settings.transpose):
        return columns
    table.notes.append(f"Left out {counted(len(columns), 'other column')} of numbers.")
    return []


def _categories(table: Table, texts: set[int], label: int | None) -> set[int]:
    """Return the columns of text that describe the items, and do not just tell them apart."""
    names = {at for at in texts if _tells_items_apart(table.column(at))}
    if len(table.sample) < _FEWEST_DISTINCT_NAMES:  # in so few rows, a category may not repeat
        names = {at for at in names if (at == 0 and label is None) or _names_labels(table, at)}
    if _names_labels(table, 0):
        names.add(0)
    for at in texts:  # an identifier may repeat, as a patient's does from visit to visit
        if names_identifier(table.name(at)) and len(set(table.column(at))) > _MOST_ANSWERS:
            names.add(at)
    return texts - names


def _tells_items_apart(cells: list[str]) -> bool:
    """Return whether cells hardly repeat, as names, comments and timestamps do. Days measure."""
    if any(map(is_date, cells)) and not any(map(_TIME_OF_DAY.search, cells)):
        return False
    filled = [cell for cell in cells if cell not in MISSING_TEXTS]
    is_varied = _FEWEST_DISTINCT_NAMES <= len(set(filled)) >= _SHARE_OF_NAMES * len(filled)
    return is_varied or is_distinct(cells)


def _no_features(table: Table, codes: list[int]) -> InputError:
    message = (
        f"No column holds numbers to cluster on. The first row reads {listed(table.sample[0])}."
    )
    if table.settings.metric != "gower":
        message += f" For categories, use {table.settings.spell('metric', 'gower', 'mismatches')}."
    if codes:
        names, setting = listed(map(table.name, codes)), table.settings.spell("features")
        message += f" If any of {names} is no identifier or class, name it with {setting}."
    return InputError(message)


def _is_code(table: Table, index: int) -> bool:
    """Return whether a column's numbers identify or class the items."""
    if index in table.grid.declared_texts:
        return True
    cells, name = table.column(index), table.header[index] if table.header else None
    if table.width == 1 or not any(cells):
        return False
    if (index == 0 and name == "") or any(map(_LEADING_ZERO.fullmatch, cells)):
        return True
    if not name:
        return name is None and index < 2 and _has_identifier_twice(table)
    is_inner = min(index, table.width - index) > _SIDE_COLUMNS
    if is_inner and ("0" in cells or not all_whole(cells)):
        return False
    return column_names.may_name_code(name) and _values_fit_name(table, index, name)


def _values_fit_name(table: Table, index: int, name: str) -> bool:
    """Return whether a column's values are such codes as its name may stand for."""
    rows = zip(table.column(0), table.column(index), strict=True)
    cells = [as_integer(cell) for first, cell in rows if not names_summary(first)]
    if not (cells := [cell for cell in cells if cell not in MISSING_TEXTS]):
        return False
    is_whole, n_distinct = all_whole(cells), len(set(cells))
    if names_identifier(name):
        return word_share(cells) > 0 or all(all_whole([x]) or _GROUPED.fullmatch(x) for x in cells)
    if names_class(name) and len(words_of(name)) == 1:
        return is_whole or word_share(cells) > 0 or 2 * n_distinct <= len(cells)
    if not is_whole:
        return False
    values = sorted(map(float, cells))
    is_consecutive = values[-1] - values[0] == n_distinct - 1
    if names_class(name):
        return n_distinct < len(cells) and (is_consecutive or 2 * n_distinct <= len(cells))
    if column_names.names_long_code(name):
        return values[len(values) // 2] >= 1000
    if column_names.may_name_identifier(name):
        is_serial = (is_consecutive and len(cells) > 2) or 1000 <= values[0] > values[-1] / 1.5
        is_first = index == 0 and len(words_of(name)) == 1
        return is_first or (n_distinct == len(cells) and (is_serial or _ends_in_no(table, name)))
    return values[0] == values[-1] == table.width - 1 - index > 1  # it counts the columns after it


def _ends_in_no(table: Table, name: str) -> bool:
    """Return whether a name ends as `Part No.` does, and not in nitric oxide or a vote."""
    words = words_of(name)
    is_vote = any("yes" in words_of(other) for other in (table.header or [])[:_SIDE_COLUMNS])
    is_oxide = name.endswith("NO") and not name.isupper()
    return len(words) > 1 and words[-1] in ("no", "#") and not (is_vote or is_oxide)


def _has_identifier_twice(table: Table) -> bool:
    """Return whether the first two columns hold the same distinct whole numbers, and no others."""
    first = table.column(0)
    is_twice = first == table.column(1) and is_distinct(first) and all_whole(first)
    return is_twice and len(first) > 2 and not all_whole(table.sample[0])


def _loci(table: Table) -> set[int]:
    """Return the columns that place each item on a genome, beside its measurements."""
    names = (table.header or [])[: min(table.width, _SIDE_COLUMNS)]
    sequence, position, extent = (
        {at for at, name in enumerate(names) if pattern.fullmatch(name)}
        for pattern in (_SEQUENCE, _POSITION, _EXTENT)
    )
    if sequence and position:
        return sequence | position | extent
    # Where the columns are the items, a gene's length is not one of them.
    has_genes = names and re.search("gene|transcript", names[0], re.IGNORECASE)
    return sequence | position | extent if has_genes and table.settings.transpose else set()


def _is_logical(cells: list[str]) -> bool:
    return any(cell.lower() in TRUTHS for cell in cells)


def _refuse_row_numbers(table: Table, features: list[int]) -> None:
    """Ask about a column that could number the rows, or could be a feature."""
    if len(features) < 2 or len(table.sample) < _FEWEST_ROW_NUMBERS:
        return
    for index in features:
        if counts_up(table.column(index)) or (index == 0 and _may_number_rows(table)):
            raise _ask_role(table, index, features, "a row number")


def _refuse_positions(table: Table, features: list[int]) -> None:
    """Ask about a first feature that could order the samples, as the depth along a core does."""
    if len(features) < 2 or not column_names.names_position(table.name(features[0])):
        return
    cells = table.column(features[0])[:-1]  # the last row may be one of totals
    if len(cells) < _FEWEST_POSITIONS or not all(map(is_number, cells)):
        return
    steps = np.diff(list(map(any_number, cells)))
    if (steps > 0).all() or (steps < 0).all():
        raise _ask_role(table, features[0], features, "a position in a series")


def _ask_role(table: Table, index: int, features: list[int], what: str) -> InputError:
    name = (table.header and table.header[index]) or str(index + 1)
    label = table.settings.spell("label" if table.settings.label is None else "annotate", name)
    keep = table.settings.spell("features", f"{features[0] + 1}:{features[-1] + 1}")
    return InputError(
        f"Column {name!r} reads {', '.join(table.column(index)[:3])}, … like {what}. If it is one, "
        f"use {label}; if it is a feature, {keep}."
    )


def _may_number_rows(table: Table) -> bool:
    """Return whether the first column could be what is left of row numbers, or identifiers."""
    cells = table.column(0)
    if not (all_whole(cells) and is_distinct(cells)):
        return False
    is_rising = all(before < after for before, after in pairwise(map(float, cells)))
    is_named = column_names.may_name_identifier(table.name(0))
    return is_named or (is_rising and len(cells) >= _FEWEST_RISING)


def _names_labels(table: Table, index: int) -> bool:
    name = table.header[index] if table.header else None
    return (name == "" and index == 0) or column_names.names_rows(name or "")


def _best_label(table: Table, candidates: list[int]) -> int | None:
    """Return the column that tells the items apart best: words before numbers, then the first."""

    def merit(index: int) -> tuple[bool, bool, bool]:
        cells = table.column(index)
        is_unique = is_distinct(cells) and not _is_logical(cells)
        has_words = word_share(cells) > 0 and not numbers_rows(cells)
        return is_unique and has_words, is_unique, _names_labels(table, index)

    # A class may happen to have no repeats in a small table; it then yields to any identifier.
    if any(merit(at)[1:] == (True, True) or (at == 0 and merit(0)[2]) for at in candidates):
        candidates = [at for at in candidates if not names_class(table.name(at))]
    loci = _loci(table)
    best = max((at for at in candidates if at not in loci), key=merit, default=None)
    if best is None or merit(best)[1]:
        return best
    is_level_of_index = 1 in table.grid.declared_texts and not is_text(table, 1)
    return 0 if best == 0 and merit(0)[2] and not is_level_of_index else None
