"""Writing tables, and replacing files."""

import csv
import gzip
import os
import re
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook
from scipy import sparse

import validtree as vt


def written(saved, tree, suffix, table=None):
    path = saved("").with_suffix(suffix)
    vt.write(tree, path, table)
    return path


@pytest.fixture
def tree():
    points = vt.Points([[0], [10], [1], [4]], labels=["=a", "b", "007", "d;e"])
    return vt.finest(points).replace(values={}, annotations={"group": list("uvuu")})


def test_the_table_of_items(saved, tree):
    tree = tree.replace(marks=[tree.level()])
    assert written(saved, tree, ".csv").read_text() == (
        'item,group,parent,position,group_\n\'=a,0,4,0,u\nb,-1,6,3,v\n007,0,4,1,u\n"d;e",-1,5,2,u\n'
    )


def test_a_long_table_spells_numbers_as_a_short_one_does(saved):
    n = 40_000
    choices = [np.nan, -np.inf, 3.0, 0.1 + 0.2, -1e-5, 1e-7, 1e10 + 0.5, 1e22]
    column = np.random.default_rng(0).choice(choices, 2 * n - 1)
    tree = vt.Tree(np.r_[n + np.arange(2 * n - 2) // 2, 2 * n - 2], values={"x": column})
    with written(saved, tree, ".tsv", "clusters").open() as stream:
        rows = [line.split("\t")[:5] for line in stream][1:]
    expected = tree.to_frame().reset_index().astype(object).to_numpy().tolist()
    assert rows == [[repr(x) if x == x else "" for x in row] for row in expected]


def test_signed_numbers_stay_numbers_and_formulas_do_not(saved):
    numbers = ["-1.98", "-2", "+.5", "-1e-3", "-1,5", "-4%"]
    formulas = ["-1+1", "-A1", "-", "-inf", "=1", "+1-2", "-1\n=1", "-1e", "'-2"]
    notes = numbers + formulas
    tree = vt.Tree([len(notes)] * (len(notes) + 1), annotations={"x": notes})
    with written(saved, tree, ".csv").open(newline="") as stream:
        cells = [row["x"] for row in csv.DictReader(stream)]
    assert cells == numbers + [f"'{text}" for text in formulas]


def cells_of(path):
    book = CalamineWorkbook.from_path(str(path))
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_the_table_of_clusters(saved, tree):
    tree = tree.replace(values={"gap": [0, 0, 0, 0, np.nan, np.inf, 0], "ok": np.ones(7, bool)})
    header = ["node", "parent", "size", "height", "gap", "ok", "start", "members"]
    with written(saved, tree, ".tsv", "clusters").open() as stream:
        assert list(csv.reader(stream, delimiter="\t")) == [
            header,
            ["4", "5", "2", "1.0", "", "True", "0", "'=a, 007"],
            ["5", "6", "3", "3.0", "inf", "True", "0", "'=a, 007, d;e"],
        ]
    path = written(saved, tree, ".xlsx", "clusters")
    assert cells_of(path) == [
        header,
        [4, 5, 2, 1, "", True, 0, "=a, 007"],
        [5, 6, 3, 3, "inf", True, 0, "=a, 007, d;e"],
    ]
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_long_lists_of_members_are_cut_and_say_so(saved):
    tree = vt.Tree.from_clusters([range(20_000)], 20_001)
    members = pd.read_parquet(written(saved, tree, ".parquet", "clusters"))["members"][0]
    shown, rest = re.fullmatch(r"(.*) and (\d+) more", members).groups()
    assert shown.split(", ") == list(map(str, range(20_000 - int(rest))))


def test_a_workbook_keeps_every_digit_and_its_header(saved):
    values = [0.1 + 0.2, 5e-324, np.finfo(float).max, -np.inf]
    tree = vt.Tree.from_clusters([range(k) for k in range(2, 6)], 6)
    tree = tree.replace(values={"x": [0] * 6 + values + [0]})
    assert [
        float(row[4]) for row in cells_of(written(saved, tree, ".xlsx", "clusters"))[1:]
    ] == values
    assert cells_of(written(saved, vt.Tree([2, 2, 2]), ".xlsx", "clusters"))[0][-1] == "members"


def test_a_workbook_needs_its_extra(tmp_path, tree, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(vt.InputError, match=r"validtree\[excel\]"):
        vt.write(tree, tmp_path / "tree.xlsx")


def test_too_long_a_text_for_a_workbook(saved):
    with pytest.raises(vt.TooLargeError, match="too long"):
        written(saved, vt.Tree([0], labels=["x" * 2**15]), ".xlsx")


def test_too_many_rows_for_a_workbook(saved):
    with pytest.raises(vt.TooLargeError, match="1,048,575"):
        written(saved, vt.Tree(np.full(2**20 + 1, 2**20)), ".xlsx")


def test_a_workbook_counts_an_emoji_as_two_characters(tmp_path):
    vt.write(vt.Tree([0], labels=["🌳" * (2**14 - 1)]), tmp_path / "fits.xlsx")
    with pytest.raises(vt.TooLargeError, match="too long"):
        vt.write(vt.Tree([0], labels=["🌳" * 2**14]), tmp_path / "tree.xlsx")


def test_too_many_columns_for_a_workbook(tmp_path):
    tree = vt.Tree([0], annotations={f"x{at}": ["a"] for at in range(2**14)})
    with pytest.raises(vt.TooLargeError, match="columns, and a workbook holds 16,384"):
        vt.write(tree, tmp_path / "tree.xlsx")


def test_a_workbook_keeps_an_integer_that_no_float_holds(tmp_path):
    tree = vt.Tree([3, 3, 4, 4, 4], values={"x": np.full(5, 2**53 + 1)})
    vt.write(tree, tmp_path / "tree.xlsx", "clusters")
    book = CalamineWorkbook.from_path(tmp_path / "tree.xlsx")
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert int(rows[1][rows[0].index("x")]) == 2**53 + 1


def test_a_missing_number_is_null_in_parquet(tmp_path):
    tree = vt.Tree([3, 3, 4, 4, 4], values={"x": np.full(5, np.nan)})
    vt.write(tree, tmp_path / "tree.parquet", "clusters")
    assert parquet.read_table(tmp_path / "tree.parquet")["x"].to_pylist() == [None]


def test_items_have_their_groups_evidence(saved):
    values = {
        "distinct": np.array([False] * 5 + [True, False, True]),
        "stability": [0, 0, 0, 0, 0, 0.5, 0.9, 1],
        "bp": [0, 0, 0, 0, 0, 0.25, 0.75, 1],
    }
    tree = vt.Tree([5, 5, 6, 6, 7, 7, 7, 7], values=values)
    tree = tree.replace(marks=[tree.level()])
    items = pd.read_csv(written(saved, tree, ".csv"), keep_default_na=False, dtype=str)
    assert items.sureness.tolist() == ["distinct", "distinct", "stable", "stable", ""]
    assert items.bp.tolist() == ["0.25", "0.25", "0.75", "0.75", ""]
    clusters = pd.read_csv(written(saved, tree, ".csv", "clusters"))
    assert clusters.sureness.tolist() == ["distinct", "stable"]


def test_the_table_of_data_has_the_answers_as_they_were_given(tmp_path):
    answers = {"age": [30, 31, 60], "group": ["red", None, "=blue"], "smoker": [True, True, False]}
    data = vt.Points(pd.DataFrame(answers, list("abc")), "gower")
    vt.write(vt.finest(data).reorder(list("cab")), tmp_path / "a.csv", "data", data=data)
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [[row[0], *row[-3:]] for row in rows] == [
        ["item", "age", "group_", "smoker"],
        ["a", "30", "red", "True"],
        ["b", "31", "", "True"],
        ["c", "60", "'=blue", "False"],
    ]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_table_of_data_is_untransformed(tmp_path, form):
    data = vt.Points(form([[1, 0], [4, 0], [0, 9]]), transform="sqrt")
    vt.write(tree := vt.finest(data), tmp_path / "a.parquet", "data", data=data)
    assert pd.read_parquet(tmp_path / "a.parquet")["1"].tolist() == [0, 0, 9]
    with pytest.raises(vt.InputError, match="needs the table of features"):
        vt.write(tree, tmp_path / "a.csv", "data")


# Replacing files


def test_an_input_is_never_overwritten(tmp_path, tree):
    path, link = tmp_path / "data.csv", tmp_path / "link.csv"
    path.write_text("x\n1\n5\n")
    link.symlink_to(path)
    vt.read(path)
    for name in path, link:
        with pytest.raises(vt.InputError, match="is an input"):
            vt.write(tree, name)
    assert path.read_text() == "x\n1\n5\n"


def test_a_failed_write_leaves_the_old_file_alone(tmp_path, tree, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "tree.nwk").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*tree\.nwk"):
        vt.write(tree, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("tree.nwk", "old")]


def test_a_replaced_file_keeps_its_mode_and_links(tmp_path, tree):
    path, link = tmp_path / "tree.nwk.gz", tmp_path / "latest.NWK.gz"
    path.touch(0o600)
    link.symlink_to(path)
    vt.write(tree, link)
    assert gzip.decompress(path.read_bytes()).decode() == tree.to_newick() + "\n"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"), [("tree.doc", "names no format"), ("none/tree.nwk", "no folder")]
)
def test_bad_paths(tmp_path, tree, name, message):
    with pytest.raises(vt.InputError, match=message):
        vt.write(tree, tmp_path / name)


def test_a_lone_surrogate_is_spelled_out_in_every_table(saved):
    tree = vt.finest(vt.Points([[0], [1], [4]], labels=["a\udc80", "b", "c"]))
    sheet = cells_of(written(saved, tree, ".xlsx"))
    table = parquet.read_table(written(saved, tree, ".parquet"))
    assert sheet[1][0] == table["item"][0].as_py() == r"a\udc80"
