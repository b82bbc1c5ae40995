"""Matching annotations to the items."""

import numpy as np
import pandas as pd
import pytest

import validtree as vt


def annotated(column, labels=("a", "b", "c")):
    return vt.Points([[0], [1], [2]], labels=labels, annotations={"x": column}).annotations["x"]


@pytest.mark.parametrize(
    "column",
    [
        {"c": 3, "a": 1, "b": 2},
        {"c": 3, "other": 0, "a": 1, "b": 2},
        pd.Series([3, 1, 2], list("cab")),
        pd.Series([1, 2, 3, 0, 0], list("abczz")),
        pd.Series([3, 0, 1, 2], list("czab")),
        pd.Series([1, 2, 3]),
        pd.Series([1, 2, 3], list("xyz")),
        pd.Series([1, 2, 3], ["a", "renamed", "c"]),
    ],
)
def test_a_column_follows_its_labels_or_else_its_positions(column):
    assert annotated(column) == ("1", "2", "3")


def test_row_numbers_that_meet_some_labels_go_by_position():
    assert annotated(pd.Series([1, 2, 3]), labels=[1, 2, 3]) == ("1", "2", "3")


def test_a_mapping_of_items_without_labels_goes_by_their_numbers():
    assert annotated({2: 3, 0: 1, 1: 2}, labels=None) == ("1", "2", "3")


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_a_shuffled_column_with_a_misspelt_label_is_refused(form):
    with pytest.raises(vt.InputError, match="'b' is in the items but not in the"):
        annotated(form({"c": 3, "a": 1, "B": 2}))


def test_bytes_are_decoded():
    assert vt.Points([[0], [1]], labels=np.array([b"a", "é".encode()])).labels == ("a", "é")


def test_a_missing_value_is_a_blank_and_the_word_none_is_not():
    assert annotated([None, np.nan, "None"]) == ("", "", "None")
    assert annotated([pd.NA, pd.NaT, np.str_("nan")]) == ("", "", "nan")


def test_an_index_of_bytes_is_matched_as_it_is_decoded():
    column = pd.Series([3, 1, 2], [b"c", b"a", b"b"])
    assert annotated(column, [b"a", b"b", b"c"]) == ("1", "2", "3")
    assert vt.Points(column.to_frame()).labels == ("c", "a", "b")
