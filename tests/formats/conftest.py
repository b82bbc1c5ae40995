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
def read(saved):
    return lambda content, kind=None, **settings: vt.read(saved(content), kind, **settings)
