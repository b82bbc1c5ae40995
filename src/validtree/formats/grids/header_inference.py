"""Where a table begins: its title rows and its header, told from its first rows."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from validtree.formats.grids.cells import (
    MISSING_TEXTS,
    TRUTHS,
    all_whole,
    is_number,
    is_word,
    word_share,
)
from validtree.formats.grids.grid import Row

Cells = Sequence[str]

_COLUMNS_TESTED = 50
_FEWEST_ROWS_OF_MANY = 8  # of a wide table, about this many are seen
_IDENTIFIER = re.compile(
    r"(?i:#|id|index|idx|row|no\.?|nr\.?|number|obs|item|name|sample|subject|gene|unnamed: 0"
    r"|row[ _.]?(names?|number|id)|.*[ _.](id|name)"
    r"|(sample|subject|patient)id|respondent|participant|patient)|.*[a-z]I[dD]"
)
_PAIR_NAMES = re.compile(
    r"source target|from to|i j|u v|(\D+)1 \1[2]|(.*)_a \2_b|(query|ref\w*) (query|ref\w*|subject)"
)


def names_items(name: str) -> bool:
    """Whether a column of this name identifies the rows."""
    return bool(_IDENTIFIER.fullmatch(name))


def names_pairs(names: Cells) -> bool:
    """Whether the first two of these column names are those of a pair list."""
    goes_on = len(names) > 2 and names[2] == f"{names[1][:-1]}3"
    return bool(_PAIR_NAMES.fullmatch(" ".join(names[:2]).lower())) and not goes_on


def reach(cells: Cells) -> int:
    """The number of cells up to the last one that is filled."""
    return next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)


def column(rows: Sequence[Cells], index: int) -> list[str]:
    """A column's cells; blank in rows that are too short."""
    return [cells[index] if index < len(cells) else "" for cells in rows]


def diagonal(rows: Sequence[Cells], offset: int = 0) -> list[str]:
    """The cells that stand `offset` to the right of the diagonal, as far as it goes."""
    width = max(map(len, rows))
    return [column([cells], at)[0] for at, cells in enumerate(rows, offset) if at < width]


def is_level(cells: Cells) -> bool:
    """Whether there are several cells and all are alike, as on a matrix's diagonal."""
    return len(cells) > 1 and len({re.sub(r"[.,]0*$", "", cell) for cell in cells}) == 1


def count_titles(rows: Sequence[Row], kind: str | None) -> int:
    """The number of rows above the table: titles, notes and `#` comments."""
    table = [row.cells for row in rows]
    data = [cells for cells in table if not _is_comment(cells) and _is_mostly_numbers(cells)]
    widest = max(map(reach, data or table))

    def has_gap(at: int) -> bool:
        return rows[at + 1].line > rows[at].line + 1

    def is_no_row(at: int) -> bool:
        """Whether a row can be neither data nor a header, which R writes one cell short."""
        filled = [cell for cell in table[at] if cell]
        room = widest - reach(table[at]) + (len(filled) == 1 or has_gap(at))
        is_title = room > 1 and all(map(is_word, filled)) and (len(filled) == 1 or all(table[at]))
        return is_title or _is_comment(table[at])

    def could_be_title(at: int) -> bool:
        cells = table[at]
        is_short = 2 * sum(map(bool, cells)) <= widest and reach(cells) < widest
        is_prose = word_share(cells) >= 0.5 and (has_gap(at) or len(cells) != widest or widest == 1)
        return is_no_row(at) or is_short or is_prose

    # Above a header, more can pass for a title than above bare numbers.
    for at in range(len(list(takewhile(could_be_title, range(len(table) - 2)))), 0, -1):
        if is_header(table[at], table[at + 1 :]) and reach(table[at]) >= widest - 1:
            return at
    count = len(list(takewhile(is_no_row, range(len(table) - 1))))
    if count and _is_comment(table[count - 1]):
        return count - (reach(_uncommented(table[count - 1], widest)) == widest > 1)
    return count - bool(count and _begins_table(table[count - 1 :], kind))


def _is_mostly_numbers(cells: Cells) -> bool:
    return word_share(cells[1:_COLUMNS_TESTED]) < 0.5


def _is_comment(cells: Cells) -> bool:
    is_item = cells[0] != "#" and cells[0][1:2] != " " and is_number(cells[reach(cells) - 1])
    return cells[0].startswith("#") and not (is_item and reach(cells) > 1)


def _begins_table(rows: Sequence[Cells], kind: str | None) -> bool:
    """Whether a lone word heads R's table of one column, or labels a triangle's empty first row."""
    if len(rows[0]) == 1 and len(rows[1]) == 2 and counts_up(column(rows[1:], 0)):
        return True
    ends = [cells[reach(cells) - 1] for cells in rows[1:]]
    has_diagonal = is_level(ends) and (kind != "distances" or not ends[0].strip("0.,"))
    return all(reach(cells) == at for at, cells in enumerate(rows, 1)) and not has_diagonal


def column_names(header: Cells, below: Sequence[Cells]) -> list[str]:
    """A name for each column. R writes none above its row names, words or rising numbers."""
    width = max(map(reach, below), default=len(header))
    names = _uncommented(header, width)
    labels, lengths = column(below, 0), [len(cells) for cells in below]
    is_even = lengths in ([width] * len(below), list(range(2, width + 1)))
    has_names = (
        word_share(labels) > 0
        or (all_whole(labels) and labels == sorted({*labels}, key=float))
        or labels == names[: len(labels)]
    )
    return ["", *names] if len(names) + 1 == width and is_even and has_names else names


def _uncommented(cells: Cells, width: int) -> list[str]:
    """A header without the `#` that NumPy and others put before it."""
    if cells[0] == "#" and reach(cells) > width:
        return list(cells[1:])
    return [cells[0].removeprefix("# "), *cells[1:]]


def is_header(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Whether a row names the columns below it; `None` if it could be either."""
    if not below:
        return not any(map(is_number, first)) and len(first) != 2
    width = max(map(reach, below))
    if len(first) + 1 == width and len(below) > 1:  # R writes no cell above its row names
        if _repeats_labels(first, column(below, 0)):
            return True
        first = ["", *first] if is_word(first[-1]) else first
    first = [*first, *[""] * (width - len(first))]
    numeric = [at for at in range(min(width, _COLUMNS_TESTED)) if _holds_numbers(column(below, at))]
    if not numeric:
        last = reach(below[0]) - 1
        heads_truths = below[0][last].lower() in TRUTHS and first[last].lower() not in TRUTHS
        return names_pairs(first) or heads_truths or width > _COLUMNS_TESTED
    words = sum(is_word(first[at]) for at in numeric)
    numbers = sum(is_number(first[at]) for at in numeric)
    if not numbers:
        return words > 0
    if names_items(first[0]) or words > numbers:
        return True
    if not is_number(first[0]) and _repeats_labels(first[1:], column(below, 0)):
        return _heads_matrix(first, below)
    if words:
        return None
    names = first[numeric[0] : reach(first)]
    if first[0] == "" and all(column(below, 0)) and all_whole(filter(None, names)):
        return counts_up(first[1 : reach(first)]) or numeric[0] > 0 or None
    if _stands_over_matrix(first, below):
        return True
    if is_level(diagonal([first, *below], is_word(first[0]))):
        return False  # it is a matrix's first row
    return _are_names(names, [cells[numeric[0] :] for cells in below])


def _stands_over_matrix(first: Cells, below: Sequence[Cells]) -> bool:
    """Whether distinct whole numbers have a whole matrix below them."""
    n = reach(first)
    is_square = len(below) == n or _FEWEST_ROWS_OF_MANY <= len(below) < n - 1
    are_names = n > 2 and all_whole(first[:n]) and len(set(first[:n])) == n
    return is_square and are_names and all(below[0][:n]) and is_level(diagonal(below))


def _heads_matrix(first: Cells, below: Sequence[Cells]) -> bool | None:
    """A bare matrix with blanks on its diagonal also repeats its first column in its first row."""
    has_blanks = not first[0] and MISSING_TEXTS.issuperset(diagonal(below, 1))
    if not has_blanks or sum(map(bool, below[0])) < reach(first) - 1 or not all(below[-1][:2]):
        return True
    names = first[1 : reach(first)]
    return counts_up(names) or (None if all_whole(names) else False)


def _are_names(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Whether a row of numbers names the numbers below it, as 0, 1, 2 and years do."""
    if len(first) < 2 or not all_whole(first) or len(set(first)) < len(first):
        return False
    if list(first[1:3]) == column(below, 0)[:2]:
        return False  # it is a symmetric matrix's first row
    if len({float(after) - float(before) for before, after in pairwise(first)}) > 1:
        return False
    if counts_up(first) and first[0] == "0" and not any(all_whole(cells[:1]) for cells in below):
        return len(first) > 2 or None  # pandas' default names, over fractions
    are_years = len(first) > 2 and 1800 < float(first[0]) < 2200
    return None if are_years or len(first) > 4 else False


def _holds_numbers(cells: Cells) -> bool:
    return any(map(is_number, cells)) and word_share(cells) <= 0.5


def _repeats_labels(names: Cells, labels: Cells) -> bool:
    """Whether column names are the row labels again, of which only the first may be known."""
    return len(set(labels)) > 1 and all(labels) and set(labels) <= set(names)


def counts_up(cells: Cells) -> bool:
    """Whether cells read 0, 1, 2, … or 1, 2, 3, …"""
    start = int(bool(cells) and cells[0] == "1")
    return len(cells) > 1 and all(cell == str(number) for number, cell in enumerate(cells, start))
