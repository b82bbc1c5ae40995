import warnings
from itertools import count

import pytest

import validtree as vt


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Put text or bytes in a new file, whose name says nothing of its format."""
    folder, numbers = tmp_path_factory.mktemp("files"), count()

    def save(content):
        path = folder / f"file{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def read_with_notes(saved):
    """Read text or bytes, and return the data and its warnings as one text."""

    def read(content, kind=None, **settings):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("always", vt.ReadWarning)
            data = vt.read(saved(content), kind, **settings)
        return data, "\n".join(str(x.message) for x in caught if x.category is vt.ReadWarning)

    return read


@pytest.fixture(scope="session")
def read(read_with_notes):
    return lambda *arguments, **settings: read_with_notes(*arguments, **settings)[0]
