"""MEGA's distance matrices: `!commands;`, a `#name` for each item, and a bare triangle."""

import re
from math import comb

import numpy as np

from validtree.formats.content import FileContent
from validtree.formats.grids.cells import to_numbers
from validtree.formats.layouts.matrices.matrix import Matrix, with_exact_integers
from validtree.runtime.errors import InputError
from validtree.runtime.wording import counted

_COMMENT = re.compile(r"\[[^\[\]]*\]")
_COMMAND = re.compile(r"![^;]*;|^title\b.*", re.IGNORECASE | re.MULTILINE)
_NAME = re.compile(r"^[ \t]*#(.*)", re.MULTILINE)


def is_mega(file: FileContent) -> bool:
    """Return whether a text begins with MEGA's banner."""
    return bool(re.match(rb"\s*#mega\s*[\r\n!]", file.buffer[:100], re.IGNORECASE))


def read_mega(file: FileContent) -> Matrix:
    """Return the condensed matrix in a MEGA file."""
    text, n_comments = file.buffer[:].decode().lstrip()[len("#mega") :], 1
    while n_comments:  # they can be nested
        text, n_comments = _COMMENT.subn(" ", text.replace("\r", "\n"))
    commands = " ".join(_COMMAND.findall(text))
    if re.search(r"datatype\s*=\s*(?!\s|dist)", commands, re.IGNORECASE):
        raise InputError("This MEGA file holds sequences. Export their distances from MEGA.")
    text = _COMMAND.sub("", text)
    labels = [name.strip() for name in _NAME.findall(text)]
    cells, n = _NAME.sub("", text).split(), len(labels)
    if len(cells) != comb(n, 2):
        raise InputError(
            f"The file names {counted(n, 'item')}, which have {counted(comb(n, 2), 'pair')}, "
            f"and holds {counted(len(cells), 'value')}."
        )
    try:
        values = to_numbers(cells, "," if "," in "".join(cells) else ".")
    except ValueError as error:
        raise InputError(f"The value {str(error)[:80]!r} is not a number.") from None
    if not re.search(r"dataformat\s*=\s*upper", commands, re.IGNORECASE):
        rows, columns = np.triu_indices(n, 1)
        values = values[columns * (columns - 1) // 2 + rows]
    return Matrix(with_exact_integers(values) if n > 1 else values, "a MEGA matrix", labels)
