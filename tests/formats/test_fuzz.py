"""Any bytes give a result or an `InputError`: never another exception, and never a warning."""

import os
import random
from pathlib import Path

import pytest

import validtree as vt

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
DATA = [
    "name,x,y,species\na,1.5,2,cat\nb,3,-4e1,dog\nc,9,NA,cat\n",
    "Title;;\n\n;a;b;c\na;0;1,5;4\nb;1,5;0;3\nc;4;3;0\n",
    '"a" "b" "c"\n"a" 0 1 4\n"b" 1 0 3\n"c" 4 3 0\n',
    "0,1,4\n1,0,3\n4,3,0\n",
    "a\nb,1\nc,4,3\n",
    "1\n4\t3\n10\t9\t6\n",
    "3\na 0 1\n 4\nb 1 0 3\nc 4 3 0\n",
    "\t3\na\nb\t1\nc\tNA\t3\n",
    "a\tb\t0.1\t0\t6/10\nb\ta\t0.1\t0\t6/10\na\tc\t0.3\t0\t1/10\n",
    "# i j w\n1 2 1\n1 3 4\n2 3 3\n3 4 1\n",
]
TREES = [
    "[&R](('a b':1,c:1e0)95:2[&&NHX:height=1:bp=0.5],d:3)[&&NHX:height=3:kind=distances];",
    "0,1,1.0,2\n2,3,3.0,3\n",
    Path(__file__).with_name("stored").joinpath("version-1.json").read_text("utf-8"),
]
PIECES = [*"\n\n\r\t ,,;;\"'#()[]{}:.-0119ex\0é\uffff", "NA", "inf", "1e999", "9" * 30, "null", "²"]
SETTINGS = [
    {},
    {"kind": "distances"},
    {"kind": "similarities", "symmetrize": "mean"},
    {"kind": "points", "missing": "mean", "standardize": True},
    {"kind": "points", "missing": "drop", "transpose": True, "header": True},
    {"kind": "distances", "layout": "pairs", "header": False},
    {"kind": "distances", "layout": "matrix", "label": 1},
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(text) + 1)
        piece = rng.choice([rng.choice(PIECES), "", text[at : at + rng.randrange(12)] * 2])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 4, 15, 99]) :]
    return text.encode() if rng.random() < 0.95 else rng.randbytes(rng.randrange(30))


def outcome(call, path, **settings):
    try:
        return call(path, **settings).n_items
    except vt.InputError as error:
        return str(error)
    except Exception as error:
        error.add_note(f"{path.read_bytes()!r} with {settings}")
        raise


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", range(len(DATA)))
def test_damaged_data(saved, sample):
    rng = random.Random(sample)
    for _ in range(ROUNDS):
        assert outcome(vt.read, saved(mutated(DATA[sample], rng)), **rng.choice(SETTINGS))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", range(len(TREES)))
def test_damaged_trees(saved, sample):
    rng = random.Random(sample)
    for _ in range(2 * ROUNDS):
        assert outcome(vt.read_tree, saved(mutated(TREES[sample], rng)))
