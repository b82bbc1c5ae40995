"""The encoding of a text, as chardet detects it.

chardet scores each encoding by how usual the text's pairs of letters are under it. A table's labels
are few and are names, so a wrong encoding often scores best: Windows-1250 reads Genève as Genčve.
Such a guess is no answer, and the user is asked.
"""

import re
from itertools import islice

from validtree.runtime.errors import InputError

_WESTERN = "cp1252"
# Each candidate is one more way to garble a short table, so rarer encodings must be named.
_CANDIDATES = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "iso8859-2", "koi8-r"),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "gb18030", "cp866", "cp874"),
    *(f"cp{page}" for page in range(1250, 1257)),
]
# The best score must be this many times that of any encoding which gives other letters. It must
# lead Windows-1252, the commonest by far, by more, and must itself be more than slight.
_LEAD, _LEAD_OVER_WESTERN, _SLIGHT_SCORE = 1.1, 4, 0.03
_NO_SCORE = 0.002  # a sign such as ° or µ scores less under every encoding
_CELL_END = re.compile(rb'[\t\r\n,;"]')
_FROM_ACCENT = re.compile(rb'[\x80-\xff][^\t\r\n,;"]*')
_CELLS_SAMPLED, _BYTES_BEFORE_ACCENT, _FIRST_BYTES = 2000, 40, 4096


def detect_encoding(content: bytes, advice: str) -> str:
    """Return the name of a text's codec, or refuse a toss-up with `advice` on how to settle it."""
    import chardet

    sample = _accented_cells(content)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=_CANDIDATES
    )
    if (best := guesses[0]["encoding"]) is None:
        raise InputError(f"It is in no format that can be read. If it is text, {advice}.")
    for guess in guesses[1:]:
        rival = str(guess["encoding"])
        if guesses[0]["confidence"] < _score_to_beat(rival, guess["confidence"]):
            readings = (sample.decode(name, "replace").split("\n") for name in (best, rival))
            for one, other in zip(*readings, strict=False):
                if one != other:
                    raise InputError(
                        f"Its encoding is in doubt: {best} gives {one[:80]!r}, and {rival} gives "
                        f"{other[:80]!r}. To settle it, {advice}."
                    )
    return best


def _score_to_beat(rival: str, score: float) -> float:
    """Return the score that rules out a rival encoding which has this score."""
    if rival == _WESTERN:
        return max(_LEAD_OVER_WESTERN * score, _SLIGHT_SCORE)
    return _LEAD * score if score > _NO_SCORE else 0


def _accented_cells(content: bytes) -> bytes:
    """Return a text's first cells that are not ASCII, one to a line.

    Among a table's digits and delimiters, chardet's statistics of letter pairs are drowned.
    """
    if b"\0" in content[:_FIRST_BYTES]:  # UTF-16 and UTF-32 cannot be cut at single bytes
        return content
    cells = []
    for found in islice(_FROM_ACCENT.finditer(content), _CELLS_SAMPLED):
        before = content[max(0, found.start() - _BYTES_BEFORE_ACCENT) : found.start()]
        cells.append(_CELL_END.split(before)[-1] + found[0] + b"\n" * (found.end() < len(content)))
    return b"".join(cells)
