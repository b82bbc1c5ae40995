"""GEO's series matrix: a table between lines that begin with `!`."""

from validtree.formats.content import FileContent
from validtree.runtime.errors import InputError

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def is_series_matrix(file: FileContent) -> bool:
    """Return whether a text begins as GEO's series matrix does."""
    return file.buffer[:8] == b"!Series_"


def series_table(file: FileContent, notes: list[str]) -> FileContent:
    """Return the table alone, on the lines where it stood."""
    start, stop = file.buffer.find(_BEGIN, 0), file.buffer.rfind(_END, 0)
    if not 0 <= start < stop:
        raise InputError(f"It lacks the line {_END.decode()!r}, and may be cut short.")
    notes.append("Skipped GEO's description of the series and its samples.")
    blank_lines = b"\n" * file.buffer[:start].count(b"\n")
    return FileContent(blank_lines + file.buffer[start + len(_BEGIN) : stop])
