"""Large texts are parsed in bulk, which must give what reading row by row gives."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest

import validtree as vt
from validtree.formats.content import FileContent
from validtree.formats.grids.delimited import Delimited
from validtree.formats.read.dispatch import parse_table
from validtree.formats.settings import Settings
from validtree.formats.tables.table import Table

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
POINTS, DISTANCES = {"kind": "points", "missing": "mean"}, {"kind": "distances"}
TEXTS = {
    "plain": ("name,x,y,kind\na,1.5,2,u\nb,3,-4e1,v\nc,9,NA,u\n,,,\nd,0.1,,u", POINTS),
    "padded": ("name, x, y\n a, 1.5, 2\nb , 3, NA\n\n'=c, 9, 7\n  \nd, 2, 2\n", POINTS),
    "quoted": ('"","x","y"\r\n"a\n\nb",1.5,"2"\r\n"c,""d",3,4\r\n"é\n",9,7\r\n', POINTS),
    "aligned": ("  name   x\ty\n  a    1.5\t2\n  b      3\t4 \n  c      9\tNA\n", POINTS),
    "truths": ("name;x;y;\ra;TRUE;false;\rb;FALSE;true;\rc;TRUE;NA;\r", POINTS),
    "commas": ("Title;;\n\n;a;b;c\na;0;1,5;4\nb;1,5;0;3\nc;4;3;0\n", DISTANCES),
    "from R": ('"a  b" "c" "d"\n"a  b" 0 1 4\n"c" 1 0 3\n"d" 4 3 0\n', DISTANCES),
    "triangle": ("a\nb,1\nc,4,3\nd,10,9,6\n", DISTANCES),
    "pairs": ("a\tb\t0.1\t0\t6/10\nb\ta\t0.1\t0\t6/10\na\tc\t0.3\t0\t1/10\n", DISTANCES),
    "footnote": ("name,x,y\na,1.5,2\nb,3,4\nc,9,7\n\nSource: a survey,,\n", POINTS),
    "links": ("source target\nd b\na d\nb c\nc c\n", {"kind": "similarities"}),
}
PIECES = [*'\n\n\r\t  ,,;;""\'#.-019ex+é', "NA", "inf", "1e999", "9" * 30, "TRUE", '""']


class BulkOnly(Delimited):
    def body(self, request):
        body = super().body(request)
        assert body is not None
        return body


def outcome(text, settings, block_bytes=None, grid=Delimited):
    """What a text holds, read in blocks of so many bytes, or else row by row."""
    settings = Settings(**settings)
    try:
        found = parse_table(
            Table(grid(FileContent(text.encode()), settings, block_bytes), settings)
        )
    except vt.InputError as error:
        return str(error)
    values = found.values.toarray() if hasattr(found.values, "toarray") else found.values
    return found.labels, found.annotations, repr(values.tolist())


@pytest.mark.parametrize("block_bytes", [4, 16, 1000])
@pytest.mark.parametrize("name", TEXTS)
def test_common_forms_are_read_in_bulk(name, block_bytes):
    expected = outcome(*TEXTS[name])
    assert not isinstance(expected, str)
    assert outcome(*TEXTS[name], block_bytes, BulkOnly) == expected


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_texts_are_read_alike(name):
    rng, settings = random.Random(name), TEXTS[name][1]
    for _ in range(ROUNDS):
        text = TEXTS[name][0]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) // 2, len(text) + 1)
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 3]) :]
        assert outcome(text, settings, rng.choice([1, 16, 1000])) == outcome(text, settings), text


def test_a_large_list_of_pairs_loads_no_pandas(saved):
    ends = np.random.default_rng(0).integers(1000, size=(150_000, 2))
    path = saved("".join(f"s{a},s{b},{a + b}\n" for a, b in ends))
    code = f"import sys, validtree; validtree.read({str(path)!r}, 'distances'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pyarrow" in modules
    assert "pandas" not in modules
