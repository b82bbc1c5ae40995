"""Users' text in a figure: shown as typed, in a font that has its letters."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.ft2font import LoadFlags

from validtree.data.labels import printable
from validtree.runtime.arrays import Floats

FONT, SMALL_FONT = 8.0, 7.0
_MAX_LABEL_LENGTH = 60
# What no font draws and XML cannot hold. Joiners and other invisible letters of a script stay.
_UNDRAWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def display_text(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Return a text on one line. A long one loses its middle, as names often differ at the end."""
    text = _UNDRAWABLE.sub(lambda found: printable(found[0]), text)
    if len(text) <= max_length:
        return text
    return text[: max_length // 2] + "…" + text[1 - max_length // 2 :]


def literal_style(texts: Iterable[str]) -> dict[str, Any]:
    """Return the properties under which matplotlib shows any of these texts as it is typed."""
    letters = set("".join(texts)) - {"\n"}
    return {"parse_math": False, "usetex": False, "fontfamily": _font_families(letters)}


def text_widths(texts: Sequence[str]) -> Floats:
    """Return each text's width in font sizes, but for kerning. Far quicker than a layout."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    advance = {}
    for letter in set("".join(texts)):
        if font.get_char_index(ord(letter)):
            glyph = font.load_char(ord(letter), LoadFlags.NO_SCALE)
            advance[letter] = glyph.horiAdvance / font.units_per_EM
    return np.array([sum(advance.get(letter, 1.0) for letter in text) for text in texts])


def _font_families(letters: set[str]) -> list[str]:
    """Return the current font, and then installed ones for the letters that it lacks."""
    families = list(rcParams["font.family"])
    missing = _missing_letters(font_manager.findfont(font_manager.FontProperties()), letters)
    # The Last Resort font has a placeholder for every letter.
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
    ]
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        if missing and (left := _missing_letters(font.fname, missing)) != missing:
            families.append(font.name)
            missing = left
    return families


def _missing_letters(path: str, letters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
