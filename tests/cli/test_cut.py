"""`validtree cut`, and its options on a command that makes a tree."""

from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from validtree.cli.main import main


def run(line, code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def save(name, **places):
    Path(name).write_text("id,x,y\n" + "".join(f"{k},{x},0\n" for k, x in places.items()))


@pytest.fixture(autouse=True)
def first_week(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("one.csv", a=0, b=1, c=10, d=11, e=14, f=15)
    run("linkage one.csv --height 2,5 -o first.csv -o tree.nwk")


def test_each_cut_is_a_column():
    table = pd.read_csv(StringIO(run("cut tree.nwk --k 3 --k 2 --height 20").stdout))
    assert list(table)[:5] == ["item", "group", "height_20", "k_2", "k_3"]
    assert table["group"].tolist() == table["k_3"].tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "own heights"),
        ("one.csv --best", "2 cuts tried"),
        ("--data one.csv --dynamic --min-size 2", "dynamic"),
        ("--outermost", "2 groups: the outermost"),
    ],
)
def test_the_summary_says_which_cut(options, said):
    assert said in run(f"cut tree.nwk {options}").stderr


@pytest.mark.parametrize("table", ["second.csv", "second.parquet", "second.xlsx"])
def test_names_last_and_a_retired_one_is_not_reused(table):
    save("two.csv", new=50, a=0, b=1, c=10, d=11, link=12.5, e=14, f=15)
    told = run(f"linkage two.csv --height 2,5 --names-from first.csv -o {table}").stderr
    assert "1, 2 merged into 1" in told
    save("three.csv", newer=90, a=0, b=1, c=10, d=11, link=12.5, e=14, f=15)
    run(f"linkage three.csv --height 2,5 --names-from {table} -o third.csv")
    third = pd.read_csv("third.csv", index_col="item").loc[["a", "f", "newer"]]
    assert third[["height_2", "height_5"]].to_numpy().tolist() == [[0, 0], [1, 1], [4, 3]]
    assert third.loc["f", "height_2_formerly"] == 2


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("--k 2 --best", 2, "only one of"),
        ("--k two", 2, "not a valid"),
        ("--k 9", 1, "does not determine"),
        ("--dynamic", 2, "needs FILE"),
        ("--min-size 3", 2, "only with"),
        ("--names-from one.csv", 1, "no column 'group'"),
        ("--height 3 --names-from first.csv", 1, "'height_3'"),
        ("--names-from first.csv -o first.csv", 2, "never overwritten"),
    ],
)
def test_misuse_names_its_cause(options, code, cause):
    assert cause in run(f"cut tree.nwk {options}", code).stderr
