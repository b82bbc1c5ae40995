"""Files of mixed columns, alleles, sequences and counts, and the files that go with them."""

import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import validtree as vt

PEOPLE = "name,age,colour,smoker\np,30,red,no\nq,31,blue,yes\nr,38,red,no\ns,40,blue,yes\n"
ALLELES = """\
FILE	g1	g2	g3	g4	g5	g6	g7	g8
a	1	1	1	1	1	1	1	1
b	1	1	1	LNF	LNF	NIPH	ASM	1
c	2	2	1	3	3	INF-4	1	5
d	2	2	1	3	3	4	PLOT3	5
e	7	8	9	6	6	6	6	9
"""
MISMATCHES = [0, 6, 6, 8, 3, 3, 4, 0, 8, 7]
LINE = "name,x\na,0\nb,1\nc,4\nd,10\n"


def as_workbook(text, delimiter):
    pytest.importorskip("python_calamine")
    pd.read_csv(io.StringIO(text), sep=delimiter).to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


def test_a_mixed_table(read):
    for content in PEOPLE, PEOPLE.replace(",", ";"), as_workbook(PEOPLE, ","):
        data = read(content, metric="gower")
        assert (data.labels, data.features) == (tuple("pqrs"), ["age", "colour", "smoker"])
        np.testing.assert_allclose(data.condensed()[[1, 4]], [0.8 / 3, 0.3])


def test_a_mixed_table_equals_its_frame(read):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["S", "L", "M, tall", None], ["S", "M, tall", "L"], True),
            "region": pd.Categorical([3, 1, 2, 3]),
            "member": pd.array([True, False, False, None], "boolean"),
            "drug": ["None", "aspirin", "None", None],
            "seen": pd.to_datetime(["2020-01-01", "2020-03-01", None, "2020-01-20"]),
            "income": [1.5, 7, None, 2],
        },
        index=pd.Index([104, 101, 107, 103], name="id"),
    )
    weights = {"income": 2, "drug": 0.5}
    expected = vt.Points(frame, "gower", weights=weights).condensed()
    roles = {"categorical": "region", "ordered": {"size": ["S", "M, tall", "L"]}}
    for content, settings in [
        (frame.to_csv(), roles),
        (frame.to_csv(na_rep="refused"), roles | {"na": "refused"}),
        (frame.to_csv(na_rep="-99"), roles | {"na": -99}),
        (frame.to_parquet(), {}),
    ]:
        data = read(content, metric="gower", weights=weights, **settings)
        assert data.labels == ("104", "101", "107", "103")
        np.testing.assert_allclose(data.condensed(), expected)
    assert read(frame.to_csv(), metric="gower", missing="drop").labels == ("104", "101")


def test_a_table_of_nothing_but_words(read):
    text = "cap,smell\nflat,none\nbell,foul\nflat,foul\nbell,none\n"
    assert read(text, metric="gower").condensed().tolist() == [1, 0.5, 0.5, 0.5, 0.5, 1]
    assert read(text, metric="mismatches").condensed().tolist() == [2, 1, 1, 1, 1, 2]
    assert read(text.partition("\n")[2], metric="mismatches").n_items == 4
    with pytest.raises(vt.InputError, match="metric='gower'"):
        read(text)


def test_spellings_of_one_answer(read_with_notes, read):
    data, notes = read_with_notes(PEOPLE.replace("38,red", "38,Red."), metric="gower")
    assert np.array_equal(data.condensed(), read(PEOPLE, metric="gower").condensed())
    assert "took 'Red.' for 'red'" in notes
    genes = "id,a,b\nx,Aa,AaBb\ny,aa,aabb\n"
    assert read(genes, metric="gower").condensed().tolist() == [1]


@pytest.mark.parametrize(("categorical", "apart"), [((), 0), ("colour", 1)])
def test_a_new_row_is_spelt_as_freely_as_the_old(read, categorical, apart):
    old = read("id,colour\np,red\nq,red\nr,blue\ns,blue\n", metric="gower", categorical=categorical)
    new = pd.DataFrame({"colour": ["Red.", "green"]})
    for data in old, pickle.loads(pickle.dumps(old)):
        distances = squareform(data.with_new(new).condensed())[4:, :4]
        assert distances.tolist() == [[apart, apart, 1, 1], [1, 1, 1, 1]]


@pytest.mark.parametrize(
    ("text", "delimiter", "metric"), [(PEOPLE, ",", "gower"), (ALLELES, "\t", None)]
)
def test_labels_may_come_last_and_units_may_be_dashes(read, text, delimiter, metric):
    rows = [line.split(delimiter) for line in text.splitlines()]
    units = ["", *"-" * (len(rows[0]) - 1)]
    clean = read(text, metric=metric)
    for other in [cells[::-1] for cells in rows], [rows[0], units, *rows[1:]]:
        data = read("\n".join(map(delimiter.join, other)), metric=metric)
        assert data.labels == clean.labels
        np.testing.assert_allclose(data.condensed(), clean.condensed())


def test_links_with_rs_row_names(read):
    data = read('"","from","to"\n"1","a","b"\n"2","b","c"\n"3","c","d"\n', "similarities")
    assert (data.labels, data.condensed().tolist()) == (tuple("abcd"), [1, 0, 0, 1, 0, 1])


def test_chewbbacas_codes_need_no_setting(read):
    starred = ALLELES.replace("INF-4", "INF-*4").replace("\t4\t", "\t*4\t")
    with_points = ALLELES.replace("1\t", "1.0\t")
    for content in (
        ALLELES,
        ALLELES.replace("\t", ","),
        starred,
        with_points,
        as_workbook(ALLELES, "\t"),
    ):
        data = read(content)
        assert (data.metric, data.labels) == ("mismatches", tuple("abcde"))
        assert data.condensed().tolist() == MISMATCHES


@pytest.mark.parametrize(
    ("corner", "code", "settings"),
    [("FILE", "0", {}), ("strain", "0", {"na": 0}), ("ST", "-", {}), ("", "x", {"na": "y,x"})],
)
def test_other_codes_for_no_call(read, corner, code, settings):
    text = ALLELES.replace("FILE", corner).replace("INF-", "")
    for word in "LNF", "NIPH", "ASM", "PLOT3":
        text = text.replace(word, code)
    assert read(text, metric="mismatches", **settings).condensed().tolist() == MISMATCHES


def test_zero_is_a_value_elsewhere(read):
    for text in "id,a,b\nx,0,2\ny,1,0\n", "FILE,a,b\nx,0,1\ny,1,0\n":
        assert read(text, metric="mismatches").condensed().tolist() == [2]


def test_a_class_named_like_a_code_makes_no_alleles(read):
    assert read("name,x,y,z,u,v,site\na,1,5,2,7,7,ALM\nb,9,3,3,1,0,ALM\n").metric == "euclidean"


def test_types_and_words_beside_alleles_are_annotations(read):
    text = "strain,ST,adk,fum,gyr,country\na,11,1,1,2,UK\nb,73,2,1,3,FR\nc,11,3,1,2,UK\n"
    data = read(text, metric="mismatches")
    assert (data.features, list(data.annotations)) == (["adk", "fum", "gyr"], ["ST", "country"])


def test_a_large_table_of_alleles_with_late_text(read):
    alleles = np.random.default_rng(0).integers(0, 9, (3000, 200))
    cells = np.where(alleles == 0, "LNF", alleles.astype(str)).astype(object)
    cells[alleles == 8] = "INF-8"
    expected = ((alleles[:-1] != alleles[-1]) & (alleles[:-1] * alleles[-1] > 0)).sum(axis=1)
    for spelling in "7", "*7":
        cells[200:][alleles[200:] == 7] = spelling
        frame = pd.DataFrame(cells).add_prefix("locus").add_prefix("s", axis=0)
        data = read(frame.to_csv(sep="\t", index_label="FILE"))
        found = data.source.tile(np.array([2999]), np.arange(200, 2999))
        assert found[0].tolist() == expected[200:].tolist()


FASTA = ">a from Oslo\nACGTAC\nGT\n>b\nacgtNN\ngA\n\n>c\nTCGU-R\nGT\n"


def test_aligned_fasta(read_with_notes):
    for content in FASTA, FASTA.replace("\n", "\r\n"), gzip.compress(FASTA.encode()):
        data, notes = read_with_notes(content)
        assert (data.labels, data.condensed().tolist()) == (("a", "b", "c"), [1, 1, 2])
        assert data.annotations["description"] == ("from Oslo", "", "")
        assert "count as missing: 4 in all" in notes


def test_n_is_an_amino_acid(read):
    assert read(">a\nMNKLVX\n>b\nMRKLVE\n").condensed().tolist() == [1]


def test_codes_for_missing_numbers(read):
    text = "name,x,y\n-99,1,refused\nb,-99.0,refused\nc,5,2\nd,3,4\n"
    data = read(text, na=["refused", -99], missing="mean")
    assert (data.labels[0], data.values.tolist()) == ("-99", [[1, 3], [3, 3], [5, 2], [3, 4]])


def test_transforms_follow_transposing(read):
    text = "gene,s1,s2,s3\nflat,5,5,5\nwide,0,90,7\nsome,1,4,2\n"
    data = read(text, transpose=True, transform="log1p", most_variable=2, standardize=True)
    assert (data.labels, data.features) == (("s1", "s2", "s3"), ["wide", "some"])
    expected = pdist(np.log1p([[0, 1], [90, 4], [7, 2]]), "seuclidean")
    np.testing.assert_allclose(data.condensed(), expected)


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (FASTA[:-3], {}, "'c' has 6 sites, and 'a from Oslo' has 8"),
        (FASTA + ">d\nACGT4CGT\n", {}, "'d' holds '4'"),
        (FASTA, {"metric": "cosine"}, "compared by their mismatches"),
        (ALLELES.replace("7", "#REF!"), {}, r"Line 6, column 2 \('g1'\) is '#REF!', which is no"),
        (ALLELES, {"missing": "error"}, "'b' in column 'g4' is missing"),
        (ALLELES, {"standardize": True}, "does not apply to the mismatches metric"),
        (PEOPLE, {"weights": {"age": 2}}, "only with metric='gower'"),
        (PEOPLE, {"metric": "gower", "weights": "age"}, "Give weights as"),
        (PEOPLE, {"metric": "gower", "ordered": "colour"}, "List the levels"),
        (PEOPLE, {"metric": "gower", "ordered": "colour=red,green"}, "outside its order: 'blue'"),
        (LINE, {"labels": b"a\nb\n"}, "2 names for 4 items"),
        (LINE, {"metadata": b"id,k\nx,1\ny,2\n"}, "No column holds any of the items' labels"),
        (LINE, {"metadata": b"id,k\na,1\na,2\n"}, "2 rows are about 'a'"),
        ("1,5\n7,3\n4,4\n", {"metadata": b"id,k\na,1\n"}, "no labels to join"),
        ("a b 1\na c 4\nb c 3\n", {"kind": "distances", "labels": b"x\ny\nz\n"}, "named items"),
    ],
)
def test_refusals(read, saved, content, settings, message):
    settings = {name: saved(x) if isinstance(x, bytes) else x for name, x in settings.items()}
    with pytest.raises(vt.InputError, match=message):
        read(content, **settings)


def test_a_triangle_in_memory_is_sent_to_max():
    triangle = np.triu(squareform([1, 4, 3]))
    with pytest.raises(vt.InputError, match=r'one triangle .* "max"') as caught:
        vt.Distances(triangle)
    assert "mean" not in str(caught.value)
    assert vt.Distances(triangle, symmetrize="max").condensed().tolist() == [1, 4, 3]
