import bz2
import gzip
import io
import lzma
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import validtree as vt

CLEAN = """name,length,mass,species
Zoë,1.5,1200,cat
001,-2.25,15,dog
NA,10,3400.5,cat
a b,11,7,bird
"""
VALUES = [[1.5, 1200], [-2.25, 15], [10, 3400.5], [11, 7]]
LINES = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_sample(data):
    assert data.labels == ("Zoë", "001", "NA", "a b")
    assert data.values.tolist() == VALUES
    assert data.features == ["length", "mass"]
    assert data.annotations == {"species": ("cat", "dog", "cat", "bird")}


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 1, 1, row)
    return buffer.getvalue()


FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"name": str}, keep_default_na=False)
CELLS = [["Field notes"], [], list(FRAME), *FRAME.to_numpy().tolist()]
VARIATIONS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("3400", "3.400"),
    "thousands spaces": GERMAN.replace("3400", "3\xa0400"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "spaces": CLEAN.replace(",", " , "),
    "aligned": CLEAN.replace("a b", '"a b"').replace(",", "   "),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in LINES),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Table 1,,,\n,,,\n" + CLEAN,
    "title with commas": "Cats, dogs, and birds\n\n" + CLEAN,
    "title over spaces": "Field notes\n" + CLEAN.replace("a b", '"a b"').replace(",", " "),
    "export details": "Exported,2024\n# by hand\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "commented header": "# " + CLEAN,
    "empty rows": CLEAN.replace("dog\n", "dog\n\n  \n,,,\n") + ",,,\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,20.25,4622.5,\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "zip": zipped(table=CLEAN),
    "Excel": workbook(blank=[], notes=[["Read me"]], animals=CELLS),
    "Parquet": FRAME.to_parquet(),
    "Parquet with an index": FRAME.set_index("name").to_parquet(),
}


@pytest.mark.parametrize("content", VARIATIONS.values(), ids=VARIATIONS)
def test_ordinary_variations_need_no_settings(read, content):
    assert_sample(read(content))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(VARIATIONS["gzip"])))
    with pytest.warns(vt.ReadWarning):
        assert_sample(vt.read("-"))


@pytest.mark.parametrize(
    ("text", "labels", "values"),
    [
        ("1,2\n3,5\n9,4\n", None, [[1, 2], [3, 5], [9, 4]]),
        ("0\n1\n4\n10\n", None, [[0], [1], [4], [10]]),
        ("x\n1\n2\n3\n4\n", None, [[1], [2], [3], [4]]),
        ("1,5 2\n3 5,5\n9,25 4\n", None, [[1.5, 2], [3, 5.5], [9.25, 4]]),
        ("# x y\n1 2\n3 5\n9 4\n", None, [[1, 2], [3, 5], [9, 4]]),
        ("0,1,2\n1.5,2.5,3.5\n3.5,5.5,7.5\n", None, [[1.5, 2.5, 3.5], [3.5, 5.5, 7.5]]),
        ("a,1,2,3\nb,4,5,6\n", "ab", [[1, 2, 3], [4, 5, 6]]),
        ("gene,10,20\na,1,2\nb,3,5\nc,9,4\n", "abc", [[1, 2], [3, 5], [9, 4]]),
        (",x\n0,5\n1,7\n2,3\n", "012", [[5], [7], [3]]),
        (",0,1\n0,5,1\n1,7,2\n2,3,9\n", "012", [[5, 1], [7, 2], [3, 9]]),
        ('"x"\n"1" 5\n"2" 7\n', "12", [[5], [7]]),
        ("x,ID\n5,1\n7,2\n", "12", [[5], [7]]),
        ("sample_id,x\n7,5\n3,7\n", "73", [[5], [7]]),
        (",name,x\n1,a,5\n2,b,7\n", "ab", [[5], [7]]),
        ("species,name,x\ncat,a,5\ndog,b,7\n", "ab", [[5], [7]]),
        ("x,y,label\n1.5,2,1\n3,5,1\n9,4,2\n0,0,2\n", None, [[1.5, 2], [3, 5], [9, 4], [0, 0]]),
        ("name,x,empty\na,5,\nb,7,\nc,1,\n", "abc", [[5], [7], [1]]),
        ("name,x\na,50%\nb,$7\n", "ab", [[0.5], [7]]),
        ("name,p,q\na,TRUE,FALSE\nb,TRUE,TRUE\nc,TRUE,FALSE\n", "abc", [[1, 0], [1, 1], [1, 0]]),
        ("k;p,1,2\nk;q,3,5\nk;r,9,4\n", ["k;p", "k;q", "k;r"], [[1, 2], [3, 5], [9, 4]]),
    ],
)
def test_roles_of_rows_and_columns(read, text, labels, values):
    data = read(text)
    assert (data.labels if data.has_labels else None) == (labels and tuple(labels))
    assert data.values.tolist() == values


@pytest.mark.parametrize(
    ("text", "message", "settings", "values"),
    [
        ("n,x\n1,5\n2,7\n3,1\n4,8\n", "row number.*label='n'", {"label": "n"}, [5, 7, 1, 8]),
        ("1,5\n2,7\n3,1\n4,8\n", "features='1:2'", {"features": "1:2"}, [1, 5, 2, 7, 3, 1, 4, 8]),
        ("a;1.234\nb;56\n", "'1.234'.*decimal=','", {"decimal": ","}, [1234, 56]),
        ('a,"1,234"\nb,56\n', "'1,234'.*decimal='.'", {"decimal": "."}, [1234, 56]),
        ("x\n1,5\n2,25\n", "decimal=','", {"decimal": ","}, [1.5, 2.25]),
        ("land,2001,2002,2003\na,5,7,1\n", "header=True", {"header": True}, [5, 7, 1]),
        ("a,1,2\nb,X,3\nc,2,5\n", "annotate=", {"annotate": 2}, [2, 3, 5]),
        (workbook(A=[[1], [2]], B=[[3], [4]]), "'A', 'B'", {"sheet": "B"}, [3, 4]),
    ],
    ids=range(8),
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(read, text, message, settings, values):
    with pytest.raises(vt.InputError, match=message):
        read(text)
    assert read(text, **settings).values.ravel().tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("15", "1 5x"), r"Line 3, column 3 \('mass'\): '1 5x' is not a number"),
        (CLEAN.replace("15", "1_5"), "'1_5' is not a number"),
        (CLEAN.replace("15", '"1,5"'), "'1,5' is not a number with the decimal mark '.'"),
        (CLEAN.replace("15", "n/a"), r"Line 3, column 3 \('mass'\) is 'n/a'.*missing='pairwise'"),
        (CLEAN.replace("15", "-inf"), "is '-inf', and a feature must be finite"),
        (CLEAN.replace(",dog", ""), "Line 3 has 3 cells, and the table has 4 columns"),
        (CLEAN.replace("dog", "dog,7"), "Line 3 has 5 cells"),
        (CLEAN.replace("dog", '"dog'), "quote on line 3 is never closed"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "Line 1 has 2 cells|Line 2 has 3 cells"),
        ("1.5,2\nx,4\n6,7\n", "Line 2, column 1: 'x'"),
        ("1.5,x,3\n1,4,5\n6,7,9\n2,2,1\n", "Line 1 could be data"),
        (LINES[0], "no data"),
        ("name,colour\na,red\nb,blue\n", "No column holds numbers"),
        (workbook(A=[["x", "y"], [1, 2], [3, "?!"], [4, 1]]), r"Row 4, column 3 \('y'\): '\?!'"),
        (VARIATIONS["gzip"][:-9], "cut short"),
        (VARIATIONS["Excel"][:-99], "cut short"),
        (VARIATIONS["Parquet"][:-9], "cut short"),
        ("Zoë,1\nb,2\né".encode()[:-1], "not text in utf-8"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no format that can be read"),
    ],
    ids=range(20),
)
def test_a_bad_table_is_refused_with_its_place(read, content, message):
    with pytest.raises(vt.InputError, match=f"file\\d+: .*({message})"):
        read(content)


def test_choosing_columns(read):
    text = "a,b,c,d,e\n5,1,2,3,x\n7,4,6,9,y\n"
    data = read(text, label="a", features="c:d", annotate="B")
    assert (data.labels, data.features) == (("5", "7"), ["c", "d"])
    assert data.annotations == {"b": ("1", "4"), "e": ("x", "y")}
    assert read(text, features=["d", 1]).values.tolist() == [[5, 3], [7, 9]]
    with pytest.raises(vt.InputError, match=r"no column 'z'. The columns are 'a', 'b'"):
        read(text, label="z")


def test_transposing_comes_before_scaling(read):
    data = read(CLEAN, transpose=True, standardize=True, metric="cityblock")
    assert (data.labels, data.metric) == (("length", "mass"), "cityblock")
    frame = pd.DataFrame(VALUES).T
    np.testing.assert_allclose(data.values, (frame - frame.mean()) / frame.std())


def test_standardizing_skips_missing_values_and_zeroes_a_constant(read):
    data = read("x,y\n1,0.7\nNA,0.7\n3,0.7\n5,0.7\n", standardize=True, missing="pairwise")
    np.testing.assert_array_equal(data.values, [[-1, 0], [np.nan, 0], [0, 0], [1, 0]])


def test_dropping_and_filling(read):
    text = "x,y,site\n1,2,u\n,4,v\n5,7,u\n"
    dropped = read(text, missing="drop")
    assert (dropped.labels, dropped.annotations["site"]) == (("0", "2"), ("u", "u"))
    assert read(text, missing="mean").values.tolist() == [[1, 2], [3, 4], [5, 7]]


def test_parquet_keeps_float32_and_so_its_ties(read):
    content = pd.DataFrame({"x": np.float32([0.1, 0.2, 0.3])}).to_parquet()
    assert len(vt.finest(read(content)).cluster_nodes) == 0


def test_a_missing_library_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(vt.InputError, match="pip install python-calamine"):
        read(VARIATIONS["Excel"])


@pytest.fixture(scope="module")
def large():
    """Lines that pass a megabyte, so that they are read in bulk, and their values."""
    values = np.random.default_rng(0).integers(-(10**9), 10**9, (40_000, 2)) / 100
    lines = [f"{at:07}, {x},{y},kind {at % 3}\n" for at, (x, y) in enumerate(values.tolist())]
    return ["name,x,y,group\n", *lines], values


@pytest.mark.parametrize(
    "vary",
    [
        lambda text: text,
        lambda text: "Title\n\n" + text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("\n0030000", "\n,,,\n\n0030000").replace("\n", "\r\n"),
        lambda text: text.replace("\n0030000", "\n0030000 ").encode("utf-16"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: gzip.compress(text.encode(), 1),
    ],
)
def test_a_large_table(read, large, vary):
    lines, values = large
    data = read(vary("".join(lines)))
    assert data.labels == tuple(f"{at:07}" for at in range(len(values)))
    assert data.annotations["group"] == tuple(f"kind {at % 3}" for at in range(len(values)))
    np.testing.assert_array_equal(data.values, values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("z,1,oops,k\n", r"Line 39,001, column 3 \('y'\): 'oops'"),
        ("z,1,,k\n", r"Line 39,001, column 3 \('y'\) is blank"),
        ("z,1,2\n", "Line 39,001 has 3 cells"),
        ("z,1,2,k,k\n", "Line 39,001 has 5 cells"),
        ('z,1,2,"k\n', "quote on line 39,001"),
    ],
)
def test_a_fault_late_in_a_large_table(read, large, line, message):
    with pytest.raises(vt.InputError, match=message):
        read("".join([*large[0][:39_000], line, *large[0][39_000:]]))


def test_missing_values_at_the_ends_of_a_large_tables_rows(read, large):
    lines = [line.rsplit(",", 1)[0] + "\n" for line in large[0]]
    late = ['"y,z",1,\n', "w,2,NA\n", "NA,3,4\n"]
    data = read("".join(lines + late), missing="pairwise")
    assert data.labels[-3:] == ("y,z", "w", "NA")
    np.testing.assert_array_equal(data.values[-3:], [[1, np.nan], [2, np.nan], [3, 4]])
    with pytest.raises(vt.InputError, match="has 2 cells"):
        read("".join([*lines, *late, "v,5\n"]), missing="pairwise")


def test_a_late_accent_in_windows_1252(read, large):
    assert read("".join([*large[0], "René,1,2,k\n"]).encode("cp1252")).labels[-1] == "René"


def test_parquet_spreads_a_column_of_vectors(read):
    X = np.random.default_rng(0).random((5, 70), np.float32)
    frame = pd.DataFrame({"text": list("abcde"), "embedding": list(X), "words": [9, 4, 7, 7, 30]})
    data = read(frame.to_parquet())
    assert (data.labels, data.features[1]) == (tuple("abcde"), "embedding_1")
    np.testing.assert_array_equal(data.values, X, strict=True)
    with pytest.raises(vt.InputError, match="Row 5 of 'embedding' is no list of 70 numbers"):
        read(frame.assign(embedding=[*X[:4], X[4, 1:]]).to_parquet())


def test_parquet_with_a_column_of_bytes(read):
    frame = pd.DataFrame({"name": ["a", "b"], "x": [0.5, 3], "image": [b"\xff", b"\xff"]})
    assert read(frame.to_parquet()).values.tolist() == [[0.5], [3]]


def test_parquet_keeps_the_index_of_a_filtered_frame(read):
    frame = pd.DataFrame({"x": [0.5, 3, 9, 4]}, index=[0, 1, 5, 7])
    assert read(frame.to_parquet()).labels == ("0", "1", "5", "7")


def test_row_numbers_with_gaps_are_no_feature(read):
    rows = "".join(f"{3 * row + row % 2},{row % 5}.5\n" for row in range(25))
    with pytest.raises(vt.InputError, match=r"'X' reads 0, 4, 6, … like a row number"):
        read("X,mass\n" + rows)
    assert read("Respondent,mass\n" + rows).features == ["mass"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "R's own binary format"),
        (b"\x80\x04\x95", "pickle"),
        ("<?xml version='1.0'?>\n<graphml>", "XML"),
        ("a b {'weight': 1}\nb c {'weight': 2}\n", "write_weighted_edgelist"),
        ("0 1 {}\n1 2 {}\n2 3 {}\n3 4 {}\n", "write_weighted_edgelist"),
    ],
    ids=range(5),
)
def test_a_format_that_is_not_read_is_named(read, content, message):
    with pytest.raises(vt.InputError, match=message):
        read(content, "similarities")


def test_a_tab_can_be_spelled(read):
    assert_sample(read(VARIATIONS["tabs"], delimiter=r"\t"))


def test_an_empty_column_of_names_gives_no_labels(read):
    assert not read("name,x,y\n,1.5,2\n,3,5\n,9,4\n").has_labels


def test_a_doubtful_mark_is_asked_about_however_late_it_comes(read):
    with pytest.raises(vt.InputError, match=r"'1,234'.*decimals or thousands"):
        read("x;y\n" + "7;5\n" * 200 + "1,234;5\n")


def test_a_large_table_keeps_the_digits_of_tiny_numbers(read, large):
    data = read("".join([*large[0], "z,0.000000000000000000123,2,k\n"]))
    assert data.values[-1, 0] == 1.23e-19


def test_a_label_keeps_its_line_break_between_spaces(read):
    assert read('"x" "y"\n"a" 1 2\n"b" 3 5\n"c\nd" 9 4\n').labels == ("a", "b", "c\nd")
