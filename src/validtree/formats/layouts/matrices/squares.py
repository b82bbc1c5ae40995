"""A table as a matrix: square, a triangle or condensed, with labels on either side or none."""

import re
import unicodedata

import numpy as np

from validtree.data.coerce import is_padded_with_zeros, looks_like_matrix
from validtree.data.labels import positions_of
from validtree.formats.grids.cells import is_number, word_share
from validtree.formats.layouts.columns import find_column, has_numbered_labels, is_text
from validtree.formats.layouts.matrices import triangles
from validtree.formats.layouts.matrices.matrix import Matrix, with_exact_integers
from validtree.formats.tables.column_names import names_rows
from validtree.formats.tables.patterns import counts_up, diagonal, filled_width, is_constant
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted, listed

LOOKS_LIKE_MATRIX = "This looks like a matrix of distances or similarities"

_CORNER = 64  # rows and columns that are enough to tell a matrix by
_SIDE_COLUMNS = 8  # annotations stand within this many columns of either side


# Recognising a matrix


def names_its_rows(table: Table) -> bool:
    """Return whether a table's header repeats its first column, as a matrix's does."""
    if table.header is None or table.width < 3 or is_number(table.header[0]):
        return False
    labels = set(map(_comparable, table.unescaped(table.column(0))))
    n_shared = len(labels.intersection(map(_comparable, table.header[1:])))
    if n_shared < max(2, len(labels) - 1) or 2 * len(labels) < len(table.sample):
        return False
    # pandas numbers the rows and the columns of any table.
    return not counts_up(table.column(0)) or is_constant(diagonal(table.sample, 1))


def is_staircase(table: Table) -> bool:
    """Return whether each row is one cell longer than the last, or each one shorter."""
    return len(table.sample) > 2 and set(np.diff(list(map(filled_width, table.sample)))) in (
        {1},
        {-1},
    )


def could_be_matrix(values: Array) -> bool:
    """Return whether numbers look like a matrix, even if lopsided, a triangle or cut short."""
    rows, columns = values.shape
    size = min(rows, columns, _CORNER)
    if rows == columns and (looks_like_matrix(values) or is_padded_with_zeros(values)):
        return True
    if rows + 1 == columns and rows > 2 and looks_like_matrix(values[:, 1:]):
        return True  # with numbers for labels
    if size < 3 or rows > columns + 1:
        return False
    corner = values[:size, :size].astype(np.float64)
    present, own = ~np.isnan(corner), corner[0, 0]
    if any((present == shape).all() for both in triangles.shapes(size).values() for shape in both):
        return True
    if len(np.unique(corner.diagonal())) > 1 or not present.any():
        return False
    is_extreme = np.isnan(own) or own in (np.nanmin(corner), np.nanmax(corner))
    return bool(rows == columns and is_extreme) or looks_like_matrix(corner)


def _comparable(label: str) -> str:
    """Return a label without its case, or what R changes when `1 a-b` becomes `X1.a.b`."""
    label = re.sub(r"^X(?![^\W\d_])", "", unicodedata.normalize("NFKC", label))
    return re.sub(r"[\W_]", ".", label).casefold()


# Reading one


def read_matrix(table: Table) -> Matrix:
    """Return the matrix in a table."""
    label = _label_column(table)
    annotated = _annotation_columns(table, label)
    first = int(label == 1 and has_numbered_labels(table))
    numbers = sorted(set(range(first, table.width)).difference(annotated, [label]))
    if not numbers:
        raise InputError("There are labels, and no numbers beside them.")
    beside = annotated if label is None else [label, *annotated]
    values, texts = table.read(numbers, beside, ragged=True)
    rows = None if label is None else texts[label]
    columns = [table.header[index] for index in numbers] if table.header else None
    n_read, missing_rows = len(values), 0

    def describe(row: int, column: int) -> str:
        index = numbers[column] if column < len(numbers) else table.width
        return table.describe(min(max(0, row - missing_rows), n_read - 1), index)

    if rows is None and 1 in values.shape and values.any():
        if np.isnan(values).any():
            blank = divmod(int(np.isnan(values).argmax()), len(numbers))
            raise InputError(f"{describe(*blank)}, where a value is needed.")
        return Matrix(with_exact_integers(values.ravel()), "a condensed matrix")
    if rows and columns and rows[:-1] == columns[1:] != [] and rows[-1] not in columns:
        # R prints a `dist` without its blank first row and last column.
        rows = columns = [columns[0], *rows]
        values, missing_rows = triangles.bordered(values, 1, 0), 1
    elif columns and not rows and len(values) + 1 == len(columns) and np.isnan(values[-1]).any():
        # Without a label, a triangle's blank row leaves no trace.
        missing_rows = int(
            np.isnan(values[0]).sum() > 1 or len(values) == 1 == np.isnan(values[0, 1])
        )
        values = np.insert(values, 0 if missing_rows else len(values), np.nan, axis=0)
    values, form = triangles.arranged(_squared(values, rows, columns, table), describe)
    if form == triangles.SQUARE and np.isnan(values.diagonal()).any():
        table.check_widths()
    if rows and columns and not _are_in_order(rows, columns):
        values = values[:, positions_of(tuple(rows), tuple(columns), "the rows", "the header")]
    return Matrix(
        with_exact_integers(values if form == triangles.SQUARE else triangles.mirrored(values)),
        form,
        rows or (None if columns and counts_up(columns) and columns[0] == "0" else columns),
        {table.name(index): texts[index] for index in annotated},
    )


def _label_column(table: Table) -> int | None:
    if table.settings.label is not None:
        return find_column(table, table.settings.label)
    if has_numbered_labels(table):
        return 1
    if is_text(table, 0) or names_its_rows(table):
        return 0
    last = table.width - 1
    if table.header and is_text(table, last) and set(table.column(last)) <= set(table.header):
        return last
    # The labels, if there are any, are numbers.
    corner = table.header[0] if table.header else None
    shifted = diagonal(table.sample, 1)
    is_shifted = all(shifted) and is_constant(shifted) and not is_constant(diagonal(table.sample))
    is_wider = not table.is_short or len(table.sample) == table.width - 1
    is_labelled = corner == "" or (is_wider and (is_shifted or names_rows(corner or "")))
    return 0 if is_labelled and len(set(table.column(0))) == len(table.sample) else None


def _annotation_columns(table: Table, label: int | None) -> list[int]:
    """Return the columns of words that the header does not name as items."""
    if label is None or table.header is None:
        return []
    items, columns = set(table.column(label)), range(table.width)
    return [
        index
        for index in sorted({*columns[:_SIDE_COLUMNS], *columns[-_SIDE_COLUMNS:]} - {label})
        if table.header[index] not in items and word_share(table.column(index)) == 1
    ]


def _squared(
    values: Array, rows: list[str] | None, columns: list[str] | None, table: Table
) -> Array:
    """Return the numbers as a square, with any blank row or column that a triangle has left out."""
    n_rows, n_columns = values.shape
    if n_rows == n_columns:
        is_bare = not (rows or columns) and np.isnan(values[[0, -1]]).any()
        return triangles.with_diagonal(values, table.settings) if is_bare else values
    if rows and not columns and n_rows == n_columns + 1 and np.isnan(values[[0, -1]]).any():
        return np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    problem = (
        f"A matrix is square, and this has {counted(n_rows, 'row')} of "
        f"{counted(n_columns, 'number')}.{' The file may be cut short.' * (n_rows < n_columns)}"
    )
    if rows and columns and not set(rows).isdisjoint(columns):
        odd = listed(sorted(set(rows).symmetric_difference(columns)))
        raise InputError(
            f"{problem} Only the rows or only the header has {odd}." if odd else problem
        )
    spell = table.settings.spell
    raise InputError(
        f"{problem} If each row is an item's features, use {spell('kind', 'points')}; "
        f"if it is a pair, name its two columns with {spell('items')}."
    )


def _are_in_order(rows: list[str], columns: list[str]) -> bool:
    """Return whether columns stand in the rows' order: by their names, R's versions, or numbers."""
    if set(rows) == set(columns):
        return rows == columns
    if counts_up(rows) or counts_up([name.lstrip("VX") for name in columns]):
        return True
    return list(map(_comparable, rows)) == list(map(_comparable, columns))
