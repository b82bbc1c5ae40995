"""Marked trees: their groups, and how those follow changes, files, tables and text."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import validtree as vt
from validtree.tree.io.text import node_titles, shares_text
from validtree.tree.marks import Level

LABELS = list("abcdefgh")
NAN = np.nan


@pytest.fixture
def tree():
    """(((a, c), (b, d)), (e, f, g), h), in a numbering that is not the canonical one."""
    marks = np.zeros((2, 13), dtype=bool)
    marks[0, [8, 11]] = marks[1, [7, 8, 9, 10]] = True
    return vt.Tree(
        [10, 9, 10, 9, 8, 8, 8, 12, 12, 11, 11, 12, 12],
        labels=LABELS,
        marks=marks,
        default_level=1,
        values={
            "distinct": np.isin(np.arange(13), [8, 11]),
            "stability": [NAN] * 8 + [0.9, 0.5, 0.25, 1, 1],
            "strength": [*np.arange(8) / 8] + [NAN] * 5,
        },
        info={"summary": "Two clusters are distinct."},
    )


def by_label(tree):
    return [dict(zip(tree.labels, level.tolist(), strict=True)) for level in tree.levels()]


def test_groups_are_the_marked_nodes_by_first_item(tree):
    assert tree.groups().tolist() == [0, 1, 0, 1, 2, 2, 2, 3]
    assert [level.tolist() for level in tree.levels()] == [
        [0, 0, 0, 0, 1, 1, 1, -1],
        [0, 1, 0, 1, 2, 2, 2, 3],
    ]
    assert tree.groups(outermost=True).tolist() == [0, 0, 0, 0, 1, 1, 1, -1]
    members = [tree.members(node).tolist() for node in tree.group_nodes()]
    assert members == [[0, 2], [1, 3], [4, 5, 6], [7]]
    assert np.flatnonzero(tree.marks[0]).tolist() == sorted(tree.group_nodes(0))


def test_an_unmarked_tree_has_one_level_of_innermost_clusters(tree):
    plain = tree.replace(marks=None)
    assert plain.marks.shape == (0, 13)
    assert [level.tolist() for level in plain.levels()] == [[0, 1, 0, 1, 2, 2, 2, -1]]


def test_the_root_may_be_the_one_group(tree):
    assert tree.replace(marks=[np.arange(13) == 12]).groups().tolist() == [0] * 8


def test_groups_keep_their_numbers_through_changes(tree):
    changed = tree.replace(info={}), tree.reorder(LABELS[::-1]), pickle.loads(pickle.dumps(tree))
    for other in changed:
        assert (by_label(other), other.default_level) == (by_label(tree), 1)


def test_groups_can_be_renamed(tree):
    named = tree.rename_groups({0: "x", "2": "y"}).rename_groups({"x": "z"})
    assert (named.level().names(), by_label(named)) == (("z", "1", "y", "3"), by_label(tree))
    assert named.named_groups().to_dict() == dict(zip(LABELS, "z1z1yyy3", strict=True))
    assert named.named_groups(0).isna().tolist() == [False] * 7 + [True]
    for names, cause in ({4: "x"}, "no group '4'"), ({0: 1}, "two groups"), ({0: -1}, "means none"):
        with pytest.raises(vt.InputError, match=cause):
            tree.rename_groups(names)
    assert tree.rename_groups({0: "x", 1: np.nan, 2: ""}).level().names() == tuple("x123")
    with pytest.raises(vt.InputError, match="marks no groups"):
        tree.replace(marks=None, values={"bp": np.ones(13)}).rename_groups({0: "x"})


def test_a_group_goes_with_its_cluster(tree):
    named = tree.replace(marks=[Level(tree.group_nodes(), "fine", tuple("wxyz"))])
    fewer = named.restrict(np.arange(13) != tree.lca("b", "d"))
    assert fewer.groups().tolist() == [0, -1, 0, -1, 1, 1, 1, 2]
    assert fewer.level().names() == tuple("wyz")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"marks": np.ones(13, bool)}, "a row for each level"),
        ({"marks": np.zeros((1, 13), int)}, "True or False"),
        ({"marks": [[True], [True, False]]}, "a row for each level"),
        ({"marks": np.ones((1, 13), bool)}, "one group inside another"),
        ({"marks": [Level([13])]}, "0 to 12"),
        ({"marks": [Level([8], height="5")]}, "height must be a number"),
        ({"default_level": 2}, "numbered 0 to 1"),
    ],
)
def test_bad_marks_are_refused(tree, changes, cause):
    with pytest.raises(vt.InputError, match=cause):
        tree.replace(**changes)


def test_a_marked_cut_is_kept_only_while_it_is_still_that_cut(tree):
    sized = vt.choose(tree, height=3, min_size=2)
    assert vt.choose(sized, height=3).info["cut"]["min_size"] == 3
    fewer = vt.choose(tree, height=3).restrict(tree.size != 4)
    assert np.array_equal(vt.choose(fewer, height=3).groups(), fewer.cut(height=3))


def test_several_cuts_give_a_column_each():
    tree = vt.Tree.from_linkage(linkage(np.random.default_rng(0).random((30, 2)), "average"))
    assert np.array_equal(tree.cut([5, 2]).T, [tree.cut(5), tree.cut(2)])
    assert np.array_equal(tree.cut(height=np.array([0.3])).T, [tree.cut(height=0.3)])
    with pytest.raises(vt.InputError, match="empty list"):
        tree.cut([])


@pytest.mark.parametrize("name", ["tree.json", "tree.nhx"])
def test_marks_are_saved(tree, tmp_path, name):
    levels = [tree.level(0)._replace(name="top", group_names=("x:y", "z")), tree.level(1)]
    levels[1] = levels[1]._replace(height=1 / 3)
    tree = tree.replace(marks=levels, default_level=1).reorder(LABELS[::-1])
    vt.write(tree, tmp_path / name)
    back = vt.read_tree(tmp_path / name)
    assert (by_label(back), back.default_level) == (by_label(tree), 1)
    assert back.level(0)[1:3] == ("top", ("x:y", "z"))
    assert [level.height for level in back.marked_levels] == [None, 1 / 3]
    assert back.replace(height=2 * back.height).marked_levels[1].height is None


def test_a_file_of_version_0_4_has_its_cuts_heights_in_their_names(tree, tmp_path):
    vt.write(vt.choose(tree, n_clusters=1, height=[2.5, 1e-7]), path := tmp_path / "tree.json")
    saved = json.loads(path.read_text())
    assert [level.pop("height") for level in saved["levels"]] == [None, 2.5, 1e-7]
    path.write_text(json.dumps(saved))
    assert [level.height for level in vt.read_tree(path).marked_levels] == [None, 2.5, 1e-7]


@pytest.mark.parametrize("levels", [3, [{}], [{"nodes": [0.5], "name": "", "group_names": None}]])
def test_damaged_marks_are_refused(tree, tmp_path, levels):
    vt.write(tree, path := tmp_path / "tree.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"levels": levels}))
    with pytest.raises(vt.InputError, match="The saved tree"):
        vt.read_tree(path)


def test_tables_follow_the_marks(tree, tmp_path):
    vt.write(tree, tmp_path / "items.csv")
    items = pd.read_csv(tmp_path / "items.csv")
    assert list(items)[:6] == ["item", "group", "level_0", "strength", "distinct", "stability"]
    assert np.array_equal(items[["level_0", "group"]].T, tree.levels())
    assert items["distinct"].tolist() == [False] * 4 + [True] * 3 + [False]
    np.testing.assert_equal(items["stability"].tolist(), [0.25, 0.5] * 2 + [0.9] * 3 + [NAN])
    vt.write(tree, tmp_path / "clusters.csv", "clusters")
    clusters = pd.read_csv(tmp_path / "clusters.csv", index_col="members")
    assert clusters["group"].to_dict() == {"a, c": 0, "b, d": 1, "e, f, g": 2, "a, c, b, d": -1}


def test_a_printed_tree_shows_its_groups(tree):
    assert str(tree).splitlines() == [
        "Two clusters are distinct.",
        "8 items at 7",
        "├─ ● 4 items at 3 (stability 1)",
        "│  ├─ ○ group 0: 2 items at 1 (stability 0.25): a, c",
        "│  └─ ○ group 1: 2 items at 1 (stability 0.5): b, d",
        "├─ ● group 2: 3 items at 2 (stability 0.9): e, f, g",
        "└─ group 3: h",
        "Groups by level: 2, 4 (shown).",
        "● distinct: noise cannot explain it",
        "◐ stable: no clear gap, but it comes back in random halves of the data",
        "○ convenient: only a convenient division",
    ]


def test_text_frame_and_description_agree_on_how_sure_a_group_is(tree):
    stability = np.where(np.arange(13) == tree.lca("b", "d"), 0.85, tree.values["stability"])
    tree = tree.replace(values={**tree.values, "stability": stability})
    X, words = np.arange(8.0)[:, None], ["convenient", "stable", "distinct"]
    assert "◐ group 1" in str(tree)
    frame = tree.to_frame()
    assert frame.group.tolist() == [0, 1, 2, -1]
    assert frame.sureness.tolist() == [*words, "distinct"]
    assert vt.describe(tree, X).sureness.tolist() == [*words, "convenient"]
    assert vt.describe(tree, X, groups=tree.levels()[0]).sureness.tolist() == ["distinct"] * 2
    others = [0, 1, 2, 1, 3, 3, 3, 3]  # of which only (b, d) is a cluster
    assert vt.describe(tree, X, groups=others).sureness[[1, 3]].tolist() == ["stable", ""]


@pytest.mark.parametrize(
    ("shares", "text"),
    [
        ({"oak": 0.29, "fir": 0.004}, "oak 29%, fir <1%"),
        ({"3": 0.996, "other": 0.004}, "3 (>99%), other (<1%)"),
        ({"f": 2 / 3, "m": 1 / 3}, "f 67%, m 33%"),
        ({"{T}1": 1.0}, "{T}1 (100%)"),
    ],
)
def test_a_share_cannot_be_read_as_part_of_its_class(shares, text):
    assert shares_text(shares) == text


def test_titles_say_what_a_cluster_is():
    halves = vt.Tree.from_clusters([range(200), range(200, 400)], 400)
    nodes = halves.cluster_nodes
    assert node_titles(halves, [7, nodes[0]]) == ["7", "such as 33, 100, 166"]
    central = halves.replace(
        values={"representative": np.r_[[-1] * 400, 5, 205, 0]}, roles={"representative": "item"}
    )
    assert node_titles(central, nodes) == ["around 5", "around 205"]
    unrelated = {"id": range(400), "sex": ["f", "m"] * 200, "site": ["x"] * 400}
    assert node_titles(central.replace(annotations=unrelated), nodes) == ["around 5", "around 205"]
    noted = central.replace(annotations=unrelated | {"kind": ["cat"] * 199 + ["dog"] * 201})
    assert node_titles(noted, nodes) == ["cat >99%", "dog 100%"]
    assert str(noted).splitlines()[1] == "├─ 200 items at 199: cat >99%"
    mostly_one = ["a"] * 310 + ["b"] * 90
    for no_title in [0.5] * 200 + [1.5] * 200, np.arange(400) // 50, mostly_one:
        assert node_titles(central.replace(annotations={"x": no_title}), nodes)[0] == "around 5"
    texts = {"text": [f"this is text {item}" for item in range(400)]}
    assert node_titles(central.replace(annotations=texts), nodes)[0] == "around this is text 5"
    numbered = central.replace(annotations={"digit": [8] * 200 + [3] * 200})
    assert node_titles(numbered, nodes) == ["digit=8 (100%)", "digit=3 (100%)"]
    both = noted.replace(annotations={**numbered.annotations, **noted.annotations})
    assert node_titles(both, nodes) == ["cat >99%", "dog 100%"]
