"""The body of a large delimited text, parsed by Arrow a block at a time.

Each block goes straight to its rows of the result, so the table is never held twice. Whatever is
irregular raises `ValueError`, and is then read row by row, which also finds the cause of a fault.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from mmap import mmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from validtree.formats.grids.cells import FORMULA, MISSING_TEXTS, TRUTHS
from validtree.formats.grids.grid import Body, BodyRequest
from validtree.runtime.arrays import Bools, Floats, Ints
from validtree.runtime.parallel import run_all


def read_body(
    content: bytes | mmap, start: int, step: int, delimiter: str, request: BodyRequest
) -> Body:
    """Return the columns asked for, parsed from byte `start` on in blocks of `step` bytes."""
    edges, first_rows = _blocks(content, start, step)
    values = np.empty((first_rows[-1], len(request.numbers)))
    parser = _BlockParser(delimiter, request, delimiter == " " and content.find(b"\t", start) >= 0)

    def read(at: int) -> tuple[Floats, list[Any]]:
        block = memoryview(content)[edges[at] : edges[at + 1]]
        return parser.read(block, values[first_rows[at] : first_rows[at + 1]])

    parts, texts = zip(*run_all(read, range(len(edges) - 1), "Reading"), strict=True)
    n_rows = sum(map(len, parts))
    has_gaps = n_rows - len(parts[-1]) < first_rows[-2]  # some lines were no rows
    columns = map(pa.chunked_array, zip(*texts, strict=True))
    return Body(
        np.concatenate(parts) if has_gaps else values[:n_rows],
        dict(zip(request.texts, columns, strict=True)),
    )


def _blocks(content: bytes | mmap, start: int, step: int) -> tuple[Ints, Ints]:
    """Return cuts between lines and outside quotes, and the number of lines before each."""
    line_end = b"\n" if content.find(b"\n", start) >= 0 else b"\r"
    edges, codes = [start], np.frombuffer(content, np.uint8)
    while edges[-1] < len(content):
        edges.append(content.find(line_end, edges[-1] + step) + 1 or len(content))

    def count(span: tuple[int, int]) -> list[Any]:
        return [
            content.find(mark, *span) >= 0 and np.count_nonzero(codes[slice(*span)] == ord(mark))
            for mark in (line_end, b'"')
        ]

    lines, quotes = np.cumsum([[0, 0], *run_all(count, list(pairwise(edges)))], axis=0).T
    lines[-1] += 1  # the last may have no end
    if quotes[-1] % 2:
        raise ValueError("A quote may never be closed.")
    return np.array(edges)[quotes % 2 == 0], lines[quotes % 2 == 0]


class _BlockParser:
    def __init__(self, delimiter: str, request: BodyRequest, is_untidy: bool) -> None:
        self.delimiter, self.request = delimiter, request
        self.is_spaced = delimiter == " "  # which stands for any run of blanks
        self.is_untidy = is_untidy
        first = request.first_row
        self.names = list(map(str, range(max(request.width, len(first)))))
        self.truths = {
            at for at in request.numbers if "".join(first[at : at + 1]).lower() in TRUTHS
        }
        types = {at: pa.bool_() if at in self.truths else pa.float64() for at in request.numbers}
        types |= dict.fromkeys(
            [*request.texts, *range(request.width, len(first))], pa.large_string()
        )
        missing = [
            space + text for text in {*MISSING_TEXTS, *request.missing_codes} for space in ("", " ")
        ]
        self.conversion = csv.ConvertOptions(
            column_types={str(at): kind for at, kind in types.items()},
            include_columns=list(map(str, types)),
            null_values=[text for text in missing if text or not self.is_spaced],
            decimal_point=request.decimal_mark,
            check_utf8=False,
        )

    def read(self, block: memoryview, out: Floats) -> tuple[Floats, list[Any]]:
        """Return a block's numbers, which are put at the top of `out`, and its texts."""
        if not self.is_untidy:
            with suppress(ValueError):
                return self._read(block, out)
        return self._read(b"\n".join(self._tidied(bytes(block).splitlines())), out)

    def _read(self, block: bytes | memoryview, out: Floats) -> tuple[Floats, list[Any]]:
        (batch,) = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self.names),
            csv.ParseOptions(delimiter=self.delimiter),
            self.conversion,
        ).to_batches()
        if len(batch) > len(out):
            raise ValueError("The lines end in several ways.")
        values, numbers = out[: len(batch)], batch.select(range(out.shape[1]))
        if self.truths:
            numbers = numbers.cast(pa.schema(dict.fromkeys(numbers.schema.names, pa.float64())))
        if values.size:
            values[:] = np.asarray(numbers.to_tensor(null_to_nan=True))
        texts = [_cleaned(batch[str(at)]) for at in self.request.texts]

        blanks = list(map(_is_blank, texts))
        doubtful = np.all([np.isnan(values[:, :1]).all(axis=1), *blanks], axis=0)
        if np.isnan(values[doubtful]).all(axis=1).any() or (self.is_spaced and np.any(blanks)):
            raise ValueError("A row is blank, or spaces are doubled.")
        if not all(_is_blank(batch[name]).all() for name in self.names[self.request.width :]):
            raise ValueError("A cell stands beside the table.")
        return values, texts

    def _tidied(self, lines: list[bytes]) -> Iterator[bytes]:
        """Yield the lines with cells, closing up aligned columns and filling out a triangle."""
        delimiter = self.delimiter.encode()
        filler = (delimiter + b"NA" * self.is_spaced) * self.request.ragged
        for line in lines:
            if line.count(b'"') % 2:
                raise ValueError("A cell spans lines.")
            if self.is_spaced:
                line = b" ".join(line.strip().split(b"\t" if b'"' in line else None))
            if line.strip(delimiter + b" \t"):
                yield line + filler * (len(self.names) - 1 - line.count(delimiter))


def _is_blank(texts: Any) -> Bools:
    return ~np.from_dlpack(pc.binary_length(texts)).astype(bool)


def _cleaned(texts: Any) -> Any:
    """Return texts without the spaces around them, and as `unescape_formula` leaves them."""
    trimmed = pc.utf8_trim_whitespace(texts)
    if not trimmed.equals(texts) and pc.match_substring_regex(texts, '^ +"').true_count:
        raise ValueError("Arrow knows no quotes after spaces.")
    if pc.starts_with(trimmed, "'").true_count:
        return pc.replace_substring_regex(trimmed, f"^'({FORMULA.pattern})", r"\1")
    return trimmed
