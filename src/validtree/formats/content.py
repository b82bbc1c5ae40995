"""A file's content: unpacked, recognised by its first bytes, and decoded."""

import bz2
import gzip
import io
import lzma
import mmap
import os
import re
import stat
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from validtree.formats.encoding import detect_encoding
from validtree.formats.settings import Settings
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import run_spans

LARGE_BYTES = 2**20
"""A larger file is mapped and not copied, and is worth the time that importing Arrow takes."""

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
_SIGNATURES = {
    b"\x93NUMPY": "npy",
    b"PAR1\x15": "parquet",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x89HDF": "hdf5",
}
_FOREIGN = {
    rb"(RD[XAB]\d\n)?X\n\0": "R's own binary format. In R, use write.csv(as.matrix(x), file)",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never opened. Save it as CSV or Parquet",
    rb"\$FL[23]|<stata_d": "a file of SPSS or Stata. Export it as CSV, with its value labels",
    rb"ARROW1": "a Feather file. Save it as Parquet",
    rb"<\?xml|<graphml|<gexf": "XML. Save a network as a list of pairs, and a table as CSV",
}
_UNPACKED_AT_ONCE, _CHECKED_AT_ONCE = 2**26, 2**23


@dataclass(frozen=True)
class FileContent:
    """The content of a file or of standard input."""

    buffer: bytes | mmap.mmap
    path: Path | None = None
    """A large file that holds exactly `buffer`, for libraries that read a path faster."""

    def open(self) -> IO[bytes]:
        """Return the content as a new stream."""
        return self.path.open("rb") if self.path else io.BytesIO(self.buffer)

    @cached_property
    def container(self) -> str:
        """`"npy"`, `"npz"`, `"parquet"`, `"workbook"`, `"hdf5"`, `"zip"` or `"text"`."""
        start = self.buffer[:8]
        if not start.startswith(_ZIP):
            binary = (name for magic, name in _SIGNATURES.items() if start.startswith(magic))
            return next(binary, "text")
        with damaged("zip archive"), self.open() as stream:
            names = zipfile.ZipFile(stream).namelist()
        if {"[Content_Types].xml", "mimetype"}.intersection(names):
            return "workbook"
        return "npz" if all(name.endswith(".npy") for name in names) else "zip"

    def as_utf8(
        self, settings: Settings | None = None, notes: list[str] | None = None
    ) -> "FileContent":
        """Return the same text in UTF-8, and add a note if it was in no Unicode encoding.

        Args:
            settings: Those of a file whose encoding the user can name.
        """
        for magic, what in _FOREIGN.items():
            if re.match(magic, self.buffer[:8]):
                raise InputError(f"This is {what}.")
        named = settings.encoding if settings else None
        if named is None and self._is_ascii():
            return self  # and a large file is parsed where it lies
        content, advice = self.buffer[:], "save it as UTF-8"
        if settings:
            advice = f"name the encoding with {settings.spell('encoding')}, or {advice}"
        encoding = named or detect_encoding(content, advice)
        try:
            text = content.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"It is not text in {encoding} ({error}): {advice}.") from None
        if "\0" in text:
            raise InputError("It is in no format that can be read: it holds NUL bytes.")
        if notes is not None and not (named or encoding.startswith("utf")):
            notes.append(f"Read the text as {encoding}. If any label is garbled, {advice}.")
        if encoding == "utf-8" and not text.startswith("\ufeff"):
            return self
        return FileContent(text.lstrip("\ufeff").encode())

    def is_utf8(self) -> bool:
        """Return whether this is valid UTF-8, as text in another encoding hardly ever is."""
        try:
            return "\0" not in self.buffer[:].decode()
        except UnicodeError:
            return False

    def _is_ascii(self) -> bool:
        codes = np.frombuffer(self.buffer, np.int8)
        return all(run_spans(lambda a, b: codes[a:b].min() > 0, len(codes), _CHECKED_AT_ONCE))

    def lines(self) -> Iterator[str]:
        """Yield the lines of UTF-8 content, with their ends as they are."""
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as stream:
            yield from stream


def is_folder(path: StrPath) -> bool:
    """Return whether a path is a folder's, and neither blank nor `"-"`."""
    return isinstance(path, str | os.PathLike) and path not in ("", "-") and Path(path).is_dir()


def open_file(path: StrPath) -> tuple[FileContent, os.stat_result | None]:
    """Return the content of a path, or of standard input for `"-"`, and the file's status."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file; got {type(path).__name__}.")
    if path == "-":
        return _unpacked(FileContent(sys.stdin.buffer.read())), None
    with Path(path).open("rb") as stream:
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size > LARGE_BYTES:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            return _unpacked(FileContent(mapped, Path(path))), status
        return _unpacked(FileContent(stream.read())), status


def _unpacked(file: FileContent) -> FileContent:
    for magic, unpack in _UNPACKERS.items():
        if re.match(magic, file.buffer[:8]):
            with damaged("compressed file"), file.open() as stream:
                return _read_all(unpack(stream))
    if file.container != "zip":
        return file
    with damaged("zip archive"), file.open() as stream:
        archive = zipfile.ZipFile(stream)
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(files := [name for name in names if not name.endswith("/")]) != 1:
            raise InputError(f"The archive holds {len(files):,} files. Unpack the one to read.")
        return _read_all(archive.open(files[0]))


def _read_all(stream: IO[bytes]) -> FileContent:
    blocks: list[bytes] = []
    while block := stream.read(_UNPACKED_AT_ONCE):
        blocks.append(block)
        so_far = len(block) + (len(blocks) - 1) * _UNPACKED_AT_ONCE
        require_memory(so_far, "Unpacking the file", "Unpack it on disk first.")
    return FileContent(b"".join(blocks))


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """Turn a library's complaint about a file, whatever its class, into an `InputError`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise InputError(f"The {what} is damaged, cut short or unsupported: {cause}.") from None


@contextmanager
def naming(path: StrPath) -> Iterator[str]:
    """Yield the file's name, and put it before the message of any `InputError`."""
    name = "standard input" if path == "-" else str(path)
    try:
        yield name
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
