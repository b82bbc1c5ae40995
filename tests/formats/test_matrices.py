import io
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import validtree as vt

NAMES = ["a", "b", "c", "d", "e"]
PAIRS = pdist(np.array([[0], [1.5], [4], [10.25], [23]]))
SQUARE = squareform(PAIRS)
SHAPES = {
    "square": lambda i, j: True,
    "blank diagonal": lambda i, j: i != j,
    "lower": lambda i, j: j <= i,
    "strictly lower": lambda i, j: j < i,
    "upper": lambda i, j: j >= i,
    "strictly upper": lambda i, j: j > i,
}


def table(names=NAMES, shape="square", *, top=True, side=True, sep=",", ragged=False, D=SQUARE):
    rows = [[""] * side + names] * top
    for i, name in enumerate(names):
        cells = [f"{value:g}" if SHAPES[shape](i, j) else "" for j, value in enumerate(D[i])]
        rows.append([name] * side + (list(filter(None, cells)) if ragged else cells))
    return "".join(sep.join(row) + "\n" for row in rows)


def assert_sample(data, names=NAMES):
    assert (list(data.labels) if data.has_labels else None) == names
    np.testing.assert_array_equal(data.condensed(), PAIRS)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize(("top", "side"), [(True, True), (False, True), (False, False)])
def test_every_shape_with_and_without_labels(read, shape, sep, top, side):
    for ragged, title in product([False, shape != "blank diagonal"], ["", "Road distances\n\n"]):
        text = title + table(shape=shape, top=top, side=side, sep=sep, ragged=ragged)
        assert_sample(read(text, "distances"), NAMES if side else None)
        with pytest.raises(vt.InputError, match="kind='distances'"):
            read(text)


@pytest.mark.parametrize(
    "names",
    [
        ["001", "NA", "a b", "c_d", "e'f"],
        ["1", "2", "3", "4", "5"],
        ["30", "007", "12", "1.50", "4"],
        ["#1", "g:h", "-", "nan", "é"],
    ],
)
@pytest.mark.parametrize("corner", ["", "item", "snp-dists 0.9.0"])
@pytest.mark.parametrize("shape", ["square", "lower", "strictly upper"])
def test_labels_stay_as_typed(read, names, corner, shape):
    text = corner + table(names, shape, sep="\t")
    assert_sample(read(text, "distances"), names)
    with pytest.raises(vt.InputError, match="looks like a matrix"):
        read(text)


def r_table(sep, corner, mark="."):
    rows = [corner + sep.join(f'"{name}"' for name in NAMES)]
    for name, row in zip(NAMES, SQUARE, strict=True):
        rows.append(sep.join([f'"{name}"', *(f"{x:g}".replace(".", mark) for x in row)]))
    return "\n".join(rows)


def pair_list(template, pairs):
    return "".join(template.format(NAMES[i], NAMES[j], f"{SQUARE[i, j]:g}") for i, j in pairs)


EVERY_PAIR = list(product(range(5), repeat=2))
EACH_ONCE = list(combinations(range(5), 2))
PROGRAMS = {
    "write.csv": r_table(",", '"",'),
    "write.csv2": r_table(";", '"";', ","),
    "write.table": r_table(" ", ""),
    "write.table with commas": r_table(" ", "", ","),
    "R's print of a dist": "  a b c d\nb 1.5\nc 4 2.5\nd 10.25 8.75 6.25\ne 23 21.5 19 12.75\n",
    "header only": table(side=False),
    "QIIME 2": table(sep="\t"),
    "Mash table": "#query" + table(sep="\t"),
    "Mash triangle": "\t5\n" + table(shape="strictly lower", top=False, sep="\t", ragged=True),
    "Mash pairs": pair_list("{}\t{}\t{}\t0\t681/1000\n", EVERY_PAIR),
    "snp-dists -m": pair_list("{}\t{}\t{}\n", EVERY_PAIR),
    "pairs": pair_list("{} {} {}\n", EACH_ONCE),
    "pairs with a header": "from,to,km\n" + pair_list("{},{},{}\n", EACH_ONCE),
    "pairs with row names": '"","Var1","Var2","value"\n' + pair_list('"1",{},{},{}\n', EVERY_PAIR),
    "repeated pairs": pair_list("{} {} {}\n", EACH_ONCE * 2),
    "pairs with the value first": pair_list("{2},{0},{1}\n", EACH_ONCE),
    "header in capitals": table().replace(",a,b,c,d,e", ",A,B,C,D,E"),
    "labels last": pd.DataFrame(SQUARE, columns=NAMES).assign(item=NAMES).to_csv(index=False),
    "dashes on the diagonal": table().replace(",0", ",-"),
    "offset by a column": "Title,,\n" + "".join(f",{line}\n" for line in table().splitlines()),
}


@pytest.mark.parametrize("text", PROGRAMS.values(), ids=PROGRAMS)
def test_other_programs_files(read, text):
    assert_sample(read(text, "distances"))
    with pytest.raises(vt.InputError, match="kind='distances' or kind='similarities'"):
        read(text)


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"blank diagonal"}))
@pytest.mark.parametrize("per_line", [2, 9])
@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        ["1", "2", "3", "4", "5"],
        [name.ljust(9) for name in ["Hs 1", "Pt 2", "Gg 3", "Pp 4", "Mm 5"]],
        ["Chimpanzee", "Homo sapie", "Gorilla go", "Orangutans", "Macaca mul"],
        ["a_name_of_more_than_ten", "b", "c", "d", "e"],
    ],
)
def test_phylip(read, shape, per_line, names):
    text = "    5\n"
    for i, name in enumerate(names):
        cells = [f"{SQUARE[i, j]:.2f}" for j in range(5) if SHAPES[shape](i, j)]
        lines = [" ".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line)]
        text += name + " " * (len(name) != 10) + "\n  ".join(lines) + "\n"
    assert_sample(read(text, "distances"), [name.strip() for name in names])
    with pytest.raises(vt.InputError, match="kind='distances'"):
        read(text)


def test_fastani(read):
    pairs = "a\tb\t99.0\t950\t1000\nb\ta\t98.0\t940\t1000\nc\tb\t80\t9\t1000\nc\tc\t100\t9\t9\n"
    with pytest.raises(vt.InputError, match=r"'a' and 'b'.*symmetrize"):
        read(pairs, "similarities")
    assert read(pairs, "similarities", symmetrize="mean").condensed().tolist() == [98.5, 0, 80]
    triangle = read("3\nmy a.fa\nb.fa\t98.5\nc.fa\tNA\t80\n", "similarities")
    assert triangle.labels == ("my a.fa", "b.fa", "c.fa")
    assert triangle.condensed().tolist() == [98.5, 0, 80]


def test_pairs_with_numbers_for_names(read):
    text = "".join(f"{i + 1} {j + 1} {SQUARE[i, j]}\n" for i, j in EACH_ONCE)
    assert_sample(read(text, "distances"), ["1", "2", "3", "4", "5"])
    with pytest.raises(vt.InputError, match="list of pairs"):
        read(text)
    assert read(text, "points").values.shape == (10, 3)

    three = "1 2 1\n1 3 4\n2 3 3\n"
    with pytest.raises(vt.InputError, match="layout='matrix' or layout='pairs'"):
        read(three, "distances")
    assert read(three, "distances", layout="pairs").condensed().tolist() == [1, 4, 3]


def test_the_value_of_a_pair_can_be_chosen(read):
    text = "query,ref,score,km\n" + pair_list("{},{},7,{}\n", EACH_ONCE)
    assert_sample(read(text, "distances", features="km"))


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_pandas_default_names(read, index, header):
    text = pd.DataFrame(SQUARE).to_csv(index=index, header=header)
    data = read(text, "distances")
    assert data.labels == ("0", "1", "2", "3", "4")
    np.testing.assert_array_equal(data.condensed(), PAIRS)
    with pytest.raises(vt.InputError, match=r"kind=|row number"):
        read(text)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("top", "side"), list(product([True, False], repeat=2)))
def test_small_whole_numbers_pass_for_no_names(read, shape, top, side):
    rng, names = np.random.default_rng(0), [f"Sample {number}" for number in range(1, 6)]
    for most in 3, 9, 99:
        pairs = rng.integers(1, most, 10)
        text = table(names, shape, top=top, side=side, D=squareform(pairs))
        if (shape, top, side) != ("blank diagonal", False, False):  # which is ambiguous
            assert read(text, "distances").condensed().tolist() == pairs.tolist()


def test_columns_are_matched_to_rows_by_label(read):
    frame = pd.DataFrame(SQUARE, NAMES, NAMES)
    assert_sample(read(frame[list("cebad")].to_csv(), "distances"))
    names = ["1st", "a b", "c-d", "X", "e"]
    as_r_makes_them = ["X1st", "a.b", "c.d", "X", "e"]
    for columns in as_r_makes_them, ["V1", "V2", "V3", "V4", "V5"]:
        assert_sample(read(pd.DataFrame(SQUARE, names, columns).to_csv(), "distances"), names)


def test_a_matrix_keeps_a_column_of_words(read):
    data = read(pd.DataFrame(SQUARE, NAMES, NAMES).assign(site=list("xxyyz")).to_csv(), "distances")
    assert_sample(data)
    assert data.annotations == {"site": tuple("xxyyz")}


def test_a_condensed_column(read):
    text = "\n".join(map(str, PAIRS))
    assert_sample(read(text, "distances"), None)
    with pytest.raises(vt.InputError, match="condensed"):
        read(text)


def test_large_integers_are_not_rounded(read):
    text = f"0,{10**12},{10**12 + 1}\n{10**12},0,{10**12 + 1}\n{10**12 + 1},{10**12 + 1},0\n"
    assert [c.tolist() for c in vt.finest(read(text, "distances")).clusters()] == [[0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table().replace("2.5,0", "2.x,0"), r"Line 4, column 3 \('b'\): '2.x' is not a number"),
        (table().replace("2.5,0", "NA,0"), r"Line 4, column 3 \('b'\) is 'NA'"),
        (table().replace("2.5,0", "0"), "Line 4 ends after 5 cells"),
        (table().replace("2.5,0", "2.5,0,7"), "Line 4 has 7 cells"),
        (table()[:-3], "Line 6 has 5 cells"),
        (table(shape="lower", ragged=True)[:-4], "Line 6 ends after 5 cells"),
        (table().rsplit("e,", 1)[0], "4 rows of 5 numbers. The file may be cut short"),
        (table() + "Total,1,1,1,1,1\n", "only the header has 'Total'"),
        (table(list("abcbe")), "'b' names two items"),
        (table().replace("\nd,", "\nx,"), "'x' is in the rows but not in the header"),
        ("0,1,5\n9,0,4\n5,4,0\n", "1 one way and 9 the other. Set symmetrize"),
        ("a b 1\na c 2\na b 3\n", "'a', 'b' is listed twice.*Line 1.*Line 3"),
        ("a b 1\na c\nb c 3\n", "Line 2 has 2 cells"),
        ("a b 1\na c NA\nb c 3\n", "Line 2, column 3 is 'NA'"),
        ("name,site,x,y\na,u,1,2\nb,u,3,5\nc,v,4,4\n", "A matrix is square.*kind='points'"),
        ("a b\nb c\n", "no distances"),
        ("4\na 0 1 4 5\nb 1 0 3 5\n", "announces 4 rows, and the file ends after 2"),
        ("3\na 0 1 4\nb 1 0 3\nc 4 3\n", "'c' on line 4 has 2 values, where 3"),
        ("3\na 0 1 4\nb 1 0 x\nc 4 3 0\n", "'b' on line 3 has 'x' as value 3"),
        ("3\na 0 1 4\nb 1 0 3\na 4 3 0\n", "'a' names two items"),
        ("2\na 0 1\nb 1 0\n2\na 0 1\nb 1 0\n", "more follows"),
        ("", "empty"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_place(read, text, message):
    with pytest.raises(vt.InputError, match=message):
        read(text, "distances")


@pytest.mark.parametrize(
    "text",
    [
        "0,1,5\n9,0,4\n5,4,0\n",
        table().rsplit("e,", 1)[0],
        table(top=False, side=False).rsplit("23,21", 1)[0],
        "1,0.5,-0.2\n0.5,1,0.1\n-0.2,0.1,1\n",
    ],
)
def test_a_faulty_matrix_is_not_taken_for_points(read, text):
    with pytest.raises(vt.InputError, match="looks like a matrix"):
        read(text)


def test_settings_for_points_are_refused(read):
    with pytest.raises(vt.InputError, match="metric= does not apply to distances"):
        read(table(), "distances", metric="cosine")


@pytest.mark.parametrize("shape", ["square", "strictly lower", "upper"])
@pytest.mark.parametrize(("top", "ragged"), [(True, False), (False, True)])
def test_a_large_matrix(read, shape, top, ragged):
    D = squareform(np.random.default_rng(0).integers(1, 10**6, 560 * 559 // 2) / 1000)
    names = [f"{number:04}" if top else f"s{number}" for number in range(len(D))]
    data = read(table(names, shape, top=top, ragged=ragged, D=D), "distances")
    assert list(data.labels) == names
    np.testing.assert_allclose(data.condensed(), squareform(D), rtol=1e-15)


def test_labels_at_the_right_under_a_blank_cell(read):
    data = read("c,b,a,\n4,1,0,a\n3,0,1,b\n0,3,4,c\n", "distances")
    assert (data.labels, data.condensed().tolist()) == (("a", "b", "c"), [1, 4, 3])


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("Source,Target,Id,Weight", "{},{},7,{}"),
        ("Source,Target,Type,Id,Label,Weight", "{},{},Undirected,7,,{}"),
        ("Items,,Values\nSource,Target,Weight", "{},{},{}"),
        ("Id,Source,Target,Weight", "7,{},{},{}"),
        ("from,to,year,distance", "{},{},2020,{}"),
    ],
)
def test_the_value_of_a_pair_is_found_by_name(read, header, line):
    assert_sample(read(f"{header}\n" + pair_list(line + "\n", EACH_ONCE), "distances"))


@pytest.mark.parametrize(
    ("header", "line", "items"),
    [
        ("FID1 IID1 FID2 IID2 RT DST", "0 {0} 0 {1} OT {2}", "IID1,IID2"),
        ("FID1 IID1 FID2 IID2 RT DST", "{0} {0} {1} {1} OT {2}", "[FI]ID1,[FI]ID2"),
        ("query,query_md5,match,match_md5,jaccard", "{0},9f{0},{1},9f{1},{2}", "query,match"),
    ],
)
def test_items_in_other_columns(read, header, line, items):
    text = f"{header}\n" + pair_list(line + "\n", EACH_ONCE)
    with pytest.raises(vt.InputError, match=f"items='{items}'"):
        read(text, "similarities")
    assert_sample(read(text, "similarities", items=items.replace("[FI]", "I").split(",")))


def test_only_a_real_diagonal_can_contradict_the_kind(read_with_notes):
    assert read_with_notes(pair_list("{} {} {}\n", EACH_ONCE), "similarities")[1] == ""
    assert "diagonal" not in read_with_notes("3\na\nb\t98.5\nc\tNA\t80\n", "similarities")[1]
    assert "Check the kind" in read_with_notes(table(), "similarities")[1]


@pytest.mark.parametrize("number", ["{}:", "[{}]", "{}"])
def test_numbered_labels(read, number):
    rows = table(top=False, sep="  ").splitlines()
    text = "".join(f"  {number.format(at)} {row}\n" for at, row in enumerate(rows, 1))
    assert_sample(read("#\n# identity\n\n" + text, "distances"))


@pytest.mark.parametrize("triangle", [np.triu, np.tril])
def test_a_triangle_padded_with_zeros(read, triangle):
    np.save(array := io.BytesIO(), triangle(SQUARE))
    for content in table(D=triangle(SQUARE), top=False, side=False), array.getvalue():
        assert_sample(read(content, "distances"), None)
        with pytest.raises(vt.InputError, match="looks like a matrix"):
            read(content)


@pytest.mark.parametrize("triangle", [np.triu, np.tril])
def test_a_bare_array_padded_with_zeros_is_not_taken_for_points(triangle):
    with pytest.raises(vt.InputError, match="Distances"):
        vt.finest(triangle(SQUARE))


def test_phylip_with_numbers_for_names(read):
    data = read("3\n101 0\n102 0.5 0\n103 0.7 0.2 0\n", "distances")
    assert (data.labels, data.condensed().tolist()) == (("101", "102", "103"), [0.5, 0.7, 0.2])
    assert read("3\n4 1\n9 6 5\n", "distances").condensed().tolist() == [3, 4, 9, 1, 6, 5]


def test_a_bare_triangle_of_similarities(read):
    kinship = read("0.24\n-0.05\t-0.04\n-0.06\t-0.03\t0.21\n", "similarities")
    assert kinship.condensed().tolist() == [0.24, -0.05, -0.06, -0.04, -0.03, 0.21]
    either = "0.9\n0.2\t1.1\n0.1\t0.3\t0.8\n"
    with pytest.raises(vt.InputError, match="layout='diagonal' or layout='no-diagonal'"):
        read(either, "similarities")
    assert read(either, "similarities", layout="diagonal").condensed().tolist() == [0.2, 0.1, 0.3]
    assert read(either, "similarities", layout="no-diagonal").n_items == 4


@pytest.mark.parametrize("form", ["LowerLeft", "UpperRight"])
def test_mega(read, form):
    shape = "strictly lower" if form == "LowerLeft" else "strictly upper"
    rows = table(shape=shape, top=False, side=False, sep=" ").splitlines()
    text = f"#mega\n!Title trees;\n!Format DataType=Distance DataFormat={form};\n\n"
    text += "".join(f"[{at}] #{name}\n" for at, name in enumerate(NAMES, 1)) + "\n[ 1 2 3 4 5 ]\n"
    text += "".join(f"[{at}] {row}\n" for at, row in enumerate(rows, 1))
    assert_sample(read(text, "distances"))
    with pytest.raises(vt.InputError, match="10 pairs, and holds 11 values"):
        read(text + "7\n", "distances")
