"""What is inferred about a table of points: what must be left out, and what must not."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

import validtree as vt

BIRDS = "name,wing,tail\nwren,48,31\nrobin,72,58\njay,180,150\ncrow,320,190\n"
NAMES = ("wren", "robin", "jay", "crow")
VALUES = [[48, 31], [72, 58], [180, 150], [320, 190]]
HEADER, BODY = BIRDS.split("\n", 1)


def with_column(name, cells, first=False):
    rows = zip(BIRDS.splitlines(), [name, *cells.split()], strict=True)
    return "".join(f"{new},{old}\n" if first else f"{old},{new}\n" for old, new in rows)


def test_a_clean_file_gives_no_warning(read_with_notes):
    assert read_with_notes(BIRDS)[1] == ""


def test_a_note_is_a_warning_at_the_callers_line(saved):
    with pytest.warns(vt.ReadWarning, match="Skipped 1 row") as caught:
        vt.read(saved("Garden birds\n" + BIRDS))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "footer",
    [
        *(f"{label},620,429" for label in ["Total:", "TOTAL", "Summe", "合计", "", "Both columns"]),
        "Total,620,",
        "Total,620,107.25",
        "Mean,155,107.25",
        "Average (all birds),155,107.3",
        ",155,107",
        "Median,126,104",
        "Total,620,429\nMean,155,107.25\nSD,124.1,75.1",
        "Min,48,31\nMax,320,190",
        "Source: BTO,,",
        "Data from BTO,,",
        "Source: BTO, 2024",
        "* in millimetres",
        "(4 rows)",
        "\nCollected by volunteers",
        "Total,620,429\n,,\nNotes,,\nall ringed,,",
    ],
)
def test_summaries_and_footnotes_are_left_out(read_with_notes, footer):
    data, notes = read_with_notes(f"{BIRDS}{footer}\n")
    assert (data.labels, data.values.tolist()) == (NAMES, VALUES)
    assert "Left out" in notes


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nTotal,620,429\n{BODY}",
        "name,wing,tail,Total\nwren,48,31,79\nrobin,72,58,130\njay,180,150,330\ncrow,320,190,510\n",
        "48,31\n72,58\n180,150\n320,190\n620,429\n",
    ],
)
def test_totals_in_other_places(read_with_notes, text):
    data, notes = read_with_notes(text)
    assert data.values.tolist() == VALUES
    assert "Left out" in notes


@pytest.mark.parametrize(
    "text",
    [
        "firm,oil,coal,gas\nBP,20,0,7\nShell,31,0,9\nEni,12,0,4\nTotal,25,0,8\n",
        "firm,oil,gas\nBP,20,7\nShell,30,9\nEni,10,4\nTotal,60,8\n",
        "name,x,y\nAnn,1,5\nBob,5,2\nEve,3,3\nMax,5,5\n",
        "name,x,y\na,0,0\nb,2,2\nc,4,4\nd,6,6\n",
        "name,x,y\na,1,0\nb,-1,0\nc,0,1\nd,0,-1\ne,0,0\n",
        "name,x,y\na,0,0\nb,4,8\nc,2,4\n",
        BIRDS + "Mean Creek,90,70\n",
        BIRDS + "Alien: Covenant,90,70\n",
        BIRDS + "Great tit,,\n",
        BIRDS + "Great spotted wood pecker,NA,NA\n",
        f"{HEADER}\nDay,50,40\n{BODY}",
        f"{HEADER}\nswan,2019,2020\neagle,1950,900\n{BODY}",
    ],
)
def test_items_that_resemble_summaries_or_headers_are_kept(read, text):
    labels = tuple(line.split(",")[0] for line in text.splitlines()[1:])
    assert read(text, missing="mean").labels == labels


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
@pytest.mark.parametrize("remark", ["", "Average", "Not at all", "I mean it"])
def test_a_respondent_with_middling_answers_is_no_summary(read, metric, remark):
    others = "Good,1,5,2\n,3,3,3\nAverage,5,2,4\nNot at all,2,4,3\nGood,3,3,3\n" * 3
    text = f"health,q1,q2,q3\n{others}{remark},3,3,3\n"
    assert read(text, metric=metric).n_items == 16


@pytest.mark.parametrize(
    "text",
    [
        "stars,text\n3,too dear\n,came late\n5,a fine tea\n4,good\n,I shall not buy it again\n",
        "job,pay,kids,town\n" + "part,19,yes,Ely\nfull,20,no,Rye\n,15,,\nnone,9,no,Ely\n" * 2,
    ],
    ids=["footnote", "title"],
)
def test_respondents_who_skip_questions_stay(read, text):
    assert read(text, missing="mean").n_items == text.count("\n") - 1


def test_an_overall_rating_is_no_mean_of_the_other_answers(read):
    rows = "4,4,5,4\n2,2,1,2\n3,3,4,3\n5,5,4,5\n1,3,3,1\n"
    assert read(f"food,staff,room,Overall\n{rows}").features[-1] == "Overall"


def test_a_total_that_does_not_add_up_is_pointed_out(read_with_notes):
    data, notes = read_with_notes(BIRDS + "Total,900,800\n")
    assert data.n_items == 5
    assert "Kept as an item: 'Total'" in notes


def test_a_large_table_loses_only_its_footer(read):
    values = np.random.default_rng(0).integers(1000, size=(70_000, 2))
    rows = "".join(f"item{at},{x},{y}\n" for at, (x, y) in enumerate(values.tolist()))
    footer = "Total,{},{}\n\nSource: a survey\n".format(*values.sum(axis=0))
    np.testing.assert_array_equal(read(f"name,x,y\n{rows}{footer}").values, values)


@pytest.mark.parametrize(
    ("header", "features"),
    [
        ("name,wing,tail\nyear,2019,2020", ["wing", "tail"]),
        ("name,wing,wing\nyear,2019,2020", ["wing 2019", "wing 2020"]),
        ("name,wing,\n,2019,2020", ["wing 2019", "wing 2020"]),
        ("name,wing,wing\ndose,5,50", ["wing 5", "wing 50"]),
        ("part,wing,wing\nyear,2019,2020\nname,,", ["wing 2019", "wing 2020"]),
        ("name,wing,tail\n-,-,mm", ["wing", "tail"]),
        ("name,wing,tail\n,mm,mm", ["wing", "tail"]),
        ("name,size,\n,wing,tail", ["size wing", "size tail"]),
    ],
)
def test_a_header_of_two_rows(read_with_notes, header, features):
    data, notes = read_with_notes(f"{header}\n{BODY}")
    assert (data.labels, data.features, data.values.tolist()) == (NAMES, features, VALUES)
    assert "header=True" in notes


def test_a_named_header_has_one_row(read):
    assert read(f"{HEADER}\nyear,2019,2020\n{BODY}", header=True).labels[0] == "year"


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, "90210 10001 60614 33101")
            for name in [
                *("ID number", "PatientNo", "id_student", "zip", "ZIP Code", "USERID", "Sample #"),
                *("customer_number", "postcode", "Case No.", "respondent", "phone", "uid"),
                *("Part No", "Kundennummer"),
            ]
        ),
        ("PatientNo", "1.041 2.210 973 1.902"),
        ("ring", "007 012 130 001"),
        ("flight number", "4411 4830 4020 4100"),
        ("date", "20240115 20240301 20231224 20240115"),
        ("target", "0.0 1.0 1.0 0.0"),
        ("cell_type", "2 1 1 3"),
        ("label", "0.03 0.03 0.03 0.03"),
    ],
)
def test_identifiers_and_classes_are_no_features(read_with_notes, name, cells, first):
    data, notes = read_with_notes(with_column(name, cells, first))
    assert (data.labels, data.values.tolist()) == (NAMES, VALUES)
    assert data.annotations == {name: tuple(cells.split())}
    assert name in notes


@pytest.mark.parametrize(
    "name",
    [
        *("number of eggs", "num_legs", "cell number", "NO", "NO2", "lipid", "ACID", "ID2"),
        *("ID_mm", "price index", "n_species", "wild_type", "total_bill", "code_lines", "length"),
        *("phone_calls", "sample size", "flowering_date", "soil NO", "number", "start"),
    ],
)
def test_measurements_with_similar_names_are_features(read, name):
    assert read(with_column(name, "140 35 260 90")).features == ["wing", "tail", name]


def test_a_first_column_that_may_identify_is_asked_about(read):
    with pytest.raises(vt.InputError, match="label='Reynolds number'"):
        read("Reynolds number,x\n900,1.5\n40,2\n7000,4\n12,3\n")


def test_columns_that_describe_the_table_are_no_features(read):
    rows = ["pond\t3\t3\t1\t3", "lake\t3\t2\t2\t3", "soil\t3\t0\t0\t3", "clay\t3\t0\t7\t3"]
    data = read("label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\n" + "".join(f"0.03\t{x}\n" for x in rows))
    assert data.labels == ("pond", "lake", "soil", "clay")
    assert data.features == ["Otu1", "Otu2", "Otu3"]


@pytest.mark.parametrize("locus", ["chrI\t100\t900\t+", "1;1\t100;500\t300;900\t+;+"])
def test_places_on_a_genome_are_no_samples(read, locus):
    text = (
        "# counts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tc\tt\n"
        f"gA\t{locus}\t801\t10\t50\ngB\t1\t2000\t2600\t-\t601\t80\t5\ngC\t2\t50\t90\t+\t41\t3\t9\n"
    )
    data = read(text, transpose=True)
    assert (data.labels, data.values.tolist()) == (("c", "t"), [[10, 80, 3], [50, 5, 9]])


@pytest.mark.parametrize("labels", [NAMES, ("101", "205", "103", "400")])
def test_an_identifier_given_twice_makes_no_pairs(read, labels):
    data = read("".join(f"{x} {x} 0.{at} -0.{at}5 0.3\n" for at, x in enumerate(labels)))
    assert (data.labels, data.n_features) == (labels, 3)


@pytest.mark.parametrize(
    "text",
    [
        "a\t1.200\nb\t950\nc\t12.500\n",
        "a 1.200\nb 950\nc 12.500\n",
        "a;1.200\nb;3.400\nc;12.500\n",
        pytest.param("a\t950\n" * 200_000 + "c\t12.500\n", id="late"),
    ],
)
def test_points_that_may_separate_thousands_are_asked_about(read, text):
    with pytest.raises(vt.InputError, match=r"decimal='\.' or decimal=','"):
        read(text)
    assert read(text, decimal=",").values[-1, 0] == 12500


@pytest.mark.parametrize(
    "text", ["a,950\nb,12.500\n", "a\t1.200\nb\t12.500\n", "a\t0.200\nb\t950\nc\t12.500\n"]
)
def test_three_decimals_alone_are_no_doubt(read, text):
    assert read(text).values[-1, 0] == 12.5


def test_a_dominant_feature_is_pointed_out(read_with_notes):
    text = with_column("mass_g", "900 1800 17000 51000")
    assert "'mass_g', makes nearly all of every distance" in read_with_notes(text)[1]
    assert "standardize=True" in read_with_notes(text)[1]
    assert read_with_notes(text, standardize=True)[1] == ""
    assert read_with_notes(text, metric="canberra")[1] == ""


@pytest.mark.parametrize("metric", ["braycurtis", "BrayCurtis", "jensenshannon", "jaccard"])
def test_metrics_that_centring_would_ruin(read, metric):
    with pytest.raises(vt.InputError, match="standardize=True centres"):
        read(BIRDS, metric=metric, standardize=True)


def test_an_array_stays_as_it_was_read(tmp_path):
    X = np.random.default_rng(0).random((2**15, 8))
    np.save(path := tmp_path / "X.npy", X)
    data = vt.read(path)
    np.save(path, np.zeros_like(X))
    np.testing.assert_array_equal(data.values, X)


def test_a_header_merged_over_the_last_columns(read):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "name")
        sheet.merge_range(0, 1, 0, 2, "size")
        for at, (name, values) in enumerate(zip(NAMES, VALUES, strict=True), 1):
            sheet.write_row(at, 0, [name, *values])
        sheet.write(6, 0, "Source: BTO")
    data = read(buffer.getvalue())
    assert (data.labels, data.values.tolist()) == (NAMES, VALUES)


def test_parquet_declares_what_is_no_feature(read_with_notes):
    index = pd.MultiIndex.from_product([[10, 20], [7, 3]], names=["lot", "visit"])
    frame = pd.DataFrame(VALUES, index, ["wing", "tail"])
    frame = frame.assign(grade=pd.Categorical([1, 5, 5, 1]), tag=["11", "12", "11", "12"])
    data, notes = read_with_notes(frame.to_parquet())
    assert data.values.tolist() == VALUES
    assert list(data.annotations) == ["lot", "visit", "grade", "tag"]
    assert "visit" in notes


def test_parquet_with_arrow_lists(read):
    vectors = pd.Series(VALUES, dtype=pd.ArrowDtype(pa.list_(pa.float64())))
    data = read(pd.DataFrame({"name": NAMES, "vector": vectors}).to_parquet())
    assert (data.labels, data.values.tolist()) == (NAMES, VALUES)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("hcq_total", ["97,0,97", "15,0,15", "349,2,151", "12,0,12", "20,1,40"]),
        ("median_income", ["0,0,0", "1,1,1", "0,0,0", "2,2,2", "0,1,1"]),
    ],
)
def test_a_column_that_often_agrees_is_no_summary(read, name, rows):
    assert read("\n".join([f"u,v,{name}", *rows]), "points").features[-1] == name


def test_chance_sums_in_a_wide_table_make_no_total(read):
    X = np.random.default_rng(0).poisson(2, (3, 200))
    X[-1, :5] = X[:-1, :5].sum(axis=0)
    text = pd.DataFrame(X, ["AML", "CML", "ALL"]).add_prefix("g").to_csv()
    assert read(text).n_items == 3


@pytest.mark.parametrize(
    "text",
    [
        "country,2003,2009\nPeru,27,29\nChad,9,11\nMali,12,15\n",
        ",series,2003,2009,2015\n7,pop,27,29,31\n3,pop,9,11,12\n5,pop,12,15,18\n",
        "strain,0,6,24\n" + "".join(f"s{at},0.{at}1,1.{at}5,0.5\n" for at in range(6)),
        "900.5,902.1,903.8,905.4,907,908.7,910.3,912\n" + ".5,.7,.6,.2,.1,.4,.3,.8\n" * 3,
    ],
)
def test_numbers_that_may_name_the_columns_are_asked_about(read, text):
    with pytest.raises(vt.InputError, match="header=True or header=False"):
        read(text)


@pytest.mark.parametrize(
    "text", ["yes,31,no,4\nno,54,no,5\nyes,27,yes,5\nno,19,no,3\n", "no,31,4\nyes,54,5\nno,27,5\n"]
)
def test_a_first_row_of_answers_is_no_header(read, text):
    assert read(text).n_items == text.count("\n")


@pytest.mark.parametrize("metric", ["gower", "mismatches"])
def test_a_header_whose_names_are_also_answers(read_with_notes, metric):
    rows = "home,lunch,work,milk,shop\naway,dinner,rest,lemon,cafe\n" * 3
    data, _ = read_with_notes(f"home,lunch,work,how,where\n{rows}", metric=metric)
    assert (data.n_items, data.features[-1]) == (6, "where")
    with pytest.raises(vt.InputError, match="header=True or header=False"):
        read_with_notes(f"home,lunch,work,milk,where\n{rows}", metric=metric)
    data, notes = read_with_notes(rows, metric=metric)
    assert data.n_items == 6
    assert "header=True" in notes


@pytest.mark.parametrize("metric", ["gower", "mismatches"])
def test_plus_and_minus_are_both_answers(read, metric):
    text = "strain,urease,indole,motile\nA1,+,-,+\nB2,-,-,+\nC3,+,+,-\nSource: a lab,,,\n"
    data = read(text, metric=metric)
    assert data.labels == ("A1", "B2", "C3")
    np.testing.assert_allclose(data.condensed() / data.condensed()[0], [1, 2, 3])


def test_shuffled_row_numbers_from_r_are_labels(read):
    data = read('"wing" "tail"\n"18" 48 31\n"15" 72 58\n"24" 180 150\n"2" 320 190\n')
    assert (data.labels, data.values.tolist()) == (("18", "15", "24", "2"), VALUES)


def test_commas_in_a_triangles_labels_separate_nothing(read):
    text = "Paris, FR\t0\nLyon, FR\t4\t0\nBonn, DE\t5\t7\t0\n"
    assert read(text, "distances").labels == ("Paris, FR", "Lyon, FR", "Bonn, DE")


@pytest.mark.parametrize("is_workbook", [False, True])
@pytest.mark.parametrize("empty", [0, 2, 3])
def test_an_empty_row_that_shifts_the_numbering_is_noted(read_with_notes, is_workbook, empty):
    frame = pd.DataFrame(VALUES, columns=["wing", "tail"], dtype=float)
    frame.loc[empty] = np.nan
    (frame.to_excel if is_workbook else frame.to_csv)(buffer := io.BytesIO(), index=False)
    data, notes = read_with_notes(buffer.getvalue(), missing="mean")
    assert data.n_items == 3
    assert ("empty rows" in notes) == (empty < 3)


def test_an_answer_that_repeats_its_columns_name_continues_no_header(read):
    text = "work,age\nwork,15-24\nrest,+60\nwork,+60\nrest,+60\nwork,25-34\n"
    assert read(text, metric="gower", categorical="age").n_items == 5
