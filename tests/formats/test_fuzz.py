"""A damaged tree file gives a tree or an `InputError`: no other exception, and no warning."""

import os
import random
from pathlib import Path

import pytest

import validtree as vt

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
TREES = [
    "[&R](('a b':1,c:1e0)95:2[&&NHX:height=1:bp=0.5],d:3)[&&NHX:height=3:kind=distances];",
    "0,1,1.0,2\n2,3,3.0,3\n",
    Path(__file__).with_name("stored").joinpath("version-1.json").read_text("utf-8"),
]
PIECES = [*"\n\n\r\t ,,;;\"'#()[]{}:.-0119ex\0é\uffff", "NA", "inf", "1e999", "9" * 30, "null", "²"]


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
@pytest.mark.parametrize("sample", range(len(TREES)))
def test_damaged_trees(saved, sample):
    rng = random.Random(sample)
    for _ in range(2 * ROUNDS):
        assert outcome(vt.read_tree, saved(mutated(TREES[sample], rng)))
