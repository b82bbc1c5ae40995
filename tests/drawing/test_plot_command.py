"""`validtree plot`, and pictures from the other commands."""

from pathlib import Path

import numpy as np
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


def test_write_takes_the_options_of_a_picture(saved, tmp_path):
    tree = vt.read_tree(saved)
    vt.write(tree, page := tmp_path / "tree.html", title="Words")
    assert page.read_bytes() == picture_bytes(tree, "html", title="Words")
    with pytest.raises(vt.InputError, match="title= is for pictures"):
        vt.write(tree, tmp_path / "tree.csv", title="Words")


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


def test_the_command_draws_cuts_in_a_fixed_order(saved, tmp_path):
    tree, path = vt.read_tree(saved), tmp_path / "tree.svg"
    order = [tree.labels[item] for item in tree.order[::-1]]
    flags = "--cut", 20, "--cut", 25, "--log", "--clip", 30, "--flip", "--order", ",".join(order)
    assert run("plot", saved, "-o", path, *flags).exit_code == 0
    options = {"cuts": [20, 25], "log": True, "clip": 30, "flip": True, "order": order}
    assert path.read_bytes() == picture_bytes(tree, "svg", **options)


def test_the_command_draws_a_tanglegram_but_not_as_a_page(saved, tmp_path):
    tree, path = vt.read_tree(saved), tmp_path / "both.svg"
    assert run("plot", saved, "--against", saved, "-o", path).exit_code == 0
    assert path.read_bytes() == picture_bytes(tree, "svg", against=tree)
    assert run("plot", saved, "--against", saved, "-o", tmp_path / "both.html").exit_code == 2


def test_the_heatmap_command_keeps_gaps_and_takes_saved_trees(saved, tmp_path):
    table, path = tmp_path / "table.csv", tmp_path / "map.svg"
    table.write_text("name,x,y,z\nann,1,2,3\nbob,9,,7\ncy,1,3,3\ndi,8,8,7\n")
    result = run("heatmap", table, "--columns", "none", "--row-groups", 2, "-o", path)
    assert result.exit_code == 0, result.output
    assert all(f">{text}<" in path.read_text() for text in ("missing", "bob", "z", "group"))
    result = run("heatmap", LANGUAGES, "--rows", saved, "-o", path, "-o", tmp_path / "map.pdf")
    assert result.exit_code == 0, result.output
    assert path.read_text().count(">Hungarian<") == 2
    assert run("heatmap", table, "-o", tmp_path / "map.html").exit_code == 2


def test_the_heatmap_command_draws_samples_as_columns_and_saves_the_rows_groups(tmp_path):
    table, samples, modules = tmp_path / "genes.csv", tmp_path / "s.json", tmp_path / "modules.csv"
    table.write_text("gene,a,b,c\nup,1,5,9\nflat,2,2,2.1\nrise,0,4,9\ndown,9,4,1\n")
    assert run("linkage", table, "--transpose", "--most-variable", 3, "-o", samples).exit_code == 0
    flags = "--columns", samples, "--row-groups", 2, "--save-rows", modules
    result = run("heatmap", table, *flags, "-o", tmp_path / "map.svg")
    assert result.exit_code == 0, result.output
    rows = [line.split(",")[:2] for line in modules.read_text("utf-8-sig").splitlines()[1:]]
    assert rows == [["up", "0"], ["rise", "0"], ["down", "1"]]


def test_the_columns_tree_lends_its_settings_only_if_it_is_of_the_items(tmp_path):
    table, turned, tree = tmp_path / "t.csv", tmp_path / "turned.csv", tmp_path / "tree.json"
    table.write_text("name,x,y\nann,1,red\nbob,9,blue\ncy,2,red\ndi,8,blue\n")
    assert run("linkage", table, "--metric", "gower", "-o", tree).exit_code == 0
    turned.write_text("name,ann,bob,cy,di\nu,1,9,2,8\nv,2,,1,7\nw,3,7,3,9\n")
    for path, text in (table, ">y=red<"), (turned, ">missing<"):
        result = run("heatmap", path, "--columns", tree, "-o", tmp_path / "map.svg")
        assert result.exit_code == 0, result.output
        assert text in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(
    ("name", "options", "code", "message"),
    [
        ("tree.csv", [], 2, "no picture"),
        ("nowhere/tree.png", [], 2, "no folder"),
        ("tree.png", ["--class-color", "red"], 2, "CLASS=COLOR"),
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


def test_the_heatmap_command_notes_raw_counts_with_genes_as_rows(tmp_path):
    reads = np.random.default_rng(0).poisson(20, (1200, 4))
    reads[0] = 9000
    for at, (table, is_noted) in enumerate([(reads, True), (reads * [1, 1, 0.01, 1], False)]):
        np.save(path := tmp_path / f"{at}.npy", table)
        result = run("heatmap", path, "--rows", "none", "-o", tmp_path / "map.svg")
        assert (result.exit_code, "raw counts" in result.output) == (0, is_noted)
