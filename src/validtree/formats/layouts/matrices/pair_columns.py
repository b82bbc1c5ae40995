"""Whether a table is a list of pairs, and which columns hold the items and the value."""

import re
from itertools import combinations

import numpy as np

from validtree.formats.grids.cells import (
    MISSING_TEXTS,
    all_whole,
    as_integer,
    is_date,
    is_word,
    word_share,
)
from validtree.formats.layouts.columns import find_columns, has_numbered_labels, is_text
from validtree.formats.layouts.matrices.squares import names_its_rows
from validtree.formats.tables.column_names import (
    begins_with_pair,
    names_class,
    names_identifier,
    names_pair,
    value_rank,
)
from validtree.formats.tables.patterns import diagonal, is_constant, is_distinct
from validtree.formats.tables.table import Table
from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.runtime.wording import listed

LOOKS_LIKE_PAIRS = "This looks like a list of pairs and their values"

_COLUMNS_SEARCHED = 16


def looks_like_pairs(table: Table) -> bool:
    """Return whether a table that may hold points is more likely a list of pairs."""
    first, second = _default_items(table)
    n_columns = table.width - _start(table)
    if table.settings.items:
        return True
    both_repeat = not (is_distinct(first) or is_distinct(second))
    found = _other_item_columns(table) if both_repeat and table.header else None
    # Farther right, a table of points may have columns such as `type 1` and `type 2`.
    if found and found[0] < 2 and names_pair(*map(table.name, found)):
        return True
    if n_columns < 2 or not all(first + second) or first == second or names_its_rows(table):
        return False
    if _has_pair_header(table):
        return n_columns < 4 or not all_whole(first) or not _could_be_series(table)
    if re.fullmatch(r"\d+/\d+", table.sample[0][-1]) and n_columns == 5:  # Mash's shared hashes
        return True
    distinct = len(set(zip(first, second, strict=True))) / len(first)
    if distinct < 0.5 or all_whole(first + second) or not _are_alike(first, second):
        return False
    names, others = set(first), set(second)
    if all(map(is_date, names | others)):  # a start and an end
        return False
    if len(names | others) > 2 and 2 * len(names & others) >= min(len(names), len(others)):
        return True
    # With no name in common, two signs of three will do.
    return (table.header is None) + (n_columns == 3) + (len(names) == 1 < len(others)) >= 2


def could_be_pairs(values: Array) -> bool:
    """Return whether three columns could be pairs of numbered items, and their values."""
    if values.shape[1] != 3 or not (values[:100, :2] == np.floor(values[:100, :2])).all():
        return False
    items, ends = np.unique(values[:, :2], return_inverse=True)
    (first, second), n, rows = ends.reshape(-1, 2).T, len(items), len(values)
    is_complete = rows in (n * (n - 1) // 2, n * (n + 1) // 2, n * (n - 1), n * n)
    has_no_gap = items[0] in (0, 1) and items[-1] == items[0] + n - 1
    is_graph = (first != second).all() and (has_no_gap or rows > 2 * n)
    return n > 2 and (is_complete or is_graph) and len(np.unique(first * n + second)) == rows


def holds_pairs(table: Table) -> bool:
    """Return whether a table of distances or similarities is a list of pairs, and no matrix."""
    settings = table.settings
    if settings.layout or settings.items:
        return settings.layout in ("pairs", None)
    first, second = _default_items(table)
    n_rows, n_columns = len(first), table.width - _start(table)
    if (
        n_columns < 2
        or names_its_rows(table)
        or (has_numbered_labels(table) and n_columns > 3 and not _start(table))
    ):
        return False
    if _other_item_columns(table):
        return True
    if _has_pair_header(table):
        return n_rows != n_columns or not (_could_be_series(table) and _is_square(table))
    if not all_whole(first + second):
        # A table of points may begin with a name and a class.
        is_points = table.header and len(set(first).difference(second)) == n_rows and n_columns > 3
        return _are_alike(first, second) and not is_points
    if n_columns == 5 and n_rows != 5 and len(set(first)) < n_rows:  # Mash or fastANI, on numbers
        return len(set(zip(first, second, strict=True))) == n_rows and not _is_square(table)
    if n_columns > 3 or (n_rows <= n_columns and _is_square(table)):
        return False
    if n_rows in (1, n_columns):
        raise InputError(
            "These numbers could be a matrix or a list of pairs. "
            f"Say which with {settings.spell('layout', 'matrix', 'pairs')}."
        )
    return True


def item_columns(table: Table) -> list[int]:
    """Return the two columns that name the items of each pair."""
    settings = table.settings
    settings.refuse(["label"], "a list of pairs")
    if not settings.items and (others := _other_item_columns(table)):
        names = [(table.header and table.header[at]) or str(at + 1) for at in others]
        raise InputError(
            "This list of pairs does not begin with its two items. Name their columns, as in "
            f"{settings.spell('items', ','.join(names))}."
        )
    columns = find_columns(table, settings.items) or [_start(table), _start(table) + 1]
    if len(columns) != 2 or table.width < 2:
        raise InputError(
            f"A list of pairs has two columns of items, which {settings.spell('items')} can name."
        )
    return columns


def value_column(table: Table, items: list[int]) -> int | None:
    """Return the column of the pairs' values; `None` if they are bare links."""
    settings = table.settings
    if chosen := find_columns(table, settings.features):
        if len(chosen) > 1 or chosen[0] in items:
            raise InputError("A list of pairs has two columns of items, and one of values.")
        return chosen[0]
    after = [*range(items[1] + 1, table.width), *range(items[1])]
    others = [at for at in after if at not in items]
    if others and table.column(others[0])[0].startswith("{"):
        raise InputError(
            "These pairs end in NetworkX's dictionaries. Write them with write_weighted_edgelist."
        )
    numeric = [at for at in others if _may_hold_values(table, at)]
    if not numeric:
        if settings.kind == "distances":
            raise InputError(
                "These pairs have no distances. If they are links, they are similarities."
            )
        if others:
            names = listed(map(table.name, others))
            table.notes.append(f"Took each pair for a link of similarity 1, and left out {names}.")
        return None
    best: int = max(numeric, key=lambda at: value_rank(table.name(at), settings.kind))
    if len(numeric) > 1 and table.header and not value_rank(table.name(best), settings.kind):
        raise InputError(
            f"The pairs' values could be any of {listed(map(table.name, numeric))}. "
            f"Name one, as in {settings.spell('features', table.name(numeric[-1]))}."
        )
    if len(others) > 1 + (table.header is not None and table.header[0] == ""):
        table.notes.append(f"Took the values from {listed([table.name(best)])}.")
    return best


def _may_hold_values(table: Table, index: int) -> bool:
    cells, name = table.column(index), table.header[index] if table.header else None
    if name is None:
        return not is_text(table, index) or table.width == 3
    if value_rank(name, table.settings.kind) and not names_identifier(name):
        return not is_text(table, index) or table.width == 3
    is_code = (index == 0 and not name) or _names_items(name) or names_class(name)
    is_code = is_code and all_whole(as_integer(cell) for cell in cells if cell)
    return not (is_code or is_text(table, index) or MISSING_TEXTS.issuperset(cells))


def _names_items(name: str) -> bool:
    return names_identifier(name.rstrip("12"))


def _start(table: Table) -> int:
    """Return the column of each pair's first item: after row numbers, or after a value."""
    if table.width == 3:
        return int(not is_text(table, 0) and is_text(table, 1) and is_text(table, 2))
    if table.width < 3:
        return 0
    if table.header is None:
        return int(has_numbered_labels(table) and is_text(table, 2))
    has_edge_ids = names_identifier(table.header[0]) and _names_both_ends(table.header[1:])
    return int(table.header[0] == "" or has_edge_ids)


def _names_both_ends(names: list[str]) -> bool:
    """Return whether the first two names are a pair's, such as `from` and `to`, without digits."""
    return begins_with_pair(names) and not names[0][-1].isdigit()


def _could_be_series(table: Table) -> bool:
    """Return whether a header such as `x1,x2,y` could name features as well as a pair's items."""
    names = (table.header or [])[_start(table) :]
    return names[0].lower() not in ("source", "from", "src")


def _default_items(table: Table) -> tuple[list[str], list[str]]:
    start = _start(table)
    first, second = (list(map(as_integer, table.column(at))) for at in (start, start + 1))
    return first, second


def _has_pair_header(table: Table) -> bool:
    names = (table.header or [])[_start(table) :]
    return begins_with_pair(names) and _are_alike(*_default_items(table))


def _other_item_columns(table: Table) -> tuple[int, int] | None:
    """Return two columns that seem to hold a pair's items, where the first two do not."""
    first, second = _default_items(table)
    if table.width < 4 or (_has_pair_header(table) and first != second):
        return None
    if first != second and any(map(is_word, set(first) & set(second))):
        return None
    names = table.header or [""] * table.width
    has_ids = not _names_items(names[-1].rstrip("0123456789"))  # or all are a matrix's items
    columns = {
        at: table.column(at)
        for at in range(min(table.width, _COLUMNS_SEARCHED))
        if is_text(table, at)
        or (has_ids and _names_items(names[at]) and all_whole(table.column(at)))
    }

    def merit(pair: tuple[int, int]) -> tuple[bool, int, int]:
        ones, others = (columns[at] for at in pair)
        if ones == others or len({*ones, *others}) < 3:
            return False, 0, 0
        is_named = names_pair(*(names[at] for at in pair))
        n_shared = sum(map(is_word, set(ones) & set(others)))
        return is_named, len({*ones, *others}) * (is_named or n_shared > 0), n_shared

    best = max(combinations(columns, 2), key=merit, default=None)
    return best if best is not None and merit(best)[1] else None


def _are_alike(first: list[str], second: list[str]) -> bool:
    """Return whether two columns are both whole numbers or both words, or share a word."""
    are_words = min(word_share(first), word_share(second)) > 0.5
    return are_words or all_whole(first + second) or any(map(is_word, set(first) & set(second)))


def _is_square(table: Table) -> bool:
    """Return whether a small table has the constant diagonal, or the symmetry, of a matrix."""
    rows = table.sample
    is_symmetric = [table.column(index) for index in range(table.width)] == rows
    return is_symmetric or is_constant(diagonal(rows)) or is_constant(diagonal(rows, 1))
