"""Answers that differ only in how they were typed, such as `red`, `Red` and `red.`."""

import unicodedata

ANY_SPELLING = "validtree_any_spelling"
"""The key of a frame's `attrs` under which the reader names the columns that hold such answers."""


def plain_spelling(answer: str) -> str:
    """Return what all spellings of an answer have in common.

    In short codes, such as the genotypes `Aa` and `aa`, case may have a meaning.
    """
    plain = unicodedata.normalize("NFKC", answer).rstrip(".")
    is_word = len(plain) > 2 and plain[1:] in (plain[1:].lower(), plain[1:].upper())
    return plain.casefold() if is_word else answer
