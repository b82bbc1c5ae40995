"""`validtree cut`, and its options on a command that makes a tree."""

from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main
from validtree.tree.io.text import node_titles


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


def test_the_weekly_run_tells_what_grew_and_not_of_lone_items():
    save("two.csv", lone=50, x=70, y=71, a=0, b=1, more=2, c=10, d=11, e=14, f=15)
    told = run("linkage two.csv --height 2 --names-from first.csv").stderr.splitlines()
    assert told[-3:] == [
        "Names in height_2: kept, with 0 merges, 0 splits, 1 new and 0 gone.",
        "  4 is new, with 2 items",
        "  0 grew from 2 to 3 items",
    ]


def test_the_name_of_a_group_that_left_the_data_is_not_reused():
    save("fewer.csv", a=0, b=1, c=10, d=11)
    save("more.csv", a=0, b=1, c=10, d=11, x=70, y=71)
    last = "first.csv"
    for week, name in enumerate(["fewer.csv", "fewer.csv", "more.csv"]):
        run(f"linkage {name} --height 2 --names-from {last} -o week{week}.csv")
        last = f"week{week}.csv"
    table = pd.read_csv(last)
    assert table.group.tolist() == [0, 0, 1, 1, 3, 3]
    assert "group_formerly" not in table


def test_a_cut_that_the_tree_marks_keeps_its_names_in_every_command():
    save("two.csv", new=50, a=0, b=1, c=10, d=11, e=14, f=15)
    run("linkage two.csv --height 5,2 --names-from first.csv -o t.json -o t.csv")
    saved = pd.read_csv("t.csv", index_col="item").height_2
    assert saved["new"] == 3
    for words in "cut t.json --height 2", "assign t.json two.csv two.csv --height 2":
        assert pd.read_csv(StringIO(run(words).stdout)).group.tolist() == saved.tolist()
    described = pd.read_csv(StringIO(run("describe t.json two.csv --height 2 -o -").stdout))
    assert described.group.tolist() == [0, 1, 2, 3]
    assert described.representative.tolist() == ["a", "c", "e", "new"]


def test_min_size_leaves_small_groups_out_of_a_given_cut():
    save("two.csv", lone=50, a=0, b=1, c=10, d=11, e=14, f=15)
    assert "4 groups (1 of one item)" in run("linkage two.csv --height 2 -o t.json").stdout
    table = pd.read_csv(StringIO(run("cut t.json --height 2,5,60 --min-size 2").stdout))
    assert table.group.tolist() == [-1, 0, 0, 1, 1, 2, 2]
    assert list(table)[2:5] == ["height_60", "height_5", "height_2"]


def test_a_table_of_groups_names_them():
    Path("names.csv").write_text("group,size,name\n0,2,Games\n1,2,\n2,2,Fonts\n")
    run("cut tree.nwk --k 3 --names-from names.csv -o named.json")
    groups = pd.read_csv(StringIO(run("assign named.json one.csv one.csv").stdout)).group
    assert groups.tolist()[::2] == ["Games", "1", "Fonts"]


def test_na_is_a_name_in_our_own_table_and_a_gap_in_one_from_r():
    def groups(names):
        table = run(f"cut tree.nwk --k 3 --names-from {names} --format csv -o named.csv").stdout
        return pd.read_csv(StringIO(table), dtype=str, keep_default_na=False).group.tolist()[::2]

    Path("names.csv").write_text("group,name\n1,NA\n")
    assert groups("names.csv") == ["0", "NA", "2"]
    assert groups(Path("named.csv").rename("last.csv")) == ["0", "NA", "2"]
    Path("r.csv").write_text("item,group\na,C1\nc,NA\ne,C2\n")
    assert groups("r.csv") == ["C1", "C3", "C2"]


def test_a_sequence_saved_as_nhx_is_still_cut_by_the_broken_stick():
    run("linkage one.csv -m ward --connectivity ordered -o zones.nhx")
    assert "broken stick" in run("cut zones.nhx --best").stderr


def test_names_for_the_groups_of_another_cut_are_refused():
    Path("names.csv").write_text("group,size,name\n0,2,Games\n1,4,Fonts\n")
    told = run("cut tree.nwk --k 3 --names-from names.csv", 1).stderr
    assert "Group '1' has 4 items in the table of names, and 2 here" in told


def test_min_size_keeps_the_names_of_a_marked_cut():
    save("two.csv", lone=50, e=14, f=15, a=0, b=1, c=10, d=11)
    run("linkage two.csv --height 2 --names-from first.csv -o t.json")
    table = pd.read_csv(
        StringIO(run("cut t.json --height 2 --min-size 2 -o u.json -o -  --format csv").stdout)
    )
    assert table.group.tolist() == [-1, 2, 2, 0, 0, 1, 1]
    assert -1 not in vt.choose(vt.read_tree("u.json"), height=2, min_size=1).groups()


def test_zones_of_a_sequence_are_cut_by_the_broken_stick_and_named_by_their_ends():
    save("core.csv", **{f"d{i}": 9 * (i // 8 == 1) + i % 2 for i in range(24)})
    printed = run("linkage core.csv -m ward --connectivity ordered --best").stdout
    assert printed.startswith("3 groups: the splits that beat a broken stick.")
    run("linkage core.csv -m ward --connectivity ordered -o zones.json")
    tree = vt.choose(vt.read_tree("zones.json"))
    assert node_titles(tree, tree.group_nodes()) == ["d0 to d7", "d8 to d15", "d16 to d23"]


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("--k 2 --best", 2, "only one of"),
        ("--k two", 2, "not a valid"),
        ("--k 9", 1, "does not determine"),
        ("--dynamic", 2, "needs FILE"),
        ("one.csv --data first.csv", 2, "the data once"),
        ("--min-size 3", 2, "only with"),
        ("--names-from one.csv", 1, "no column 'group'"),
        ("--height 3 --names-from first.csv", 1, "'height_3'"),
        ("--names-from first.csv -o first.csv", 2, "never overwritten"),
    ],
)
def test_misuse_names_its_cause(options, code, cause):
    assert cause in run(f"cut tree.nwk {options}", code).stderr
