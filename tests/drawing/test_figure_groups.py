"""How a figure shows a tree's groups."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy.cluster.hierarchy import linkage

import validtree as vt
from validtree.analysis.cutting.marking import mark_cuts

from figure_probes import labels, legend_texts, lines, plotted, texts

ORIENTATIONS = ["sideways", "upright", "circular"]


def test_a_wedge_is_named_by_its_commonest_class():
    kinds = ["cerebellum"] * 5 + ["hippocampus"] * 31 + ["liver"] * 4
    names = [f"{kind}_{item}" for item, kind in enumerate(kinds)]
    tree = vt.Tree.from_clusters([range(36), range(36, 40)], labels=names)
    ax = plotted(tree.replace(annotations={"tissue": kinds}), max_leaves=2)
    assert labels(ax) == ["36 items: hippocampus 86%", "4 items: liver 100%"]


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_groups_have_the_tables_numbers_and_say_how_sure_they_are(orientation, marked):
    ax = plotted(marked, orientation=orientation)
    assert labels(ax) == ["120 items, distinct", "60 items, stable", "150 items, distinct"]
    assert [text.get_text() for text in texts(ax, "group")] == ["1", "0", "2"]
    assert np.bincount(marked.groups()).tolist() == [60, 120, 150]
    solid = {to_hex(box.get_edgecolor()): box.get_facecolor()[3] for _, box in lines(ax, "groups")}
    assert [solid[color.lower()] for color in vt.PALETTE[:3]] == [0.3, 1, 1]
    counts = [text.split(":")[0] for text in legend_texts(ax)[:3]]
    assert counts == [
        "distinct (2 groups)",
        "stable (1 group)",
        "a distinct cluster of groups",
    ]
    assert "40 items, convenient" in labels(plotted(marked, orientation=orientation, level=2))


def test_a_group_says_which_features_or_words_set_it_apart(marked):
    groups = marked.groups()
    values = 9.0 * np.eye(3)[groups] + np.random.default_rng(0).normal(size=(330, 3))
    named = labels(plotted(marked, pd.DataFrame(values, columns=["x", "y", "$z$"])))
    assert {"60 items, stable\nhigh x", "150 items, distinct\nhigh $z$"} < set(named)
    assert "60 items, stable" in labels(plotted(marked, pd.DataFrame(values)))
    questions = pd.DataFrame(values).add_prefix("Q")
    assert "60 items, stable\nhigh Q0" in labels(plotted(marked, questions))
    notes = [f"{['cats', 'dogs', 'owls'][group]} in box{item}" for item, group in enumerate(groups)]
    told = labels(plotted(marked, vt.Points(values, annotations={"note": notes})))
    heads, quoted = zip(*(text.split("\n") for text in told), strict=True)
    assert sorted(head.split(": ")[1] for head in heads) == ["cats", "dogs", "owls"]
    assert all(text[1:-1] in notes for text in quoted)


def test_each_of_many_groups_has_a_row_and_the_colour_of_its_number():
    tree = vt.Tree.from_clusters(np.random.default_rng(0).permutation(1500).reshape(-1, 10), 1500)
    ax = plotted(tree.replace(marks=[tree.size == 10]), np.c_[:1500])
    rows = {int(text.get_text()): text.get_position()[1] for text in texts(ax, "group")}
    assert sorted(rows) == list(range(150))
    for box, patch in lines(ax, "groups"):
        (group,) = (group for group, y in rows.items() if box[:, 1].min() < y < box[:, 1].max())
        assert to_hex(patch.get_edgecolor()) == vt.PALETTE[group % 20].lower()


def test_another_level_is_shown_on_request(marked):
    ax = plotted(marked, level=0)
    assert labels(ax) == ["180 items, distinct", "150 items, distinct"]
    assert [text.get_text() for text in texts(ax, "group")] == ["0", "1"]


def test_groups_that_do_not_fit_are_counted():
    tree = vt.Tree.from_clusters(np.arange(3000).reshape(-1, 10), 3000)
    ax = plotted(tree.replace(marks=[tree.size == 10]))
    shown = len(texts(ax, "group"))
    assert labels(ax)[-1] == f"{3000 - 10 * shown:,} others ({300 - shown} groups)"


def test_a_long_name_stands_in_full_beside_its_group(marked):
    levels = [marked.level()._replace(group_names=("T", "B", "Natural killer cells of the liver"))]
    ax = plotted(marked.replace(marks=levels, default_level=0))
    assert labels(ax)[2] == "150 items, distinct\nNatural killer cells of the liver"


@pytest.fixture
def isolates():
    """Two tight clusters among lone items, and one far away, cut at 5 and at 12."""
    places = np.array([0, 20, 40, 60, 61, 62, 72, 100, 101, 130, 2000.0])[:, None]
    data = vt.Points(places)
    return mark_cuts(vt.Tree.from_linkage(linkage(places)), [], [5, 12]), data


def test_lone_items_get_no_box_where_they_are_most_groups(isolates):
    tree, _ = isolates
    ax = plotted(tree.replace(marks=[tree.level()], default_level=0))
    assert sorted(text.get_text() for text in texts(ax, "group")) == ["3", "5"]
    colors = {to_hex(box.get_edgecolor()).upper() for _, box in lines(ax, "groups")}
    assert colors == set(vt.PALETTE[:2])


def test_each_cut_has_its_boxes_and_its_line_on_an_axis_that_ends_near_them(isolates):
    ax = plotted(*isolates)
    assert {"height_5", "height_12"} <= {text.get_text() for text in ax.texts}
    assert len(lines(ax, "groups")) == 4
    assert [text.get_text() for text in texts(ax, "cut")] == ["5", "12"]
    assert "more" in [label.get_text() for label in ax.get_xticklabels()]
    assert ax.images[0].norm.vmax == 24
    endless = mark_cuts(isolates[0], [], [5, np.inf])
    assert [text.get_text() for text in texts(plotted(endless, log=True), "cut")] == ["5"]
    whole = plotted(*isolates, cuts=[])
    assert not texts(whole, "cut")
    assert whole.images[0].norm.vmax == 2000


def test_the_largest_group_of_every_cut_has_its_box_in_a_collapsed_chain():
    places = np.cumsum(np.arange(400.0))[:, None]
    tree = mark_cuts(vt.Tree.from_linkage(linkage(places)), [], [100, 200, 300])
    assert len(lines(plotted(tree), "groups")) == 3


def test_the_main_cuts_groups_all_have_a_box_where_those_of_a_finer_cut_would_not_fit():
    places = np.add.outer(1000 * np.arange(60), [0, 1, 2, 10, 11, 12, 50]).reshape(-1, 1)
    tree = mark_cuts(vt.Tree.from_linkage(linkage(places)), [], [20, 5], min_size=2)
    boxes = [box for _, box in lines(plotted(tree), "groups")]
    assert sum(to_hex(box.get_edgecolor()).upper() in vt.PALETTE for box in boxes) == 60


def test_a_bootstrapped_tree_shows_its_tables_groups_with_their_support():
    tree = vt.Tree.from_clusters([range(3), range(3, 6)], 7)
    values = {"bp": [0] * 7 + [0.99, 0.5, 1], "stability": [0] * 7 + [1, 0.92, 1]}
    ax = plotted(tree.replace(values=values, info={"verb": "bootstrap"}))
    told = ["group 0: bp 99%, stability 100%", "group 1: bp 50%, stability 92%"]
    assert legend_texts(ax)[2:4] == told
    saved = tree.replace(values=values).to_newick(nhx=True)
    assert legend_texts(plotted(vt.Tree.from_newick(saved)))[2:4] == told
    assert sorted(box.get_facecolor()[3] for _, box in lines(ax, "groups")) == [0.3, 1]


def test_a_figure_without_memory_for_its_words_says_so(marked, monkeypatch):
    def refuse(*_, **__):
        raise vt.TooLargeError("Describing this table needs more memory.")

    monkeypatch.setattr("validtree.analysis.describe.describe", refuse)
    with pytest.warns(UserWarning, match="does not describe the groups. Describing this table"):
        ax = plotted(marked, pd.DataFrame({"mass": marked.groups() * 1.0}))
    assert "60 items, stable" in labels(ax)


def test_a_groups_caption_counts_its_attached_items(marked):
    level = marked.level()._replace(nodes=marked.level().nodes[1:], attached=np.array([[0, 1]]))
    assert "150 items and 1 attached, distinct" in labels(plotted(marked.replace(marks=[level])))


def test_the_distance_is_named_after_its_transform():
    data = vt.Points(np.arange(1, 13).reshape(4, 3), transform="hellinger")
    assert plotted(vt.finest(data), data).get_xlabel() == "Distance (Hellinger)"


def test_only_the_stem_of_a_distinct_group_is_bold(marked):
    ax = plotted(marked)
    stems = {line[0, 1]: patch for line, patch in lines(ax, "branches") if np.ptp(line[:, 1]) == 0}
    opacities = [stems[text.get_position()[1]].get_edgecolor()[3] for text in texts(ax, "label")]
    assert [opacity == 1 for opacity in opacities] == ["distinct" in text for text in labels(ax)]


def test_a_map_has_each_item_in_its_groups_colour_and_the_numbers_at_the_medians(marked):
    groups = marked.groups()
    places = np.c_[np.arange(330.0), groups]
    ax = plotted(marked, places, coordinates=places)
    (inset,) = ax.child_axes
    dots = inset.collections[0]
    assert sorted(dots.get_offsets().tolist()) == places.tolist()
    for (_, group), color in zip(dots.get_offsets(), dots.get_facecolors(), strict=True):
        assert to_hex(color).upper() == vt.PALETTE[int(group)]
    at = {text.get_text(): text.get_position() for text in texts(inset, "group")}
    assert at == {"0": (29.5, 0), "1": (119.5, 1), "2": (254.5, 2)}
    assert ax.figure.bbox.contains(*inset.bbox.p1)
    for wrong, message in (places[1:], "each of the 330"), ("auto", "no map"), ("X", "one of auto"):
        with pytest.raises(vt.InputError, match=message):
            plotted(marked, coordinates=wrong)
