"""The compile cache and the fall-back, each tried in new processes on a package of one kernel."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from validtree.runtime.cache_files import CacheFile

SOURCES = {
    "__init__.py": "",
    "constants.py": "import numpy as np\nOFFSET = 10\nTABLE = np.array([100, 0])\nSTEP = 1000\n",
    "helpers.py": """
from typing import NamedTuple
from validtree.runtime.jit import by_type, helper, variant
from toy import constants
from toy.constants import OFFSET, TABLE

class Pair(NamedTuple):
    left: int
    right: int

@by_type
def pick(pair):
    return 0

@variant(pick, Pair)
def _pick_left(pair):
    return pair.left * 1

@helper
def shifted(value):
    return value + OFFSET + TABLE[0] + constants.STEP
""",
    "kernels.py": """
from validtree.runtime.jit import kernel
from toy.helpers import pick, shifted

@kernel
def total(values, pair):
    return shifted(values[0]) + pick(pair)
""",
}
SCRIPT = """
import numpy as np
from toy.helpers import Pair
from toy.kernels import total
value = total(np.ones(1, {dtype!r}), Pair(left=2, right=5))
print(int(value), "loaded" if total.stats.cache_hits else "compiled")
"""


class Toy:
    def __init__(self, folder):
        self.folder = folder
        (folder / "toy").mkdir()
        for name, source in SOURCES.items():
            (folder / "toy" / name).write_text(source)

    def run(self, dtype="f8", before="", after="", **settings):
        script = "\n".join([before, SCRIPT.format(dtype=dtype), after])
        defaults = {"NUMBA_CACHE_DIR": str(self.folder / "cache"), "NUMBA_BOUNDSCHECK": "0"}
        result = subprocess.run(
            [sys.executable, "-B", "-c", script],
            cwd=self.folder,
            env=os.environ | defaults | settings,
            capture_output=True,
            text=True,
        )
        assert result.stderr == ""
        return result.stdout.strip()

    def edit(self, name, old, new):
        path = self.folder / "toy" / name
        path.write_text(path.read_text().replace(old, new))

    def files(self):
        return sorted(path for path in (self.folder / "cache").rglob("*") if path.is_file())


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_a_kernel_is_compiled_again_just_when_its_code_changes(toy):
    assert toy.run() == "1113 compiled"
    toy.edit("constants.py", "OFFSET", "UNUSED = 1\nOFFSET")
    assert toy.run() == "1113 loaded"
    for name, old, new, value in [
        ("constants.py", "OFFSET = 10", "OFFSET = 20", 1123),
        ("constants.py", "[100,", "[200,", 1223),
        ("constants.py", "STEP = 1000", "STEP = 2000", 2223),
        ("helpers.py", "left * 1", "left * 2", 2225),
    ]:
        toy.edit(name, old, new)
        assert toy.run() == f"{value} compiled"
    assert len(toy.files()) == 1
    toy.edit("helpers.py", "left: int\n    right: int", "right: int\n    left: int")
    assert toy.run() == "2225 compiled"


def test_bounds_checks_have_their_own_files(toy):
    assert [toy.run(NUMBA_BOUNDSCHECK=on) for on in "010"] == [
        "1113 compiled",
        "1113 compiled",
        "1113 loaded",
    ]


def test_processes_that_compile_at_once_keep_their_own_code(toy):
    dtypes = ["f8", "f4", "i8", "u1"]
    with ThreadPoolExecutor(len(dtypes)) as pool:
        assert set(pool.map(toy.run, dtypes)) == {"1113 compiled"}
        assert set(pool.map(toy.run, dtypes)) == {"1113 loaded"}
        files = toy.files()
        contents = [path.read_bytes() for path in files]
        for path, content in zip(files, contents[1:] + contents[:1], strict=True):
            path.write_bytes(content)
        assert set(pool.map(toy.run, dtypes)) == {"1113 compiled"}


def test_an_empty_file_is_replaced(toy):
    toy.run()
    toy.files()[0].write_bytes(b"")
    assert [toy.run(), toy.run()] == ["1113 compiled", "1113 loaded"]


def test_any_damage_to_a_file_is_noticed(tmp_path):
    file = CacheFile(tmp_path, "kernel", "version", "variant")
    file.write(b"machine code")
    assert file.read() == b"machine code"
    [path] = tmp_path.iterdir()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            assert file.read() is None


def test_writing_deletes_only_older_versions_of_the_same_kernel(tmp_path):
    names = [("a", "old", "x"), ("ab", "old", "x"), ("a", "new", "x"), ("a", "new", "y")]
    files = [CacheFile(tmp_path, *name) for name in names]
    for file in files:
        file.write(b"code")
    assert [file.read() for file in files] == [None, b"code", b"code", b"code"]


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_disk_that_takes_only_small_files(toy):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))"
    assert toy.run(before=limit) == "1113 compiled"
    assert toy.files() == []


def test_an_install_with_no_writable_folder(toy):
    read_only = """
import tempfile
def refuse(*args, **kwargs): raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tries a cache folder
"""
    assert toy.run(before=read_only) == "1113 compiled"
    assert toy.files() == []


def test_a_numba_without_the_private_names_compiles_plainly(toy):
    without = "import numba.core.caching; del numba.core.caching.CompileResultCacheImpl"
    verb = """
import validtree as vt
print(vt.finest(np.array([[0.0], [1], [4], [10]])).cut(3), "_nrt" in total.targetoptions)
"""
    assert toy.run(before=without, after=verb) == "1113 compiled\n[0 0 1 2] False"
    assert toy.files() == []
