import shlex

import numpy as np
import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import ANSWER_IS_NO, main

PATH = ",w,x,y,z\nw,0,3,0,0\nx,3,0,4,0\ny,0,4,0,3\nz,0,0,3,0\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "path.csv").write_text(PATH)
    (tmp_path / "pairs.nwk").write_text("((z,y),(w,x));")
    (tmp_path / "valid.nwk").write_text("((x,y),w,z);")
    return lambda line: CliRunner().invoke(main, shlex.split(line))


def rows(result):
    assert result.exit_code == 0, result.output
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_cost_lists_trees_side_by_side(run):
    assert rows(run("cost pairs.nwk valid.nwk path.csv --kind similarities --bound")) == [
        ["tree", "cost", "ratio"],
        ["pairs.nwk", "28", "1.0000"],
        ["valid.nwk", "32", "1.1429"],
        ["(lower bound)", "28", "1.0000"],
    ]


@pytest.mark.parametrize(
    ("options", "costs"),
    [
        ("", ["6", "6", "16"]),
        ("--objective max-product", ["3", "3", "16"]),
        ("--objective a*b+1 --type max", ["6", "6", "20"]),
        ("--family 0 1 -8", ["-27", "-27", "-16"]),
        ("--potential n^3", ["18", "18", "48"]),
    ],
)
def test_cost_per_node_under_each_kind_of_objective(run, options, costs):
    table = rows(run(f"cost pairs.nwk path.csv --kind similarities --per-node {options}"))
    assert [row[-1] for row in table] == ["cost", *costs]


@pytest.mark.parametrize(
    ("options", "summary"),
    [
        ("", "Cost 28 (sum-type, g = a + b). No tree costs less."),
        ("--within valid.nwk", "Cost 29"),
        ("--keep-valid --method exact", "No tree that keeps these clusters costs less."),
        ("--method sparsest-cut", "φ = 1 of the sparsest (certified). The O(φ) guarantee applies."),
    ],
)
def test_optimize_writes_a_tree_and_says_how_good_it_is(run, options, summary):
    result = run(f"optimize path.csv --kind similarities -o best.nwk {options}")
    assert summary in result.stderr
    assert vt.read_tree("best.nwk").is_binary


def test_points_need_a_kernel(run):
    X = np.random.default_rng(0).random((9, 2))
    np.save("points.npy", X)
    refused = run("optimize points.npy")
    assert refused.exit_code == 1
    assert "--kernel gaussian" in refused.stderr
    expected = vt.optimize(vt.similarities(X, neighbors=3, bandwidth=0.2)).info["cost"]
    result = run("optimize points.npy --kernel gaussian --neighbors 3 --bandwidth 0.2")
    assert f"Cost {expected:.15g} " in result.stderr


def test_check_objective_answers_with_its_exit_code(run):
    assert run("check-objective --family 1 -40 2200").exit_code == 0
    result = run("check-objective 'a*b + 2' --type max")
    assert result.exit_code == ANSWER_IS_NO
    for expected in (
        "condition (ii)",
        "0 1 0 0\n1 0 0 0",
        "non-generating tree, at cost 6:\n((0,2),(1,3));",
    ):
        assert expected in result.stdout
    assert "Another generating tree" in run("check-objective a*b").stdout


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("check-objective", 2),
        ("check-objective a+b --potential n^3", 2),
        ("check-objective dasgupta --type max", 2),
        ("check-objective a+2*b", 1),
        ("optimize path.csv --kind similarities --neighbors 3", 2),
        ("optimize path.csv --kind similarities --within valid.nwk --keep-valid", 2),
        ("cost valid.nwk path.csv --kind similarities --objective max-product", 1),
    ],
)
def test_mistakes_end_with_a_message(run, line, code):
    result = run(line)
    assert result.exit_code == code
    assert "Error: " in result.stderr
