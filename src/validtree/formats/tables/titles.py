"""The rows above and below a table: titles, comments and footnotes."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from statistics import median_low

from validtree.formats.grids.cells import MISSING_TEXTS, is_number, is_word, word_share
from validtree.formats.grids.grid import Row
from validtree.formats.tables.header_inference import COLUMNS_TESTED, is_header, uncommented
from validtree.formats.tables.patterns import Cells, column, counts_up, filled_width, is_constant

_FOOTNOTE_START = re.compile(r"[#*`†‡©(\[]|[^:]*:(\s|$)|(notes?|sources?|legend|end)$", re.I)
_CREDIT = re.compile(r"(notes?|sources?):", re.I)


def count_titles(rows: Sequence[Row], kind: str | None) -> int:
    """Return the number of rows above the table: titles, notes and `#` comments."""
    table = [row.cells for row in rows]
    data = [cells for cells in table if not _is_comment(cells) and _is_mostly_numbers(cells)]
    widest = max(map(filled_width, list(filter(_has_numbers, data)) or table))
    # Among categories, only the rows with gaps may be mostly numbers.
    widest = max(widest, median_low(map(filled_width, table[len(table) // 2 :])))

    def has_gap_below(at: int) -> bool:
        return rows[at + 1].line > rows[at].line + 1

    def is_title(at: int) -> bool:
        """Return whether a row can be neither data nor a header, which R writes one cell short."""
        filled = [cell for cell in table[at] if cell]
        room = widest - filled_width(table[at]) + (len(filled) == 1 or has_gap_below(at))
        is_text = room > 1 and all(map(is_word, filled)) and (len(filled) == 1 or all(table[at]))
        return is_text or _is_comment(table[at])

    def could_be_title(at: int) -> bool:
        cells = table[at]
        is_short = 2 * sum(map(bool, cells)) <= widest and filled_width(cells) < widest
        stands_apart = has_gap_below(at) or len(cells) != widest or widest == 1
        return is_title(at) or is_short or (word_share(cells) >= 0.5 and stands_apart)

    # Above a header, more can pass for a title than above bare numbers.
    for at in range(len(list(takewhile(could_be_title, range(len(table) - 2)))), 0, -1):
        if is_header(table[at], table[at + 1 :]) and filled_width(table[at]) >= widest - 1:
            return at
    count = len(list(takewhile(is_title, range(len(table) - 1))))
    if count and _is_comment(table[count - 1]):
        return count - (filled_width(uncommented(table[count - 1], widest)) == widest > 1)
    return count - bool(count and _begins_table(table[count - 1 :], kind))


def _is_mostly_numbers(cells: Cells) -> bool:
    return word_share(cells[1:COLUMNS_TESTED]) < 0.5


def _is_comment(cells: Cells) -> bool:
    width = filled_width(cells)
    is_item = cells[0] != "#" and cells[0][1:2] != " " and is_number(cells[width - 1])
    return cells[0].startswith("#") and not (is_item and width > 1)


def _begins_table(rows: Sequence[Cells], kind: str | None) -> bool:
    """Return whether a lone word heads R's table of one column, or labels a triangle's top row."""
    if len(rows[0]) == 1 and len(rows[1]) == 2 and counts_up(column(rows[1:], 0)):
        return True
    ends = [cells[filled_width(cells) - 1] for cells in rows[1:]]
    has_diagonal = is_constant(ends) and (kind != "distances" or not ends[0].strip("0.,"))
    return all(filled_width(cells) == at for at, cells in enumerate(rows, 1)) and not has_diagonal


def footnotes(first_rows: Sequence[Row], last_rows: Sequence[Row]) -> Sequence[Row]:
    """Return those of a grid's last rows that stand below the table.

    A footnote lacks the numbers that the table's rows have, and does not begin as they do. So an
    item whose values are missing is no footnote, and nor is the bare label that ends a triangle.
    Where items too may lack numbers, as in a survey, a footnote must stand apart or be ragged.
    """
    places = [at for at, row in enumerate(first_rows) if _has_numbers(row.cells)]
    if len(rows := [first_rows[at].cells for at in places]) < 2:
        return _credits(last_rows)
    are_numbers_optional = len(places) <= places[-1] - places[0]
    labels = {_first_text(cells) for cells in rows[:-1]}
    labels.update(cell for row in first_rows[:1] for cell in row.cells)  # a matrix's header
    most_words = max(len(label.split()) for label in labels)
    is_marked = any(_FOOTNOTE_START.match(_first_text(cells)) for cells in rows[1:-1] or rows[:1])
    is_triangle = filled_width(rows[0]) > filled_width(rows[1]) and len(rows[1]) > 1

    def starts_footnote(cells: Cells) -> bool:
        return not is_marked and bool(_FOOTNOTE_START.match(_first_text(cells)))

    def is_outside(cells: Cells) -> bool:
        if not _has_numbers(cells):
            return True
        # The delimiter may split a year from its sentence.
        is_ragged = len(cells) != len(rows[-2]) or not _is_mostly_numbers(cells)
        return starts_footnote(cells) and is_ragged and not is_triangle

    count = len(list(takewhile(is_outside, (row.cells for row in reversed(last_rows)))))
    for at in range(max(1, len(last_rows) - count), len(last_rows)):
        row, text = last_rows[at], _first_text(last_rows[at].cells)
        is_alone = sum(map(bool, row.cells)) == 1
        has_gap = row.line > last_rows[at - 1].line + 1
        is_sentence = len(text.split()) > most_words + 1 or (has_gap and is_alone)
        is_item = text in labels or any(cell in MISSING_TEXTS for cell in row.cells if cell)
        is_item = is_item or (
            are_numbers_optional and not has_gap and len(row.cells) == len(rows[-2])
        )
        if not is_item and (starts_footnote(row.cells) or (is_sentence and not is_triangle)):
            return last_rows[at:]
    return _credits(last_rows)


def _credits(last_rows: Sequence[Row]) -> Sequence[Row]:
    """Return the lone cells below a wider table, from one that begins `Source:` or `Note:`."""
    lone = list(takewhile(lambda row: sum(map(bool, row.cells)) == 1, reversed(last_rows)))
    if len(lone) == len(last_rows):
        return []
    return list(dropwhile(lambda row: not _CREDIT.match(_first_text(row.cells)), reversed(lone)))


def _has_numbers(cells: Cells) -> bool:
    return any(map(is_number, filter(None, cells)))


def _first_text(cells: Cells) -> str:
    return next(filter(None, cells))
