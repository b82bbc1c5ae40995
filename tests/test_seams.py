"""Items keep their identity as a tree passes between verbs, files and reordered data."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import validtree as vt

X = np.array([[0.0], [10], [1], [13], [30]])
DATA = vt.Points(X, labels=list("abcde"))
BACKWARDS = vt.Points(X[::-1], labels=list("edcba"))


def test_the_violating_triple_survives_nhx(tmp_path):
    audited = vt.audit(vt.Tree.from_clusters([[0, 3], [1, 2, 4]], 5), DATA)
    vt.write(audited, tmp_path / "tree.nhx")
    triple = ["member", "fellow", "outsider"]
    again = vt.read_tree(tmp_path / "tree.nhx", DATA)
    assert again.to_frame()[triple].equals(audited.to_frame()[triple])


def test_an_unlabelled_tree_survives_newick():
    tree = vt.finest(X)
    assert vt.Tree.from_newick(tree.to_newick()).parent.tolist() == tree.parent.tolist()


def test_repeated_labels_in_newick_are_not_matched_by_position():
    data = vt.Points(X[:4], labels=list("abbc"))
    with pytest.raises(vt.InputError, match="'b' stands twice"):
        vt.prune(vt.Tree.from_newick(vt.finest(data).to_newick()), data)


def test_node_costs_are_indexed_by_the_given_tree():
    tree, S = vt.finest(DATA), pd.DataFrame(1 / (1 + abs(X - X.T)), DATA.labels, DATA.labels)
    forth, back = (vt.node_costs(tree, vt.Similarities(s)) for s in (S, S.iloc[::-1, ::-1]))
    np.testing.assert_allclose(back, forth)


def test_pruning_drops_the_costs_of_splits():
    tree = vt.Tree.from_clusters([[0, 2], [1, 4]], 5)
    scored = tree.replace(values={"cost": tree.size}, roles={"cost": "split"})
    assert "cost" not in vt.prune(scored, DATA).values


def test_annotations_follow_a_labelled_index():
    notes = pd.DataFrame({"note": list("EDCBA")}, index=list("edcba"))
    assert vt.Points(X, labels=DATA.labels, annotations=notes).annotations["note"] == tuple("ABCDE")
    assert vt.plot(vt.finest(DATA), BACKWARDS, Figure(), annotations=notes) is not None
    with pytest.raises(vt.InputError, match="different orders"):
        vt.plot(vt.finest(DATA), BACKWARDS, Figure(), color=[0, 1, 0, 1, 2])


def test_an_integer_that_is_also_a_label_is_ambiguous():
    graph = vt.Similarities(nx.Graph([(1, 2, {"weight": 5}), (2, 3), (3, 4)]))
    assert vt.is_valid(["1", "2"], graph)
    assert vt.is_valid(np.array([0, 1]), graph)
    with pytest.raises(vt.InputError, match="another's label"):
        vt.is_valid([1, 2], graph)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vt.prune(DATA, vt.finest(DATA)), "the tree comes before the data"),
        (lambda: vt.finest("points.csv"), r"read\('points.csv'\)"),
        (lambda: vt.Distances(nx.path_graph(3)), "Similarities"),
        (lambda: vt.Points(X, annotations=["a"]), "named columns"),
        (lambda: vt.Tree.from_clusters([], ["a"]), "labels="),
    ],
)
def test_misplaced_arguments_are_named(call, cause):
    with pytest.raises(vt.InputError, match=cause):
        call()
