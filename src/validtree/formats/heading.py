"""Where a table begins: its title rows and its header, told from its first rows."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from validtree.formats.cells import MISSING_TEXTS, all_whole, is_number, is_word, word_share
from validtree.formats.grids import Row

Cells = Sequence[str]

_IDENTIFIER = re.compile(
    r"(?i:#|id|index|idx|row|no\.?|nr\.?|number|obs|item|name|sample|subject|gene|unnamed: 0"
    r"|row[ _.]?(names?|number|id)|.*[ _.](id|name)|(sample|subject|patient)id)|.*[a-z]I[dD]"
)
_PAIR_NAMES = re.compile(
    r"source target|from to|i j|u v|(.*)1 \1[2]|(.*)_a \2_b|(query|ref\w*) (query|ref\w*|subject)"
)


def names_items(name: str) -> bool:
    """Whether a column of this name identifies the rows."""
    return bool(_IDENTIFIER.fullmatch(name))


def names_pairs(names: Cells) -> bool:
    """Whether the first two of these column names are those of a pair list."""
    first_two = " ".join(names[:2]).lower()
    return bool(_PAIR_NAMES.fullmatch(first_two)) and first_two not in ("x1 x2", "v1 v2")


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


def count_titles(rows: Sequence[Row]) -> int:
    """The number of rows above the table: titles, notes and `#` comments."""
    table = [row.cells for row in rows]
    widest = max(map(reach, table[len(table) // 2 :]))

    def is_comment(cells: Cells) -> bool:
        is_item = cells[0] != "#" and cells[0][1:2] != " " and is_number(cells[reach(cells) - 1])
        return cells[0].startswith("#") and not (is_item and reach(cells) > 1)

    def is_lone(cells: Cells) -> bool:
        filled = [cell for cell in cells if cell]
        return len(filled) == 1 and not is_number(filled[0]) and reach(cells) < widest

    def is_apart(at: int) -> bool:
        cells = table[at]
        is_short = 2 * sum(map(bool, cells)) <= widest and reach(cells) < widest
        has_gap = rows[at + 1].line > rows[at].line + 1 and word_share(cells) >= 0.5
        return is_comment(cells) or is_lone(cells) or is_short or has_gap

    # Above a header, any short row is a title. Without one, only what cannot be data is.
    count = len(list(takewhile(is_apart, range(len(table) - 2))))
    for at in range(count, 0, -1):
        if is_header(table[at], table[at + 1 :]) and reach(table[at]) >= widest - 1:
            return at
    count = len(list(takewhile(lambda cells: is_comment(cells) or is_lone(cells), table[:-1])))
    if count and is_comment(table[count - 1]):
        return count - (reach(uncommented(table[count - 1], widest)) == widest > 1)
    return count - bool(count and _begins_triangle(table[count - 1 :]))


def _begins_triangle(rows: Sequence[Cells]) -> bool:
    """Whether a lone word is the first label of a lower triangle that has no diagonal."""
    grows = all(reach(cells) == at for at, cells in enumerate(rows, 1))
    return grows and not is_level([cells[reach(cells) - 1] for cells in rows[1:]])


def uncommented(cells: Cells, width: int) -> list[str]:
    """A header without the `#` that NumPy and others put before it."""
    if cells[0] == "#" and reach(cells) > width:
        return list(cells[1:])
    return [cells[0].removeprefix("# "), *cells[1:]]


def is_header(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Whether a row names the columns below it; `None` if it could be either."""
    if not below:
        return not any(map(is_number, first)) and len(first) != 2
    if reach(first) + 1 == max(map(reach, below)) and len(first) < len(below[0]):
        if _repeats_labels(first, column(below, 0)):
            return True
        if is_word(first[-1]):  # R writes no cell above its row names
            first = ["", *first]
    tested = range(min(len(first), 50))
    numeric = [at for at in tested if _holds_numbers(column(below, at))]
    if not numeric:
        return names_pairs(first) or any(map(_holds_numbers, zip(*below, strict=False)))
    words = [at for at in numeric if is_word(first[at])]
    numbers = [at for at in numeric if is_number(first[at])]
    if not numbers:
        return bool(words)
    if names_items(first[0]) or len(words) > len(numbers):
        return True
    if not is_number(first[0]) and _repeats_labels(first[1:], column(below, 0)):
        # Blanks on the diagonal make a bare matrix look just like this.
        is_blank = not first[0] and MISSING_TEXTS.issuperset(diagonal(below, 1))
        return None if is_blank and not _counts(first[1:]) else True
    if words:
        return None
    if first[0] == "" and all(column(below, 0)) and all_whole(first[1 : reach(first)]):
        return _counts(first[1:]) or not _holds_numbers(column(below, 0)) or None
    return _are_names(first, below, numeric[0])


def _are_names(first: Cells, below: Sequence[Cells], start: int) -> bool | None:
    """Whether a row of numbers names its columns, as 0, 1, 2 and years do."""
    names = first[start : reach(first)]
    if len(names) < 2 or not all_whole(names) or len(set(names)) < len(names):
        return False
    if is_level(diagonal([first, *below], start)) or list(names[1:3]) == column(below, start)[:2]:
        return False  # a matrix's first row
    if len(names) > 2 and start == 0 and is_level(diagonal(below)):
        return len(below) >= min(len(names), 8)
    if len(set(_steps(names))) > 1:
        return False
    if start == 0 and names[0] == "0" and _counts(names):
        has_integers = any(all_whole([cell]) for cells in below for cell in cells)
        return len(names) > 2 or None if not has_integers else len(names) > 4 and None
    return None if len(names) > 4 or (len(names) > 2 and 1800 < int(names[0]) < 2200) else False


def _holds_numbers(cells: Cells) -> bool:
    return any(map(is_number, cells)) and word_share(cells) <= 0.5


def _repeats_labels(names: Cells, labels: Cells) -> bool:
    """Whether column names are the row labels again, of which only the first may be known."""
    names = names[: reach(names)]
    return len(set(labels)) > 1 and all(labels) and set(labels) <= set(names)


def _steps(cells: Cells) -> list[float]:
    return [float(after) - float(before) for before, after in pairwise(cells)]


def _counts(cells: Cells) -> bool:
    return counts_up(cells[: reach(cells)])


def counts_up(cells: Cells) -> bool:
    """Whether cells read 0, 1, 2, … or 1, 2, 3, …"""
    start = int(bool(cells) and cells[0] == "1")
    return len(cells) > 1 and all(cell == str(number) for number, cell in enumerate(cells, start))
