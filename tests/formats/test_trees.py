"""Trees that are written and read again."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage

import validtree as vt

AWKWARD = ["001", "NA", "a b", "c_d", "e'f", "g:h", "=1+1", "-2", "'@x", "(,);[", '"q"', "é\t岸"]
TEXT = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=6)
LABELS = TEXT | st.sampled_from([*AWKWARD, "'", "\\", "_x000A_", "<r>x</r>", "{=A1}"])
STORED = Path(__file__).with_name("stored")
quick = settings(
    max_examples=40, deadline=None, derandomize=True, database=None, phases=["generate"]
)


@st.composite
def trees(draw, label=LABELS):
    """Valid trees of tied data, with awkward labels and values of each type."""
    labels = draw(st.lists(label, min_size=1, max_size=12, unique=True))
    rng, n = np.random.default_rng(draw(st.integers(0, 999))), len(labels)
    points = rng.integers(0, 4, n) * 10.0 + rng.integers(0, 3, n) / 7
    D = abs(points[:, None] - points)
    D[draw(st.sampled_from([15, 99])) < D] = np.inf
    tree = vt.finest(draw(st.sampled_from([vt.Distances(D, labels), vt.Similarities(-D, labels)])))
    size = tree.n_nodes
    values = {
        "bp": rng.choice([0.1, 1 / 3, 1e-300, np.nan], size),
        "odd: name]": rng.choice([-np.inf, np.inf, 2.5], size).astype(np.float32),
        "valid": rng.random(size) < 0.5,
        "count": rng.integers(-(2**62), 2**62, size),
        "note": rng.choice(["x y", "[=:]", "é"], size),
    }
    return tree.replace(values=values, annotations={"site": labels[::-1]})


def written(saved, tree, suffix, table=None):
    path = saved("").with_suffix(suffix)
    vt.write(tree, path, table)
    return path


def assert_identical(found, tree):
    assert (found.labels, found.has_labels, found.kind) == (tree.labels, tree.has_labels, tree.kind)
    assert found.annotations == tree.annotations
    assert (found.roles, found.match_by) == (tree.roles, tree.match_by)
    assert (found.tolerance, found.data_settings) == (tree.tolerance, tree.data_settings)
    np.testing.assert_equal(found.info, tree.info)
    np.testing.assert_array_equal(found.parent, tree.parent)
    np.testing.assert_array_equal(found.height, tree.height)
    assert list(found.values) == list(tree.values)
    for name, column in tree.values.items():
        assert found.values[name].dtype.kind == column.dtype.kind
        np.testing.assert_array_equal(found.values[name], column)


# JSON


@quick
@given(trees())
def test_json_holds_the_whole_tree_and_is_strict(saved, tree):
    info = {"verb": "finest", "margin": np.inf, "scales": [0.5, -np.inf], "seed": np.int64(3)}
    tree = tree.replace(info=info)
    path = written(saved, tree, ".json")
    json.loads(path.read_bytes(), parse_constant=pytest.fail)
    assert_identical(vt.read_tree(path), tree)


def test_the_first_version_of_the_format_still_opens():
    expected = vt.Tree(
        [4, 4, 5, 6, 5, 6, 6],
        [0, 0, 0, 0, 0.9, 0.5, -np.inf],
        ["001", "NA", "é", "a b"],
        "similarities",
        values={
            "gap": [np.nan] * 4 + [0.25, np.inf, np.nan],
            "valid": [False] * 4 + [True, True, False],
            "spoiler": [-1] * 6 + [3],
            "note": [""] * 4 + ["x", "y", "z"],
            "extra": np.array([None] * 6 + [{"p": 1}]),
        },
        annotations={"site": list("uuvv")},
        info={"version": "0.1.0", "verb": "finest", "margin": np.inf},
    )
    assert_identical(vt.read_tree(STORED / "version-1.json"), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "version 2.*Upgrade"),
        ('"validtree"', '"other"', "no saved tree"),
        ('"parent"', '"mother"', "lacks 'parent'"),
        ("[4,4,5", "[4,5,5", "damaged. Node 4"),
        ('"bool"', '"object"', "no type"),
        ("true,true", 'true,"no"', "'bool' hold something else"),
        ("-1,3]", "-1,2.5]", "'int64' hold something else"),
        ("\n}", "", "cut short"),
        ('"verb":"finest"', '"rtol":"small"', "'rtol' of its info"),
        ('"verb":"finest"', '"verb":"audit","source":{"verb":[]}', "'verb' of its info"),
        ('"verb":"finest"', '"source":3', "'source' of its info"),
        ('"spoiler":{"type":"int64","data":[-1', '"member":{"type":"int64","data":[4', "'member'"),
        ('"spoiler":{"type":"int64","data":[-1', '"fellow":{"type":"int64","data":[-2', "'fellow'"),
        ('"kind"', '"tolerance": ["a", 0], "kind"', "tolerance must be"),
        ('"kind"', '"roles": {"gap": "item"}, "kind"', "'gap' must hold"),
        ('"kind"', '"data_settings": [1], "kind"', "damaged"),
        ('"kind"', '"match_by": null, "kind"', "match_by must be"),
    ],
)
def test_a_damaged_saved_tree(saved, old, new, message):
    with pytest.raises(vt.InputError, match=message):
        vt.read_tree(saved((STORED / "version-1.json").read_text("utf-8").replace(old, new)))


def test_trees_that_version_0_3_saved_keep_their_meaning():
    """Both files hold an audit, under cityblock, of ((a,d),(b,c)) over the points 0, 1, 4, 10."""
    for name in "audit-0.3.0.json", "audit-0.3.0.nwk":
        tree = vt.read_tree(STORED / name).reorder(list("dcba"))
        node, triple = tree.lca("b", "c"), ("member", "fellow", "outsider")
        assert [tree.labels[tree.values[key][node]] for key in triple] == ["b", "c", "a"]
        assert set(tree.values) == {"valid", "support", "gap", "diameter", "bp", "cost", *triple}
        assert (tree.values["gap"][node], tree.values["bp"][node]) == (-2, 0.5)
        assert "cost" not in tree.restrict([True, False]).values
    saved = vt.read_tree(STORED / "audit-0.3.0.json")
    assert (saved.data_settings, saved.tolerance) == ({"metric": "cityblock"}, (1e-9, 0))


@pytest.mark.parametrize("suffix", [".json", ".nhx"])
def test_long_columns_keep_every_digit(saved, suffix):
    n = 70_000
    rng = np.random.default_rng(0)
    odd = [np.nan, np.inf, -np.inf, 3.0, 1e-7, 5e-324, 1e22, 2.0**53 + 2]
    values = {
        "x": np.where(rng.random(2 * n - 1) < 0.5, rng.random(), rng.choice(odd, 2 * n - 1)),
        "whole": np.ones(2 * n - 1),
        "count": rng.integers(-(2**62), 2**62, 2 * n - 1),
    }
    tree = vt.Tree(np.r_[n, n : 2 * n - 1, n + 1 : 2 * n - 1, 2 * n - 2], values=values)
    found = vt.read_tree(written(saved, tree, suffix))
    for name, column in values.items():
        np.testing.assert_array_equal(found.values[name][n:], column[n:], strict=True)


# Newick


@quick
@given(trees())
def test_nhx_keeps_labels_heights_and_values(saved, tree):
    found = vt.read_tree(written(saved, tree, ".nhx")).reorder(tree.labels)
    np.testing.assert_array_equal(found.parent, tree.parent)
    np.testing.assert_array_equal(found.height[tree.n_items :], tree.height[tree.n_items :])
    assert found.info["verb"] == "from_newick"
    for name, column in tree.values.items():
        inner = column[tree.n_items :]
        if (inner == inner).any():
            np.testing.assert_array_equal(found.values[name][tree.n_items :], inner)


@quick
@given(trees(st.sampled_from([label for label in AWKWARD if label[0] != "'"])))
def test_biopython_reads_the_same_labels_clusters_and_depths(tree):
    root = Phylo.read(io.StringIO(tree.to_newick()), "newick").root
    found = {
        frozenset(leaf.name for leaf in clade.get_terminals()): clade.distance(
            clade.get_terminals()[0]
        )
        for clade in root.find_clades()
    }
    expected = {
        frozenset(tree.labels[item] for item in tree.members(node)): tree.rising_height[node] / 2
        for node in range(tree.n_nodes)
    }
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("newick", "heights"),
    [
        ("((a b:1,c:1):2,d:3);", [2, 6]),
        ("[&R] (\n  ( 'a b' [x] : 1. , c:.5e0 ) :2,\n  d:1\n):9;\n", [1.5, 4]),
        ("(((('a b':1,c:1):1):1,(d:1):2));", [2, 6]),
        ("((a b,c),d)", [1, 2]),
    ],
)
def test_other_writers_newick(newick, heights):
    tree = vt.Tree.from_newick(newick)
    assert tree == vt.Tree.from_clusters([["a b", "c"]], labels=["a b", "c", "d"])
    assert tree.height[3:].tolist() == heights


def test_a_clusters_label_is_its_confidence():
    for newick in "((a,b)95,c);", "((a,b)95:1[&&NHX:D=N],c);", '((a,b)"95",c);':
        assert vt.Tree.from_newick(newick).values["confidence"][3] == 95
    assert vt.Tree.from_newick("((a,b)95/100,c);").to_newick().count(")95/100:") == 1


def test_labels_in_double_quotes():
    newick = '''(("c,d":1,"it's ""(x)""" ),5" disk,"a"b,'"q"');'''
    assert vt.Tree.from_newick(newick).labels == ("c,d", '''it's "(x)"''', '5" disk', '"a"b', '"q"')


def test_newick_is_plain_and_nhx_adds_the_rest(saved):
    tree = vt.finest(vt.Points([[0], [1], [4]], "cityblock", ["a b", "c", "d"]))
    tree = tree.replace(values={"bp": [0, 0, 0, 0.5, 1], "best": [-1] * 4 + [2]})
    tree = tree.replace(roles={"best": "item"})
    plain = "(('a b':0.5,c:0.5)0.5:1.0,d:1.5)1.0;"
    assert written(saved, tree, ".nwk").read_text() == tree.to_newick() + "\n" == plain + "\n"
    assert re.sub(r"\[&&NHX:.*?\]", "", tree.to_newick(nhx=True)) == plain
    found = vt.read_tree(written(saved, tree, ".nhx"))
    assert (found.roles, found.tolerance) == (tree.roles, tree.tolerance)
    assert (list(found.values), found.data_settings) == (["bp", "best"], {"metric": "cityblock"})


@pytest.mark.parametrize(
    ("newick", "message"),
    [
        ("((a,b),c", "where the text ends: a bracket is never closed"),
        ("(a,b));", "column 6.*no bracket is open"),
        ("a,b;", "no bracket is open"),
        ("(a,\nb:x);", "line 2, column 2.*no label, branch length"),
        ("((a,b)(c,d));", "a comma is missing"),
        ("(a,,b);", "an item has no label"),
        ("(a,'b);", "no label, branch length"),
        ("(a,b);(a,b);", "more follows the first tree"),
        ("(a,b)[&&NHX:validtree=%7B];", "tag 'validtree' is damaged"),
        ("(a,b)[&&NHX:member=7:kind=distances];", "'member' must hold"),
    ],
)
def test_bad_newick(newick, message):
    with pytest.raises(vt.InputError, match=message):
        vt.Tree.from_newick(newick)


def test_trees_are_matched_to_data_by_label(saved):
    data = vt.Points([[0], [9], [1]], labels=["a b", "c", "d"])
    tree = vt.read_tree(saved("(c,(d,a_b));"), data)
    assert tree.labels == data.labels
    assert tree.clusters()[0].tolist() == [0, 2]
    with pytest.raises(vt.InputError, match="'d' is in the data but not in the tree"):
        vt.read_tree(saved("(c,(x,a_b));"), data)


@pytest.mark.parametrize("suffix", [".nwk", ".json", ".json.gz", ".npy"])
def test_a_deep_chain(saved, suffix):
    tree = vt.Tree(np.r_[5000, np.arange(5000, 9999), np.arange(5001, 9999), 9998])
    data = vt.Points(np.zeros((5000, 1)))
    assert vt.read_tree(written(saved, tree, suffix), data) == tree


# Tables


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".npy"])
@pytest.mark.parametrize("n", [2, 3, 5, 9])
def test_linkage_matrices_come_back(saved, suffix, n):
    Z = linkage(np.random.default_rng(n).random((n, 2)), "average")
    found = vt.read_tree(written(saved, Z, suffix, "linkage"))
    np.testing.assert_array_equal(found.to_linkage(), Z)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".npy"])
def test_the_linkage_matrix_of_one_item_comes_back(saved, suffix):
    assert vt.read_tree(written(saved, vt.Tree([0]), suffix, "linkage")) == vt.Tree([0])


@pytest.mark.parametrize("n", [2, 3, 5, 6, 9])
def test_other_writers_linkage_matrices(saved, n):
    Z = linkage(np.arange(n)[:, None] ** 2, "single")
    np.savetxt(plain := io.StringIO(), Z)
    frame = pd.DataFrame(Z)
    whole = frame.astype(int).to_csv(index=False, header=False)
    for text in plain.getvalue(), frame.to_csv(), frame.to_csv(index=False), whole:
        np.testing.assert_array_equal(vt.read_tree(saved(text)).to_linkage(), Z)


def test_a_linkage_tables_columns_are_found_by_name(saved):
    text = "note,size,height,second,first\nu,2,0.5,2,0\nv,3,4,3,1\n"
    assert vt.read_tree(saved(text)).to_linkage().tolist() == [[0, 2, 0.5, 2], [1, 3, 4, 3]]


def test_labels_match_however_their_accents_are_composed(saved):
    data = vt.Points([[0], [1], [5]], labels=["x", "Zo\xeb B", "y"])
    assert vt.read_tree(saved("(y,(Zoe\u0308_B,x));"), data) == vt.finest(data)


def is_trimmed(label):
    """Reading a table trims its cells."""
    return label == label.strip()


@quick
@given(trees(LABELS.filter(is_trimmed)))
@pytest.mark.filterwarnings("ignore:.*Left out 1 other column")
def test_labels_come_back_from_every_table(saved, tree):
    for suffix in ".csv", ".tsv", ".xlsx", ".parquet":
        path = written(saved, tree, suffix)
        data = vt.read(path, "points", label="item", features="position", annotate="site")
        assert data.labels == tree.labels
        assert data.annotations["site"] == tree.annotations["site"]
        assert data.values[tree.order, 0].tolist() == list(range(tree.n_items))
