"""Labels and metadata from other files."""

import csv
import io

import numpy as np
import pytest

import validtree as vt

LINE = "name,x\na,0\nb,1\nc,4\nd,10\n"
BARE = "1.5,5\n7,3\n4,4\n"


def test_metadata_is_joined_by_label(read_with_notes, saved):
    table = saved("host\tsample\tyear\ncow\tc\t2019\npig\tz\t2020\nhen\ta\t2021\n\tb\t007\n")
    data, notes = read_with_notes(LINE, metadata=table)
    assert data.annotations == {"host": ("hen", "", "cow", ""), "year": ("2021", "007", "2019", "")}
    assert "no row for 1 item: 'd'" in notes
    assert "1 row for no item: 'z'" in notes


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Blue tit\nSmith, Ann\n007\n", ("Blue tit", "Smith, Ann", "007")),
        ("#FID\tIID\nf\ta\nf\tb\ng\tc\n", ("a", "b", "c")),
        ('"Yes," he said\n#1\n"open\n', ('"Yes," he said', "#1", '"open')),
        ("a\n\nc\n", ("a", "", "c")),
        ("a\n\nb\nc\n\n", ("a", "b", "c")),
        ('text\n"a, b"\n"c\nd"\n""\n', ("a, b", "c\nd", "")),
        ('"","x"\n"1","a"\n"2","b"\n"3","c"\n', ("a", "b", "c")),
    ],
)
def test_labels_from_a_file(read, saved, names, expected):
    np.save(condensed := io.BytesIO(), [1.0, 4.0, 3.0])
    assert read(condensed.getvalue(), "distances", labels=saved(names)).labels == expected
    assert (
        read("u,v,w\n1.5,5,2\n7,3.5,3\n", "points", transpose=True, labels=saved(names)).labels
        == expected
    )


@pytest.mark.parametrize(
    ("table", "labels", "annotations"),
    [
        (",topic,id\n0,x,17\n1,y,4\n2,x,9\n", ("17", "4", "9"), {"topic": ("x", "y", "x")}),
        ("say,n\nhi,1.5\nho,2\nhi,7\n", None, {"say": ("hi", "ho", "hi"), "n": ("1.5", "2", "7")}),
        ("id, topic\na, x\nb, y\nc, x\n", ("a", "b", "c"), {"topic": ("x", "y", "x")}),
        ("to be\nor not\nto be\n", None, {"text": ("to be", "or not", "to be")}),
        ("line\nto be\nor not\nat all\n", ("to be", "or not", "at all"), {}),
    ],
)
def test_items_without_labels_are_joined_by_position(read, saved, table, labels, annotations):
    data = read(BARE, metadata=saved(table))
    assert (data.labels if data.has_labels else None, data.annotations) == (labels, annotations)


def test_names_that_repeat_come_before_row_numbers(read, saved):
    assert read(BARE, labels=saved(",text,topic\n0,a,x\n1,b,x\n2,a,x\n")).labels == ("a", "b", "a")


def test_repeated_labels_in_the_same_order_are_joined(read, saved):
    path = saved("say,topic\nhi,x\nho,x\nhi,y\n")
    assert read(BARE, labels=path, metadata=path).annotations == {"topic": ("x", "x", "y")}


def test_columns_that_add_nothing_are_left_out(read, saved):
    path = saved(",name,ST,none,host\n1,b,u,,pig\n2,a,v,,cow\n3,c,u,,hen\n")
    data = read("name,ST,x\na,v,0\nb,u,1\nc,u,4\n", metadata=path)
    assert list(data.annotations) == ["ST", "host"]


def test_samples_that_are_named_by_their_files(read, saved):
    text = "gene,bam/c_1.sorted.bam,bam/t_1.sorted.bam\ngA,1,5\ngB,7,2\ngC,4,4\n"
    sheet = saved("sample,arm\nt_1,drug\nc_1,none\n")
    assert read(text, transpose=True, metadata=sheet).annotations == {"arm": ("none", "drug")}
    with pytest.raises(vt.InputError, match="transpose=True"):
        read("gene,c_1,t_1\ngA,1,5\ngB,7,2\ngC,4,4\n", metadata=sheet)


def test_codes_for_missing_values_are_blank_in_annotations(read, saved):
    text = "name,x,age\na,0.5,Refused\nb,1,-9\nc,4,30\n"
    path = saved("name,pay\na,-9\nb,refused\nc,7\n")
    data = read(text, features="x", na=["refused", -9], metadata=path)
    assert data.annotations == {"age": ("", "", "30"), "pay": ("-9", "", "7")}


def test_class_zero_is_kept_where_zero_means_missing(read):
    data = read("x,y,outcome\n1.5,0,0\n2,7,1\n9,4,0\n", na=0, missing="mean")
    assert data.annotations == {"outcome": ("0", "1", "0")}


def test_rows_that_are_plainly_in_another_order_are_not_joined_by_position(read, saved):
    text = "soil,x\na,1.5\na,2\nb,9\n"
    assert read(text, metadata=saved("soil,ph\na,7\na,6\nb,5\n")).annotations["ph"][2] == "5"
    with pytest.raises(vt.InputError, match="'soil' is in another order"):
        read(text, metadata=saved("soil,ph\nb,5\na,7\na,6\n"))


def test_a_blank_line_does_not_make_a_value_of_the_header(read, saved):
    with pytest.raises(vt.InputError, match="Line 3 is blank"):
        read(BARE, metadata=saved("site\na\n\na\n"))
    assert read(BARE, metadata=saved('site\na\n""\na\n')).annotations == {"site": ("a", "", "a")}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("is_alike", [False, True])
def test_metadata_is_in_the_datas_encoding_or_in_utf8(read, saved, encoding, is_alike):
    path = saved("name,town\na,Genève\n".encode(encoding if is_alike else "utf-8"))
    data = read(LINE.encode(encoding), encoding=encoding, metadata=path)
    assert data.annotations["town"][0] == "Genève"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("n_columns", [1, 2])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_prose_is_not_split_at_its_spaces(read, saved, delimiter, n_columns, quoting):
    texts = ("I got 2 of 12 cans, dented", 'A "fresh" tea; 5 stars\nfor 3 weeks', "Only 1 left")
    table = io.StringIO()
    rows = ([text, "shop"][:n_columns] for text in ("review", *texts))
    csv.writer(table, delimiter=delimiter, quoting=quoting).writerows(rows)
    data = read(BARE, metadata=saved(table.getvalue()))
    assert data.labels == texts
