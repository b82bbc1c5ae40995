"""New rows are read as the old ones were, by the settings that a tree saved."""

import io

import numpy as np
import pandas as pd
import pytest

import validtree as vt
from validtree.formats.read.new_rows import load_new
from validtree.formats.settings import Settings

LONG = "plot,species,count\na,oak,3\na,elm,1\nb,elm,5\nb,ash,2\nc,oak,1\nc,ash,7\n"
SURVEY = "id,q1,q2\np,never,often\nq,often,rarely\nr,rarely,never\ns,often,never\n"
TOWNS = "id,x,town\np,1,Genève\nq,2,Ely\nr,7,Genève\ns,4,Ely\n"


def profiles(**n_gaps):
    rows = [["FILE", *(f"l{at}" for at in range(100))]]
    rows += [[name, *["LNF"] * n, *[str(len(name) + 1)] * (100 - n)] for name, n in n_gaps.items()]
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.fixture
def joined(read, saved):
    def join(old, new, **settings):
        path = saved("").with_suffix(".json")
        vt.write(vt.finest(first := read(old, **settings)), path)
        remembered = vt.read_tree(path).data_settings
        points = read(old, **remembered)
        assert np.array_equal(points.condensed(), first.condensed())
        return points.with_new(load_new(saved(new), Settings(**remembered), points)[0].rows)

    return join


@pytest.mark.parametrize(
    ("old", "new", "settings"),
    [
        (
            LONG,
            "plot,species,count\nz,elm,1\nz,yew,4\nz,oak,3\n",
            {"layout": "long", "missing": "zero"},
        ),
        ("id,x,y\na,,2\nb,5,1\nc,7,7\n", "id,y,x\nz,2,\n", {"missing": "zero"}),
        (
            SURVEY,
            "id,q1,q2\nz,Never,often\n",
            {"metric": "gower", "ordered": [["never", "rarely", "often"]]},
        ),
        (
            TOWNS.encode("cp1252"),
            "id,x,town\nz,1,Genève\n",
            {"metric": "gower", "encoding": "cp1252"},
        ),
        (profiles(a=0, bb=0, ccc=1, d=40), profiles(y=30, z=0), {"min_present": 0.9}),
    ],
    ids=["long", "zero", "scale", "encoding", "min_present"],
)
def test_a_new_copy_of_the_first_item(joined, old, new, settings):
    both = joined(old, new, **settings)
    assert both.labels[-1] == "z"
    assert "y" not in both.labels
    assert np.array_equal(both.values[-1], both.values[0])


def test_a_new_isolate_needs_as_many_calls_as_the_old_ones(joined):
    with pytest.raises(vt.InputError, match=r"'z' \(60%\)"):
        joined(profiles(a=0, bb=0, ccc=1), profiles(z=40))


def test_a_long_table_of_other_features_is_refused(joined):
    with pytest.raises(vt.InputError, match="none of the features, such as 'oak'"):
        joined(LONG, "plot,species,count\nz,Ulmus,1\nz,Taxus,4\n", layout="long", missing="zero")


def test_new_rows_need_not_come_in_the_old_ones_sheet(joined):
    def workbook(**sheets):
        with pd.ExcelWriter(content := io.BytesIO(), engine="xlsxwriter") as writer:
            for name, x in sheets.items():
                pd.DataFrame({"x": x}).to_excel(writer, sheet_name=name, index=False)
        return content.getvalue()

    old = workbook(May=[2, 4, 9], codes=[7, 8])
    for new in "x\n5\n", workbook(June=[5]), workbook(codes=[7], May=[5]):
        assert joined(old, new, sheet="May").values.ravel().tolist() == [2, 4, 9, 5]
