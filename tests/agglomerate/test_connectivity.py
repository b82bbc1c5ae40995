"""The forms in which a connectivity comes, from Python and from the shell."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import validtree as vt
from validtree.cli.main import main

X = np.array([[0.0], [1], [3], [7], [15]])
NAMES = list("abcde")
SITES = pd.DataFrame(X, NAMES)
NUMBERED = [(3, 0), (0, 4), (4, 1), (1, 2)]
NAMED = [(NAMES[a], NAMES[b]) for a, b in NUMBERED]
ONE_WAY = sparse.coo_array((np.ones(4), np.transpose(NUMBERED)), (5, 5))
TABLE = pd.DataFrame(ONE_WAY.toarray(), NAMES, NAMES)
EXPECTED = [[1, 2, 2, 2], [0, 3, 7, 2], [4, 5, 14, 3], [6, 7, 15, 5]]

BY_POSITION = {
    "sparse": ONE_WAY,
    "stored zeros": sparse.csr_matrix(([1, 1, 1, 1, 0], np.transpose([*NUMBERED, (0, 1)]))),
    "dense": ONE_WAY.toarray() + np.eye(5),
    "lists": (ONE_WAY.toarray() > 0).tolist(),
    "pairs": NUMBERED,
    "array": np.array(NUMBERED),
    "floats": np.array(NUMBERED, float),
    "networkx": nx.Graph(NUMBERED),
    "distances": vt.Distances(ONE_WAY + ONE_WAY.T),
}
BY_LABEL = {
    "labels": [*NAMED, ("a", "d"), ("b", "b")],
    "label array": np.array(NAMED),
    "frame of pairs": pd.DataFrame(NAMED, columns=["from", "to"]),
    "frame": TABLE.loc[list("cadeb"), list("edcba")],
    "mapping": {"a": ["d", "e"], "b": {"e", "c"}},
    "directed": nx.MultiDiGraph(NAMED + NAMED),
    "similarities": vt.Similarities(nx.Graph(NAMED)),
}


@pytest.mark.parametrize("form", BY_POSITION | BY_LABEL)
def test_every_form_gives_the_same_tree(form):
    connectivity = (BY_POSITION | BY_LABEL)[form]
    assert vt.linkage(SITES, connectivity=connectivity).tolist() == EXPECTED
    if form in BY_POSITION:
        assert vt.linkage(X, connectivity=connectivity).tolist() == EXPECTED
    else:
        with pytest.raises(vt.InputError, match="the items have no labels"):
            vt.linkage(X, connectivity=connectivity)


def test_a_mapping_may_give_one_neighbour_bare():
    names = ["1", "2", "12", "21"]
    sites = vt.Points([[0], [10], [1], [12]], labels=names)
    downstream = {"1": "12", "12": "21", "21": 2}
    expected = vt.linkage(sites, connectivity=[("1", "12"), ("12", "21"), ("21", "2")])
    np.testing.assert_array_equal(vt.linkage(sites, connectivity=downstream), expected)


def test_numbers_are_labels_before_they_are_positions():
    from_one = pd.DataFrame(X, range(1, 6))
    assert vt.linkage(from_one, connectivity=np.array(NUMBERED) + 1).tolist() == EXPECTED
    shuffled = pd.DataFrame(X).iloc[[2, 0, 4, 1, 3]]
    assert list(vt.linkage(shuffled, connectivity=nx.Graph(NUMBERED))[:, 2]) == [2, 7, 14, 15]
    with pytest.raises(vt.InputError, match="labels or their positions"):
        vt.linkage(shuffled, connectivity=np.array(NUMBERED))


@pytest.mark.parametrize(
    ("connectivity", "message"),
    [
        (NAMED[1:], "2 pieces.*4 of the 5 items, and 'd' has no neighbour"),
        ([*NAMED[:2], NAMED[3]], "2 pieces.*'b' is in a piece of 2"),
        ([], "5 pieces"),
        ([*NAMED, ("a", "z")], "'z' is in the connectivity but not in the data"),
        ([("a", "b", 1.0)], "is no pair"),
        (["ab", "bc"], "is no pair"),
        ("edges.csv", r"read\(path"),
        (True, "got True"),
        (np.ones((4, 4)), r"shape \(4, 4\)"),
        (sparse.eye_array(6), r"shape \(6, 6\)"),
        (vt.Similarities(sparse.eye_array(6)), "has 6 items"),
        (np.full((5, 5), np.nan), "NaN"),
    ],
)
def test_a_bad_connectivity_is_refused(connectivity, message):
    with pytest.raises(vt.InputError, match=message):
        vt.linkage(SITES, "ward", connectivity=connectivity)


def test_repeated_labels_cannot_be_matched():
    twice = vt.Points(X, labels=list("abcda"))
    assert vt.linkage(twice, connectivity=ONE_WAY).tolist() == EXPECTED
    with pytest.raises(vt.InputError, match="'a' stands twice"):
        vt.linkage(twice, connectivity=NAMED)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sites.csv").write_text("site,x\na,0\nb,1\nc,3\nd,7\ne,15\n")
    return lambda *words: CliRunner().invoke(main, ["linkage", "sites.csv", *words])


@pytest.mark.parametrize(
    "text",
    [
        "from,to\nd,a\na,e\ne,b\nb,c\n",
        "d a\na d\na e\ne b\nb c\n",
        "source,target,weight\nd,a,2\na,d,1\na,e,9\ne,b,1\nb,c,1\na,b,0\n",
        "from,to\n3,0\n0,4\n4,1\n1,2\n",
        TABLE.to_csv(),
    ],
)
def test_the_command_reads_a_file_of_neighbors(run, tmp_path, text):
    (tmp_path / "edges.csv").write_text(text)
    result = run("--connectivity", "edges.csv", "-o", "Z.npy", "-o", "tree.json")
    assert result.exit_code == 0, result.output
    assert np.load("Z.npy").tolist() == EXPECTED
    assert vt.read_tree("tree.json").info["connectivity"] == "graph"


def test_the_command_takes_a_sequence(run):
    assert run("--connectivity", "ordered", "-m", "ward", "-o", "tree.json").exit_code == 0
    Z = vt.linkage(X, "ward", connectivity="ordered")
    assert vt.read_tree("tree.json") == vt.Tree.from_linkage(Z, NAMES)


def test_the_command_refuses_pieces_and_keeps_its_input(run, tmp_path):
    (tmp_path / "edges.csv").write_text(text := "from,to\na,b\nb,c\nd,e\n")
    assert "2 pieces" in run("--connectivity", "edges.csv").stderr
    assert "does not exist" in run("--connectivity", "orderd").stderr
    (tmp_path / "edges.csv").write_text(text := text + "c,d\n")
    assert run("-o", "edges.csv", "--connectivity", "edges.csv").exit_code == 2
    assert (tmp_path / "edges.csv").read_text() == text
