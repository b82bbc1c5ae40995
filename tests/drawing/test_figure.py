"""What `plot` puts on the axes, and the files that come of it."""

import io
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.transforms import Bbox
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.drawing.pictures import picture_bytes

from figure_probes import assert_apart, labels, legend_texts, lines, new_figure, plotted, texts

ORIENTATIONS = ["sideways", "upright", "circular"]
LINE = vt.Points([[0], [1], [4], [10], [20], [20.5]], labels=list("abcdef"))


def test_a_node_is_one_bar_at_its_height_with_a_branch_for_each_child():
    tree = vt.Tree([5, 5, 5, 6, 6, 6, 6], [0, 0, 0, 0, 0, 2.0, 7.0], list("abcde"))
    ax = plotted(tree, orientation="upright")
    assert labels(ax) == list("abcde")
    bars, drops = [], []
    for line, _ in lines(ax, "branches"):
        for (x0, y0), (x1, y1) in pairwise(line):
            if x0 == x1:
                drops.append((x0, round(max(y0, y1), 9)))
            else:
                bars.append((x0, x1, round(y0, 9)))
    assert sorted(bars) == [(0.5, 2.5, 2), (1.5, 4.5, 7)]
    assert sorted(drops) == [(0.5, 2), (1.5, 2), (1.5, 7), (2.5, 2), (3.5, 7), (4.5, 7)]


def test_similarities_keep_their_units_and_infinity_is_named():
    S = np.array([[0, 4e-3, 1e-3], [4e-3, 0, 1e-3], [1e-3, 1e-3, 0]])
    ax = plotted(vt.finest(vt.Similarities(S)))
    assert ax.get_xlabel() == "Similarity"
    assert sorted(line[1, 0] for line, _ in lines(ax, "branches")) == pytest.approx([1e-3, 4e-3])
    assert max(ax.get_xlim()) < 1e-2

    pairs = sparse.csr_array(([1.0, 2.0], ([0, 2], [1, 3])), shape=(4, 4))
    data = vt.Distances(pairs, symmetrize="min")
    ax = plotted(vt.finest(data), data)
    assert ax.get_xticklabels()[-1].get_text() == "∞"


def test_similarities_of_very_different_sizes_get_a_logarithmic_axis(chain):
    tree = chain(5).replace(height=[0] * 5 + [1, 1e-2, 1e-3, 1e-5], kind="similarities")
    ax = plotted(tree)
    assert ax.get_xlabel() == "log₁₀ similarity"
    assert sorted(line[1, 0] for line, _ in lines(ax, "branches")) == pytest.approx([-5, -3, -2, 0])


@pytest.mark.parametrize("color", ["groups", 3, [2, 2, -1, 0, 5, 5]])
def test_branches_have_the_colour_of_their_group(color):
    tree = vt.finest(LINE)
    groups = {"groups": tree.groups(), "3": tree.cut(3)}.get(str(color), color)
    ax = plotted(tree, color=color, orientation="upright")
    found = {line[0, 0]: to_hex(patch.get_edgecolor()) for line, patch in lines(ax, "branches")}
    for label in "ae":
        expected = vt.PALETTE[groups["abcdef".index(label)]]
        assert found[labels(ax).index(label) + 0.5] == expected.lower()


def test_an_audit_is_solid_where_valid_and_faded_elsewhere():
    data = vt.Points([[0], [1], [2.1], [3.3], [10], [11]])
    tree = vt.audit(linkage(data.values, "average"), data)
    valid = tree.values["valid"][tree.cluster_nodes]
    assert 0 < valid.sum() < len(valid)
    ax = plotted(tree, orientation="upright")
    solid = [line[1, 1] for line, patch in lines(ax, "branches") if patch.get_edgecolor()[3] == 1]
    assert sorted(solid) == pytest.approx(sorted(tree.height[tree.cluster_nodes][valid]))
    assert legend_texts(ax) == [f"Valid: {valid.sum()} of 4 clusters", "Not valid"]


@pytest.mark.parametrize("orientation", ORIENTATIONS[:2])
def test_the_heatmap_is_the_reordered_matrix_with_each_cluster_boxed(orientation):
    tree = vt.finest(LINE)
    ax = plotted(tree, LINE, orientation=orientation)
    order = LINE.index_of(labels(ax))
    D, apart = squareform(pdist(LINE.values))[np.ix_(order, order)], ~np.eye(6, dtype=bool)
    assert ax.images[0].get_array()[apart].tolist() == D[apart].tolist()
    along = int(orientation == "sideways")
    boxed = {
        frozenset(order[int(line[:, along].min()) : int(line[:, along].max())])
        for line, _ in lines(ax, "boxes")
    }
    assert boxed == {frozenset(members.tolist()) for members in tree.clusters()}
    assert not plotted(tree, LINE, heatmap=False).images


def test_data_is_matched_to_the_tree_by_label():
    tree = vt.finest(LINE)
    backwards = vt.Points(LINE.values[::-1], labels=LINE.labels[::-1])
    assert "".join(labels(plotted(tree, backwards))) in ("abcdef", "fedcba")


def test_a_strip_shares_a_wedge_among_its_classes():
    tree = vt.Tree.from_clusters([range(8), range(8, 16)], 16)
    frame = pd.DataFrame({"kind": list("aaaaaabb" + "b" * 8)})
    ax = plotted(tree, annotations=frame, max_leaves=2, orientation="upright")
    spans = [np.ptp(line[:, 0]) for line, _ in lines(ax, "strip")]
    assert np.array(spans) / sum(spans) == pytest.approx([6 / 16, 10 / 16])
    assert labels(ax) == ["8 items", "8 items"]
    assert legend_texts(ax) == ["a", "b"]


def test_values_are_written_and_never_rounded_up_to_a_threshold():
    tree = vt.Tree.from_clusters([[0, 1], [2, 3]], 5)
    tree = tree.replace(values={"bp": [0] * 5 + [0.949, 0.95, 1], "au": [0] * 5 + [1, np.nan, 1]})
    assert {text.get_text() for text in texts(plotted(tree), "value")} == {"94", "95"}
    both = texts(plotted(tree, values=["au", "bp"]), "value")
    assert {text.get_text() for text in both} == {"100/94", "–/95"}
    assert not texts(plotted(tree, values=[]), "value")
    percent = plotted(tree.replace(values={"support": [0] * 5 + [70.0, 1, 0]}), values="support")
    assert {text.get_text() for text in texts(percent, "value")} == {"70", "1"}


@pytest.mark.parametrize("orientation", ORIENTATIONS)
@pytest.mark.parametrize("n", [70, 900])
def test_texts_never_collide_nor_leave_the_figure(orientation, n, random_tree):
    rng = np.random.default_rng(n)
    tree = random_tree(rng, n)
    names = ["Wi"[item % 2] * rng.integers(1, 20) + str(item) for item in range(n)]
    tree = tree.replace(labels=names, values={"bp": rng.random(tree.n_nodes)})
    ax = plotted(tree, orientation=orientation, title="A title")
    found = texts(ax, "label") + texts(ax, "value")
    assert len(texts(ax, "value")) > 5
    assert_apart(found)
    drawn = Bbox.union([text.get_window_extent() for text in found] + [ax.get_tightbbox()])
    assert ax.figure.bbox.contains(*drawn.p0)
    assert ax.figure.bbox.contains(*drawn.p1)
    counts = [text.split()[0] for text in labels(ax) if " " in text]
    assert sum(map(int, counts)) + len(labels(ax)) - len(counts) == n


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_a_given_axes_is_filled_and_may_shrink(orientation, random_tree):
    figure = new_figure(figsize=(8, 4))
    ax, other = figure.subplots(1, 2)
    place = ax.get_position(original=True).bounds
    tree = random_tree(np.random.default_rng(1), 120)
    assert vt.plot(tree, ax=ax, orientation=orientation) is ax
    assert ax.get_position(original=True).bounds == place
    assert not other.has_data()
    assert figure.get_size_inches().tolist() == [8, 4]
    for size in (8, 4), (6, 3):
        figure.set_size_inches(size)
        figure.draw_without_rendering()
        assert_apart(texts(ax, "label"))


def test_by_default_the_figure_is_pyplots_and_makes_room_for_a_later_title():
    mpl.use("agg")
    from matplotlib import pyplot

    ax = vt.plot(linkage(LINE.values), LINE)
    assert ax.figure is pyplot.gcf()
    ax.set_title("Added later").figure.savefig(io.BytesIO())
    assert ax.title.get_window_extent().y1 <= ax.figure.bbox.y1
    pyplot.close(ax.figure)


def test_labels_are_shown_as_typed(awkward):
    tree = vt.finest(awkward)
    with mpl.rc_context({"text.parse_math": True}):
        picture = picture_bytes(tree, "svg", awkward, title=r"$\oops$")
    written = {element.text for element in ElementTree.fromstring(picture).iter()}
    assert {*awkward.labels, "$kind$", "_p", "$q$ <i>", r"$\oops$"} <= written


def test_control_codes_are_spelled_and_long_labels_keep_both_ends():
    tree = vt.Tree.from_clusters([], labels=["a\nb\x00", "start" + "-" * 500 + "end"])
    ElementTree.fromstring(picture_bytes(tree, "svg"))
    short, long = labels(plotted(tree))
    assert short == r"a\nb\x00"
    assert (long[:5], long[-3:], len(long)) == ("start", "end", 60)


def test_a_letter_that_the_font_lacks_is_taken_from_another():
    # The first font lacks the letter, and the STIX fonts that come with matplotlib have it.
    letter = "\N{SCRIPT SMALL G}"
    with mpl.rc_context({"font.family": "cmr10", "axes.formatter.use_mathtext": True}):
        ax = plotted(vt.Tree.from_clusters([], labels=[letter, "b"]))
    assert len(texts(ax, "label")[0].get_fontfamily()) == 2


@pytest.mark.parametrize("orientation", ORIENTATIONS)
@pytest.mark.parametrize(
    "X",
    [[[1.0]], [[0], [1]], np.ones((300, 1)), LINE.values * 1e100, LINE.values * 1e-100],
    ids=["one", "two", "identical", "huge", "tiny"],
)
def test_degenerate_trees(X, orientation):
    data = vt.Points(X)
    ax = plotted(vt.finest(data), data, orientation=orientation, values="size")
    assert len(labels(ax)) == (1 if len(X) == 300 else len(X))
    assert all(np.isfinite(line).all() for line, _ in lines(ax, "branches"))


def test_a_large_graph_shows_the_mean_of_all_its_links():
    n = 3000
    links = sparse.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1])
    tree = vt.Tree.from_clusters(np.arange(n).reshape(3, -1), n)
    image = plotted(tree, vt.Similarities(links)).images[0]
    cells = image.get_array()
    assert (np.diag(cells) > 10 * cells[0, -1]).all()
    assert image.colorbar.ax.get_xlabel() == "Mean similarity"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orientation": "circle"}, "Did you mean 'circular'"),
        ({"color": "red"}, "color must be one of"),
        ({"color": [1, 2]}, "each of the 6 items"),
        ({"color": list("abcdef")}, "use annotations"),
        ({"values": "bp"}, "values must be one of gap|size"),
        ({"annotations": "species"}, "no annotations"),
        ({"annotations": {"a": [1]}}, "1 values of 'a' for 6 items"),
        ({"annotations": np.arange(6)}, "name them"),
        ({"max_leaves": 1}, "from 2"),
        ({"ax": "left"}, "ax must be"),
        ({"level": 1}, "levels are numbered 0 to 0"),
        ({"order": "item"}, "Did you mean 'items'"),
        ({"order": list("ab")}, "lists 2 of the tree's 6"),
        ({"order": list("acbdef")}, "'c' stands between 'a' and 'b'"),
        ({"cuts": [np.nan]}, "cuts takes finite heights"),
        ({"clip": 0}, "leaves nothing"),
        ({"data": np.zeros((4, 2))}, "6 items and the data has 4"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.plot(vt.finest(LINE), **options)


def test_too_many_leaves_are_refused(chain):
    with pytest.raises(vt.TooLargeError, match="HTML"):
        vt.plot(chain(2000), max_leaves=2000)
    with pytest.raises(vt.TooLargeError, match="300 beside a heatmap"):
        vt.plot(chain(400), np.c_[:400], max_leaves=400)


def test_long_ticks_keep_apart():
    data = vt.Points(LINE.values * 1e5)
    assert_apart(plotted(vt.finest(data), data).get_xticklabels())


def test_the_heatmap_of_a_collapsed_tree_keeps_each_wedge_to_its_rows():
    sizes = [200, 3, 90]
    data = vt.Points(np.repeat([0.0, 10, 20], sizes)[:, None])
    ax = plotted(vt.finest(data), data)
    cells, length = ax.images[0].get_array(), max(ax.get_ylim())
    for line, _ in lines(ax, "boxes"):
        low, high = np.rint(np.sort(line[:2, 1]) * len(cells) / length).astype(int)
        assert np.flatnonzero(cells[low] == 0).tolist() == list(range(low, high))
    assert len(lines(ax, "boxes")) == 3


def test_another_programs_percentages_are_judged_as_such():
    tree = vt.Tree.from_newick("((a,b)[&&NHX:bp=80],(c,d)[&&NHX:bp=99],e);")
    assert "bp ≥ 95%: 1 of 2 clusters" in legend_texts(plotted(tree))


def test_weak_links_show_beside_a_strong_one():
    weights = np.r_[100.0, np.ones(8)]
    data = vt.Similarities(sparse.diags_array([weights] * 2, offsets=[-1, 1]))
    assert plotted(vt.finest(data), data).images[0].norm(1.0) > 0.2


def test_values_are_not_rounded_into_rounder_ones():
    tree = vt.Tree.from_clusters([[0, 1], [2, 3]], 5)
    ax = plotted(tree.replace(values={"bp": [0] * 5 + [99.9953, 245553.0, 0]}))
    assert {text.get_text() for text in texts(ax, "value")} == {"99.995", "245,553"}


@pytest.mark.parametrize("orientation", ORIENTATIONS[:2])
@pytest.mark.parametrize("top", [1 - 1e-9, 12345678.9])
def test_close_ticks_name_their_own_heights(top, orientation):
    heights = [0, 0, 0, top, top * (1 - 3e-9)]
    ax = plotted(vt.Tree([3, 3, 4, 4, 4], heights, kind="similarities"), orientation=orientation)
    axis = ax.yaxis if orientation == "upright" else ax.xaxis
    named = [float(label.get_text().replace(",", "")) for label in axis.get_ticklabels()]
    assert len(named) > 1
    np.testing.assert_allclose(named, axis.get_ticklocs(), rtol=1e-13)


def test_a_bare_table_is_measured_as_the_tree_was():
    X = np.random.default_rng(0).random((6, 3))
    image = plotted(vt.finest(vt.Points(X, "cityblock")), X).images[0]
    assert image.colorbar.ax.get_xlabel() == "Distance (cityblock)"
    assert image.get_array().max() == pytest.approx(pdist(X, "cityblock").max())


@pytest.mark.parametrize("options", [{"color": range(6)}, {"annotations": {"x": list("aaabbb")}}])
def test_values_by_position_are_refused_if_the_data_was_sorted(options):
    tree = vt.finest(LINE.values).replace(match_by="index")
    moved = vt.Points(LINE.values[::-1], labels=range(6)[::-1])
    with pytest.raises(vt.InputError, match="different orders"):
        plotted(tree, moved, **options)


@pytest.mark.parametrize("scale", [{"log": True}, {"clip": 20}])
def test_low_cuts_can_be_read_on_a_long_axis(scale, chain):
    tree = chain(6).replace(height=[0] * 6 + [0, 5, 7, 10, 1000])
    ax = plotted(tree, cuts=[5, 10], orientation="upright", **scale)
    five, ten = (line[0, 1] for line, _ in lines(ax, "cut"))
    bars = sorted(line[1, 1] for line, _ in lines(ax, "branches"))
    assert (bars[1], bars[3]) == pytest.approx((five, ten))
    assert ten - five > 0.05 * (bars[-1] - bars[0])
    assert [text.get_text() for text in texts(ax, "cut")] == ["5", "10"]
    ticks = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert (ticks["0"], ticks["10"]) == pytest.approx((bars[0], ten))
    assert ticks["more" if "clip" in scale else "1,000"] == pytest.approx(bars[-1])


@pytest.mark.parametrize("log", [False, True])
def test_a_cut_of_similarities_meets_the_cluster_of_that_height(log, chain):
    tree = chain(4).replace(height=[0] * 4 + [0.9, 0.5, 0.01], kind="similarities")
    ax = plotted(tree, cuts=0.5, clip=0.2, log=log)
    bars = sorted(line[1, 0] for line, _ in lines(ax, "branches"))
    assert lines(ax, "cut")[0][0][0, 0] == pytest.approx(bars[1])
    assert "less" in [label.get_text() for label in ax.get_xticklabels()]


def test_the_order_can_be_fixed_and_a_sequence_keeps_its_own():
    tree = vt.finest(LINE)
    assert labels(plotted(tree, LINE, order=list("fedcab"))) == list("fedcab")
    runs = vt.Tree.from_clusters([[1, 2, 3]], labels=list("abcd"))
    assert labels(plotted(runs)) == list("bcda")
    assert labels(plotted(runs, order="items")) == list("abcd")
    sequence = runs.replace(info={"verb": "prune", "source": {"connectivity": "ordered"}})
    assert labels(plotted(sequence)) == list("abcd")
    assert labels(plotted(sequence.reorder(list("bacd")))) == list("bcda")


@pytest.mark.parametrize("orientation", ORIENTATIONS[:2])
def test_a_flipped_tree_faces_the_other_way_with_its_labels_clear_of_it(orientation):
    across = int(orientation == "upright")

    def side_of_labels(flip):
        ax = plotted(vt.finest(LINE), LINE, orientation=orientation, flip=flip, title="Title")
        assert_apart([*texts(ax, "label"), ax._left_title])
        box = texts(ax, "label")[0].get_window_extent().get_points()[:, across]
        return np.sign(box[:, None] - ax.bbox.get_points()[:, across]).sum()

    assert {side_of_labels(False), side_of_labels(True)} == {-4, 4}


def test_whole_heights_get_whole_ticks():
    ax = vt.plot(vt.finest(vt.Distances([1, 2, 2])), orientation="upright")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0", "1", "2"]


def test_an_arrow_table_gives_strips_and_a_map():
    import pyarrow

    notes = pyarrow.table({"u": [0.5, 1, 4], "v": [3, 1, 2]})
    figure = vt.plot(
        vt.finest(vt.Distances([1, 2, 2])), annotations=notes, coordinates=notes
    ).figure
    shown = [text.get_text() for text in figure.findobj(mpl.text.Text)]
    assert min(shown.count("u"), shown.count("v")) >= 2
