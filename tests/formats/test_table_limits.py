"""What workbooks and Parquet files can hold."""

import numpy as np
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

import validtree as vt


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
