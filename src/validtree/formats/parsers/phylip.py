"""PHYLIP's distance matrices, and the triangles of Mash and fastANI that follow their form.

The file says neither which part of the matrix it holds nor how its names end, so each reading is
tried. A wrong one fails within a few rows, because every row must begin on a new line.
"""

import re
from collections.abc import Callable, Iterable
from itertools import islice, product

import numpy as np

from validtree.data.labels import repeated
from validtree.formats.content import FileContent
from validtree.formats.grids.cells import all_whole, is_word, to_numbers
from validtree.formats.layouts.matrices.matrix import Matrix, with_exact_integers
from validtree.formats.layouts.matrices.triangles import mirrored
from validtree.formats.settings import Settings
from validtree.formats.tables.patterns import counts_up, is_constant, is_distinct
from validtree.runtime.arrays import Floats
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted

Naming = Callable[[str], tuple[str, str]]
Span = Callable[[int, int], range]
Line = tuple[int, str]

_NAME_WIDTH, _LINES_TESTED = 10, 20
_NAMINGS: tuple[Naming, ...] = (
    lambda line: line.strip().partition("\t")[::2],
    lambda line: line.replace("\t", " ").strip().partition(" ")[::2],
    lambda line: (line[:_NAME_WIDTH], line[_NAME_WIDTH:]),
)
# The columns that a row holds, from its number and the number of items.
_SPANS: tuple[Span, ...] = (
    lambda row, n: range(n),
    lambda row, n: range(row),
    lambda row, n: range(row + 1, n),
    lambda row, n: range(row + 1),
    lambda row, n: range(row, n),
)


class _Misfit(Exception):
    """Raised when a reading fails. The one that got furthest explains best what is wrong."""

    def __init__(self, rows_read: int, message: str) -> None:
        self.rows_read, self.message = rows_read, message


def _filled(file: FileContent) -> Iterable[Line]:
    return ((at, line) for at, line in enumerate(file.lines(), 1) if not line.isspace())


def is_phylip(file: FileContent) -> bool:
    """Return whether a text has a count alone on its first line, and then names and numbers."""
    lines = [line for _, line in islice(_filled(file), _LINES_TESTED)]
    if len(lines) < 2 or not re.fullmatch(r"\s*[1-9][0-9]{0,8}\s*", lines[0]):
        return False
    count, lines, more = lines[0].strip(), lines[:3], [line.split() for line in lines[1:]]
    rows = more[:2]
    if not any(is_word(row[0]) for row in rows):
        # A bare lower triangle also begins with one number, and goes on with two and three.
        lengths = list(map(len, rows))
        return lengths[-1] > 1 and (lengths != [2, 3] or _has_names_and_diagonal(count, more))
    is_delimited = re.search(r"[,;]\s*\S*\s*$", lines[-1]) and is_word(rows[-1][-1])
    return not is_delimited and any(re.search(r"(\d|\sNA)\s*$", line) for line in lines[1:])


def _has_names_and_diagonal(count: str, rows: list[list[str]]) -> bool:
    """Return whether a lower triangle of numbers begins with labels and ends in a diagonal."""
    rows = [row for at, row in enumerate(rows) if len(row) == at + 2]  # those that do not wrap
    names, ends = [row[0] for row in rows], [row[-1] for row in rows]
    if not (all_whole(names) and is_distinct(names) and is_constant(ends)):
        return False
    is_counted = len(rows) == int(count) and not is_constant([count, *ends])
    return is_counted or counts_up(names) or not ends[0].strip("0.,")


def read_phylip(file: FileContent, settings: Settings, notes: list[str]) -> Matrix:
    """Return the matrix in a PHYLIP file."""
    (_, count), *lines = _filled(file)
    n, misfits = int(count), []
    for naming, span in product(_NAMINGS, _SPANS):
        try:
            labels, rows = _rows(lines, n, naming, span, settings)
        except _Misfit as misfit:
            misfits.append(misfit)
            continue
        values = np.full((n, n), np.nan)
        for at, row in enumerate(rows):
            values[at, span(at, n).start : span(at, n).stop] = row
        values = values if span is _SPANS[0] else mirrored(values)
        is_gapped = settings.kind == "similarities" and any(np.isnan(row).any() for row in rows)
        if is_gapped and not (values < 0).any():
            notes.append("Took NA as similarity 0, which is what fastANI means by it.")
            values[np.isnan(values) & ~np.eye(n, dtype=bool)] = 0.0
        return Matrix(with_exact_integers(values), "a PHYLIP matrix", labels)
    raise InputError(max(misfits, key=lambda misfit: misfit.rows_read).message)


def _rows(
    lines: list[Line], n: int, naming: Naming, span: Span, settings: Settings
) -> tuple[list[str], list[Floats]]:
    """Return the names and values under one reading, in which a row may wrap over several lines."""
    labels: list[str] = []
    rows: list[Floats] = []
    pending = iter(lines)
    for number, line in islice(pending, n):
        name, rest = naming(line)
        cells, wanted = rest.split(), len(span(len(rows), n))
        while len(cells) < wanted and (more := next(pending, (0, ""))[1].split()):
            if is_word(more[0]):
                break
            cells += more
        place = f"The row of {name.strip()[:40]!r} on line {number:,}"
        if len(cells) != wanted:
            message = f"{place} has {counted(len(cells), 'value')}, where {wanted:,} should be."
            raise _Misfit(len(rows), message)
        try:
            rows.append(to_numbers(cells, settings.decimal or ("," if "," in rest else ".")))
        except ValueError as error:
            message = f"{place} has {str(error)!r} as value {cells.index(str(error)) + 1:,}."
            raise _Misfit(len(rows) + 1, f"{message} That is not a number.") from None
        labels.append(name.strip())
    if len(rows) < n or next(pending, None):
        found = "more follows them" if len(rows) == n else f"the file ends after {len(rows):,}"
        raise _Misfit(len(rows), f"The first line announces {counted(n, 'row')}, and {found}.")
    if (twice := repeated(tuple(labels))) is not None:
        raise _Misfit(n, f"The label {twice!r} names two items of the matrix.")
    # A name's last word, if it is a number, can pass for a triangle's diagonal.
    if span in _SPANS[3:] and len({row[at - span(at, n).start] for at, row in enumerate(rows)}) > 1:
        raise _Misfit(n, "The triangle's diagonal is not the same for every item.")
    return labels, rows
