"""Output paths: what each extension means, and replacing a file safely."""

from collections.abc import Iterable
from pathlib import Path

from validtree.runtime.errors import InputError

TABLES = ("items", "clusters", "linkage")
STREAMABLE = ("newick", "json", "csv", "tsv", "txt")


def check_target(path: str, inputs: Iterable[str]) -> None:
    """Refuse a path that cannot, or must not, be written."""
    if any(Path(path).resolve() == Path(given).resolve() for given in inputs):
        raise InputError(f"{path} is an input, and would be overwritten.")
