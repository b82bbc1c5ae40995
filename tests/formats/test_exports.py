"""Tables as the programs of surveys, sequencing and typing export them."""

import numpy as np
import pytest

import validtree as vt

SCALE = ["never", "rarely", "often", "always"]
SURVEY = """\
id,age,q1,q2,q3,town
p,30,never,always,often,Ely
q,41,rarely,often,always,Rye
r,30,often,rarely,never,Ely
s,52,always,never,rarely,Rye
t,41,never,never,never,Ely
"""
RANKS = [[0, 3, 2], [1, 2, 3], [2, 1, 0], [3, 0, 1], [0, 0, 0]]
GENES = "gene\tc\tt\ngA\t10\t50\ngB\t80\t5\ngC\t3\t9\n"
COUNTS = [[10, 80, 3], [50, 5, 9]]


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])


@pytest.mark.parametrize("ordered", [[SCALE], ",".join(SCALE), {"q1:q3": SCALE}])
def test_one_scale_orders_many_columns(read, ordered):
    data = read(
        SURVEY.replace("52,always", "52,Always"), metric="gower", ordered=ordered, features="q1:q3"
    )
    np.testing.assert_allclose(data.condensed(), vt.Points(RANKS, "cityblock").condensed() / 9)


def test_a_scale_leaves_other_columns_alone(read):
    named = read(SURVEY, metric="gower", ordered={"q1:q3": SCALE})
    assert np.array_equal(
        read(SURVEY, metric="gower", ordered=[SCALE]).condensed(), named.condensed()
    )


def test_a_scale_whose_levels_hold_signs(read):
    text = 'id,q\np,1 = low\nq,"2 = so, so"\nr,3 = high\ns,1 = low\n'
    data = read(text, metric="gower", ordered=[["1 = low", "2 = so, so", "3 = high"]])
    assert data.condensed()[:3].tolist() == [0.5, 1, 0]


def test_an_answer_off_the_scale_is_asked_about(read):
    text = SURVEY.replace("t,41,never", "t,41,Refused")
    with pytest.raises(vt.InputError, match=r"'q1' has answers outside its order: 'Refused'.*na="):
        read(text, metric="gower", ordered=[SCALE])
    assert read(text, metric="gower", ordered=[SCALE], na="refused").incomplete
    with pytest.raises(vt.InputError, match="No feature has its answers on the scale 'low'"):
        read(SURVEY, metric="gower", ordered=[["low", "high"]])


def test_shared_answers_are_pointed_out(read_with_notes):
    assert "'q1', 'q2', 'q3' have the same answers" in read_with_notes(SURVEY, metric="gower")[1]


def test_numbers_beside_the_chosen_features_are_annotations(read, read_with_notes):
    assert list(read(SURVEY, metric="gower", features="q1:q3").annotations) == ["age", "town"]
    wide = table([f"x{at}" for at in range(90)], np.arange(270).reshape(3, 90) / 4)
    data, notes = read_with_notes(wide, features="x0,x1")
    assert (dict(data.annotations), "Left out 88 other columns" in notes) == ({}, True)


def test_qualtrics(read):
    header, body = SURVEY.split("\n", 1)
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in header.split(","))
    data = read(f"{header}\nResponse,Age?,One?,Two?,Three?,Where?\n{ids}\n{body}", metric="gower")
    assert np.array_equal(data.condensed(), read(SURVEY, metric="gower").condensed())


def test_timestamps_and_comments_are_no_answers(read):
    rows = [
        [f"2026-03-01 09:{at:02}:00", at % 3, f"2026-01-{at + 1:02}", f"remark {at}" * (at % 2)]
        for at in range(20)
    ]
    assert read(table(["sent", "x", "born", "why"], rows), metric="gower").features == ["x", "born"]


@pytest.mark.parametrize(
    "text",
    [
        GENES + "__no_feature\t900\t800\n__ambiguous\t7\t0\n",
        GENES.replace("gA", "N_unmapped\t900\t800\nN_noFeature\t7\t0\ngA"),
        "!Series_title\tx\n"
        + "!Sample_age\t4\t7\n" * 150
        + f"!series_matrix_table_begin\n{GENES}!series_matrix_table_end\n",
    ],
    ids=["htseq", "STAR", "GEO"],
)
def test_rows_that_are_no_genes(read, text):
    data = read(text, transpose=True)
    assert (data.features, data.values.tolist()) == (["gA", "gB", "gC"], COUNTS)


def test_a_series_matrix_that_is_cut_short(read):
    with pytest.raises(vt.InputError, match="cut short"):
        read(f"!Series_title\tx\n!series_matrix_table_begin\n{GENES}")


def test_samples_that_are_numbered(read):
    rows = [[f"g{at}", *(np.arange(6) + at / 8 + 0.05)] for at in range(7)]
    names = ["01005", "01010", "3002", "4006", "LAL5", "77"]
    assert read(table(["", *names], rows), transpose=True).labels == tuple(names)
    for header in names, [*names[:4], "9", "77"]:
        with pytest.raises(vt.InputError, match="header=True"):
            read(table(["probe", *header], rows), transpose=True)


PROFILES = [[4, 1, 2, 3, 1, 1, 1], [4, 0, 2, 9, 1, 1, 1], [5, 1, -1, 3, 1, 1, 1]]
LOCI = [f"locus{at}" for at in range(7)]


@pytest.mark.parametrize("names", [["#Name", "ST"], ["#ST_id"], ["isolate", "cgST"]])
@pytest.mark.parametrize("spelling", ["9", "*9"])
def test_profiles_are_known_by_their_header(read_with_notes, names, spelling):
    rows = [[*[at + 70] * len(names), *row] for at, row in enumerate(PROFILES)]
    data, notes = read_with_notes(table(names + LOCI, rows).replace(",9,", f",{spelling},"))
    assert (data.metric, data.condensed().tolist()) == ("mismatches", [1, 1, 2])
    assert "2 calls of 0 or below" in notes


@pytest.mark.parametrize("corner", ["ST", "FILE", "#Strain"])
def test_a_header_that_may_be_of_profiles_is_asked_about(read, corner):
    text = table([corner, *LOCI], [[f"s{at}", *row] for at, row in enumerate(PROFILES)])
    with pytest.raises(vt.InputError, match=f"'{corner}' suggests.*metric='mismatches'"):
        read(text)
    assert read(text, metric="euclidean").metric == "euclidean"


@pytest.mark.parametrize(
    ("st", "last"),
    [(["CA", "TX", "CA"], [5, 6, 7]), ([1.5, 2, 3], [5, 6, 7]), ([2, 1, 2], [0, 0, 0])],
    ids=["states", "measurements", "flags"],
)
def test_other_columns_named_st(read, st, last):
    rows = [[f"p{at}", x, 40 + at, 61, 90 - at, 7, *last] for at, x in enumerate(st)]
    assert read(table(["name", "ST", *LOCI], rows)).metric == "euclidean"


def test_a_few_counts_for_each_file_are_no_alleles(read):
    assert read("FILE,code,blank\nx,10,2\ny,30,0\nz,35,7\n").metric == "euclidean"


@pytest.mark.parametrize("spelling", ["9", "*9"])
def test_zero_among_many_numbers_is_asked_about(read, spelling):
    rows = [["a", *range(30)], ["b", 5, *range(1, 30)]]
    text = table(["id", *(f"l{x}" for x in range(30))], rows).replace(",9,", f",{spelling},")
    with pytest.raises(vt.InputError, match=r"1 call of 0 or below.*na='0'.*na='NA'"):
        read(text, metric="mismatches")
    assert read(text, metric="mismatches", na=0).condensed().tolist() == [0]
    assert read(text, metric="mismatches", na="NA").condensed().tolist() == [1]


@pytest.mark.parametrize("names", [["id", "age"], ["id", "ST"], ["#Strain", "age"]])
def test_zero_is_a_genotype(read, names):
    calls = np.random.default_rng(0).integers(0, 3, (30, 7))
    text = table(names + LOCI, [[f"s{at}", 20 + at, *row] for at, row in enumerate(calls)])
    data = read(text, metric="mismatches", annotate=names[1])
    assert np.array_equal(data.condensed(), vt.Points(calls, "mismatches").condensed())


def test_an_isolate_that_is_listed_twice_is_pointed_out(read_with_notes):
    notes = read_with_notes("id,a,b\nx,1,2\ny,3,1\nx,3,7\n", metric="mismatches")[1]
    assert "More than one row is labelled 'x'" in notes


def test_named_rows_may_be_sorted_by_age(read):
    text = table(["name", "age", "bmi"], [[f"p{at}", 20 + 3 * at, 20 + at % 4] for at in range(12)])
    assert read(text).features == ["age", "bmi"]


def test_a_measurement_that_repeats_by_chance_is_no_long_form(read):
    text = "age,sex,pay\n30,f,21\n30,m,25\n41,f,33\n52,m,40\n28,f,19\n61,m,52\n"
    assert read(text).features == ["age", "pay"]


def test_a_row_may_equal_the_header_by_chance(read):
    assert read("0,1,2\n5,5,1\n0,1,2\n2,1,7\n", "points", header=True).n_items == 3
    assert read("A,B,C\nA,C,C\nA,B,C\nB,B,A\n", metric="mismatches", header=True).n_items == 3


def test_a_row_of_means_beside_chosen_features(read):
    text = "name,x,y,z\na,1.5,2,3\nb,2.5,7,5\nc,6.5,3,7\nd,3.5,8,1\n,3.5,5,4\n"
    assert read(text, features="x,y").labels == tuple("abcd")


def test_the_depth_along_a_core_is_asked_about(read):
    text = table(["depth_m", "oak", "elm"], [[at / 4, at % 3, at % 4] for at in range(12)])
    with pytest.raises(vt.InputError, match="label='depth_m'; if it is a feature, features='1:3'"):
        read(text)
    assert read(text, label="depth_m").features == ["oak", "elm"]
    assert read(text.replace("0.5,", "7.5,")).n_features == 3


def test_blanks_that_are_absent_species(read):
    text = "site,oak,elm\na,3,\nb,,5\nc,1,2\n"
    with pytest.raises(vt.InputError, match="missing='zero'"):
        read(text)
    assert read(text, missing="zero").values.tolist() == [[3, 0], [0, 5], [1, 2]]
    with pytest.raises(vt.InputError, match="is for a table of numbers"):
        read(SURVEY, metric="gower", missing="zero")


def test_a_respondent_who_broke_off_is_left_out_only_if_asked(read_with_notes):
    text = SURVEY + "u,19,,,,\nv,19,,often,never,\n"
    with pytest.raises(vt.InputError, match=r"1 item: 'u' \(20%\).*min_present=0\.6\.$"):
        read_with_notes(text, metric="gower")
    data, notes = read_with_notes(text, metric="gower", min_present=0.6)
    assert data.labels == tuple("pqrstv")
    assert "Dropped 1 item with under 60% of the values: 'u'" in notes
    with pytest.raises(vt.InputError, match="a share from 0 to 1; got 90"):
        read_with_notes(text, metric="gower", min_present=90)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_files_put_end_to_end(read_with_notes, end):
    data, notes = read_with_notes((GENES * 3).replace("\n", end))
    assert data.values.T.tolist() == [row * 3 for row in COUNTS]
    assert "Skipped 2 repeats of the header" in notes


LONG = "plot,species,count\na,oak,3\na,elm,1\nb,elm,5\nb,ash,2\nc,oak,1\nc,ash,7\n"


def test_slips_in_the_long_form(read_with_notes, read):
    settings = {"layout": "long", "missing": "zero"}
    assert "different: 'oak', 'Oak'" in read_with_notes(LONG + "d,Oak,1\n", **settings)[1]
    assert read(LONG + "d,chêne,1\ne,che\u0302ne,2\n", **settings).n_features == 4
    with pytest.raises(vt.InputError, match=r"Line 8, column 2 \('species'\) is blank"):
        read(LONG + "Total,,19\n", **settings)


def test_the_long_form(read):
    with pytest.raises(vt.InputError, match="layout='long'"):
        read(LONG, metric="braycurtis")
    with pytest.raises(vt.InputError, match="3 values would be missing: choose missing='zero'"):
        read(LONG, layout="long")
    with pytest.raises(vt.InputError, match="'a', 'oak' is listed 2 times"):
        read(LONG + "a,oak,4\n", layout="long")
    data = read(LONG, layout="long", missing="zero")
    assert (data.labels, data.features) == (tuple("abc"), ["oak", "elm", "ash"])
    assert data.values.tolist() == [[3, 1, 0], [0, 5, 2], [1, 0, 7]]
    by_species = read(LONG, layout="long", missing="zero", label="species")
    assert by_species.values.T.tolist() == data.values.tolist()
    assert read(LONG, features=3).n_items == 6


def test_choosing_more_features_than_there_are_is_pointed_out(read_with_notes):
    assert "transpose=True" in read_with_notes(GENES, most_variable=2)[1]


def test_a_poorly_called_isolate_is_asked_about(read):
    n_gaps = {"a": 0, "b": 0, "c": 5, "d": 40}
    rows = [[name, *["LNF"] * n, *[1] * (200 - n)] for name, n in n_gaps.items()]
    text = table(["FILE", *(f"l{at}" for at in range(200))], rows)
    with pytest.raises(vt.InputError, match=r"'d' \(80%\).*min_present=0\.9.*missing='pairwise'"):
        read(text)
    assert read(text, missing="pairwise").labels == tuple("abcd")
    assert read(text, min_present=0.5).labels == tuple("abcd")
    saved_settings = vt.finest(read(text, min_present=0.9)).data_settings
    assert read(text, **saved_settings).labels == tuple("abc")


def test_numbers_with_a_unit_are_not_taken_for_categories(read):
    text = table(["x", "way"], [[at % 3, f"{at % 15}.5 km"] for at in range(40)])
    with pytest.raises(vt.InputError, match="'way' holds numbers with the unit 'km'"):
        read(text, metric="gower")
    assert read(text, metric="gower", categorical="way").features == ["x", "way"]
