"""A command reads a data file as the data of its saved tree was read."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main

# Two directions at three lengths: cosine groups by direction, and Euclid by length.
RAYS = "name,x,y\na,1,0.9\nb,10,9.1\nc,100,92\nd,0.9,1\ne,9.1,10\nf,92,100\n"
MATRIX = ",a,b,c,d,e,f\n" + "".join(
    f"{name},{','.join(str(abs(i * i - j * j)) for j in range(6))}\n"
    for i, name in enumerate("abcdef")
)
USING = "Using the settings saved with the tree: "


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rays.csv").write_text(RAYS)
    Path("matrix.csv").write_text(MATRIX)

    def run(words, code=0):
        result = CliRunner().invoke(main, words.split(), catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    return run


@pytest.mark.parametrize(
    "reading",
    [
        "rays.csv --metric braycurtis",
        "rays.csv --metric minkowski --p 3 --standardize",
        "rays.csv --features x --label name",
        "matrix.csv --kind distances",
    ],
)
@pytest.mark.parametrize("tree", ["t.json", "t.nhx"])
def test_saved_settings_stand_for_the_options(run, reading, tree):
    run(f"linkage {reading} -o {tree}")
    for verb in "audit", "prune":
        remembered = run(f"{verb} {tree} {reading.split()[0]} --format json")
        told = run(f"{verb} {tree} {reading} --no-saved-settings --format json")
        assert remembered.stdout == told.stdout
        assert (remembered.stderr.count(USING), told.stderr.count(USING)) == (1, 0)
        assert set(reading.split()[1::2]) <= set(remembered.stderr.replace(".\n", " ").split())


def test_a_plot_uses_them(run):
    run("finest rays.csv --metric cosine -o t.json")
    assert USING + "--metric cosine." in run("plot t.json --data rays.csv -o a.svg").stderr
    run("plot t.json --data rays.csv --metric cosine -o b.svg")
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("rays.csv --metric cosine", {"metric": "cosine", "standardize": True}),
        ("rays.csv --no-standardize", {"metric": "minkowski", "p": 3}),
        ("rays.csv --no-saved-settings", {"metric": "euclidean"}),
        ("matrix.csv --kind distances", {"kind": "distances"}),
    ],
)
def test_options_override_them(run, options, settings):
    run("linkage rays.csv --metric minkowski --p 3 --standardize -o t.json")
    assert "Warning" not in run(f"prune t.json {options} -o p.json").stderr
    assert vt.read_tree("p.json").data_settings == settings


def test_a_matrix_never_passes_for_the_trees_points(run):
    run("finest rays.csv -o t.json")
    assert "--kind distances" in run("audit t.json matrix.csv", 1).stderr


def test_a_kernel_is_remembered(run):
    conversion = "--kernel gaussian --neighbors 3"
    run(f"optimize rays.csv --metric cityblock {conversion} -o t.json")
    total = float(run("cost t.json rays.csv").stdout.split()[-2])
    assert total == pytest.approx(vt.read_tree("t.json").info["cost"])
    assert conversion in run("optimize rays.csv --within t.json").stderr
    assert "kernel" not in run("audit t.json rays.csv").stderr
    run("optimize rays.csv --kernel cosine -o t.json")
    assert "cosine metric" in run("audit t.json rays.csv").stderr


def test_trees_that_disagree_leave_the_choice_to_the_user(run):
    run("linkage rays.csv -o a.json")
    run("linkage rays.csv --metric cosine -o b.json")
    command = "cost a.json b.json rays.csv --kernel gaussian"
    assert "--metric euclidean and --metric cosine" in run(command, 2).stderr
    run(f"{command} --metric cosine")


@pytest.mark.parametrize(
    "settings",
    [
        *({"metric": "function mine"}, {"metric": ["cosine"]}, {"metric": None}, {"p": "x"}),
        *({"features": 3}, {"standardize": {}}, {"standardize": 2}, {"kind": "graph"}),
    ],
)
def test_unusable_saved_settings_are_named(run, settings):
    saved = json.loads(run("finest rays.csv --format json").stdout)
    Path("t.json").write_text(json.dumps(saved | {"data_settings": settings}))
    assert f"Give --{next(iter(settings))}." in run("audit t.json rays.csv", 1).stderr
