"""Output paths: what each extension means, and replacing a file safely."""

import gzip
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

from validtree.runtime.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]

TABLES = ("items", "data", "clusters", "linkage")
TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")
PICTURE_FORMATS = ("png", "svg", "pdf", "html")
TEXT_FORMATS = ("newick", "nhx", "json", "csv", "tsv", "txt")
FORMATS = tuple(dict.fromkeys((*TEXT_FORMATS, *TABLE_FORMATS, "npy", *PICTURE_FORMATS)))
_NEWICK_SUFFIXES = ("nwk", "tre", "tree")

# The data files that this process has read: a tree cannot bring their contents back.
_data_files: set[tuple[int, ...]] = set()


def format_of(path: StrPath) -> str:
    """Return the format that a path's extension asks for, a final `.gz` aside."""
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]
    if suffix in _NEWICK_SUFFIXES:
        return "newick"
    if suffix not in FORMATS:
        known = ", ".join(f".{name}" for name in ("nwk", *FORMATS) if name != "newick")
        raise InputError(f"The extension of {path} names no format. Use one of {known}.")
    return suffix


def check_writer(format: str) -> None:
    """Refuse a format whose optional library is not installed."""
    if format != "xlsx":
        return
    try:
        import_module("xlsxwriter")
    except ImportError:
        raise InputError(
            'Writing .xlsx needs XlsxWriter: pip install "validtree[excel]". Or write .csv.'
        ) from None


def protect(status: os.stat_result) -> None:
    """Remember a data file, so that `check_target` refuses it for as long as it is unchanged."""
    _data_files.add(_identity(status))


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def check_target(path: StrPath, inputs: Iterable[str] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input under any of its names."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder.")
    if not target.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {target.parent}.")
    if target.is_file():
        read = {_identity(os.fstat(0) if name == "-" else Path(name).stat()) for name in inputs}
        if _identity(target.stat()) in read | _data_files:
            raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")
        if not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only.")


def replace_file(path: StrPath, content: bytes) -> None:
    """Write a file through `replacing`. A name that ends in `.gz` is compressed."""
    target = Path(path)
    if target.suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=3, mtime=0)
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to, so that the file holds all of its old content or all of the new."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device, which must stay one
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".validtree-{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
