"""Counts and names, as messages give them."""

from collections.abc import Iterable

_MOST_NAMES, _LONGEST_NAME = 6, 40


def counted(number: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" and "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """Return the first few names, in quotes and with control codes spelled out."""
    names = list(names)
    shown = ", ".join(repr(name[:_LONGEST_NAME]) for name in names[:_MOST_NAMES])
    return shown if len(names) <= _MOST_NAMES else f"{shown} and {len(names) - _MOST_NAMES:,} more"
