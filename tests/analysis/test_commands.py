import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import cdist, pdist

import validtree as vt
from validtree.cli.main import main

KINDS = np.array(["fir", "=oak()", "yew"])[np.arange(30) % 3]
X = np.random.default_rng(0).normal(size=(30, 3)) + 12 * np.eye(3)[np.arange(30) % 3]
FRAME = pd.DataFrame(
    X * [1, 1, 500], pd.Index([f"s{i}" for i in range(30)], name="id"), list("abc")
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(kind=KINDS).to_csv("old.csv")

    def run(words, code=0, piped=None):
        result = CliRunner().invoke(main, words.split(), piped, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    run("linkage old.csv --standardize -m ward -o ward.json -o ward.nwk")
    return run


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)


def test_describe_prints_words_and_writes_text_as_text(run):
    printed = run("describe ward.json old.csv --k 3 -o groups.csv -o groups.xlsx").stdout
    assert "Group 1: 10 items, around s" in printed
    assert "  high: b\n" in printed
    assert pd.read_csv("groups.csv").kind.tolist() == ["fir (10)", "'=oak() (10)", "yew (10)"]
    assert pd.read_excel("groups.xlsx", engine="calamine").kind[1] == "=oak() (10)"
    means = table(run("describe ward.json old.csv --k 3 --table features"))["mean"]
    np.testing.assert_allclose(means.loc[0], FRAME[::3].mean())
    assert "kind: fir 33%, =oak() 33%" in run("describe ward.json old.csv --k 1").stdout
    lines = run("describe ward.json old.csv --k 3 --table profile").stdout.splitlines()
    assert lines[1].split() == ["size", "10", "10", "10", "30"]
    assert lines[-1].split() == ["kind=yew", "0%", "0%", "100%", "33%"]


def test_describe_prints_a_cuts_diameters_and_only_counts_groups_of_one(run):
    Path("line.csv").write_text("id,x\na,0\nb,10\nc,12\nd,14\ne,30\n")
    run("linkage line.csv -o line.json")
    lines = run("describe line.json line.csv --height 2").stdout.splitlines()
    assert lines == [
        "Group 1: 3 items, around c, diameter 4",
        "Not shown: 2 groups of one item. A table has them all: -o groups.csv.",
    ]


def test_describe_rounds_a_share_to_the_nearest_and_never_a_bp_up(run):
    FRAME.join(pd.Series(["x", "x", "y"] * 10, FRAME.index, name="self")).to_csv("notes.csv")
    assert "self=x 67%" in " ".join(
        run("describe ward.json notes.csv --k 1 --table profile").stdout.split()
    )
    tree = vt.read_tree("ward.json")
    vt.write(tree.replace(values={"bp": np.full(tree.n_nodes, 0.9496)}), "bp.json")
    assert "bp 0.9496\n" in run("describe bp.json notes.csv --k 3").stdout


def test_describe_divides_examples_by_bars(run):
    Path("texts.csv").write_text(
        "id,text\n" + "".join(f's{i},"yes, text {i}"\n' for i in range(30))
    )
    examples = table(run("describe ward.json old.csv --metadata texts.csv -o -")).examples
    assert [text.count(" | yes, text") for text in examples] == [2, 2, 2]


def test_assign_puts_the_new_items_notes_beside_their_groups(run):
    FRAME[:2].assign(site=["x", "y"]).to_csv("new.csv")
    Path("notes.csv").write_text("id,group\ns1,late\ns0,early\n")
    placed = table(run("assign ward.json old.csv new.csv --new-metadata notes.csv"))
    assert placed[["site", "group_"]].to_numpy().tolist() == [["x", "early"], ["y", "late"]]


def test_compare_correlates_a_tree_with_its_data(run):
    Z, D = vt.read_tree("ward.json").to_linkage(), pdist((FRAME - FRAME.mean()) / FRAME.std())
    found = table(run("compare ward.json --data old.csv --format csv"))
    assert found.cophenetic_correlation.tolist() == pytest.approx([cophenet(Z, D)[0]])
    assert "or else --data" in run("compare ward.json ward.nwk --data old.csv", 2).stderr


@pytest.mark.parametrize("rows", [1, 3])
def test_assign_scales_new_rows_as_the_saved_trees_were(run, rows):
    new = FRAME[rows:0:-1].rename(index="=new {}".format)[list("cab")]
    new.assign(weight=7.5).to_csv("new.csv")
    result = run("assign ward.json old.csv new.csv --k 3")
    placed = table(result)
    assert placed.index.tolist() == [f"'{label}" for label in new.index]
    assert placed.group.tolist() == [0, 2, 1][-rows:]
    assert placed.distance.max() < 1e-12
    assert f"In a group: {rows} of {rows} new" in result.stderr
    assert result.stderr.endswith("  group 1: 1\n")
    new[["a", "b"]].to_csv("new.csv")
    assert "'c'" in run("assign ward.json old.csv new.csv", 1).stderr


@pytest.mark.parametrize("rows", [1, 3])
def test_assign_takes_distances_to_the_old_items(run, rows):
    D = pd.DataFrame(cdist(X, X).round(), FRAME.index, FRAME.index).astype(int)
    D.iloc[3:, 3:].to_csv("matrix.csv")
    D.iloc[:rows, ::-1].to_csv("new.csv")
    run("linkage matrix.csv --kind distances -o t.json")
    placed = table(run("assign t.json matrix.csv new.csv --height 8 --reach 8"))
    assert placed.group.to_dict() == {f"s{i}": i for i in range(rows)}


def test_a_sorted_data_file_leaves_the_groups_their_numbers(run):
    pd.read_csv("old.csv")[::-1].to_csv("sorted.csv", index=False)
    for words in (
        "describe ward.json {}",
        "describe ward.json {} --k 3",
        "assign ward.json {} old.csv",
    ):
        first, second = (table(run(words.format(x) + " -o -")) for x in ("old.csv", "sorted.csv"))
        pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize("cut", ["", "--k 3", "--dynamic --min-size 5"])
def test_cut_numbers_groups_as_describe_does_for_a_sorted_data_file(run, cut):
    pd.read_csv("old.csv")[::-1].to_csv("sorted.csv", index=False)
    groups = table(run(f"cut ward.json sorted.csv {cut}")).group
    assert groups[FRAME.index].tolist() == [0, 1, 2] * 10
    chosen = vt.choose(vt.read_tree("ward.json"), vt.Points(FRAME[::-1]), n_clusters=3)
    assert chosen.groups().tolist() == groups.tolist()


def test_a_piped_tree_keeps_its_groups_numbers_too(run):
    pd.read_csv("old.csv")[::-1].to_csv("sorted.csv", index=False)
    piped = run("describe - sorted.csv --k 3 -o -", piped=Path("ward.json").read_bytes())
    pd.testing.assert_frame_equal(table(piped), table(run("describe ward.json old.csv --k 3 -o -")))


def test_compare_takes_a_tree_an_annotation_or_a_table(run):
    assert "share 28 clusters" in run("compare ward.json ward.nwk").stdout
    assert table(run("compare ward.json ward.nwk --format csv")).robinson_foulds.tolist() == [0]
    pd.DataFrame({"truth": KINDS, "sample": FRAME.index})[:1:-1].to_csv("known.csv", index=False)
    for words in "--classes kind", "old.csv --classes kind", "known.csv --classes truth":
        assert "Rand index is 1.000" in run(f"compare ward.json {words}").stdout
    counts = table(run("compare ward.nwk known.csv --classes truth --label sample --k 1 -o -"))
    assert counts.to_dict("list") == {"'=oak()": [9], "fir": [9], "yew": [10]}


def test_consensus_takes_files_of_many_trees(run):
    Path("many.nwk").write_text("((a,'b;'),c,d);\n[;]((a,'b;'),(c,d));\n")
    Path("one.nwk").write_text("((a,c),'b;',d);")
    assert "Read 3 trees" in run("consensus many.nwk one.nwk -o agreed.json").stderr
    assert vt.read_tree("agreed.json") == vt.Tree.from_newick("((a,'b;'),c,d);")
    Path("many.nwk").write_text("((a,b),c);((a,b")
    assert "In tree 2" in run("consensus many.nwk", 1).stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("describe ward.json old.csv -o old.csv", 2, "never overwritten"),
        ("describe ward.json old.csv -o groups.png", 2, "must be a table"),
        ("describe ward.json old.csv --k 2 --level 0", 2, "only one of"),
        ("describe ward.json old.csv --level 3", 1, "levels are numbered"),
        ("compare ward.json", 2, "second tree, or --classes"),
        ("compare ward.json old.csv --classes kinds", 1, "Did you mean 'kind'"),
        ("compare ward.json old.csv --classes kind --label a", 1, "no label in common"),
    ],
)
def test_errors_name_their_cause(run, words, code, message):
    assert message in run(words, code).stderr
