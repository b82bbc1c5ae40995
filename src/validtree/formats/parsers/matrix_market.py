"""Matrix Market files. SciPy parses them, once every entry is known to be well formed.

SciPy reads a number up to the first character that it does not expect, so `0,5` would be 0.
"""

import io
import re
from collections.abc import Iterator
from mmap import mmap
from typing import Any

import numpy as np

from validtree.formats.content import FileContent, damaged
from validtree.formats.parsers.arrays import require_room
from validtree.runtime.errors import InputError

_PREAMBLE = re.compile(rb"(?:[ \t]*(?:%.*|\r)?\n)*.*\n")  # up to the line of sizes
_DIGITS = b"0123456789"
_DIGITS_AS_ZEROS = bytes.maketrans(_DIGITS, b"0" * 10)
_FORTRAN_EXPONENTS = bytes.maketrans(b"dD", b"ee")
_NUMBER = rb"[-+]?(?:(?:0+\.?0*|\.0+)(?:[ed][-+]?0+)?|inf|infinity|nan)"
_BLOCK_BYTES = 2**18


def is_matrix_market(file: FileContent) -> bool:
    """Return whether a text begins with Matrix Market's banner."""
    return file.buffer[:14].lower() == b"%%matrixmarket"


def read_matrix_market(file: FileContent) -> Any:
    """Return the dense or sparse matrix in a Matrix Market file."""
    from scipy.io import mminfo, mmread

    content = file.buffer if file.buffer[-1:] == b"\n" else file.buffer[:] + b"\n"
    with damaged("Matrix Market file"):
        start = _PREAMBLE.match(content).end()  # type: ignore[union-attr]
        n_rows, n_columns, n_entries, form, field, symmetry = mminfo(io.BytesIO(content[:start]))
        if form == "array" and symmetry != "general":  # SciPy would fill a short one with zeros
            n_entries = n_rows * (n_rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
            if len(content[start:].split()) != n_entries:
                raise ValueError(f"it should have {n_entries:,} entries")
        if n_entries > len(content) or not n_rows * n_columns:
            raise ValueError(f"it announces {n_entries:,} entries")
        require_room((n_rows, n_columns), n_entries)
        checked = _well_formed(content, start, form, field)
        # SciPy reads a path faster, but takes some extensions for a sign of compression.
        is_plain = checked is file.buffer and file.path is not None and file.path.suffix == ".mtx"
        matrix: Any = mmread(str(file.path) if is_plain else io.BytesIO(checked), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        return matrix
    if (rows := matrix.tocsr()).nnz < matrix.nnz:
        places, counts = np.unique(np.stack(matrix.coords), axis=1, return_counts=True)
        row, column = places[:, counts.argmax()] + 1
        raise InputError(f"The entry in row {row:,} and column {column:,} is listed twice.")
    return rows


def _well_formed(content: bytes | mmap, start: int, form: str, field: str) -> bytes | mmap:
    """Return the content with numbers spelled as SciPy reads them, or refuse a bad entry."""
    fields = [rb"0+"] * (2 * (form == "coordinate"))
    fields += [_NUMBER] * {"pattern": 0, "complex": 2}.get(field, 1)
    entry = re.compile(rb"\s*(?:" + rb"\s+".join(fields) + rb"\s*)?", re.IGNORECASE)
    if len(fields) == 3 and all(map(_holds_only_counts, _blocks(content, start))):
        return content
    shapes: set[bytes] = set()  # the lines with 0 for every digit, of which few differ
    for block in _blocks(content, start):
        shapes.update(block.translate(_DIGITS_AS_ZEROS).split(b"\n"))
    if bad := {shape for shape in shapes if not entry.fullmatch(shape)}:
        lines = enumerate(io.BytesIO(content[start:]), 1 + content[:start].count(b"\n"))
        number, line = next(x for x in lines if x[1][:-1].translate(_DIGITS_AS_ZEROS) in bad)
        text = line.decode().strip()[:80]
        raise InputError(f"Line {number:,}: {text!r} is no {field} entry of a Matrix Market file.")
    together = b" " + b" ".join(shapes).lower()
    if b"d" in together or re.search(rb"\s\+", together):
        body = re.sub(rb"\+(?<![eE]\+)", b"", content[start:].translate(_FORTRAN_EXPONENTS))
        content = content[:start] + body
    if "integer" in field and re.search(rb"[.a-z]", together):
        content = re.sub(rb"(?i)(unsigned-)?integer", b"real", content, count=1)
    return content


def _holds_only_counts(block: bytes) -> bool:
    """Return whether each line is digits and two spaces. SciPy refuses one that lacks a number."""
    rest = block.translate(None, _DIGITS)
    return rest == b"  \n" * (len(rest) // 3)


def _blocks(content: bytes | mmap, start: int) -> Iterator[bytes]:
    """Yield the content from `start` on, in blocks of whole lines."""
    while start < len(content):
        stop = content.find(b"\n", start + _BLOCK_BYTES) + 1 or len(content)
        yield content[start:stop]
        start = stop
