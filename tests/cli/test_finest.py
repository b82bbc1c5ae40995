import json
import subprocess
import sys
import warnings

import numpy as np
import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main

LINE = "name,x,site\na,0,u\nb,1,u\nc,4,v\nd,10,v\n"
MATRIX = ",a,b,c\na,0,1,4\nb,1,0,3\nc,4,3,0\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line.csv").write_text(LINE)
    (tmp_path / "matrix.csv").write_text(MATRIX)
    return lambda words, stdin=None: CliRunner().invoke(
        main, words.split(), stdin, catch_exceptions=False
    )


def test_the_tree_is_the_result_and_the_rest_is_told_aside(run):
    result = run("finest line.csv")
    assert result.stdout == f"{vt.finest(vt.read('line.csv'))}\n"
    assert result.stderr.splitlines() == [
        "Read line.csv: 4 items with 1 feature ('x'), under the euclidean metric.",
        "Labels: 'name'.",
        "Kept as annotations, and not clustered on: 'site'. "
        "To cluster on words too, use --metric gower.",
        "2 valid clusters hold 3 of the 4 items; the largest has 3.",
    ]


def test_chance_is_named_for_noise_and_not_for_structure(run):
    rng = np.random.default_rng(0)
    np.save("noise.npy", rng.random((300, 2)))
    np.save("groups.npy", np.repeat(np.eye(10), 8, axis=0))
    assert "chance produces" in (told := run("finest noise.npy").stderr)
    assert "validtree robust" in told
    assert "chance" not in run("finest groups.npy").stderr


def test_validity_options_reach_the_verb(run):
    info = json.loads(
        run("finest line.csv --margin 2 --rtol 0 --separation global --format json").stdout
    )["info"]
    assert (info["margin"], info["rtol"], info["separation"]) == (2, 0, "global")


def test_several_outputs(run):
    assert run("finest line.csv -o t.nwk -o t.json -o t.npy -o t.svg").exit_code == 0
    data = vt.read("line.csv")
    assert vt.read_tree("t.nwk") == vt.read_tree("t.json") == vt.read_tree("t.npy", data)


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ("-o -", "((a:0.5,b:0.5)"),
        ("--format nhx", "((a:0.5,b:0.5):1.0[&&NHX:height=1.0]"),
        ("--format tsv", "item\tgroup"),
        ("--table clusters", "node,parent"),
        ("--table clusters -o t.csv", "3 items at 3"),
    ],
)
def test_pipes(run, options, start):
    assert run(f"finest - --kind distances {options}", MATRIX).stdout.startswith(start)


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("finest matrix.csv", 1, "--kind distances or --kind similarities"),
        ("finest line.csv --kind distances", 1, "A matrix is square"),
        ("finest line.csv --label nobody", 1, "no column 'nobody'"),
        ("finest absent.csv", 2, "does not exist"),
        ("finest line.csv --kind graph", 2, "--kind"),
        ("finest line.csv --metric euclidian", 2, "Did you mean 'euclidean'"),
        ("finest matrix.csv --kind distances --standardize", 2, "--standardize does not apply"),
        ("finest line.csv -o t.doc", 2, "names no format"),
        ("finest line.csv -o t.nwk -o ./line.csv", 2, "is an input"),
        ("fines line.csv", 2, "finest"),
    ],
)
def test_errors_tell_misuse_from_bad_data(run, tmp_path, words, code, message):
    result = run(words)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == [MATRIX, LINE]


def test_a_closed_pipe_is_quiet(run):
    command = [sys.executable, "-m", "validtree", "finest", "line.csv", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        told = process.stderr.read()
    assert process.returncode == 141
    assert b"Error" not in told
    assert b"Exception" not in told


def test_a_missing_workbook_writer_is_named_before_the_data_is_read(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    result = run("finest line.csv -o t.xlsx")
    assert (result.exit_code, "Read" in result.stderr) == (2, False)
    assert "validtree[excel]" in result.stderr


def test_item_columns_and_an_encoding_can_be_named(run, tmp_path):
    text = "run,one,two,d\nx,да,нет,1\nx,да,ой,4\nx,нет,ой,3\n"
    (tmp_path / "pairs.csv").write_bytes(text.encode("koi8-r"))
    options = "--kind distances --items one,two --features d --encoding koi8-r"
    assert "2 items at 1: да, нет" in run(f"finest pairs.csv {options}").stdout


@pytest.mark.filterwarnings("always")
def test_a_warning_is_told_once_and_plainly(run, monkeypatch):
    def finest(*_, **__):
        for _ in range(2):
            warnings.warn("Mind the gap.", stacklevel=1)
        return vt.Tree([2, 2, 2])

    monkeypatch.setattr(vt, "finest", finest)
    told = run("finest line.csv").stderr.splitlines()
    assert [line for line in told if "gap" in line] == ["Warning: Mind the gap."]


def test_a_note_on_the_file_is_told_once(run, tmp_path):
    (tmp_path / "sums.csv").write_text("name,x,y\na,0,2\nb,1,3\nc,4,9\nTotal,5,14\n")
    told = run("finest sums.csv").stderr
    assert (told.count("'Total'"), "Warning" in told) == (1, False)
