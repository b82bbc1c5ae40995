"""`validtree plot`, and pictures from the other commands."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main
from validtree.drawing.pictures import picture_bytes

LANGUAGES = Path(__file__).parents[2] / "examples" / "languages.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "tree.json"
    vt.write(vt.finest(vt.read(LANGUAGES, kind="distances")), path)
    return path


def test_the_command_draws_what_the_library_draws(saved, tmp_path):
    figure, page = tmp_path / "tree.SVG", tmp_path / "tree.html"
    result = run(
        *("plot", saved, "--data", LANGUAGES, "--kind", "distances", "-o", figure, "-o", page),
        *("--orientation", "upright", "--color", "none", "--value", "size", "--title", "Words"),
    )
    assert result.exit_code == 0, result.output
    tree, data = vt.read_tree(saved), vt.read(LANGUAGES, kind="distances")
    options = {"color": "none", "values": "size", "title": "Words"}
    assert figure.read_bytes() == picture_bytes(tree, "svg", data, orientation="upright", **options)
    assert page.read_bytes() == picture_bytes(tree, "html", data, **options)


def test_a_command_that_makes_a_tree_draws_it_with_its_data(tmp_path):
    path = tmp_path / "tree.svg"
    assert run("finest", LANGUAGES, "--kind", "distances", "-o", path).exit_code == 0
    assert b"Hungarian" in path.read_bytes()
    assert b"<image" in path.read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "code", "message"),
    [
        ("tree.csv", [], 2, "no picture"),
        ("nowhere/tree.png", [], 2, "no folder"),
        ("tree.png", ["--color", "red"], 2, "a number of clusters"),
        ("tree.png", ["--color", "2"], 1, "does not determine 2 clusters"),
        ("tree.png", ["--value", "bp"], 1, "values must be one of"),
    ],
)
def test_mistakes_are_named_and_write_nothing(saved, tmp_path, name, options, code, message):
    result = run("plot", saved, "-o", tmp_path / name, *options)
    assert result.exit_code == code
    assert message in result.output
    assert not (tmp_path / name).exists()
