"""Answers that differ only in how they were typed, such as `red`, `Red` and `red.`."""

import re
import unicodedata

ANY_SPELLING = "validtree_any_spelling"
"""The key of a frame's `attrs` under which the reader names the columns that hold such answers."""


def plain_spelling(answer: str) -> str:
    """Return what all spellings of an answer have in common.

    In short codes, such as the genotypes `Aa` and `aa`, case may have a meaning.
    """
    plain = unicodedata.normalize("NFKC", answer).replace("’", "'").rstrip(".")
    is_text = _are_words([plain]) or _are_words(re.findall(r"\w+", plain))
    return plain.casefold() if is_text else answer


def _are_words(parts: list[str]) -> bool:
    """Return whether each part has one case after its first letter, and one has three letters."""
    is_long = any(len(part) > 2 for part in parts)
    return is_long and all(x[1:] in (x[1:].lower(), x[1:].upper()) for x in parts)
