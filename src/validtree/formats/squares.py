"""A table as a matrix: square, a triangle or condensed, with labels on either side or none."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from validtree.data.coerce import looks_like_matrix
from validtree.formats.cells import is_number, word_share
from validtree.formats.columns import find_column, is_text
from validtree.formats.heading import diagonal, is_level, names_items, reach
from validtree.formats.sheet import Sheet
from validtree.formats.wording import counted
from validtree.runtime.arrays import Array, Bools
from validtree.runtime.errors import InputError
from validtree.runtime.labels import positions_of

Describe = Callable[[int, int], str]


@dataclass(frozen=True)
class Matrix:
    """A square, condensed or sparse matrix, and the form that it had in its file."""

    values: Any
    form: str
    labels: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)


def names_its_rows(sheet: Sheet) -> bool:
    """Whether a table's header repeats its first column, as a matrix's does."""
    if sheet.header is None or sheet.width < 3:
        return False
    labels, names = (
        set(map(_plain, sheet.clean(sheet.column(0)))),
        set(map(_plain, sheet.header[1:])),
    )
    is_measured = is_number(sheet.sample[0][0]) and is_number(sheet.header[0])
    return len(labels & names) >= max(2, len(labels) - 1) and not is_measured


def is_staircase(sheet: Sheet) -> bool:
    """Whether each row is one cell longer than the last, or each one shorter."""
    steps = set(np.diff(list(map(reach, sheet.sample))))
    return len(sheet.sample) > 2 and steps in ({1}, {-1})


def exact(values: Array) -> Array:
    """Whole numbers as integers, where they are so large that a tolerance would tie some."""
    if not (values[0] == np.floor(values[0])).all() or not 10**8 <= np.abs(values).max() <= 2**53:
        return values
    whole = values.astype(np.int64)
    return whole if (whole == values).all() else values


def could_be_matrix(values: Array) -> bool:
    """Whether numbers look like a matrix, even one that is lopsided, a triangle or cut short."""
    rows, columns = values.shape
    size = min(rows, columns, 64)
    if size < 2 or rows > columns + 1:
        return False
    if rows == columns and looks_like_matrix(values):
        return True
    corner = values[:size, :size]
    present, middle = ~np.isnan(corner), corner.diagonal()
    if any(np.array_equal(present, shape) for shape in _triangles(size).values()):
        return rows >= columns - 1
    is_level = len(np.unique(middle)) == 1
    if size == 2 or not is_level:
        return False
    is_extreme = np.isnan(middle[0]) or middle[0] in (np.nanmin(corner), np.nanmax(corner))
    stands_out = (corner == middle[0]).sum() < size * (size + 3) / 2 or np.triu(corner).sum() == 0
    return (rows == columns and is_extreme and bool(stands_out)) or looks_like_matrix(corner)


def read_matrix(sheet: Sheet) -> Matrix:
    """The matrix in a sheet."""
    label = _label_column(sheet)
    notes = _annotation_columns(sheet, label)
    numbers = sorted(set(range(sheet.width)).difference(notes, [label]))
    values, texts = sheet.read(numbers, notes if label is None else [label, *notes], ragged=True)
    rows = None if label is None else texts[label]
    columns = [sheet.header[index] for index in numbers] if sheet.header else None
    annotations = {sheet.name(index): texts[index] for index in notes}

    def describe(row: int, column: int) -> str:
        return sheet.describe(row, numbers[column] if column < len(numbers) else sheet.width)

    if rows is None and 1 in values.shape and (values.size > 1 or not np.isclose(values, 0)):
        for at in np.flatnonzero(np.isnan(values))[:1]:
            raise InputError(f"{describe(*divmod(at, len(numbers)))}, where a pair needs a value.")
        return Matrix(exact(values.ravel()), "a condensed matrix")
    if rows and columns and len(rows) == len(columns) and (padded := _bordered(rows, columns)):
        rows = columns = padded[0]
        values, shift = np.pad(values, padded[1], constant_values=np.nan), padded[1]
        return _squared(values, rows, columns, lambda r, c: describe(r - shift[0][0], c), sheet)
    matrix = _squared(_whole_square(values, rows, columns, sheet), rows, columns, describe, sheet)
    return Matrix(matrix.values, matrix.form, matrix.labels, annotations)


def _label_column(sheet: Sheet) -> int | None:
    if sheet.settings.label is not None:
        return find_column(sheet, sheet.settings.label)
    if is_text(sheet, 0) or names_its_rows(sheet):
        return 0
    if sheet.width == 1:
        return None
    corner = sheet.header[0] if sheet.header else None
    is_shifted = is_level(diagonal(sheet.sample, 1)) and not is_level(diagonal(sheet.sample))
    is_wider = not sheet.is_short or len(sheet.sample) == sheet.width - 1
    is_labelled = corner == "" or (is_wider and (is_shifted or names_items(corner or "")))
    return 0 if is_labelled and len(set(sheet.column(0))) == len(sheet.sample) else None


def _annotation_columns(sheet: Sheet, label: int | None) -> list[int]:
    """Columns of words at either side, which the header does not name as items."""
    if label is None or sheet.header is None:
        return []
    items = set(sheet.column(label))
    sides = sorted({*range(min(8, sheet.width)), *range(max(0, sheet.width - 8), sheet.width)})
    return [
        index
        for index in sides
        if index != label
        and sheet.header[index] not in items
        and word_share(sheet.column(index)) == 1
    ]


def _bordered(rows: list[str], columns: list[str]) -> tuple[list[str], Any] | None:
    """For a triangle that omits its empty row and column, all its labels and what to pad."""
    if rows[:-1] == columns[1:] and rows[-1] not in columns and len(rows) > 1:
        return [columns[0], *rows], ((1, 0), (0, 1))
    return None


def _whole_square(
    values: Array, rows: list[str] | None, columns: list[str] | None, sheet: Sheet
) -> Array:
    """Numbers padded to a square, where a triangle has left out its empty row or column."""
    n_rows, n_columns = values.shape
    is_triangle = n_rows == 1 or np.isnan(values[0, -1]) or np.isnan(values[-1]).any()
    if rows and n_columns == n_rows - 1 and (is_triangle or n_rows == 2):
        return np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    if n_rows != n_columns:
        cause = "The file may be cut short" if n_rows < n_columns else "A column may be missing"
        raise InputError(
            f"A matrix is square, and this has {counted(n_rows, 'row')} of "
            f"{counted(n_columns, 'number')}. {cause}; or, if each row is an item's features, "
            f"use {sheet.settings.spell('kind', 'points')}."
        )
    if rows or columns or n_rows == 1 or not is_triangle:
        return values
    # Nothing but its values tells whether a bare triangle has a diagonal.
    is_lower, is_upper = np.isnan(values[0, 1:]).all(), np.isnan(values[-1, :-1]).all()
    edge = values.diagonal() if is_lower or is_upper else values[:, 0]
    if np.isnan(edge).any() or not (is_lower or np.isnan(values[-1]).sum() == n_rows - 1):
        return values
    if sheet.settings.kind == "similarities" and (edge != edge[0]).any():
        raise InputError("Label the triangle's rows: it is not clear whether it has a diagonal.")
    if sheet.settings.kind == "similarities" or not edge.any():
        return values
    padding = ((1, 0), (0, 1)) if is_lower else ((0, 1), (1, 0) if is_upper else (0, 1))
    return np.pad(values, padding, constant_values=np.nan)


def _triangles(n: int) -> dict[str, Bools]:
    """Where each form of triangle has its values. The last two have their rows pushed left."""
    lower, strict = np.tri(n, dtype=bool), np.tri(n, k=-1, dtype=bool)
    return {
        "lower": lower,
        "lower without diagonal": strict,
        "upper": lower.T,
        "upper without diagonal": strict.T,
        "pushed": lower[::-1],
        "pushed without diagonal": strict[::-1],
    }


def _squared(
    values: Array, rows: list[str] | None, columns: list[str] | None, at: Describe, sheet: Sheet
) -> Matrix:
    """A full matrix, with its columns in the order of its rows."""
    form = _form(values, at) if np.isnan(values.min()) else "square"
    if form == "square with blanks":
        sheet.check_widths()
    if form.startswith("pushed"):
        pushed, values = values, np.full(values.shape, np.nan)
        values[_triangles(len(values))[form.replace("pushed", "upper")]] = pushed[~np.isnan(pushed)]
    if rows and columns and not _alike(rows, columns):
        values = values[:, positions_of(tuple(rows), tuple(columns), "the rows", "the header")]
    labels = rows or (None if columns is None or _are_placeholders(columns) else columns)
    if form.startswith("square"):
        return Matrix(exact(values), "a square matrix", labels)
    triangle = "a lower triangle" if form.startswith("lower") else "an upper triangle"
    return Matrix(exact(mirrored(values)), triangle, labels)


def mirrored(triangle: Array) -> Array:
    """A square with each blank filled from the other side."""
    return np.where(np.isnan(triangle), triangle.T, triangle)


def _form(values: Array, describe: Describe) -> str:
    """The form whose blanks are exactly the matrix's, or an error about the nearest form."""
    present = ~np.isnan(values)
    full = ~np.eye(len(values), dtype=bool) | present
    forms = {"square with blanks": full, **_triangles(len(values))}
    form = min(forms, key=lambda name: np.count_nonzero(forms[name] != present))
    if (wrong := forms[form] != present).any():
        row, column = divmod(int(wrong.argmax()), len(values))
        need = "the triangle should be blank" if present[row, column] else "a value is needed"
        raise InputError(f"{describe(row, column)}, where {need}.")
    return form


def _plain(label: str) -> str:
    """A label without what R's `make.names` changes: it turns `1 a-b` into `X1.a.b`."""
    return re.sub(r"[\W_]", ".", re.sub(r"^X(?![^\W\d_])", "", label))


def _alike(rows: list[str], columns: list[str]) -> bool:
    """Whether columns stand in the rows' order: under the same names, R's versions, or none."""
    if rows == columns or set(rows) == set(columns):
        return rows == columns
    are_numbered = _are_placeholders(columns, "[VX]?", (0, 1)) or _are_placeholders(
        rows, "", (0, 1)
    )
    return are_numbered or list(map(_plain, rows)) == list(map(_plain, columns))


def _are_placeholders(names: list[str], prefix: str = "", starts: tuple[int, ...] = (0,)) -> bool:
    numbers = [re.sub(f"^{prefix}", "", name) for name in names]
    return any(numbers == list(map(str, range(at, at + len(names)))) for at in starts)
