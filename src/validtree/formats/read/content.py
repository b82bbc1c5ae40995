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
_SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1\x15": "parquet", b"\xd0\xcf\x11\xe0": "workbook"}
_FOREIGN = {
    rb"(RD[XAB]\d\n)?X\n\0": "R's own binary format. In R, use write.csv(as.matrix(x), file)",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never opened. Save it as CSV or Parquet",
    rb"\x89HDF": "HDF5. Save the array as .npy or CSV",
    rb"ARROW1": "a Feather file. Save it as Parquet",
    rb"<\?xml|<graphml|<gexf": "XML. Save a network as a list of pairs, and a table as CSV",
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in the order of preference
_UNPACKED_AT_ONCE = 2**26


@dataclass(frozen=True)
class Source:
    """The content of a file or of standard input."""

    content: bytes | mmap.mmap
    path: Path | None = None
    """A large file that holds exactly `content`, for libraries that read a path faster."""

    def open(self) -> IO[bytes]:
        """The content as a new stream."""
        return self.path.open("rb") if self.path else io.BytesIO(self.content)

    @cached_property
    def container(self) -> str:
        """`"npy"`, `"npz"`, `"parquet"`, `"workbook"`, `"zip"` or `"text"`."""
        start = self.content[:8]
        if not start.startswith(_ZIP):
            binary = (name for magic, name in _SIGNATURES.items() if start.startswith(magic))
            return next(binary, "text")
        with damaged("zip archive"), self.open() as stream:
            names = zipfile.ZipFile(stream).namelist()
        if {"[Content_Types].xml", "mimetype"}.intersection(names):
            return "workbook"
        return "npz" if all(name.endswith(".npy") for name in names) else "zip"

    def as_utf8(self, encoding: str | None = None) -> "Source":
        """The same text in UTF-8, without a byte-order mark."""
        for magic, what in _FOREIGN.items():
            if re.match(magic, self.content[:8]):
                raise InputError(f"This is {what}.")
        if encoding is not None:
            with damaged(f"text in {encoding}"):
                return Source(self.content[:].decode(encoding).lstrip("\ufeff").encode())
        # A large file of ASCII is parsed where it lies: decoding would take longer than parsing.
        codes = np.frombuffer(self.content, np.int8)
        is_large = len(codes) > LARGE_BYTES
        if is_large and all(run_spans(lambda a, b: codes[a:b].min() > 0, len(codes), 2**23)):
            return self
        from charset_normalizer import from_bytes

        content = self.content[:]
        matches = from_bytes(
            content, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
        )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or "\0" in (text := str(match)):
            raise InputError(
                "It is in no format that can be read, and is not text in UTF-8, UTF-16 or "
                "Windows-1252" + (": it holds NUL bytes." if b"\0" in content else ".")
            )
        encoded = text.lstrip("\ufeff").encode()
        return self if encoded == content else Source(encoded)

    def lines(self) -> Iterator[str]:
        """The lines of UTF-8 content, with their ends as they are."""
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as stream:
            yield from stream


def open_source(path: StrPath) -> tuple[Source, os.stat_result | None]:
    """The content of a path, or of standard input for `"-"`, and the file's status."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file; got {type(path).__name__}.")
    if path == "-":
        return _unpacked(Source(sys.stdin.buffer.read())), None
    with Path(path).open("rb") as stream:
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size > LARGE_BYTES:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            return _unpacked(Source(mapped, Path(path))), status
        return _unpacked(Source(stream.read())), status


def _unpacked(source: Source) -> Source:
    for magic, unpack in _UNPACKERS.items():
        if re.match(magic, source.content[:8]):
            with damaged("compressed file"), source.open() as stream:
                return _read_all(unpack(stream))
    if source.container != "zip":
        return source
    with damaged("zip archive"), source.open() as stream:
        archive = zipfile.ZipFile(stream)
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(files := [name for name in names if not name.endswith("/")]) != 1:
            raise InputError(f"The archive holds {len(files):,} files. Unpack the one to read.")
        return _read_all(archive.open(files[0]))


def _read_all(stream: IO[bytes]) -> Source:
    blocks: list[bytes] = []
    while block := stream.read(_UNPACKED_AT_ONCE):
        blocks.append(block)
        so_far = len(block) + (len(blocks) - 1) * _UNPACKED_AT_ONCE
        require_memory(so_far, "Unpacking the file", "Unpack it on disk first.")
    return Source(b"".join(blocks))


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
