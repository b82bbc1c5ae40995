"""What a cell's text means: a number, a missing value, or text."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import numpy as np

from validtree.runtime.arrays import Floats

_DASHES = {"-", "–", "—"}
MISSING_TEXTS = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "None"}
    | {".", "?", "*", *_DASHES}
)
TRUTHS = {"true": 1.0, "false": 0.0}


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    """Return a pattern for numbers with this decimal mark; the other may separate thousands."""
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    return re.compile(
        rf"([-+]?)(?:[$€£] ?)?({digits}|inf|infinity) ?([%$€£]?)", re.IGNORECASE | re.ASCII
    )


_OTHER_MARK = {".": ",", ",": "."}
_NUMBERS = {mark: _number_pattern(mark, other) for mark, other in _OTHER_MARK.items()}
_WHOLE = re.compile(r"[-+]?[0-9]+")
_FLOAT = re.compile(r"-?[0-9]+[.,](0+|[0-9]+[eE][-+][0-9]{2})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[-+:.\dZ]+)?", re.ASCII)
_FORMULA_STARTS = "' =+-@\t\r"
FORMULA = re.compile(r"'* *[=+\-@\t\r]")


def match_number(cell: str, mark: str) -> re.Match[str] | None:
    """Return a number's sign, digits and unit, if a cell is one with this decimal mark."""
    if not cell.isascii():  # no-break spaces, full-width digits and the typographic minus
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return _NUMBERS[mark].fullmatch(cell)


def is_number(cell: str) -> bool:
    """Return whether a cell is a number, with either decimal mark."""
    return bool(match_number(cell, ".") or match_number(cell, ","))


def is_word(cell: str) -> bool:
    """Return whether a cell is neither a number nor missing."""
    return cell not in MISSING_TEXTS and not is_number(cell)


def missing_answers(cells: Collection[str]) -> frozenset[str]:
    """Return the texts that are missing among these categories. Beside `+`, a dash is an answer."""
    return MISSING_TEXTS - {"None"} - (_DASHES if "+" in cells else set())


def is_date(cell: str) -> bool:
    """Return whether a cell is a date, perhaps with a time, as ISO 8601 writes it."""
    return bool(_DATE.fullmatch(cell))


def all_whole(cells: Iterable[str]) -> bool:
    """Return whether every cell is an integer, in plain digits."""
    return all(map(_WHOLE.fullmatch, cells))


def as_integer(cell: str) -> str:
    """Return a whole number such as `3.0` or `3.000e+00` in plain digits, and other cells as is."""
    if _FLOAT.fullmatch(cell) and (value := float(cell.replace(",", "."))).is_integer():
        return str(int(value))
    return cell


def word_share(cells: Iterable[str]) -> float:
    """Return the share of words among the cells that are not missing."""
    filled = [cell for cell in cells if cell not in MISSING_TEXTS]
    return 1 - sum(map(is_number, filled)) / len(filled) if filled else 0.0


def to_number(cell: str, mark: str) -> float:
    """Return a cell's value, or NaN if it is missing. Raise `ValueError` if it is no number."""
    if cell in MISSING_TEXTS:
        return np.nan
    if found := match_number(cell, mark):
        sign, digits, unit = found.groups()
        digits = re.sub(f"[{_OTHER_MARK[mark]} '’]", "", digits).replace(mark, ".")
        return float(sign + digits) / (100 if unit == "%" else 1)
    if cell.lower() in TRUTHS:
        return TRUTHS[cell.lower()]
    raise ValueError(cell)


def any_number(cell: str) -> float:
    """Return a number's value before the decimal mark is known: with a point, if that fits."""
    return to_number(cell, "." if match_number(cell, ".") else ",")


def to_numbers(cells: Sequence[str], mark: str) -> Floats:
    """Return `to_number` of many cells, quickly where all are plain."""
    together = "".join(cells)
    if "_" not in together and _OTHER_MARK[mark] not in together:  # `float` allows 1_000
        with suppress(ValueError):
            plain = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
            return np.array([np.nan if cell in MISSING_TEXTS else float(cell) for cell in plain])
    return np.array([to_number(cell, mark) for cell in cells])


def as_seen(label: str) -> str:
    """Return one spelling for labels that no reader could tell apart."""
    return unicodedata.normalize("NFC", label).replace("\N{NO-BREAK SPACE}", " ")


def escape_formulas(texts: Iterable[str]) -> list[str]:
    """Put an apostrophe before each text that a spreadsheet would run, or that looks escaped."""
    return [f"'{x}" if x[:1] in _FORMULA_STARTS and FORMULA.match(x) else x for x in texts]


def unescape_formula(text: str) -> str:
    """Undo `escape_formulas`."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
