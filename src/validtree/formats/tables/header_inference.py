"""Whether a table's first rows are a header, and the names that they give its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from validtree.formats.grids.cells import (
    MISSING_TEXTS,
    TRUTHS,
    all_whole,
    any_number,
    is_number,
    is_word,
    word_share,
)
from validtree.formats.tables.column_names import begins_with_pair, names_axis, names_rows
from validtree.formats.tables.patterns import (
    Cells,
    column,
    counts_up,
    diagonal,
    filled_width,
    is_constant,
    is_distinct,
)

COLUMNS_TESTED, _ROWS_TESTED = 50, 10
_FEWEST_ROWS_OF_MANY = 8  # of a wide table, about this many are seen
_SHORTEST_SERIES = 8  # fewer numbers may be in order by chance
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_BRACKETED = re.compile(r"[(\[].*[)\]]")


def names_of_columns(header: Cells, below: Sequence[Cells]) -> list[str]:
    """Return a name for each column. R writes none above its row names."""
    width = max(map(filled_width, below), default=len(header))
    names = uncommented(header, width)
    labels, lengths = column(below, 0), [len(cells) for cells in below]
    is_even = lengths in ([width] * len(below), list(range(2, width + 1)))
    has_names = (
        word_share(labels) > 0
        or (all_whole(labels) and is_distinct(labels))
        or labels == names[: len(labels)]
    )
    return ["", *names] if len(names) + 1 == width and is_even and has_names else names


def uncommented(cells: Cells, width: int) -> list[str]:
    """Return a header without the `#` that NumPy and others put before it."""
    if cells[0] == "#" and filled_width(cells) > width:
        return list(cells[1:])
    return [cells[0].removeprefix("# "), *cells[1:]]


def is_header(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Return whether a row names the columns below it; `None` if it could be either."""
    if not below:
        return not any(map(is_number, first)) and len(first) != 2
    width = max(map(filled_width, below))
    if len(first) + 1 == width and len(below) > 1:  # R writes no cell above its row names
        if _repeats_labels(first, column(below, 0)):
            return True
        first = ["", *first] if is_word(first[-1]) else first
    first = [*first, *[""] * (width - len(first))]
    numeric = [at for at in range(min(width, COLUMNS_TESTED)) if _holds_numbers(column(below, at))]
    if not numeric:
        last = filled_width(below[0]) - 1
        heads_truths = below[0][last].lower() in TRUTHS and first[last].lower() not in TRUTHS
        return begins_with_pair(first) or heads_truths or width > COLUMNS_TESTED
    words = sum(is_word(first[at]) for at in numeric)
    numbers = sum(is_number(first[at]) for at in numeric)
    if not numbers:
        has_row_names = not first[0] and all(first[1:width]) and counts_up(column(below, 0))
        return words > 0 or (has_row_names and numeric == [0] and width > 2)
    if words > numbers or (names_rows(first[0]) and first[0] not in column(below, 0)):
        return True
    if not is_number(first[0]) and _repeats_labels(first[1:], column(below, 0)):
        return _heads_matrix(first, below)
    names = first[numeric[0] : filled_width(first)]
    if first[0] == "" and numeric[0] > 0 and all(column(below, 0)) and is_distinct(names):
        return True  # it alone has no label
    if words:
        return None
    if first[0] == "" and all(column(below, 0)) and all_whole(filter(None, names)):
        return counts_up(first[1 : filled_width(first)]) or numeric[0] > 0 or None
    if _stands_over_matrix(first, below):
        return True
    if is_constant(diagonal([first, *below], is_word(first[0]))):
        return False  # it is a matrix's first row
    return _are_names(names, [cells[numeric[0] :] for cells in below])


def is_from_qualtrics(rows: Sequence[Cells]) -> bool:
    """Return whether a header is followed by a row of questions and one of Qualtrics' own ids."""
    return len(rows) > 2 and rows[2][0].startswith('{"ImportId"')


def heads_categories(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Return whether a row names columns of words; `None` if it could be either.

    Names are seldom among their columns' values, and so stand alone more often than answers do.
    """
    if not all(map(is_word, filter(None, first))):
        return False
    columns = [column([first, *below], at) for at in range(min(len(first), COLUMNS_TESTED))]
    counts = list(map(Counter, columns))
    own, *others = (
        sum(count[cell] == 1 for count, cell in zip(counts, cells, strict=True))
        for cells in zip(*columns, strict=True)
    )
    if 2 * (len(columns) - own) < max(1, len(columns) - 1):
        return True
    most = max(others, default=0)
    if own <= most or not is_distinct(first):
        return False
    return own > 2 * most + 1 or None


def _stands_over_matrix(first: Cells, below: Sequence[Cells]) -> bool:
    """Return whether distinct whole numbers have a whole matrix below them."""
    n = filled_width(first)
    is_square = len(below) == n or _FEWEST_ROWS_OF_MANY <= len(below) < n - 1
    are_names = n > 2 and all_whole(first[:n]) and is_distinct(first[:n])
    return is_square and are_names and all(below[0][:n]) and is_constant(diagonal(below))


def _heads_matrix(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Return whether a row that repeats the first column is a header; `None` if in doubt."""
    # A bare matrix with blanks on its diagonal repeats its first column too.
    has_blanks = not first[0] and MISSING_TEXTS.issuperset(diagonal(below, 1))
    if (
        not has_blanks
        or sum(map(bool, below[0])) < filled_width(first) - 1
        or not all(below[-1][:2])
    ):
        return True
    names = first[1 : filled_width(first)]
    return counts_up(names) or (None if all_whole(names) else False)


def _are_names(first: Cells, below: Sequence[Cells]) -> bool | None:
    """Return whether a row of numbers names the numbers below it, as 0, 1, 2 and years do."""
    if len(first) < 2 or not is_distinct(first):
        return False
    if list(first[1:3]) == column(below, 0)[:2]:
        return False  # it is a symmetric matrix's first row
    if _is_lone_series(list(filter(is_number, first)), below):
        return None
    if not all_whole(first):
        return False
    if counts_up(first) and first[0] == "0" and not any(all_whole(cells[:1]) for cells in below):
        return len(first) > 2 or None  # pandas' default names, over fractions
    n_tested = COLUMNS_TESTED if len(first) > 4 else 2  # a numbered pair's value may be whole
    has_fractions = (not all_whole(filter(is_number, cells[:n_tested])) for cells in below)
    if len(first) > 2 and len(below) > 4 and all(has_fractions):  # as doses or samples' numbers
        return None
    are_years = len(first) > 2 and _YEAR.fullmatch(first[0])
    return None if _steps_evenly(first) and (are_years or len(first) > 4) else False


def _is_lone_series(first: Cells, below: Sequence[Cells]) -> bool:
    """Return whether a row is a run of years or wavelengths, and those below it are not."""
    if len(first) < 2 or counts_up(first) or not _is_monotone(first):
        return False
    if all(map(_YEAR.fullmatch, first)):
        years = [bool(_YEAR.fullmatch(x)) for cells in below for x in cells[:COLUMNS_TESTED]]
        return 2 * sum(years) < len(years)
    return len(first) >= _SHORTEST_SERIES and 2 * sum(map(_is_monotone, below)) < len(below)


def _is_monotone(cells: Cells) -> bool:
    values = [any_number(cell) for cell in cells[:COLUMNS_TESTED] if is_number(cell)]
    return sorted(values) in (values, values[::-1])


def _holds_numbers(cells: Cells) -> bool:
    return any(map(is_number, cells)) and word_share(cells) <= 0.5


def _repeats_labels(names: Cells, labels: Cells) -> bool:
    """Return whether the column names include the first rows' labels, which are no mere classes."""
    are_labels = len(set(labels)) > 1 and 2 * len(set(labels)) > len(labels)
    return are_labels and all(labels) and set(labels) <= set(names)


def continues_header(names: Cells, second: Cells, below: Sequence[Cells]) -> bool:
    """Return whether the row below a header is a second row of names, units or years."""
    tested = range(min(len(second), COLUMNS_TESTED))
    numeric = [at for at in tested if _holds_numbers(column(below[:_ROWS_TESTED], at))]
    cells = [second[at] for at in numeric if second[at] not in MISSING_TEXTS]
    begins_as_item = is_word(second[0]) and second[0] in column(below, 0)
    if begins_as_item or not word_share(names[1:COLUMNS_TESTED]):
        return False
    if not cells:  # dashes for no units, in a row that lacks the label which the others have
        is_labelled = all(column(below, 0)) and word_share(column(below, 0)) > 0.5
        return is_labelled and {"", "-"}.issuperset(second) and not second[0]
    has_labels = numeric[0] > 0 and all(column(below, 0))
    has_no_label = has_labels and second[0] in ("", "-", names[0])
    is_axis = names_axis(second[0]) and not any(map(names_axis, column(below, 0)))
    above = [column([names], at)[0] for at in numeric]
    has_groups = not (all(above) and is_distinct(above))  # one name stands over several columns
    if word_share(cells) == 1:
        is_named = has_no_label or is_axis or names_rows(second[0]) or not has_labels
        is_named = is_named or begins_with_pair(second)
        are_words = not TRUTHS.keys() & set(map(str.lower, cells))
        is_filled = len(cells) > 1 or numeric[0] > 0
        return are_words and is_filled and (is_named or all(map(_BRACKETED.fullmatch, cells)))
    if not all_whole(cells):
        return False
    if all(map(_YEAR.fullmatch, cells)):
        others = (cell for at in numeric for cell in column(below, at))
        is_series = len(cells) > 1 and (has_groups or _steps_evenly(cells))
        return is_axis or (is_series and not any(map(_YEAR.fullmatch, others)))
    is_series = has_groups or (len(cells) > 2 and list(cells) == sorted({*cells}, key=float))
    return (is_axis and is_series) or (has_no_label and has_groups)


def joined_names(upper: Cells, lower: Cells) -> list[str]:
    """Return one name for each column of a header of two rows, whose upper cells may be merged."""
    width = max(len(upper), len(lower))
    upper, lower = ([*cells, *[""] * (width - len(cells))] for cells in (upper, lower))
    if all(upper[1:]) and is_distinct(upper):
        return list(upper)
    spread = list(upper)
    for at in range(1, width):
        spread[at] = upper[at] or spread[at - 1]
    return [
        f"{group} {part}".strip() if part and at else own or part
        for at, (own, group, part) in enumerate(zip(upper, spread, lower, strict=True))
    ]


def _steps_evenly(cells: Cells) -> bool:
    return len({float(after) - float(before) for before, after in pairwise(cells)}) == 1
